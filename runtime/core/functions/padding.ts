// Where the elements of a padded tensor come from. `pads` holds the amounts before each axis, then after each.
import type { Formula, Scalar } from '../formula/formula.ts';
import type { Dim, Shape } from '../symbolic/polynomial.ts';
import * as dim from './dim.ts';
import * as scalar from './scalar.ts';

export type PaddingModeName = 'constant' | 'reflect' | 'edge' | 'wrap';

/** What is left of each axis once the negative pads are cut off. */
export function croppedSizes(sizes: Shape, pads: Shape): Dim[] {
  return sizes.map((size, axis) =>
    dim.add(size, dim.add(dim.min(pads[axis], 0), dim.min(pads[axis + sizes.length], 0))),
  );
}

/** Whether `at` is one of the input's own elements. Only the sides that may have padding are tested. */
export function isUnpadded(at: readonly Scalar[], sizes: Shape, pads: Shape): Formula {
  const mayPad = (amount: Dim): boolean => dim.le(amount, 0) !== true;
  const tests = sizes.flatMap((size, axis) => [
    ...(mayPad(pads[axis]) ? [scalar.ge(at[axis], pads[axis])] : []),
    ...(mayPad(pads[axis + sizes.length]) ? [scalar.lt(at[axis], dim.add(size, pads[axis]))] : []),
  ]);
  return scalar.all(tests);
}

/** Mirrors `position` into an axis of `size`, however far outside it lies: at most `reach`. */
function reflected(position: Scalar, size: Dim, reach: Dim): Formula {
  const last = dim.sub(size, 1);
  const distance = scalar.abs(position);
  const inPeriod = dim.le(reach, last) === true ? distance : scalar.rem(distance, dim.max(dim.mul(last, 2), 1));
  return scalar.sub(last, scalar.abs(scalar.sub(last, inPeriod)));
}

/** Like `reflected`, but from the other end. Within one turn it takes no division. */
function wrapped(position: Scalar, size: Dim, reach: Dim): Formula {
  if (dim.le(reach, size) !== true) return scalar.mod(position, size);
  const belowSize = scalar.select(scalar.lt(position, size), position, scalar.sub(position, size));
  return scalar.select(scalar.lt(position, 0), scalar.add(position, size), belowSize);
}

/** The input coordinates for `at`. Cropping comes first. In `constant` mode they hold only where `isUnpadded`. */
export function paddingSource(at: readonly Scalar[], sizes: Shape, pads: Shape, mode: PaddingModeName): Formula[] {
  return croppedSizes(sizes, pads).map((size, axis) => {
    const [before, after] = [pads[axis], pads[axis + sizes.length]];
    const reach = dim.max(before, after);
    if (mode === 'constant' || dim.le(reach, 0) === true) return scalar.sub(at[axis], before);
    const position = scalar.sub(at[axis], dim.max(before, 0));
    const inCropped = {
      reflect: () => reflected(position, size, reach),
      edge: () => scalar.clamp(position, 0, dim.sub(size, 1)),
      wrap: () => wrapped(position, size, reach),
    }[mode]();
    return scalar.sub(inCropped, dim.min(before, 0));
  });
}
