// Compares expressions and functions by their structure, whoever built them.

import type { Block, Expression, LoopFunction, Statement } from './ir.ts';

function sameLists<Item>(left: readonly Item[], right: readonly Item[], same: (a: Item, b: Item) => boolean): boolean {
  if (left.length !== right.length) return false;
  for (let position = 0; position < left.length; position++) if (!same(left[position], right[position])) return false;
  return true;
}

export function sameExpression(left: Expression, right: Expression): boolean {
  if (left === right) return true;
  if (left.operator !== right.operator || left.type !== right.type) return false;
  const sameImmediate =
    left.operator === 'shuffle'
      ? sameLists(left.immediate as number[], right.immediate as number[], Object.is)
      : Object.is(left.immediate, right.immediate);
  return sameImmediate && sameLists(left.operands, right.operands, sameExpression);
}

function sameBlock(left: Block, right: Block): boolean {
  return sameLists(left, right, sameStatement);
}

function sameStatement(left: Statement, right: Statement): boolean {
  if (left.kind !== right.kind || left.result?.immediate !== right.result?.immediate) return false;
  if (!sameLists(left.operands, right.operands, sameExpression)) return false;
  switch (left.kind) {
    case 'assign':
      return sameExpression(left.variable, (right as typeof left).variable);
    case 'store':
      return left.element === (right as typeof left).element;
    case 'if':
      return (
        sameBlock(left.body, (right as typeof left).body) && sameBlock(left.otherwise, (right as typeof left).otherwise)
      );
    case 'loop':
      return sameBlock(left.body, (right as typeof left).body);
    case 'call':
      return sameFunction(left.callee, (right as typeof left).callee);
    case 'intrinsic':
      return left.name === (right as typeof left).name;
    default:
      return true;
  }
}

/** Names do not count. */
export function sameFunction(left: LoopFunction, right: LoopFunction): boolean {
  if (left === right) return true;
  const sameTypes = left.result === right.result && sameLists(left.parameters, right.parameters, Object.is);
  return sameTypes && sameBlock(left.body, right.body);
}
