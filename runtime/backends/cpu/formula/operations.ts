// The primitives of formulas as loop IR, on scalars and vectors alike. They agree with core's `primitives.ts`.
import {
  type BinaryOp,
  bytesPerElement,
  encodeHalf,
  type Formula,
  integerRange,
  isFloatKind,
  isHalfKind,
  type Primitive,
  type ScalarKind,
  type StorageKind,
  type UnaryOp,
} from '../../../core/index.ts';
import {
  constant,
  type FunctionBuilder,
  isVector,
  laneType,
  type MemoryKind,
  memoryKinds,
  type ScalarType,
  type Value,
} from '../loop/index.ts';
import {
  floatFunction,
  floatPower,
  floatRemainder,
  fromHalf,
  integerPower,
  leadingZeros,
  toHalf,
} from '../math/index.ts';
import type { Expression } from './expression.ts';

export const memoryKindOf: Readonly<Record<StorageKind, MemoryKind>> = {
  float32: 'f32',
  float64: 'f64',
  float16: 'u16',
  bfloat16: 'u16',
  bool: 'u8',
  int8: 'i8',
  int16: 'i16',
  int32: 'i32',
  int64: 'i64',
  uint8: 'u8',
  uint16: 'u16',
  uint32: 'u32',
  uint64: 'u64',
};

/** A narrow integer is held in an `i32` as its exact value, and a 16-bit float as its bits. */
export function typeOf(kind: ScalarKind): ScalarType {
  return kind === 'index' || kind === 'bool' ? kind : memoryKinds[memoryKindOf[kind]].type;
}

export function literalValue(kind: ScalarKind, value: Primitive): Value {
  return constant(typeOf(kind), isHalfKind(kind) ? encodeHalf(kind, Number(value)) : value);
}

/** Vectors have no type for indices, and hold them as 32-bit integers. */
export function asLanes(value: Value): Value {
  return (value.type === 'index' ? value.to('i32') : value).splat();
}

function bitsOf(kind: ScalarKind): number {
  return kind === 'index' ? 64 : bytesPerElement(kind) * 8;
}

/** Whether the kind fills its register, and so needs the unsigned instructions. */
function isWideUnsigned(kind: ScalarKind): boolean {
  return kind === 'uint32' || kind === 'uint64';
}

/** Brings the result of 32-bit arithmetic back into a narrower kind. */
function wrap(kind: ScalarKind, value: Value): Value {
  const spare = 32 - bitsOf(kind);
  if (kind === 'bool') return value.ne(0);
  if (spare <= 0) return value;
  return kind.startsWith('int') ? value.shl(spare).shr(spare) : value.and(2 ** bitsOf(kind) - 1);
}

export function cast(from: ScalarKind, to: ScalarKind, value: Value): Value {
  if (isHalfKind(from)) return fromHalf(from, value);
  if (isHalfKind(to)) return toHalf(to, value);
  const type = to === 'index' && isVector(value.type) ? 'i32' : typeOf(to);
  if (to === 'bool' || from === 'bool') return value.to(type);
  if (!isFloatKind(from)) {
    const source = isWideUnsigned(from) ? 'toUnsigned' : 'to';
    return isFloatKind(to) ? value[source](type) : wrap(to, value[source](type));
  }
  if (to === 'index') return value.to('i32').to(type);
  if (isWideUnsigned(to)) return value.toUnsigned(type);
  if (isFloatKind(to) || bitsOf(to) >= 32) return value.to(type);
  const [low, high] = integerRange(to);
  return value.to(type).atLeast(low).atMost(high);
}

function bitcast(to: ScalarKind, value: Value): Value {
  const type = to === 'bool' ? 'i32' : (typeOf(to) as 'i32');
  return wrap(to, (laneType(value.type) === 'bool' ? value.to('i32') : value).bitcast(type));
}

function unary(builder: FunctionBuilder, op: UnaryOp, kind: ScalarKind, value: Value): Value {
  if (kind === 'bool') return op === 'not' ? value.not() : op === 'clz' ? constant('bool', 1) : value;
  switch (op) {
    case 'neg':
    case 'not':
      return wrap(kind, value[op]());
    case 'abs':
      return kind.startsWith('u') ? value : wrap(kind, value.abs());
    case 'clz':
      return kind === 'index' && !isVector(value.type)
        ? leadingZeros(value.to('i64'), 64).to('index')
        : leadingZeros(value, bitsOf(kind));
    case 'floor':
    case 'ceil':
    case 'trunc':
    case 'sqrt':
      return value[op]();
    case 'roundEven':
      return value.nearest();
    default:
      return floatFunction(builder, op, value);
  }
}

