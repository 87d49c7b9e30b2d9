// Several tensors laid end to end along one axis.
import { bisect } from '../formula/build.ts';
import type { Formula, Scalar } from '../formula/formula.ts';
import type { Dim } from '../symbolic/polynomial.ts';
import { type Operand, sameElement } from '../tensor-type.ts';
import { encode, read, readStored } from './access.ts';
import { add } from './dim.ts';
import type { Int } from './lists.ts';
import { lt, sub } from './scalar.ts';

/** Where each of `inputs` begins along `axis`. */
export function joinStarts(inputs: readonly Operand[], axis: Int): Dim[] {
  const starts: Dim[] = [0];
  for (const [position, input] of inputs.slice(0, -1).entries()) starts.push(add(starts[position], input.dims[axis]));
  return starts;
}

/** The element at `at` of the joined tensor, stored as the first input's elements are. */
export function joinedElement(inputs: readonly Operand[], axis: Int, at: readonly Scalar[]): Formula {
  const { element } = inputs[0].type;
  const starts = joinStarts(inputs, axis);
  const parts = inputs
    .map((input, position) => ({ input, start: starts[position] }))
    .filter(({ input }) => input.dims[axis] !== 0);
  const elementOf = (part: number): Formula => {
    const { input, start } = parts[part];
    const position = at.with(axis, sub(at[axis], start));
    return sameElement(input.type.element, element)
      ? readStored(input, position)
      : encode(read(input, position), element);
  };
  return bisect(parts.length, (part) => lt(at[axis], parts[part].start), elementOf);
}
