// Values: immutable expressions with arithmetic as methods. They belong to no place in a function:
// the builder computes each where it is first needed, once, and outside every loop it does not depend on.

import type { BinaryOperator, ComparisonOperator, Expression, Immediate, Operator, UnaryOperator } from './ir.ts';
import { simplify } from './simplify.ts';
import { isFloat, isVector, laneType, type ScalarType, type ValueType, vectorType } from './types.ts';

/** A number takes the type of the value it meets, and a scalar that meets a vector fills every lane. */
export type Operand = Value | number | bigint;

const noOperands: readonly Value[] = [];

export class Value implements Expression {
  /** The value of a scalar constant (0 or 1 for a bool), or undefined when it is only known at run time. */
  readonly known: number | undefined;
  /** For `Scopes`: the local that the value was last computed into. */
  holder: Value | undefined = undefined;

  constructor(
    readonly operator: Operator,
    readonly type: ValueType,
    readonly operands: readonly Value[] = noOperands,
    readonly immediate: Immediate = undefined,
  ) {
    this.known = operator === 'constant' ? Number(immediate) : undefined;
  }

  /** Integer arithmetic wraps. */
  add(other: Operand): Value {
    return binary('add', this, other);
  }
  sub(other: Operand): Value {
    return binary('sub', this, other);
  }
  mul(other: Operand): Value {
    return binary('mul', this, other);
  }
  /** Integers (scalars only) round towards zero, and give 0 when divided by 0. */
  div(other: Operand): Value {
    return isFloat(this.type) ? binary('div', this, other) : divideIntegers('div', this, other);
  }
  /** The integer remainder with the sign of this value; 0 for a divisor of 0. */
  rem(other: Operand): Value {
    return divideIntegers('rem', this, other);
  }
  /** For an index, the divisor is a size, and 0 counts as 1. */
  divUnsigned(other: Operand): Value {
    return divideIntegers('divUnsigned', this, other);
  }
  remUnsigned(other: Operand): Value {
    return divideIntegers('remUnsigned', this, other);
  }
  /** Division that rounds up, for sizes. A divisor below 1 counts as 1. */
  ceilDiv(other: Operand): Value {
    const divisor = coerce(other, this.type).atLeast(1);
    return binary('div', this.add(divisor).sub(1), divisor);
  }
  /** `this * factor + addend`, with one rounding for vectors where the target has the instruction. */
  fma(factor: Operand, addend: Operand): Value {
    const operands = unify(this, factor, addend);
    return operands[0].type === 'vf32' ? make('fma', 'vf32', operands) : this.mul(factor).add(addend);
  }
  /** This `vi32` plus, in each lane, the dot product of the narrow integers packed in `a` and `b`: see `DotProduct`. */
  dot(a: Value, b: Value): Value {
    return make('dot', 'vi32', unify(this.splat(), a, b));
  }
  /** Like `dot`, for two signed 16-bit integers in each lane, which every target has. */
  dotOfPairs(a: Value, b: Value): Value {
    return make('dotOfPairs', 'vi32', unify(this.splat(), a, b));
  }

  /** One instruction. A NaN in this value stays; a NaN `bound` gives either operand. */
  atLeast(bound: Operand): Value {
    return binary('atLeast', this, bound);
  }
  atMost(bound: Operand): Value {
    return binary('atMost', this, bound);
  }
  /** NaN if either operand is. As cheap as `atLeast` for integers and for a constant `other`. */
  max(other: Operand): Value {
    return keepNaN(lift(other, this.type), this.atLeast(other));
  }
  min(other: Operand): Value {
    return keepNaN(lift(other, this.type), this.atMost(other));
  }

  neg(): Value {
    return isFloat(this.type) ? unary('neg', this) : constant(this.type, 0).sub(this);
  }
  abs(): Value {
    return isFloat(this.type) ? unary('abs', this) : this.atLeast(this.neg());
  }
  sqrt(): Value {
    return unary('sqrt', this);
  }
  floor(): Value {
    return unary('floor', this);
  }
  ceil(): Value {
    return unary('ceil', this);
  }
  trunc(): Value {
    return unary('trunc', this);
  }
  /** Rounds halves to even. */
  nearest(): Value {
    return unary('nearest', this);
  }

