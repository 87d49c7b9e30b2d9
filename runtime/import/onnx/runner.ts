// An ONNX model as something to run.

import type { Compiler } from '../../api/compiler.ts';
import type { Runner, TensorInfo } from '../../api/model.ts';
import type { RunContext } from '../../api/program.ts';
import type { Steps } from '../../api/steps.ts';
import { OpsmithError, type Tensor, type Value } from '../../core/index.ts';
import type { GraphFunction } from '../../graph/function.ts';
import { type ImportOptions, refuseUnknownConstant } from '../options.ts';
import { Problems } from '../problems.ts';
import { ConverterTable } from './converter-table.ts';
import type { ExternalData, OnnxGraph, Wire } from './model.ts';
import { readModel } from './read/read-model.ts';
import { hintFromDeclaration } from './stages/input-types.ts';
import { Stage, type StageContext } from './stages/stage.ts';
import type { Variant } from './stages/variant.ts';
import { VariantCache } from './stages/variant-cache.ts';

/** A model that runs, but is not one graph. */
export class StagedModelError extends OpsmithError {
  constructor() {
    super(
      'This model is not a single graph: it has a loop, or a shape or a branch that depends on its inputs. Fixing sizes with "dims", or inputs with "constants", may help.',
    );
  }
}

export interface OnnxOptions extends ImportOptions {
  readonly external?: ExternalData;
}

function infoOf(wire: Wire, sizes: OnnxOptions['dims'] = {}): TensorInfo {
  const { element, dims } = hintFromDeclaration(wire);
  const fixed = dims?.map((size) => (Object.hasOwn(sizes, size) ? sizes[size] : size));
  return { name: wire.name, element, dims: fixed, ...(wire.initializer && { optional: true }) };
}

/** A named size is not held to the same value everywhere, since many files reuse names carelessly. */
function checkFeed({ name, element, dims }: TensorInfo, tensor: Tensor): void {
  const isRightShape =
    dims === undefined ||
    (dims.length === tensor.dims.length &&
      dims.every((size, axis) => typeof size === 'string' || size === tensor.dims[axis]));
  if (isRightShape && (element === undefined || element === tensor.element)) return;
  throw new OpsmithError(
    `Input ${JSON.stringify(name)}: expected ${element ?? ''}${dims ? `[${dims}]` : ''}, but got ${tensor}.`,
  );
}

export class OnnxRunner implements Runner {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly #graph: OnnxGraph;
  /** One for each of `inputs`. */
  readonly #wires: readonly Wire[];
  readonly #constants: ReadonlyMap<Wire, Tensor>;
  readonly #context: StageContext;
  readonly #required: readonly number[];
  readonly #usual: Stage;
  /** For runs that override initializers, by the positions of the inputs that they give. */
  readonly #overriding = new Map<string, Stage>();

  /** Takes `bytes` over. Refuses a model that it cannot run. */
  constructor(bytes: Uint8Array, compiler: Compiler, { external, dims, constants = {} }: OnnxOptions) {
    const { pack } = compiler.settings;
    const converters = new ConverterTable(pack);
    const problems = new Problems();
    this.#graph = readModel(bytes, { problems, external, isKnown: (domain, op) => converters.has(domain, op) });
    converters.findProblems(this.#graph, problems);
    problems.throwIfAny();

    this.#constants = new Map(
      Object.entries(constants).map(([name, tensor]) => {
        const wire = this.#graph.inputs.find((input) => input.name === name) ?? refuseUnknownConstant(name);
        checkFeed(infoOf(wire, dims), tensor);
        return [wire, tensor.clone()];
      }),
    );
    this.#wires = this.#graph.inputs.filter((wire) => !this.#constants.has(wire));
    this.inputs = this.#wires.map((wire) => infoOf(wire, dims));
    this.outputs = this.#graph.outputs.map((wire) => infoOf(wire, dims));
    this.#context = { converters, pack, compiler, cache: new VariantCache(), intermediates: new Map() };
    this.#required = [...this.inputs.keys()].filter((position) => !this.inputs[position].optional);
    this.#usual = this.#createStage(this.#required);
  }

  /** What has been compiled first for runs that override no initializer, if it takes a single stage. */
  get wholeVariant(): Variant | undefined {
    return this.#usual.wholeVariant;
  }

  prepare(): Steps<void> {
    return this.#usual.prepare();
  }

  /** The whole model as one graph, which only a model with no shape or branch that depends on data has. */
  toGraph(): GraphFunction {
    const trace = this.#usual.traceDeclared();
    if (trace === undefined || trace.next !== undefined) throw new StagedModelError();
    trace.graph.declareInputs(trace.placeholders);
    for (const [wire, value] of trace.results) trace.graph.createOutput(wire.name, value as Value);
    return trace.graph;
  }

  run(inputs: readonly (Tensor | undefined)[], run: RunContext): Steps<Tensor[]> {
    const tensors = inputs.filter((input) => input !== undefined);
    const validate = (): void => {
      for (const [position, tensor] of inputs.entries())
        if (tensor !== undefined) checkFeed(this.inputs[position], tensor);
    };
    const stage = tensors.length === this.#required.length ? this.#usual : this.#overridingStage(inputs);
    return stage.run(tensors, run, validate) as Steps<Tensor[]>;
  }

  dispose(): void {
    this.#context.cache.dispose();
  }

  #overridingStage(inputs: readonly (Tensor | undefined)[]): Stage {
    const given = [...inputs.keys()].filter((position) => inputs[position] !== undefined);
    const stage = this.#overriding.get(String(given)) ?? this.#createStage(given);
    this.#overriding.set(String(given), stage);
    return stage;
  }

  #createStage(positions: readonly number[]): Stage {
    const { nodes, outputs } = this.#graph;
    const inputs = positions.map((position) => this.#wires[position]);
    const hints = positions.map((position) => this.inputs[position]);
    return new Stage(
      this.#context,
      { cursor: { nodes, position: 0 }, inputs, constants: this.#constants, outputs },
      hints,
      true,
    );
  }
}
