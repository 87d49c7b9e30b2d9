// Writes an expression of the loop IR as C, in terms of the prelude's types and helpers.

import { isFloat, isVector, laneType, type MemoryKind, memoryKinds, type ValueType } from '../loop/index.ts';
import type { Expression, Operator } from '../loop/ir.ts';

const renamedTypes: Partial<Record<ValueType, string>> = { index: 'iptr', bool: 'flag', vbool: 'vi32' };

export function cType(type: ValueType): string {
  return renamedTypes[type] ?? type;
}

const infixes: Partial<Record<Operator, string>> = {
  add: '+',
  sub: '-',
  mul: '*',
  div: '/',
  rem: '%',
  divUnsigned: '/',
  remUnsigned: '%',
  and: '&',
  or: '|',
  xor: '^',
  shl: '<<',
  shr: '>>',
  shrUnsigned: '>>',
  eq: '==',
  ne: '!=',
  lt: '<',
  le: '<=',
  ltUnsigned: '<',
  leUnsigned: '<=',
};

const signedOperators: readonly Operator[] = ['div', 'rem', 'shr', 'lt', 'le'];
const shifts: readonly Operator[] = ['shl', 'shr', 'shrUnsigned'];
const libraryNames: Partial<Record<Operator, string>> = {
  abs: 'fabs',
  sqrt: 'sqrt',
  floor: 'floor',
  ceil: 'ceil',
  trunc: 'trunc',
  nearest: 'rint',
};

export function cExpression(expression: Expression): string {
  const { operator, type, immediate } = expression;
  if (operator === 'local') return `v${immediate}`;
  if (operator === 'constant') return cConstant(type, immediate as number | bigint);
  const operands = expression.operands.map(cExpression);
  const [first, second, third] = operands;
  if (infixes[operator]) return cInfix(expression, first, second);
  if (libraryNames[operator] && !isVector(type)) {
    return `__builtin_${libraryNames[operator]}${type === 'f32' ? 'f' : ''}(${first})`;
  }
  switch (operator) {
    case 'neg':
      return `(-${first})`;
    case 'not':
      return type === 'bool' ? `(${first} ^ 1u)` : `(~${first})`;
    case 'select':
      if (!isVector(expression.operands[0].type)) return `(${first} ? ${second} : ${third})`;
      break;
    case 'convert':
    case 'convertUnsigned':
      return cConversion(expression, first);
    case 'bitcast':
      return isVector(type) ? `(${type})${first}` : `BITCAST(${cType(expression.operands[0].type)}, ${type}, ${first})`;
    case 'laneNumbers':
      return 'LANE_NUMBERS';
    case 'lane':
      return `(${first})[${immediate}]`;
    case 'withLane':
      return `withLane_${type}(${first}, ${second}, ${immediate})`;
    case 'shuffle':
      return `SHUFFLE(${first}, ${second}, ${(immediate as number[]).join(', ')})`;
    case 'loadRepeated':
      return `loadRepeated${immediate}(${first})`;
    case 'load':
      return cLoad(type, immediate as MemoryKind, first, second);
  }
  return `${operator}_${cType(type)}(${operands.join(', ')})`;
}

function cConstant(type: ValueType, value: number | bigint): string {
  if (type === 'i64') return `UINT64_C(${BigInt.asUintN(64, value as bigint)})`;
  if (type === 'index') return value < 0 ? `(iptr)(${value})` : `(iptr)${value}`;
  if (!isFloat(type)) return `${Number(value) >>> 0}u`;
  const suffix = type === 'f32' ? 'f' : '';
  if (Number.isNaN(value)) return `__builtin_nan${suffix}("")`;
  const size = Math.abs(value as number);
  const magnitude = size === Infinity ? `__builtin_inf${suffix}()` : `${size.toExponential()}${suffix}`;
  return value < 0 || Object.is(value, -0) ? `(-${magnitude})` : magnitude;
}

function signed(type: ValueType, text: string): string {
  return isFloat(type) ? text : `(s${cType(type)})${text}`;
}

function cInfix({ operator, type, operands }: Expression, left: string, right: string): string {
  const operandType = operands[0].type;
  const isSigned = signedOperators.includes(operator) && !isFloat(operandType);
  const cast = (text: string): string => (isSigned ? signed(operandType, text) : text);
  const second = shifts.includes(operator) ? `(int)(${right} % (8 * sizeof(${cType(laneType(type))})))` : cast(right);
  const text = `(${cast(left)} ${infixes[operator]} ${second})`;
  return isSigned || type !== operandType ? `(${cType(type)})${text}` : text;
}

function cConversion({ operator, type, operands }: Expression, operand: string): string {
  const from = operands[0].type;
  if (isFloat(from) && !isFloat(type)) return `${operator}_${cType(type)}(${operand})`;
  const source = operator === 'convert' ? signed(from, operand) : operand;
  return isVector(type) ? `__builtin_convertvector(${source}, ${type})` : `(${cType(type)})${source}`;
}

function cLoad(type: ValueType, kind: MemoryKind, address: string, count: string | undefined): string {
  if (!isVector(type)) return `(${type})*(const mem_${kind} *)${address}`;
  if (memoryKinds[kind].bytes < 4)
    return count ? `loadPartial_${kind}(${address}, ${count})` : `load_${kind}(${address})`;
  return count ? `(${type})loadPartial(${address}, ${count})` : `(${type})*(const vmem_${kind} *)${address}`;
}

/** A store as a C expression. */
export function cStore(kind: MemoryKind, operands: readonly Expression[]): string {
  const [address, value, count] = operands.map(cExpression);
  if (!isVector(operands[1].type)) return `*(mem_${kind} *)${address} = (mem_${kind})${value}`;
  if (memoryKinds[kind].bytes < 4) {
    return count ? `storePartial_${kind}(${address}, ${value}, ${count})` : `store_${kind}(${address}, ${value})`;
  }
  if (count) return `storePartial(${address}, (vi32)${value}, ${count})`;
  return `*(vmem_${kind} *)${address} = (vmem_${kind})${value}`;
}
