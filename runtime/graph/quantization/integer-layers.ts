// Turns float layers whose input and weights are both dequantised from bytes into integer layers.
// It has to come before the folding of constants, which would leave nothing but float weights.
import {
  BatchMatMulNode,
  ConvolutionNode,
  DequantizeLinearNode,
  DequantizeNode,
  FullyConnectedNode,
  GatherNode,
  MatMulNode,
  QuantizeLinearNode,
  ReinterpretNode,
  TransposeNode,
  WindowMaxNode,
} from '../../../generated/index.ts';
import {
  Constant,
  isElementType,
  isQuantized,
  type QuantizedElement,
  type QuantizedKind,
  storageOf,
  type Value,
} from '../../core/index.ts';
import { activation } from '../activation.ts';
import type { GraphFunction } from '../function.ts';
import { foldConstants } from '../passes/fold-constants.ts';
import { type Rewrite, rewriteOf } from '../rewrite.ts';
import { producerOf, reshape, scalarOf, transpose, withRank } from '../values.ts';
import { isSelecting, withFirstInput } from './selecting.ts';
import { dequantize, isByte, reinterpret, storedFormOf, vectorAlong } from './stored-values.ts';

const QUANTIZED_KINDS: Readonly<Record<string, QuantizedKind>> = { int8: 'qint8', uint8: 'quint8', int16: 'qint16' };

/** The quantised type that says the same as a constant `scale` and `offset`. Its arithmetic is float32. */
function asElement({ scale, offset }: QuantizeLinearNode | DequantizeLinearNode): QuantizedElement | undefined {
  const element = { kind: QUANTIZED_KINDS[offset.type.kind], scale: scalarOf(scale), offset: scalarOf(offset) };
  return isElementType(element) && scale.type.kind !== 'float64' ? (element as QuantizedElement) : undefined;
}

const PARAMETERS_INTO_TYPES: readonly Rewrite[] = [
  rewriteOf(QuantizeLinearNode, (node, graph) => {
    const to = asElement(node);
    return (
      to && reinterpret(graph, graph.createQuantize({ name: node.name, input: node.input, to }).result, storageOf(to))
    );
  }),
  rewriteOf(DequantizeLinearNode, (node, graph) => {
    const from = asElement(node);
    return (
      from && graph.createDequantize({ input: reinterpret(graph, node.input, from), to: node.result.type.element })
    );
  }),
  rewriteOf(ReinterpretNode, ({ input, to }, graph) =>
    input instanceof Constant || producerOf(input, ReinterpretNode) ? reinterpret(graph, input, to) : undefined,
  ),
];

/** A window that holds only padding gives -Infinity, which no stored value stands for. */
function mayMissInput({ pads, kernels, dilation }: WindowMaxNode): boolean {
  return pads.some((pad, side) => pad >= (dilation[side % kernels.length] > 1 ? 1 : kernels[side % kernels.length]));
}

const delayDequantize: Rewrite = (node, graph) => {
  if (node instanceof WindowMaxNode && mayMissInput(node)) return undefined;
  const earlier = isSelecting(node) ? producerOf(node.inputValues[0], DequantizeNode) : undefined;
  if (earlier === undefined || !isQuantized(earlier.input.type.element)) return undefined;
  return graph.add(earlier.clone({ input: withFirstInput(graph, node, earlier.input) }));
};

/** Weights keep their scales through a transpose, and a table is read in its stored form. */
const delayDequantizeLinear: Rewrite = (node, graph) => {
  if (!(node instanceof TransposeNode || node instanceof GatherNode)) return undefined;
  const earlier = producerOf(node.inputValues[0], DequantizeLinearNode);
  if (earlier === undefined) return undefined;
  const move = (operand: Value): Value => {
    if (operand !== earlier.input && operand.type.size === 1) return reshape(graph, operand, []);
    const ranked = withRank(graph, operand, earlier.input.dims.length);
    if (node instanceof TransposeNode || ranked.dims[node.batchDims] === node.data.dims[node.batchDims])
      return withFirstInput(graph, node, ranked);
    return reshape(graph, ranked, ranked.dims.toSpliced(node.batchDims, 1, ...node.indices.dims.map(() => 1)));
  };
  return graph.add(earlier.withInputs(move));
};

