// Lists in definitions: axes, permutations and per-axis settings.
import { OpsmithError } from '../errors.ts';
import { LIMITS } from '../limits.ts';

/** A whole number. Definitions tell it from `number`, which is a float. */
export type Int = number;

/** `[0, 1, ..., count - 1]`. */
export function range(count: Int): Int[] {
  if (count > LIMITS.listItems)
    throw new OpsmithError(`A list of ${count} items is over the limit of ${LIMITS.listItems}.`);
  const positions: Int[] = [];
  while (positions.length + 1 <= count) positions.push(positions.length);
  return positions;
}

export function repeat<T>(value: T, count: Int): T[] {
  return range(count).map(() => value);
}

/** What `items.at(position)` means in a definition: a negative position counts from the end. */
export function itemAt<T>(items: readonly T[], position: Int): T {
  return items[position < 0 ? items.length + position : position];
}

/** The items at `positions`, in that order. */
export function pick<T>(items: readonly T[], positions: readonly Int[]): T[] {
  return positions.map((position) => items[position]);
}

/** The items that are not at `positions`. */
export function omit<T>(items: readonly T[], positions: readonly Int[]): T[] {
  return items.filter((_, position) => !positions.includes(position));
}

export function replaceAt<T>(items: readonly T[], position: Int, value: T): T[] {
  return items.with(position, value);
}

export function insertAt<T>(items: readonly T[], position: Int, value: T): T[] {
  return items.toSpliced(position, 0, value);
}

export function areDistinct(items: readonly Int[]): boolean {
  return new Set(items).size === items.length;
}

/** Whether `axes` are distinct axes of a tensor of rank `rank`. */
export function areAxes(axes: readonly Int[], rank: Int): boolean {
  return areDistinct(axes) && axes.every((axis) => axis >= 0 && axis < rank);
}

export function isPermutation(axes: readonly Int[], rank: Int): boolean {
  return axes.length === rank && areAxes(axes, rank);
}

export function inversePermutation(axes: readonly Int[]): Int[] {
  return axes.map((_, axis) => axes.indexOf(axis));
}

/** Whether `axes` are, in any order, the last axes of a tensor of rank `rank`. There must be at least one. */
export function areLastAxes(axes: readonly Int[], rank: Int): boolean {
  return axes.length > 0 && areAxes(axes, rank) && axes.every((axis) => axis >= rank - axes.length);
}
