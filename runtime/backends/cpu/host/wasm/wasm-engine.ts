// Runs WebAssembly: one memory, a module for each program, and a table that holds all their functions.

import type { Code, CodeUnit, Engine, Workers } from '../engine.ts';
import type { Allocation } from '../host.ts';
import { cacheLineBytes } from '../layout.ts';
import { Heap } from './heap.ts';
import { type TableUpdate, WasmWorkers } from './workers.ts';

export interface WasmUnit {
  readonly module: WebAssembly.Module;
}

export class WasmEngine implements Engine<WasmUnit> {
  // Even a single thread works in pieces: an engine switches to optimised code only between calls.
  readonly chunksPerThread = 8;
  readonly #heap: Heap;
  readonly #table = new WebAssembly.Table({ element: 'anyfunc', initial: 0 });
  readonly #loaded = new Set<TableUpdate>();
  #version = 0;
  #workers: WasmWorkers | undefined;

  constructor(isShared: boolean) {
    this.#heap = new Heap(isShared);
  }

  allocate(byteLength: number): Allocation {
    return this.#heap.allocate(byteLength);
  }

  callable(address: number): (...operands: number[]) => number {
    return this.#table.get(address);
  }

  startWorkers(work: number, pool: number, threads: number): Workers {
    const signals = this.#heap.allocate(cacheLineBytes).address;
    this.#workers = new WasmWorkers({ memory: this.#heap.memory, signals, work, pool }, threads - 1);
    this.#workers.update([...this.#loaded]);
    return this.#workers;
  }

  /** There is always one unit. */
  load([{ handle, places }]: readonly CodeUnit<WasmUnit>[]): Code {
    const [{ module }, count] = [handle, places.length];
    const { exports } = new WebAssembly.Instance(module, { env: { memory: this.#heap.memory, table: this.#table } });
    const start = this.#freePlaces(count);
    const addresses = Array.from({ length: count }, (_, place) => start + place);
    for (const address of addresses) this.#table.set(address, exports[address - start]);
    const version = ++this.#version;
    const update: TableUpdate = { module, start, count, version };
    this.#loaded.add(update);
    this.#workers?.update([update]);
    const unload = (): void => {
      for (const address of addresses) this.#table.set(address, null);
      this.#loaded.delete(update);
      this.#workers?.update([{ start, count, version }]);
    };
    return { addresses, version, unload };
  }

  /** The start of the first gap in the table that holds `count` functions. */
  #freePlaces(count: number): number {
    let start = 0;
    for (const used of [...this.#loaded].sort((left, right) => left.start - right.start)) {
      if (start + count <= used.start) break;
      start = Math.max(start, used.start + used.count);
    }
    this.#table.grow(Math.max(0, start + count - this.#table.length));
    return start;
  }
}
