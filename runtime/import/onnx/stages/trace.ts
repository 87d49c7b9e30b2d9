// Converts ONNX nodes into one graph, as far as that can go without running anything.
import {
  Constant,
  type OpPack,
  Placeholder,
  type Tensor,
  type TensorType,
  toCondition,
  toValue,
  Value,
} from '../../../core/index.ts';
import { GraphFunction } from '../../../graph/function.ts';
import { valueOfDims } from '../../../graph/symbolic-values.ts';
import { type Carried, Sequence } from '../carried.ts';
import { type Converter, NodeContext } from '../converter.ts';
import type { ConverterTable } from '../converter-table.ts';
import { describeNode, type OnnxNode, type Wire, wiresReadBy, withPlace } from '../model.ts';
import { identity } from '../read/read-model.ts';
import { SEQUENCE_OPS } from '../sequence-ops.ts';
import { isLoop } from './control-flow.ts';
import { type Fact, NeedsCut, type Sample, StageOracle } from './oracle.ts';

/** The nodes that are still to come. A branch that is taken goes in front of the nodes after its `If`. */
export interface Cursor {
  readonly nodes: readonly OnnxNode[];
  readonly position: number;
  readonly after?: Cursor;
}

/** Where a stage begins. */
export interface StageStart {
  readonly cursor: Cursor | undefined;
  /** What is given in each run. */
  readonly inputs: readonly Wire[];
  /** What earlier stages worked out for good. */
  readonly constants: ReadonlyMap<Wire, Tensor>;
  /** What the last stage gives. */
  readonly outputs: readonly Wire[];
}

/** What all the traces of a model share. */
export interface TraceContext {
  readonly converters: ConverterTable;
  readonly pack: OpPack;
  /** The wires of the values that converters name with `intermediate`. */
  readonly intermediates: Map<OnnxNode, Map<string, Wire>>;
}

export interface Trace {
  readonly graph: GraphFunction;
  /** One for each tensor among the inputs. */
  readonly placeholders: readonly Placeholder[];
  readonly facts: readonly Fact[];
  /** What the stage hands on. */
  readonly results: ReadonlyMap<Wire, Carried>;
  /** Absent if the model ends here. `hostNode` is run between the two stages. */
  readonly next?: {
    readonly cursor: Cursor | undefined;
    readonly constants: ReadonlyMap<Wire, Tensor>;
    readonly hostNode?: OnnxNode;
  };
}

/** What a stage is told of an input. Undefined is an optional that holds nothing. */
export type InputType = TensorType | 'sequence' | undefined;

/** A sequence among a stage's inputs. The stage does not look inside, so one program serves all its lengths. */
export class GivenSequence extends Sequence {
  readonly input: number;

  constructor(input: number) {
    super([]);
    this.input = input;
  }
}

function* remainingNodes(cursor: Cursor | undefined): Iterable<OnnxNode> {
  for (let frame = cursor; frame !== undefined; frame = frame.after) yield* frame.nodes.slice(frame.position);
}

class Tracer {
  readonly #context: TraceContext;
  readonly #start: StageStart;
  readonly #graph = new GraphFunction();
  readonly #placeholders: Placeholder[] = [];
  readonly #values: Map<Wire, Carried>;
  readonly #oracle: StageOracle;
  #current: OnnxNode | undefined;

