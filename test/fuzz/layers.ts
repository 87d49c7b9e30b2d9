// Convolutions, matrix products, attention and pooling, in the forms that have rewrites and kernels of their own.
import {
  type Dim,
  dim,
  type ElementType,
  isFloatKind,
  isQuantizedKind,
  type QuantizedElement,
  range,
  type Shape,
  storageOf,
  Tensor,
  toValue,
  type Value,
  type ValueLike,
} from '../../runtime/core/index.ts';
import { channelsFirst } from '../../runtime/graph/values.ts';
import type { Grower } from './grower.ts';
import { activation, roundTrip } from './moves.ts';

function layerElement({ dice }: Grower): ElementType {
  if (dice.chance(0.82)) return 'float32';
  return dice.element(dice.pick(['float16', 'bfloat16', 'float64', 'int32', 'qint8', 'qint8', 'quint8', 'quint8']));
}

function channelCount(grower: Grower): number {
  return grower.isLarge ? grower.dice.pick([16, 24, 32, 33, 48, 64, 67, 96, 100, 144]) : grower.dice.longSize();
}

/** A batch of images with channels last. */
function images(grower: Grower): Value {
  const { dice } = grower;
  const found = grower.recent(({ type }) => type.rank >= 3 && type.rank <= 5 && typeof type.dims.at(-1) === 'number');
  if (found && dice.chance(0.9)) return found;
  const sizes = range(dice.pick([1, 2, 2, 2, 2, 2, 2, 3])).map(() =>
    grower.size(() => dice.int(1, grower.isLarge ? 30 : 12)),
  );
  const batch = grower.size(() => dice.pick([1, 1, 1, 1, 1, 1, 2, 2, 3, dice.smallSize()]));
  return grower.input(layerElement(grower), [batch, ...sizes, dice.chance(0.2) ? 3 : channelCount(grower)]);
}

interface Window {
  readonly kernels: number[];
  readonly strides: number[];
  readonly pads: number[];
  readonly dilation: number[];
}

function windowOf({ dice }: Grower, axes: number, usualSize = dice.pick([1, 1, 2, 3, 3, 3, 3, 5, 7])): Window {
  const isRegular = dice.chance(0.65);
  const usualStride = dice.pick([1, 1, 1, 2]);
  const kernels = range(axes).map(() => (isRegular ? usualSize : dice.int(1, 4)));
  const isSame = isRegular && dice.chance(0.7);
  return {
    kernels,
    strides: range(axes).map(() => (isRegular ? usualStride : dice.int(1, 3))),
    pads: [...kernels, ...kernels].map((size) => (isSame ? size >> 1 : dice.pick([0, 0, 1, dice.int(0, size)]))),
    dilation: range(axes).map(() => (dice.chance(isRegular ? 0.95 : 0.6) ? 1 : dice.int(2, 3))),
  };
}

/** The weights, bias and result type of a layer on `input`, and what becomes of its result. */
class Parameters {
  readonly #grower: Grower;
  readonly #element: ElementType;
  readonly #isSimulated: boolean;
  readonly input: Value;
  readonly resultElement: ElementType | undefined;

  constructor(grower: Grower, input: Value) {
    const { kind, element } = input.type;
    this.#grower = grower;
    this.#element = element;
    const isRounded = input.producer?.kind.startsWith('Dequantize');
    this.#isSimulated = kind === 'float32' && grower.dice.chance(isRounded ? 0.9 : 0.2);
    this.input = this.#isSimulated && !isRounded ? toValue(roundTrip(grower, input)) : input;
    this.resultElement = isQuantizedKind(kind) ? grower.dice.element(kind) : undefined;
  }

  weights(dims: Shape, depth: Dim, outputAxis = 0): Value {
    const grower = this.#grower;
    if (!this.#isSimulated && !this.resultElement) return grower.weights(this.#element, dims, depth);
    const scale = 0.01 / Math.sqrt(grower.most(depth) + 1);
    const kind = this.#isSimulated ? grower.dice.pick(['qint8', 'qint8', 'quint8']) : this.input.type.kind;
    const element = { ...(grower.dice.element(kind) as QuantizedElement), scale };
    if (this.#isSimulated && grower.dice.chance(0.5)) return this.#perChannel(element, dims, outputAxis);
    const stored = grower.weights(element, dims);
    return this.#isSimulated ? grower.createDequantize({ input: stored }).result : stored;
  }

  #perChannel(element: QuantizedElement, dims: Shape, outputAxis: number): Value {
    const grower = this.#grower;
    const [kind, channels] = [storageOf(element), dims.map((size, axis) => (axis === outputAxis ? size : 1))];
    const bytes = (sizes: readonly number[]): Tensor =>
      new Tensor(kind, grower.dice.tensor(element, sizes).data, sizes);
    return grower.createDequantizeLinear({
      input: grower.leaf(kind, dims, 0.9, bytes),
      scale: grower.leaf('float32', channels, 0.9, (sizes) => grower.dice.tensor('float32', sizes, 0, element.scale)),
      offset: grower.dice.chance(0.6) ? grower.scalar(kind, element.offset) : grower.leaf(kind, channels, 0.9, bytes),
    }).result;
  }

  bias(size: Dim): Value | undefined {
    if (this.#grower.dice.chance(0.3)) return undefined;
    return this.#grower.weights(this.resultElement ? { kind: 'qint32', scale: 0.01, offset: 0 } : this.#element, [
      size,
    ]);
  }

