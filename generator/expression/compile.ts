// Checks an expression against the names in scope and writes it as TypeScript.
import { ts } from 'ts-morph';
import { suggestion } from '../diagnostics.ts';
import { quote } from '../names.ts';
import { callFunction, callListMethod, unify } from './calls.ts';
import { type Code, call, ExpressionError, expectType, grouped, objectText } from './code.ts';
import { equalities, narrowNumbers } from './narrowing.ts';
import { callOp, propertiesOf } from './op-calls.ts';
import { binaryOperator, conditional, unaryOperator } from './operators.ts';
import type { Scope } from './scope.ts';
import * as types from './types.ts';

export const CONSTANTS: Readonly<Record<string, types.Type>> = {
  true: types.BOOL,
  false: types.BOOL,
  undefined: { is: 'undefined' },
  Infinity: types.FLOAT,
  NaN: types.FLOAT,
  ...Object.fromEntries(
    ['E', 'LN2', 'LN10', 'LOG2E', 'PI', 'SQRT1_2', 'SQRT2'].map((name) => [`Math.${name}`, types.FLOAT]),
  ),
};

type Properties = Readonly<Record<string, readonly [path: string, type: types.Type]>>;
const SHAPE_PROPERTIES: Properties = { dims: ['dims', types.listOf(types.DIM)], rank: ['dims.length', types.INT] };
const PROPERTIES: Partial<Record<types.Type['is'], Properties>> = {
  list: { length: ['length', types.INT] },
  type: {
    ...SHAPE_PROPERTIES,
    element: ['element', types.ELEMENT],
    size: ['size', types.DIM],
    byteSize: ['byteSize', types.DIM],
  },
  tensor: {
    ...SHAPE_PROPERTIES,
    type: ['type', types.TENSOR_TYPE],
    element: ['type.element', types.ELEMENT],
    size: ['type.size', types.DIM],
  },
};

function compileName(node: ts.Identifier, scope: Scope): Code {
  const binding = scope.lookup(node.text);
  if (binding !== undefined) return binding.use();
  throw new ExpressionError(`unknown name "${node.text}".${suggestion(node.text, scope.names)}`, node);
}

/** Before a dot or a bracket, an input is the tensor even where it would otherwise be one element. */
function compileSubject(node: ts.Expression, scope: Scope): Code {
  const code = (ts.isIdentifier(node) && scope.lookup(node.text)?.tensor?.use()) || compileExpression(node, scope);
  return expectType(code, types.required(code.type), node);
}

function compileProperty(node: ts.PropertyAccessExpression, scope: Scope): Code {
  const subject = compileSubject(node.expression, scope);
  const name = node.name.text;
  const properties: Properties =
    subject.type.is === 'record'
      ? Object.fromEntries([...subject.type.fields].map(([field, type]) => [field, [field, type]]))
      : (PROPERTIES[subject.type.is] ?? {});
  if (Object.hasOwn(properties, name))
    return { text: `${grouped(subject)}.${properties[name][0]}`, type: properties[name][1] };
  throw new ExpressionError(
    `${types.describeType(subject.type)} has no "${name}".${suggestion(name, Object.keys(properties))}`,
    node.name,
  );
}

function compileSubscript(node: ts.ElementAccessExpression, scope: Scope): Code {
  const subject = compileSubject(node.expression, scope);
  const position = compileExpression(node.argumentExpression, scope);
  const positionAs = (type: types.Type): Code => expectType(position, type, node.argumentExpression);
  const scalars = types.listOf(types.SCALAR);
  if (subject.type.is === 'tensor') return call('read', [subject, positionAs(scalars)], types.SCALAR);
  if (subject.type.is !== 'list')
    throw new ExpressionError(`${types.describeType(subject.type)} is not a list or a tensor.`, node);
  if (position.type.is === 'scalar')
    return call('scalar.selectItem', [expectType(subject, scalars, node.expression), position], types.SCALAR);
  return { text: `${grouped(subject)}[${positionAs(types.INT).text}]`, type: subject.type.item };
}

function compileList(node: ts.ArrayLiteralExpression, scope: Scope): Code {
  const items = node.elements.map((element): Code => {
    if (!ts.isSpreadElement(element)) return compileExpression(element, scope);
    const list = compileExpression(element.expression, scope);
    if (list.type.is !== 'list') throw new ExpressionError('only a list can be spread.', element);
    return {
      text: `...${list.operator === '?' || list.operator === '??' ? grouped(list) : list.text}`,
      type: list.type.item,
    };
  });
  const itemTypes = items.map((item) => item.type);
  return { text: `[${items.map((item) => item.text).join(', ')}]`, type: types.listOf(unify(itemTypes, node)) };
}

