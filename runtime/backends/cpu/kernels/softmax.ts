// SoftMax along the last axis. Unlike its formula, it takes each exponential only once.
import type { SoftMaxInst } from '../../../../generated/index.ts';
import { dim } from '../../../core/index.ts';
import { coordinateTasks } from '../formula/axis-loops.ts';
import { countOf, forEachGroup } from '../formula/vector-loop.ts';
import { defineStep } from '../host/step.ts';
import {
  constant,
  type FunctionBuilder,
  index,
  laneNumbers,
  type Pointer,
  reduceLanes,
  sumLanes,
  times,
  type Value,
} from '../loop/index.ts';
import { expOfNonPositive } from '../math/index.ts';
import type { CompiledKernel, CompiledKernels } from './compiled-kernel.ts';

/** Visits a row in vectors. `copy` tells apart those that are worked on together; lanes past the end hold `filler`. */
function forEachVector(
  builder: FunctionBuilder,
  row: Pointer,
  length: Value,
  copies: number,
  filler: number,
  visit: (vector: Value, copy: number, position: Value, count?: Value) => void,
): void {
  forEachGroup(builder, 0, length, copies, (group) => {
    for (let copy = 0; copy < group.copies; copy++) {
      const [position, count] = [group.start.add(copy * builder.target.lanes), countOf(group, copy)];
      const vector = builder.loadVector(row.at(position));
      visit(count ? laneNumbers.lt(count.to('i32')).select(vector, filler) : vector, copy, position, count);
    }
  });
}

/** The greatest of a row and `floor`. A NaN may be passed over: it comes back in its own exponential. */
export function greatestOf(builder: FunctionBuilder, row: Pointer, length: Value, floor: Value): Value {
  const bests = times(4, () => builder.variable(floor.splat()));
  forEachVector(builder, row, length, bests.length, -Infinity, (vector, copy) =>
    bests[copy].set(bests[copy].get().atLeast(vector)),
  );
  const greater = (left: Value, right: Value): Value => left.atLeast(right);
  return reduceLanes(builder.target, bests.map((best) => best.get()).reduce(greater), greater);
}

/** Stores the exponential of each element less `greatest`, and returns their sum. */
export function storeExponentials(
  builder: FunctionBuilder,
  dest: Pointer,
  row: Pointer,
  length: Value,
  greatest: Value,
): Value {
  const sum = builder.variable(constant('vf32', 0));
  forEachVector(builder, row, length, 2, -Infinity, (vector, _, position, count) => {
    const exponential = expOfNonPositive(vector.sub(greatest));
    builder.store(dest.at(position), exponential, count);
    sum.set(sum.get().add(exponential));
  });
  return sumLanes(builder.target, sum.get());
}

const instructionsPerVector = 24;

/** The formula does better on rows this short, with one row in each lane. */
const longestInterleavedRow = 4;

const softMax: CompiledKernel<SoftMaxInst> = {
  accepts: ({ dest, src, axis }) =>
    axis === src.dims.length - 1 &&
    dim.le(src.dims[axis], longestInterleavedRow) !== true &&
    [src, dest].every(({ type }) => type.kind === 'float32'),
  isRepeatable: true,
  rowOperands: ({ dest, src }) => [dest, src],
  flops: ({ src }) => dim.mul(src.type.size, 5),
  steps: ({ dest, src, axis }, context) => [
    defineStep(context.target, 'softmax', (builder) => {
      const [destRows, srcRows] = [dest, src].map((buffer) => context.rows(builder, buffer));
      const length = builder.size(context.size(src.dims[axis]));
      const extents = src.dims.slice(0, axis).map((size) => builder.argument(context.size(size)));
      const cost = length.ceilDiv(context.target.lanes).mul(instructionsPerVector).add(40);
      coordinateTasks(builder, axis === 0 ? [index(1)] : extents, cost, (outer, first, end) =>
        builder.for(first, end, 1, (last) => {
          const at = [...outer, last].slice(0, axis);
          const [from, to] = [srcRows(at), destRows(at)];
          const greatest = greatestOf(builder, from, length, constant('f32', -Infinity));
          const factor = constant('f32', 1).div(storeExponentials(builder, to, from, length, greatest));
          forEachVector(builder, to, length, 4, 0, (vector, _, position, count) =>
            builder.store(to.at(position), vector.mul(factor), count),
          );
        }),
      );
    }),
  ],
};

export const softMaxKernels: CompiledKernels = { SoftMax: softMax };
