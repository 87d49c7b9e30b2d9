// Small things that importers, lowerings and rewrites do with values.
import type { GraphBuilder } from '../../generated/index.ts';
import {
  Constant,
  type ElementType,
  isHalfKind,
  type Node,
  type Operand,
  range,
  repeat,
  type Shape,
  sameElement,
  sameShape,
  type Value,
} from '../core/index.ts';

function isIdentity(shuffle: readonly number[]): boolean {
  return shuffle.every((axis, position) => axis === position);
}

export function reshape(graph: GraphBuilder, input: Value, dims: Shape): Value {
  return sameShape(input.dims, dims) ? input : graph.createReshape({ input, dims }).result;
}

export function transpose(graph: GraphBuilder, input: Value, shuffle: readonly number[]): Value {
  return isIdentity(shuffle) && shuffle.length === input.dims.length
    ? input
    : graph.createTranspose({ input, shuffle }).result;
}

export function convertTo(graph: GraphBuilder, input: Value, to: ElementType): Value {
  return sameElement(input.type.element, to) ? input : graph.createConvertTo({ input, to }).result;
}

/** `input` as float32 if it holds 16-bit floats, for steps between which they would lose too much. */
export function widened(graph: GraphBuilder, input: Value): Value {
  return isHalfKind(input.type.kind) ? convertTo(graph, input, 'float32') : input;
}

export function flatten(graph: GraphBuilder, input: Value): Value {
  return reshape(graph, input, [input.type.size]);
}

export function zerosLike(graph: GraphBuilder, { type }: Operand): Value {
  return graph.createSplat({ ty: type, value: 0 }).result;
}

/** `input` with leading axes of size 1, as broadcasting to `rank` axes sees it. */
export function withRank(graph: GraphBuilder, input: Value, rank: number): Value {
  return reshape(graph, input, [...repeat(1, rank - input.dims.length), ...input.dims]);
}

/** The vector `input`, shaped to broadcast along `axis` of a tensor with `rank` axes. */
export function alongAxis(graph: GraphBuilder, input: Value, axis: number, rank: number): Value {
  return reshape(graph, input, [input.type.size, ...repeat(1, rank - axis - 1)]);
}

/** From [batch, channels, ...spatial] to [batch, ...spatial, channels]. */
export function channelsLast(graph: GraphBuilder, input: Value): Value {
  return transpose(graph, input, [0, ...range(input.dims.length).slice(2), 1]);
}

export function channelsFirst(graph: GraphBuilder, input: Value): Value {
  const rank = input.dims.length;
  return transpose(graph, input, [0, rank - 1, ...range(rank).slice(1, -1)]);
}

/** The node that computes `value`, if it is of that class. */
export function producerOf<N extends Node>(value: Value, nodeClass: new (args: never) => N): N | undefined {
  return value.producer instanceof nodeClass ? value.producer : undefined;
}

/** Like `producerOf`, but only if `value` has a single user, so that the producer goes away with that user. */
export function soleProducerOf<N extends Node>(value: Value, nodeClass: new (args: never) => N): N | undefined {
  return value.users.size === 1 ? producerOf(value, nodeClass) : undefined;
}

/** The number in a constant with one element, unless it is quantised. */
export function scalarOf(value: Value): number | undefined {
  const isScalar = value instanceof Constant && value.type.size === 1 && typeof value.type.element === 'string';
  return isScalar ? Number(value.tensor.toArray()[0]) : undefined;
}
