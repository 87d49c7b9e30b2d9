// Answers a converter's questions about values, and records what the answers depend on.
import { Mismatch } from '../../../api/signature.ts';
import {
  type Bindings,
  type Condition,
  Constant,
  type Dim,
  dim,
  evaluateDim,
  isFloat,
  type OpPack,
  OpsmithError,
  Placeholder,
  type Shape,
  symbol,
  symbolsIn,
  type Tensor,
  toValue,
  type Value,
  type ValueLike,
} from '../../../core/index.ts';
import type { GraphFunction } from '../../../graph/function.ts';
import { evaluateNode } from '../../../graph/passes/fold-constants.ts';
import { isSmallIntegerTensor, SymbolicValues } from '../../../graph/symbolic-values.ts';
import type { Oracle } from '../converter.ts';

/** The answer needs the tensors of a run, and there are none yet. */
export class NeedsSample extends Error {}

/** The answer needs what this stage computes, so the stage has to end here. */
export class NeedsCut extends Error {}

/** The stage has to be traced again with these symbols as numbers. */
export class NeedsNumbers extends Error {
  readonly symbols: readonly string[];

  constructor(symbols: readonly string[]) {
    super();
    this.symbols = symbols;
  }
}

/** One element of one input: either it must have `value`, or it gives the value of `symbol`. */
export type Fact = { readonly input: number; readonly position: number } & (
  | { readonly value: number | bigint }
  | { readonly symbol: string }
);

/** Below this, an integer has a meaning of its own in shapes: -1 is inferred, 0 is copied and 1 broadcasts. */
const LEAST_SYMBOLIC = 2;
const MOST_SYMBOLIC = 2 ** 31 - 1;

/** Inputs that a program may be specialised on unasked are at most this long. */
const MOST_GUESSED_ELEMENTS = 16;
/** How far back a constant expression is followed. Beyond it, a stage computes the value. */
const MOST_DEPTH = 256;

function maySymbolize(stored: number | bigint): boolean {
  return stored >= LEAST_SYMBOLIC && stored <= MOST_SYMBOLIC;
}

/** The symbols that `facts` bind, or a mismatch if one of them does not hold. */
export function matchFacts(facts: readonly Fact[], tensors: readonly Tensor[]): Bindings | Mismatch {
  const bindings = new Map<string, number>();
  for (const fact of facts) {
    const stored = tensors[fact.input].data[fact.position];
    if ('symbol' in fact && maySymbolize(stored)) bindings.set(fact.symbol, Number(stored));
    else if ('symbol' in fact || !Object.is(stored, fact.value)) return new Mismatch('An input has other contents.');
  }
  return bindings;
}

export interface Sample {
  readonly tensors: readonly Tensor[];
  readonly bindings: Map<string, number>;
  /** The symbols that must be numbers. */
  readonly fixed: ReadonlySet<string>;
  /** Bets that small inputs will keep their values. It makes for fewer stages and more static shapes. */
  readonly isOptimistic: boolean;
}

export interface OracleSetting {
  readonly graph: GraphFunction;
  readonly inputs: readonly Placeholder[];
  readonly pack: OpPack;
  readonly sample: Sample | undefined;
  intermediate(key: string, create: () => Value): Value;
}

export class StageOracle implements Oracle {
  readonly facts: Fact[] = [];
  readonly symbolic = new SymbolicValues();
  readonly #setting: OracleSetting;
  readonly #tensors = new Map<Value, Tensor>();
  /** For each value, the inputs that it is a function of, if it can be computed from small inputs and constants. */
  readonly #sources = new Map<Value, ReadonlySet<Placeholder> | undefined>();

  constructor(setting: OracleSetting) {
    this.#setting = setting;
  }

  get #sample(): Sample {
    if (this.#setting.sample === undefined) throw new NeedsSample();
    return this.#setting.sample;
  }

