import fc from 'fast-check';
import { expect, it } from 'vitest';
import { SliceNode } from '../../generated/index.ts';
import { boundsOf, type Dim, dim, evaluateDim, Placeholder, symbol, TensorType } from '../../runtime/core/index.ts';

type Values = Record<string, number>;
type Expression = { dim: Dim; value: (values: Values) => number };

const BINARY = { add: (a, b) => a + b, sub: (a, b) => a - b, mul: (a, b) => a * b, min: Math.min, max: Math.max };
const BY_CONSTANT = {
  floorDiv: (a, b) => Math.floor(a / b),
  ceilDiv: (a, b) => Math.ceil(a / b),
  mod: (a, b) => ((a % b) + b) % b,
};

const { expression } = fc.letrec<{ expression: Expression }>((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('a', 'b').map((name) => ({ dim: symbol(name), value: (values) => values[name] })),
    fc.integer({ min: -6, max: 6 }).map((number) => ({ dim: number, value: () => number })),
    fc
      .tuple(fc.constantFrom(...Object.keys(BINARY)), tie('expression'), tie('expression'))
      .map(([op, left, right]) => ({
        dim: dim[op](left.dim, right.dim),
        value: (values) => BINARY[op](left.value(values), right.value(values)),
      })),
    fc
      .tuple(fc.constantFrom(...Object.keys(BY_CONSTANT)), tie('expression'), fc.integer({ min: 1, max: 8 }))
      .map(([op, left, divisor]) => ({
        dim: dim[op](left.dim, divisor),
        value: (values) => BY_CONSTANT[op](left.value(values), divisor),
      })),
  ),
}));
const values = fc.record({ a: fc.nat(20), b: fc.nat(20) });
const evaluate = (size: Dim | boolean, given: Values) =>
  typeof size === 'boolean' ? Number(size) : evaluateDim(size, new Map(Object.entries(given))) + 0;

it('simplifying never changes a value, and values stay within their bounds', () => {
  const property = fc.property(expression, values, (size, given) => {
    const expected = size.value(given) + 0;
    const [low, high] = boundsOf(size.dim);
    expect(evaluate(size.dim, given)).toBe(expected);
    expect(low <= expected && expected <= high).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

it('comparisons agree with arithmetic', () => {
  const property = fc.property(expression, expression, values, (left, right, given) => {
    const [a, b] = [left.value(given), right.value(given)];
    const conditions = [
      dim.eq(left.dim, right.dim),
      dim.lt(left.dim, right.dim),
      dim.or(dim.gt(left.dim, 0), dim.not(dim.ge(right.dim, 2))),
    ];
    expect(conditions.map((condition) => evaluate(condition, given))).toEqual(
      [a === b, a < b, a > 0 || b < 2].map(Number),
    );
  });
  fc.assert(property, { seed: 2, numRuns: 2000 });
});

it('divides out the common factors of a reshape', () => {
  const rows = dim.mul(symbol('batch'), dim.add(symbol('past'), symbol('sequence')));
  expect(dim.floorDiv(dim.mul(rows, 384), dim.mul(rows, 32))).toBe(12);
});

it('keeps a chain of strided windows as one division', () => {
  const halved = (size: Dim) => dim.ceilDiv(size, 2);
  expect(String(halved(halved(halved(symbol('width')))))).toBe('floorDiv(width+7,8)');
});

it('leaves a guard for a part of a symbolic axis, but not for all of it', () => {
  const input = new Placeholder('x', new TensorType('float32', ['batch', 4]));
  const guardsOf = (rows: Dim) => new SliceNode({ input, start: [0, 1], sizes: [rows, 2] }).guards;
  expect([guardsOf(symbol('batch')).length, guardsOf(2).length]).toEqual([0, 1]);
});
