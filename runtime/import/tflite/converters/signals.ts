// The real Fourier transform, and the ways back from its complex result.

import { dim, repeat, type Value } from '../../../core/index.ts';
import { sliceAxis } from '../../../graph/arithmetic.ts';
import { stack, withoutAxes } from '../../shapes.ts';
import type { Converters, OperatorContext } from '../converter.ts';

const [REAL, IMAGINARY] = [0, 1];

function partOf(op: OperatorContext, part: number): Value {
  const input = op.stored(0);
  if (!op.operator.inputs[0]?.isComplex) op.fail(`its input is ${input.type}, but must be complex`);
  const axis = input.dims.length - 1;
  return withoutAxes(op.graph, sliceAxis(op.graph, input, axis, part, 1), [axis]);
}

export const SIGNALS: Converters = {
  RFFT2D(op) {
    const input = op.input(0);
    const rank = input.dims.length;
    if (rank < 2) op.fail(`its input is ${input.type}, but must have at least two axes`);
    // The input is first padded or cut to the lengths of the transform.
    const growth = op.dims(1, 2).map((length, axis) => dim.sub(length, input.dims[rank - 2 + axis]));
    const fitted = op.graph.createPad({ input, pads: [...repeat(0, 2 * rank - 2), ...growth] });
    return stack(op.graph, op.graph.createRFFT2d({ input: fitted }).resultValues, rank);
  },
  REAL: (op) => partOf(op, REAL),
  IMAG: (op) => partOf(op, IMAGINARY),
  COMPLEX_ABS(op) {
    const { add, mul } = op.math;
    const [real, imaginary] = [partOf(op, REAL), partOf(op, IMAGINARY)];
    return op.graph.createSqrt({ input: add(mul(real, real), mul(imaginary, imaginary)) });
  },
};
