// The passes of a softmax over one row, which SoftMax and attention share.
import { countOf, forEachGroup } from '../formula/vector-loop.ts';
import {
  constant,
  type FunctionBuilder,
  laneNumbers,
  type Pointer,
  reduceLanes,
  sumLanes,
  times,
  type Value,
} from '../loop/index.ts';
import { expOfNonPositive } from '../math/index.ts';

/** Visits a row in vectors. `copy` tells apart those that are worked on together; lanes past the end hold `filler`. */
export function forEachVector(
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
