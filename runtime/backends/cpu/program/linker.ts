// Gives every memory its block in the arena or its constant data, and every symbolic size its place in the table.
import { byteLengthOf, copyBytes } from '../../../core/deferred.ts';
import type { Dim, Tensor } from '../../../core/index.ts';
import type { ArenaBlock } from '../../../ir/arena.ts';
import type { Memory } from '../formula/expression.ts';
import type { Linker } from '../formula/operands.ts';
import { guardBytes } from '../host/layout.ts';
import type { Argument, ConstantData, TableEntry } from '../host/step.ts';

/** What an entry of the table holds in a run: `value`, plus the address of a block of the arena if it names one. */
export interface TableSlot {
  readonly value: Dim;
  readonly block?: number;
}

/** A constant as it is, from some byte on. */
function plainData(tensor: Tensor, byteOffset: number): ConstantData {
  return {
    source: tensor,
    layout: `plain from ${byteOffset}`,
    byteLength: byteLengthOf(tensor) - byteOffset + guardBytes,
    write: (memory) => (byteOffset === 0 ? copyBytes(tensor, memory) : memory.set(tensor.bytes.subarray(byteOffset))),
    madeFrom: (other) => plainData(other, byteOffset),
  };
}

export class ProgramLinker implements Linker {
  readonly table: TableSlot[] = [];
  readonly blocks: ArenaBlock[] = [];
  /** The time at which memories are being used. It only goes up. */
  time = 0;
  readonly #blockOf = new Map<Memory, number>();
  /** For each memory, and for plain sizes, the slot of each value. */
  readonly #slots = new Map<Memory | undefined, Map<string, number>>();
  readonly #memoryOfSlot: (Memory | undefined)[] = [];

  /** The block of a memory that is not constant, which stays in use at least until now. */
  use(memory: Memory): number {
    const block = this.#blockOf.get(memory) ?? this.blocks.length;
    this.#blockOf.set(memory, block);
    this.blocks[block] = { bytes: memory.bytes, first: this.blocks[block]?.first ?? this.time, last: this.time };
    return block;
  }

  /** Lets a memory that has not been used yet take over the block of one of the same size. */
  inherit(memory: Memory, predecessor: Memory): void {
    if (!this.#blockOf.has(memory)) this.#blockOf.set(memory, this.use(predecessor));
  }

  /** The offset into a constant must be static. */
  address(memory: Memory, byteOffset: Dim = 0): Argument {
    return memory.constant ? plainData(memory.constant, byteOffset as number) : this.arenaAddress(memory, byteOffset);
  }

  arenaAddress(memory: Memory, byteOffset: Dim = 0): TableEntry {
    if (typeof byteOffset === 'number') return { slot: this.#slot(0, memory), offset: byteOffset };
    return { slot: this.#slot(byteOffset, memory) };
  }

  size(size: Dim): number | TableEntry {
    return typeof size === 'number' ? size : { slot: this.#slot(size) };
  }

  /** The same place in another memory. A size stays as it is. */
  moved(entry: TableEntry, counterpartOf: (memory: Memory) => Memory): TableEntry {
    const memory = this.#memoryOfSlot[entry.slot];
    return memory ? { ...entry, slot: this.#slot(this.table[entry.slot].value, counterpartOf(memory)) } : entry;
  }

  #slot(value: Dim, memory?: Memory): number {
    const block = memory && this.use(memory);
    const slots = this.#slots.get(memory) ?? new Map<string, number>();
    this.#slots.set(memory, slots);
    if (!slots.has(String(value))) {
      slots.set(String(value), this.table.push({ value, block }) - 1);
      this.#memoryOfSlot.push(memory);
    }
    return slots.get(String(value)) as number;
  }
}
