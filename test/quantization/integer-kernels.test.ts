// The compiled 8-bit layers against the interpreter, which sums their defining formulas. Every byte must agree.

import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Compiler } from '../../runtime/api/compiler.ts';
import { resolveOptions } from '../../runtime/api/options.ts';
import { runLater } from '../../runtime/api/steps.ts';
import type { Backend } from '../../runtime/backends/backend.ts';
import { createNativeHost } from '../../runtime/backends/cpu/host/native/native-host.ts';
import { targets } from '../../runtime/backends/cpu/loop/index.ts';
import { native } from '../../runtime/backends/cpu/native.ts';
import { CpuBackend } from '../../runtime/backends/cpu/program/cpu-backend.ts';
import { wasm } from '../../runtime/backends/cpu/wasm.ts';
import { interpreter } from '../../runtime/backends/interpreter/index.ts';
import { type ElementType, elementCount, storedRange } from '../../runtime/core/index.ts';
import { Constant, GraphFunction, Tensor, TensorType, type ValueLike } from '../../runtime/index.ts';
import { hasCompiler } from '../support/backends.ts';
import { difference } from '../support/compare.ts';

/** A third of the values are the extremes, at which a saturating product would show. */
function bytes(element: ElementType, dims: number[], seed: number) {
  const [min, max] = storedRange(element);
  const value = fc.oneof(
    { arbitrary: fc.constantFrom(min, max), weight: 1 },
    { arbitrary: fc.integer({ min, max }), weight: 2 },
  );
  const pool = fc.sample(value, { seed, numRuns: 509, unbiased: true });
  const values = Array.from(
    { length: elementCount(dims) },
    (_, at) => pool[(at * at + 7 * at + (at >> 5)) % pool.length],
  );
  return new Tensor(element, values, dims);
}

const arithmetic = fc.record({
  seed: fc.nat(1000),
  inputKind: fc.constantFrom('int8', 'uint8'),
  weightKind: fc.constantFrom('int8', 'int8', 'uint8'),
  inputOffset: fc.constantFrom('none', 'fixed', 'given'),
  hasWeightOffsets: fc.boolean(),
  result: fc.constantFrom('int32', 'float32', 'qint8', 'quint8', 'qint16'),
  hasResidual: fc.boolean(),
});
type Arithmetic = typeof arithmetic extends fc.Arbitrary<infer Value> ? Value : never;

class Layers {
  readonly graph = new GraphFunction();
  readonly feeds: Tensor[] = [];

  feed(tensor: Tensor, dims: (number | string)[] = [...tensor.dims]) {
    return this.graph.createInput(`input${this.feeds.push(tensor)}`, new TensorType(tensor.element, dims));
  }

  operands(chosen: Arithmetic, outputs: number, depth: number, offsetDims: number[]) {
    const { seed, inputKind, weightKind, inputOffset, result } = chosen;
    const offsets = bytes(inputKind, inputOffset === 'given' ? offsetDims : [], seed + 2);
    const perOutput = (value: (output: number) => number) =>
      new Constant(
        new Tensor(
          'float32',
          Array.from({ length: outputs }, (_, output) => value(output)),
        ),
      );
    return {
      inputOffsets: { none: undefined, fixed: new Constant(offsets), given: this.feed(offsets) }[inputOffset],
      weightOffsets: chosen.hasWeightOffsets ? new Constant(bytes(weightKind, [outputs], seed + 3)) : undefined,
      resultElement: result === 'int32' || result === 'float32' ? result : { kind: result, scale: 0.5, offset: 3 },
      ...(result !== 'int32' && {
        scales: perOutput((output) => (1 + (output % 5)) / (400 * depth)),
        bias: perOutput((output) => (output % 7) - 2.5),
      }),
    };
  }

  output(label: object, layer: ValueLike, hasResidual: boolean) {
    const result = hasResidual ? this.graph.createAdd({ lhs: layer, rhs: layer }) : layer;
    this.graph.createOutput(JSON.stringify(label), result);
  }

  async run(backend: Backend) {
    const compiler = new Compiler({ ...resolveOptions({ backend: 'interpreter', threads: 2 }), backend });
    const { signature, executable } = await runLater(compiler.compile(this.graph.clone()));
    const results = executable.run(this.feeds, signature.match(this.feeds) as Map<string, number>);
    executable.dispose();
    return results;
  }
}

const same = { kernels: [3, 3], pads: [1, 1, 1, 1] };
const CONVOLUTIONS = [
  { input: [2, 5, 6, 21], filters: 70, kernels: [1, 1] },
  { input: [1, 7, 6, 32], filters: 9, kernels: [1, 1], strides: [2, 3] },
  { input: [1, 9, 8, 3], filters: 16, kernels: [5, 3], strides: [2, 2], pads: [2, 1, 1, 0] },
  { input: [1, 6, 7, 2], filters: 3, kernels: [2, 3], dilation: [3, 2], pads: [2, 3, 2, 0] },
  { input: [2, 4, 5, 9], filters: 15, group: 3, ...same },
  { input: [1, 4, 4, 3], filters: 6, group: 3, ...same },
  { input: [1, 9, 7, 32], filters: 20, ...same },
  { input: [1, 7, 11, 34], filters: 36, ...same },
  { input: [2, 11, 9], filters: 20, kernels: [4], pads: [3, 0] },
  { input: [1, 5, 9, 83], filters: 83, group: 83, ...same },
  { input: [2, 8, 7, 24], filters: 24, group: 24, kernels: [5, 5], strides: [2, 2], pads: [2, 1, 2, 2] },
];

