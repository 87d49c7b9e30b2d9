// Arithmetic on the scalars of a formula: what `compute`, `reduce` and `index` expressions can call.
import { type ElementType, isFloatKind, kindOf, type StorageKind, storageKind } from '../element-kind.ts';
import { binary, bisect, choose, convert, floatFunction, rounding, toFormula, unary } from '../formula/build.ts';
import type { Formula, Scalar } from '../formula/formula.ts';

export function add(left: Scalar, right: Scalar): Formula {
  return binary('add', left, right);
}

export function sub(left: Scalar, right: Scalar): Formula {
  return binary('sub', left, right);
}

export function mul(left: Scalar, right: Scalar): Formula {
  return binary('mul', left, right);
}

/** Integers divide towards zero, and by zero give 0. */
export function div(left: Scalar, right: Scalar): Formula {
  const quotient = binary('div', left, right);
  // A float member that happens to be whole would otherwise turn this into an integer division without a word.
  if (quotient.kind === 'index') throw new TypeError('Divide coordinates with quotient(), or cast them to a float.');
  return quotient;
}

/** Division of coordinates and sizes, towards zero. */
export function quotient(left: Scalar, right: Scalar): Formula {
  const result = binary('div', left, right);
  return result.weak ? trunc(result) : result;
}

/** The remainder with the sign of `left`. */
export function rem(left: Scalar, right: Scalar): Formula {
  return binary('rem', left, right);
}

function needsFloorCorrection(remainder: Formula, divisor: Scalar): Formula {
  return and(ne(remainder, 0), ne(lt(remainder, 0), lt(divisor, 0)));
}

/** The remainder with the sign of `right`. */
export function mod(left: Scalar, right: Scalar): Formula {
  const remainder = rem(left, right);
  return select(needsFloorCorrection(remainder, right), add(remainder, right), remainder);
}

export function floorDiv(left: Scalar, right: Scalar): Formula {
  const truncated = binary('div', left, right);
  if (isFloatKind(truncated.kind)) return floor(truncated);
  return select(needsFloorCorrection(rem(left, right), right), sub(truncated, 1), truncated);
}

export function pow(left: Scalar, right: Scalar): Formula {
  return binary('pow', left, right);
}

/** NaN if either is NaN. */
export function min(left: Scalar, right: Scalar): Formula {
  return binary('min', left, right);
}

/** NaN if either is NaN. */
export function max(left: Scalar, right: Scalar): Formula {
  return binary('max', left, right);
}

/** `high` wins where the bounds cross. */
export function clamp(value: Scalar, low: Scalar, high: Scalar): Formula {
  return min(max(value, low), high);
}

export function and(left: Scalar, right: Scalar): Formula {
  return binary('and', left, right);
}

export function or(left: Scalar, right: Scalar): Formula {
  return binary('or', left, right);
}

export function xor(left: Scalar, right: Scalar): Formula {
  return binary('xor', left, right);
}

export function shl(left: Scalar, right: Scalar): Formula {
  return binary('shl', left, right);
}

/** Arithmetic for signed kinds, logical for unsigned ones. */
export function shr(left: Scalar, right: Scalar): Formula {
  return binary('shr', left, right);
}

export function eq(left: Scalar, right: Scalar): Formula {
  return binary('eq', left, right);
}

export function ne(left: Scalar, right: Scalar): Formula {
  return binary('ne', left, right);
}

export function lt(left: Scalar, right: Scalar): Formula {
  return binary('lt', left, right);
}

export function le(left: Scalar, right: Scalar): Formula {
  return binary('le', left, right);
}

export function gt(left: Scalar, right: Scalar): Formula {
  return lt(right, left);
}

export function ge(left: Scalar, right: Scalar): Formula {
  return le(right, left);
}

/** Only the chosen branch reads memory. */
export function select(condition: Scalar, whenTrue: Scalar, whenFalse: Scalar): Formula {
  return choose(condition, whenTrue, whenFalse);
}

/** What `items[position]` means when the position is only known for each element. Past the end it is the last. */
export function selectItem(items: readonly Scalar[], position: Scalar): Formula {
  return bisect(
    items.length,
    (middle) => lt(position, middle),
    (chosen) => items[chosen],
  );
}

export function all(conditions: readonly Scalar[]): Formula {
  return conditions.length === 0 ? toFormula(true) : toFormula(conditions.reduce(and));
}

export function any(conditions: readonly Scalar[]): Formula {
  return conditions.length === 0 ? toFormula(false) : toFormula(conditions.reduce(or));
}

/** Converts to the kind in which `element` is stored. */
export function cast(value: Scalar, element: ElementType): Formula {
  return convert(value, storageKind(kindOf(element)));
}

/** Reads the same bits as another kind of the same width. */
export function bitcast(value: Scalar, element: ElementType): Formula {
  const kind: StorageKind = storageKind(kindOf(element));
  const formula = toFormula(value);
  // A bool is only ever stored as 0 or 1.
  if (kind === 'bool') return cast(formula, kind);
  return formula.kind === kind ? formula : { op: 'bitcast', kind, args: [formula] };
}

export function neg(value: Scalar): Formula {
  return unary('neg', value);
}

export function abs(value: Scalar): Formula {
  return unary('abs', value);
}

/** Logical on truth values, bitwise on integers. */
export function not(value: Scalar): Formula {
  return unary('not', value);
}

/** The number of leading zero bits. */
export function clz(value: Scalar): Formula {
  return unary('clz', value);
}

export function floor(value: Scalar): Formula {
  return rounding('floor', value);
}

export function ceil(value: Scalar): Formula {
  return rounding('ceil', value);
}

export function trunc(value: Scalar): Formula {
  return rounding('trunc', value);
}

export function roundEven(value: Scalar): Formula {
  return rounding('roundEven', value);
}

export function sqrt(value: Scalar): Formula {
  return floatFunction('sqrt', value);
}

export function rsqrt(value: Scalar): Formula {
  return floatFunction('rsqrt', value);
}

export function exp(value: Scalar): Formula {
  return floatFunction('exp', value);
}

export function expm1(value: Scalar): Formula {
  return floatFunction('expm1', value);
}

export function log(value: Scalar): Formula {
  return floatFunction('log', value);
}

export function log2(value: Scalar): Formula {
  return floatFunction('log2', value);
}

export function log1p(value: Scalar): Formula {
  return floatFunction('log1p', value);
}

export function tanh(value: Scalar): Formula {
  return floatFunction('tanh', value);
}

export function erf(value: Scalar): Formula {
  return floatFunction('erf', value);
}

export function sigmoid(value: Scalar): Formula {
  return floatFunction('sigmoid', value);
}

export function sin(value: Scalar): Formula {
  return floatFunction('sin', value);
}

export function cos(value: Scalar): Formula {
  return floatFunction('cos', value);
}

export function tan(value: Scalar): Formula {
  return floatFunction('tan', value);
}

export function asin(value: Scalar): Formula {
  return floatFunction('asin', value);
}

export function acos(value: Scalar): Formula {
  return floatFunction('acos', value);
}

export function atan(value: Scalar): Formula {
  return floatFunction('atan', value);
}