  finish(layer: ValueLike, depth: Dim): Value {
    const grower = this.#grower;
    let result = grower.requireWork(layer, depth);
    const { kind, element, dims } = result.type;
    for (const name of isFloatKind(kind) ? (['Mul', 'Add'] as const) : []) {
      if (grower.dice.chance(0.8)) continue;
      result = grower[`create${name}`]({ lhs: result, rhs: grower.weights(element, grower.broadcasting(dims)) }).result;
    }
    if (grower.dice.chance(0.35)) result = toValue(activation(grower, result));
    return this.#isSimulated && grower.dice.chance(0.7) ? toValue(roundTrip(grower, result)) : result;
  }
}

function convolve(grower: Grower, source: Value, window: Window, group: number, filters: number): Value {
  const { dice } = grower;
  const layer = new Parameters(grower, source);
  const channels = (source.dims.at(-1) as number) / group;
  const depth = window.kernels.reduce((product, size) => product * size, channels);
  grower.requireWork(source, (depth * filters) / (8 * channels * group + 1));
  let { input } = layer;
  if (dice.chance(0.1)) {
    const side = (): number[] => [0, ...window.kernels.map(() => dice.int(0, 2)), 0];
    input = grower.createPad({ input, pads: [...side(), ...side()], value: dice.pick([0, 0, 0, 1]) }).result;
  }
  const filter = layer.weights([filters, ...window.kernels, channels], depth);
  const args = { ...window, input, filter, group, bias: layer.bias(filters), resultElement: layer.resultElement };
  if (dice.chance(0.9)) return layer.finish(grower.createConvolution(args), depth);
  const moved = { input: channelsFirst(grower, input), filter: channelsFirst(grower, filter) };
  return layer.finish(grower.createConvolution({ ...args, ...moved, layout: 'NCHW', fusedActivation: 'relu' }), depth);
}

function convolution(grower: Grower): Value {
  const { dice } = grower;
  const input = images(grower);
  const channels = input.dims.at(-1) as number;
  const divisors = [2, 3, 4, 8].filter((divisor) => channels % divisor === 0);
  const group = Math.max(dice.pick([1, 1, 1, 1, channels, channels, dice.pick(divisors) ?? 1]), 1);
  const perGroup = group === 1 ? channelCount(grower) : dice.pick(group === channels ? [1, 1, 1, 2] : [1, 3, 8, 16]);
  return convolve(grower, input, windowOf(grower, input.dims.length - 2), group, group * perGroup);
}

/** A pointwise convolution into more channels, and then a depthwise one. */
function expansion(grower: Grower): Value {
  const input = images(grower);
  const axes = input.dims.length - 2;
  const ones = range(axes).map(() => 1);
  const channels = Math.max(channelCount(grower), 1);
  const pointwise = { kernels: ones, strides: ones, dilation: ones, pads: range(2 * axes).map(() => 0) };
  const window = windowOf(grower, axes, grower.dice.pick([3, 3, 5]));
  return convolve(grower, convolve(grower, input, pointwise, 1, channels), window, channels, channels);
}

function transposedConvolution(grower: Grower): Value {
  const { dice } = grower;
  const layer = new Parameters(grower, images(grower));
  const { input, resultElement } = layer;
  const window = windowOf(grower, input.dims.length - 2, dice.int(2, 4));
  const channels = input.dims.at(-1) as number;
  const [group, filters] = [dice.pick([1, 1, 1, 2, channels]), dice.smallSize()];
  const filter = layer.weights([filters, ...window.kernels, channels], channels);
  const outputPadding = window.strides.map((stride) => dice.int(0, stride - 1));
  const args = { ...window, input, filter, group, outputPadding, resultElement, bias: layer.bias(filters * group) };
  const depth = window.kernels.reduce((product, size) => product * size, channels);
  return layer.finish(grower.createConvTranspose(args), depth);
}

function pooling(grower: Grower): Value {
  const { dice } = grower;
  const source = images(grower);
  const layout = dice.chance(0.75) ? 'NHWC' : 'NCHW';
  const input = layout === 'NHWC' ? source : channelsFirst(grower, source);
  const window = windowOf(grower, input.dims.length - 2, dice.int(2, 3));
  const args = { ...window, input, layout, ceilMode: dice.chance(0.3) } as const;
  const node = dice.chance(0.5)
    ? grower.createMaxPool(args)
    : grower.createAvgPool({ ...args, countIncludePads: dice.chance(0.5) });
  return grower.requireWork(dice.chance(0.85) ? node : dice.pick(node.resultValues), 10);
}

