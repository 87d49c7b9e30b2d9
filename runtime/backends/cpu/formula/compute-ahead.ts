// Moves work that a nest would repeat into nests of their own, which run before it.
import { dim, type StorageKind } from '../../../core/index.ts';
import { sizeOf } from './cost.ts';
import { type Expression, loadsOf, type Memory, nodesOf, type Variable } from './expression.ts';
import { elementBytes, iterationsOf, type Nest, positionOf } from './nest.ts';
import { normalize } from './normalize.ts';
import type { ExpressionPool } from './pool.ts';
import { isAtMost, isHarmless, rangeOf } from './ranges.ts';

/** A nest that stores `value` in a temporary for each value of `axes`, and the load that gets it back. */
function computedAhead(
  pool: ExpressionPool,
  axes: readonly Variable[],
  value: Expression,
): { computed: Nest; load: Expression } {
  const dest: Memory = { bytes: dim.mul(iterationsOf(axes), elementBytes(value)) };
  const offset = positionOf(pool, axes);
  return {
    computed: normalize(pool, { axes, dest, offset, value }),
    load: pool.load(dest, value.kind as StorageKind, offset),
  };
}

/**
 * A fold is computed once per value of the innermost axis that it depends on. One that would be repeated by an axis
 * further out gets a nest of its own, which comes first in the result.
 */
export function extractRepeatedFolds(pool: ExpressionPool, nest: Nest): Nest[] {
  const extracted: Nest[] = [];
  const value = pool.rewrite(nest.value, (node) => {
    if (node.op !== 'fold' || node.kind === 'index') return undefined;
    const axes = nest.axes.filter((axis) => node.free.has(axis));
    const isRepeated =
      axes.some((axis, position) => axis !== nest.axes[position]) || (axes.length === 0 && nest.axes.length > 0);
    if (!isRepeated || axes.length < node.free.size || !isHarmless(node) || loadsOf(node).length === 0)
      return undefined;
    const { computed, load } = computedAhead(pool, axes, node);
    extracted.push(computed);
    return load;
  });
  return extracted.length === 0 ? [nest] : [...extracted, normalize(pool, { ...nest, value })];
}

/** Arithmetic is worth a table from this many instructions on, if it would otherwise be done this many times. */
const [smallestTabulatedFormula, fewestRepeats] = [6, 8];

/**
 * Puts in tables what outer axes would compute again and again, such as the positions and weights of a resampling
 * for each channel. The tables come first in the result.
 */
export function tabulateRepeatedWork(pool: ExpressionPool, nest: Nest): Nest[] {
  const tables = new Map<Expression, ReturnType<typeof computedAhead>>();
  const isLeftInPlace = (node: Expression): boolean => {
    const axes = nest.axes.filter((axis) => node.free.has(axis));
    if (node.op === 'affine' || axes.length === 0 || axes.length < node.free.size) return true;
    // A symbolic axis, such as the batch, often has only one element.
    const repeating = nest.axes
      .slice(0, nest.axes.indexOf(axes[axes.length - 1]))
      .filter((axis) => !axes.includes(axis));
    const repeats = repeating.reduce((count, { extent }) => count * (typeof extent === 'number' ? extent : 1), 1);
    if (repeats < fewestRepeats || sizeOf(nodesOf([node])) < smallestTabulatedFormula || !isHarmless(node)) return true;
    const isIndex = node.kind === 'index';
    const [low, high] = isIndex ? rangeOf(node) : [0, 0];
    if (!isAtMost(-(2 ** 31), low) || !isAtMost(high, 2 ** 31 - 1)) return true;
    const { computed, load } = computedAhead(pool, axes, isIndex ? pool.apply('cast', 'int32', [node]) : node);
    tables.set(node, { computed, load: isIndex ? pool.apply('cast', 'index', [load]) : load });
    return false;
  };
  nodesOf([nest.value], (node) => !tables.has(node) && isLeftInPlace(node));
  if (tables.size === 0) return [nest];
  const value = pool.replace(nest.value, new Map([...tables].map(([node, { load }]) => [node, load])));
  return [...[...tables.values()].map(({ computed }) => computed), normalize(pool, { ...nest, value })];
}

/** Computes a nest only over the axes that its value depends on, and then copies that along the others. */
export function splitOffBroadcast(pool: ExpressionPool, nest: Nest): Nest[] {
  const { value } = nest;
  const axes = nest.axes.filter((axis) => value.free.has(axis));
  if (axes.length === nest.axes.length || axes.length === 0 || value.op === 'load' || !isHarmless(value)) return [nest];
  const { computed, load } = computedAhead(pool, axes, value);
  return [computed, { ...nest, value: load }];
}
