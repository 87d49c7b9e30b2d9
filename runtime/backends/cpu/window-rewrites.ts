// Brings pools and thin convolutions into the form whose formula runs fastest: whole vectors, few taps, and no test
// that differs from lane to lane.
import { AvgPoolNode, ConvolutionNode, TransposeNode, WindowMaxNode } from '../../../generated/index.ts';
import {
  channelPart,
  type Dim,
  dim,
  estimateDim,
  isChannelsFirst,
  range,
  repeat,
  sameShape,
  spatialPart,
  TensorType,
  type Value,
  windowCounts,
  windowSpan,
} from '../../core/index.ts';
import type { GraphFunction } from '../../graph/function.ts';
import { type Rewrite, rewriteOf } from '../../graph/rewrite.ts';
import { channelsFirst, channelsLast, soleProducerOf } from '../../graph/values.ts';
import { isShuffledStride } from './formula/vector-load.ts';

type Pool = AvgPoolNode | WindowMaxNode;

/** Fewer channels, or shorter rows, leave much of a vector empty. */
const [fewestChannels, shortestRow] = [8, 24];

/** Storing an element and loading it again takes about as long as this many taps. */
const tapsPerPass = 3;

/** The padding that the windows need before and after each row, and what the pool declares after it. */
function rowPadding(pool: Pool): { before: number; after: Dim; declared: number } {
  const last = pool.kernels.length - 1;
  const [size, count] = [pool.input, pool.result].map(({ dims }) => spatialPart(dims, pool.layout)[last]);
  const end = dim.add(dim.mul(dim.sub(count, 1), pool.strides[last]), windowSpan(pool, last) - pool.pads[last]);
  const declared = pool.pads[2 * last + 1];
  const reached = dim.max(dim.sub(end, size), 0);
  const after = pool.ceilMode || typeof reached === 'number' ? reached : declared;
  return { before: pool.pads[last], after, declared };
}

function overhangsRows(pool: Pool): boolean {
  const { before, after } = rowPadding(pool);
  return before !== 0 || after !== 0;
}

/** Not for an average that counts some of the padding but not what hangs over it. */
function canPadRows(pool: Pool): boolean {
  const { after, declared } = rowPadding(pool);
  return pool instanceof WindowMaxNode || !pool.countIncludePads || dim.le(after, declared) === true;
}

function isFloat32({ type }: Value): boolean {
  return type.element === 'float32';
}

function hasFewChannels({ input, layout }: Pool): boolean {
  const channels = channelPart(input.dims, layout);
  return typeof channels === 'number' && channels < fewestChannels;
}

/** Whether the lanes of a vector are different places of a row. */
function runsAlongRows(pool: Pool): boolean {
  if (isChannelsFirst(pool.layout) || channelPart(pool.input.dims, pool.layout) === 1) return true;
  return hasFewChannels(pool) && pool.strides.at(-1) === 1;
}

/** The images with their channels first, if they were moved last only to make `value`. */
function beforeChannelsMoved(value: Value): Value | undefined {
  const moved = soleProducerOf(value, TransposeNode);
  return moved && sameShape(moved.shuffle, [0, ...range(value.dims.length).slice(2), 1]) ? moved.input : undefined;
}

/** Pools before the channels are moved last. If they are moved back afterwards, both moves go. */
function beforeTranspose(pool: Pool, graph: GraphFunction): Value | undefined {
  const input = beforeChannelsMoved(pool.input);
  if (input === undefined || isChannelsFirst(pool.layout)) return undefined;
  const suitsRows = hasFewChannels(pool) || estimateDim(pool.result.dims[pool.kernels.length]) >= shortestRow;
  if (!suitsRows || !isShuffledStride(pool.strides.at(-1)) || (overhangsRows(pool) && !canPadRows(pool)))
    return undefined;
  return channelsLast(graph, graph.add(pool.clone({ input, layout: 'NCHW' })).result);
}

/** The pool of `input` along some of the spatial axes. */
function along(pool: Pool, input: Value, isChosen: (axis: number) => boolean): Pool {
  const keep = (items: readonly number[], neutral: number): number[] =>
    items.map((item, position) => (isChosen(position % pool.kernels.length) ? item : neutral));
  return pool.clone({
    input,
    kernels: keep(pool.kernels, 1),
    strides: keep(pool.strides, 1),
    pads: keep(pool.pads, 0),
  });
}

function hasWindowAlong({ kernels, strides, pads }: Pool, axis: number): boolean {
  return kernels[axis] > 1 || strides[axis] > 1 || pads[axis] + pads[axis + kernels.length] > 0;
}

