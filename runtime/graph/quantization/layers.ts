// The layers that can be quantised, and the nodes that are to stay in float.
import { BatchMatMulNode, ConvolutionNode, FullyConnectedNode, MatMulNode } from '../../../generated/index.ts';
import { Constant, type Node, OpsmithError, type Value } from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';

/** A float32 convolution or matrix product with constant weights. */
export interface Layer {
  readonly node: Node;
  readonly input: Value;
  readonly weights: Constant;
  /** The axis of the weights along which the outputs lie. */
  readonly outputAxis: number;
  readonly result: Value;
}

function outputAxisOf(node: Node): number | undefined {
  if (node instanceof ConvolutionNode) return 0;
  if (node instanceof FullyConnectedNode || node instanceof MatMulNode) return 1;
  return node instanceof BatchMatMulNode && node.rhs.dims.length === 2 ? Number(!node.transposeRhs) : undefined;
}

/** In the order in which they run. */
export function findLayers(graph: GraphFunction): Layer[] {
  return graph.orderedNodes().flatMap((node) => {
    const [outputAxis, [input, weights], [result]] = [outputAxisOf(node), node.inputValues, node.resultValues];
    if (outputAxis === undefined || !(weights instanceof Constant) || weights.type.size === 0) return [];
    const areFloats = [input, weights].every(({ type }) => type.kind === 'float32');
    return areFloats ? [{ node, input, weights, outputAxis, result }] : [];
  });
}

/** Rewrites number the nodes that they make after the one that they replace. */
function withoutNumber(name: string): string {
  return name.replace(/_\d+$/, '');
}

/** The nodes that `keepFloat` names: by their op, by their name in the model, or by that in the profile. */
export function keptInFloat(
  graph: GraphFunction,
  keepFloat: readonly string[],
  profileNames: ReadonlyMap<Node, string> = new Map(),
): Set<Node> {
  const nodes = graph.orderedNodes();
  const namesOf = (node: Node): string[] => [node.kind, withoutNumber(node.name), profileNames.get(node) ?? node.name];
  return new Set(
    keepFloat.flatMap((wanted) => {
      const named = nodes.filter((node) => namesOf(node).includes(wanted));
      if (named.length > 0) return named;
      const ops = [...new Set(nodes.map((node) => node.kind))].sort().join(', ');
      throw new OpsmithError(`keepFloat: the model has no op or node ${JSON.stringify(wanted)}. Its ops are ${ops}.`);
    }),
  );
}
