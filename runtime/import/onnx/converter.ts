// What it takes to import one ONNX op, and what a converter can ask of the importer.

import { type Condition, type Dim, range, type Shape, type Tensor, Value, type ValueLike } from '../../core/index.ts';
import { type Arithmetic, arithmetic } from '../../graph/arithmetic.ts';
import type { GraphFunction } from '../../graph/function.ts';
import { Attributes } from './attributes.ts';
import { type Carried, Sequence } from './carried.ts';
import type { OnnxNode } from './model.ts';

type Output = ValueLike | Sequence | undefined;

export interface Converter {
  /** Every attribute that the converter understands. A model that sets another is refused. */
  readonly attributes?: readonly string[];
  /** Reads the attributes that can have unsupported values, so that these are listed when the model loads. */
  check?(node: Attributes): void;
  /** Whether it can read 4-bit integers, which come widened to a byte each. */
  readonly readsNarrowTypes?: boolean;
  /** Returns the output, or a list of them. It may be run again for the same node, so it keeps no state. */
  convert(node: NodeContext): Output | readonly Output[];
}

/** By op name, with the domain and a dot before it for other than the standard ops. */
export type Converters = Readonly<Record<string, Converter>>;

/**
 * Turns what is only known at run time into something known now. Each call costs a specialisation or a cut between
 * stages unless the answer follows from constants and symbols, so ask for the least that will do.
 */
export interface Oracle {
  /** The contents of a value. */
  constant(value: Value): Tensor;
  /** The contents of a value, only if they cost nothing to know. */
  constantIfKnown(value: Value): Tensor | undefined;
  /** The contents of an integer value, which may stay symbolic. */
  dims(value: Value): Shape;
  /** A size as a number. */
  number(size: Dim): number;
  /** Whether a condition holds. The program is compiled again for a run in which it comes out otherwise. */
  decide(condition: Condition): boolean;
  /** Names a value that the converter computes and then asks the contents of, so that a cut can carry it over. */
  intermediate(key: string, create: () => ValueLike): Value;
}

export class NodeContext extends Attributes {
  readonly graph: GraphFunction;
  readonly math: Arithmetic;
  readonly known: Oracle;
  /** The inputs of any type. */
  readonly carried: readonly Carried[];

  constructor(node: OnnxNode, carried: readonly Carried[], graph: GraphFunction, known: Oracle) {
    super(node);
    this.carried = carried;
    this.graph = graph;
    this.math = arithmetic(graph);
    this.known = known;
  }

  /** The same node and attributes on other inputs, for a converter that builds on another. */
  withInputs(inputs: readonly Value[]): NodeContext {
    return new NodeContext(this.node, inputs, this.graph, this.known);
  }

  get inputs(): Value[] {
    return this.carried.map((_, position) => this.input(position));
  }

  get outputCount(): number {
    return this.node.outputs.length;
  }

  input(position: number, rank?: number): Value {
    return this.checkInput(this.optionalInput(position), position, rank);
  }

  optionalInput(position: number): Value | undefined {
    const input = this.carried[position];
    return input === undefined || input instanceof Value
      ? input
      : this.fail(`input ${position} must be a tensor, not a sequence`);
  }

  sequence(position: number): Sequence {
    const input = this.carried[position];
    return input instanceof Sequence ? input : this.fail(`input ${position} must be a sequence`);
  }

  /** The contents of an optional input, as numbers. */
  numbers(position: number): number[] | undefined {
    const input = this.optionalInput(position);
    return input && this.known.constant(input).toArray().map(Number);
  }

  /** The one element of an input, as a number. */
  scalar(position: number): number {
    return this.#only(this.known.constant(this.input(position)).toArray().map(Number), position);
  }

  /** The one element of an input, if it costs nothing to know and a number holds it exactly. */
  knownScalar(position: number): number | undefined {
    const input = this.input(position);
    const [value] = (input.type.size === 1 && this.known.constantIfKnown(input)?.toArray()) || [];
    if (typeof value !== 'bigint') return value;
    return Number.isSafeInteger(Number(value)) ? Number(value) : undefined;
  }

  /** `defaults`, with the items of the input `name` put at `axes`. */
  spread<Item>(name: string, items: readonly Item[], axes: readonly number[], defaults: readonly Item[]): Item[] {
    if (items.length !== axes.length || new Set(axes).size !== axes.length)
      this.fail(`${name} [${items}] does not suit the axes [${axes}]`);
    return defaults.map((item, axis) => items[axes.indexOf(axis)] ?? item);
  }

  /** The contents of an optional integer input, which may be symbolic. */
  dims(position: number): Shape | undefined {
    const input = this.optionalInput(position);
    return input && this.known.dims(input);
  }

  /** The one element of an input, which may be symbolic. */
  size(position: number): Dim {
    return this.#only(this.known.dims(this.input(position)), position);
  }

  /** The attribute `axis`, as an axis of `input`. */
  axisOf(input: Value, fallback?: number): number {
    return this.axis(this.int('axis', fallback), input.dims.length);
  }

  /** Like `Oracle.intermediate`, for `count` values that are made together. */
  intermediates(count: number, create: () => readonly Value[]): Value[] {
    let created: readonly Value[] | undefined;
    return range(count).map((position) =>
      this.known.intermediate(String(position), () => {
        created ??= create();
        return created[position];
      }),
    );
  }

  /** Axes that older opsets give as the attribute `axes`, and newer ones as an input. */
  axes(position: number, rank: number): number[] | undefined {
    return this.has('axes') ? this.axesAttribute(rank) : this.numbers(position)?.map((axis) => this.axis(axis, rank));
  }

  /** Fails with `problem` now, or in a run for which `condition` does not hold. */
  require(condition: Condition, problem: string): void {
    if (condition === false) this.fail(problem);
    if (condition !== true) this.graph.assume({ condition, message: `${problem}.` });
  }

  #only<Item>(items: readonly Item[], position: number): Item {
    return items.length === 1 ? items[0] : this.fail(`input ${position} must have one element`);
  }
}
