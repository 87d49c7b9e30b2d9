// A stage: a run of ONNX nodes that compiles to one program. Most models are a single stage with a single variant.
// Where a shape or a branch depends on data, one stage ends and another begins, which is traced once that data exists.
import type { Compiler } from '../../../api/compiler.ts';
import type { RunContext } from '../../../api/program.ts';
import { bindSymbols, brokenGuard, Mismatch, requireMatch } from '../../../api/signature.ts';
import type { Steps } from '../../../api/steps.ts';
import { type Bindings, OpsmithError, Tensor, TensorType, Value } from '../../../core/index.ts';
import { type Carried, structureOf } from '../carried.ts';
import type { OnnxGraph, Wire } from '../model.ts';
import type { Subgraph } from './control-flow.ts';
import { type HostStep, prepareHostStep } from './host-step.ts';
import { GENERALITIES, type Generality, type Hint, hintFromType, InputTypes } from './input-types.ts';
import { NeedsNumbers, NeedsSample, type Sample } from './oracle.ts';
import { type InputType, type StageStart, type Trace, type TraceContext, traceStage } from './trace.ts';
import { Variant } from './variant.ts';
import type { VariantCache } from './variant-cache.ts';

/** What all the stages of a model share. */
export interface StageContext extends TraceContext {
  readonly compiler: Compiler;
  readonly cache: VariantCache;
}

interface Entry {
  readonly variant: Variant;
  readonly hostStep?: HostStep;
  readonly next?: Stage;
}

interface Found {
  readonly entry: Entry;
  readonly bindings: Bindings;
}

/** After this many variants, a stage stops betting that its small inputs keep their values. */
const OPTIMISTIC_VARIANTS = 2;

export class Stage {
  readonly #context: StageContext;
  readonly #start: StageStart;
  readonly #types: InputTypes;
  /** Whether the last stage's results go to the application, which must own them. */
  readonly #isOutermost: boolean;
  readonly #entries = new Set<Entry>();
  #compiled = 0;

  constructor(context: StageContext, start: StageStart, hints: readonly Hint[], isOutermost: boolean) {
    this.#context = context;
    this.#start = start;
    this.#types = new InputTypes(hints);
    this.#isOutermost = isOutermost;
  }

  /** The graph for the declared input types, or undefined if it depends on the tensors of a run. */
  traceDeclared(): Trace | undefined {
    const types = this.#types.declared;
    try {
      return types && this.#trace(types);
    } catch (error) {
      // A rule that fails for symbolic sizes may hold for the actual ones, which the first run will show.
      const isSymbolic = types?.some((type) => typeof type.size !== 'number');
      if (error instanceof NeedsSample || (error instanceof OpsmithError && isSymbolic)) return undefined;
      throw error;
    }
  }

  /** The first variant, if it is a whole model. */
  get wholeVariant(): Variant | undefined {
    const [first] = this.#entries;
    return first?.next === undefined ? first?.variant : undefined;
  }

  /** Compiles ahead of the first run, where the declared types allow. */
  *prepare(): Steps<void> {
    const trace = this.traceDeclared();
    if (trace !== undefined) yield* this.#add(trace, trace.placeholders);
  }

  /** Runs this stage and those after it. `validate` sees inputs that no variant has been compiled for. */
  *run(given: readonly Carried<Tensor>[], run: RunContext, validate?: () => void): Steps<readonly Carried<Tensor>[]> {
    let values = given;
    for (let stage: Stage | undefined = this; stage !== undefined; ) {
      const tensors = values.filter((value) => value instanceof Tensor);
      let found = stage.#find(values, tensors);
      if (found === undefined) {
        if (stage === this) validate?.();
        found = yield* stage.#specialize(values, tensors);
      }
      const { variant, hostStep, next }: Entry = found.entry;
      this.#context.cache.touch(variant);
      values = yield* variant.run(tensors, found.bindings, run, this.#isOutermost && next === undefined, values);
      if (hostStep !== undefined) values = [...values, ...(yield* hostStep(values, run))];
      stage = next;
    }
    return values;
  }

  #find(inputs: readonly Carried<Tensor>[], tensors: readonly Tensor[]): Found | undefined {
    for (const entry of this.#entries) {
      const bindings = entry.variant.match(inputs, tensors);
      if (!(bindings instanceof Mismatch)) return { entry, bindings };
    }
    return undefined;
  }

