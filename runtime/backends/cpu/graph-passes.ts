// The CPU backend's own graph passes, which bring in the ops of defs/cpu/.
import {
  BatchedReduceAddNode,
  BatchedReduceMeanNode,
  ConvolutionNode,
  MaxNode,
  SplatNode,
} from '../../../generated/index.ts';
import { Constant, estimateDim, pick, product, sameShape, type Value } from '../../core/index.ts';
import { type GraphPass, rewritePass, TIDY } from '../../graph/optimize.ts';
import { type Rewrite, rewriteOf } from '../../graph/rewrite.ts';
import { producerOf, reshape, scalarOf, transpose } from '../../graph/values.ts';
import { filterBlock } from './kernels/dense/blocked-convolution.ts';
import { arrangePool, thinConvolutionAlongRows } from './window-rewrites.ts';

/** Larger filters are left as they are, since a second pass over them would slow down loading. */
const largestBlockedFilter = 2 ** 16;

function splatValueOf(value: Value): number | undefined {
  return producerOf(value, SplatNode)?.value ?? scalarOf(value);
}

const maxWithSplat = rewriteOf(MaxNode, ({ name, lhs, rhs, result }, graph) => {
  const [input, other] = splatValueOf(rhs) === undefined ? [rhs, lhs] : [lhs, rhs];
  const splatValue = splatValueOf(other);
  if (splatValue === undefined || input.type.element !== 'float32' || !sameShape(input.dims, result.dims))
    return undefined;
  return graph.createCPUMaxSplat({ name, input, splatValue });
});

/** Whether no method is faster than sliding the window: the layer is not pointwise, narrow or one for Winograd's. */
function isDirect({ kernels, strides, filter, group }: ConvolutionNode): boolean {
  if (Number(filter.dims[0]) / group <= filterBlock && Number(filter.dims[3]) % 2 === 0) return false;
  const suitsWinograd = kernels.every((size, axis) => size === 3 && strides[axis] === 1) && Number(filter.dims[3]) > 4;
  return !suitsWinograd && kernels.some((size) => size > 1);
}

const blockFilter = rewriteOf(ConvolutionNode, (node, graph) => {
  const { name, input, filter, bias, kernels, strides, pads, group } = node;
  const isPlain =
    [...node.inputValues, node.result].every(({ type }) => type.element === 'float32') &&
    node.layout === 'NHWC' &&
    node.fusedActivation === 'none' &&
    sameShape(node.dilation, [1, 1]);
  if (!isPlain || !(filter instanceof Constant) || !isDirect(node)) return undefined;
  const [filters, ...window] = filter.tensor.dims;
  if (filters % (group * filterBlock) !== 0 || Number(filter.type.size) > largestBlockedFilter) return undefined;
  const blocks = reshape(graph, filter, [filters / filterBlock, filterBlock, ...window]);
  const blocked = transpose(graph, blocks, [0, 2, 3, 4, 1]);
  return graph.createCPUConvDKKC8({ name, input, filter: blocked, bias, kernels, strides, pads, group });
});

/** From this many terms on, a step of its own is cheap beside a reduction. */
const shortestStagedReduction = 2048;

/**
 * Sums a large image with its channels last row by row, and then the rows. Threads can share the rows however few the
 * channels are, and short sums round less.
 */
const reduceInStages: Rewrite = (node, graph) => {
  if (!(node instanceof BatchedReduceMeanNode || node instanceof BatchedReduceAddNode)) return undefined;
  const { batch, axes } = node;
  const long = axes.filter((axis) => batch.dims[axis] !== 1);
  const innermost = Math.max(...long);
  if (long.length < 2 || innermost === batch.dims.length - 1 || batch.type.element !== 'float32') return undefined;
  if (node.result.type.element !== 'float32' || estimateDim(product(pick(batch.dims, long))) < shortestStagedReduction)
    return undefined;
  const rows = graph.add(node.clone({ axes: [innermost], keepDims: true }));
  return graph.add(node.clone({ batch: rows.result })).result;
};

export const CPU_GRAPH_PASSES: readonly GraphPass[] = [
  rewritePass('cpu-ops', [...TIDY, maxWithSplat, blockFilter, thinConvolutionAlongRows, arrangePool, reduceInStages]),
];
