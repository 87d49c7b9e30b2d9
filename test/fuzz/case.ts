// A graph with the inputs of its runs: how to cut one out of loose nodes, and how to join several.
import type { NamedTensors } from '../../runtime/api/model.ts';
import { Constant, type Node, type Tensor, type Value } from '../../runtime/core/index.ts';
import { GraphFunction } from '../../runtime/graph/function.ts';

export interface Case {
  readonly graph: GraphFunction;
  readonly runs: readonly NamedTensors[];
}

/** What a case is cut from. The nodes behind `results` need not be in any function. */
export interface Sketch {
  readonly results: readonly Value[];
  /** The values that become inputs, with their tensor in each run. */
  readonly feeds: ReadonlyMap<Value, readonly Tensor[]>;
  /** Inputs that stay even if nothing reads them, since they give the symbols their sizes. */
  readonly rulers: readonly Value[];
  readonly runCount: number;
}

export function cutCase({ results, feeds, rulers, runCount }: Sketch): Case {
  const graph = new GraphFunction();
  const runs = Array.from({ length: runCount }, (): Record<string, Tensor> => ({}));
  const copies = new Map<Value, Value>();
  const addInput = (value: Value, prefix: string): void => {
    const name = `${prefix}${copies.size}`;
    const tensors = feeds.get(value) as Tensor[];
    for (const [position, run] of runs.entries()) run[name] = tensors[position % tensors.length];
    copies.set(value, graph.createInput(name, value.type));
  };
  const copyOf = (value: Value): Value => {
    if (copies.has(value)) return copies.get(value) as Value;
    if (feeds.has(value)) addInput(value, 'x');
    else if (value instanceof Constant) copies.set(value, new Constant(value.tensor, 'c'));
    else {
      const node = value.producer as Node;
      const { resultValues } = graph.add(node.withInputs(copyOf, { name: undefined }));
      for (const [position, result] of node.resultValues.entries())
        if (!feeds.has(result)) copies.set(result, resultValues[position]);
    }
    return copies.get(value) as Value;
  };
  for (const ruler of rulers) addInput(ruler, 'ruler');
  for (const [position, result] of results.entries()) graph.createOutput(`y${position}`, copyOf(result));
  return { graph, runs };
}

export function sketchOf({ graph, runs }: Case): Sketch {
  return {
    results: graph.outputs.map(({ name }) => graph.outputValue(name)),
    feeds: new Map(graph.inputs.map((input) => [input, runs.map((run) => run[input.name])])),
    rulers: graph.inputs.filter(({ name }) => name.startsWith('ruler')),
    runCount: runs.length,
  };
}

/** One case whose outputs are those of all `cases`, in order. Their symbols must differ. */
export function joinCases(cases: readonly Case[]): Case {
  const sketches = cases.map(sketchOf);
  return cutCase({
    results: sketches.flatMap(({ results }) => results),
    feeds: new Map(sketches.flatMap(({ feeds }) => [...feeds])),
    rulers: sketches.flatMap(({ rulers }) => rulers),
    runCount: Math.max(...sketches.map(({ runCount }) => runCount)),
  });
}

export function computingNodes({ graph }: Case): Node[] {
  return graph.orderedNodes().filter((node) => node.kind !== 'Save');
}
