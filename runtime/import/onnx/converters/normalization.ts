// Normalisations and softmax.

import type { GraphBuilder } from '../../../../generated/index.ts';
import { dim, omit, product, range, type Value, type ValueLike } from '../../../core/index.ts';
import { alongAxis, channelsFirst, channelsLast, convertTo, flatten, reshape, widened } from '../../../graph/values.ts';
import { withNewAxis } from '../../shapes.ts';
import type { Converter, Converters, NodeContext } from '../converter.ts';

/** Before opset 13, these ops work on `axis` and all the axes after it at once. */
export function overTrailingAxes(create: (graph: GraphBuilder, input: Value, axis: number) => Value): Converter {
  return {
    attributes: ['axis'],
    convert(node) {
      const { graph } = node;
      const input = node.input(0);
      const axis = node.axisOf(input, node.opset < 13 ? 1 : -1);
      if (node.opset >= 13) return create(graph, input, axis);
      const merged = reshape(graph, input, [...input.dims.slice(0, axis), product(input.dims.slice(axis))]);
      return reshape(graph, create(graph, merged, axis), input.dims);
    },
  };
}

/** The statistics keep their axes, and are at least as precise as float32. */
function moments(
  { graph, math }: NodeContext,
  input: Value,
  axes: readonly number[],
): Record<'mean' | 'centred' | 'variance', Value> {
  const wide = widened(graph, input);
  const mean = math.mean(wide, axes);
  const centred = math.sub(wide, mean);
  return { mean, centred, variance: math.mean(math.mul(centred, centred), axes) };
}

function batchNormalization(node: NodeContext): Value[] {
  const { graph, math } = node;
  const given = node.input(0);
  // Without `spatial`, each place of each channel has statistics of its own.
  const isPerChannel = node.flag('spatial', true) && given.dims.length > 1;
  const input = isPerChannel ? given : reshape(graph, given, [given.dims[0] ?? 1, product(given.dims.slice(1))]);
  const { element } = widened(graph, given).type;
  const [scale, bias, ...running] = [1, 2, 3, 4].map((position) =>
    convertTo(graph, flatten(graph, node.input(position)), element),
  );
  const isTraining = node.opset >= 14 ? node.flag('training_mode') : node.hasOutput(1) && !node.flag('is_test');
  const own = isTraining && moments(node, input, omit(range(input.dims.length), [1]));
  const used = own ? [own.mean, own.variance].map((statistic) => flatten(graph, statistic)) : running;
  const momentum = node.float('momentum', 0.9);
  const { result } = graph.createBatchNormalization({
    input,
    scale,
    bias,
    mean: used[0],
    var: used[1],
    momentum,
    epsilon: node.float('epsilon', 1e-5),
  });
  const moved = running.map((before, which) =>
    math.add(math.mul(before, momentum), math.mul(used[which], 1 - momentum)),
  );
  const likeMean = (statistic: Value): Value =>
    reshape(graph, convertTo(graph, statistic, node.input(3).type.element), node.input(3).dims);
  return [reshape(graph, result, given.dims), ...[...moved, ...used].map(likeMean)];
}

/** Statistics are never less precise than float32, so `stash_type` only matters where it asks for float64. */
function stashed(node: NodeContext): Value {
  return node.kind('stash_type', 'float32') === 'float64'
    ? convertTo(node.graph, node.input(0), 'float64')
    : node.input(0);
}

/** The mean and the inverse deviation, which some normalisations give as further outputs. */
export function layerStatistics(node: NodeContext, input: Value, axis: number, epsilon: number): Value[] {
  const { mean, variance } = moments(node, input, range(input.dims.length).slice(axis));
  const inverse = node.graph.createRsqrt({ input: node.math.add(variance, epsilon) }).result;
  return [mean, inverse].map((statistic) => convertTo(node.graph, statistic, node.kind('stash_type', 'float32')));
}

function layerNormalization(node: NodeContext): Value[] {
  const { graph } = node;
  const [input, scale, bias] = [stashed(node), node.input(1), node.optionalInput(2)];
  const [axis, epsilon] = [node.axisOf(input, -1), node.float('epsilon', 1e-5)];
  const { result } = graph.createLayerNormalization({ input, scale, bias, axis, epsilon });
  return [convertTo(graph, result, node.input(0).type.element), ...layerStatistics(node, input, axis, epsilon)];
}