  /** Bitwise on integers, logical on bools. */
  and(other: Operand): Value {
    return binary('and', this, other);
  }
  or(other: Operand): Value {
    return binary('or', this, other);
  }
  xor(other: Operand): Value {
    return binary('xor', this, other);
  }
  not(): Value {
    return unary('not', this);
  }
  /** The count is a scalar of the lane's type, taken modulo its width. */
  shl(count: Operand): Value {
    return shift('shl', this, count);
  }
  shr(count: Operand): Value {
    return shift('shr', this, count);
  }
  shrUnsigned(count: Operand): Value {
    return shift('shrUnsigned', this, count);
  }

  eq(other: Operand): Value {
    return compare('eq', this, other);
  }
  ne(other: Operand): Value {
    return compare('ne', this, other);
  }
  lt(other: Operand): Value {
    return compare('lt', this, other);
  }
  le(other: Operand): Value {
    return compare('le', this, other);
  }
  gt(other: Operand): Value {
    return compare('lt', other, this);
  }
  ge(other: Operand): Value {
    return compare('le', other, this);
  }
  /** Also the one-comparison test for `0 <= this && this < other`. */
  ltUnsigned(other: Operand): Value {
    return compare('ltUnsigned', this, other);
  }
  leUnsigned(other: Operand): Value {
    return compare('leUnsigned', this, other);
  }
  /** Chooses by this bool, lane by lane for a `vbool`. Both sides are computed; two plain numbers are indices. */
  select(whenTrue: Operand, whenFalse: Operand): Value {
    if (laneType(this.type) !== 'bool') throw new Error(`The condition of a select is ${this.type}, not a bool.`);
    const sides = unify(whenTrue, whenFalse);
    const type = isVector(this.type) ? vectorType(sides[0].type) : sides[0].type;
    return make('select', type, [this, coerce(sides[0], type), coerce(sides[1], type)]);
  }

  /**
   * Converts each lane. Floats round towards zero and saturate, with NaN as 0; integers wrap;
   * a bool is 0 or 1, and everything but 0 is true.
   */
  to(type: ScalarType): Value {
    return convert('convert', this, type);
  }
  /** Like `to`, with the integer side (the source, if both are integers) taken as unsigned. */
  toUnsigned(type: ScalarType): Value {
    return convert('convertUnsigned', this, type);
  }
  /** The same bits as another type of the same width. */
  bitcast(type: 'f32' | 'i32' | 'f64' | 'i64'): Value {
    if (laneType(this.type) === type) return this;
    return make('bitcast', isVector(this.type) ? vectorType(type) : type, [this]);
  }

  /** This scalar in every lane. A vector stays as it is. */
  splat(): Value {
    if (this.type === 'bool') return this.to('i32').splat().ne(0);
    return isVector(this.type) ? this : make('splat', vectorType(this.type), [this]);
  }
  lane(lane: number): Value {
    if (this.type === 'vbool') return this.to('i32').lane(lane).ne(0);
    return make('lane', laneType(this.type), [this], lane);
  }
  withLane(lane: number, scalar: Operand): Value {
    return make('withLane', this.type, [this, lift(scalar, laneType(this.type))], lane);
  }
  /** Lane `n` of the result is lane `places[n]` of this vector followed by `other`. */
  shuffle(other: Value, places: readonly number[]): Value {
    return make('shuffle', this.type, unify(this, other), places);
  }
  /** Whether any lane of this `vbool` is true. A scalar bool stays as it is. */
  anyLane(): Value {
    return isVector(this.type) ? make('anyLane', 'bool', [this]) : this;
  }
}

/** A constant, in every lane if the type is a vector. */
export function constant(type: ValueType, value: number | bigint): Value {
  if (isVector(type)) return constant(laneType(type), value).splat();
  return new Value('constant', type, noOperands, representable(type, value));
}

/** A size or position, whether static or not, as a value of type `index`. */
export function index(value: Operand): Value {
  return value instanceof Value ? value.to('index') : constant('index', value);
}

/** The `vi32` 0, 1, 2, ... */
export const laneNumbers: Value = new Value('laneNumbers', 'vi32');

/** A `vi32` whose bytes are the lanes of up to four others, in order, each saturated to a signed or unsigned byte. */
export function packBytes(vectors: readonly Value[], kind: 'i8' | 'u8'): Value {
  // With two vectors, both halves are then the same, and are narrowed once.
  const four = [0, 1, 2, 3].map((place) => coerce(vectors[place % vectors.length], 'vi32'));
  return make(kind === 'i8' ? 'packSigned' : 'packUnsigned', 'vi32', four);
}

/** Gives a plain number the lane type of `type`. A value stays as it is. */
export function lift(operand: Operand, type: ValueType): Value {
  return operand instanceof Value ? operand : constant(laneType(type), operand);
}

