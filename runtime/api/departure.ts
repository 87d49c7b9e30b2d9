// Finds the first node at which a backend's results depart from the interpreter's.
import type { Node, Tensor, Value } from '../core/index.ts';
import { GraphFunction } from '../graph/function.ts';
import { compile } from './compile.ts';
import { relativeError, valuesOf } from './difference.ts';
import type { NamedTensors } from './model.ts';
import type { ModelOptions } from './options.ts';

export interface Comparison {
  /** The largest relative L2 error among the outputs. */
  readonly error: number;
  /** Absent if the outputs agree. */
  readonly departure?: { readonly node: string; readonly type: string; readonly error: number };
}

export interface CompareOptions extends ModelOptions {
  readonly tolerance: number;
  /** Called after each run, of which there are at most `mostRuns(graph)`. */
  onProgress?(done: number): void;
}

export function mostRuns(graph: GraphFunction): number {
  return 2 + Math.ceil(Math.log2(graph.nodes.size + 1));
}

/** A function that has `values` of `graph` as its outputs. */
function exposing(graph: GraphFunction, nodes: readonly Node[], values: readonly Value[]): GraphFunction {
  const probe = new GraphFunction();
  const copies = new Map<Value, Value>(graph.inputs.map((input) => [input, probe.createInput(input.name, input.type)]));
  for (const node of nodes) {
    const { resultValues } = probe.add(node.withInputs((input) => copies.get(input) ?? input));
    for (const [position, result] of node.resultValues.entries()) copies.set(result, resultValues[position]);
  }
  for (const [position, value] of values.entries()) probe.createOutput(`output${position}`, copies.get(value) ?? value);
  return probe;
}

/**
 * It bisects. Each try compiles the nodes up to some point, and exposes only what later nodes read, so that the backend
 * fuses and rewrites them much as it does in the whole model.
 */
export async function findDeparture(
  graph: GraphFunction,
  feeds: NamedTensors,
  options: CompareOptions,
): Promise<Comparison> {
  const { tolerance, onProgress, ...modelOptions } = options;
  const all = graph.orderedNodes();
  const nodes = all.filter((node) => !node.hasTrait('sideEffects'));
  let runs = 0;
  const evaluate = async (
    count: number,
    values: readonly Value[],
    settings: ModelOptions,
  ): Promise<Map<Value, Tensor>> => {
    using model = await compile(exposing(graph, nodes.slice(0, count), values), settings);
    const outputs = await model.run(feeds);
    onProgress?.(++runs);
    return new Map(values.map((value, position) => [value, outputs[`output${position}`]]));
  };
  const expected = await evaluate(
    nodes.length,
    nodes.flatMap((node) => node.resultValues),
    { backend: 'interpreter', optimize: false, packs: options.packs },
  );

  const errorAfter = async (count: number): Promise<number> => {
    const done = new Set(nodes.slice(0, count));
    const isReadLater = (value: Value): boolean => graph.usersOf(value).some((user) => !done.has(user));
    const actual = await evaluate(
      count,
      [...done].flatMap((node) => node.resultValues).filter(isReadLater),
      modelOptions,
    );
    const errors = [...actual].map(([value, tensor]) =>
      relativeError(valuesOf(tensor), valuesOf(expected.get(value) as Tensor)),
    );
    return errors.reduce((worst, error) => Math.max(worst, Number.isNaN(error) ? Infinity : error), 0);
  };
  const error = await errorAfter(nodes.length);
  if (error <= tolerance) return { error };

  let [agreeing, departing, errorThere] = [0, nodes.length, error];
  while (departing - agreeing > 1) {
    const middle = (agreeing + departing) >> 1;
    const errorHere = await errorAfter(middle);
    if (errorHere <= tolerance) agreeing = middle;
    else [departing, errorThere] = [middle, errorHere];
  }
  const { place, resultValues } = nodes[departing - 1];
  return {
    error,
    departure: { node: place, type: resultValues.map(({ type }) => type).join(', '), error: errorThere },
  };
}
