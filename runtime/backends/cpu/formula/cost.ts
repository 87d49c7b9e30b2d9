// Counts of instructions and bytes, which guide unrolling and threading, and fill a profile.
import { type Dim, dim, product, total } from '../../../core/index.ts';
import {
  containsOp,
  dependsOnAny,
  dimOf,
  type Expression,
  type Fold,
  loadsOf,
  type Memory,
  nodesOf,
} from './expression.ts';
import { elementBytes } from './nest.ts';

const costs: Partial<Record<Expression['op'], number>> = {
  literal: 0,
  variable: 0,
  affine: 0,
  div: 3,
  sqrt: 4,
  rsqrt: 6,
  rem: 20,
  pow: 100,
  exp: 16,
  expm1: 20,
  tanh: 16,
  erf: 16,
  sigmoid: 16,
  log: 28,
  log2: 28,
  log1p: 32,
  sin: 32,
  cos: 32,
  tan: 40,
  asin: 32,
  acos: 32,
  atan: 32,
};

/** Roughly how many instructions some nodes take, each done once. */
export function sizeOf(nodes: readonly Expression[]): number {
  return nodes.reduce((size, node) => size + (costs[node.op] ?? 1), 0);
}

/** A guess at the length of a loop whose extent comes from data. */
export const typicalExtent = 16;

/** Roughly how many instructions it takes to compute the nodes of `root` that `counts` accepts. */
export function costOf(root: Expression, counts: (node: Expression) => boolean): Dim {
  const folds = new Set<Fold>();
  const plain = nodesOf([root], (node) => {
    if (node.op === 'fold' && counts(node)) folds.add(node);
    return node.op !== 'fold' && counts(node);
  });
  let cost: Dim = sizeOf(plain);
  for (const fold of folds) {
    const bound = new Set([fold.accumulator, ...fold.counters]);
    const turns = fold.args.slice(2).reduce<Dim>((count, extent) => dim.mul(count, dimOf(extent) ?? typicalExtent), 1);
    const step = costOf(fold.args[1], (node) => dependsOnAny(node, bound));
    cost = dim.add(cost, dim.mul(turns, step));
  }
  return cost;
}

/** How often a node is computed, with one turn for each loop whose extent comes from data. */
function evaluationsOf(node: Expression): Dim {
  return product([...node.free].map((variable) => variable.extent ?? 1));
}

/** The arithmetic operations on data that it takes to compute `root` for all values of its variables, for a profile. */
export function operationCount(root: Expression): Dim {
  const touchesData = new Set<Expression>();
  let count: Dim = 0;
  for (const node of nodesOf([root])) {
    if (node.op !== 'load' && !node.args.some((arg) => touchesData.has(arg))) continue;
    touchesData.add(node);
    if (node.kind === 'index' || ['load', 'fold', 'select'].includes(node.op)) continue;
    count = dim.add(count, evaluationsOf(node));
  }
  return count;
}

/** How much of a memory `root` touches: all of it, unless it is a table that is only looked up in. */
export function bytesTouched(root: Expression, memory: Memory): Dim {
  const loads = loadsOf(root).filter((load) => load.memory === memory);
  if (loads.length === 0 || !loads.every((load) => containsOp(load.args[0], 'load'))) return memory.bytes;
  return dim.min(memory.bytes, total(loads.map((load) => dim.mul(evaluationsOf(load), elementBytes(load)))));
}
