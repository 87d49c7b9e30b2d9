// Typed access to an ONNX node's attributes.

import { type StorageKind, Tensor } from '../../core/index.ts';
import { ConverterChecks } from '../checks.ts';
import { type Attribute, OnnxGraph, type OnnxNode } from './model.ts';
import { dataTypeName, kindOfDataType } from './read/data-types.ts';

function isListOf(test: (item: unknown) => boolean): (value: unknown) => boolean {
  return (value) => Array.isArray(value) && value.every(test);
}

function withNumbers(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withNumbers);
  return typeof value === 'bigint' ? Number(value) : value;
}

const isNumber = (value: unknown): boolean => typeof value === 'number';
const isString = (value: unknown): boolean => typeof value === 'string';

/** Each getter fails if the attribute is of another type, or is missing and has no `fallback`. */
export class Attributes extends ConverterChecks {
  protected readonly node: OnnxNode;

  constructor(node: OnnxNode) {
    super();
    this.node = node;
  }

  get opset(): number {
    return this.node.opset;
  }

  has(name: string): boolean {
    return this.node.attributes.has(name);
  }

  hasInput(position: number): boolean {
    return this.node.inputs[position] !== undefined;
  }

  hasInputFrom(position: number): boolean {
    return this.node.inputs.slice(position).some((wire) => wire !== undefined);
  }

  hasOutput(position: number): boolean {
    return this.node.outputs[position] !== undefined;
  }

  /** Fails if the node asks for more outputs than the `count` that there are. */
  checkOutputCount(count: number): void {
    const { outputs } = this.node;
    if (outputs.slice(count).some((wire) => wire !== undefined))
      this.fail(`it has ${outputs.length} outputs, but gives only ${count}`);
  }

  int(name: string, fallback?: number): number {
    return this.#get(name, 'an integer', Number.isInteger, fallback);
  }

  flag(name: string, fallback = false): boolean {
    return this.int(name, Number(fallback)) !== 0;
  }

  float(name: string, fallback?: number): number {
    return this.#get(name, 'a number', isNumber, fallback);
  }

  ints(name: string, fallback?: readonly number[]): readonly number[] {
    return this.#get(name, 'a list of integers', isListOf(Number.isInteger), fallback);
  }

  /** An integer or a list of them, with none rounded to what a number holds. */
  exactInts(name: string): bigint[] {
    const values = [this.node.attributes.get(name)].flat();
    return values.every((value) => typeof value === 'bigint')
      ? values
      : this.fail(`the attribute "${name}" must hold integers`);
  }

  floats(name: string, fallback?: readonly number[]): readonly number[] {
    return this.#get(name, 'a list of numbers', isListOf(isNumber), fallback);
  }

  string(name: string, fallback?: string): string {
    return this.#get(name, 'a string', isString, fallback);
  }

  strings(name: string, fallback?: readonly string[]): readonly string[] {
    return this.#get(name, 'a list of strings', isListOf(isString), fallback);
  }

  /** One of `choices`, the first of which is the default. */
  choice<const Choice extends string>(name: string, choices: readonly Choice[]): Choice {
    return this.#get(name, `one of ${choices.join(', ')}`, (value) => choices.includes(value as Choice), choices[0]);
  }

  /** What `meanings` has for a string attribute. Its first key is the default. */
  mapped<const Meaning>(name: string, meanings: Readonly<Record<string, Meaning>>): Meaning {
    return meanings[this.choice(name, Object.keys(meanings))];
  }

  tensor(name: string, fallback?: Tensor): Tensor {
    return this.#get(name, 'a tensor', (value) => value instanceof Tensor, fallback);
  }

  subgraph(name: string): OnnxGraph {
    return this.#get<OnnxGraph>(name, 'a graph', (value) => value instanceof OnnxGraph, undefined);
  }

  /** An attribute that holds one of ONNX's element types. */
  kind(name: string, fallback?: StorageKind): StorageKind {
    if (fallback !== undefined && !this.has(name)) return fallback;
    return kindOfDataType(this.int(name)) ?? this.fail(`the type ${dataTypeName(this.int(name))} is not supported`);
  }

  /** The attribute `axes`, as axes of a tensor with `rank` axes. */
  axesAttribute(rank: number, fallback?: readonly number[]): number[] {
    return this.ints('axes', fallback).map((axis) => this.axis(axis, rank));
  }

  #get<T extends Attribute>(
    name: string,
    description: string,
    test: (value: unknown) => boolean,
    fallback: T | undefined,
  ): T {
    const value = withNumbers(this.node.attributes.get(name)) ?? fallback;
    if (!test(value))
      this.fail(`the attribute "${name}" ${value === undefined ? 'is missing' : `must be ${description}`}`);
    return value as T;
  }
}
