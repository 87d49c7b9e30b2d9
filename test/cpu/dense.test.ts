// Matrix products and convolutions against the interpreter, which sums their defining formulas term by term.

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Dim, read, scalar, symbol, type TensorBuffer, windowCounts } from '../../runtime/core/index.ts';
import { describeCpuBackends, Program } from './programs.ts';

const [n, h, w] = ['n', 'h', 'w'].map(symbol);
const tolerance = { relative: 1e-4, absolute: 1e-3 };

/** An output that is `dims` of sums, with a residual added and negative values cut off. */
function withEpilogue(program: Program, dims: Dim[], create: (dest: TensorBuffer) => void) {
  const [sums, residual] = [program.temporary(dims), program.input('float32', dims)];
  create(sums);
  const element = (at) => scalar.max(scalar.add(read(sums, at), read(residual, at)), -1);
  program.compute(program.output('float32', dims), [sums, residual], element);
}

interface Layer {
  input: Dim[];
  filters: number;
  kernels: number[];
  strides?: number[];
  pads?: number[];
  dilation?: number[];
  group?: number;
  isFilterInput?: boolean;
  /** What the input's elements are drawn from. */
  choices?: number[];
}

function addConvolution(
  program: Program,
  { input, filters, kernels, group = 1, isFilterInput, choices, ...rest }: Layer,
) {
  const ones = kernels.map(() => 1);
  const window = { kernels, strides: ones, dilation: ones, pads: [...ones, ...ones].fill(0), ...rest };
  const filterDims = [filters, ...kernels, (input.at(-1) as number) / group];
  const filter = isFilterInput ? program.input('float32', filterDims) : program.constant('float32', filterDims);
  const [src, bias] = [program.input('float32', input, choices), program.constant('float32', [filters])];
  const dims = [input[0], ...windowCounts(input.slice(1, -1), window), filters];
  withEpilogue(program, dims, (dest) => program.createConvolutionInst({ dest, src, filter, bias, group, ...window }));
  return program;
}

const rarelyInfinite = [Infinity, -Infinity, NaN, ...Array.from({ length: 900 }, (_, at) => (at % 7) - 3)];
const same = [1, 1, 1, 1];
const layers: Record<string, Layer> = {
  pointwise: { input: [n, h, w, 5], filters: 72, kernels: [1, 1] },
  'strided pointwise': { input: [n, h, w, 7], filters: 9, kernels: [1, 1], strides: [2, 3] },
  stem: { input: [n, h, w, 3], filters: 16, kernels: [5, 3], strides: [2, 2], pads: [2, 1, 1, 0] },
  dilated: { input: [n, h, w, 2], filters: 3, kernels: [2, 3], dilation: [3, 2], pads: [2, 3, 2, 0] },
  grouped: { input: [n, h, w, 6], filters: 15, kernels: [3, 2], group: 3, pads: same },
  'with a filter that is an input': {
    input: [n, h, 3, 4],
    filters: 22,
    kernels: [2, 3],
    group: 2,
    isFilterInput: true,
  },
  'wide and strided': { input: [1, 7, w, 11], filters: 100, kernels: [3, 3], strides: [2, 2], pads: same },
  '1-D': { input: [n, w, 9], filters: 20, kernels: [4], pads: [3, 0] },
  '3-D': { input: [n, 3, h, 4, 2], filters: 5, kernels: [2, 3, 2], strides: [1, 2, 1], pads: [1, 1, 0, 0, 1, 1] },
  depthwise: { input: [n, h, w, 83], filters: 83, kernels: [3, 3], group: 83, pads: same },
  'strided depthwise': {
    input: [n, h, w, 24],
    filters: 24,
    kernels: [5, 5],
    strides: [2, 2],
    group: 24,
    pads: [2, 1, 2, 2],
  },
  'dilated depthwise': {
    input: [n, h, w, 5],
    filters: 5,
    kernels: [3, 2],
    dilation: [2, 3],
    group: 5,
    pads: [7, 4, 6, 4],
  },
  'wide 1-D depthwise': { input: [n, 301, 6], filters: 6, kernels: [7], group: 6, pads: [6, 0] },
  'groups of two': { input: [n, h, w, 70], filters: 70, kernels: [3, 2], group: 35, pads: same },
  'groups of four, on infinities': {
    input: [1, 9, 11, 20],
    filters: 20,
    kernels: [3, 3],
    group: 5,
    pads: same,
    choices: rarelyInfinite,
  },
  'strided groups of eight': {
    input: [n, h, w, 88],
    filters: 88,
    kernels: [3, 3],
    strides: [2, 2],
    group: 11,
    pads: same,
  },
  'one filter': { input: [n, h, w, 16], filters: 1, kernels: [3, 3], pads: same },
  'two filters in each group': { input: [n, h, w, 24], filters: 6, kernels: [2, 3], group: 3, pads: same },
  'three filters, on infinities': { input: [1, 9, 11, 6], filters: 3, kernels: [2, 4], choices: rarelyInfinite },
  'Winograd with large tiles': { input: [1, 4, w, 40], filters: 70, kernels: [3, 3], pads: [1, 2, 0, 1] },
  'Winograd in several blocks': { input: [n, 18, 23, 16], filters: 16, kernels: [3, 3], pads: same },
  'Winograd on infinities': {
    input: [1, 11, 12, 17],
    filters: 35,
    kernels: [3, 3],
    pads: same,
    choices: rarelyInfinite,
  },
  'small Winograd on infinities': {
    input: [1, 2, 18, 48],
    filters: 48,
    kernels: [3, 3],
    pads: same,
    choices: rarelyInfinite,
  },
  'dilated Winograd': { input: [1, 15, w, 16], filters: 16, kernels: [3, 3], dilation: [2, 5], pads: [2, 5, 2, 4] },
  'Winograd with small tiles': { input: [1, 2, 18, 48], filters: 48, kernels: [3, 3], pads: same },
};

