// Bags, lengths and row-wise quantised tables.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { quantizeFusedRows, quantizeRows, Tensor } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { compileOp, numbers, SEEDED } from './compile-op.ts';

const [ROWS, COLUMNS] = [7, 22];
const entry = (row: number, column: number) => ((row * 5 + column * 3) % 16) * (row + 1) - 4 * row;
const table = new Tensor(
  'float32',
  Array.from({ length: ROWS * COLUMNS }, (_, at) => entry(Math.floor(at / COLUMNS), at % COLUMNS)),
  [ROWS, COLUMNS],
);
const pair = fc.record({ index: fc.nat(ROWS - 1), weight: fc.integer({ min: -3, max: 3 }) });
const bags = fc.array(fc.array(pair, { maxLength: 5 }), { maxLength: 6 });
const RAGGED = { indices: ['int64', 'items'], weights: ['float32', 'items'], lengths: ['int32', 'bags'] } as const;

function feedsOf(given: { index: number; weight: number }[][]) {
  return {
    indices: new Tensor(
      'int64',
      given.flat().map(({ index }) => index),
    ),
    weights: new Tensor(
      'float32',
      given.flat().map(({ weight }) => weight),
    ),
    lengths: new Tensor(
      'int32',
      given.map((bag) => bag.length),
    ),
  };
}

describeBackends('lengths', (backend) => {
  // Each row has 16 evenly spaced levels, and 15 divides 255, so every form holds the table almost exactly.
  it.each([
    ['float32', 0],
    ['quint8Fused', 1e-3],
    ['quint8FusedHalf', 1],
    ['quint4Fused', 0],
    ['quint4FusedHalf', 0],
  ] as const)('sums weighted bags of any length from a %s table', async (kind, tolerance) => {
    const data = kind === 'float32' ? table : quantizeFusedRows(table, kind);
    using run = await compileOp(backend, { data: [kind, ...data.dims], ...RAGGED }, (graph, values) =>
      kind === 'float32'
        ? graph.createSparseLengthsWeightedSum(values as never)
        : graph.createFusedRowwiseQuantizedSparseLengthsWeightedSum({ ...values, resultElement: 'float32' } as never),
    );
    const property = fc.property(bags, (given) => {
      const [result] = run({ data, ...feedsOf(given) });
      expect(result.dims).toEqual([given.length, COLUMNS]);
      for (const [at, value] of numbers(result).entries()) {
        const terms = given[Math.floor(at / COLUMNS)].map(({ index, weight }) => weight * entry(index, at % COLUMNS));
        expect(Math.abs(value - terms.reduce((a, b) => a + b, 0))).toBeLessThanOrEqual(tolerance);
      }
    });
    fc.assert(property, SEEDED);
  });

  it('scatters pairs into dense rows', async () => {
    using run = await compileOp(backend, RAGGED, (graph, { indices, weights, lengths }) =>
      graph.createBatchSparseToDense({ indices, values: weights, lengths, denseLastDim: ROWS, defaultValue: 9 }),
    );
    const property = fc.property(bags, (given) => {
      const expected = given.flatMap((bag) =>
        Array.from({ length: ROWS }, (_, column) => bag.findLast(({ index }) => index === column)?.weight ?? 9),
      );
      expect(numbers(run(feedsOf(given))[0])).toEqual(expected);
    });
    fc.assert(property, SEEDED);
  });

  it('names the node when lengths or indices are wrong, and runs again afterwards', async () => {
    using run = await compileOp(
      backend,
      { data: ['float32', 2], indices: ['int64', 3], lengths: ['int64', 2] },
      (graph, values) => graph.createSparseLengthsSum({ name: 'pool', ...values } as never),
    );
    const withLengths = (lengths: (number | bigint)[], indices = [0, 1, 1]) =>
      run({
        data: new Tensor('float32', [1, 10]),
        indices: new Tensor('int64', indices),
        lengths: new Tensor('int64', lengths),
      });
    expect(() => withLengths([4, -1])).toThrow('SparseLengthsSum "pool": length 0 is 4, which is negative or more');
    expect(() => withLengths([-1, 4])).toThrow('length 0 is -1');
    expect(() => withLengths([1, 2n ** 32n + 2n])).toThrow('length 1 is 4294967298');
    expect(() => withLengths([1, 1])).toThrow(
      'SparseLengthsSum "pool": the lengths add up to 2, but there are 3 items.',
    );
    expect(() => withLengths([1, 2], [0, 2, 1])).toThrow('SparseLengthsSum "pool": index 2 is out of range');
    expect(numbers(withLengths([1, 2])[0])).toEqual([1, 20]);
  });

  it('refuses offsets that fall or leave the indices', async () => {
    using run = await compileOp(
      backend,
      { data: ['float32', 1], indices: ['int32', 2], offsets: ['int32', 2] },
      (graph, values) => graph.createEmbeddingBag({ name: 'bag', ...values } as never),
    );
    for (const offsets of [
      [2, 1],
      [0, 3],
      [-1, 1],
    ]) {
      const feeds = { data: new Tensor('float32', [1]), indices: new Tensor('int32', [0, 0]) };
      expect(() => run({ ...feeds, offsets: new Tensor('int32', offsets) })).toThrow('EmbeddingBag "bag": index');
    }
  });

  it('refuses an index beyond the dense row, and a range beyond the data', async () => {
    using dense = await compileOp(backend, RAGGED, (graph, { indices, weights, lengths }) =>
      graph.createBatchSparseToDense({ indices, values: weights, lengths, denseLastDim: 2 }),
    );
    expect(() => dense(feedsOf([[{ index: 2, weight: 1 }], []]))).toThrow(
      'index 2 is out of range for an axis of size 2',
    );
    using gather = await compileOp(backend, { data: ['float32', 3], ranges: ['int32', 1, 1, 2] }, (graph, values) =>
      graph.createGatherRanges({ ...values, maxOutputSize: 2 } as never),
    );
    const data = new Tensor('float32', [1, 2, 3]);
    expect(() => gather({ data, ranges: new Tensor('int32', [2, 2], [1, 1, 2]) })).toThrow('index 3 is out of range');
    expect(() => gather({ data, ranges: new Tensor('int32', [-1, 1], [1, 1, 2]) })).toThrow('index -1 is out of range');
  });
});

describe('row-wise tables', () => {
  it('spreads each row over 256 levels', () => {
    const { data, scales, offsets } = quantizeRows(new Tensor('float32', [-10, 500, 1.2, 7, 7, 7], [2, 3]));
    expect([data, scales, offsets].map(numbers)).toEqual([
      [0, 255, 6, 0, 0, 0],
      [2, 0],
      [-10, 7],
    ]);
  });

  it('packs the first of two values into the low bits, before the scale and the offset', () => {
    const fused = quantizeFusedRows(new Tensor('float32', [1.5, 2, 8.5, 1], [1, 4]), 'quint4FusedHalf');
    expect(numbers(fused)).toEqual([0x21, 0x0f, 0x00, 0x38, 0x00, 0x3c]);
  });

  it('refuses what it cannot hold', () => {
    expect(() => quantizeRows(new Tensor('float32', [1]))).toThrow('must be a matrix of floats');
    expect(() => quantizeRows(new Tensor('float32', [1, NaN], [1, 2]))).toThrow('Row 0 runs from NaN');
    expect(() => quantizeFusedRows(new Tensor('float32', [1], [1, 1]), 'quint4Fused')).toThrow('an even number');
  });
});