  constructor(context: TraceContext, start: StageStart, types: readonly InputType[], sample: Sample | undefined) {
    this.#context = context;
    this.#start = start;
    this.#values = new Map([...start.constants].map(([wire, tensor]) => [wire, new Constant(tensor, wire.name)]));
    for (const [position, wire] of start.inputs.entries()) {
      const type = types[position];
      const carried = type === 'sequence' ? new GivenSequence(position) : type && new Placeholder(wire.name, type);
      if (carried instanceof Placeholder) this.#placeholders.push(carried);
      this.#values.set(wire, carried);
    }
    this.#oracle = new StageOracle({
      graph: this.#graph,
      inputs: this.#placeholders,
      pack: context.pack,
      sample,
      intermediate: (key, create) => this.#intermediate(key, create),
    });
  }

  run(): Trace {
    let { cursor } = this.#start;
    while (cursor !== undefined) {
      const node: OnnxNode | undefined = cursor.nodes[cursor.position];
      const rest: Cursor | undefined = node === undefined ? cursor.after : { ...cursor, position: cursor.position + 1 };
      if (node !== undefined && this.#isRunByHost(node)) return this.#cut(cursor, rest, node);
      try {
        cursor = node === undefined ? rest : this.#convert(node, rest);
      } catch (error) {
        if (error instanceof NeedsCut) return this.#cut(cursor as Cursor, cursor);
        throw withPlace(error, node);
      }
    }
    return this.#finish(this.#start.outputs);
  }

  #isRunByHost(node: OnnxNode): boolean {
    const isSequenceOp = node.domain === '' && Object.hasOwn(SEQUENCE_OPS, node.op);
    return isLoop(node) || (isSequenceOp && this.#read(node.inputs[0]) instanceof GivenSequence);
  }

  #read(wire: Wire | undefined): Carried {
    if (wire?.initializer !== undefined && !this.#values.has(wire))
      this.#values.set(wire, new Constant(wire.initializer, wire.name));
    return wire && this.#values.get(wire);
  }

  /** Returns the nodes that come next. */
  #convert(node: OnnxNode, rest: Cursor | undefined): Cursor | undefined {
    this.#current = node;
    this.#graph.defaultName = node.name;
    const inputs = node.inputs.map((wire) => this.#read(wire));
    const converting = new NodeContext(node, inputs, this.#graph, this.#oracle);
    if (node.op === 'If' && node.domain === '') {
      const isTrue = this.#oracle.decide(toCondition(converting.size(0)));
      const branch = converting.subgraph(isTrue ? 'then_branch' : 'else_branch');
      converting.checkOutputCount(branch.outputs.length);
      const handOver = node.outputs.map((output, position) => identity(branch.outputs[position], output));
      return { nodes: [...branch.nodes, ...handOver], position: 0, after: rest };
    }
    const outputs = [(this.#context.converters.find(node) as Converter).convert(converting)].flat();
    converting.checkOutputCount(outputs.length);
    for (const [position, wire] of node.outputs.entries()) {
      if (wire === undefined) continue;
      const output = outputs[position];
      const isTensor = output !== undefined && !(output instanceof Sequence);
      this.#values.set(wire, isTensor ? this.#folded(toValue(output)) : output);
    }
    return rest;
  }

  /** Shape arithmetic is settled at once, so that none of it is left to run. */
  #folded(value: Value): Value {
    const contents = value.producer && this.#oracle.symbolic.contents(value);
    return contents ? valueOfDims(this.#graph, value.type, contents) : value;
  }

  #intermediate(key: string, create: () => Value): Value {
    const node = this.#current as OnnxNode;
    const wires = this.#context.intermediates.get(node) ?? new Map<string, Wire>();
    const wire = wires.get(key) ?? { name: `${node.name}.${key}` };
    this.#context.intermediates.set(node, wires.set(key, wire));
    if (!this.#values.has(wire)) this.#values.set(wire, create());
    return this.#values.get(wire) as Value;
  }

  /** Ends the stage before `at`. The next one begins at `cursor`. */
  #cut(at: Cursor, cursor: Cursor | undefined, hostNode?: OnnxNode): Trace {
    const intermediates = this.#context.intermediates.get(at.nodes[at.position])?.values() ?? [];
    const needed = new Set([...[...remainingNodes(at)].flatMap(wiresReadBy), ...intermediates, ...this.#start.outputs]);
    const live = [...needed].filter((wire) => this.#values.has(wire));
    const constants = new Map<Wire, Tensor>();
    for (const wire of live) {
      const value = this.#values.get(wire);
      const tensor =
        value instanceof Value && !(value instanceof Placeholder) ? this.#oracle.constantIfKnown(value) : undefined;
      if (tensor !== undefined) constants.set(wire, tensor);
    }
    const handedOn = live.filter((wire) => !constants.has(wire));
    const isProgress =
      hostNode || at !== this.#start.cursor || handedOn.some((wire) => !this.#start.inputs.includes(wire));
    if (!isProgress)
      throw new Error(
        `${describeNode(at.nodes[at.position])} asks for a value that it did not name with intermediate().`,
      );
    return { ...this.#finish(handedOn), next: { cursor, constants, hostNode } };
  }

  #finish(wires: readonly Wire[]): Trace {
    this.#graph.defaultName = undefined;
    const results = new Map(wires.map((wire) => [wire, this.#read(wire)]));
    return { graph: this.#graph, placeholders: this.#placeholders, facts: this.#oracle.facts, results };
  }
}

/** `types` are those of the inputs. Without a `sample`, it throws `NeedsSample` where the graph depends on one. */
export function traceStage(
  context: TraceContext,
  start: StageStart,
  types: readonly InputType[],
  sample?: Sample,
): Trace {
  return new Tracer(context, start, types, sample).run();
}
