// A TFLite model as something to run. It is always a single graph.
import type { Tensor } from '../core/index.ts';
import type { GraphFunction } from '../graph/function.ts';
import { Variant } from '../import/onnx/stages/variant.ts';
import type { Compiler } from './compiler.ts';
import { type TensorInfo, tensorInfo } from './model.ts';
import type { OpenedModel } from './opened-model.ts';
import type { Program, RunContext } from './program.ts';
import { Mismatch, namedType, requireMatch, Signature } from './signature.ts';
import type { Steps } from './steps.ts';

export class TfliteRunner implements OpenedModel {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly #compiler: Compiler;
  readonly #signature: Signature;
  #graph: GraphFunction | undefined;
  #program: Program | undefined;

  constructor(graph: GraphFunction, compiler: Compiler) {
    this.inputs = graph.inputs.map(tensorInfo);
    this.outputs = graph.outputs.map(tensorInfo);
    this.#signature = new Signature(graph.inputs.map(namedType), [...graph.guards.values()]);
    this.#graph = graph;
    this.#compiler = compiler;
  }

  get wholeVariant(): Variant | undefined {
    return this.#program && Variant.ofProgram(this.#program);
  }

  *prepare(): Steps<void> {
    this.#program ??= yield* this.#compiler.compile(this.toGraph());
    this.#graph = undefined;
  }

  toGraph(): GraphFunction {
    return this.#graph as GraphFunction;
  }

  *run(inputs: readonly Tensor[], context: RunContext): Steps<Tensor[]> {
    // Inputs that do not fit are no reason to compile.
    if (this.#program === undefined && !(this.#signature.match(inputs) instanceof Mismatch)) yield* this.prepare();
    const bindings = requireMatch((this.#program?.signature ?? this.#signature).match(inputs));
    return yield* (this.#program as Program).run(inputs, bindings, context);
  }

  dispose(): void {
    this.#program?.executable.dispose();
  }
}
