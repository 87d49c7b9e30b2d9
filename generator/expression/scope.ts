// The names that an expression can use.
import { ts } from 'ts-morph';
import { upperFirst } from '../names.ts';
import type { Code } from './code.ts';
import type { Library } from './library.ts';
import { type Equality, type Narrowing, narrowingBy } from './narrowing.ts';
import { descendants, KEYWORDS } from './parse.ts';
import type { Type } from './types.ts';

export interface Binding {
  /** Called on each use, so that a function declares only what it needs. */
  use(): Code;
  /** For an input that stands for one of its elements: the tensor itself. */
  readonly tensor?: Binding;
  /** For an optional input's element: the same, where the input is known to be there. */
  readonly present?: Binding;
}

/** An op, as a lowering calls it. */
export interface OpSignature {
  readonly name: string;
  readonly inputs: readonly { readonly name: string; readonly type: Type }[];
  readonly members: readonly { readonly name: string; readonly type: Type; readonly hasDefault: boolean }[];
  readonly results: readonly { readonly name: string; readonly type: Type }[];
}

export interface Environment {
  readonly library: Library;
  /** Present only where expressions build nodes. */
  readonly ops?: ReadonlyMap<string, OpSignature>;
}

/** Names that strict mode or the templates take. A field may be named so, but its local variable may not. */
const TAKEN = new Set([
  ...KEYWORDS,
  'arguments',
  'eval',
  'assign',
  'graph',
  'pattern',
  'sameElement',
  'show',
  'verify',
]);

export function fixed(code: Code): Binding {
  return { use: () => code };
}

function narrowBinding(binding: Binding, narrow: Narrowing['narrow']): Binding {
  const use = (): Code => {
    const code = (binding.present ?? binding).use();
    return { ...code, type: narrow(code.type) };
  };
  return { use, tensor: binding.tensor && narrowBinding(binding.tensor, narrow) };
}

type Bindings = readonly (readonly [string, Binding])[];

export class Scope {
  readonly environment: Environment;
  /** What the tests around the expression have shown. */
  readonly known: readonly Equality[];
  readonly #bindings: ReadonlyMap<string, Binding>;
  readonly #parent: Scope | undefined;

  constructor(environment: Environment, bindings: Bindings, parent?: Scope, known: readonly Equality[] = []) {
    this.known = known;
    this.environment = environment;
    this.#bindings = new Map(bindings);
    this.#parent = parent;
  }

  get names(): string[] {
    return [...this.#bindings.keys(), ...(this.#parent?.names ?? [])];
  }

  lookup(name: string): Binding | undefined {
    return this.#bindings.get(name) ?? this.#parent?.lookup(name);
  }

  with(bindings: Bindings): Scope {
    const isShadowed = (node: ts.Node): boolean =>
      ts.isIdentifier(node) && bindings.some(([name]) => name === node.text);
    const known = this.known.filter(({ subject }) => !descendants(subject).some(isShadowed));
    return new Scope(this.environment, bindings, this, known);
  }

  /** A scope in which `equalities` are known too, which gives some names narrower types. */
  assuming(equalities: readonly Equality[]): Scope {
    return equalities.reduce<Scope>((scope, equality) => {
      const narrowing = narrowingBy(equality);
      const binding = narrowing && scope.lookup(narrowing.name);
      const narrowed: Bindings = binding ? [[narrowing.name, narrowBinding(binding, narrowing.narrow)]] : [];
      return new Scope(this.environment, narrowed, scope, [...scope.known, equality]);
    }, this);
  }

  /** The variable that holds `name` in generated code. */
  localName(name: string): string {
    return TAKEN.has(name) || this.environment.library.identifiers.has(name) ? `the${upperFirst(name)}` : name;
  }
}