function compileObject(node: ts.ObjectLiteralExpression, scope: Scope): Code {
  const fields = propertiesOf(node).map(({ name, node: value }) => [name, compileExpression(value, scope)] as const);
  return {
    text: objectText(fields.map(([name, code]) => [name, code.text])),
    type: { is: 'record', fields: new Map(fields.map(([name, code]) => [name, code.type])) },
  };
}

function compileCall(node: ts.CallExpression, scope: Scope): Code {
  if (ts.isPropertyAccessExpression(node.expression)) {
    const subject = compileSubject(node.expression.expression, scope);
    if (subject.type.is === 'list') return callListMethod(subject, subject.type.item, node, scope, compileExpression);
  }
  if (!ts.isIdentifier(node.expression))
    throw new ExpressionError('only functions and list methods can be called.', node);
  const op = scope.environment.ops?.get(node.expression.text);
  if (op !== undefined) return callOp(op, node, (argument) => compileExpression(argument, scope));
  return callFunction(node.expression.text, node, scope, compileExpression);
}

/** TypeScript would refuse the comparison in generated code. */
function checkCanBeEqual(node: ts.BinaryExpression, left: Code, right: Code, { known }: Scope): void {
  const ours = narrowNumbers(node.left, left.numbers, known);
  const theirs = narrowNumbers(node.right, right.numbers, known);
  if (!ours?.length || !theirs?.length || ours.some((number) => theirs.includes(number))) return;
  const problem = `this test can have only one outcome: here it compares ${ours.join(' or ')} with ${theirs.join(' or ')}.`;
  throw new ExpressionError(problem, node.operatorToken);
}

function compileBinary(node: ts.BinaryExpression, scope: Scope): Code {
  const symbol = node.operatorToken.getText();
  const tensor =
    ts.isIdentifier(node.left) && node.right.getText() === 'undefined'
      ? scope.lookup(node.left.text)?.tensor
      : undefined;
  const left = tensor?.use() ?? compileExpression(node.left, scope);
  const known = symbol === '&&' || symbol === '||' ? equalities(node.left, symbol === '&&') : [];
  const right = compileExpression(node.right, scope.assuming(known));
  const code = binaryOperator(symbol, left, right, scope, node.operatorToken);
  if (code.operator === '===' || code.operator === '!==') checkCanBeEqual(node, left, right, scope);
  return code;
}

function compileConditional(node: ts.ConditionalExpression, scope: Scope): Code {
  const test = compileExpression(node.condition, scope);
  const whenTrue = compileExpression(node.whenTrue, scope.assuming(equalities(node.condition, true)));
  const whenFalse = compileExpression(node.whenFalse, scope.assuming(equalities(node.condition, false)));
  return conditional(test, whenTrue, whenFalse, node.questionToken);
}

function compileTemplate(node: ts.TemplateExpression, scope: Scope): Code {
  const escaped = (text: string): string => text.replace(/[`\\]|\$(?=\{)/g, '\\$&').replaceAll('\n', ' ');
  const spans = node.templateSpans.map((span) => {
    const code = compileExpression(span.expression, scope);
    const printsItself = ['int', 'float', 'bool', 'dim', 'string', 'type'].includes(code.type.is);
    return `\${${printsItself ? code.text : `show(${code.text})`}}${escaped(span.literal.text)}`;
  });
  return { text: `\`${escaped(node.head.text)}${spans.join('')}\``, type: { is: 'string' } };
}

export function compileExpression(node: ts.Expression, scope: Scope): Code {
  const text = node.getText();
  if (Object.hasOwn(CONSTANTS, text)) return { text, type: CONSTANTS[text] };
  if (ts.isNumericLiteral(node))
    return { text, type: /^(\d+|0x.*)$/.test(text) ? types.INT : types.FLOAT, numbers: [Number(node.text)] };
  if (ts.isStringLiteralLike(node)) return { text: quote(node.text), type: { is: 'string', values: [node.text] } };
  if (ts.isIdentifier(node)) return compileName(node, scope);
  if (ts.isParenthesizedExpression(node)) return compileExpression(node.expression, scope);
  if (ts.isPropertyAccessExpression(node)) return compileProperty(node, scope);
  if (ts.isElementAccessExpression(node)) return compileSubscript(node, scope);
  if (ts.isArrayLiteralExpression(node)) return compileList(node, scope);
  if (ts.isObjectLiteralExpression(node)) return compileObject(node, scope);
  if (ts.isCallExpression(node)) return compileCall(node, scope);
  if (ts.isBinaryExpression(node)) return compileBinary(node, scope);
  if (ts.isConditionalExpression(node)) return compileConditional(node, scope);
  if (ts.isTemplateExpression(node)) return compileTemplate(node, scope);
  if (ts.isPrefixUnaryExpression(node)) {
    return unaryOperator(ts.tokenToString(node.operator) ?? '', compileExpression(node.operand, scope), scope, node);
  }
  throw new ExpressionError(
    `"${text}" is not part of the expression language. Put longer logic in a named function.`,
    node,
  );
}
