// Makes expressions, simplified as far as is exact, and each only once.
import {
  type BinaryOp,
  binaryFunction,
  castFunction,
  type Dim,
  dim,
  isFloatKind,
  isHalfKind,
  type Primitive,
  type ScalarKind,
  type StorageKind,
  storageKind,
} from '../../../core/index.ts';
import {
  dependsOnAny,
  dimOf,
  type Expression,
  type Memory,
  type Operator,
  sumOf,
  type Variable,
} from './expression.ts';
import { exactQuotient, isAtMost, rangeOf, rangeOfSum } from './ranges.ts';

type Fields<E> = E extends Expression ? Omit<E, 'id' | 'free'> : never;
export type Term = readonly [Expression, Dim];

const noVariables: ReadonlySet<Variable> = new Set();

function freeIn(args: readonly Expression[]): ReadonlySet<Variable> {
  let all = noVariables;
  for (let position = 0; position < args.length; position++) {
    const { free } = args[position];
    if (all.size === 0) all = free;
    else if (free.size > 0 && free !== all) all = new Set([...all, ...free]);
  }
  return all;
}

/** Adds `factor` times an atom to a sum whose arguments are in order of their ids. */
function addTerm(args: Expression[], coefficients: Dim[], atom: Expression, factor: Dim): void {
  let place = args.length;
  while (place > 0 && args[place - 1].id >= atom.id) place--;
  const isNew = args[place] !== atom;
  const coefficient = isNew ? factor : dim.add(coefficients[place], factor);
  if (isNew) {
    args.splice(place, 0, atom);
    coefficients.splice(place, 0, coefficient);
  }
  coefficients[place] = coefficient;
  if (coefficient !== 0) return;
  args.splice(place, 1);
  coefficients.splice(place, 1);
}

export class ExpressionPool {
  readonly #byKey = new Map<string, Expression>();
  readonly #memoryIds = new Map<Memory, number>();
  readonly #sizes = new Map<Dim, Expression>();
  #count = 0;

