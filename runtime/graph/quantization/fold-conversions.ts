// Folds quantising, dequantising and rescaling into the ops around them.
import {
  AddNode,
  ClipNode,
  ConcatNode,
  ConvertToNode,
  DequantizeNode,
  GatherNode,
  IntegerConvolutionNode,
  IntegerFullyConnectedNode,
  QuantizeNode,
  ReluNode,
  RescaleQuantizedNode,
  WindowMaxNode,
} from '../../../generated/index.ts';
import {
  Constant,
  type ElementType,
  isQuantized,
  kindOf,
  type Node,
  offsetOf,
  roundToEven,
  sameElement,
  sameKind,
  scaleOf,
  storageOf,
  storedRange,
  type Value,
} from '../../core/index.ts';
import { isKnownFinite } from '../finite.ts';
import type { GraphFunction } from '../function.ts';
import { type Rewrite, rewriteOf } from '../rewrite.ts';
import { producerOf, reshape, soleProducerOf } from '../values.ts';
import { isSelecting, withFirstInput } from './selecting.ts';
import { reinterpret, scalarConstant } from './stored-values.ts';

type IntegerLayer = IntegerConvolutionNode | IntegerFullyConnectedNode;

/** The integer layer that gives `value`, of type `kind`, to one user. */
function soleLayerOf(value: Value, kind: 'float32' | 'int32'): IntegerLayer | undefined {
  if (value.type.kind !== kind) return undefined;
  return soleProducerOf(value, IntegerConvolutionNode) ?? soleProducerOf(value, IntegerFullyConnectedNode);
}

/** The quantised value that `value` is the exact float32 form of. */
function beforeDequantize(value: Value): Value | undefined {
  const input = value.type.kind === 'float32' ? producerOf(value, DequantizeNode)?.input : undefined;
  return input && isQuantized(input.type.element) && input.type.kind !== 'qint32' ? input : undefined;
}

function quantizeNumber(value: number, to: ElementType): number {
  const [least, greatest] = storedRange(to);
  const steps = Math.fround(Math.fround(value) / Math.fround(scaleOf(to)));
  return Math.min(Math.max(roundToEven(steps) + offsetOf(to), least), greatest);
}

/** What `value` clips, and the stored values of `to` that the bounds come to. */
function beforeClipping(value: Value, to: ElementType): { input: Value; bounds: number[] } | undefined {
  const node = value.producer;
  if (!(node instanceof ReluNode || node instanceof ClipNode)) return undefined;
  const [min, max] = node instanceof ClipNode ? [node.min, node.max] : [0, Infinity];
  return min <= max ? { input: node.input, bounds: [min, max].map((bound) => quantizeNumber(bound, to)) } : undefined;
}

/** Between different types it is left to fuse. As a rescale it could be folded away, with a rounding that the model has. */
const dropRoundTrip = rewriteOf(QuantizeNode, ({ input, to }) => {
  const earlier = beforeDequantize(input);
  return earlier && sameElement(earlier.type.element, to) ? earlier : undefined;
});

const dropClipThatSaturationDoes = rewriteOf(QuantizeNode, (node, graph) => {
  const clipping = beforeClipping(node.input, node.to);
  const isRedundant = clipping?.bounds.every((bound, end) => bound === storedRange(node.to)[end]);
  return clipping && isRedundant ? graph.add(node.clone({ input: clipping.input })) : undefined;
});

const quantizeInLayer = rewriteOf(QuantizeNode, ({ input, to }, graph) => {
  const clipping = input.users.size === 1 ? beforeClipping(input, to) : undefined;
  const layer = soleLayerOf(clipping?.input ?? input, 'float32');
  if (layer === undefined || kindOf(to) === 'qint32') return undefined;
  const inSteps = (lhs: Value): Value => graph.createDiv({ lhs, rhs: scalarConstant('float32', scaleOf(to)) }).result;
  const [scales, bias] = [inSteps(layer.scales ?? scalarConstant('float32', 1)), layer.bias && inSteps(layer.bias)];
  return graph.add(layer.clone({ scales, bias, resultElement: to, bounds: clipping?.bounds }));
});

function takesResultElement(node: Node): boolean {
  return node.info.members.some(({ name }) => name === 'resultElement');
}

