// The gradients of batched products and of convolutions, as products and convolutions for the tuned kernels.
import type {
  BatchMatMulGradNode,
  Convolution3DGradNode,
  ConvolutionGradNode,
  ConvTransposeGradNode,
  GraphBuilder,
} from '../../../generated/index.ts';
import {
  type Dim,
  dim,
  isChannelsFirst,
  type Node,
  product,
  range,
  repeat,
  sameShape,
  spreadSizes,
  TensorType,
  type Value,
} from '../../core/index.ts';
import { activation } from '../activation.ts';
import { formulaGradients } from '../autodiff/formula-gradients.ts';
import { channelsFirst, channelsLast, reshape, transpose, zerosLike } from '../values.ts';

export function lowerBatchMatMulGrad(node: BatchMatMulGradNode, graph: GraphBuilder): Value[] {
  const { lhs, rhs, transposeLhs, transposeRhs, gradOfOriginalOutputNamedResult: gradient } = node;
  const multiply = (left: Value, isLeftTransposed: boolean, right: Value, isRightTransposed: boolean): Value =>
    graph.createBatchMatMul({ lhs: left, rhs: right, transposeLhs: isLeftTransposed, transposeRhs: isRightTransposed })
      .result;
  // Batches that share one matrix are one tall matrix, so their gradients are summed within the product.
  const isShared = !transposeLhs && product(rhs.dims.slice(0, -2)) === 1;
  const [rows, rowGradients] = [lhs, gradient].map((value) =>
    isShared ? reshape(graph, value, [product(value.dims.slice(0, -1)), value.dims.at(-1) as Dim]) : value,
  );
  const ofLhs = transposeLhs
    ? multiply(rhs, transposeRhs, gradient, true)
    : multiply(gradient, false, rhs, !transposeRhs);
  const ofRhs = transposeRhs
    ? multiply(rowGradients, true, rows, transposeLhs)
    : multiply(rows, !transposeLhs, rowGradients, false);
  const summedTo = (input: Value, { dims }: Value): Value => graph.createUnbroadcast({ input, dims }).result;
  return [summedTo(ofLhs, lhs), isShared ? reshape(graph, ofRhs, rhs.dims) : summedTo(ofRhs, rhs)];
}

type AnyConvolutionGrad = ConvolutionGradNode | Convolution3DGradNode | ConvTransposeGradNode;
type Window = Pick<AnyConvolutionGrad, 'kernels' | 'strides' | 'pads' | 'dilation' | 'group'>;

/** The gradients of an input and a filter from those two and the result's gradient, all with their channels last. */
type Backward = (input: Value, filter: Value, gradient: Value, window: Window) => [Value, Value];

function convolutionGradients(
  node: AnyConvolutionGrad,
  graph: GraphBuilder,
  gradient: Value,
  backward: Backward,
): Value[] {
  const { kernels, strides, pads, dilation, group } = node;
  const movesChannels = isChannelsFirst(node.layout);
  const [input, filter, moved] = [node.input, node.filter, gradient].map((value) =>
    movesChannels ? channelsLast(graph, value) : value,
  );
  const gradients = backward(input, filter, moved, { kernels, strides, pads, dilation, group });
  const ofBias = node.bias
    ? graph.createBatchedReduceAdd({ batch: moved, axes: range(kernels.length + 1) }).result
    : zerosLike(graph, node.gradOfInputNamedBias);
  return [...gradients.map((value) => (movesChannels ? channelsFirst(graph, value) : value)), ofBias];
}

/** From a convolution's filter to that of the transposed convolution that undoes its shape, or back. */
function swapEnds(graph: GraphBuilder, filter: Value): Value {
  const last = filter.dims.length - 1;
  return transpose(graph, filter, [last, ...range(last).slice(1), 0]);
}

/** The part of `value` from its start that has the shape of `like`. */
function cropped(graph: GraphBuilder, value: Value, { dims }: Value): Value {
  if (sameShape(value.dims, dims)) return value;
  return graph.createSlice({ input: value, start: repeat(0, dims.length), sizes: dims }).result;
}

