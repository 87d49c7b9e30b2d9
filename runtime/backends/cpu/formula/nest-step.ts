// Compiles a nest to a step: tasks over the outer axes, and vectors along the last.
import { type Dim, dim, estimateDim, type StorageKind } from '../../../core/index.ts';
import { defineStep, type Step } from '../host/step.ts';
import { constant, index, type Pointer, type Target, times, type Value } from '../loop/index.ts';
import { coordinateTasks } from './axis-loops.ts';
import { costOf, sizeOf } from './cost.ts';
import { Evaluator } from './evaluator.ts';
import { containsOp, dependsOnAny, type Load, nodesOf, strideOf, type Variable } from './expression.ts';
import { elementBytes, extentOf, type Nest } from './nest.ts';
import type { Linker } from './operands.ts';
import { laneValueOf, type RowForm, rowFormOf } from './row-form.ts';
import { buildTransposed, transposedAxis } from './transposed.ts';
import { countOf, forEachGroup, type VectorGroup } from './vector-loop.ts';
import { storeInterleaved } from './vector-store.ts';

export interface PlacedStep {
  readonly step: Step;
  /** The op behind each failure code, from 1 on. */
  readonly places: readonly string[];
  /** The `problemError` text for each failure code, where it is not a bad index. */
  readonly problems?: readonly string[];
}

/** Rows are cut into tasks of about this many instructions. */
const chunkCost = 2048;

/**
 * For a store that opens a cache line. It gets the border of a padded image written by the threads that own its rows,
 * so that the lines do not travel between cores.
 */
const scatteredStoreCost = 12;

function destPointer(evaluator: Evaluator, nest: Nest): Pointer {
  return evaluator.pointer(nest.dest, nest.value.kind as StorageKind, nest.offset);
}

function storable(value: Value): Value {
  return value.type.endsWith('bool') ? value.to('i32') : value;
}

function storeElement(evaluator: Evaluator, nest: Nest): void {
  const value = storable(evaluator.scalar(nest.value));
  evaluator.builder.store(destPointer(evaluator, nest), value);
}

/** How many vectors to compute at once. */
function copiesFor({ use, narrowAxis }: RowForm, target: Target): number {
  if (use === undefined || use.diverges || narrowAxis) return 1;
  const size = sizeOf(use.nodes) + use.scatteredLoads.length * target.lanes;
  if (size > 48) return 1;
  const folds = use.nodes.filter((node) => node.op === 'fold');
  if (folds.length > 0) {
    // Scalar work inside a fold, such as finding where a sample lies, is done once for all the copies.
    const counters = new Set(folds.flatMap((fold) => fold.counters));
    const sharedSize = sizeOf(
      nodesOf(folds).filter((node) => dependsOnAny(node, counters) && !use.nodes.includes(node)),
    );
    if (sharedSize > 2 * size) return target.lanes > 4 ? 4 : 8;
    return size > 16 ? 2 : size > 3 ? 4 : 8;
  }
  if (target.lanes > 4) return size > 8 ? 1 : 2;
  return size > 24 ? 2 : 4;
}

/** Computes and stores one group of vectors, inside `Evaluator.withLanes`. */
function storeGroup(evaluator: Evaluator, nest: Nest, { narrowAxis }: RowForm, group: VectorGroup): void {
  const { builder } = evaluator;
  const { lanes } = builder.target;
  if (narrowAxis) {
    const at = <Result>(position: number, build: () => Result): Result =>
      evaluator.with([[narrowAxis, [index(position)]]], build);
    evaluator.hoist(nest.value);
    const parts = times(extentOf(narrowAxis) as number, (position) =>
      at(position, () => evaluator.vectors(nest.value)[0]),
    );
    storeInterleaved(
      builder,
      at(0, () => destPointer(evaluator, nest)),
      parts,
      group.count,
    );
    return;
  }
  const computed = laneValueOf(nest.value);
  const vectors = evaluator.vectors(computed).map(storable);
  const pointer = destPointer(evaluator, nest);
  for (const [copy, vector] of vectors.entries()) {
    const [place, count] = [pointer.at(copy * lanes), countOf(group, copy)];
    if (computed === nest.value) builder.store(place, vector, count);
    else
      storeInterleaved(
        builder,
        place.as('i32'),
        [vector, computed.kind === 'uint32' ? constant('vi32', 0) : vector.shr(31)],
        count,
      );
  }
}

