// Operators that give the same elements another shape or order, or pad them.

import { type Dim, dim, product, range, repeat, type Shape, type Value } from '../../../core/index.ts';
import { reshape, transpose } from '../../../graph/values.ts';
import { reshapeInferring, tile, withNewAxis, withoutAxes } from '../../shapes.ts';
import type { Converters, OperatorContext } from '../converter.ts';

/** The last axis of a complex tensor, which the file does not know of. */
function hiddenAxes(op: OperatorContext): number[] {
  return op.operator.outputs[0].isComplex ? [2] : [];
}

function reshapeTo(op: OperatorContext): Value {
  const input = op.stored(0);
  const isGiven = op.has(1) && op.stored(1).dims.length === 1;
  const written = isGiven ? op.dims(1) : op.options.numbers(0);
  // Old files write a scalar's shape as [0].
  const isScalar = !isGiven && written.length === 1 && written[0] === 0;
  return reshapeInferring(op.graph, input, [...(isScalar ? [] : written), ...hiddenAxes(op)]);
}

function squeeze(op: OperatorContext): Value {
  const input = op.stored(0);
  const rank = input.dims.length - hiddenAxes(op).length;
  const named = op.options.numbers(0).map((axis) => op.axis(axis, rank));
  if (named.length === 0 && input.dims.some((size) => typeof size !== 'number')) {
    op.fail(`which axes of ${input.type} have size 1 is not known`);
  }
  return withoutAxes(op.graph, input, named.length > 0 ? named : range(rank).filter((axis) => input.dims[axis] === 1));
}

/** An input with a row for each axis, as what comes before each axis and then what comes after. */
function endsOf(op: OperatorContext, position: number, axes: number): [Shape, Shape] {
  const pairs = op.dims(position, 2 * axes);
  return [range(axes).map((axis) => pairs[2 * axis]), range(axes).map((axis) => pairs[2 * axis + 1])];
}

function pad(op: OperatorContext): Value {
  const input = op.stored(0);
  const pads = endsOf(op, 1, input.dims.length).flat();
  return op.graph.createPad({ input, pads, fill: op.has(2) ? op.stored(2) : undefined }).result;
}

function mirrorPad(op: OperatorContext): Value {
  const { graph } = op;
  const given = op.stored(0);
  const rank = given.dims.length;
  const [before, after] = endsOf(op, 1, rank);
  const repeatsEdge = op.options.flag(0);
  if (!repeatsEdge) return graph.createPad({ input: given, pads: [...before, ...after], mode: 'reflect' }).result;
  return range(rank).reduce((input, axis) => {
    const backwardsFrom = (first: Dim, size: Dim): Value =>
      graph.createSlice({
        input,
        start: repeat<Dim>(0, rank).with(axis, first),
        sizes: input.dims.with(axis, size),
        steps: repeat(1, rank).with(axis, -1),
      }).result;
    if (before[axis] === 0 && after[axis] === 0) return input;
    const [head, tail] = [
      backwardsFrom(dim.sub(before[axis], 1), before[axis]),
      backwardsFrom(dim.sub(input.dims[axis], 1), after[axis]),
    ];
    return graph.createConcat({ inputs: [head, input, tail], dim: axis }).result;
  }, given);
}

/** The block sizes of the axes after the first, and what is added to or cut from every axis. */
function blocksOf(op: OperatorContext, rank: number): { blocks: readonly number[]; ends: Dim[] } {
  const blocks = op.numbers(1);
  if (blocks.length >= rank || blocks.some((size) => size < 1))
    op.fail(`the blocks [${blocks}] do not fit ${rank} axes`);
  const rest = repeat(0, rank - 1 - blocks.length);
  return { blocks, ends: endsOf(op, 2, blocks.length).flatMap((side) => [0, ...side, ...rest]) };
}

function spaceToBatch(op: OperatorContext): Value {
  const { graph } = op;
  const { blocks, ends } = blocksOf(op, op.stored(0).dims.length);
  const padded = graph.createPad({ input: op.stored(0), pads: ends }).result;
  const [batch, rest] = [padded.dims[0], padded.dims.slice(blocks.length + 1)];
  const counts = blocks.map((size, axis) => dim.floorDiv(padded.dims[axis + 1], size));
  const split = reshape(graph, padded, [
    batch,
    ...counts.flatMap((count, axis) => [count, blocks[axis]]),
    product(rest),
  ]);
  const axes = range(blocks.length);
  const shuffle = [...axes.map((axis) => 2 * axis + 2), 0, ...axes.map((axis) => 2 * axis + 1), 2 * axes.length + 1];
  return reshape(graph, transpose(graph, split, shuffle), [dim.mul(batch, product(blocks)), ...counts, ...rest]);
}

function batchToSpace(op: OperatorContext): Value {
  const [{ graph }, input] = [op, op.stored(0)];
  const { blocks, ends } = blocksOf(op, input.dims.length);
  const [counts, rest] = [input.dims.slice(1, blocks.length + 1), input.dims.slice(blocks.length + 1)];
  const batch = dim.floorDiv(input.dims[0], product(blocks));
  const split = reshape(graph, input, [...blocks, batch, ...counts, product(rest)]);
  const { length } = blocks;
  const shuffle = [length, ...range(length).flatMap((axis) => [length + 1 + axis, axis]), 2 * length + 1];
  const sizes = counts.map((count, axis) => dim.mul(count, blocks[axis]));
  const whole = reshape(graph, transpose(graph, split, shuffle), [batch, ...sizes, ...rest]);
  return graph.createPad({ input: whole, pads: ends.map(dim.neg) }).result;
}

function depthToSpace(op: OperatorContext): Value {
  const [input, size] = [op.stored(0, 4), op.options.int(0)];
  if (size < 1) op.fail(`the block size is ${size}`);
  const [batch, height, width, depth] = input.dims;
  const channels = dim.floorDiv(depth, size * size);
  const split = reshape(op.graph, input, [batch, height, width, size, size, channels]);
  const sizes = [batch, dim.mul(height, size), dim.mul(width, size), channels];
  return reshape(op.graph, transpose(op.graph, split, [0, 1, 3, 2, 4, 5]), sizes);
}

export const RESHAPING: Converters = {
  RESHAPE: reshapeTo,
  SQUEEZE: squeeze,
  EXPAND_DIMS(op) {
    const input = op.stored(0);
    return withNewAxis(op.graph, input, op.axis(op.scalar(1), input.dims.length + 1));
  },
  TRANSPOSE: (op) => transpose(op.graph, op.stored(0), op.axes(1)),
  REVERSE_V2: (op) => op.axes(1).reduce((input, axis) => op.graph.createFlip({ input, axis }).result, op.stored(0)),
  TILE: (op) => tile(op.graph, op.stored(0), op.dims(1, op.stored(0).dims.length)),
  BROADCAST_TO: (op) => op.graph.createBroadcast({ input: op.stored(0), targetDim: op.dims(1) }),
  PAD: pad,
  PADV2: pad,
  MIRROR_PAD: mirrorPad,
  SPACE_TO_DEPTH: (op) => op.graph.createSpaceToDepth({ input: op.stored(0), blockSize: op.options.int(0) }),
  DEPTH_TO_SPACE: depthToSpace,
  SPACE_TO_BATCH_ND: spaceToBatch,
  BATCH_TO_SPACE_ND: batchToSpace,
};
