// Sinks a transpose through an instance or group normalisation, so that the channels stay last between convolutions.
import { AddNode, LayerNormalizationNode, MulNode, ReshapeNode, TransposeNode } from '../../../generated/index.ts';
import { Constant, dim, product, range, sameDim, sameShape, type Value } from '../../core/index.ts';
import { arithmetic } from '../arithmetic.ts';
import type { GraphFunction } from '../function.ts';
import { uniformNumber } from '../match.ts';
import { type Rewrite, rewriteOf } from '../rewrite.ts';
import { producerOf, reshape, transpose } from '../values.ts';

/** Fewer do not fill a vector. */
const FEWEST_CHANNELS = 8;

/** A value whose rows each hold a group of whole channels of one image. */
interface Grouping {
  readonly groups: number;
  readonly channels: number;
  /** Applies `change` to the images with their channels last, and arranges the outcome as the value is. */
  apply(graph: GraphFunction, change: (images: Value) => Value): Value;
}

/** The rows of `value` start at `axis`. */
function groupingOf(value: Value, axis: number): Grouping | undefined {
  const moved = producerOf(producerOf(value, ReshapeNode)?.input ?? value, TransposeNode);
  if (moved === undefined || value.type.element !== 'float32' || value.type.size === 0) return undefined;
  const [{ shuffle }, { dims }] = [moved, moved.input];
  const [axes, firstChannelAxis] = [range(dims.length), shuffle[1]];
  const movesChannelsFirst = sameShape(shuffle, [
    0,
    ...axes.slice(firstChannelAxis),
    ...axes.slice(1, firstChannelAxis),
  ]);
  if (!movesChannelsFirst || !(firstChannelAxis >= 2)) return undefined;
  const [rows, channels] = [value.dims.slice(0, axis), dims.slice(firstChannelAxis)].map(product);
  const groups = dim.floorDiv(rows, dims[0]);
  if (typeof groups !== 'number' || typeof channels !== 'number' || channels < FEWEST_CHANNELS) return undefined;
  if (channels % groups !== 0 || !sameDim(dim.mul(groups, dims[0]), rows)) return undefined;
  const apply: Grouping['apply'] = (graph, change) => {
    const changed = change(reshape(graph, moved.input, [...dims.slice(0, firstChannelAxis), channels]));
    return reshape(graph, transpose(graph, reshape(graph, changed, dims), shuffle), value.dims);
  };
  return { groups, channels, apply };
}

/** Repeats the one element that each group has along the last axis, so that each channel has one. */
function forEachChannel(graph: GraphFunction, input: Value, { groups, channels }: Grouping): Value {
  return graph.createBroadcast({ input, targetDim: input.dims.with(-1, channels / groups) }).result;
}

function groupMeans(graph: GraphFunction, images: Value, grouping: Grouping): Value {
  const { mean } = arithmetic(graph);
  const { groups, channels } = grouping;
  const perChannel = mean(images, range(images.dims.length).slice(1, -1));
  if (groups === channels) return perChannel;
  const perGroup = mean(reshape(graph, perChannel, [images.dims[0], groups, channels / groups]), [2]);
  return reshape(graph, forEachChannel(graph, perGroup, grouping), perChannel.dims);
}

/** By now, rules have made such a normalisation a LayerNormalization. */
const throughNormalization = rewriteOf(LayerNormalizationNode, (node, graph) => {
  const grouping = node.bias === undefined ? groupingOf(node.input, node.axis) : undefined;
  if (grouping === undefined || node.result.type.element !== 'float32' || uniformNumber(node.scale) !== 1)
    return undefined;
  const { add, sub, mul } = arithmetic(graph);
  return grouping.apply(graph, (images) => {
    const centred = sub(images, groupMeans(graph, images, grouping));
    const variance = groupMeans(graph, mul(centred, centred), grouping);
    return mul(centred, graph.createRsqrt({ input: add(variance, node.epsilon) }).result);
  });
});

/** A group normalisation that is written as an instance normalisation has a scale and a bias for each group. */
const throughGroupConstant: Rewrite = (node, graph) => {
  if (!(node instanceof AddNode || node instanceof MulNode) || !(node.rhs instanceof Constant)) return undefined;
  const { lhs, rhs, result } = node;
  const grouping = lhs.dims.length === 3 && sameShape(lhs.dims, result.dims) ? groupingOf(lhs, 2) : undefined;
  if (grouping === undefined || rhs.type.size !== grouping.groups || (rhs.dims.at(-1) ?? 1) !== 1) return undefined;
  if (!sameDim(lhs.dims[1], grouping.groups) || (rhs.dims.at(-2) ?? 1) !== grouping.groups) return undefined;
  if ([rhs, result].some(({ type }) => type.element !== 'float32')) return undefined;
  const perGroup = reshape(graph, rhs, [grouping.groups, 1]);
  const perChannel = reshape(graph, forEachChannel(graph, perGroup, grouping), [grouping.channels]);
  return grouping.apply(graph, (images) => graph.add(node.clone({ lhs: images, rhs: perChannel })).result);
};

export const SINK_THROUGH_IMAGE_NORMS: readonly Rewrite[] = [throughNormalization, throughGroupConstant];
