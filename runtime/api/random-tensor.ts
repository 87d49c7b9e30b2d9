// Seeded stand-in inputs, for timing a model or trying it out.
import { type ElementType, elementCount, isFloatKind, kindOf, Tensor } from '../core/index.ts';
import { checkTensorSize } from '../core/limits.ts';

/** Uniform from `low` to `high`, both included. By default floats lie between -1 and 1, and integers are 0 or 1. */
export function randomTensor(
  element: ElementType,
  dims: readonly number[],
  seed = 1,
  range?: readonly number[],
): Tensor {
  const isFloat = isFloatKind(kindOf(element));
  const [low, high] = range ?? (isFloat ? [-1, 1] : [0, 1]);
  let state = Math.imul(seed, 0x9e3779b9) | 1;
  checkTensorSize(kindOf(element), dims);
  const count = elementCount(dims);
  const values = element === 'float32' ? new Float32Array(count) : new Array<number>(count);
  for (let position = 0; position < count; position++) {
    // Marsaglia's 32-bit xorshift.
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    const fraction = (state >>> 0) / 2 ** 32;
    values[position] = isFloat ? low + fraction * (high - low) : low + Math.floor(fraction * (high - low + 1));
  }
  return new Tensor(element, values, dims);
}
