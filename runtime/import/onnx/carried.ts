// What an ONNX wire carries: a tensor, a sequence of them, or nothing.
import type { Value } from '../../core/index.ts';

/** An ONNX sequence. Its length is known while importing, so it leaves no trace in the graph. */
export class Sequence<Item = Value> {
  readonly items: readonly Item[];

  constructor(items: readonly Item[]) {
    this.items = items;
  }
}

/** Undefined is an optional that holds nothing. */
export type Carried<Item = Value> = Item | Sequence<Item> | undefined;

export function mapCarried<From, To>(carried: Carried<From>, convert: (item: From) => To): Carried<To> {
  if (carried instanceof Sequence) return new Sequence(carried.items.map((item) => convert(item)));
  return carried === undefined ? undefined : convert(carried);
}

export function itemsOf<Item>(carried: Carried<Item>): readonly Item[] {
  if (carried instanceof Sequence) return carried.items;
  return carried === undefined ? [] : [carried];
}

const [ONE_ITEM, NOTHING] = [-1, -2];

/** A number that tells tensors, absent optionals and sequences of each length apart. */
export function structureOf(carried: Carried<unknown>): number {
  if (carried instanceof Sequence) return carried.items.length;
  return carried === undefined ? NOTHING : ONE_ITEM;
}

/** Most runs have only tensors, and then this allocates nothing. */
export function laidFlat<Item>(list: readonly Carried<Item>[]): readonly Item[] {
  const isFlat = list.every((carried) => structureOf(carried) === ONE_ITEM);
  return isFlat ? (list as readonly Item[]) : list.flatMap(itemsOf);
}
