// Taking tensors apart and putting them together between stages.
import {
  elementCount,
  insertAt,
  OpsmithError,
  omit,
  sameElement,
  Tensor,
  type TensorData,
} from '../../../core/index.ts';
import { checkTensorSize } from '../../../core/limits.ts';
import type { Attributes } from '../attributes.ts';
import type { Carried } from '../carried.ts';

/** Making a view of a stretch costs as much as copying this many elements one by one. */
const SHORTEST_VIEWED_STRETCH = 32;

export function tensorIn(value: Carried<Tensor>, node: Attributes): Tensor {
  return value instanceof Tensor ? value : node.fail('a tensor is needed where a sequence or nothing is given');
}

function copyStretch(from: TensorData, start: number, length: number, to: TensorData, offset: number): void {
  if (length === from.length) to.set(from as never, offset);
  else if (length >= SHORTEST_VIEWED_STRETCH) to.set(from.subarray(start, start + length) as never, offset);
  else for (let position = 0; position < length; position++) to[offset + position] = from[start + position];
}

/** Gives the slices along `axis`. They may share the memory of `whole`. */
export function slicer(whole: Tensor, axis: number): (index: number) => Tensor {
  const [rows, length] = [whole.dims.slice(0, axis), whole.dims.slice(axis + 1)].map(elementCount);
  const dims = omit(whole.dims, [axis]);
  return (index) => {
    if (rows === 1) return new Tensor(whole.element, whole.data.subarray(index * length, (index + 1) * length), dims);
    const slice = Tensor.zeros(whole.element, dims);
    for (let row = 0; row < rows && length > 0; row++)
      copyStretch(whole.data, (row * whole.dims[axis] + index) * length, length, slice.data, row * length);
    return slice;
  };
}

/** Joins one or more `parts` along `axis`, which with `isStack` is a new one. */
export function join(parts: readonly Tensor[], axis: number, isStack: boolean): Tensor {
  const [first] = parts;
  let size = 0;
  for (const [position, part] of parts.entries()) {
    const agrees = (length: number, at: number): boolean => length === first.dims[at] || (at === axis && !isStack);
    if (!sameElement(part.element, first.element) || part.dims.length !== first.dims.length || !part.dims.every(agrees))
      throw new OpsmithError(`part ${position} is ${part}, but the first is ${first}.`);
    size += isStack ? 1 : part.dims[axis];
  }
  const dims = isStack ? insertAt(first.dims, axis, size) : first.dims.with(axis, size);
  checkTensorSize(first.kind, dims);
  const whole = Tensor.zeros(first.element, dims);
  const rows = whole.data.length === 0 ? 0 : elementCount(dims.slice(0, axis));
  const rowLength = whole.data.length / rows;
  let offset = 0;
  for (const { data } of parts) {
    const length = data.length / rows;
    for (let row = 0; row < rows; row++) copyStretch(data, row * length, length, whole.data, offset + row * rowLength);
    offset += length;
  }
  return whole;
}
