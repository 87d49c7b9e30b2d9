// The left side of a rewrite rule: checks a pattern against the ops, and writes it as calls of `pattern`.
import { ts } from 'ts-morph';
import { suggestion } from '../diagnostics.ts';
import { type Code, ExpressionError, expectType, objectText } from '../expression/code.ts';
import { CONSTANTS, compileExpression } from '../expression/compile.ts';
import { type NamedArgument, opArguments } from '../expression/op-calls.ts';
import { operatorNode } from '../expression/operators.ts';
import { type Environment, Scope } from '../expression/scope.ts';
import { describeType, FLOAT, isAssignable, required, TENSOR, type Type } from '../expression/types.ts';
import { FIELD_NAME } from '../load/schema.ts';
import type { Path, Reporter } from '../load/source.ts';
import { namesOf, quote } from '../names.ts';
import { checkAt } from './body.ts';
import { memberTypeText } from './class-model.ts';
import type { OpFields } from './fields.ts';

/** The type of what stands at some place in a pattern, for expressions and for TypeScript. */
export interface Slot {
  readonly type: Type;
  readonly typeText: string;
}

type Captures = Map<string, Slot>;
export type Alternatives = string | readonly string[];

const TENSOR_SLOT: Slot = { type: TENSOR, typeText: 'Value' };
const NUMBER_SLOT: Slot = { type: FLOAT, typeText: 'number' };

function slotOf({ inputs, members }: OpFields, name: string): Slot {
  const member = members.find((field) => field.name === name);
  const { type, optional } = member ?? inputs[namesOf(inputs).indexOf(name)];
  if (type.is === 'list' && member === undefined) return { type, typeText: 'readonly Value[]' };
  return { type, typeText: `${member ? memberTypeText(member) : 'Value'}${optional ? ' | undefined' : ''}` };
}

export class PatternCompiler {
  /** The declarations of the captures and the named patterns, each after those that it uses. */
  readonly statements: string[] = [];
  /** Every name that some alternative captures. */
  readonly allCaptures: Captures = new Map();
  readonly #owner: Reporter;
  readonly #where: Readonly<Record<string, Alternatives>>;
  readonly #ops: ReadonlyMap<string, OpFields>;
  readonly #scope: Scope;
  /** What each named pattern captures. Undefined while it is being compiled. */
  readonly #named = new Map<string, Captures | undefined>();

  constructor(
    owner: Reporter,
    where: Readonly<Record<string, Alternatives>>,
    ops: ReadonlyMap<string, OpFields>,
    { library }: Environment,
  ) {
    this.#owner = owner;
    this.#where = where;
    this.#ops = ops;
    this.#scope = new Scope({ library }, []);
  }

