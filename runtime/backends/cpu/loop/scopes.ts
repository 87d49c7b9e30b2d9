// The open blocks of a function under construction, and where in them each value is computed:
// once, and outside every loop that it does not depend on.

import type { Block, Statement } from './ir.ts';
import { sameExpression } from './structure.ts';
import type { ValueType } from './types.ts';
import { Value } from './value.ts';

interface Scope {
  readonly kind: 'branch' | 'loop';
  readonly depth: number;
  readonly statements: Statement[];
}

export class Local extends Value {
  readonly scope: Scope;
  /** What it holds, unless it is a parameter, a variable or the result of a call. */
  definition: Value | undefined = undefined;
  /** The locals whose definitions read this one and no later one. */
  derived: Local[] | undefined = undefined;
  /** These three are for `tidy`. */
  uses = 0;
  height = 0;
  movableIn = 0;

  constructor(type: ValueType, number: number, scope: Scope) {
    super('local', type, undefined, number);
    this.scope = scope;
  }
}

export class Scopes {
  #open: Scope[] = [{ kind: 'branch', depth: 0, statements: [] }];
  #locals = 0;
  /** The locals whose definitions read no local. */
  readonly #derivedFromNothing: Local[] = [];

  get outermost(): Block {
    return this.#open[0].statements;
  }

  append(statement: Statement): void {
    this.#open[this.#open.length - 1].statements.push(statement);
  }

  newLocal(type: ValueType, scope: Scope = this.#open[this.#open.length - 1]): Local {
    return new Local(type, this.#locals++, scope);
  }

  nested(kind: Scope['kind'], build: () => void): Block {
    const scope: Scope = { kind, depth: this.#open.length, statements: [] };
    this.#open.push(scope);
    build();
    this.#open.pop();
    return scope.statements;
  }

  inOutermost<Result>(build: () => Result): Result {
    const open = this.#open;
    this.#open = [open[0]];
    const result = build();
    this.#open = open;
    return result;
  }

  /** Makes sure that a value has been computed, and returns the local, constant or `local + constant` that holds it. */
  place(value: Value): Value {
    if (value.known !== undefined) return value;
    if (value instanceof Local) {
      if (!this.#isVisible(value)) throw new Error('A load or variable is used outside the block that made it.');
      return value;
    }
    if (value.holder && this.#isVisible(value.holder as Local)) return value.holder;
    const placed = new Value(value.operator, value.type, this.placeAll(value.operands), value.immediate);
    // Adding a constant is free inside an address, and cheaper than a register anywhere else.
    if (isOffset(placed)) return placed;
    value.holder = this.#holderOf(placed);
    return value.holder;
  }

  placeAll(values: readonly Value[]): Value[] {
    const placed = values.slice();
    for (let position = 0; position < placed.length; position++) placed[position] = this.place(placed[position]);
    return placed;
  }

  /** Finds or makes the local that holds a value whose operands have been placed. */
  #holderOf(placed: Value): Local {
    let latest: Local | undefined;
    let depth = 0;
    for (let position = 0; position < placed.operands.length; position++) {
      const operand = placed.operands[position];
      const local = operand.operator === 'add' ? operand.operands[0] : operand;
      if (!(local instanceof Local)) continue;
      if (local.scope.depth > depth) depth = local.scope.depth;
      if (!latest || (local.immediate as number) > (latest.immediate as number)) latest = local;
    }
    if (latest) latest.derived ??= [];
    const alike = latest?.derived ?? this.#derivedFromNothing;
    for (let position = alike.length - 1; position >= 0; position--) {
      const earlier = alike[position];
      if (sameExpression(earlier.definition as Value, placed) && this.#isVisible(earlier)) return earlier;
    }
    // The innermost scope that is in no more loops than the operands are.
    while (this.#open[depth + 1]?.kind === 'branch') depth++;
    const result = this.newLocal(placed.type, this.#open[depth]);
    result.definition = placed;
    result.scope.statements.push({ kind: 'define', result, mutable: false, operands: [placed] });
    alike.push(result);
    return result;
  }

  #isVisible({ scope }: Local): boolean {
    return this.#open[scope.depth] === scope;
  }
}

function isOffset(value: Value): boolean {
  return value.operator === 'add' && value.type === 'index' && value.operands[1].known !== undefined;
}
