// How the converters of every format refuse what a model gives them.
import { OpsmithError, type Value } from '../core/index.ts';

export class ConverterChecks {
  /** Whoever runs the converter adds the node's name. */
  fail(problem: string): never {
    throw new OpsmithError(`${problem}.`);
  }

  /** An axis of a tensor with `rank` axes, where a negative one counts from the end. */
  axis(axis: number, rank: number): number {
    if (!(Number.isInteger(axis) && axis >= -rank && axis < rank))
      this.fail(`axis ${axis} is out of range for ${rank} axes`);
    return axis < 0 ? axis + rank : axis;
  }

  /** The input at `position`, which must be there, and have `rank` axes if that is given. */
  protected checkInput(input: Value | undefined, position: number, rank: number | undefined): Value {
    if (input === undefined) this.fail(`input ${position} is missing`);
    if (rank !== undefined && input.dims.length !== rank)
      this.fail(`input ${position} is ${input.type}, but must have ${rank} axes`);
    return input;
  }
}
