// Folds constants and keeps index arithmetic in the form `dynamic + constant`, so that a kernel is written
// once for static and run-time sizes, and unrolled accesses share one address with constant offsets.

import type { Operator } from './ir.ts';
import { isFloat, isVector, type ValueType } from './types.ts';
import type { Operand, Value } from './value.ts';

type Fold = (left: bigint, right: bigint) => bigint | boolean;

const integerFolds: Partial<Record<Operator, Fold>> = {
  add: (left, right) => left + right,
  sub: (left, right) => left - right,
  mul: (left, right) => left * right,
  div: (left, right) => left / right,
  rem: (left, right) => left % right,
  atLeast: (left, right) => (left - right < 0n ? right : left),
  atMost: (left, right) => (left - right > 0n ? right : left),
  and: (left, right) => left & right,
  or: (left, right) => left | right,
  xor: (left, right) => left ^ right,
  eq: (left, right) => left === right,
  ne: (left, right) => left !== right,
  lt: (left, right) => left < right,
  le: (left, right) => left <= right,
  ltUnsigned: (left, right) => BigInt.asUintN(64, left) < BigInt.asUintN(64, right),
  leUnsigned: (left, right) => BigInt.asUintN(64, left) <= BigInt.asUintN(64, right),
};

/** A simpler operand equal to `value`, if there is one. Floating-point arithmetic is left as written. */
export function simplify({ operator, type, operands }: Value): Operand | undefined {
  const left = operands[0];
  const right = operands.length > 1 ? operands[1] : undefined;
  if (operator === 'select') {
    if (left.known !== undefined) return left.known ? right : operands[2];
    return right === operands[2] ? right : undefined;
  }
  if (operator === 'lane' && left.operator === 'splat') return left.operands[0];
  if (operator === 'ne' && left === right && isNumber(left)) return 0;
  if (isVector(type) || isFloat(left.type)) return undefined;
  if (right === undefined) return left.known === undefined ? undefined : foldUnary(operator, type, left);
  if (left.known !== undefined && right.known !== undefined) return foldBinary(operator, left, right);
  if (type === 'bool') return simplifyLogic(operator, left, right);
  const simpler = dropIdentity(operator, left, right);
  return simpler ?? (type === 'index' ? moveConstantOutwards(operator, left, right) : undefined);
}

/** Whether a value is a constant other than NaN, or a vector of one. */
function isNumber(value: Value): boolean {
  const known = (value.operator === 'splat' ? value.operands[0] : value).known;
  return known !== undefined && !Number.isNaN(known);
}

function exactly({ immediate }: Value): bigint {
  return BigInt(immediate as number | bigint);
}

function foldUnary(operator: Operator, type: ValueType, operand: Value): Operand | undefined {
  // Going through a double would round a large integer twice.
  if (operator === 'convert')
    return isFloat(type) && !Number.isSafeInteger(operand.known) ? undefined : exactly(operand);
  if (operator === 'not') return type === 'bool' ? 1n - exactly(operand) : ~exactly(operand);
  return undefined;
}

function foldBinary(operator: Operator, left: Value, right: Value): Operand | undefined {
  const result = integerFolds[operator]?.(exactly(left), exactly(right));
  return typeof result === 'boolean' || Number.isSafeInteger(Number(result)) ? Number(result) : result;
}

function simplifyLogic(operator: Operator, left: Value, right: Value): Operand | undefined {
  if (operator !== 'and' && operator !== 'or') return undefined;
  const fixed = left.known === undefined ? right : left;
  if (fixed.known === undefined) return undefined;
  return fixed.known !== (operator === 'and' ? 1 : 0) ? fixed : fixed === left ? right : left;
}

function dropIdentity(operator: Operator, left: Value, right: Value): Operand | undefined {
  switch (operator) {
    case 'add':
      if (left.known !== undefined) return right.add(left);
      return right.known === 0 ? left : undefined;
    case 'sub':
      if (left === right) return 0;
      return right.known === undefined ? undefined : left.add(right.neg());
    case 'mul':
      if (left.known !== undefined) return right.mul(left);
      return right.known === 0 ? 0 : right.known === 1 ? left : undefined;
    case 'div':
    case 'divUnsigned':
      return right.known === 1 ? left : left.known === 0 ? 0 : undefined;
    case 'rem':
    case 'remUnsigned':
      return right.known === 1 || left.known === 0 ? 0 : undefined;
    case 'atLeast':
    case 'atMost':
      return left === right ? left : undefined;
    default:
      return undefined;
  }
}

/** The operands of `dynamic <operator> constant`, if the value has that form. */
function withConstant(value: Value, operator: Operator): readonly Value[] | undefined {
  return value.operator === operator && value.operands[1].known !== undefined ? value.operands : undefined;
}

function moveConstantOutwards(operator: Operator, left: Value, right: Value): Operand | undefined {
  const leftSum = withConstant(left, 'add');
  const rightSum = withConstant(right, 'add');
  if (operator === 'add') {
    if (leftSum && right.known !== undefined) return leftSum[0].add(leftSum[1].add(right));
    if (leftSum) return leftSum[0].add(right).add(leftSum[1]);
    if (rightSum) return left.add(rightSum[0]).add(rightSum[1]);
  } else if (operator === 'sub') {
    if (leftSum) return leftSum[0].sub(right).add(leftSum[1]);
    if (rightSum) return left.sub(rightSum[0]).sub(rightSum[1]);
  } else if (operator === 'mul' && right.known !== undefined) {
    if (leftSum) return leftSum[0].mul(right).add(leftSum[1].mul(right));
    const product = withConstant(left, 'mul');
    if (product) return product[0].mul(product[1].mul(right));
  }
  return undefined;
}
