// Chooses how the rows of a nest are computed: along which axis, and whether on vectors.
import { isBigIntKind, isFloatKind } from '../../../core/index.ts';
import type { Target } from '../loop/index.ts';
import { sizeOf } from './cost.ts';
import { type Expression, nodesOf, strideOf, type Variable } from './expression.ts';
import { type LaneUse, laneReduction, laneUse } from './lanes.ts';
import type { Nest } from './nest.ts';
import { isShuffledStride } from './vector-load.ts';

export interface RowForm {
  readonly outerAxes: readonly Variable[];
  /** The axis of the innermost loop. */
  readonly axis: Variable;
  /** A last axis too short for vectors. It is written out, and its results are interleaved. */
  readonly narrowAxis?: Variable;
  /** Undefined where the loop goes element by element. */
  readonly use: LaneUse | undefined;
}

/** What vectors compute of a stored value. There are none of 64-bit integers, but the store can widen. */
export function laneValueOf(value: Expression): Expression {
  const [source] = value.args;
  const isWidened =
    value.op === 'cast' && isBigIntKind(value.kind) && !isBigIntKind(source.kind) && !isFloatKind(source.kind);
  return isWidened ? source : value;
}

/** Even a value that is the same in every lane has to fit a vector to be stored from one. */
function fitsLanes({ kind }: Expression): boolean {
  return kind !== 'float64' && !isBigIntKind(kind);
}

/** Element by element is better where a fold then runs on contiguous vectors instead of scattered ones. */
function suitsLanes(use: LaneUse): boolean {
  return !use.nodes.some(
    (node) =>
      node.op === 'fold' && laneReduction(node)?.use.contiguousLoads.some((load) => use.scatteredLoads.includes(load)),
  );
}

/** A formula is written out once for each element of a narrow axis. */
const [widestNarrowAxis, largestInterleavedFormula] = [4, 48];

function interleavedForm(target: Target, { axes, offset, value }: Nest): RowForm | undefined {
  const [axis, narrowAxis] = axes.slice(-2);
  const width = narrowAxis?.extent;
  if (typeof width !== 'number' || width < 2 || width > widestNarrowAxis) return undefined;
  if (value.kind === 'bool' || !fitsLanes(value)) return undefined;
  // A row that fills most of a vector is better as one, unless a fold over it would then go element by element.
  const isSharedFold = (node: Expression): boolean => node.op === 'fold' && !node.free.has(narrowAxis);
  if (width > target.lanes / 2 && !nodesOf([value]).some(isSharedFold)) return undefined;
  if (strideOf(offset, narrowAxis) !== 1 || strideOf(offset, axis) !== width) return undefined;
  const use = laneUse(value, axis);
  if (use === undefined || use.diverges || sizeOf(use.nodes) > largestInterleavedFormula) return undefined;
  const loadsVectors = use.scatteredLoads.every((load) => isShuffledStride(strideOf(load.args[0], axis)));
  return loadsVectors ? { outerAxes: axes.slice(0, -2), axis, narrowAxis, use } : undefined;
}

/** For a nest with at least one axis. */
export function rowFormOf(target: Target, nest: Nest): RowForm {
  const interleaved = interleavedForm(target, nest);
  if (interleaved) return interleaved;
  const axis = nest.axes[nest.axes.length - 1];
  const value = laneValueOf(nest.value);
  const use = strideOf(nest.offset, axis) === 1 && fitsLanes(value) ? laneUse(value, axis) : undefined;
  const isWorthwhile = use !== undefined && (use.scatteredLoads.length === 0 || suitsLanes(use));
  return { outerAxes: nest.axes.slice(0, -1), axis, use: isWorthwhile ? use : undefined };
}
