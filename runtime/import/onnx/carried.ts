// What an ONNX wire carries: a tensor, a sequence of them, or nothing.
import { insertAt, type Value } from '../../core/index.ts';

/** An ONNX sequence: of values while importing, and of tensors during a run. */
export class Sequence<Item = Value> {
  readonly length: number;
  /** It begins with the items. Longer sequences share it, so that appending in a loop takes linear time. */
  readonly #store: Item[];

  /** Takes `items` over. */
  constructor(items: Item[]) {
    this.#store = items;
    this.length = items.length;
  }

  get items(): Item[] {
    return this.#store.slice(0, this.length);
  }

  at(position: number): Item {
    return this.#store[position];
  }

  with(position: number, item: Item): Sequence<Item> {
    if (position < this.#store.length) return new Sequence(insertAt(this.items, position, item));
    this.#store.push(item);
    return new Sequence(this.#store);
  }
}

/** Undefined is an optional that holds nothing. */
export type Carried<Item = Value> = Item | Sequence<Item> | undefined;

export type Structure = 'tensor' | 'sequence' | 'nothing';

export function structureOf(carried: Carried<unknown>): Structure {
  if (carried instanceof Sequence) return 'sequence';
  return carried === undefined ? 'nothing' : 'tensor';
}
