// Operations across the lanes of vectors, made of shuffles.

import type { Target } from './target.ts';
import type { Value } from './value.ts';

/** `[make(0), make(1), ...]`, for unrolling while a function is built. */
export function times<Item>(count: number, make: (position: number) => Item): Item[] {
  const items: Item[] = [];
  for (let position = 0; position < count; position++) items.push(make(position));
  return items;
}

/** Combines all lanes of a vector into a scalar, pairwise. */
export function reduceLanes(target: Target, vector: Value, combine: (left: Value, right: Value) => Value): Value {
  let partial = vector;
  for (let distance = target.lanes / 2; distance >= 1; distance /= 2) {
    const partners = times(target.lanes, (lane) => lane ^ distance);
    partial = combine(partial, partial.shuffle(partial, partners));
  }
  return partial.lane(0);
}

export function sumLanes(target: Target, vector: Value): Value {
  return reduceLanes(target, vector, (left, right) => left.add(right));
}

/** Transposes a square of as many vectors as there are lanes. */
export function transposeVectors(rows: readonly Value[]): Value[] {
  const lanes = rows.length;
  const half = lanes / 2;
  const interleavings = [0, half].map((start) => times(lanes, (lane) => start + (lane >> 1) + (lane & 1) * lanes));
  let vectors = [...rows];
  for (let width = 1; width < lanes; width *= 2) {
    const before = vectors;
    vectors = times(lanes, (row) => before[row >> 1].shuffle(before[(row >> 1) + half], interleavings[row & 1]));
  }
  return vectors;
}