function matrixProduct(grower: Grower): Value {
  const { dice } = grower;
  const found = dice.chance(0.9) ? grower.recent(({ type }) => type.rank >= 2) : undefined;
  const length = (): Dim => grower.size(() => dice.longSize());
  const width = (): Dim => (dice.chance(0.8) ? channelCount(grower) : length());
  const batches = range(dice.pick([0, 0, 1, 1, 2])).map(() => grower.size(() => dice.int(1, 3)));
  const layer = new Parameters(grower, found ?? grower.input(layerElement(grower), [...batches, length(), width()]));
  const { input, resultElement } = layer;
  const columns = width();
  if (dice.chance(0.45)) {
    const depth = input.dims.at(-1) as Dim;
    const [weights, bias] = [layer.weights([depth, columns], depth, 1), layer.bias(columns)];
    return layer.finish(grower.createFullyConnected({ input, weights, bias, resultElement }), depth);
  }
  const [transposeLhs, transposeRhs] = [dice.chance(0.2), dice.chance(0.3)];
  const depth = input.dims.at(transposeLhs ? -2 : -1) as Dim;
  const leading = dice.chance(0.5) ? [] : grower.broadcasting(input.dims.slice(0, -2));
  const other = layer.weights(
    [...leading, ...(transposeRhs ? [columns, depth] : [depth, columns])],
    depth,
    transposeRhs ? 0 : 1,
  );
  const args = dice.chance(0.85)
    ? { lhs: input, rhs: other, transposeLhs, transposeRhs }
    : { lhs: other, rhs: input, transposeLhs: !transposeRhs, transposeRhs: !transposeLhs };
  return layer.finish(grower.createBatchMatMul({ ...args, resultElement }), depth);
}

/** Attention as exporters spell it out. */
function attention(grower: Grower): Value {
  const { dice } = grower;
  const [batch, heads] = [grower.size(() => dice.pick([1, 1, 2])), dice.int(1, 4)];
  const [queries, keys] = range(2).map(() => grower.size(() => (dice.chance(0.2) ? 1 : dice.longSize())));
  const [depth, valueDepth] = range(2).map(() => dice.pick([1, 3, 4, 8, 16, 17, 32, 40, 64]));
  const split = (rows: Dim, size: number, count: number): Value => {
    if (dice.chance(0.4)) return grower.operand('float32', [batch, count, rows, size]);
    const merged = grower.operand('float32', [batch, rows, count * size]);
    const input = grower.createReshape({ input: merged, dims: [batch, rows, count, size] });
    return grower.createTranspose({ input, shuffle: [0, 2, 1, 3] }).result;
  };
  const scaled = (lhs: ValueLike, share: number): ValueLike => {
    if (!dice.chance(share)) return lhs;
    const rhs = grower.scalar('float32', dice.pick([0.125, 0.35, 2, -0.5]));
    return grower[`create${dice.pick(['Mul', 'Div'])}`]({ lhs, rhs });
  };
  const sharedHeads = dice.chance(0.8) ? heads : 1;
  const lhs = scaled(split(queries, depth, heads), 0.3);
  const rhs = scaled(grower.createTranspose({ input: split(keys, depth, sharedHeads), shuffle: [0, 1, 3, 2] }), 0.3);
  let scores = scaled(grower.requireWork(grower.createBatchMatMul({ lhs, rhs }), dim.add(depth, valueDepth)), 0.6);
  for (let masks = dice.int(0, 2); masks > 0; masks--) {
    const dims = grower.broadcasting([batch, heads, queries, keys]);
    const [cond, hidden] = [grower.leaf('bool', dims), grower.scalar('float32', dice.pick([-Infinity, -1e4, -3e38]))];
    const [shown, other] = dice.shuffled([scores, hidden]);
    const additive = grower.createSelect({ cond, lhs: grower.leaf('float32', dims), rhs: hidden });
    scores = dice.chance(0.5)
      ? grower.createAdd({ lhs: scores, rhs: additive })
      : grower.createSelect({ cond, lhs: shown, rhs: other });
    scores = scaled(scores, 0.1);
  }
  let weights: ValueLike = grower.createSoftMax({ input: scores, axis: 3 });
  const zeroesRows = dice.chance(0.25);
  if (zeroesRows) {
    const cond = grower.createIsNaN({ input: weights });
    weights = grower.createSelect({ cond, lhs: grower.scalar('float32', 0), rhs: weights });
  }
  // A zeroed row gives 0 even where the values are not finite, which docs/testing.md lists as a known difference.
  const values = zeroesRows
    ? grower.input('float32', [batch, sharedHeads, keys, valueDepth], (dims) => dice.tensor('float32', dims))
    : split(keys, valueDepth, sharedHeads);
  const result = grower.createBatchMatMul({ lhs: weights, rhs: values }).result;
  return dice.chance(0.5) ? grower.createTranspose({ input: result, shuffle: [0, 2, 1, 3] }).result : result;
}

const LAYERS = [
  ...[convolution, convolution, convolution, convolution, expansion, transposedConvolution],
  ...[matrixProduct, matrixProduct, matrixProduct, pooling, pooling, attention],
];

export function pickLayer(grower: Grower): (grower: Grower) => Value {
  return grower.dice.pick(LAYERS);
}
