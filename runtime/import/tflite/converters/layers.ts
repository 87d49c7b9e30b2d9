// Convolutions, pools, matrix products and resizing. Options go by their numbers in the schema.

import { type Dim, dim, isStaticShape, type Shape, type Value, windowSpan } from '../../../core/index.ts';
import { flatten, reshape, transpose } from '../../../graph/values.ts';
import { samePadding } from '../../padding.ts';
import type { Converter, Converters, OperatorContext } from '../converter.ts';

/** What the options of every windowed operator open with. */
const WINDOW = { padding: 0, strides: 1 } as const;
const POOL = { size: 3, activation: 5 } as const;
const SAME = 0;

interface FixedWindow {
  readonly kernels: readonly number[];
  readonly strides: readonly number[];
  readonly pads: readonly number[];
  readonly dilation?: readonly number[];
}

/** Options give the width and then the height. */
function heightAndWidth(op: OperatorContext, field: number, fallback?: number): number[] {
  const pair = [op.options.int(field + 1, fallback), op.options.int(field, fallback)];
  return pair.every((size) => size >= 1) ? pair : op.fail(`a size, stride or dilation of [${pair}] is not positive`);
}

function fixed(op: OperatorContext, sizes: Shape, what: string): readonly number[] {
  return isStaticShape(sizes) ? sizes : op.fail(`${what} is [${sizes}], but must be fixed`);
}

export function kernelsOf(op: OperatorContext, filter: Value): readonly number[] {
  return fixed(op, filter.dims.slice(1, 3), 'the size of the filter');
}

/** The odd one goes at the end. */
function evenPads(totals: Shape): Dim[] {
  return [...totals.map((total) => dim.floorDiv(total, 2)), ...totals.map((total) => dim.ceilDiv(total, 2))];
}

function paddingOf(op: OperatorContext, sizes: Shape, spans: readonly number[]): Dim[] {
  const strides = heightAndWidth(op, WINDOW.strides);
  const isSame = op.options.byte(WINDOW.padding) === SAME;
  return evenPads(sizes.map((size, axis) => (isSame ? samePadding(size, spans[axis], strides[axis]) : 0)));
}

function convolve(op: OperatorContext, filter: Value, activationField: number): Value {
  let input = op.input(0, 4);
  const [kernels, strides] = [kernelsOf(op, filter), heightAndWidth(op, WINDOW.strides)];
  // The dilations follow the activation.
  const dilation = heightAndWidth(op, activationField + 1, 1);
  const spans = kernels.map((_, axis) => windowSpan({ kernels, strides, dilation, pads: [] }, axis));
  const pads = paddingOf(op, input.dims.slice(1, 3), spans);
  if (!isStaticShape(pads)) {
    // A convolution's own padding cannot be symbolic.
    input = op.graph.createPad({ input, pads: [0, pads[0], pads[1], 0, 0, pads[2], pads[3], 0] }).result;
  }
  const [group] = fixed(op, [dim.floorDiv(input.dims[3], filter.dims[3])], 'the number of groups');
  const window = { kernels, strides, dilation, pads: isStaticShape(pads) ? pads : undefined };
  return op.activate(
    op.graph.createConvolution({ input, filter, bias: op.optionalInput(2), group, ...window }),
    activationField,
  );
}

function pool(create: (op: OperatorContext, input: Value, window: FixedWindow) => Value): Converter {
  return (op) => {
    const [input, kernels] = [op.input(0, 4), heightAndWidth(op, POOL.size)];
    const pads = fixed(op, paddingOf(op, input.dims.slice(1, 3), kernels), 'the padding');
    const strides = heightAndWidth(op, WINDOW.strides);
    return op.activate(create(op, input, { kernels, pads, strides }), POOL.activation);
  };
}

function average(op: OperatorContext, input: Value, window: FixedWindow): Value {
  return op.graph.createAvgPool({ input, ...window, countIncludePads: false }).result;
}

/** `cuts` is how much is taken off the full result along each axis. */
export function convolveTransposed(
  op: OperatorContext,
  operands: { readonly input: Value; readonly filter: Value; readonly bias: Value | undefined },
  strides: readonly number[],
  cuts: Shape,
  outputPadding?: readonly number[],
): Value {
  const [kernels, pads] = [kernelsOf(op, operands.filter), fixed(op, evenPads(cuts), 'the padding')];
  return op.graph.createConvTranspose({ ...operands, kernels, strides, pads, outputPadding }).result;
}

function transposeConv(op: OperatorContext): Value {
  const [sizes, filter, input] = [op.dims(0, 4).slice(1, 3), op.input(1, 4), op.input(2, 4)];
  const strides = heightAndWidth(op, WINDOW.strides);
  const excess = kernelsOf(op, filter).map((kernel, axis) =>
    dim.sub(dim.add(dim.mul(dim.sub(input.dims[axis + 1], 1), strides[axis]), kernel), sizes[axis]),
  );
  const differences = fixed(op, excess, 'the padding');
  const cuts = differences.map((difference) => Math.max(difference, 0));
  const additions = differences.map((difference) => Math.max(-difference, 0));
  return op.activate(convolveTransposed(op, { input, filter, bias: op.optionalInput(3) }, strides, cuts, additions), 3);
}

function fullyConnected(op: OperatorContext): Value {
  if (op.options.flag(1)) op.fail('shuffled weights are not supported');
  const [given, weights] = [op.input(0), transpose(op.graph, op.input(1, 2), [1, 0])];
  const [depth] = weights.dims;
  const input = op.options.flag(2) ? given : reshape(op.graph, given, [dim.floorDiv(given.type.size, depth), depth]);
  const bias = op.optionalInput(2);
  return op.activate(op.graph.createFullyConnected({ input, weights, bias: bias && flatten(op.graph, bias) }), 0);
}

function resized(op: OperatorContext, input: Value): { input: Value; sizes: Shape } {
  return { input, sizes: [input.dims[0], ...op.dims(1, 2), input.dims[3]] };
}

export const LAYERS: Converters = {
  CONV_2D: (op) => convolve(op, op.input(1, 4), 3),
  DEPTHWISE_CONV_2D: (op) => convolve(op, transpose(op.graph, op.input(1, 4), [3, 1, 2, 0]), 4),
  TRANSPOSE_CONV: transposeConv,
  AVERAGE_POOL_2D: pool(average),
  MAX_POOL_2D: pool((op, input, window) => op.graph.createWindowMax({ input, ...window }).result),
  L2_POOL_2D: pool((op, input, window) => {
    const squares = op.graph.createMul({ lhs: input, rhs: input }).result;
    return op.graph.createSqrt({ input: average(op, squares, window) }).result;
  }),
  FULLY_CONNECTED: fullyConnected,
  BATCH_MATMUL: (op) =>
    op.graph.createBatchMatMul({
      lhs: op.input(0),
      rhs: op.input(1),
      transposeLhs: op.options.flag(0),
      transposeRhs: op.options.flag(1),
    }),
  RESIZE_BILINEAR: (op) =>
    op.graph.createResize({
      ...resized(op, op.input(0, 4)),
      interpolation: 'linear',
      alignment: op.options.flag(2) ? 'corners' : op.options.flag(3) ? 'halfPixel' : 'asymmetric',
    }),
  RESIZE_NEAREST_NEIGHBOR: (op) =>
    op.graph.createResize({
      ...resized(op, op.stored(0, 4)),
      alignment: op.options.flag(0) ? 'corners' : op.options.flag(1) ? 'halfPixelUnshifted' : 'asymmetric',
      rounding: op.options.flag(0) ? 'halfUp' : 'down',
    }),
};
