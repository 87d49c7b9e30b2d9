// Folds a constant scale or shift per output channel into the convolution or fully connected layer before it.
import { AddNode, ConvolutionNode, FullyConnectedNode, MulNode } from '../../../generated/index.ts';
import { copyBytes } from '../../core/deferred.ts';
import { Constant, type Node, Tensor, type Value } from '../../core/index.ts';
import type { Rewrite } from '../rewrite.ts';

type Layer = ConvolutionNode | FullyConnectedNode;

function isFloatConstant(value: Value | undefined): value is Constant {
  return value instanceof Constant && value.type.kind === 'float32';
}

function floatsOf(value: Value | undefined): Float32Array | undefined {
  return isFloatConstant(value) ? (value.tensor.data as Float32Array) : undefined;
}

function isLayer(node: Node | undefined): node is Layer {
  if (node instanceof ConvolutionNode) return node.layout === 'NHWC' && node.fusedActivation === 'none';
  return node instanceof FullyConnectedNode;
}

/** One finite number for each channel of `output`, if that is what `operand` broadcasts as. */
function perChannel(operand: Value, output: Value): Float32Array | undefined {
  const channels = output.dims.at(-1);
  if (operand.dims.length > output.dims.length || operand.dims.slice(0, -1).some((size) => size !== 1))
    return undefined;
  const values = floatsOf(operand);
  if (values === undefined || typeof channels !== 'number' || !values.every(Number.isFinite)) return undefined;
  if (values.length === 1) return new Float32Array(channels).fill(values[0]);
  return values.length === channels ? values : undefined;
}

/** Returns whether all the products are finite. It is small, so that the engine optimises it early. */
function scaleRun(data: Float32Array, start: number, end: number, factor: number): boolean {
  let zero = 0;
  for (let position = start; position < end; position++) {
    data[position] *= factor;
    zero += 0 * data[position];
  }
  return zero === 0;
}

/** Scales runs of `run` elements, each by the next factor. Undefined if a product overflows. */
function scaled(value: Value, factors: Float32Array, run: number): Value | undefined {
  if (!isFloatConstant(value)) return undefined;
  const data = new Float32Array(Number(value.type.size));
  copyBytes(value.tensor, new Uint8Array(data.buffer));
  for (let start = 0, channel = 0; start < data.length; start += run, channel = (channel + 1) % factors.length)
    if (!scaleRun(data, start, start + run, factors[channel])) return undefined;
  return new Constant(new Tensor('float32', data, value.dims as number[]), value.name);
}

/** A greater factor could make the parts of a sum overflow, where the whole does not. */
const GREATEST_FACTOR = 2 ** 60;

function scaledArguments(layer: Layer, factors: Float32Array): object | undefined {
  if (factors.some((factor) => Math.abs(factor) > GREATEST_FACTOR)) return undefined;
  const bias = layer.bias && scaled(layer.bias, factors, 1);
  if (layer.bias && !bias) return undefined;
  if (layer instanceof FullyConnectedNode) {
    const weights = scaled(layer.weights, factors, 1);
    return weights && { weights, bias };
  }
  const filter = scaled(layer.filter, factors, Number(layer.filter.type.size) / factors.length);
  return filter && { filter, bias };
}

function shiftedArguments({ bias }: Layer, shifts: Float32Array): object | undefined {
  const before = floatsOf(bias);
  if (bias && !before) return undefined;
  const sums = shifts.map((shift, channel) => shift + (before?.[channel] ?? 0));
  return { bias: new Constant(new Tensor('float32', sums), 'bias') };
}

export const foldAffine: Rewrite = (node, graph) => {
  if (!(node instanceof AddNode || node instanceof MulNode)) return undefined;
  const [output, operand] = node.lhs instanceof Constant ? [node.rhs, node.lhs] : [node.lhs, node.rhs];
  const layer = output.producer;
  if (!isLayer(layer) || output.users.size > 1) return undefined;
  const values = perChannel(operand, output);
  const changes = values && (node instanceof AddNode ? shiftedArguments : scaledArguments)(layer, values);
  return changes && graph.add(layer.clone(changes));
};
