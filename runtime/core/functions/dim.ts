// Arithmetic and comparisons on dimensions. Each gives a plain number or boolean whenever it can tell the answer.
import { toCondition } from '../symbolic/conditions.ts';
import {
  applyAtom,
  atomOf,
  boundsOf,
  type Dim,
  divideTerms,
  fromTerms,
  multiplyTerms,
  type SymbolicDim,
  sameDim,
  type Term,
  termsOf,
} from '../symbolic/polynomial.ts';

/** A truth that may depend on symbols. A symbolic one evaluates to 0 or 1. */
export type Condition = boolean | SymbolicDim;

function sumOfTerms(left: Dim, right: Dim): Dim {
  return fromTerms(termsOf(left).concat(termsOf(right)));
}

export function add(left: Dim, right: Dim): Dim {
  if (typeof left === 'number') return typeof right === 'number' ? left + right : add(right, left);
  return right === 0 ? left : left.remember('add', right, sumOfTerms);
}

function productOfTerms(left: Dim, right: Dim): Dim {
  const products: Term[] = [];
  for (const a of termsOf(left)) for (const b of termsOf(right)) products.push(multiplyTerms(a, b));
  return fromTerms(products);
}

export function mul(left: Dim, right: Dim): Dim {
  if (typeof left === 'number') return typeof right === 'number' ? left * right + 0 : mul(right, left);
  return right === 1 ? left : left.remember('mul', right, productOfTerms);
}

export function neg(value: Dim): Dim {
  return mul(value, -1);
}

export function sub(left: Dim, right: Dim): Dim {
  return sameDim(left, right) ? 0 : add(left, neg(right));
}

function exactQuotient(dividend: Dim, divisor: SymbolicDim): Dim | undefined {
  const quotient: Term[] = [];
  for (let rest = dividend; rest !== 0; ) {
    const term = divideTerms(termsOf(rest)[0], divisor.terms[0]);
    if (term === undefined) return undefined;
    quotient.push(term);
    rest = sub(rest, mul(fromTerms([term]), divisor));
  }
  return fromTerms(quotient);
}

function greatestCommonDivisor(left: number, right: number): number {
  return right === 0 ? Math.abs(left) : greatestCommonDivisor(right, left % right);
}

function floorDivByConstant(dividend: SymbolicDim, divisor: number): Dim {
  const whole = dividend.terms.map(({ coefficient, factors }) => {
    const divides = factors.length === 0 || coefficient % divisor === 0;
    return { coefficient: divides ? Math.floor(coefficient / divisor) : 0, factors };
  });
  const quotient = fromTerms(whole);
  const rest = sub(dividend, mul(quotient, divisor));
  if (typeof rest === 'number') return quotient;

  const varying = rest.terms.filter((term) => term.factors.length > 0);
  const constant = sub(rest, fromTerms(varying)) as number;
  const common = varying.reduce((factor, term) => greatestCommonDivisor(factor, term.coefficient), divisor);
  const reduced = fromTerms(
    varying.map(({ coefficient, factors }) => ({ coefficient: coefficient / common, factors })),
  );
  const [offset, denominator] = [Math.floor(constant / common), divisor / common];

  // A chain of strided windows stays one division.
  const inner = atomOf(reduced);
  if (inner?.op === 'floorDiv' && typeof inner.args[1] === 'number') {
    return add(quotient, floorDiv(add(inner.args[0], offset * inner.args[1]), denominator * inner.args[1]));
  }
  const numerator = add(reduced, offset);
  const [low, high] = boundsOf(numerator).map((bound) => Math.floor(bound / denominator));
  return add(quotient, low === high ? low : applyAtom('floorDiv', [numerator, denominator], [low, high]));
}

/** Division that rounds down. A symbolic divisor is taken not to be zero. */
export function floorDiv(dividend: Dim, divisor: Dim): Dim {
  if (typeof divisor !== 'number') {
    const isNonNegative = boundsOf(dividend)[0] >= 0 && boundsOf(divisor)[0] >= 0;
    return (
      exactQuotient(dividend, divisor) ??
      applyAtom('floorDiv', [dividend, divisor], [isNonNegative ? 0 : -Infinity, Infinity])
    );
  }
  if (divisor === 0) return 0;
  if (divisor < 0) return floorDiv(neg(dividend), -divisor);
  if (typeof dividend === 'number') return Math.floor(dividend / divisor);
  return dividend.remember('floorDiv', divisor, floorDivByConstant);
}

