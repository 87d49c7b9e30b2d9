// Reference kernels that find elements.
import type { NonZeroInst, TopKInst, UniqueInst } from '../../../../generated/index.ts';
import { type KernelContext, type Primitive, range, rowMajorStrides } from '../../../core/index.ts';
import { elementsOf, lineCount, linePositions } from '../elements.ts';

/** NaN comes after every number. */
function ascending(left: Primitive, right: Primitive): number {
  if (left < right || left > right) return left < right ? -1 : 1;
  return Number(Number.isNaN(left)) - Number(Number.isNaN(right));
}

export function topKKernel(instruction: TopKInst, context: KernelContext): void {
  const { axis, smallest } = instruction;
  const [input, values] = [context.tensor(instruction.input), context.tensor(instruction.values)];
  const indices = elementsOf(context.tensor(instruction.indices));
  const [from, to] = [linePositions(input.dims, axis), linePositions(values.dims, axis)];
  const { get } = elementsOf(input);
  for (let line = 0; line < lineCount(input.dims, axis); line++) {
    const keys = range(input.dims[axis]).map((step) => get(from(line, step)));
    const order = range(keys.length).sort((a, b) => ascending(keys[a], keys[b]) * (smallest ? 1 : -1));
    for (const [place, step] of order.slice(0, values.dims[axis]).entries()) {
      values.data[to(line, place)] = input.data[from(line, step)];
      indices.set(to(line, place), step);
    }
  }
}

export function nonZeroKernel(instruction: NonZeroInst, context: KernelContext): void {
  const [cond, dest] = [context.tensor(instruction.cond), context.tensor(instruction.dest)];
  const [{ get }, { set }] = [elementsOf(cond), elementsOf(dest)];
  const strides = rowMajorStrides(cond.dims);
  let written = 0;
  for (let position = 0; position < cond.data.length && written < dest.data.length; position++) {
    if (Number(get(position)) === 0) continue;
    for (const [axis, stride] of strides.entries()) set(written++, Math.floor(position / stride) % cond.dims[axis]);
  }
  while (written < dest.data.length) set(written++, -1);
}

export function uniqueKernel(instruction: UniqueInst, context: KernelContext): void {
  const { axis, sorted } = instruction;
  const input = context.tensor(instruction.src);
  const [firsts, inverse, counts, count] = [
    instruction.firsts,
    instruction.inverse,
    instruction.counts,
    instruction.count,
  ].map((buffer) => (context.tensor(buffer).data as BigInt64Array).fill(0n));
  const { get } = elementsOf(input);
  const [positionOf, lines] = [linePositions(input.dims, axis), lineCount(input.dims, axis)];
  const compare = (left: number, right: number): number => {
    let order = 0;
    for (let line = 0; line < lines && order === 0; line++)
      order = ascending(get(positionOf(line, left)), get(positionOf(line, right)));
    return order;
  };
  const groups: number[][] = [];
  for (const slice of range(input.dims[axis]).sort(compare)) {
    const last = groups.at(-1);
    if (last !== undefined && compare(last[0], slice) === 0) last.push(slice);
    else groups.push([slice]);
  }
  if (!sorted) groups.sort((left, right) => left[0] - right[0]);
  count[0] = BigInt(groups.length);
  for (const [place, slices] of groups.entries()) {
    [firsts[place], counts[place]] = [BigInt(slices[0]), BigInt(slices.length)];
    for (const slice of slices) inverse[slice] = BigInt(place);
  }
}
