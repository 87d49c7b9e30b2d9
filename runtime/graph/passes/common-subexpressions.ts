// Merges nodes that do the same thing to the same values, and small constants with the same contents.
import { Constant, type Node, structuralKey, type Value } from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';

/** Larger constants are weights, which are rarely equal and slow to compare. */
const COMPARED_BYTES = 256;

export function mergeCommonSubexpressions(graph: GraphFunction): void {
  const keys = new Map<Value, string>();
  const keyOf = (value: Value): string => {
    const isCompared = value instanceof Constant && Number(value.type.byteSize) <= COMPARED_BYTES;
    const key = keys.get(value) ?? (isCompared ? `${value.type}(${value.tensor.bytes})` : `%${keys.size}`);
    keys.set(value, key);
    return key;
  };
  const firstByKey = new Map<string, Node>();
  for (const node of graph.orderedNodes()) {
    if (node.hasTrait('sideEffects')) continue;
    const key = structuralKey(node, keyOf);
    const earlier = firstByKey.get(key);
    if (earlier === undefined) {
      firstByKey.set(key, node);
      continue;
    }
    for (const [position, result] of node.resultValues.entries())
      graph.replaceUses(result, earlier.resultValues[position]);
  }
  graph.removeDeadNodes();
}
