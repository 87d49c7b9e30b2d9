// Compiles a nest that reads along one axis and writes along another, in square tiles that are turned in registers.
import type { StorageKind } from '../../../core/index.ts';
import { times, transposeVectors, type Value } from '../loop/index.ts';
import { coordinateTasks } from './axis-loops.ts';
import { sizeOf } from './cost.ts';
import type { Evaluator } from './evaluator.ts';
import { strideOf, type Variable } from './expression.ts';
import { type LaneUse, laneUse } from './lanes.ts';
import { extentOf, type Nest } from './nest.ts';

/** The formula is written out once per row of a tile, so it must be small. */
const largestFormula = 8;

/** Elements in a cache line. */
const lineLength = 16;

/** Stores to many distant rows are slow, so bands are high only where the result's rows are no longer than this. */
const [longestShortRow, highBand] = [128, 128];

/** The axis along which a nest's loads are contiguous, if that is not its last one and tiles suit it. */
export function transposedAxis({ axes, offset, value }: Nest): Variable | undefined {
  const last = axes[axes.length - 1];
  if (axes.length < 2 || strideOf(offset, last) !== 1 || value.kind === 'bool') return undefined;
  const along = laneUse(value, last);
  if (along === undefined || along.scatteredLoads.length === 0 || along.contiguousLoads.length > 0) return undefined;
  return axes.slice(0, -1).findLast((axis) => {
    const use = laneUse(value, axis);
    if (use === undefined || use.diverges || use.scatteredLoads.length > 0) return false;
    const isSimple = [...use.nodes, ...along.nodes].every((node) => node.op !== 'fold');
    return (
      isSimple &&
      sizeOf(use.nodes) <= largestFormula &&
      along.scatteredLoads.every((load) => use.contiguousLoads.includes(load))
    );
  });
}

export function buildTransposed(evaluator: Evaluator, nest: Nest, across: Variable): void {
  const { builder, operands } = evaluator;
  const { lanes } = builder.target;
  const along = nest.axes[nest.axes.length - 1];
  const outerAxes = nest.axes.filter((axis) => axis !== across && axis !== along);
  const { varying } = laneUse(nest.value, across) as LaneUse;
  const [height, width] = [across, along].map((axis) => operands.size(extentOf(axis)));
  /** How much of a tile that starts at `start` lies inside an axis. */
  const inside = (extent: Value, start: Value): Value => {
    if (extent.known !== undefined && (extent.known < lanes || extent.known % lanes === 0)) return extent.atMost(lanes);
    return extent.sub(start).atMost(lanes);
  };

  const buildTile = (top: Value, left: Value): void => {
    const [rows, columns] = [inside(height, top), inside(width, left)];
    const read = times(columns.known ?? lanes, (column) =>
      evaluator.with([[along, [left.add(columns.sub(1).atMost(column))]]], () =>
        evaluator.withLanes(
          { variable: across, varying, start: top, copies: 1, count: rows },
          () => evaluator.vectors(nest.value)[0],
        ),
      ),
    );
    const turned = transposeVectors(times(lanes, (column) => read[column] ?? read[0]));
    // Rows past the end land on the last row, which is stored after them.
    for (let row = (rows.known ?? lanes) - 1; row >= 0; row--) {
      const at = [[along, [left]] as const, [across, [top.add(rows.sub(1).atMost(row))]] as const];
      const pointer = evaluator.with(at, () =>
        evaluator.pointer(nest.dest, nest.value.kind as StorageKind, nest.offset),
      );
      builder.store(pointer, turned[row], columns);
    }
  };

  /** Fills a line of each of the band's rows before it turns to the next, since the rows may evict each other. */
  const buildBand = (top: Value, bottom: Value): void =>
    builder.for(0, width, lineLength, (lineStart) =>
      builder.for(top, bottom, lanes, (tileTop) => {
        if (lanes === lineLength) buildTile(tileTop, lineStart);
        else builder.for(lineStart, lineStart.add(lineLength).atMost(width), lanes, (left) => buildTile(tileTop, left));
      }),
    );

  const band = (width.known ?? Infinity) <= longestShortRow ? highBand : lineLength;
  const extents = [...outerAxes.map((axis) => operands.argument(extentOf(axis))), height.ceilDiv(band)];
  coordinateTasks(builder, extents, width.ceilDiv(lanes).mul(height.atMost(band)).mul(6), (outer, first, end) =>
    evaluator.with(
      outerAxes.map((axis, position) => [axis, [outer[position]]]),
      () => {
        evaluator.hoist(nest.value);
        builder.for(first.mul(band), end.mul(band), band, (top) => buildBand(top, top.add(band).atMost(height)));
      },
    ),
  );
}