/** A layer on quantised types means the float layer between dequantising and quantising. */
const spellOutQuantizedLayer: Rewrite = (node, graph) => {
  const isLayer = [ConvolutionNode, FullyConnectedNode, MatMulNode, BatchMatMulNode].some(
    (kind) => node instanceof kind,
  );
  if (!isLayer || !isQuantized(node.resultValues[0].type.element)) return undefined;
  const layer = graph.add(node.withInputs((input) => dequantize(graph, input), { resultElement: undefined }));
  return graph.createQuantize({ input: layer, to: node.resultValues[0].type.element });
};

interface IntegerOperands {
  readonly input: Value;
  readonly inputOffsets: Value | undefined;
  readonly weights: Value;
  readonly weightOffsets: Value | undefined;
  readonly scales: Value;
  readonly resultElement: 'float32';
}

/** The input must have one scale and offset. The weights may have one for each index along `outputAxis`. */
function integerOperands(
  graph: GraphFunction,
  floatInput: Value,
  floatWeights: Value,
  outputAxis: number,
): IntegerOperands | undefined {
  const [input, weights] = [floatInput, floatWeights].map(storedFormOf);
  if (!input || !weights || !isByte(input.stored) || !isByte(weights.stored)) return undefined;
  if (input.scale.type.size !== 1 || (input.offset?.type.size ?? 1) !== 1) return undefined;
  const perOutput = (parameter: Value): Value | undefined =>
    vectorAlong(graph, parameter, outputAxis, floatWeights.dims.length);
  const [scales, weightOffsets] = [perOutput(weights.scale), weights.offset && perOutput(weights.offset)];
  if (!scales || (weights.offset && !weightOffsets)) return undefined;
  return {
    input: input.stored,
    inputOffsets: input.offset && reshape(graph, input.offset, []),
    weights: weights.stored,
    weightOffsets,
    scales: graph.createMul({ lhs: scales, rhs: reshape(graph, input.scale, []) }).result,
    resultElement: 'float32',
  };
}

/** Weights that change from run to run cannot be packed beforehand, and are faster in the float kernel. */
function isFixed(operands: IntegerOperands | undefined): operands is IntegerOperands {
  return operands?.weights instanceof Constant;
}

const integerConvolution = rewriteOf(ConvolutionNode, (node, graph) => {
  const { name, bias, kernels, strides, pads, dilation, group, layout } = node;
  const operands = integerOperands(graph, node.input, node.filter, 0);
  if (!isFixed(operands) || (bias && bias.type.kind !== 'float32')) return undefined;
  const { weights: filter, ...others } = operands;
  const window = { kernels, strides, pads, dilation, group, layout };
  return activation(graph, graph.createIntegerConvolution({ ...others, ...window, name, filter, bias }).result, node);
});

const integerFullyConnected = rewriteOf(FullyConnectedNode, ({ name, input, weights, bias }, graph) => {
  const operands = integerOperands(graph, input, weights, 1);
  if (!isFixed(operands) || (bias && bias.type.kind !== 'float32')) return undefined;
  return graph.createIntegerFullyConnected({ ...operands, name, bias });
});

const productAsLayer: Rewrite = (node, graph) => {
  const isProduct = node instanceof MatMulNode || (node instanceof BatchMatMulNode && !node.transposeLhs);
  if (!isProduct || node.rhs.dims.length !== 2 || !(storedFormOf(node.rhs)?.stored instanceof Constant))
    return undefined;
  const weights = node instanceof BatchMatMulNode && node.transposeRhs ? transpose(graph, node.rhs, [1, 0]) : node.rhs;
  return graph.createFullyConnected({ name: node.name, input: node.lhs, weights });
};

const foldAllButDequantizing: Rewrite = (node, graph, pack) =>
  node instanceof DequantizeNode || node instanceof DequantizeLinearNode ? undefined : foldConstants(node, graph, pack);

export const FIND_INTEGER_LAYERS: readonly Rewrite[] = [
  ...PARAMETERS_INTO_TYPES,
  spellOutQuantizedLayer,
  foldAllButDequantizing,
  delayDequantize,
  delayDequantizeLinear,
  productAsLayer,
  integerConvolution,
  integerFullyConnected,
];
