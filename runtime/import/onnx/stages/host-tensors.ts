// Taking tensors apart and putting them together between the iterations of a loop.

import { bytesPerElement, elementCount, insertAt, omit, Tensor } from '../../../core/index.ts';
import { checkTensorSize } from '../../../core/limits.ts';
import type { ConverterChecks } from '../../checks.ts';
import type { DeclaredType } from '../model.ts';

/** Calls `copy` with each stretch of bytes that slice `index` along `axis` has in `whole`, and its place in the slice. */
function forEachStretch(
  whole: Tensor,
  axis: number,
  index: number,
  copy: (stretch: Uint8Array, offset: number) => void,
): void {
  const length = elementCount(whole.dims.slice(axis + 1)) * bytesPerElement(whole.kind);
  const { bytes } = whole;
  const stride = whole.dims[axis] * length;
  for (let start = index * length, offset = 0; start < bytes.length; start += stride, offset += length)
    copy(bytes.subarray(start, start + length), offset);
}

export function takeSlice(whole: Tensor, axis: number, index: number): Tensor {
  const slice = Tensor.zeros(whole.element, omit(whole.dims, [axis]));
  forEachStretch(whole, axis, index, (stretch, offset) => slice.bytes.set(stretch, offset));
  return slice;
}

/** Joins `slices` along a new axis. With no slices, the type is what the model declares for one. */
export function stackSlices(
  checks: ConverterChecks,
  slices: readonly Tensor[],
  axis: number,
  declared: DeclaredType | undefined,
): Tensor {
  const element = slices[0]?.element ?? declared?.element ?? 'float32';
  const sliceDims = slices[0]?.dims ?? declared?.dims?.map((size) => (typeof size === 'number' ? size : 0)) ?? [];
  const position = checks.axis(axis, sliceDims.length + 1);
  const dims = insertAt(sliceDims, position, slices.length);
  checkTensorSize(slices[0]?.kind ?? 'float32', dims);
  const whole = Tensor.zeros(element, dims);
  for (const [index, slice] of slices.entries()) {
    if (!slice.type.equals(slices[0].type))
      checks.fail(`iteration ${index} gives ${slice}, but the first gave ${slices[0]}`);
    forEachStretch(whole, position, index, (stretch, offset) =>
      stretch.set(slice.bytes.subarray(offset, offset + stretch.length)),
    );
  }
  return whole;
}