/** Division by a positive divisor that rounds up. */
export function ceilDiv(dividend: Dim, divisor: Dim): Dim {
  return floorDiv(add(dividend, sub(divisor, 1)), divisor);
}

/** The remainder of `floorDiv`, which has the divisor's sign. */
export function mod(dividend: Dim, divisor: Dim): Dim {
  return sub(dividend, mul(floorDiv(dividend, divisor), divisor));
}

function extreme(op: 'min' | 'max', left: Dim, right: Dim): Dim {
  if (le(left, right) === true) return op === 'min' ? left : right;
  if (le(right, left) === true) return op === 'min' ? right : left;
  const [a, b] = [boundsOf(left), boundsOf(right)];
  const args = String(left) < String(right) ? [left, right] : [right, left];
  return applyAtom(op, args, [Math[op](a[0], b[0]), Math[op](a[1], b[1])]);
}

export function min(left: Dim, right: Dim): Dim {
  if (typeof left === 'number') return typeof right === 'number' ? Math.min(left, right) : min(right, left);
  return left.remember('min', right, () => extreme('min', left, right));
}

export function max(left: Dim, right: Dim): Dim {
  if (typeof left === 'number') return typeof right === 'number' ? Math.max(left, right) : max(right, left);
  return left.remember('max', right, () => extreme('max', left, right));
}

export function eq(left: Dim, right: Dim): Condition {
  if (sameDim(left, right)) return true;
  if (typeof left === 'number' && typeof right === 'number') return false;
  const difference = sub(left, right);
  const [low, high] = boundsOf(difference);
  if (low > 0 || high < 0) return false;
  return applyAtom('isZero', [termsOf(difference)[0].coefficient < 0 ? neg(difference) : difference], [0, 1]);
}

/** Whether `left <= right` follows from one of them being a minimum or maximum. */
function isOrderedByExtreme(left: Dim, right: Dim): boolean {
  const [low, high] = [atomOf(left), atomOf(right)];
  if (low?.op === 'min' && low.args.some((arg) => le(arg, right) === true)) return true;
  return high?.op === 'max' && high.args.some((arg) => le(left, arg) === true);
}

export function le(left: Dim, right: Dim): Condition {
  if (typeof left === 'number' && typeof right === 'number') return left <= right;
  if (boundsOf(left)[1] <= boundsOf(right)[0]) return true;
  const difference = sub(right, left);
  const [low, high] = boundsOf(difference);
  if (low >= 0 || isOrderedByExtreme(left, right)) return true;
  if (high < 0 || typeof difference === 'number') return false;
  return toCondition(difference.remember('ge', 0, () => applyAtom('nonNegative', [difference], [0, 1])));
}

export function lt(left: Dim, right: Dim): Condition {
  return le(add(left, 1), right);
}

export function ge(left: Dim, right: Dim): Condition {
  return le(right, left);
}

export function gt(left: Dim, right: Dim): Condition {
  return lt(right, left);
}

export function ne(left: Dim, right: Dim): Condition {
  return not(eq(left, right));
}

export function not(condition: Condition): Condition {
  return typeof condition === 'boolean' ? !condition : toCondition(sub(1, condition));
}

export function and(left: Condition, right: Condition): Condition {
  if (typeof left === 'boolean') return left && right;
  if (typeof right === 'boolean') return right && left;
  return sameDim(left, right) ? left : toCondition(min(left, right));
}

export function or(left: Condition, right: Condition): Condition {
  if (typeof left === 'boolean') return left || right;
  if (typeof right === 'boolean') return right || left;
  return toCondition(max(left, right));
}

export function select(condition: Condition, whenTrue: Dim, whenFalse: Dim): Dim {
  if (typeof condition === 'boolean') return condition ? whenTrue : whenFalse;
  return add(whenFalse, mul(condition, sub(whenTrue, whenFalse)));
}
