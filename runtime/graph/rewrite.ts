// The one mechanism that changes graphs: offer each node to a list of rewrites until none applies.
import { type Node, type OpPack, OpsmithError, toValue, type Value, type ValueLike } from '../core/index.ts';
import { type GraphFunction, isDead } from './function.ts';

/** What stands for the node's results, in order, or undefined to leave the node as it is. */
export type Replacement = ValueLike | readonly ValueLike[] | undefined;

/** May add nodes to `graph`. Those that end up unused are removed. */
export type Rewrite<N extends Node = Node> = (node: N, graph: GraphFunction, pack: OpPack) => Replacement;

/** A rewrite that looks only at nodes of one class. */
export function rewriteOf<N extends Node>(nodeClass: new (args: never) => N, rewrite: Rewrite<N>): Rewrite {
  return (node, graph, pack) => (node instanceof nodeClass ? rewrite(node, graph, pack) : undefined);
}

export function replacementValues(replacement: NonNullable<Replacement>): Value[] {
  return Array.isArray(replacement) ? replacement.map(toValue) : [toValue(replacement as ValueLike)];
}

/** A node that is this many rewrites away from the graph's own comes from rules that undo one another. */
const MOST_GENERATIONS = 1000;

/**
 * Visits producers before their users, and comes back to the neighbours of whatever changes.
 * The `tidying` rewrites go first, but see only those neighbours and the new nodes.
 */
export function applyRewrites(
  graph: GraphFunction,
  rewrites: readonly Rewrite[],
  pack: OpPack,
  tidying: readonly Rewrite[] = [],
): void {
  graph.removeDeadNodes();
  const pending = graph.orderedNodes().reverse();
  const queued = new Set(pending);
  const touched = new Set<Node>();
  const enqueue = (nodes: readonly Node[]): void => {
    for (const node of nodes) {
      touched.add(node);
      if (!queued.has(node)) pending.push(node);
      queued.add(node);
    }
  };
  const generations = new Map<Node, number>();
  const added: Node[] = [];

  const replace = (node: Node, values: readonly Value[]): void => {
    node.resultValues.forEach((result, position) => {
      enqueue(graph.usersOf(result));
      if (result.users.size > 0) graph.replaceUses(result, values[position]);
    });
    // A value that is down to one user may now allow a rewrite of that user.
    for (const value of graph.remove(node)) if (value.users.size === 1) enqueue(graph.usersOf(value));
  };

  const adoptAdded = (parent: Node): void => {
    const created = added.splice(0).reverse();
    for (const unused of created) if (isDead(unused)) graph.remove(unused);
    const generation = (generations.get(parent) ?? 0) + 1;
    if (generation > MOST_GENERATIONS)
      throw new OpsmithError(`${parent.place}: the rules that rewrite it never settle.`);
    for (const fresh of created) {
      generations.set(fresh, generation);
      fresh.origin ??= parent.origin;
    }
    enqueue(created);
  };

  const withTidying = [...tidying, ...rewrites];
  const visit = (node: Node): void => {
    graph.defaultName = node.name;
    for (const rewrite of touched.has(node) ? withTidying : rewrites) {
      const replacement = rewrite(node, graph, pack);
      if (replacement !== undefined) replace(node, replacementValues(replacement));
      if (added.length > 0) adoptAdded(node);
      if (replacement !== undefined) return;
    }
  };

  const visitAll = (): void => {
    for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
      queued.delete(node);
      if (graph.nodes.has(node)) visit(node);
    }
  };
  graph.observing((node) => added.push(node), visitAll);
  graph.defaultName = undefined;
}