  constantIfKnown(value: Value): Tensor | undefined {
    const sources = this.#sourcesOf(value, 0);
    return sources && [...sources].every((source) => this.#tensors.has(source)) ? this.#evaluate(value) : undefined;
  }

  constant(value: Value): Tensor {
    if (value instanceof Placeholder) return this.#specializeOn(value);
    const known = this.constantIfKnown(value);
    if (known !== undefined) return known;
    for (const size of this.symbolic.contents(value) ?? []) this.number(size);
    const sources = this.#sourcesOf(value, 0);
    if (sources !== undefined && this.#sample.isOptimistic) for (const source of sources) this.#specializeOn(source);
    const tensor = this.constantIfKnown(value);
    if (tensor === undefined) throw new NeedsCut();
    return tensor;
  }

  dims(value: Value): Shape {
    if (isFloat(value.type.element))
      throw new OpsmithError(`integers are needed, but "${value.name}" is ${value.type}.`);
    const contents = this.symbolic.contents(value);
    if (contents !== undefined) return contents;
    if (!(value instanceof Placeholder) || !isSmallIntegerTensor(value.type) || this.#sample.isOptimistic) {
      return this.constant(value).toArray().map(Number);
    }
    const { tensors, bindings, fixed } = this.#sample;
    const input = this.#setting.inputs.indexOf(value);
    const sizes = Array.from<number | bigint>(tensors[input].data).map((stored, position): Dim => {
      const name = `${value.name}#${input}[${position}]`;
      const isSymbolic = maySymbolize(stored) && !fixed.has(name);
      this.facts.push(isSymbolic ? { input, position, symbol: name } : { input, position, value: stored });
      if (isSymbolic) bindings.set(name, Number(stored));
      return isSymbolic ? symbol(name) : Number(stored);
    });
    this.symbolic.learn(value, sizes);
    return sizes;
  }

  number(size: Dim): number {
    if (typeof size === 'number') return size;
    throw this.#setting.sample === undefined ? new NeedsSample() : new NeedsNumbers(symbolsIn(size));
  }

  decide(condition: Condition): boolean {
    if (typeof condition === 'boolean') return condition;
    const holds = evaluateDim(condition, this.#sample.bindings) !== 0;
    const assumed = holds ? condition : dim.not(condition);
    if (typeof assumed !== 'boolean')
      this.#setting.graph.assume({ condition: assumed, message: `${assumed} does not hold.` });
    return holds;
  }

  intermediate(key: string, create: () => ValueLike): Value {
    return this.#setting.intermediate(key, () => toValue(create()));
  }

  #specializeOn(placeholder: Placeholder): Tensor {
    const known = this.#tensors.get(placeholder);
    if (known !== undefined) return known;
    for (const size of placeholder.dims) this.number(size);
    const input = this.#setting.inputs.indexOf(placeholder);
    const tensor = this.#sample.tensors[input].clone();
    for (const [position, value] of tensor.data.entries()) this.facts.push({ input, position, value });
    this.#tensors.set(placeholder, tensor);
    return tensor;
  }

  #sourcesOf(value: Value, depth: number): ReadonlySet<Placeholder> | undefined {
    if (value instanceof Constant) return new Set();
    if (value instanceof Placeholder)
      return Number(value.type.size) <= MOST_GUESSED_ELEMENTS ? new Set([value]) : undefined;
    if (this.#sources.has(value) || depth > MOST_DEPTH) return this.#sources.get(value);
    let sources: Set<Placeholder> | undefined = new Set();
    for (const input of value.producer?.inputValues ?? []) {
      const more = this.#sourcesOf(input, depth + 1);
      sources = more && new Set([...sources, ...more]);
      if (sources === undefined) break;
    }
    this.#sources.set(value, sources);
    return sources;
  }

  #evaluate(value: Value): Tensor | undefined {
    if (value instanceof Constant) return value.tensor;
    const { producer } = value;
    if (
      producer !== undefined &&
      !this.#tensors.has(value) &&
      producer.inputValues.every((input) => this.#evaluate(input))
    ) {
      const results = evaluateNode(producer, (input) => this.#evaluate(input) as Tensor, this.#setting.pack) ?? [];
      for (const [position, tensor] of results.entries()) this.#tensors.set(producer.resultValues[position], tensor);
    }
    return this.#tensors.get(value);
  }
}