/** Whether a row is a plain copy that vectors of 32-bit lanes would be slow at. */
function isBlockCopy({ dest, offset, value }: Nest, axis: Variable): boolean {
  if (value.op !== 'load' || value.memory === dest || elementBytes(value) === 4) return false;
  const isLong = estimateDim(extentOf(axis)) * elementBytes(value) >= 64;
  return isLong && [offset, value.args[0]].every((at) => strideOf(at, axis) === 1);
}

/** Builds the innermost loop, from `first` up to `end`. */
function buildRow(evaluator: Evaluator, nest: Nest, form: RowForm, first: Value, end: Value): void {
  const { builder } = evaluator;
  const { axis, use } = form;
  if (isBlockCopy(nest, axis)) {
    const { memory, kind, args } = nest.value as Load;
    evaluator.with([[axis, [first]]], () =>
      builder.copy(
        destPointer(evaluator, nest),
        evaluator.pointer(memory, kind as StorageKind, args[0]),
        end.sub(first),
      ),
    );
  } else if (use === undefined) {
    builder.for(first, end, 1, (at) => evaluator.with([[axis, [at]]], () => storeElement(evaluator, nest)));
  } else {
    forEachGroup(builder, first, end, copiesFor(form, builder.target), (group) =>
      evaluator.withLanes({ ...group, variable: axis, varying: use.varying }, () =>
        storeGroup(evaluator, nest, form, group),
      ),
    );
  }
}

function buildRows(evaluator: Evaluator, nest: Nest, form: RowForm): void {
  const { builder, operands } = evaluator;
  const { outerAxes, axis, narrowAxis, use } = form;
  const hasFolds = containsOp(nest.value, 'fold');
  const width = use || hasFolds ? builder.target.lanes : 1;
  const storeCost = narrowAxis || strideOf(nest.offset, axis) === 1 ? 2 : scatteredStoreCost;
  const valueCost = costOf(nest.value, (node) => node.free.has(axis));
  const elementCost = dim.mul(dim.add(valueCost, storeCost), narrowAxis?.extent ?? 1);
  const smallestChunk = use ? copiesFor(form, builder.target) * width : 1;
  const chunk = Math.max(smallestChunk, 2 ** Math.floor(Math.log2((chunkCost * width) / estimateDim(elementCost))));
  const costFor = (elements: Dim): Value => operands.argument(dim.ceilDiv(dim.mul(elementCost, elements), width));
  const extent = extentOf(axis);
  const outerExtents = outerAxes.map((outer) => operands.argument(extentOf(outer)));
  const enter = (axes: readonly Variable[], at: readonly Value[], build: () => void): void =>
    evaluator.with(
      axes.map((outer, position) => [outer, [at[position]]]),
      () => {
        evaluator.hoist(nest.value);
        build();
      },
    );

  if (typeof extent === 'number' && extent <= 2 * chunk && outerAxes.length > 0) {
    const isGapless =
      strideOf(nest.offset, outerAxes[outerAxes.length - 1]) === extent * Number(narrowAxis?.extent ?? 1);
    const rowCost = operands.argument(isGapless ? 0 : scatteredStoreCost);
    coordinateTasks(builder, outerExtents, costFor(extent).add(rowCost), (outer, first, end) =>
      enter(outerAxes.slice(0, -1), outer, () =>
        builder.for(first, end, 1, (row) =>
          enter(outerAxes.slice(-1), [row], () => buildRow(evaluator, nest, form, index(0), index(extent))),
        ),
      ),
    );
    return;
  }
  const length = operands.argument(extent);
  coordinateTasks(builder, [...outerExtents, length.ceilDiv(chunk)], costFor(chunk), (outer, first, end) =>
    enter(outerAxes, outer, () => buildRow(evaluator, nest, form, first.mul(chunk), end.mul(chunk).atMost(length))),
  );
}

export function nestStep(target: Target, linker: Linker, nest: Nest): PlacedStep {
  let places: readonly string[] = [];
  const step = defineStep(target, 'formula', (builder) => {
    const evaluator = new Evaluator(builder, linker);
    places = evaluator.operands.places;
    const form = nest.axes.length > 0 ? rowFormOf(target, nest) : undefined;
    const across = form?.narrowAxis ? undefined : transposedAxis(nest);
    if (across) buildTransposed(evaluator, nest, across);
    else if (form) buildRows(evaluator, nest, form);
    else builder.tasks(1, 1, () => storeElement(evaluator, nest));
  });
  return { step, places };
}