  variable(kind: ScalarKind, extent?: Dim): Variable {
    const free = new Set<Variable>();
    const variable: Variable = { id: this.#count++, op: 'variable', kind, args: [], free, extent };
    free.add(variable);
    return variable;
  }

  literal(kind: ScalarKind, value: Primitive): Expression {
    if (kind === 'index') return this.size(Number(value));
    return this.#intern({ op: 'literal', kind, args: [], value }, Object.is(value, -0) ? '-0' : String(value));
  }

  size(size: Dim): Expression {
    let node = this.#sizes.get(size);
    if (node === undefined) {
      node = this.sum([], size);
      this.#sizes.set(size, node);
    }
    return node;
  }

  sum(terms: readonly Term[], constant: Dim = 0): Expression {
    const args: Expression[] = [];
    const coefficients: Dim[] = [];
    let total = constant;
    for (let position = 0; position < terms.length; position++) {
      const term = terms[position][0];
      const factor = terms[position][1];
      if (term.op !== 'affine') {
        addTerm(args, coefficients, term, factor);
        continue;
      }
      if (term.constant !== 0) total = dim.add(total, dim.mul(term.constant, factor));
      for (let inner = 0; inner < term.args.length; inner++)
        addTerm(args, coefficients, term.args[inner], dim.mul(term.coefficients[inner], factor));
    }
    if (args.length === 1 && coefficients[0] === 1 && total === 0) return args[0];
    let detail = String(total);
    for (let position = 0; position < args.length; position++) detail += `;${coefficients[position]}`;
    return this.#intern({ op: 'affine', kind: 'index', args, coefficients, constant: total }, detail);
  }

  difference(left: Expression, right: Expression, constant: Dim = 0): Expression {
    return this.sum(
      [
        [left, 1],
        [right, -1],
      ],
      constant,
    );
  }

  /** The quotient of an index that is not negative wherever the result matters. */
  quotient(dividend: Expression, divisor: Dim): Expression {
    if (divisor === 1) return dividend;
    const { terms, constant } = sumOf(dividend);
    if (terms.size === 0 || divisor === 0) return this.size(dim.floorDiv(constant, divisor));
    // Terms that together stay below a common factor of the others and the divisor make no difference.
    for (const factor of [divisor, ...terms.values()]) {
      const remaining = factor === 1 || !isAtMost(0, factor) ? undefined : exactQuotient(divisor, factor);
      const parts = remaining === undefined ? undefined : this.#multiplesAndRest(dividend, factor);
      if (remaining === undefined || parts === undefined) continue;
      const [low, high] = rangeOf(parts.rest);
      if (!isAtMost(0, low)) continue;
      if (isAtMost(high, dim.sub(factor, 1))) return this.quotient(parts.multiples, remaining);
      if (remaining === 1 && parts.rest !== dividend) {
        return this.sum([parts.multiples, this.quotient(parts.rest, divisor)].map((part) => [part, 1]));
      }
    }
    return this.#intern({ op: 'div', kind: 'index', args: [dividend, this.size(divisor)] });
  }

  load(memory: Memory, kind: StorageKind, offset: Expression): Expression {
    const [position, tensor] = [dimOf(offset), memory.constant];
    if (typeof position === 'number' && tensor && storageKind(tensor.kind) === kind && !kind.endsWith('float16')) {
      return this.literal(kind, tensor.data[position] ?? castFunction('int32', kind)(0));
    }
    if (!this.#memoryIds.has(memory)) this.#memoryIds.set(memory, this.#memoryIds.size);
    return this.#intern({ op: 'load', kind, args: [offset], memory }, String(this.#memoryIds.get(memory)));
  }

  check(place: string, args: readonly Expression[]): Expression {
    const [value, size] = args;
    const known = this.#asIndex(value);
    if (known) {
      const isInside = isAtMost(0, rangeOf(known)[0]) && isAtMost(1, rangeOf(this.difference(size, known))[0]);
      if (isInside) return known;
    }
    return this.#intern({ op: 'check', kind: 'index', args, place }, place);
  }

  fold(accumulator: Variable, counters: readonly Variable[], args: readonly Expression[]): Expression {
    if (counters.length === 0) return this.substitute(args[1], new Map([[accumulator, args[0]]]));
    const bound = [accumulator, ...counters];
    const free = new Set([...freeIn(args)].filter((variable) => !bound.includes(variable)));
    const detail = bound.map((variable) => variable.id).join();
    return this.#intern({ op: 'fold', kind: accumulator.kind, args, accumulator, counters }, detail, free);
  }

  apply(op: Operator, kind: ScalarKind, args: readonly Expression[]): Expression {
    const isIndexArithmetic = args[0].kind === 'index' && op !== 'cast';
    const simpler = isIndexArithmetic ? this.#simplifyIndex(op, args[0], args[1]) : this.#simplify(op, kind, args);
    return simpler ?? this.#intern({ op, kind, args });
  }

  /** The same operation on other arguments. */
  withArgs(node: Expression, args: readonly Expression[]): Expression {
    let same = 0;
    while (same < args.length && args[same] === node.args[same]) same++;
    if (same === args.length) return node;
    switch (node.op) {
      case 'affine':
        return this.sum(
          args.map((arg, position) => [arg, node.coefficients[position]]),
          node.constant,
        );
      case 'load':
        return this.load(node.memory, node.kind as StorageKind, args[0]);
      case 'check':
        return this.check(node.place, args);
      case 'fold':
        return this.fold(node.accumulator, node.counters, args);
      default:
        return this.apply(node.op as Operator, node.kind, args);
    }
  }

  /**
   * Rebuilds an expression from the leaves up. `replace` sees each node once, with its arguments already replaced.
   * Nodes that `enter` refuses stay as they are.
   */
  rewrite(
    root: Expression,
    replace: (node: Expression) => Expression | undefined,
    enter: (node: Expression) => boolean = () => true,
  ): Expression {
    const done = new Map<Expression, Expression>();
    const visit = (node: Expression): Expression => {
      let result = enter(node) ? done.get(node) : node;
      if (result === undefined) {
        // The side of a select that is no longer taken may be most of a long concatenation.
        const condition = node.op === 'select' ? visit(node.args[0]) : undefined;
        if (condition?.op === 'literal') return visit(node.args[condition.value ? 1 : 2]);
        const rebuilt = this.withArgs(node, node.args.map(visit));
        result = replace(rebuilt) ?? rebuilt;
        done.set(node, result);
      }
      return result;
    };
    return visit(root);
  }

  /** Replaces whole subexpressions, outermost first. */
  replace(root: Expression, replacements: ReadonlyMap<Expression, Expression>): Expression {
    const done = new Map(replacements);
    const visit = (node: Expression): Expression => {
      if (!done.has(node)) done.set(node, this.withArgs(node, node.args.map(visit)));
      return done.get(node) as Expression;
    };
    return visit(root);
  }

  /** No replacement may mention a variable that is replaced. */
  substitute(root: Expression, replacements: ReadonlyMap<Variable, Expression>): Expression {
    const variables = new Set(replacements.keys());
    return this.rewrite(
      root,
      (node) => replacements.get(node as Variable),
      (node) => dependsOnAny(node, variables),
    );
  }

  /** Writes an index as `multiples * factor + rest`. */
  #multiplesAndRest(node: Expression, factor: Dim): { multiples: Expression; rest: Expression } {
    const { terms, constant } = sumOf(node);
    const [multiples, rest]: Term[][] = [[], []];
    for (const [term, coefficient] of terms) {
      const quotient = exactQuotient(coefficient, factor);
      (quotient === undefined ? rest : multiples).push([term, quotient ?? coefficient]);
    }
    const [low = 0] = rangeOfSum(rest, constant);
    const isStatic = typeof low === 'number' && typeof factor === 'number';
    const whole = isStatic ? Math.floor(low / factor) : (exactQuotient(low, factor) ?? 0);
    return { multiples: this.sum(multiples, whole), rest: this.sum(rest, dim.sub(constant, dim.mul(whole, factor))) };
  }

  #simplifyIndex(op: Operator, left: Expression, right: Expression): Expression | undefined {
    if (op === 'neg') return this.sum([[left, -1]]);
    if (op === 'abs') return this.apply('max', 'index', [left, this.sum([[left, -1]])]);
    if (op === 'add') return this.sum([left, right].map((side) => [side, 1]));
    if (op === 'sub') return this.difference(left, right);
    if (right === undefined) return undefined;
    const [leftSize, rightSize] = [dimOf(left), dimOf(right)];
    if (op === 'mul' && rightSize !== undefined) return this.sum([[left, rightSize]]);
    if (op === 'mul' && leftSize !== undefined) return this.sum([[right, leftSize]]);
    if (op === 'lt' || op === 'le') return this.#isNonNegative(this.difference(right, left, op === 'lt' ? -1 : 0));
    if (typeof leftSize === 'number' && typeof rightSize === 'number') {
      const value = binaryFunction(op as BinaryOp, 'index')(leftSize, rightSize);
      return this.literal(op === 'eq' || op === 'ne' ? 'bool' : 'index', value);
    }
    if (op === 'min' || op === 'max') {
      const [low, high] = rangeOf(this.difference(right, left));
      if (isAtMost(0, low)) return op === 'min' ? left : right;
      if (isAtMost(high, 0)) return op === 'min' ? right : left;
    }
    const isDivision = (op === 'div' || op === 'rem') && rightSize !== undefined && rightSize !== 0;
    if (!isDivision || !isAtMost(0, rightSize) || !isAtMost(0, rangeOf(left)[0])) return undefined;
    const quotient = this.quotient(left, rightSize);
    return op === 'div' ? quotient : this.difference(left, this.sum([[quotient, rightSize]]));
  }