/** An operand as exactly `type`, filling the lanes of a vector if need be. */
export function coerce(operand: Operand, type: ValueType): Value {
  if (operand instanceof Value && operand.type === type) return operand;
  const value = isVector(type) ? lift(operand, type).splat() : lift(operand, type);
  if (value.type !== type) throw new Error(`The loop IR expected ${type} but got ${value.type}.`);
  return value;
}

function representable(type: ScalarType, value: number | bigint): number | bigint {
  if (type === 'index' && Number.isSafeInteger(value)) return Number(value) + 0;
  if (type === 'f32') return Math.fround(Number(value));
  if (type === 'f64') return Number(value);
  if (type === 'bool') return Number(value) === 0 ? 0 : 1;
  const wrapped = BigInt.asIntN(type === 'i32' ? 32 : 64, BigInt(value));
  return type === 'i64' ? wrapped : Number(wrapped);
}

function make(operator: Operator, type: ValueType, operands: readonly Value[], immediate?: Immediate): Value {
  const value = new Value(operator, type, operands, immediate);
  const simpler = simplify(value);
  return simpler === undefined ? value : coerce(simpler, type);
}

/** The type of a value, unless that is a scalar's and `other` is a vector. */
function widerType(type: ValueType | undefined, other: Operand): ValueType | undefined {
  return other instanceof Value && (type === undefined || isVector(other.type)) ? other.type : type;
}

function unify(first: Operand, second: Operand, third?: Operand): Value[] {
  const type = widerType(widerType(widerType(undefined, first), second), third ?? 0) ?? 'index';
  if (third === undefined) return [coerce(first, type), coerce(second, type)];
  return [coerce(first, type), coerce(second, type), coerce(third, type)];
}

function unary(operator: UnaryOperator, operand: Value): Value {
  if (isFloat(operand.type) === (operator === 'not')) throw new Error(`There is no ${operator} of ${operand.type}.`);
  return make(operator, operand.type, [operand]);
}

function binary(operator: BinaryOperator, left: Operand, right: Operand): Value {
  const operands = unify(left, right);
  return make(operator, operands[0].type, operands);
}

function shift(operator: BinaryOperator, value: Value, count: Operand): Value {
  return make(operator, value.type, [value, coerce(count, laneType(value.type))]);
}

function compare(operator: ComparisonOperator, left: Operand, right: Operand): Value {
  const operands = unify(left, right);
  if (laneType(operands[0].type) === 'bool') return compare(operator, operands[0].to('i32'), operands[1].to('i32'));
  return make(operator, isVector(operands[0].type) ? 'vbool' : 'bool', operands);
}

function keepNaN(operand: Value, result: Value): Value {
  if (!isFloat(result.type)) return result;
  const isMissing = operand.ne(operand);
  if (!isVector(operand.type) || operand.operator === 'splat') return isMissing.select(operand, result);
  // A true lane has all its bits set, which is a NaN. That takes one instruction, where a select may take three.
  return result.bitcast('i32').or(isMissing.bitcast('i32')).bitcast('f32');
}

/** Divides by 1 in place of the divisors that trap (0, and -1 when signed), then corrects the result. */
function divideIntegers(operator: BinaryOperator, left: Value, right: Operand): Value {
  const operands = unify(left, right);
  const dividend = operands[0];
  const divisor = operands[1];
  if (isVector(dividend.type) || isFloat(dividend.type))
    throw new Error(`There is no ${operator} of ${dividend.type}.`);
  if ((divisor.known ?? 0) > 0) return make(operator, dividend.type, operands);
  const isSigned = operator === 'div' || operator === 'rem';
  if (!isSigned && dividend.type === 'index') return binary(operator, dividend, divisor.atLeast(1));
  const isZero = divisor.eq(0);
  const traps = isSigned ? isZero.or(divisor.eq(-1)) : isZero;
  const result = binary(operator, dividend, traps.select(1, divisor));
  return operator === 'div' || operator === 'divUnsigned' ? traps.select(dividend.mul(divisor), result) : result;
}

function convert(operator: 'convert' | 'convertUnsigned', value: Value, type: ScalarType): Value {
  const from = laneType(value.type);
  if (from === type) return value;
  if (type === 'bool') return value.ne(0);
  if (from === 'bool') return value.select(constant(type, 1), constant(type, 0));
  return make(operator, isVector(value.type) ? vectorType(type) : type, [value]);
}
