// Memory, threads and loaded programs on top of an engine: a host without a compiler.

import { CompiledProgram } from './compiled-program.ts';
import { type ConstantLease, ConstantStore } from './constant-store.ts';
import type { Code, Engine } from './engine.ts';
import type { Allocation, Program } from './host.ts';
import { Pool } from './pool.ts';
import type { Argument, ConstantData, Step } from './step.ts';

export function isConstantData(argument: Argument): argument is ConstantData {
  return typeof argument === 'object' && 'write' in argument;
}

export class Machine {
  readonly threads: number;
  readonly addressOf: Engine['addressOf'];
  readonly outputBuffer: Engine['outputBuffer'];
  #parts: { engine: Engine; pool: Pool; constants: ConstantStore } | undefined;
  readonly #programs = new Set<Program>();
  readonly #allocations = new Set<Allocation>();
  readonly #forget = (program: Program): void => void this.#programs.delete(program);

  /** @param scheduler The addresses of `schedulerFunctions`. */
  constructor(engine: Engine, threads: number, scheduler: readonly number[]) {
    if (!Number.isInteger(threads) || threads < 1) throw new RangeError(`${threads} is not a number of threads.`);
    this.threads = threads;
    this.addressOf = engine.addressOf;
    this.outputBuffer = engine.outputBuffer;
    this.#parts = { engine, pool: new Pool(engine, threads, scheduler), constants: new ConstantStore(engine) };
  }

  allocate(byteLength: number): Allocation {
    const allocation = this.#live().engine.allocate(byteLength);
    this.#allocations.add(allocation);
    const free = (): void => {
      if (this.#allocations.delete(allocation)) allocation.free();
    };
    return { ...allocation, free };
  }

  leaseConstants(steps: readonly Step<number>[]): ConstantLease {
    return this.#live().constants.lease(steps.flatMap((step) => step.arguments).filter(isConstantData));
  }

  readerOf(data: ConstantData): () => Uint8Array {
    return this.#live().constants.readerOf(data);
  }

  /** The program takes over `code` and `constants`. */
  assemble(steps: readonly Step<number>[], code: Code, constants = this.leaseConstants(steps)): Program {
    const { engine, pool } = this.#live();
    pool.reserveScratch(steps.reduce((most, step) => Math.max(most, step.scratchBytes), 0));
    const program = new CompiledProgram(steps, { code, constants, engine, pool, onDispose: this.#forget });
    this.#programs.add(program);
    return program;
  }

  dispose(): void {
    this.#parts?.pool.dispose();
    for (const program of this.#programs) program.dispose();
    for (const allocation of this.#allocations) allocation.free();
    this.#allocations.clear();
    this.#parts = undefined;
  }

  #live(): { engine: Engine; pool: Pool; constants: ConstantStore } {
    if (!this.#parts) throw new Error('The host has been disposed of.');
    return this.#parts;
  }
}