  *#specialize(inputs: readonly Carried<Tensor>[], tensors: readonly Tensor[]): Steps<Found> {
    const entry = yield* this.#add(this.#traceFor(inputs, tensors), inputs);
    const bindings = requireMatch(entry.variant.match(inputs, tensors));
    return { entry, bindings };
  }

  /** The most general graph that suits `inputs`. If none does, the error is the one for their actual sizes. */
  #traceFor(inputs: readonly Carried<Tensor>[], tensors: readonly Tensor[]): Trace {
    for (const generality of GENERALITIES.slice(0, -1)) {
      try {
        return this.#traceAt(generality, inputs, tensors);
      } catch (error) {
        if (!(error instanceof OpsmithError)) throw error;
      }
    }
    return this.#traceAt('static', inputs, tensors);
  }

  #traceAt(generality: Generality, inputs: readonly Carried<Tensor>[], tensors: readonly Tensor[]): Trace {
    const isOptimistic = this.#compiled < OPTIMISTIC_VARIANTS || generality === 'static';
    for (const fixed = new Set<string>(); ; ) {
      const types = this.#types.choose(inputs, generality, fixed);
      const nameless = types.filter((type) => type instanceof TensorType).map((type) => ({ name: '', type }));
      const bindings = new Map(requireMatch(bindSymbols(nameless, tensors)));
      try {
        const trace = this.#trace(types, { tensors, bindings, fixed, isOptimistic });
        const broken = brokenGuard(trace.graph.guards.values(), bindings);
        if (broken !== undefined) throw new OpsmithError(broken.message);
        return trace;
      } catch (error) {
        if (!(error instanceof NeedsNumbers)) throw error;
        for (const name of error.symbols) fixed.add(name);
      }
    }
  }

  #trace(types: readonly InputType[], sample?: Sample): Trace {
    const trace = traceStage(this.#context, this.#start, types, sample);
    if (!this.#isOutermost || trace.next !== undefined) return trace;
    for (const [{ name }, result] of trace.results)
      if (!(result instanceof Value)) throw new OpsmithError(`The output ${JSON.stringify(name)} is not a tensor.`);
    return trace;
  }

  *#add(trace: Trace, inputs: readonly Carried<unknown>[]): Steps<Entry> {
    const following = this.#following(trace);
    const entry = {
      variant: yield* Variant.compile(trace, inputs.map(structureOf), this.#context.compiler),
      ...following,
    };
    this.#compiled++;
    this.#entries.add(entry);
    this.#context.cache.add(entry.variant, () => this.#entries.delete(entry));
    return entry;
  }

  #following({ results, next }: Trace): Omit<Entry, 'variant'> {
    if (next === undefined) return {};
    const { cursor, constants, hostNode } = next;
    const hints = new Map(
      [...results].map(([wire, value]): [Wire, Hint] => [wire, value instanceof Value ? hintFromType(value.type) : {}]),
    );
    const stageOf = (start: Omit<StageStart, 'constants'>, isOutermost: boolean): Stage => {
      const inputHints = start.inputs.map((wire) => hints.get(wire) ?? {});
      return new Stage(this.#context, { ...start, constants }, inputHints, isOutermost);
    };
    const subgraph = (graph: OnnxGraph): Subgraph => {
      const captures = graph.captures.filter((wire) => hints.has(wire));
      const stage = stageOf(
        { cursor: { nodes: graph.nodes, position: 0 }, inputs: [...graph.inputs, ...captures], outputs: graph.outputs },
        false,
      );
      return { captures, run: (inputs, run) => stage.run(inputs, run) };
    };
    const hostOutputs = hostNode?.outputs.map((wire) => wire ?? { name: '' }) ?? [];
    return {
      hostStep: hostNode && prepareHostStep(hostNode, [...hints.keys()], constants, subgraph),
      next: stageOf(
        { cursor, inputs: [...hints.keys(), ...hostOutputs], outputs: this.#start.outputs },
        this.#isOutermost,
      ),
    };
  }
}
