// Operators mean different code for plain numbers, symbolic dimensions, formula scalars and graph values.
import type { ts } from 'ts-morph';
import { type Code, call, ExpressionError, grouped, infix, objectText, optionalHint, prefix } from './code.ts';
import { buildNode } from './op-calls.ts';
import type { Scope } from './scope.ts';
import * as types from './types.ts';

interface Operator {
  /** The function in `dim` and `scalar` that it stands for. */
  readonly name: string;
  readonly group: 'arithmetic' | 'bitwise' | 'ordering' | 'equality' | 'logic';
  readonly onDims?: boolean;
  /** The node that it builds in a lowering. */
  readonly node?: string;
}

const OPERATORS: Readonly<Record<string, Operator>> = {
  '+': { name: 'add', group: 'arithmetic', onDims: true, node: 'Add' },
  '-': { name: 'sub', group: 'arithmetic', onDims: true, node: 'Sub' },
  '*': { name: 'mul', group: 'arithmetic', onDims: true, node: 'Mul' },
  '/': { name: 'div', group: 'arithmetic', node: 'Div' },
  '%': { name: 'rem', group: 'arithmetic' },
  '**': { name: 'pow', group: 'arithmetic', node: 'Pow' },
  '&': { name: 'and', group: 'bitwise' },
  '|': { name: 'or', group: 'bitwise' },
  '^': { name: 'xor', group: 'bitwise' },
  '<<': { name: 'shl', group: 'bitwise' },
  '>>': { name: 'shr', group: 'bitwise' },
  '<': { name: 'lt', group: 'ordering', onDims: true },
  '<=': { name: 'le', group: 'ordering', onDims: true },
  '>': { name: 'gt', group: 'ordering', onDims: true },
  '>=': { name: 'ge', group: 'ordering', onDims: true },
  '===': { name: 'eq', group: 'equality', onDims: true },
  '!==': { name: 'ne', group: 'equality', onDims: true },
  '&&': { name: 'and', group: 'logic' },
  '||': { name: 'or', group: 'logic' },
};

function negate(code: Code): Code {
  if (code.type.is === 'bool') return prefix('!', code);
  return call(code.type.is === 'condition' ? 'dim.not' : 'scalar.not', [code], code.type);
}

/** What an operator on tensors stands for, in a lowering or a rule. */
export function operatorNode(symbol: string): string | undefined {
  return OPERATORS[symbol]?.node;
}

/** Equality of things other than numbers. */
function structuralEquality(symbol: string, left: Code, right: Code, common: types.Type): Code | undefined {
  const areStrings = left.type.is === 'string' && right.type.is === 'string';
  if (areStrings && !types.isAssignable(right.type, left.type) && !types.isAssignable(left.type, right.type))
    return undefined;
  // `===` would compare lists, dimensions and types by identity.
  const isPlain = ['int', 'float', 'bool', 'string'].includes(types.required(common).is);
  const testsPresence = common.is === 'optional' && [left, right].some(({ type }) => type.is === 'undefined');
  if (isPlain || testsPresence) return infix(left, symbol, right, types.BOOL);
  let equal: Code | undefined;
  if (common.is === 'element') equal = call('sameElement', [left, right], types.BOOL);
  if (common.is === 'type') equal = call(`${grouped(left)}.equals`, [right], types.BOOL);
  if (types.isAssignable(common, types.listOf(types.DIM))) equal = call('shapesEqual', [left, right], types.CONDITION);
  return equal && symbol === '!==' ? negate(equal) : equal;
}

function logic(symbol: string, operator: Operator, left: Code, right: Code, common: types.Type): Code | undefined {
  if (!['bool', 'condition', 'scalar'].includes(common.is)) return undefined;
  // A plain boolean on the left short-circuits, so it can guard what the right side reads.
  if (left.type.is === 'bool') return infix(left, symbol, right, common);
  return call(`${common.is === 'scalar' ? 'scalar' : 'dim'}.${operator.name}`, [left, right], common);
}

