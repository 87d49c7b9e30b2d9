// Numbers functions so that those with the same structure, whoever built them, get one number and are emitted once.

import type { LoopFunction } from './ir.ts';
import { sameFunction } from './structure.ts';

export class FunctionSet {
  /** One function per number. Callees come before their callers. */
  readonly functions: LoopFunction[] = [];
  readonly #numbers = new Map<LoopFunction, number>();
  readonly #numbersByHash = new Map<number, number[]>();

  /** Adds a function and all that it calls, unless they are there, and returns its number. */
  add(added: LoopFunction): number {
    let number = this.#numbers.get(added);
    if (number !== undefined) return number;
    for (const callee of added.callees) this.add(callee);
    const candidates = this.#numbersByHash.get(added.hash) ?? [];
    number = candidates.find((candidate) => sameFunction(this.functions[candidate], added));
    if (number === undefined) {
      number = this.functions.push(added) - 1;
      this.#numbersByHash.set(added.hash, [...candidates, number]);
    }
    this.#numbers.set(added, number);
    return number;
  }
}
