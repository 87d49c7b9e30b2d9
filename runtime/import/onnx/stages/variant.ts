// A stage as compiled for some of its possible inputs.
import type { Compiler } from '../../../api/compiler.ts';
import { Program, type RunContext } from '../../../api/program.ts';
import { Mismatch, type NamedType, namedType, Signature } from '../../../api/signature.ts';
import type { Steps } from '../../../api/steps.ts';
import type { Executable } from '../../../backends/backend.ts';
import { settled } from '../../../core/deferred.ts';
import { type Bindings, Constant, type Guard, Placeholder, type Tensor, type Value } from '../../../core/index.ts';
import { type Carried, Sequence, type Structure, structureOf } from '../carried.ts';
import { type Fact, matchFacts } from './oracle.ts';
import { GivenSequence, type Trace } from './trace.ts';

/** Where a result comes from: the program's outputs, the stage's inputs, or a constant. */
type Source =
  { readonly output: number; readonly isRepeat?: boolean } | { readonly input: number } | { readonly tensor: Tensor };

/** A tensor, a sequence that the stage makes, the input that is a sequence and is passed on, or nothing. */
type Result = Source | { readonly items: readonly Source[] } | { readonly sequence: number } | undefined;

interface VariantParts {
  readonly structure: readonly Structure[];
  readonly signature: Signature;
  readonly facts: readonly Fact[];
  /** Absent where the stage only passes values on. */
  readonly program: Program | undefined;
  /** For each of the program's inputs, which of the stage's it is. */
  readonly programInputs: readonly number[];
  readonly results: readonly Result[];
}

/** A variant as plain data, apart from its program. */
export interface StoredVariant extends Omit<VariantParts, 'signature' | 'program'> {
  readonly inputs: readonly NamedType[];
  readonly guards: readonly Guard[];
}

export class Variant {
  readonly #parts: VariantParts;

  private constructor(parts: VariantParts) {
    this.#parts = parts;
  }

  static *compile(trace: Trace, structure: readonly Structure[], compiler: Compiler): Steps<Variant> {
    const { graph, placeholders, facts } = trace;
    const positions = new Map(placeholders.map((placeholder, position) => [placeholder, position]));
    const outputs = new Map<Value, number>();
    const sourceOf = (value: Value, name: string): Source => {
      if (value instanceof Placeholder) return { input: positions.get(value) as number };
      if (value instanceof Constant) return { tensor: settled(value.tensor) };
      const earlier = outputs.get(value);
      if (earlier !== undefined) return { output: earlier, isRepeat: true };
      graph.createOutput(name, value);
      outputs.set(value, outputs.size);
      return { output: outputs.size - 1 };
    };
    const results = [...trace.results].map(([{ name }, carried]): Result => {
      if (carried instanceof GivenSequence) return { sequence: carried.input };
      if (carried instanceof Sequence) return { items: carried.items.map((item) => sourceOf(item, name)) };
      return carried && sourceOf(carried, name);
    });
    const program = outputs.size > 0 ? yield* compiler.compile(graph) : undefined;
    const inputs = placeholders.map(namedType);
    return new Variant({
      structure,
      signature: new Signature(inputs, program?.signature.guards ?? [...graph.guards.values()]),
      facts,
      program,
      programInputs: graph.inputs.map((input) => positions.get(input) as number),
      results,
    });
  }

  /** A program whose inputs and outputs are those of the stage. */
  static ofProgram(program: Program): Variant {
    const { signature, outputs } = program;
    const structure = signature.inputs.map(structureOf);
    const results = outputs.map((_, output) => ({ output }));
    return new Variant({ structure, signature, facts: [], program, programInputs: [...structure.keys()], results });
  }

  static restore({ inputs, guards, ...parts }: StoredVariant, executable: Executable): Variant {
    const signature = new Signature(inputs, guards);
    return new Variant({ ...parts, signature, program: new Program(signature, [], executable) });
  }

  /** Undefined where a result is a constant or a sequence. */
  get stored(): StoredVariant | undefined {
    const { signature, program: _, ...parts } = this.#parts;
    const isPlain = parts.results.every((result) => result !== undefined && ('output' in result || 'input' in result));
    return isPlain ? { ...parts, inputs: signature.inputs, guards: signature.guards } : undefined;
  }

  get program(): Program | undefined {
    return this.#parts.program;
  }

  /** `tensors` are those among `inputs`. */
  match(inputs: readonly Carried<Tensor>[], tensors: readonly Tensor[]): Bindings | Mismatch {
    const { structure, signature, facts } = this.#parts;
    if (!structure.every((expected, position) => structureOf(inputs[position]) === expected))
      return new Mismatch('An input is of another sort.');
    if (facts.length === 0) return signature.match(tensors);
    const known = matchFacts(facts, tensors);
    return known instanceof Mismatch ? known : signature.match(tensors, known);
  }

  /** With `copy`, no result is an input, a constant or another result. `tensors` are those among what is `given`. */
  *run(
    tensors: readonly Tensor[],
    bindings: Bindings,
    run: RunContext,
    copy: boolean,
    given: readonly Carried<Tensor>[] = tensors,
  ): Steps<Carried<Tensor>[]> {
    const { program, programInputs, results } = this.#parts;
    const inputs = programInputs.map((input) => tensors[input]);
    const outputs = program ? yield* program.run(inputs, bindings, run) : [];
    const tensorOf = (source: Source): Tensor => {
      if ('output' in source) return copy && source.isRepeat ? outputs[source.output].clone() : outputs[source.output];
      const tensor = 'input' in source ? tensors[source.input] : source.tensor;
      return copy ? tensor.clone() : tensor;
    };
    return results.map((result) => {
      if (result === undefined) return undefined;
      if ('sequence' in result) return given[result.sequence];
      return 'items' in result ? new Sequence(result.items.map(tensorOf)) : tensorOf(result);
    });
  }

  dispose(): void {
    this.#parts.program?.executable.dispose();
  }
}
