// Lets a convolution or an average pool do the zero padding that comes before it.
import { AvgPoolNode, ConvolutionNode, PadNode, TransposeNode } from '../../../generated/index.ts';
import { isStaticShape, pick, range, spatialPart, total, type Value } from '../../core/index.ts';
import { isKnownFinite } from '../finite.ts';
import type { GraphFunction } from '../function.ts';
import { type Rewrite, rewriteOf } from '../rewrite.ts';
import { producerOf, scalarOf, transpose } from '../values.ts';

interface Unpadded {
  readonly input: Value;
  readonly pads: number[];
}

/**
 * The window's input and pads without the Pad before it, if that only adds zeros around the spatial axes.
 * A transpose, such as the one that brings the channels last, may stand between the two.
 */
function withoutPad(window: ConvolutionNode | AvgPoolNode, graph: GraphFunction): Unpadded | undefined {
  const rank = window.input.dims.length;
  const { input, shuffle } = producerOf(window.input, TransposeNode) ?? { input: window.input, shuffle: range(rank) };
  const pad = producerOf(input, PadNode);
  if (pad?.mode !== 'constant' || (pad.fill ? scalarOf(pad.fill) : pad.value) !== 0) return undefined;
  const { pads } = pad;
  if (!isStaticShape(pads) || pads.some((amount) => amount < 0)) return undefined;
  const sides = [pads.slice(0, rank), pads.slice(rank)];
  const spatial = sides.flatMap((side) => spatialPart(pick(side, shuffle), window.layout));
  if (total(spatial) !== total(pads)) return undefined;
  return {
    input: transpose(graph, pad.input, shuffle),
    pads: spatial.map((amount, side) => amount + window.pads[side]),
  };
}

/** A convolution may skip its own padding, whereas a real zero times an infinite weight is NaN. */
const intoConvolution = rewriteOf(ConvolutionNode, (node, graph) => {
  const unpadded = withoutPad(node, graph);
  return unpadded && isKnownFinite(node.filter) ? graph.add(node.clone(unpadded)) : undefined;
});

/** The added zeros count towards the mean, so the pool's own padding must too. In ceil mode a last window could go. */
const intoAvgPool = rewriteOf(AvgPoolNode, (node, graph) => {
  const canFold = !node.ceilMode && (node.countIncludePads || node.pads.every((amount) => amount === 0));
  const unpadded = canFold ? withoutPad(node, graph) : undefined;
  return unpadded && graph.add(node.clone({ ...unpadded, countIncludePads: true }));
});

export const FOLD_PADDING: readonly Rewrite[] = [intoConvolution, intoAvgPool];
