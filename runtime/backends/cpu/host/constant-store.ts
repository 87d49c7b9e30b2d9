// The constant data of one host: each piece is written once and shared by the programs that use it.

import type { Engine } from './engine.ts';
import type { Allocation } from './host.ts';
import { alignUp } from './layout.ts';
import type { ConstantData } from './step.ts';

/** The pieces that one program was the first to need. They are freed together. */
interface Batch {
  readonly allocation: Allocation;
  users: number;
}

interface Placement {
  readonly batch: Batch;
  readonly offset: number;
}

export interface ConstantLease {
  /** In the order the pieces were given. */
  readonly addresses: readonly number[];
  release(): void;
}

export class ConstantStore {
  readonly #engine: Engine;
  readonly #placements = new WeakMap<object, Map<string, Placement>>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Writes the pieces that are not in memory yet, and keeps all of them there until the lease is released. */
  lease(pieces: readonly ConstantData[]): ConstantLease {
    this.#write(pieces.filter((piece) => !this.#layoutsOf(piece).get(piece.layout)?.batch.users));
    const placements = pieces.map((piece) => this.#layoutsOf(piece).get(piece.layout) as Placement);
    return leaseOf(placements);
  }

  /** Gives the memory of a piece for as long as it is on lease, without keeping its source alive. */
  readerOf(piece: ConstantData): () => Uint8Array {
    const { batch, offset } = this.#layoutsOf(piece).get(piece.layout) as Placement;
    const end = offset + piece.byteLength;
    return () => {
      if (batch.users === 0) throw new Error('The constant data has been freed.');
      return batch.allocation.bytes().subarray(offset, end);
    };
  }

  #layoutsOf({ source }: ConstantData): Map<string, Placement> {
    const layouts = this.#placements.get(source) ?? new Map<string, Placement>();
    this.#placements.set(source, layouts);
    return layouts;
  }

  #write(pieces: readonly ConstantData[]): void {
    const seen = new Map<object, Set<string>>();
    const distinct = pieces.filter(({ source, layout }) => {
      const layouts = seen.get(source) ?? new Set();
      const isNew = !layouts.has(layout);
      seen.set(source, layouts.add(layout));
      return isNew;
    });
    if (distinct.length === 0) return;
    const allocation = this.#engine.allocate(distinct.reduce((sum, piece) => sum + alignUp(piece.byteLength), 0));
    const batch: Batch = { allocation, users: 0 };
    const bytes = allocation.bytes();
    let offset = 0;
    for (const piece of distinct) {
      piece.write(bytes.subarray(offset, offset + piece.byteLength));
      this.#layoutsOf(piece).set(piece.layout, { batch, offset });
      offset += alignUp(piece.byteLength);
    }
  }
}

/** A function of its own, so that the lease does not keep the pieces and their sources alive. */
function leaseOf(placements: readonly Placement[]): ConstantLease {
  const batches = new Set(placements.map(({ batch }) => batch));
  for (const batch of batches) batch.users++;
  return {
    addresses: placements.map(({ batch, offset }) => batch.allocation.address + offset),
    release: (): void => {
      for (const batch of batches) if (--batch.users === 0) batch.allocation.free();
    },
  };
}
