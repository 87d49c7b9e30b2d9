// The little that differs between running native code and running WebAssembly.

import type { LoopFunction, Target } from '../loop/index.ts';
import type { Allocation } from './host.ts';

/** Compiled functions, ready to call. */
export interface Code {
  /** For `callAddress` and `Engine.callable`, in the order the functions were given. */
  readonly addresses: readonly number[];
  /** What a worker's code version must have reached before it may call these functions. */
  readonly version: number;
  unload(): void;
}

export interface Workers {
  /** Makes sleeping workers call `work` again. */
  wake(): void;
  stop(): void;
}

/** A shared library or a WebAssembly module. */
export interface CodeUnit<Handle> {
  readonly handle: Handle;
  /** Where each of its functions stands among all that were compiled together. */
  readonly places: readonly number[];
}

/** Makes code. Bundles run without one. */
export interface Toolchain<Handle> {
  readonly target: Target;
  compile(functions: readonly LoopFunction[]): Promise<CodeUnit<Handle>[]>;
  compileSync(functions: readonly LoopFunction[]): CodeUnit<Handle>[];
  toBytes(handle: Handle): Uint8Array;
  fromBytes(bytes: Uint8Array): Handle;
}

/** Runs code. */
export interface Engine<Handle = never> {
  /** Into how many pieces each thread's share of a step is cut. At most 31. */
  readonly chunksPerThread: number;
  allocate(byteLength: number): Allocation;
  /** See `Host.addressOf`. */
  readonly addressOf?: (array: ArrayBufferView) => number | undefined;
  /** See `Host.outputBuffer`. */
  readonly outputBuffer?: (byteLength: number) => ArrayBufferLike;
  load(units: readonly CodeUnit<Handle>[]): Code;
  /** A compiled function of up to four indices that returns an index. */
  callable(address: number): (...operands: number[]) => number;
  /** Starts threads 1 to `threads - 1`. Each calls `work(pool, thread, codeVersion)`, sleeps until woken, and repeats. */
  startWorkers(work: number, pool: number, threads: number): Workers;
}