/** Elementwise ops and pooling read and write quantised types themselves. */
const quantizeInOp = rewriteOf(QuantizeNode, ({ input, to }, graph) => {
  const node = input.producer;
  if (node === undefined || input.users.size > 1 || !takesResultElement(node)) return undefined;
  if (!node.hasTrait('elementwise') && node.inputValues.length > 1) return undefined;
  const accepts = node.operandEntries('in').every(([field, operand]) => {
    const earlier = beforeDequantize(operand);
    return earlier && sameKind(earlier.type.element, to) && field.kinds?.includes(earlier.type.kind);
  });
  if (!accepts) return undefined;
  return graph.add(node.withInputs((operand) => beforeDequantize(operand) as Value, { resultElement: to }));
});

/** Moves quantising towards the op that computes the numbers, so that what lies between handles bytes. */
const quantizeEarlier = rewriteOf(QuantizeNode, (quantize, graph) => {
  const node = quantize.input.users.size === 1 ? quantize.input.producer : undefined;
  const quantized = (input: Value): Value => graph.add(quantize.clone({ input })).result;
  if (node instanceof ConcatNode) return graph.add(node.withInputs(quantized));
  if (node === undefined || !isSelecting(node) || node instanceof GatherNode) return undefined;
  const [source] = node.inputValues;
  // NaN wins a maximum, but the offset that it is stored as does not.
  if (node instanceof WindowMaxNode && !isKnownFinite(source)) return undefined;
  return source.producer && source.users.size === 1 ? withFirstInput(graph, node, quantized(source)) : undefined;
});

/** An op that can write any scale needs no rescale after it, and rounds only once without. */
const foldRescale = rewriteOf(RescaleQuantizedNode, ({ input, to }, graph) => {
  if (sameElement(input.type.element, to)) return input;
  const node = input.users.size === 1 ? input.producer : undefined;
  if (node === undefined || !covers(input.type.element, to)) return undefined;
  if (node instanceof QuantizeNode || node instanceof RescaleQuantizedNode) return graph.add(node.clone({ to }));
  if (node instanceof IntegerConvolutionNode || node instanceof IntegerFullyConnectedNode)
    return rescaledLayer(graph, node, to);
  return takesResultElement(node) && sameKind(input.type.element, to)
    ? graph.add(node.clone({ resultElement: to }))
    : undefined;
});

/** Whether passing through `via` on the way to `to` neither clips a value nor moves it by more than a step. */
function covers(via: ElementType, to: ElementType): boolean {
  const ends = storedRange(via).map((stored) => quantizeNumber((stored - offsetOf(via)) * scaleOf(via), to));
  return ends.every((stored, end) => stored === storedRange(to)[end]) && scaleOf(via) <= 2 * scaleOf(to);
}

function rescaledLayer(graph: GraphFunction, layer: IntegerLayer, to: ElementType): Node | undefined {
  if (layer.bounds !== undefined || layer.scales === undefined) return undefined;
  const ratio = scalarConstant('float32', scaleOf(layer.result.type.element) / scaleOf(to));
  const [scales, bias] = [layer.scales, layer.bias].map((lhs) => lhs && graph.createMul({ lhs, rhs: ratio }));
  return graph.add(layer.clone({ scales, bias, resultElement: to }));
}

/** The greatest number has the greatest stored value, so nothing has to be converted. */
const maximumOfStored = rewriteOf(WindowMaxNode, (node, graph) => {
  const { element } = node.input.type;
  if (!isQuantized(element) || !sameElement(element, node.result.type.element)) return undefined;
  return reinterpret(graph, withFirstInput(graph, node, reinterpret(graph, node.input, storageOf(element))), element);
});

const convertInLayer = rewriteOf(ConvertToNode, ({ input, to }, graph) => {
  const layer = to === 'float32' ? soleLayerOf(input, 'int32') : undefined;
  return layer && graph.add(layer.clone({ resultElement: to }));
});

const addInLayer = rewriteOf(AddNode, ({ lhs, rhs, result }, graph) => {
  const [sums, bias] = lhs instanceof Constant ? [rhs, lhs] : [lhs, rhs];
  const layer = bias instanceof Constant ? soleLayerOf(sums, 'float32') : undefined;
  if (layer === undefined || layer.bias !== undefined || !result.type.equals(sums.type)) return undefined;
  const channels = sums.dims.at(-1) ?? 1;
  const isPerChannel = bias.dims.at(-1) === channels && bias.type.size === channels;
  return isPerChannel ? graph.add(layer.clone({ bias: reshape(graph, bias, [channels]) })) : undefined;
});

export const FOLD_CONVERSIONS: readonly Rewrite[] = [
  dropRoundTrip,
  dropClipThatSaturationDoes,
  quantizeInLayer,
  quantizeInOp,
  quantizeEarlier,
  foldRescale,
  convertInLayer,
  addInLayer,
  maximumOfStored,
];