describeCpuBackends(({ compare }) => {
  test.each(Object.keys(layers))('convolution: %s', async (name) => {
    const runs = [
      { n: 1, h: 19, w: 9 },
      { n: 2, h: 3, w: 4 },
      { n: 0, h: 5, w: 5 },
    ];
    await compare(addConvolution(new Program(), layers[name]), { runs, ...tolerance });
  });

  test.each([1, 2])(
    'a pointwise layer is computed inside the depthwise one after it, with stride %i',
    async (stride) => {
      const program = new Program();
      const [src, channels] = [program.input('float32', [n, h, w, 5]), 37];
      const expanded = program.temporary([n, h, w, channels]);
      const [filter, bias] = [
        program.constant('float32', [channels, 1, 1, 5]),
        program.constant('float32', [channels]),
      ];
      program.createConvolutionInst({ dest: expanded, src, filter, bias, kernels: [1, 1] });
      const shifted = program.compute(program.temporary(expanded.dims), [expanded], (at) =>
        scalar.add(read(expanded, at), 3),
      );
      const window = { kernels: [3, 3], strides: [stride, stride], pads: same };
      const operands = { src: shifted, filter: program.constant('float32', [channels, 3, 3, 1]), group: channels };
      const dims = [n, ...windowCounts([h, w], window), channels];
      withEpilogue(program, dims, (dest) => program.createConvolutionInst({ dest, ...operands, ...window }));
      const runs = [
        { n: 2, h: 35, w: 3 },
        { n: 1, h: 2, w: 290 },
      ];
      expect(await compare(program, { runs, ...tolerance })).toHaveLength(1);
    },
  );

  test('convolutions with random windows', async () => {
    const pair = (min: number, max: number) => fc.array(fc.integer({ min, max }), { minLength: 2, maxLength: 2 });
    const shapes = fc.record({
      sizes: pair(7, 12),
      kernels: pair(1, 4),
      strides: pair(1, 3),
      dilation: pair(1, 2),
      pads: fc.tuple(pair(0, 3), pair(0, 3)).map((sides) => sides.flat()),
      channels: fc.constantFrom([1, 1, 1], [3, 17, 1], [6, 6, 6], [4, 8, 4], [18, 18, 18]),
    });
    const program = new Program();
    for (const {
      sizes,
      channels: [inputs, filters, group],
      ...window
    } of fc.sample(shapes, { numRuns: 10, seed: 1 })) {
      addConvolution(program, { input: [2, ...sizes, inputs], filters, group, ...window });
    }
    await compare(program, tolerance);
  });

  test.each([
    [1, 1],
    [13, 24],
    [40, 2],
    [18, 7],
    [3, 150],
    [700, 130],
  ])('fully connected from %i to %i', async (depth, columns) => {
    const program = new Program();
    const [weights, bias] = [program.constant('float32', [depth, columns]), program.constant('float32', [columns])];
    const src = program.input('float32', [n, depth]);
    withEpilogue(program, [n, columns], (dest) => program.createFullyConnectedInst({ dest, src, weights, bias }));
    const runs = (depth > 100 ? [1, 27] : [0, 1, 7, 300]).map((n) => ({ n }));
    await compare(program, { runs, ...tolerance });
  });

  test.each([
    [false, false],
    [false, true],
    [true, false],
    [true, true],
  ])('batched products of symbolic sizes, transposed: %s, %s', async (transposeLhs, transposeRhs) => {
    const program = new Program();
    const lhs = program.input('float32', [2, 1, ...(transposeLhs ? [h, n] : [n, h])]);
    const rhs = program.input('float32', [3, ...(transposeRhs ? [w, h] : [h, w])]);
    withEpilogue(program, [2, 3, n, w], (dest) =>
      program.createBatchMatMulInst({ dest, lhs, rhs, transposeLhs, transposeRhs }),
    );
    const runs = [
      { n: 1, h: 1, w: 1 },
      { n: 29, h: 18, w: 67 },
      { n: 3, h: 0, w: 5 },
      { n: 3, h: 2, w: 0 },
    ];
    await compare(program, { runs, ...tolerance });
  });

  test('a batch of constant, transposed matrices', async () => {
    const program = new Program();
    const [lhs, rhs] = [program.input('float32', [5, 70]), program.constant('float32', [3, 21, 70])];
    program.createBatchMatMulInst({ dest: program.output('float32', [3, 5, 21]), lhs, rhs, transposeRhs: true });
    await compare(program, tolerance);
  });
});