/** `images` with zeros after each pixel, so that neighbours end up `strides` apart. */
function spacedOut(graph: GraphBuilder, images: Value, strides: readonly number[]): Value {
  const [batch, sizes, channels] = [images.dims[0], images.dims.slice(1, -1), images.dims.at(-1) as Dim];
  const input = reshape(graph, images, [batch, ...sizes.flatMap((size) => [size, 1]), channels]);
  const pads = [...repeat(0, input.dims.length), 0, ...strides.flatMap((stride) => [0, stride - 1]), 0];
  const spaced = sizes.map((size, axis) => dim.mul(size, strides[axis]));
  return reshape(graph, graph.createPad({ input, pads }).result, [batch, ...spaced, channels]);
}

/** The gradient of a convolution's input, with perhaps some more at the end of each axis. */
function spreadBack(graph: GraphBuilder, gradient: Value, filter: Value, input: Value, window: Window): Value {
  const args = { ...window, filter: swapEnds(graph, filter) };
  const { strides, group } = window;
  // With strides, the transposed convolution would have several filters per channel, and miss the depthwise kernel.
  if (group > 1 && filter.dims[0] === group && filter.dims.at(-1) === 1 && product(strides) !== 1) {
    const spaced = spacedOut(graph, gradient, strides);
    return graph.createConvTranspose({ ...args, input: spaced, strides: repeat(1, strides.length) }).result;
  }
  // What the last window leaves over, or the most that can be where a symbol decides it.
  const outputPadding = spreadSizes(gradient.dims.slice(1, -1), window).map((size, axis) => {
    const rest = dim.sub(input.dims[axis + 1], size);
    return typeof rest === 'number' ? rest : strides[axis] - 1;
  });
  return graph.createConvTranspose({ ...args, input: gradient, outputPadding }).result;
}

/** The gradient before a fused activation, whose input has to be computed again. */
function beforeActivation(node: ConvolutionGradNode | Convolution3DGradNode, graph: GraphBuilder): Value {
  const { input, filter, bias, kernels, gradOfOriginalOutputNamedResult: gradient } = node;
  if (node.fusedActivation === 'none') return gradient;
  const linear = { ...node.memberValues(), fusedActivation: 'none', fusedActivationArgs: [] } as const;
  const sums = graph.createConvolution({ ...linear, input, filter, bias, kernels }).result;
  const activated = activation(graph, sums, node).producer as Node;
  const pass = {
    node: activated,
    name: node.name,
    results: [node.originalOutputForResult],
    resultGradients: [gradient],
  };
  return formulaGradients(graph, pass, () => true)[0] as Value;
}

/** Other kinds than float32 have no tuned kernels, and go to the gradient instruction. */
export function lowerConvolutionGrad(
  node: ConvolutionGradNode | Convolution3DGradNode,
  graph: GraphBuilder,
): Value[] | undefined {
  if (node.inputValues.some(({ type }) => type.kind !== 'float32')) {
    // To that instruction an absent bias is unknown, whereas here it is zero.
    if (node.bias) return undefined;
    const bias = graph.createSplat({ ty: new TensorType(node.input.type.element, [node.filter.dims[0]]), value: 0 });
    const [ofInput, ofFilter] = graph.add(node.clone({ bias })).resultValues;
    return [ofInput, ofFilter, zerosLike(graph, node.gradOfInputNamedBias)];
  }
  return convolutionGradients(node, graph, beforeActivation(node, graph), (input, filter, resultGrad, window) => {
    const byTap = graph.createFilterGradient({ ...window, input, resultGrad }).result;
    const last = filter.dims.length - 1;
    return [
      cropped(graph, spreadBack(graph, resultGrad, filter, input, window), input),
      transpose(graph, byTap, [last, ...range(last)]),
    ];
  });
}

export const lowerConvolution3DGrad = lowerConvolutionGrad;

export function lowerConvTransposeGrad(node: ConvTransposeGradNode, graph: GraphBuilder): Value[] {
  return convolutionGradients(node, graph, node.gradOfOriginalOutputNamedResult, (input, filter, gradient, window) => {
    const gathered = graph.createConvolution({ ...window, input: gradient, filter: swapEnds(graph, filter) }).result;
    const byTap = graph.createFilterGradient({ ...window, input: gradient, resultGrad: input }).result;
    const spatial = window.kernels.length;
    return [cropped(graph, gathered, input), transpose(graph, byTap, [spatial, ...range(spatial), spatial + 1])];
  });
}
