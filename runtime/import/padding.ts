// The padding that the converters of every format work out.
import type { GraphBuilder } from '../../generated/index.ts';
import { type Dim, dim, repeat, type Value } from '../core/index.ts';

/** How much padding in all lets a window start at every `stride`th element. */
export function samePadding(size: Dim, span: number, stride: number): Dim {
  return dim.max(dim.sub(span - 1, dim.mod(dim.sub(size, 1), stride)), 0);
}

/** `input` cut short, or extended with `value`, along one axis. */
export function withLength(graph: GraphBuilder, input: Value, axis: number, length: Dim, value = 0): Value {
  const rank = input.dims.length;
  const extra = dim.sub(length, input.dims[axis]);
  if (extra === 0) return input;
  return graph.createPad({ input, pads: repeat<Dim>(0, 2 * rank).with(rank + axis, extra), value }).result;
}
