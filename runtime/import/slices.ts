// Slices as model files give them: with bounds that may count from the end, or lie beyond it.
import type { GraphBuilder } from '../../generated/index.ts';
import { type Condition, type Dim, dim, type Shape, total, type Value } from '../core/index.ts';
import { sliceAxis } from '../graph/arithmetic.ts';

export interface AxisSlice {
  readonly start: Dim;
  readonly size: Dim;
  readonly step: number;
}

/** Models write "to the end" as the largest int32 or int64, and no axis is that long. */
const BEYOND_ANY_AXIS = 2 ** 31 - 1;

/** A bound of a slice, counted from the front and kept from `low` to `high`. */
function resolveBound(bound: Dim, size: Dim, low: Dim, high: Dim): Dim {
  if (typeof bound === 'number' && Math.abs(bound) >= BEYOND_ANY_AXIS) return bound > 0 ? high : dim.min(low, high);
  return dim.min(dim.max(dim.select(dim.lt(bound, 0), dim.add(bound, size), bound), low), high);
}

export function wholeAxis(size: Dim): AxisSlice {
  return { start: 0, size, step: 1 };
}

/** How many times `step` goes into `distance`, rounded up. It is not positive if they point different ways. */
export function stepsToCover(distance: Dim, step: number): Dim {
  return dim.ceilDiv(dim.mul(distance, Math.sign(step)), Math.abs(step));
}

/** What an axis of `size` elements has from `begin` up to `end`. The step is not 0. */
export function resolveSlice(size: Dim, begin: Dim, end: Dim, givenStep: number): AxisSlice {
  const step = Math.max(Math.min(givenStep, BEYOND_ANY_AXIS), -BEYOND_ANY_AXIS);
  const high = step > 0 ? size : dim.sub(size, 1);
  const start = resolveBound(begin, size, 0, high);
  const distance = dim.sub(resolveBound(end, size, step > 0 ? 0 : -1, high), start);
  const length = stepsToCover(distance, step);
  return { start, size: dim.max(length, 0), step: length === 1 ? 1 : step };
}

export function createSlice(graph: GraphBuilder, input: Value, axes: readonly AxisSlice[]): Value {
  return graph.createSlice({
    input,
    start: axes.map(({ start }) => start),
    sizes: axes.map(({ size }) => size),
    steps: axes.map(({ step }) => step),
  }).result;
}

interface ConverterContext {
  readonly graph: GraphBuilder;
  require(condition: Condition, problem: string): void;
}

/** Parts of those `sizes`, one after the other along `axis`, which they must fill. */
export function splitAxis(context: ConverterContext, input: Value, axis: number, sizes: Shape): Value[] {
  context.require(
    dim.eq(total(sizes), input.dims[axis]),
    `the sizes [${sizes}] do not add up to axis ${axis} of ${input.type}`,
  );
  let end: Dim = 0;
  return sizes.map((size) => {
    end = dim.add(end, size);
    return sliceAxis(context.graph, input, axis, dim.sub(end, size), size);
  });
}