function rmsNormalization(node: NodeContext): Value {
  const { graph } = node;
  const [input, scale] = [stashed(node), node.input(1)];
  const { result } = graph.createRMSNormalization({
    input,
    scale,
    axis: node.axisOf(input, -1),
    epsilon: node.float('epsilon', 1e-5),
  });
  return convertTo(graph, result, scale.type.element);
}

function groupNormalization(node: NodeContext): Value {
  const { graph, math } = node;
  const input = stashed(node);
  const groups = node.int('num_groups');
  const [batch, channels = 0, ...sizes] = input.dims;
  node.require(
    groups > 0 && dim.eq(dim.mod(channels, groups), 0),
    `${groups} groups do not divide the channels of ${input.type}`,
  );
  const grouped = reshape(graph, input, [batch, groups, dim.floorDiv(channels, groups), ...sizes]);
  const rank = grouped.dims.length;
  const { centred, variance } = moments(node, grouped, range(rank).slice(2));
  // Before opset 21, there is one scale and one bias for each group.
  const [scale, bias] = [1, 2].map((position) => {
    const given = convertTo(graph, node.input(position), centred.type.element);
    return node.opset < 21
      ? alongAxis(graph, given, 1, rank)
      : reshape(graph, given, [...grouped.dims.slice(1, 3), ...sizes.map(() => 1)]);
  });
  const factor = math.div(scale, math.sqrt(math.add(variance, node.float('epsilon', 1e-5))));
  const result = math.add(math.mul(centred, factor), bias);
  return convertTo(graph, reshape(graph, result, input.dims), node.input(0).type.element);
}

function meanVarianceNormalization(node: NodeContext): Value {
  const { graph, math } = node;
  const input = node.input(0);
  const axes = node.axesAttribute(input.dims.length, [0, 2, 3]);
  const { centred, variance } = moments(node, input, axes);
  return convertTo(graph, math.div(centred, math.add(math.sqrt(variance), 1e-9)), input.type.element);
}

function lpNormalization(node: NodeContext): Value {
  const { graph, math } = node;
  const input = widened(graph, node.input(0));
  const axis = node.axisOf(input, -1);
  const norm = withNewAxis(graph, graph.createVectorNorm({ input, axis, p: node.int('p', 2) }).result, axis);
  const divisor = math.replace(norm, math.equal(norm, 0), Infinity);
  return convertTo(graph, math.div(input, divisor), node.input(0).type.element);
}

function localResponseNormalization(node: NodeContext): ValueLike {
  const { result } = node.graph.createLocalResponseNormalization({
    input: channelsLast(node.graph, node.input(0)),
    windowSize: node.int('size'),
    halfWindowSize: Math.floor((node.int('size') - 1) / 2),
    alpha: node.float('alpha', 1e-4),
    beta: node.float('beta', 0.75),
    k: node.float('bias', 1),
  });
  return channelsFirst(node.graph, result);
}

function stashing(attribute: string, convert: Converter['convert']): Converter {
  return {
    attributes: [attribute, 'epsilon', 'stash_type'],
    check: (node) => node.kind('stash_type', 'float32'),
    convert,
  };
}

export const NORMALIZATION: Converters = {
  BatchNormalization: {
    attributes: ['epsilon', 'momentum', 'is_test', 'spatial', 'training_mode'],
    convert: batchNormalization,
  },
  GroupNormalization: stashing('num_groups', groupNormalization),
  LayerNormalization: stashing('axis', layerNormalization),
  LogSoftmax: overTrailingAxes((graph, input, axis) => graph.createLogSoftMax({ input, axis }).result),
  LpNormalization: { attributes: ['axis', 'p'], convert: lpNormalization },
  LRN: { attributes: ['alpha', 'beta', 'bias', 'size'], convert: localResponseNormalization },
  MeanVarianceNormalization: { attributes: ['axes'], convert: meanVarianceNormalization },
  RMSNormalization: stashing('axis', rmsNormalization),
  // ONNX Runtime's name for it, which exporters put in the standard domain.
  SimplifiedLayerNormalization: stashing('axis', rmsNormalization),
  Softmax: overTrailingAxes((graph, input, axis) => graph.createSoftMax({ input, axis }).result),
};
