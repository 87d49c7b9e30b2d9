// A checked expression as TypeScript text, and the errors that checking one can raise.
import type { ts } from 'ts-morph';
import { quote } from '../names.ts';
import { describeType, isAssignable, type Type } from './types.ts';

export interface Code {
  readonly text: string;
  readonly type: Type;
  /** The operator at its top, if any, which decides where it needs parentheses. */
  readonly operator?: string;
  /** The only numbers that it can be, where it is a literal or a choice between literals. */
  readonly numbers?: readonly number[];
}

/** A mistake in an expression. `node` is the part to point at. */
export class ExpressionError extends Error {
  readonly node: ts.Node | undefined;

  constructor(message: string, node?: ts.Node) {
    super(message);
    this.node = node;
  }
}

/** The text of `code` before a dot or a bracket. */
export function grouped(code: Code): string {
  return code.operator === undefined ? code.text : `(${code.text})`;
}

const ARITHMETIC = ['+', '-', '*', '/', '%', '**', 'prefix'];
const COMPARISONS = ['<', '<=', '>', '>=', '===', '!=='];

/** The operators that read plainly without parentheses, on either side of `symbol` or only on its left. */
function bareOperators(symbol: string): { either: readonly string[]; left: readonly string[] } {
  if (symbol === '&&' || symbol === '||') return { either: [...ARITHMETIC, ...COMPARISONS, symbol], left: [] };
  if (symbol === '??') return { either: ['prefix', symbol], left: [] };
  if (COMPARISONS.includes(symbol)) return { either: ARITHMETIC, left: [] };
  if (symbol === '+' || symbol === '-') return { either: ['*', '/', '%', '**', 'prefix'], left: ['+', '-'] };
  if (symbol === '**') return { either: [], left: [] };
  return { either: ['**', 'prefix'], left: symbol === '%' ? [] : [symbol] };
}

/** The text of `code` on one side of the binary operator `symbol`. */
export function operandText(code: Code, symbol: string, side: 'left' | 'right'): string {
  const { either, left } = bareOperators(symbol);
  const bare = side === 'left' ? [...either, ...left] : either;
  return bare.includes(code.operator ?? '') ? code.text : grouped(code);
}

export function infix(left: Code, symbol: string, right: Code, type: Type): Code {
  const text = `${operandText(left, symbol, 'left')} ${symbol} ${operandText(right, symbol, 'right')}`;
  return { text, type, operator: symbol };
}

export function prefix(symbol: string, operand: Code): Code {
  const numbers = operand.numbers?.map((number) => -number);
  return { text: symbol + grouped(operand), type: operand.type, operator: 'prefix', numbers };
}

export function call(name: string, args: readonly Code[], type: Type): Code {
  return { text: `${name}(${args.map((arg) => arg.text).join(', ')})`, type };
}

export function optionalHint(type: Type | undefined): string {
  return type?.is === 'optional' ? ' Compare it with undefined first, or give a fallback with ??.' : '';
}

export function expectType(code: Code, type: Type, node: ts.Node): Code {
  if (isAssignable(code.type, type)) return code;
  throw new ExpressionError(
    `"${node.getText()}" is ${describeType(code.type)}, but ${describeType(type)} is needed.${optionalHint(code.type)}`,
    node,
  );
}

/** An object that is longer than this is unlikely to fit on the line of its statement. */
const INLINE_OBJECT_WIDTH = 80;

type Entries = readonly (readonly [string, string])[];

function propertyTexts(entries: Entries): string[] {
  const key = (name: string): string => (/^[A-Za-z_]\w*$/.test(name) ? name : quote(name));
  return entries.map(([name, value]) => (name === value ? name : `${key(name)}: ${value}`));
}

/** `{ a, b: c }`, with the shorthand where it applies. */
export function objectText(entries: Entries): string {
  return entries.length === 0 ? '{}' : `{ ${propertyTexts(entries).join(', ')} }`;
}

/** Like `objectText`, but with a line for each property if it is long. */
export function objectBlock(entries: Entries, width = INLINE_OBJECT_WIDTH): string {
  const inline = objectText(entries);
  return inline.length <= width ? inline : `{\n${propertyTexts(entries).join(',\n')},\n}`;
}