function convolutions(seed: number) {
  const layers = new Layers();
  const choices = fc.sample(arithmetic, { seed, numRuns: CONVOLUTIONS.length, unbiased: true });
  for (const [position, { input, filters, ...window }] of CONVOLUTIONS.entries()) {
    const chosen = choices[position];
    const filterDims = [filters, ...window.kernels, (input.at(-1) as number) / (window.group ?? 1)];
    const layer = layers.graph.createIntegerConvolution({
      ...window,
      input: layers.feed(bytes(chosen.inputKind, input, chosen.seed), input.with(1, `size${position}`)),
      filter: new Constant(bytes(chosen.weightKind, filterDims, chosen.seed + 1)),
      ...layers.operands(chosen, filters, Math.sqrt(elementCount(filterDims) / filters), []),
    });
    layers.output({ input, window, chosen }, layer, chosen.hasResidual);
  }
  return layers;
}

/** Inputs whose least stored value stands for zero, and weights with no offset, as after a rectifier. */
function rectifiedDepthwise(seed: number) {
  const layers = new Layers();
  for (const [kind, offset, width, kernel, stride] of [
    ['quint8', 0, 61, 3, 1],
    ['qint8', -128, 9, 5, 2],
    ['quint8', 0, 1, 4, 1],
  ] as const) {
    const input = layers.feed(bytes({ kind, scale: 1, offset }, [1, 3, width, 70], seed));
    const filter = new Constant(bytes('int8', [70, 2, kernel, 1], seed + 1));
    const window = { kernels: [2, kernel], strides: [1, stride], pads: [1, 1, 0, 4], group: 70 };
    layers.output(window, layers.graph.createIntegerConvolution({ input, filter, ...window }), false);
  }
  return layers;
}

function products(seed: number) {
  const layers = new Layers();
  const shape = fc.tuple(
    fc.integer({ min: 1, max: 30 }),
    fc.integer({ min: 1, max: 90 }),
    fc.integer({ min: 1, max: 90 }),
  );
  for (const [[rows, depth, outputs], chosen] of fc.sample(fc.tuple(shape, arithmetic), {
    seed,
    numRuns: 8,
    unbiased: true,
  })) {
    const layer = layers.graph.createIntegerFullyConnected({
      input: layers.feed(bytes(chosen.inputKind, [2, rows, depth], chosen.seed)),
      weights: new Constant(bytes(chosen.weightKind, [depth, outputs], chosen.seed + 1)),
      ...layers.operands(chosen, outputs, Math.sqrt(depth), rows % 2 ? [2, rows, 1] : []),
    });
    layers.output({ rows, depth, outputs, chosen }, layer, chosen.hasResidual);
  }
  return layers;
}

/** Sums as large as they get, on both sides of the number of channels up to which Winograd's large tiles hold them. */
function largestSums() {
  const layers = new Layers();
  const filled = (kind: 'int8' | 'uint8', dims: number[], value: (at: number) => number) =>
    new Tensor(
      kind,
      Array.from({ length: elementCount(dims) }, (_, at) => value(at)),
      dims,
    );
  for (const channels of [114, 116]) {
    const input = layers.feed(filled('uint8', [1, 8, 8, channels], (at) => (at < 60 * channels ? 255 : 0)));
    const filter = filled('int8', [32, 3, 3, channels], (at) => (at < 9 * channels ? -128 : 127));
    layers.output(
      { channels },
      layers.graph.createIntegerConvolution({ input, filter: new Constant(filter), ...same }),
      false,
    );
  }
  return layers;
}

const generic = new CpuBackend('native', (threads) => createNativeHost({ threads, target: targets.generic }));

describe.each([
  ['wasm', wasm],
  ['native', native],
  ['portable C', generic],
])('integer layers on %s', (name, backend) => {
  it.skipIf(backend !== wasm && !hasCompiler).each([
    ['convolutions', convolutions],
    ['fully connected layers', products],
    ['depthwise convolutions after a rectifier', rectifiedDepthwise],
    ['the largest sums', largestSums],
  ])('%s', async (_, build) => {
    for (const seed of backend === wasm && build !== largestSums ? [1, 2] : [1]) {
      const layers = build(seed + name.length);
      const [actual, expected] = [await layers.run(backend), await layers.run(interpreter)];
      for (const [position, output] of layers.graph.outputs.entries())
        expect.soft(difference(actual[position], expected[position], [0, 0]), output.name).toBeUndefined();
    }
  });
});
