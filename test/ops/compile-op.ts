// Runs one op on tensors, for the tests in this folder.
import {
  type BackendName,
  compile,
  type Dim,
  type ElementType,
  GraphFunction,
  type Node,
  type Tensor,
  TensorType,
  type Value,
} from '../../runtime/index.ts';

export const SEEDED = { seed: 4, numRuns: 40 };

type Inputs = Record<string, readonly [ElementType, ...(Dim | string)[]]>;

/** Compiles the node that `build` makes. The function that comes back gives all its results. */
export async function compileOp(
  backend: BackendName,
  inputs: Inputs,
  build: (graph: GraphFunction, values: Record<string, Value>) => Node,
) {
  const graph = new GraphFunction();
  const values = Object.entries(inputs).map(([name, [element, ...dims]]) => [
    name,
    graph.createInput(name, new TensorType(element, dims)),
  ]);
  const { resultValues } = build(graph, Object.fromEntries(values));
  for (const [position, result] of resultValues.entries()) graph.createOutput(`result${position}`, result);
  const model = await compile(graph, { backend, threads: 1 });
  const run = (feeds: Record<string, Tensor>) => Object.values(model.runSync(feeds));
  return Object.assign(run, { model, [Symbol.dispose]: () => model.dispose() });
}

export function numbers(tensor: Tensor) {
  return tensor.toArray().map(Number);
}
