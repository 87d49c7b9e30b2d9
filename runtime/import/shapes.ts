// The rearrangements that the converters of every format are made of.
import type { GraphBuilder } from '../../generated/index.ts';
import { type Dim, dim, insertAt, omit, product, type Shape, type Value } from '../core/index.ts';
import { reshape } from '../graph/values.ts';

export function withNewAxis(graph: GraphBuilder, input: Value, axis: number): Value {
  return reshape(graph, input, insertAt(input.dims, axis, 1));
}

/** The `axes` must have size 1. */
export function withoutAxes(graph: GraphBuilder, input: Value, axes: readonly number[]): Value {
  return reshape(graph, input, omit(input.dims, axes));
}

/** Joins `parts` along a new axis. */
export function stack(graph: GraphBuilder, parts: readonly Value[], axis: number): Value {
  const inputs = parts.map((part) => withNewAxis(graph, part, axis));
  return inputs.length === 1 ? inputs[0] : graph.createConcat({ inputs, dim: axis }).result;
}

/** Repeats `input` along all its axes in one step, which also folds where it is shape arithmetic. */
export function tile(graph: GraphBuilder, input: Value, counts: Shape): Value {
  const spaced = input.dims.flatMap((size) => [1, size]);
  const targetDim = input.dims.flatMap((size, axis) => [counts[axis], size]);
  const sizes = input.dims.map((size, axis) => dim.mul(size, counts[axis]));
  return reshape(graph, graph.createBroadcast({ input: reshape(graph, input, spaced), targetDim }).result, sizes);
}

/** The product of `sizes` apart from a -1, which stands for whatever is left. */
export function givenProduct(sizes: Shape): Dim {
  return product(omit(sizes, [sizes.indexOf(-1)]));
}

/** Like `reshape`, but one of `sizes` may be -1. */
export function reshapeInferring(graph: GraphBuilder, input: Value, sizes: Shape): Value {
  const inferred = sizes.indexOf(-1);
  const dims = inferred < 0 ? sizes : sizes.with(inferred, dim.floorDiv(input.type.size, givenProduct(sizes)));
  return reshape(graph, input, dims);
}
