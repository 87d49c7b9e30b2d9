// What the converter of one TFLite operator is, and what it can ask about that operator.

import {
  type ActivationName,
  type Condition,
  Constant,
  type ElementType,
  isStaticShape,
  range,
  type Shape,
  toValue,
  type Value,
  type ValueLike,
} from '../../core/index.ts';
import { LIMITS } from '../../core/limits.ts';
import { activation } from '../../graph/activation.ts';
import { type Arithmetic, arithmetic } from '../../graph/arithmetic.ts';
import type { GraphFunction } from '../../graph/function.ts';
import { dequantize } from '../../graph/quantization/stored-values.ts';
import type { SymbolicValues } from '../../graph/symbolic-values.ts';
import { ConverterChecks } from '../checks.ts';
import type { TfliteOperator } from './read/read-model.ts';
import type { Table } from './read/table.ts';
import type { TfliteTensor } from './read/tensors.ts';

/** Its results are then brought to the element types that the file declares, which quantises them. */
export type Converter = (op: OperatorContext) => ValueLike | readonly ValueLike[];
export type Converters = Readonly<Record<string, Converter>>;

/** What has been converted so far. */
export interface Scope {
  readonly graph: GraphFunction;
  readonly known: SymbolicValues;
  valueOf(tensor: TfliteTensor): Value;
}

/** The fused activations, in the order of their codes. */
const ACTIVATIONS: readonly (readonly [ActivationName, ...number[]])[] = [
  ['none'],
  ['relu'],
  ['clip', -1, 1],
  ['clip', 0, 6],
  ['tanh'],
];

export class OperatorContext extends ConverterChecks {
  readonly graph: GraphFunction;
  readonly math: Arithmetic;
  readonly operator: TfliteOperator;
  readonly options: Table;
  readonly place: string;
  readonly #scope: Scope;

  constructor(scope: Scope, operator: TfliteOperator, place: string) {
    super();
    this.graph = scope.graph;
    this.math = arithmetic(scope.graph);
    this.operator = operator;
    this.options = operator.options;
    this.place = place;
    this.#scope = scope;
  }

  get inputPositions(): number[] {
    return range(this.operator.inputs.length);
  }

  /** The element type that the file gives the first output. */
  get resultElement(): ElementType {
    return this.operator.outputs[0].element;
  }

  /** What cannot be settled now is checked in each run. */
  require(condition: Condition, problem: string): void {
    if (condition === false) this.fail(problem);
    if (condition !== true) this.graph.assume({ condition, message: `${this.place}: ${problem}.` });
  }

  has(position: number): boolean {
    return this.operator.inputs[position] !== undefined;
  }

  /** An input as it is, quantised or not, for operators that only move elements. */
  stored(position: number, rank?: number): Value {
    const tensor = this.operator.inputs[position];
    return this.checkInput(tensor && this.#scope.valueOf(tensor), position, rank);
  }

  /** The numbers that an input stands for. The passes turn layers on them back into integer kernels. */
  input(position: number, rank?: number): Value {
    return dequantize(this.graph, this.stored(position, rank));
  }

  optionalInput(position: number): Value | undefined {
    return this.has(position) ? this.input(position) : undefined;
  }

  /** The elements of an input that is constant or follows from shapes, if it is one. */
  knownDims(position: number): Shape | undefined {
    const value = this.stored(position);
    const isFew =
      typeof value.type.size === 'number' && value.type.size <= Math.max(2 * LIMITS.rank, this.operator.outputs.length);
    return value instanceof Constant && isFew ? value.tensor.toArray().map(Number) : this.#scope.known.contents(value);
  }

  dims(position: number, count?: number): Shape {
    const dims =
      this.knownDims(position) ??
      this.fail(`input ${position} must be a short list that is constant or follows from shapes`);
    if (count !== undefined && dims.length !== count)
      this.fail(`input ${position} has ${dims.length} items, but must have ${count}`);
    if (dims.some((size) => typeof size === 'number' && !Number.isInteger(size)))
      this.fail(`input ${position} must hold whole numbers`);
    return dims;
  }

  numbers(position: number, count?: number): readonly number[] {
    const dims = this.dims(position, count);
    return isStaticShape(dims) ? dims : this.fail(`input ${position} is [${dims}], but must be fixed`);
  }

  /** The axes of the first input that the input at `position` lists. */
  axes(position: number): number[] {
    return this.numbers(position).map((axis) => this.axis(axis, this.stored(0).dims.length));
  }

  /** The one number, whole or not, in a constant input. */
  scalar(position: number): number {
    const [value, other] = this.knownDims(position) ?? [];
    return typeof value === 'number' && other === undefined
      ? value
      : this.fail(`input ${position} must be one constant number`);
  }

  /** Applies the fused activation in that field of the options. */
  activate(result: ValueLike, field: number): Value {
    const [input, code] = [toValue(result), this.options.byte(field)];
    const [fusedActivation, ...fusedActivationArgs] =
      ACTIVATIONS[code] ?? this.fail(`fused activation ${code} is not supported`);
    if (fusedActivation === 'none') return input;
    return activation(this.graph, dequantize(this.graph, input), { fusedActivation, fusedActivationArgs });
  }
}
