// Replaces each node that has a lowering with the ops that it is made of.
import type { Lowering, Node } from '../../core/index.ts';
import type { Rewrite } from '../rewrite.ts';

export const lowerNode: Rewrite = (node, graph, pack) => {
  const handWritten = pack.lowerings[node.kind] as Lowering | undefined;
  if (handWritten === undefined && node.lower === undefined) return undefined;
  const setOrigin = (added: Node): void => {
    added.origin = node.origin ?? node.place;
  };
  return graph.observing(setOrigin, () => handWritten?.(node, graph) ?? node.lower?.(graph));
};
