// Tests a rewrite rule: builds what it matches, applies it, and runs both sides on awkward values.
import { builtinPack } from '../builtin-pack.generated.ts';
import {
  Constant,
  constantLike,
  elementCount,
  isFloatKind,
  type OpPattern,
  OpsmithError,
  type Pattern,
  type Rule,
  type Tensor,
  type Value,
} from '../core/index.ts';
import { GraphFunction } from '../graph/function.ts';
import { applyRules } from '../graph/passes/rules.ts';
import { compile } from './compile.ts';
import { difference } from './difference.ts';
import { type Example, exampleMember, exampleTensor } from './examples.ts';
import type { ModelOptions } from './options.ts';

const AWKWARD = [Number.NaN, Infinity, -Infinity, 0, -0];
const USUAL_DIMS = [6, 8];

/** Ordinary values in the first half, so that some rows stay finite, and awkward ones spread through the second. */
function trialValues(count: number, isFloat: boolean): number[] {
  const values = Array.from({ length: count }, (_, position) => 5 * Math.sin(position * position + 1));
  if (!isFloat) return values.map(Math.round);
  const spacing = Math.max(Math.floor(count / 2 / AWKWARD.length), 1);
  for (const [position, value] of AWKWARD.slice(0, count).entries()) values[count - 1 - position * spacing] = value;
  return values;
}

/** A tensor that an example leaves out, or gives no values for, gets trial values. */
function trialTensor(written: unknown = {}): Tensor {
  if (typeof written !== 'object' || Array.isArray(written) || 'values' in (written as object))
    return exampleTensor(written, 'float32');
  const { kind = 'float32', dims = USUAL_DIMS } = written as { kind?: string; dims?: number[] };
  return exampleTensor({ ...written, dims, values: trialValues(elementCount(dims), isFloatKind(kind)) }, 'float32');
}

/** Builds one instance of a pattern. */
class Instance {
  readonly graph = new GraphFunction();
  readonly feeds: Record<string, Tensor> = {};
  readonly #values = new Map<string, Value>();
  readonly #example: Example;
  /** Which of its alternatives each named pattern takes. */
  readonly #choice: number;

  constructor(example: Example, choice: number) {
    this.#example = example;
    this.#choice = choice;
  }

  op({ nodeClass, fields }: OpPattern): Value {
    const { operands, members } = nodeClass.info;
    const inputs = operands
      .filter(({ name }) => name in fields)
      .map(({ name }) => [name, this.#operand(fields[name])] as const);
    const like = inputs.flatMap(([, input]) => input).find((input) => typeof input !== 'number') as Value;
    const args = Object.fromEntries([
      ...inputs.map(([name, input]) => [name, typeof input === 'number' ? constantLike(like, input) : input]),
      ...members
        .filter(({ name }) => name in fields)
        .map((info) => [info.name, exampleMember(info, this.#member(fields[info.name]))]),
    ]);
    return this.graph.add(new nodeClass(args as never)).resultValues[0];
  }

  #member(pattern: Pattern): unknown {
    if (pattern.is === 'list') return pattern.items.map((item) => this.#member(item));
    if (pattern.is === 'equal') return pattern.value;
    return 'name' in pattern ? this.#example[pattern.name] : undefined;
  }

  #operand(pattern: Pattern): Value | Value[] | number {
    if (pattern.is === 'op') return this.op(pattern);
    if (pattern.is === 'list') return pattern.items.map((item) => this.#operand(item) as Value);
    if (pattern.is === 'equal' || pattern.is === 'number') return (this.#member(pattern) ?? 2) as number;
    const name = pattern.is === 'anything' ? '_' : pattern.name;
    const value = this.#values.get(name) ?? this.#define(name, pattern);
    this.#values.set(name, value);
    return value;
  }

  #define(name: string, pattern: Pattern): Value {
    if (pattern.is === 'named')
      return this.#operand(pattern.alternatives[this.#choice % pattern.alternatives.length]) as Value;
    const tensor = trialTensor(this.#example[name]);
    if (pattern.is === 'constant') return new Constant(tensor, name);
    this.feeds[name] = tensor;
    return this.graph.createInput(name, tensor.type);
  }
}

function mostAlternatives(pattern: Pattern): number {
  if (pattern.is === 'named')
    return Math.max(pattern.alternatives.length, ...pattern.alternatives.map(mostAlternatives));
  const parts = pattern.is === 'op' ? Object.values(pattern.fields) : pattern.is === 'list' ? pattern.items : [];
  return Math.max(1, ...parts.map(mostAlternatives));
}

function zeroSignDifference(actual: Tensor, expected: Tensor): string | undefined {
  const got = actual.toArray();
  const position = expected.toArray().findIndex((value, at) => value === got[at] && !Object.is(value, got[at]));
  return position < 0 ? undefined : `element ${position} is a zero of the other sign`;
}

async function compareSides(
  rule: Rule,
  pattern: OpPattern,
  instance: Instance,
  options: ModelOptions,
): Promise<string | undefined> {
  const { graph, feeds } = instance;
  const matched = instance.op(pattern);
  const replacement = matched.producer && applyRules(matched.producer, graph, { ...builtinPack, rules: [rule] });
  if (replacement === undefined) return 'the rule does not apply to it';
  graph.createOutput('matched', matched);
  graph.createOutput('replacement', replacement as Value);
  using model = await compile(graph, { ...options, optimize: false });
  const results = model.runSync(feeds);
  return difference(results.replacement, results.matched) ?? zeroSignDifference(results.replacement, results.matched);
}

/** What is wrong with `rule`, trying each example on each of its patterns and alternatives. */
export async function checkRule(
  rule: Rule,
  examples: readonly Example[] = [{}],
  options: ModelOptions = {},
): Promise<string[]> {
  const problems: string[] = [];
  for (const [position, example] of examples.entries()) {
    for (const [which, pattern] of rule.patterns.entries()) {
      for (let choice = 0; choice < mostAlternatives(pattern); choice++) {
        const problem = await compareSides(rule, pattern, new Instance(example, choice), options).catch(messageOf);
        if (problem !== undefined)
          problems.push(`${rule.name}, pattern ${which + 1}, example ${position + 1}: ${problem}`);
      }
    }
  }
  return problems;
}

/** The message of an error that the example is to blame for. Any other is thrown on. */
export function messageOf(error: unknown): string {
  if (error instanceof OpsmithError) return error.message;
  throw error;
}
