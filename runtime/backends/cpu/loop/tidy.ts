// Finishes a function's body, in place: drops definitions that nothing uses, and moves those with one use into it.

import type { Block, Expression, LoopFunction, Statement } from './ir.ts';
import { Local } from './scopes.ts';

/** Taller trees are left as separate definitions, so that emitters and C compilers never recurse far. */
const maxHeight = 12;

const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);

export function tidy(body: Block): Pick<LoopFunction, 'body' | 'callees' | 'size' | 'hash'> {
  const census = new Census();
  census.countBlock(body);
  new Inliner().inlineInBlock(body as Statement[]);
  return { body, callees: [...census.callees], size: census.size, hash: census.hash };
}

function isDropped(statement: Statement): boolean {
  return statement.kind === 'define' && !statement.mutable && (statement.result as Local).uses === 0;
}

/** Counts the uses of locals, and measures what will be kept. */
class Census {
  readonly callees = new Set<LoopFunction>();
  size = 0;
  hash = 0;

  /** Goes backwards, so that what only an unused definition reads is unused too. */
  countBlock(block: Block): void {
    for (let position = block.length - 1; position >= 0; position--) {
      const statement = block[position];
      if (isDropped(statement)) continue;
      if (statement.kind === 'call') this.callees.add(statement.callee);
      if (statement.kind === 'if') this.countBlock(statement.otherwise);
      if (statement.kind === 'if' || statement.kind === 'loop') this.countBlock(statement.body);
      this.#count(statement.operands);
    }
  }

  #count(expressions: readonly Expression[]): void {
    for (let position = 0; position < expressions.length; position++) {
      const expression = expressions[position];
      const { operator, immediate } = expression;
      if (expression instanceof Local) expression.uses++;
      else this.#count(expression.operands);
      float[0] = typeof immediate === 'number' || typeof immediate === 'bigint' ? Number(immediate) : operator.length;
      this.hash = (Math.imul(this.hash, 31) + floatWords[0] + (floatWords[1] >> 10)) & 0x3fffffff;
      this.size++;
    }
  }
}

/** A definition may move down to its use as long as it passes nothing but other definitions. */
class Inliner {
  /** Counts the runs of consecutive definitions. */
  #run = 1;

  inlineInBlock(block: Statement[]): void {
    for (let position = 0; position < block.length; position++) {
      const statement = block[position];
      if (isDropped(statement)) continue;
      const height = this.#inline(statement.operands as Expression[]);
      const result = statement.result as Local | undefined;
      if (statement.kind === 'define') {
        if (result?.uses === 1 && !statement.mutable && height < maxHeight) {
          result.definition = statement.operands[0] as Local['definition'];
          result.height = height;
          result.movableIn = this.#run;
        }
        continue;
      }
      this.#run++;
      if (result?.uses === 0) block[position] = { ...statement, result: undefined };
      if (statement.kind === 'if' || statement.kind === 'loop') this.inlineInBlock(statement.body as Statement[]);
      if (statement.kind === 'if') this.inlineInBlock(statement.otherwise as Statement[]);
    }
    this.#run++;
    let kept = 0;
    for (let position = 0; position < block.length; position++)
      if (!isDropped(block[position])) block[kept++] = block[position];
    block.length = kept;
  }

  /** Returns the height of the tallest of the expressions afterwards. */
  #inline(expressions: Expression[]): number {
    let tallest = 0;
    for (let position = 0; position < expressions.length; position++) {
      const expression = expressions[position];
      let height = 1;
      if (!(expression instanceof Local)) height += this.#inline(expression.operands as Expression[]);
      else if (expression.movableIn === this.#run) {
        expressions[position] = expression.definition as Expression;
        expression.uses = 0;
        height = expression.height;
      }
      if (height > tallest) tallest = height;
    }
    return tallest;
  }
}
