// The body of one generated function: the fields and `let` names that its expressions use, declared once, in order.
import type { ts } from 'ts-morph';
import { type Code, ExpressionError, expectType, objectText } from '../expression/code.ts';
import { compileExpression } from '../expression/compile.ts';
import { expressionText, parseExpression } from '../expression/parse.ts';
import { type Binding, type Environment, Scope } from '../expression/scope.ts';
import { annotation, NEVER, type Type } from '../expression/types.ts';
import type { Definition } from '../load/inherit.ts';
import type { ExpressionDef } from '../load/schema.ts';
import { type Focus, type Path, type Reporter, wordOffsets } from '../load/source.ts';
import type { OpFields } from './fields.ts';

/** An op whose expressions are being compiled. */
export interface OpContext {
  readonly definition: Definition;
  readonly fields: OpFields;
  readonly environment: Environment;
}

export interface Expression {
  readonly def: ExpressionDef;
  readonly path: Path;
}

/** Reports any mistake against the YAML, and then gives a stand-in that fits everywhere, so that checking goes on. */
export function compileAt(owner: Reporter, expression: Expression, scope: Scope, expected?: Type): Code {
  return checkAt(owner, expression, (node) => {
    const code = compileExpression(node, scope);
    return expected === undefined ? code : expectType(code, expected, node);
  });
}

function focusOn(node: ts.Node): Focus {
  const text = node.getText();
  const earlier = wordOffsets(node.getSourceFile().text, text).filter((offset) => offset < node.getStart());
  return { text, occurrence: earlier.length };
}

/** Like `compileAt`, for any way to turn the parsed expression into code. */
export function checkAt(owner: Reporter, { def, path }: Expression, compile: (node: ts.Expression) => Code): Code {
  try {
    return compile(parseExpression(expressionText(def)));
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    owner.report(path, error.message, error.node && focusOn(error.node));
    return { text: 'undefined', type: NEVER };
  }
}

/** A binding that is declared as a constant in `statements` when it is first used. */
export function declaredOnUse(statements: string[], local: string, define: () => Code): Binding {
  let declared: Code | undefined;
  let isDefining = false;
  const use = (): Code => {
    if (declared !== undefined) return declared;
    if (isDefining) throw new ExpressionError(`"${local}" is defined in terms of itself.`);
    isDefining = true;
    const { text, type, numbers } = define();
    const annotated = annotation(text, type);
    statements.push(`const ${local}${annotated} = ${text};`);
    declared = { text: local, type, numbers: annotated === '' ? numbers : undefined };
    return declared;
  };
  return { use };
}

export class Body {
  readonly statements: string[] = [];
  scope: Scope;
  readonly #context: OpContext;
  readonly #subject: string;
  readonly #usedFields = new Set<string>();
  #usesSubject = false;

  /** `subject` is the object that holds the op's fields. */
  constructor(context: OpContext, subject = 'op') {
    this.#context = context;
    this.#subject = subject;
    const fields = [...context.fields.inputs, ...context.fields.members];
    const lets = Object.entries(context.definition.def.let ?? {});
    const empty = new Scope(context.environment, []);
    const field = (name: string, type: Type): Binding => ({
      use: () => {
        this.#usedFields.add(name);
        return { text: empty.localName(name), type };
      },
    });
    const wholeOp = (): Code => {
      this.#usesSubject = true;
      return { text: subject, type: { is: 'record', fields: new Map(fields.map(({ name, type }) => [name, type])) } };
    };
    this.scope = empty.with([
      ['op', { use: wholeOp }],
      // Where a name is declared twice, which is reported, the first keeps its meaning.
      ...fields.toReversed().map(({ name, type }) => [name, field(name, type)] as const),
      ...lets.map(([name, def]) => {
        const define = (): Code => {
          context.definition.usedLets.add(name);
          return this.compile({ def, path: ['let', name] });
        };
        return [name, declaredOnUse(this.statements, empty.localName(name), define)] as const;
      }),
    ]);
  }

  compile(expression: Expression, expected?: Type, scope = this.scope): Code {
    return compileAt(this.#context.definition, expression, scope, expected);
  }

  /** `wanted`, or something like it that the definition does not use. */
  freeName(wanted: string): string {
    return this.scope.lookup(wanted) === undefined ? wanted : this.freeName(`${wanted}Value`);
  }

  /** The statements so far and then `last`, after the line that unpacks the fields. */
  finish(last?: string): FunctionBody {
    const { inputs, members } = this.#context.fields;
    const used = [...inputs, ...members].filter(({ name }) => this.#usedFields.has(name));
    const unpack = `const ${objectText(used.map(({ name }) => [name, this.scope.localName(name)]))} = ${this.#subject};`;
    const lines = [...(used.length > 0 ? [unpack] : []), ...this.statements, ...(last === undefined ? [] : [last])];
    return { text: lines.join('\n'), usesOp: used.length > 0 || this.#usesSubject };
  }
}

export interface FunctionBody {
  readonly text: string;
  readonly usesOp: boolean;
}
