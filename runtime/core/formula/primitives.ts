// What each primitive of a formula computes, in plain JavaScript. Every backend must agree with this file.
import { bytesPerElement, integerRange, isBigIntKind, isFloatKind, storageArray } from '../element-kind.ts';
import { decodeHalf, encodeHalf, isHalfKind, roundToEven } from '../half.ts';
import type { BinaryOp, Comparison, ScalarKind, UnaryOp } from './formula.ts';

/** A bigint for the 64-bit integer kinds, otherwise a number. A 16-bit float is its value, not its bits. */
export type Primitive = number | bigint;
export type UnaryFunction = (value: Primitive) => Primitive;
export type BinaryFunction = (left: Primitive, right: Primitive) => Primitive;

/** The error function, from the series 2/sqrt(pi) * exp(-x^2) * sum(2^n x^(2n+1) / (2n+1)!!), which never cancels. */
function erf(x: number): number {
  if (Math.abs(x) > 6) return Math.sign(x);
  let sum = x;
  for (let term = x, odd = 3; Math.abs(term) > 1e-17 * Math.abs(sum); odd += 2) {
    term *= (2 * x * x) / odd;
    sum += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

const FLOAT_UNARY: Partial<Record<UnaryOp, (x: number) => number>> = {
  neg: (x) => -x,
  rsqrt: (x) => 1 / Math.sqrt(x),
  sigmoid: (x) => (x < 0 ? Math.exp(x) / (1 + Math.exp(x)) : 1 / (1 + Math.exp(-x))),
  roundEven: roundToEven,
  erf,
};

const FLOAT_BINARY: Partial<Record<BinaryOp, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  rem: (a, b) => a % b,
  // As in IEEE 754, and unlike JavaScript, 1 to any power and -1 to an infinite one are 1.
  pow: (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b),
  // Both give NaN for a NaN. Which of two zeros they give is left to the backend.
  min: Math.min,
  max: Math.max,
};

/** Exact on numbers for indices and for kinds of up to 32 bits, before wrapping. Division by zero gives 0. */
const SMALL_INTEGER_BINARY: Partial<Record<BinaryOp, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  div: (a, b) => (b === 0 ? 0 : Math.trunc(a / b) + 0),
  rem: (a, b) => (b === 0 ? 0 : (a % b) + 0),
  min: Math.min,
  max: Math.max,
};

/** Right only in the low 32 bits, which is too few for an index. */
const WORD_BINARY: Partial<Record<BinaryOp, (a: number, b: number) => number>> = {
  ...SMALL_INTEGER_BINARY,
  mul: Math.imul,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
};

/** Wraps like repeated multiplication. A negative exponent truncates the true quotient. */
function integerPower(base: bigint, exponent: bigint): bigint {
  if (exponent < 0n) return base === 1n || base === -1n ? base ** (exponent & 1n) : 0n;
  let power = 1n;
  for (let square = base, rest = exponent; rest > 0n; rest >>= 1n) {
    if (rest & 1n) power = BigInt.asUintN(64, power * square);
    square = BigInt.asUintN(64, square * square);
  }
  return power;
}

/** A count that is negative, or not below the kind's width, shifts every bit out. */
function shiftCount(count: bigint): bigint {
  return count < 0n || count > 64n ? 64n : count;
}

const INTEGER_BINARY: Record<Exclude<BinaryOp, Comparison>, (a: bigint, b: bigint) => bigint> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => (b === 0n ? 0n : a / b),
  rem: (a, b) => (b === 0n ? 0n : a % b),
  pow: integerPower,
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b) => a << shiftCount(b),
  shr: (a, b) => a >> shiftCount(b),
};

const COMPARISONS: Record<Comparison, BinaryFunction> = {
  lt: (a, b) => (a < b ? 1 : 0),
  le: (a, b) => (a <= b ? 1 : 0),
  eq: (a, b) => (a === b ? 1 : 0),
  ne: (a, b) => (a !== b ? 1 : 0),
};

export function isComparison(op: string): op is Comparison {
  return Object.hasOwn(COMPARISONS, op);
}

function bitWidth(kind: ScalarKind): number {
  return kind === 'index' ? 64 : bytesPerElement(kind) * 8;
}

