// What program assembly needs from a place to run compiled steps: memory, threads and a compiler.

import type { Target } from '../loop/index.ts';
import type { ConstantData, Step } from './step.ts';

/** A piece of a host's memory, aligned to 64 bytes. A vector may be read past its end. */
export interface Allocation {
  readonly address: number;
  readonly byteLength: number;
  /** A view of the memory. Ask again after the host has allocated or built anything, and never after `free`. */
  bytes(): Uint8Array;
  free(): void;
}

/** What a kernel passed to `StepBuilder.fail`. */
export interface Failure {
  readonly step: number;
  readonly code: number;
  readonly values: readonly [bigint, bigint];
}

export interface Program {
  /** Sets what the steps' table entries stand for. Call it before the first run, and again when anything in it changes. */
  setTable(table: ArrayLike<number>): void;
  /** Runs the steps from `first` up to `end` (by default all) in one call into compiled code. */
  run(first?: number, end?: number): Failure | undefined;
  /** How many tasks a step has under the current table. */
  taskCount(step: number): number;
  runTasks(step: number, first: number, end: number): Failure | undefined;
  dispose(): void;
}

/** A shared library or a WebAssembly module, as it is stored. */
export interface StoredUnit {
  readonly bytes: Uint8Array;
  readonly places: readonly number[];
}

export interface BuiltProgram extends Program {
  /** For each step, the place of its kernel in the code. */
  readonly kernels: readonly number[];
  /** What `restore` needs to make the program again with no compiling. */
  storedUnits(): StoredUnit[];
}

/** Programs of one host share its threads and their constant data. */
export interface Host {
  readonly target: Target;
  readonly threads: number;
  /** Zeroed memory. To grow an arena, free it and allocate a larger one. */
  allocate(byteLength: number): Allocation;
  /** Where compiled code finds an array of the caller's, if it can reach it and may read `guardBytes` past its end. */
  readonly addressOf?: (array: ArrayBufferView) => number | undefined;
  /** Memory for an output that compiled code fills, which is therefore not zeroed. Present with `addressOf`. */
  readonly outputBuffer?: (byteLength: number) => ArrayBufferLike;
  build(steps: readonly Step[]): Promise<BuiltProgram>;
  buildSync(steps: readonly Step[]): BuiltProgram;
  restore(steps: readonly Step<number>[], units: readonly StoredUnit[]): Program;
  /** Reads constant data back while its program lives. */
  readerOf(data: ConstantData): () => Uint8Array;
  /** Stops the threads and frees all memory and programs. */
  dispose(): void;
}