/** A count that is negative, or not below the kind's width, shifts every bit out. */
function shift(op: 'shl' | 'shr', kind: ScalarKind, value: Value, count: Value): Value {
  if (value.type === 'index') return shift(op, 'int64', value.to('i64'), count.to('i64')).to('index');
  const bits = Math.min(bitsOf(kind), laneType(value.type) === 'i32' ? 32 : 64);
  const fits = count.ltUnsigned(bits);
  if (op === 'shr' && !kind.startsWith('u')) return value.shr(fits.select(count, bits - 1));
  return fits.select(op === 'shl' ? wrap(kind, value.shl(count)) : value.shrUnsigned(count), 0);
}

function floatBinary(builder: FunctionBuilder, op: BinaryOp, left: Value, right: Value): Value {
  if (op === 'pow') return floatPower(builder, left, right);
  if (op === 'rem') return floatRemainder(builder, left, right);
  if ((op === 'min' || op === 'max') && left.known !== undefined) return right[op](left);
  // Dividing by a power of two is the same as multiplying by its inverse.
  const divisor = op === 'div' ? Math.abs(right.known ?? 0) : 0;
  if (divisor > 2 ** -100 && divisor < 2 ** 100 && 2 ** Math.round(Math.log2(divisor)) === divisor) {
    return left.mul(1 / (right.known as number));
  }
  return left[op as 'add'](right);
}

export function binary(builder: FunctionBuilder, op: BinaryOp, kind: ScalarKind, left: Value, right: Value): Value {
  if (isFloatKind(kind)) return floatBinary(builder, op, left, right);
  if (op === 'eq' || op === 'ne' || op === 'and' || op === 'or' || op === 'xor') return left[op](right);
  if (kind === 'bool') {
    const result = binary(builder, op, 'uint8', left.to('i32'), right.to('i32'));
    return result.to('bool');
  }
  const isUnsigned = isWideUnsigned(kind);
  switch (op) {
    case 'lt':
    case 'le':
      return left[isUnsigned ? (`${op}Unsigned` as const) : op](right);
    case 'min':
    case 'max':
      if (!isUnsigned) return left[op](right);
      return left.ltUnsigned(right).select(op === 'min' ? left : right, op === 'min' ? right : left);
    case 'div':
    case 'rem':
      return wrap(kind, left[isUnsigned ? (`${op}Unsigned` as const) : op](right));
    case 'pow': {
      const [base, exponent] = [left, right].map((side) => cast(kind, 'int64', side));
      return cast('int64', kind, integerPower(builder, base, exponent, kind !== 'uint64'));
    }
    case 'shl':
    case 'shr':
      return shift(op, kind, isVector(right.type) ? left.splat() : left, right);
    default:
      return wrap(kind, left[op](right));
  }
}

/** A select on the bits of wide scalars. C compilers would branch to spare a load, which is slow on random data. */
function blend(condition: Value, whenTrue: Value, whenFalse: Value): Value {
  const { type } = whenTrue;
  if (type !== 'i64' && type !== 'f64') return condition.select(whenTrue, whenFalse);
  const [taken, other] = [whenTrue, whenFalse].map((side) => side.bitcast('i64'));
  return other.xor(other.xor(taken).and(condition.to('i64').neg())).bitcast(type);
}

/** Applies the operator of `node`, which is neither a leaf, a load, a check nor a fold. */
export function operate(builder: FunctionBuilder, node: Expression | Formula, given: readonly Value[]): Value {
  const hasLanes = given.some((value) => isVector(value.type));
  const [first, second, third] = given.map((value) => (hasLanes && value.type === 'index' ? value.to('i32') : value));
  const { kind } = node.args[0];
  if (node.op === 'select') {
    const choosesLoad = node.args.slice(1).some((side) => side.op === 'load');
    return choosesLoad ? blend(first, second, third) : first.select(second, third);
  }
  if (node.op === 'cast') return cast(kind, node.kind, first);
  if (node.op === 'bitcast') return bitcast(node.kind, first);
  if (second === undefined) return unary(builder, node.op as UnaryOp, kind, first);
  return binary(builder, node.op as BinaryOp, kind, first, second);
}

/** Whether `operate` can do this node on vectors, given which of its arguments differ from lane to lane. */
export function hasVectorForm(node: Expression, isVarying: (node: Expression) => boolean): boolean {
  if (node.kind === 'float64' || node.kind === 'int64' || node.kind === 'uint64') return false;
  if (node.op === 'shl' || node.op === 'shr') return !isVarying(node.args[1]);
  if (node.op === 'div' || node.op === 'pow') return node.kind === 'float32';
  return node.op !== 'rem' && node.op !== 'check';
}
