// Cuts a nest into pieces that have no conditions.
import { type Dim, dim } from '../../../core/index.ts';
import { type Expression, nodesOf, strideOf, type Variable } from './expression.ts';
import { extentOf, type Nest, reindexed } from './nest.ts';
import { normalize } from './normalize.ts';
import type { ExpressionPool } from './pool.ts';
import { isAtMost } from './ranges.ts';

/** An axis, and the value of it from which a condition has the other answer. */
type Cut = readonly [Variable, Dim];

/** Cuts may multiply a nest's code only by this much. */
const mostGrowth = 6;

/** The index whose sign decides what a node is. A clamp or a mirror is only worth cutting where it breaks up vectors. */
function deciderOf(pool: ExpressionPool, node: Expression, offset: Expression): Expression | undefined {
  if (node.args[0]?.kind !== 'index') return undefined;
  if (node.op === 'le') return node.args[1];
  const isAlongRows = node.free.size === 1 && [...node.free].every((axis) => strideOf(offset, axis) === 1);
  return (node.op === 'min' || node.op === 'max') && isAlongRows
    ? pool.difference(node.args[1], node.args[0])
    : undefined;
}

function cutOf(sum: Expression | undefined, axes: readonly Variable[]): Cut | undefined {
  if (sum?.op !== 'affine' || sum.args.length !== 1) return undefined;
  const [axis, [coefficient]] = [sum.args[0] as Variable, sum.coefficients];
  if (!axes.includes(axis) || typeof coefficient !== 'number') return undefined;
  const at =
    coefficient > 0
      ? dim.ceilDiv(dim.neg(sum.constant), coefficient)
      : dim.add(dim.floorDiv(sum.constant, -coefficient), 1);
  const isInside = at !== 0 && isAtMost(0, at) && isAtMost(at, extentOf(axis)) && dim.sub(extentOf(axis), at) !== 0;
  return isInside ? [axis, at] : undefined;
}

/** A middle cut of the outermost axis that has any, so that a long concatenation is halved. */
function chooseCut(pool: ExpressionPool, { axes, offset, value }: Nest): Cut | undefined {
  const cuts = nodesOf([value], (node) => node.op !== 'fold').map((node) => cutOf(deciderOf(pool, node, offset), axes));
  for (const axis of axes) {
    const found = cuts.filter((cut) => cut?.[0] === axis);
    if (found.length > 0) return found[found.length >> 1];
  }
  return undefined;
}

function piece(pool: ExpressionPool, nest: Nest, axis: Variable, start: Dim, extent: Dim): Nest {
  const loops = extent === 1 ? [] : [pool.variable('index', extent)];
  const position = pool.sum(
    loops.map((loop) => [loop, 1]),
    start,
  );
  return reindexed(pool, nest, nest.axes.toSpliced(nest.axes.indexOf(axis), 1, ...loops), new Map([[axis, position]]));
}

/** Cuts concatenations and paddings into boxes, in each of which their conditions have one answer. */
export function splitAtConditions(pool: ExpressionPool, whole: Nest): Nest[] {
  const pieces: Nest[] = [];
  const pending = [whole];
  let budget = mostGrowth * nodesOf([whole.value]).length;
  // A condition whose answer cannot be proved even after its cut would be cut for ever.
  for (let cuts = budget; cuts > 0 && budget >= 0; cuts--) {
    const nest = pending.pop();
    if (nest === undefined) return pieces.length === 1 ? [whole] : pieces.map((part) => normalize(pool, part));
    const cut = chooseCut(pool, nest);
    if (cut === undefined) {
      pieces.push(nest);
      budget -= nodesOf([nest.value]).length;
    } else {
      const [axis, at] = cut;
      pending.push(piece(pool, nest, axis, at, dim.sub(extentOf(axis), at)), piece(pool, nest, axis, 0, at));
    }
  }
  return [whole];
}
