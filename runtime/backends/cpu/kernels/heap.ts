// A binary heap of elements and their positions, for kernels that need the best few of many.
import { bytesPerElement, type StorageKind } from '../../../core/index.ts';
import {
  defineFunction,
  type FunctionBuilder,
  index,
  type LoopFunction,
  type Operand,
  Pointer,
  type Target,
  times,
  type Value,
} from '../loop/index.ts';
import { orderedKey } from './elements.ts';

/** A key and a position, which compare as `i64` words. A key of up to 32 bits shares one word with its position. */
export type Entry = readonly Value[];

export interface HeapOrder {
  readonly kind: StorageKind;
  /** Whether the root is the greatest element or the least. */
  readonly root: 'greatest' | 'least';
  /** Which of equal elements is nearer to the root. */
  readonly ties: 'earliest' | 'latest';
}

function comesBefore([word, ...rest]: Entry, [other, ...otherRest]: Entry): Value {
  return rest.length === 0 ? word.lt(other) : word.lt(other).or(word.eq(other).and(comesBefore(rest, otherRest)));
}

function loadEntry(builder: FunctionBuilder, start: Pointer, words: number, place: Operand): Entry {
  return times(words, (word) => builder.load(start.at(index(place).mul(words).add(word))));
}

function storeEntry(builder: FunctionBuilder, start: Pointer, place: Operand, entry: Entry): void {
  for (const [word, value] of entry.entries()) builder.store(start.at(index(place).mul(entry.length).add(word)), value);
}

/** `(start, size, place, ...entry)`: puts an entry at `place`, or as far below it as it belongs. */
function sinkFunction(target: Target, words: number): LoopFunction {
  const parameters = ['index', 'index', 'index', ...times(words, () => 'i64' as const)] as const;
  return defineFunction(target, 'sink', parameters, (builder, address, size, first, ...entry) => {
    const start = new Pointer(address, 'i64');
    const entryAt = (place: Value): Entry => loadEntry(builder, start, words, place);
    const hole = builder.variable(first);
    builder.doWhile(() => {
      const place = hole.get();
      const left = place.mul(2).add(1);
      builder.if(left.lt(size), () => {
        const right = left.add(1).atMost(size.sub(1));
        // A sum, since a compiler may make a select into a branch that is wrong half the time.
        const childPlace = left.add(comesBefore(entryAt(right), entryAt(left)).to('index'));
        const child = entryAt(childPlace);
        builder.if(comesBefore(child, entry), () => {
          storeEntry(builder, start, place, child);
          hole.set(childPlace);
        });
      });
      return hole.get().ne(place);
    });
    storeEntry(builder, start, hole.get(), entry);
  });
}

const lowHalf = 0xffffffffn;

/** Needs room for two `i64` per element of 64 bits, and for one per narrower element. The caller keeps the size. */
export class Heap {
  readonly #builder: FunctionBuilder;
  readonly #start: Pointer;
  readonly #order: HeapOrder;
  readonly #words: number;
  readonly #sink: LoopFunction;

  constructor(builder: FunctionBuilder, start: Pointer, order: HeapOrder) {
    this.#builder = builder;
    this.#start = start;
    this.#order = order;
    this.#words = bytesPerElement(order.kind) > 4 ? 2 : 1;
    this.#sink = sinkFunction(builder.target, this.#words);
  }

  /** Writes an element at a place, with no regard for the order. */
  put(place: Operand, value: Value, position: Value): void {
    storeEntry(this.#builder, this.#start, place, this.#entry(value, position));
  }

  /** Makes a heap of the elements that were put below `size`. */
  arrange(size: Value): void {
    const parents = size.shrUnsigned(1);
    this.#builder.repeat(parents, (turn) => {
      const place = parents.sub(1).sub(turn);
      this.#builder.call(this.#sink, [this.#start.address, size, place, ...this.#at(place)]);
    });
  }

  rootPosition(): Value {
    const word = this.#at(0)[this.#words - 1];
    return index(this.#byTies(word).and(lowHalf));
  }

  /** Lets an element take the place of the root, unless it would itself be the root. */
  offer(size: Value, value: Value, position: Value): void {
    const entry = this.#entry(value, position);
    this.#builder.if(comesBefore(this.#at(0), entry), () => this.#replaceRoot(size, entry));
  }

  /** `remaining` is the size afterwards. */
  removeRoot(remaining: Value): void {
    this.#replaceRoot(remaining, this.#at(remaining));
  }

  #at(place: Operand): Entry {
    return loadEntry(this.#builder, this.#start, this.#words, place);
  }

  #replaceRoot(size: Value, entry: Entry): void {
    this.#builder.call(this.#sink, [this.#start.address, size, 0, ...entry]);
  }

  #byTies(position: Value): Value {
    return this.#order.ties === 'earliest' ? position : position.xor(lowHalf);
  }

  #entry(value: Value, position: Value): Entry {
    const rising = orderedKey(this.#order.kind, value);
    const key = this.#order.root === 'least' ? rising : rising.not();
    const rank = this.#byTies(position.to('i64'));
    return this.#words === 2 ? [key, rank] : [key.to('i64').shl(32).or(rank)];
  }
}