/** Such an axis is valid only together with its padding, which a pass along another axis would not have. */
function mayBeAllPadding(pool: Pool, axis: number): boolean {
  const countIfEmpty = windowCounts(repeat(0, pool.kernels.length), pool)[axis];
  return Number(countIfEmpty) >= 1 && dim.le(1, spatialPart(pool.input.dims, pool.layout)[axis]) !== true;
}

/** Takes the outermost axis in a pass of its own, where that saves taps or leaves rows that can be padded for free. */
function separated(pool: Pool, graph: GraphFunction): Value | undefined {
  const [first, ...others] = range(pool.kernels.length).filter((axis) => hasWindowAlong(pool, axis));
  if (others.length === 0 || others.some((axis) => mayBeAllPadding(pool, axis))) return undefined;
  const [taps, spread] = [pool.kernels, pool.strides].map((sizes) =>
    others.reduce((total, axis) => total * sizes[axis], 1),
  );
  const savesTaps = (pool.kernels[first] + tapsPerPass) * spread + taps < pool.kernels[first] * taps;
  if (!savesTaps && !wantsPaddedRows(pool)) return undefined;
  const outer = graph.add(along(pool, pool.input, (axis) => axis === first));
  return graph.add(along(pool, outer.result, (axis) => axis !== first)).result;
}

function wantsPaddedRows(pool: Pool): boolean {
  return runsAlongRows(pool) && overhangsRows(pool) && canPadRows(pool);
}

/** For a pool along the rows alone. Fusion has the step before it write straight into the padded rows. */
function withPaddedRows(pool: Pool, graph: GraphFunction): Value | undefined {
  const outerAxes = range(pool.kernels.length - 1);
  if (!wantsPaddedRows(pool) || outerAxes.some((outer) => hasWindowAlong(pool, outer))) return undefined;
  const rank = pool.input.dims.length;
  const axis = rank - (isChannelsFirst(pool.layout) ? 1 : 2);
  const { before, after } = rowPadding(pool);
  const pads = range(2 * rank).map((side) => (side === axis ? before : side === rank + axis ? after : 0));
  const value = pool instanceof WindowMaxNode ? -Infinity : 0;
  const pooled = (rows: Value): Value => {
    const input = graph.createPad({ input: rows, pads, value });
    return graph.add(pool.clone({ input, pads: repeat(0, pool.pads.length), ceilMode: false })).result;
  };
  if (pool instanceof WindowMaxNode || pool.countIncludePads) return pooled(pool.input);
  const oneRow = new TensorType(
    'float32',
    pool.input.dims.map((size, position) => (position === axis ? size : 1)),
  );
  const shareInside = pooled(graph.createSplat({ ty: oneRow, value: 1 }).result);
  return graph.createDiv({ lhs: pooled(pool.input), rhs: shareInside }).result;
}

/** Whether the channels are moved last for this layer alone, and back right after it. */
function standsBetweenMoves({ input, result }: ConvolutionNode, graph: GraphFunction): boolean {
  const [user, other] = graph.usersOf(result);
  const movesBack = user instanceof TransposeNode && user.shuffle[1] === result.dims.length - 1;
  return movesBack && other === undefined && beforeChannelsMoved(input) !== undefined;
}

/**
 * A dense kernel fills its vectors with filters, or with the channels of a depthwise layer. The formula does better
 * along the rows if there are few of those, or if that spares a depthwise layer two transposes.
 */
export const thinConvolutionAlongRows = rewriteOf(ConvolutionNode, (node, graph) => {
  const { layout, group, kernels, strides, pads, result } = node;
  if (layout !== 'NHWC' || result.dims.at(-1) !== group || ![...node.inputValues, result].every(isFloat32))
    return undefined;
  if (group >= fewestChannels && !standsBetweenMoves(node, graph)) return undefined;
  // Moving the channels first would cost as much as a pointwise layer itself.
  if (kernels.every((size) => size === 1) && beforeChannelsMoved(node.input) === undefined) return undefined;
  if (estimateDim(result.dims[kernels.length]) < shortestRow || !isShuffledStride(strides.at(-1))) return undefined;
  const [image, filter] = [node.input, node.filter].map((value) => channelsFirst(graph, value));
  const sides = [0, 0, ...pads.slice(0, kernels.length), 0, 0, ...pads.slice(kernels.length)];
  const input = pads.some((pad) => pad > 0) ? graph.createPad({ input: image, pads: sides }) : image;
  const moved = node.clone({ input, filter, pads: repeat(0, pads.length), layout: 'NCHW' });
  return channelsLast(graph, graph.add(moved).result);
});

export const arrangePool: Rewrite = (node, graph) => {
  if (!(node instanceof AvgPoolNode || node instanceof WindowMaxNode)) return undefined;
  if (![node.input, node.result].every(isFloat32)) return undefined;
  return beforeTranspose(node, graph) ?? separated(node, graph) ?? withPaddedRows(node, graph);
};
