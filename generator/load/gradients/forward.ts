// The forward op of a gradient op, and the names and checks that follow from it.
import { gradientFieldNames } from '../../../runtime/core/index.ts';
import { expressionText } from '../../expression/parse.ts';
import type { Definition } from '../inherit.ts';
import { type OpDef, writtenResult } from '../schema.ts';

type Section<Key extends keyof OpDef> = NonNullable<OpDef[Key]>;

/** What expressions, examples and adjoints call the gradient of an input or a result. */
export function gradientName(field: string): string {
  return `${field}Grad`;
}

/** Each way in which a gradient op names something after a field of its forward op. */
export const DERIVED_NAMES: readonly ((field: string) => string)[] = [
  gradientName,
  (field) => `${field}Type`,
  ...Object.values(gradientFieldNames),
];

export function mapEntries<From, To>(
  record: Readonly<Record<string, From>> | undefined,
  change: (name: string, value: From) => readonly [string, To],
): Record<string, To> {
  return Object.fromEntries(Object.entries(record ?? {}).map(([name, value]) => change(name, value)));
}

/** The forward op, in the terms that both expansions need. */
export class Forward {
  readonly name: string;
  readonly def: OpDef;
  readonly inputs: readonly string[];
  readonly results: readonly string[];

  constructor({ name, def }: Definition) {
    this.name = name;
    this.def = def;
    this.inputs = Object.keys(def.inputs ?? {});
    this.results = Object.keys(def.results ?? {});
  }

  inputHas(input: string, flag: 'optional' | 'variadic'): boolean {
    const written = this.def.inputs?.[input];
    return typeof written === 'object' && !Array.isArray(written) && written[flag] === true;
  }

  /** An input for a result or its gradient. Later results may be positions, which have no gradient worth the name. */
  resultInput(result: string): Section<'inputs'>[string] {
    return { type: result === this.results[0] ? 'float' : ['float', 'integer'] };
  }

  /** That the input `field` has the type of `result`. */
  resultConstraint(field: string, result: string, isOptional = false): Section<'constraints'>[number] {
    const { type, element, dims } = writtenResult(this.def, result);
    const expected = type ?? `tensorType(${expressionText(element ?? '')}, ${expressionText(dims ?? [])})`;
    const test = `${field}.element === (${expected}).element && ${field}.dims === (${expected}).dims`;
    return {
      that: isOptional ? `${field} === undefined || (${test})` : test,
      message: `${field} is \${${field}}, but the ${result} of ${this.name} would be \${${expected}}`,
    };
  }

  /** The gradient of an input that is left out has no elements. */
  gradientType(input: string, like: string): string {
    if (!this.inputHas(input, 'optional')) return `op.${input}.type`;
    return `${input} === undefined ? tensorType(${like}.element, [0]) : ${input}.type`;
  }
}

/** A test that the verifier rejects a gradient of the wrong shape. */
export function derivedRejects(
  examples: Section<'examples'>,
  field: string,
  results: readonly string[],
): Section<'rejects'> {
  const given = Object.entries(examples[0] ?? {}).filter(([name]) => !results.includes(name));
  const wrong = { dims: [0, 0, 0, 0, 0, 0] };
  const error = `${field} is float32[${wrong.dims}], but`;
  return given.length === 0 ? [] : [{ ...Object.fromEntries(given), [field]: wrong, error }];
}