/** Brings an exact integer into an integer kind, modulo its range. */
function wrapper(kind: ScalarKind): UnaryFunction {
  if (kind === 'index') return Number;
  if (kind === 'bool') return (value) => (value ? 1 : 0);
  const bits = bitWidth(kind);
  const wrapBig = kind.startsWith('u') ? BigInt.asUintN : BigInt.asIntN;
  if (isBigIntKind(kind)) return (value) => wrapBig(bits, BigInt(value));
  const cell = new (storageArray(kind))(1);
  return (value) => {
    cell[0] = typeof value === 'bigint' ? Number(wrapBig(bits, value)) : value;
    return cell[0];
  };
}

export function unaryFunction(op: UnaryOp, kind: ScalarKind): UnaryFunction {
  if (isFloatKind(kind)) {
    const exact = FLOAT_UNARY[op] ?? Math[op as 'abs'];
    return kind === 'float32' ? (x) => Math.fround(exact(x as number)) : (exact as UnaryFunction);
  }
  if (kind === 'bool' && op === 'not') return (x) => (x ? 0 : 1);
  const wrap = wrapper(kind);
  const bits = bitWidth(kind);
  if (op === 'clz') return (x) => wrap(x ? bits - BigInt.asUintN(bits, BigInt(x)).toString(2).length : bits);
  if (op === 'not') return (x) => wrap(~BigInt(x));
  return (x) => (x && (op === 'neg' || x < 0) ? wrap(-x) : x);
}

export function binaryFunction(op: BinaryOp, kind: ScalarKind): BinaryFunction {
  if (isComparison(op)) return COMPARISONS[op];
  if (isFloatKind(kind)) {
    const exact = FLOAT_BINARY[op] as BinaryFunction;
    return kind === 'float32' ? (a, b) => Math.fround(exact(a, b) as number) : exact;
  }
  if (kind === 'index' && op === 'mul') return (a, b) => (a as number) * (b as number) + 0;
  const wrap = wrapper(kind);
  const onNumbers = kind === 'index' ? SMALL_INTEGER_BINARY : WORD_BINARY;
  const small = isBigIntKind(kind) ? undefined : (onNumbers[op] as BinaryFunction | undefined);
  if (small !== undefined) return kind === 'index' ? small : (a, b) => wrap(small(a, b));
  const big = INTEGER_BINARY[op];
  return (a, b) => wrap(big(BigInt(a), BigInt(b)));
}

/** As a double that rounds to float32 as `x` itself does: the bits that do not fit leave a trace. */
function roundedToOdd(x: Primitive): number {
  if (typeof x !== 'bigint' || Number.isSafeInteger(Number(x))) return Number(x);
  return Number((x & 0x7ffn) === 0n ? x : (x & ~0x7ffn) | 0x800n);
}

/** To a float it rounds to nearest. From a float it truncates and saturates, with NaN as 0. Between integers it wraps. */
export function castFunction(from: ScalarKind, to: ScalarKind): UnaryFunction {
  if (to === 'bool') return (x) => (x === 0 || x === 0n ? 0 : 1);
  if (to === 'float64') return Number;
  if (to === 'float32') return (x) => Math.fround(roundedToOdd(x));
  if (isHalfKind(to)) return (x) => decodeHalf(to, encodeHalf(to, Number(x)));
  const wrap = wrapper(to);
  if (!isFloatKind(from)) return wrap;
  const [low, high] = integerRange(to === 'index' ? 'int32' : to);
  return (x) => wrap(x <= low ? low : x >= high ? high : Math.trunc(x as number) || 0);
}

/** Reads the bits of one kind as another of the same width. */
export function bitcastFunction(from: Exclude<ScalarKind, 'index'>, to: Exclude<ScalarKind, 'index'>): UnaryFunction {
  const source = new (storageArray(from))(1);
  const target = new (storageArray(to))(source.buffer, 0, 1);
  return (x) => {
    source[0] = isHalfKind(from) ? encodeHalf(from, x as number) : x;
    return isHalfKind(to) ? decodeHalf(to, target[0] as number) : target[0];
  };
}