function numeric(symbol: string, operator: Operator, left: Code, right: Code, common: types.Type): Code | undefined {
  const compares = operator.group === 'ordering' || operator.group === 'equality';
  if (common.is === 'int' || (common.is === 'float' && operator.group !== 'bitwise')) {
    return infix(left, symbol, right, compares ? types.BOOL : symbol === '/' ? types.FLOAT : common);
  }
  if (common.is === 'dim' && operator.onDims)
    return call(`dim.${operator.name}`, [left, right], compares ? types.CONDITION : common);
  return common.is === 'scalar' ? call(`scalar.${operator.name}`, [left, right], common) : undefined;
}

function onTensors(operator: Operator, sides: readonly Code[], scope: Scope): Code | undefined {
  const signature = scope.environment.ops?.get(operator.node ?? '');
  const tensor = sides.find((side) => side.type.is === 'tensor');
  if (signature === undefined || tensor === undefined) return undefined;
  const isNumber = (side: Code): boolean => types.isAssignable(side.type, types.FLOAT);
  if (!sides.every((side) => side.type.is === 'tensor' || isNumber(side))) return undefined;
  // Naming the tensor twice would build its nodes twice.
  if (sides.some(isNumber) && !/^\w+$/.test(tensor.text)) {
    return buildNode(signature, call('binaryOperands', sides, types.TENSOR).text);
  }
  const operands = sides.map((side) => (isNumber(side) ? call('constantLike', [tensor, side], types.TENSOR) : side));
  return buildNode(signature, objectText(signature.inputs.map(({ name }, at) => [name, operands[at].text])));
}

export function binaryOperator(written: string, left: Code, right: Code, scope: Scope, node: ts.Node): Code {
  const symbol = written === '==' || written === '!=' ? `${written}=` : written;
  const common = types.commonType(symbol === '??' ? types.required(left.type) : left.type, right.type);
  if (symbol === '??' && common && left.type.is === 'optional') return infix(left, symbol, right, common);
  const operator: Operator | undefined = OPERATORS[symbol];
  let code = operator && onTensors(operator, [left, right], scope);
  if (operator && common) {
    code ??= (operator.group === 'logic' ? logic : numeric)(symbol, operator, left, right, common);
    if (operator.group === 'equality') code ??= structuralEquality(symbol, left, right, common);
  }
  if (code) return code;
  const hint = common?.is === 'dim' ? ' For dimensions use floorDiv, ceilDiv or mod.' : optionalHint(common);
  throw new ExpressionError(
    `"${written}" does not apply to ${types.describeType(left.type)} and ${types.describeType(right.type)}.${hint}`,
    node,
  );
}

export function unaryOperator(symbol: string, operand: Code, scope: Scope, node: ts.Node): Code {
  const { is } = operand.type;
  if (symbol === '!' && (is === 'bool' || is === 'condition' || is === 'scalar')) return negate(operand);
  if (symbol === '~' && is === 'scalar') return negate(operand);
  if (symbol === '-' && (is === 'dim' || is === 'scalar')) return call(`${is}.neg`, [operand], operand.type);
  if (symbol === '-' && (is === 'int' || is === 'float')) return prefix('-', operand);
  const negation = symbol === '-' && is === 'tensor' ? scope.environment.ops?.get('Neg') : undefined;
  if (negation) return buildNode(negation, objectText([[negation.inputs[0].name, operand.text]]));
  throw new ExpressionError(`"${symbol}" does not apply to ${types.describeType(operand.type)}.`, node);
}

export function conditional(test: Code, whenTrue: Code, whenFalse: Code, node: ts.Node): Code {
  const common = types.commonType(whenTrue.type, whenFalse.type);
  if (common && test.type.is === 'bool') {
    const nested = (code: Code): string => (code.operator === '?' ? grouped(code) : code.text);
    const text = `${nested(test)} ? ${nested(whenTrue)} : ${whenFalse.text}`;
    const numbers = whenTrue.numbers && whenFalse.numbers && [...whenTrue.numbers, ...whenFalse.numbers];
    return { text, type: common, operator: '?', numbers };
  }
  const args = [test, whenTrue, whenFalse];
  if (common && test.type.is === 'condition' && types.isAssignable(common, types.DIM))
    return call('dim.select', args, types.DIM);
  if (args.every((arg) => types.isAssignable(arg.type, types.SCALAR))) return call('scalar.select', args, types.SCALAR);
  const [condition, first, second] = args.map((arg) => types.describeType(arg.type));
  throw new ExpressionError(`a ${condition} cannot choose between ${first} and ${second}.`, node);
}
