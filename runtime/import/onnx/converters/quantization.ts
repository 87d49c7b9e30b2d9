// The quantisation ops. The QLinear ones become float ops between conversions, which a pass turns into integer layers.
import { dim, type ElementType, isFloat, range, type Value, type ValueLike } from '../../../core/index.ts';
import { quantizeDynamically, scalarConstant, vectorAlong } from '../../../graph/quantization/stored-values.ts';
import { alongAxis, channelsFirst, channelsLast, convertTo, flatten, reshape } from '../../../graph/values.ts';
import type { Converters, NodeContext } from '../converter.ts';
import { CONVOLUTION_ATTRIBUTES, convolve } from './convolution.ts';
import { matMul } from './matmul.ts';
import { autoPad, readWindow } from './windows.ts';

/** A scale or an offset that has one element, or one for each index along `axis`, shaped to broadcast to `input`. */
function perAxis(node: NodeContext, parameter: Value, input: Value, axis: number): Value {
  if (parameter.type.size === 1) return reshape(node.graph, parameter, []);
  const rank = input.dims.length;
  return parameter.dims.length === 1 ? alongAxis(node.graph, parameter, node.axis(axis, rank), rank) : parameter;
}

/** The scale or the offset of QuantizeLinear or DequantizeLinear, which may be shared by blocks along the axis. */
function linearParameter(node: NodeContext, parameter: Value): Value {
  const { graph } = node;
  const [input, blockSize] = [node.input(0), node.int('block_size', 0)];
  if (blockSize <= 0 || parameter.type.size === 1) return perAxis(node, parameter, input, node.int('axis', 1));
  const axis = node.axisOf(input, 1);
  const blocks = dim.ceilDiv(input.dims[axis], blockSize);
  node.require(
    parameter.dims.length === input.dims.length && dim.eq(parameter.dims[axis], blocks),
    `${parameter.type} does not have an element for each block of ${blockSize} along axis ${axis} of ${input.type}`,
  );
  const indices = node.math.div(node.math.counter(input.dims[axis], 'int32'), blockSize);
  return graph.createGather({ data: parameter, indices, batchDims: axis }).result;
}

/** The type in an attribute for which 0 means that it is not set. */
function optionalKind(node: NodeContext, attribute: string): ElementType | undefined {
  return node.int(attribute, 0) === 0 ? undefined : node.kind(attribute);
}

function quantizeLinear(node: NodeContext): ValueLike {
  const offset = node.optionalInput(2) ?? scalarConstant(optionalKind(node, 'output_dtype') ?? 'uint8', 0);
  const input = node.input(0).type.kind === 'int32' ? convertTo(node.graph, node.input(0), 'float32') : node.input(0);
  const scale = convertTo(node.graph, linearParameter(node, node.input(1)), 'float32');
  return node.graph.createQuantizeLinear({ input, scale, offset: linearParameter(node, offset) });
}

function dequantizeLinear(node: NodeContext): Value {
  const [input, scale] = [node.input(0), linearParameter(node, node.input(1))];
  const offset = linearParameter(node, node.optionalInput(2) ?? scalarConstant(input.type.element, 0));
  const { result } = node.graph.createDequantizeLinear({ input, scale, offset });
  return convertTo(node.graph, result, optionalKind(node, 'output_dtype') ?? scale.type.element);
}

/** `input`, the scale at `position` and the offset after it, as the arguments of a linear conversion. */
export function withParameters(
  node: NodeContext,
  input: Value,
  position: number,
  axis: number,
): Record<'input' | 'scale' | 'offset', Value> {
  const kind = isFloat(input.type.element) ? node.input(0).type.element : input.type.element;
  const given = [node.input(position), node.optionalInput(position + 1) ?? scalarConstant(kind, 0)];
  const [scale, offset] = given.map((parameter) => perAxis(node, parameter, input, axis));
  return { input, scale: convertTo(node.graph, scale, 'float32'), offset };
}

export function dequantizedInput(node: NodeContext, position: number, axis: number): Value {
  return node.graph.createDequantizeLinear(withParameters(node, node.input(position), position + 1, axis)).result;
}

/** An int32 bias, which counts in steps of the product of the scales at positions 1 and 4. */
export function dequantizedBias(node: NodeContext, position: number): Value | undefined {
  const { graph, math } = node;
  const bias = node.optionalInput(position);
  const [inputScale, weightScales] = [node.input(1), node.input(4)].map((scale) => flatten(graph, scale));
  return bias && math.mul(convertTo(graph, bias, 'float32'), math.mul(inputScale, weightScales));
}

function qLinearConv(node: NodeContext): ValueLike {
  const result = convolve(node, dequantizedInput(node, 0, 1), dequantizedInput(node, 3, 0), dequantizedBias(node, 8));
  return node.graph.createQuantizeLinear(withParameters(node, result, 6, 1));
}

function qLinearMatMul(node: NodeContext): ValueLike {
  const product = matMul(node.graph, dequantizedInput(node, 0, -2), dequantizedInput(node, 3, -1));
  return node.graph.createQuantizeLinear(withParameters(node, product, 6, -2));
}

function convInteger(node: NodeContext): Value {
  const { graph } = node;
  const [input, filter] = [node.input(0), node.input(1)];
  const inputOffset = node.optionalInput(2);
  const { result } = graph.createIntegerConvolution({
    ...readWindow(node, input, filter),
    input: channelsLast(graph, input),
    filter: channelsLast(graph, filter),
    inputOffsets: inputOffset && reshape(graph, inputOffset, []),
    weightOffsets: node.optionalInput(3),
    group: node.int('group', 1),
  });
  return channelsFirst(graph, result);
}

function matMulInteger(node: NodeContext): ValueLike {
  const { graph } = node;
  const [input, weights] = [node.input(0), node.input(1)];
  const [inputOffsets, weightOffsets] = [input, weights].map((operand, position) => {
    const offsets = node.optionalInput(2 + position);
    return offsets && perAxis(node, offsets, operand, position - 2);
  });
  if (weights.dims.length === 2) {
    const perColumn = weightOffsets && (vectorAlong(graph, weightOffsets, 1, 2) ?? weightOffsets);
    return graph.createIntegerFullyConnected({ input, weights, inputOffsets, weightOffsets: perColumn });
  }
  const centered = (operand: Value, offsets: Value | undefined): Value => {
    const lhs = convertTo(graph, operand, 'int32');
    return offsets ? node.math.sub(lhs, convertTo(graph, offsets, 'int32')) : lhs;
  };
  return matMul(graph, centered(input, inputOffsets), centered(weights, weightOffsets));
}

const LINEAR_ATTRIBUTES = ['axis', 'block_size', 'output_dtype'];

export const QUANTIZATION: Converters = {
  ConvInteger: { attributes: CONVOLUTION_ATTRIBUTES, check: autoPad, convert: convInteger },
  DequantizeLinear: { attributes: LINEAR_ATTRIBUTES, readsNarrowTypes: true, convert: dequantizeLinear },
  DynamicQuantizeLinear: {
    convert(node) {
      const input = node.input(0);
      const { stored, scale, offset } = quantizeDynamically(node.graph, input, range(input.dims.length), false);
      return [stored, scale, offset];
    },
  },
  MatMulInteger: { convert: matMulInteger },
  QLinearConv: { attributes: CONVOLUTION_ATTRIBUTES, check: autoPad, convert: qLinearConv },
  QLinearMatMul: { convert: qLinearMatMul },
  // `saturate` concerns only the 8-bit floats.
  QuantizeLinear: { attributes: [...LINEAR_ATTRIBUTES, 'saturate'], convert: quantizeLinear },
};