  /** Every ordering of indices takes the form `0 <= index`. */
  #isNonNegative(node: Expression): Expression {
    const [low, high] = rangeOf(node);
    if (isAtMost(0, low)) return this.literal('bool', 1);
    if (isAtMost(high, -1)) return this.literal('bool', 0);
    return this.#intern({ op: 'le', kind: 'bool', args: [this.size(0), node] });
  }

  /** An int64 that is only a widened index, or a constant small enough to be one. */
  #asIndex(node: Expression): Expression | undefined {
    if (node.op === 'literal')
      return Math.abs(Number(node.value)) < 2 ** 30 ? this.size(Number(node.value)) : undefined;
    return node.op === 'cast' && node.args[0].kind === 'index' ? node.args[0] : undefined;
  }

  #simplify(op: Operator, kind: ScalarKind, args: readonly Expression[]): Expression | undefined {
    const [first, second, third] = args;
    if ((op === 'lt' || op === 'le') && first.kind === 'int64') {
      const [left, right] = args.map((arg) => this.#asIndex(arg));
      if (left && right) return this.apply(op, kind, [left, right]);
    }
    if (op === 'select') {
      if (first.op === 'literal') return first.value ? second : third;
      return second === third ? second : undefined;
    }
    if (op === 'cast') {
      const known = first.op === 'literal' ? first.value : dimOf(first);
      if (known !== undefined && typeof known !== 'object')
        return this.literal(kind, castFunction(first.kind, kind)(known));
      if (first.op === 'cast' && isHalfKind(kind) && first.args[0].kind === kind) return first.args[0];
      const isRoundTrip = first.op === 'cast' && first.kind === 'int64' && !isFloatKind(first.args[0].kind);
      const source = isRoundTrip && first.args[0].kind !== 'uint64' ? first.args[0] : undefined;
      return source && (source.kind === kind ? source : this.apply('cast', kind, [source]));
    }
    if (kind === 'bool' && op === 'not' && first.op === 'literal') return this.literal(kind, Number(!first.value));
    if (kind === 'bool' && (op === 'and' || op === 'or')) {
      const [fixed, other] = first.op === 'literal' ? [first, second] : [second, first];
      if (fixed.op === 'literal') return Boolean(fixed.value) === (op === 'and') ? other : fixed;
    }
    if (first.op === 'literal' && second?.op === 'literal') {
      return this.literal(kind, binaryFunction(op as BinaryOp, first.kind)(first.value, second.value));
    }
    const isByOne = (op === 'mul' || op === 'div' || op === 'pow') && second.op === 'literal' && second.value === 1;
    if (isByOne) return first;
    const isSquare = op === 'pow' && second.op === 'literal' && Number(second.value) === 2;
    if (isSquare) return this.apply('mul', kind, [first, first]);
    const isCube = op === 'pow' && second.op === 'literal' && Number(second.value) === 3;
    return isCube ? this.apply('mul', kind, [this.apply('mul', kind, [first, first]), first]) : undefined;
  }

  #intern(fields: Fields<Expression>, detail = '', free?: ReadonlySet<Variable>): Expression {
    let key = `${fields.op} ${fields.kind} ${detail} `;
    for (let position = 0; position < fields.args.length; position++) key += `,${fields.args[position].id}`;
    let node = this.#byKey.get(key);
    if (node === undefined) {
      node = Object.assign(fields, { id: this.#count++, free: free ?? freeIn(fields.args) }) as Expression;
      this.#byKey.set(key, node);
    }
    return node;
  }
}
