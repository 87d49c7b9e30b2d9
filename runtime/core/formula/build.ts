// Builds well-typed formulas: promotes mixed kinds, gives plain numbers a kind, and folds constants.
import { bytesPerElement, isFloatKind } from '../element-kind.ts';
import { isHalfKind } from '../half.ts';
import { SymbolicDim } from '../symbolic/polynomial.ts';
import type { BinaryOp, Formula, Literal, Scalar, ScalarKind, UnaryOp } from './formula.ts';
import { binaryFunction, castFunction, isComparison, type Primitive, unaryFunction } from './primitives.ts';

export function literal(kind: ScalarKind, value: Primitive, weak = false): Literal {
  return { op: 'literal', kind, value, weak, args: [] };
}

export function toFormula(scalar: Scalar): Formula {
  if (typeof scalar === 'number') return literal('float64', scalar, true);
  if (typeof scalar === 'bigint') return literal('int64', scalar);
  if (typeof scalar === 'boolean') return literal('bool', Number(scalar));
  return scalar instanceof SymbolicDim ? { op: 'size', kind: 'index', dim: scalar, args: [] } : scalar;
}

export function convert(scalar: Scalar, kind: ScalarKind): Formula {
  const formula = toFormula(scalar);
  if (formula.op === 'literal') {
    // The start of a maximum, which for truth values is false.
    if (formula.weak && kind === 'bool' && formula.value === -Infinity) return literal(kind, 0);
    return literal(kind, castFunction(formula.kind, kind)(formula.value));
  }
  if (formula.weak) {
    const [condition, whenTrue, whenFalse] = formula.args;
    return { op: 'select', kind, args: [condition, convert(whenTrue, kind), convert(whenFalse, kind)] };
  }
  if (formula.kind === kind) return formula;
  // Backends convert the 16-bit floats only to and from float32.
  const isIndirect =
    (isHalfKind(kind) && formula.kind !== 'float32') || (isHalfKind(formula.kind) && kind !== 'float32');
  return { op: 'cast', kind, args: [isIndirect ? convert(formula, 'float32') : formula] };
}

function hasFraction(weak: Formula): boolean {
  if (weak.op !== 'literal') return weak.args.slice(1).some(hasFraction);
  return Math.abs(weak.value as number) !== Infinity && !Number.isInteger(weak.value);
}

/** The kind in which arithmetic on `kind` is done. */
export function arithmeticKind(kind: ScalarKind): ScalarKind {
  return isHalfKind(kind) ? 'float32' : kind;
}

function floatKindFor(kind: ScalarKind): ScalarKind {
  if (isFloatKind(kind)) return arithmeticKind(kind);
  return kind === 'index' || kind === 'bool' ? 'float32' : 'float64';
}

function commonKind(left: Formula, right: Formula): ScalarKind {
  if (left.weak || right.weak) {
    const [weak, other] = left.weak ? [left, right] : [right, left];
    if (hasFraction(weak)) return floatKindFor(other.kind);
    const outgrowsBool = weak.op === 'literal' && Number.isFinite(weak.value) && weak.value !== 0 && weak.value !== 1;
    return other.kind === 'bool' && outgrowsBool ? 'int32' : arithmeticKind(other.kind);
  }
  const [a, b] = [arithmeticKind(left.kind), arithmeticKind(right.kind)];
  if (a === b || b === 'bool') return a;
  if (a === 'bool') return b;
  if (isFloatKind(a) !== isFloatKind(b)) return isFloatKind(a) ? a : b;
  if (a === 'index' || b === 'index') return 'int64';
  return bytesPerElement(a) >= bytesPerElement(b) ? a : b;
}

export function unary(op: UnaryOp, scalar: Scalar): Formula {
  const given = toFormula(scalar);
  const kind = arithmeticKind(given.kind);
  if (given.op === 'literal') return literal(kind, unaryFunction(op, kind)(given.value), given.weak);
  return { op, kind, args: [convert(given, kind)] };
}

/** A function that is defined on floats; an integer argument is converted. */
export function floatFunction(op: UnaryOp, scalar: Scalar): Formula {
  const formula = toFormula(scalar);
  return unary(op, formula.weak ? formula : convert(formula, floatKindFor(formula.kind)));
}

/** A rounding, which leaves integers alone. */
export function rounding(op: UnaryOp, scalar: Scalar): Formula {
  const formula = toFormula(scalar);
  return isFloatKind(formula.kind) ? unary(op, formula) : formula;
}

/** Drops the additions of 0 and multiplications by 1 that rank-generic index arithmetic is full of. */
function simplifyIndex(op: BinaryOp, left: Formula, right: Formula): Formula | undefined {
  const [a, b] = [left, right].map((side) => (side.op === 'literal' ? side.value : undefined));
  if ((op === 'add' || op === 'sub') && b === 0) return left;
  if ((op === 'mul' || op === 'div') && b === 1) return left;
  if ((op === 'add' && a === 0) || (op === 'mul' && a === 1)) return right;
  return op === 'rem' && b === 1 ? literal('index', 0) : undefined;
}

export function binary(op: BinaryOp, leftScalar: Scalar, rightScalar: Scalar): Formula {
  const [a, b] = [toFormula(leftScalar), toFormula(rightScalar)];
  const operandKind = commonKind(a, b);
  const [left, right] = [convert(a, operandKind), convert(b, operandKind)];
  const kind = isComparison(op) ? 'bool' : operandKind;
  if (left.op === 'literal' && right.op === 'literal') {
    const value = binaryFunction(op, operandKind)(left.value, right.value);
    return literal(kind, value, Boolean(a.weak && b.weak) && kind !== 'bool');
  }
  return (kind === 'index' ? simplifyIndex(op, left, right) : undefined) ?? { op, kind, args: [left, right] };
}

export function choose(condition: Scalar, whenTrue: Scalar, whenFalse: Scalar): Formula {
  const test = convert(condition, 'bool');
  const branches = [toFormula(whenTrue), toFormula(whenFalse)];
  if (branches.every((branch) => branch.weak)) {
    if (test.op === 'literal') return branches[test.value ? 0 : 1];
    return { op: 'select', kind: 'float64', weak: true, args: [test, ...branches] };
  }
  const kind = commonKind(branches[0], branches[1]);
  const [yes, no] = branches.map((branch) => convert(branch, kind));
  if (test.op === 'literal') return test.value ? yes : no;
  return { op: 'select', kind, args: [test, yes, no] };
}

/** Picks one of `count` items in few tests. `isBefore(n)` says whether the wanted one comes before item `n`. */
export function bisect(
  count: number,
  isBefore: (position: number) => Scalar,
  item: (position: number) => Scalar,
): Formula {
  const among = (first: number, end: number): Scalar => {
    const middle = (first + end) >> 1;
    return end - first > 1 ? choose(isBefore(middle), among(first, middle), among(middle, end)) : item(first);
  };
  return toFormula(count === 0 ? 0 : among(0, count));
}