  get unusedNames(): string[] {
    return Object.keys(this.#where).filter((name) => !this.#named.has(name));
  }

  /** A list of patterns, and what every one of them captures. */
  alternatives(written: Alternatives, path: Path): { text: string; captures: Captures } {
    const compiled = [written].flat().map((def, position) => {
      const captures: Captures = new Map();
      const compile = (node: ts.Expression): Code => ({
        text: path[0] === 'match' ? this.#op(node, captures) : this.#pattern(node, TENSOR_SLOT, captures),
        type: TENSOR,
      });
      const { text } = checkAt(
        this.#owner,
        { def, path: Array.isArray(written) ? [...path, position] : path },
        compile,
      );
      return { text, captures };
    });
    const common = [...compiled[0].captures].filter(([name]) => compiled.every(({ captures }) => captures.has(name)));
    return { text: `[${compiled.map(({ text }) => text).join(', ')}]`, captures: new Map(common) };
  }

  #pattern(node: ts.Expression, slot: Slot, captures: Captures): string {
    if (ts.isParenthesizedExpression(node)) return this.#pattern(node.expression, slot, captures);
    const type = required(slot.type);
    if (node.getText() === '_') return 'pattern.anything';
    if (ts.isArrayLiteralExpression(node) && type.is === 'list') {
      const item = { type: type.item, typeText: slot.typeText.replace(/^readonly |\[\].*/g, '') };
      return `pattern.list([${node.elements.map((element) => this.#pattern(element, item, captures)).join(', ')}])`;
    }
    if (this.#isFixed(node)) {
      const value = expectType(compileExpression(node, this.#scope), type.is === 'tensor' ? FLOAT : slot.type, node);
      return `pattern.equal(${value.text})`;
    }
    if (ts.isIdentifier(node) && !Object.hasOwn(this.#where, node.text)) return this.#capture(node, slot, captures);
    if (type.is !== 'tensor')
      throw new ExpressionError(`a name or a fixed ${describeType(type)} is needed here.`, node);
    if (ts.isIdentifier(node)) return this.#namedPattern(node, captures);
    const callee = ts.isCallExpression(node) ? node.expression.getText() : undefined;
    if (callee !== 'constant' && callee !== 'number') return this.#op(node, captures);
    const [name, ...others] = (node as ts.CallExpression).arguments;
    if (name === undefined || !ts.isIdentifier(name) || others.length > 0 || Object.hasOwn(this.#where, name.text)) {
      throw new ExpressionError(`${callee} takes one name, which it captures.`, node);
    }
    return `pattern.${callee}(${this.#capture(name, callee === 'number' ? NUMBER_SLOT : TENSOR_SLOT, captures)})`;
  }

  /** Whether `node` is an expression that captures nothing, such as `sqrt(2 / Math.PI)`. */
  #isFixed(node: ts.Node): boolean {
    if (Object.hasOwn(CONSTANTS, node.getText())) return true;
    if (ts.isCallExpression(node)) {
      return /^[a-z]/.test(node.expression.getText()) && node.arguments.every((argument) => this.#isFixed(argument));
    }
    return !ts.isIdentifier(node) && !ts.forEachChild(node, (child) => !this.#isFixed(child));
  }

  #capture(node: ts.Identifier, slot: Slot, captures: Captures): string {
    const name = node.text;
    if (name === 'result' || !FIELD_NAME.test(name)) {
      throw new ExpressionError(`"${name}" cannot be captured. Use a name in lower case, other than "result".`, node);
    }
    const local = this.#scope.localName(name);
    const earlier = this.allCaptures.get(name);
    if (earlier === undefined) this.statements.push(`const ${local} = pattern.capture(${quote(name)});`);
    else if (!isAssignable(slot.type, earlier.type)) {
      const [first, second] = [earlier, slot].map(({ type }) => describeType(type));
      throw new ExpressionError(`"${name}" is ${first} in one place and ${second} in another.`, node);
    }
    this.allCaptures.set(name, earlier ?? slot);
    captures.set(name, earlier ?? slot);
    return local;
  }

  #namedPattern(node: ts.Identifier, captures: Captures): string {
    const name = node.text;
    const local = this.#scope.localName(name);
    if (!this.#named.has(name)) {
      this.#named.set(name, undefined);
      const { text, captures: inner } = this.alternatives(this.#where[name], ['where', name]);
      this.#named.set(name, inner.set(name, TENSOR_SLOT));
      this.statements.push(`const ${local} = pattern.named(${quote(name)}, ${text});`);
    }
    const inner = this.#named.get(name);
    if (inner === undefined) throw new ExpressionError(`"${name}" is defined in terms of itself.`, node);
    for (const [captured, slot] of inner) captures.set(captured, slot);
    return local;
  }

  #op(node: ts.Expression, captures: Captures): string {
    if (ts.isParenthesizedExpression(node)) return this.#op(node.expression, captures);
    const [op, given] = this.#application(node);
    if (op.results.length !== 1 || op.results[0].variadic) {
      throw new ExpressionError(`a pattern needs an op with one result, which ${op.name} is not.`, node);
    }
    const missing = op.inputs.find(({ name, optional }) => !optional && !namesOf(given).includes(name));
    if (missing !== undefined)
      throw new ExpressionError(`${op.name} needs "${missing.name}". Write _ for anything.`, node);
    const fields = given.map(
      ({ name, node: value }) => [name, this.#pattern(value, slotOf(op, name), captures)] as const,
    );
    return `pattern.op(${op.name}Node, ${objectText(fields)})`;
  }

  /** The op that a call or an operator stands for, and its arguments. */
  #application(node: ts.Expression): [OpFields, NamedArgument[]] {
    if (ts.isCallExpression(node)) {
      const name = node.expression.getText();
      const op = this.#ops.get(name);
      if (op !== undefined) return [op, opArguments(op, node)];
      throw new ExpressionError(`unknown op "${name}".${suggestion(name, this.#ops.keys())}`, node.expression);
    }
    const apply = (name: string | undefined, operands: readonly ts.Expression[]): [OpFields, NamedArgument[]] => {
      const op = this.#ops.get(name ?? '');
      if (op !== undefined) return [op, operands.map((operand, at) => ({ name: op.inputs[at].name, node: operand }))];
      throw new ExpressionError('a pattern needs an op here, or one of + - * / **.', node);
    };
    if (ts.isBinaryExpression(node)) return apply(operatorNode(node.operatorToken.getText()), [node.left, node.right]);
    const isNegation = ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.MinusToken;
    return isNegation ? apply('Neg', [node.operand]) : apply(undefined, []);
  }
}
