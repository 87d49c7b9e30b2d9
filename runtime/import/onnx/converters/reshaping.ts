// Ops that give the same elements another shape or order.

import {
  areAxes,
  broadcastable,
  broadcastShape,
  type Dim,
  dim,
  product,
  range,
  sameDim,
  type ValueLike,
} from '../../../core/index.ts';
import { reshape, transpose } from '../../../graph/values.ts';
import { givenProduct, reshapeInferring, tile, withoutAxes } from '../../shapes.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';

function reshapeTo(node: NodeContext): ValueLike {
  const input = node.input(0);
  const copiesZeros = !node.flag('allowzero');
  const sizes = node.known.dims(node.input(1)).map((size, axis): Dim => {
    const own: Dim | undefined = input.dims[axis];
    if (size === 0 && copiesZeros)
      return own ?? node.fail(`the 0 at position ${axis} has no size to copy from ${input.type}`);
    // A symbolic size must not turn out to be one of the special values.
    if (typeof size !== 'number' && !sameDim(size, own ?? -1))
      node.require(dim.ge(size, Number(copiesZeros)), `the size ${size} is not positive`);
    return size;
  });
  if (sizes.includes(-1)) node.require(dim.gt(givenProduct(sizes), 0), `the -1 in [${sizes}] cannot be inferred`);
  return reshapeInferring(node.graph, input, sizes);
}

function squeeze(node: NodeContext): ValueLike {
  const input = node.input(0);
  const rank = input.dims.length;
  const axes = node.axes(1, rank) ?? range(rank).filter((axis) => node.known.decide(dim.eq(input.dims[axis], 1)));
  for (const axis of axes)
    node.require(dim.eq(input.dims[axis], 1), `axis ${axis} of ${input.type} does not have size 1`);
  return withoutAxes(node.graph, input, axes);
}

function unsqueeze(node: NodeContext): ValueLike {
  const input = node.input(0);
  const rank =
    input.dims.length + (node.has('axes') ? node.ints('axes').length : node.known.number(node.input(1).type.size));
  const axes = node.axes(1, rank) ?? [];
  if (!areAxes(axes, rank)) node.fail(`the axes [${axes}] repeat`);
  const remaining = [...input.dims];
  const sizes = range(rank).map((axis) => (axes.includes(axis) ? 1 : (remaining.shift() as Dim)));
  return reshape(node.graph, input, sizes);
}

function expand(node: NodeContext): ValueLike {
  const input = node.input(0);
  const shapes = [input.dims, node.known.dims(node.input(1))];
  node.require(broadcastable(shapes), `${input.type} does not broadcast with [${shapes[1]}]`);
  return node.graph.createBroadcast({ input, targetDim: broadcastShape(shapes) });
}

function tiled(node: NodeContext): ValueLike {
  const input = node.input(0);
  const counts = node.known.dims(node.input(1));
  if (node.carried.length !== 2 || counts.length !== input.dims.length)
    node.fail(`it needs one input of repeats, with one for each axis of ${input.type}`);
  return tile(node.graph, input, counts);
}

/** Whether the channels are ordered by the place in the block before the new channel. */
function isBlockMajor(node: Attributes): boolean {
  return node.mapped('mode', { DCR: true, CRD: false });
}

function depthToSpace(node: NodeContext): ValueLike {
  const { graph } = node;
  const input = node.input(0, 4);
  const side = node.int('blocksize');
  if (side < 1) node.fail(`blocksize is ${side}, but must be positive`);
  const [batch, channels, height, width] = input.dims;
  const depth = dim.floorDiv(channels, side * side);
  const split = isBlockMajor(node) ? [side, side, depth] : [depth, side, side];
  const blocks = reshape(graph, input, [batch, ...split, height, width]);
  const moved = transpose(graph, blocks, isBlockMajor(node) ? [0, 3, 4, 1, 5, 2] : [0, 1, 4, 2, 5, 3]);
  return reshape(graph, moved, [batch, depth, dim.mul(height, side), dim.mul(width, side)]);
}

export const RESHAPING: Converters = {
  DepthToSpace: { attributes: ['blocksize', 'mode'], check: isBlockMajor, convert: depthToSpace },
  Expand: { convert: expand },
  Flatten: {
    attributes: ['axis'],
    convert(node) {
      const input = node.input(0);
      const axis = node.int('axis', 1);
      if (axis !== input.dims.length) node.axis(axis, input.dims.length);
      return reshape(node.graph, input, [product(input.dims.slice(0, axis)), product(input.dims.slice(axis))]);
    },
  },
  Identity: { convert: (node) => node.carried[0] },
  Reshape: { attributes: ['allowzero'], convert: reshapeTo },
  Squeeze: { attributes: ['axes'], convert: squeeze },
  Tile: { convert: tiled },
  Transpose: {
    attributes: ['perm'],
    convert: (node) =>
      transpose(node.graph, node.input(0), node.ints('perm', range(node.input(0).dims.length).reverse())),
  },
  Unsqueeze: { attributes: ['axes'], convert: unsqueeze },
};
