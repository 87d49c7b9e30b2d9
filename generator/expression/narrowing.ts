// What a test says about the things in it, in the branch where it holds or fails. TypeScript concludes the same.
import { ts } from 'ts-morph';
import { required, type Type } from './types.ts';

export interface Narrowing {
  readonly name: string;
  readonly narrow: (type: Type) => Type;
}

/** That the expression `subject` is, or is not, the expression `other`. */
export interface Equality {
  readonly subject: ts.Expression;
  readonly other: ts.Expression;
  readonly isEqual: boolean;
}

/** What follows whenever `test` comes out as `outcome`. */
export function equalities(test: ts.Expression, outcome: boolean): Equality[] {
  if (ts.isParenthesizedExpression(test)) return equalities(test.expression, outcome);
  if (ts.isPrefixUnaryExpression(test)) return equalities(test.operand, !outcome);
  if (!ts.isBinaryExpression(test)) return [];
  const { left, right } = test;
  const symbol = test.operatorToken.getText();
  if (symbol === (outcome ? '&&' : '||')) return [left, right].flatMap((side) => equalities(side, outcome));
  if (!/^[=!]=/.test(symbol)) return [];
  const isEqual = symbol.startsWith('=') === outcome;
  return [
    { subject: left, other: right, isEqual },
    { subject: right, other: left, isEqual },
  ];
}

function comparedWith(text: string, isEqual: boolean): Narrowing['narrow'] {
  return (type) => {
    if (type.is !== 'string' || type.values === undefined) return type;
    return { is: 'string', values: type.values.filter((value) => (value === text) === isEqual) };
  };
}

/** The narrower type of a name that is compared with a string or with `undefined`. */
export function narrowingBy({ subject, other, isEqual }: Equality): Narrowing | undefined {
  if (!ts.isIdentifier(subject)) return undefined;
  if (ts.isStringLiteral(other)) return { name: subject.text, narrow: comparedWith(other.text, isEqual) };
  return other.getText() === 'undefined' && !isEqual ? { name: subject.text, narrow: required } : undefined;
}

/** The numbers that `node` can be where `known` holds. Undefined, as `numbers` may be, stands for any. */
export function narrowNumbers(
  node: ts.Expression,
  numbers: readonly number[] | undefined,
  known: readonly Equality[],
): readonly number[] | undefined {
  let possible = numbers;
  for (const { subject, other, isEqual } of known) {
    const number = Number(other.getText());
    if (subject.getText() !== node.getText() || !Number.isFinite(number)) continue;
    possible = isEqual ? [number] : possible?.filter((candidate) => candidate !== number);
  }
  return possible;
}
