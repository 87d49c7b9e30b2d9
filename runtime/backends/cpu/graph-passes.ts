// The CPU backend's own graph passes, which bring in the ops of defs/cpu/.
import { ConvolutionNode, MaxNode, SplatNode } from '../../../generated/index.ts';
import { Constant, sameShape, type Value } from '../../core/index.ts';
import { type GraphPass, rewritePass, TIDY } from '../../graph/optimize.ts';
import { rewriteOf } from '../../graph/rewrite.ts';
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

export const CPU_GRAPH_PASSES: readonly GraphPass[] = [
  rewritePass('cpu-ops', [...TIDY, maxWithSplat, blockFilter, thinConvolutionAlongRows, arrangePool]),
];
