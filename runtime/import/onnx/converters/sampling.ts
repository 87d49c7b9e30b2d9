// Ops that sample images at points that are data.

import {
  type Dim,
  dim,
  type GridSampling,
  product,
  range,
  shapesEqual,
  type Value,
  type ValueLike,
  windowCounts,
} from '../../../core/index.ts';
import { alongAxis, convertTo, reshape, transpose, widened } from '../../../graph/values.ts';
import { stack } from '../../shapes.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';
import { readWindow } from './windows.ts';

function gridSettings(node: Attributes): Omit<GridSampling, 'layout'> {
  return {
    interpolation: node.mapped('mode', {
      linear: 'linear',
      bilinear: 'linear',
      nearest: 'nearest',
      cubic: 'cubic',
      bicubic: 'cubic',
    }),
    padding: node.choice('padding_mode', ['zeros', 'border', 'reflection']),
    units: node.flag('align_corners') ? 'centres' : 'edges',
  };
}

/** `parts`, which broadcast to `dims`, side by side along a new last axis. */
function stacked(node: NodeContext, parts: readonly Value[], dims: readonly Dim[]): Value {
  const { graph } = node;
  const whole = parts.map((input) => graph.createBroadcast({ input, targetDim: dims }).result);
  return stack(graph, whole, dims.length);
}

function affineGrid(node: NodeContext): ValueLike {
  const { graph, math } = node;
  const theta = widened(graph, node.input(0));
  const { element } = theta.type;
  const [images, , ...sizes] = node.known.dims(node.input(1));
  const rank = sizes.length;
  node.require(
    rank > 0 && shapesEqual(theta.dims, [images, rank, rank + 1]),
    `theta ${theta.type} does not suit the size`,
  );
  const coordinates = sizes.map((size, axis) => {
    const doubled = math.mul(math.counter(size, element, axis, rank), 2);
    const fromFirst = node.flag('align_corners')
      ? math.div(doubled, math.size(dim.max(dim.sub(size, 1), 1), element))
      : math.div(math.add(doubled, 1), math.size(size, element));
    return math.sub(fromFirst, 1);
  });
  const homogeneous = stacked(node, [...coordinates.reverse(), math.size(1, element)], sizes);
  const points = reshape(graph, homogeneous, [product(sizes), rank + 1]);
  const moved = graph.createBatchMatMul({ lhs: points, rhs: theta, transposeRhs: true }).result;
  return convertTo(graph, reshape(graph, moved, [images, ...sizes, rank]), node.input(0).type.element);
}

/** Samples every window of the input, and multiplies the samples by the filters. */
function deformConv(node: NodeContext): ValueLike {
  const { graph, math } = node;
  const [input, filter, offsets, bias, mask] = range(5).map((position) => {
    const given = position < 3 ? node.input(position) : node.optionalInput(position);
    return given && widened(graph, given);
  }) as Value[];
  const window = readWindow(node, input, filter);
  const [images, channels, ...sizes] = input.dims;
  const [rank, counts] = [sizes.length, windowCounts(sizes, window)];
  const [group, offsetGroup] = [node.int('group', 1), node.int('offset_group', 1)];
  const [taps, places, planes] = [product(window.kernels), product(counts), dim.mul(images, offsetGroup)];
  const expected = [images, dim.mul(taps, offsetGroup * rank), ...counts];
  node.require(shapesEqual(offsets.dims, expected), `the offsets ${offsets.type} must have the shape [${expected}]`);

  const { element } = input.type;
  const undeformed = range(rank).map((axis) => {
    const tap = math.mul(math.counter(window.kernels[axis], element, axis, 2 * rank), window.dilation[axis]);
    const start = math.mul(math.counter(counts[axis], element, rank + axis, 2 * rank), window.strides[axis]);
    return math.add(tap, math.sub(start, window.pads[axis]));
  });
  const points = math.add(
    transpose(graph, reshape(graph, offsets, [planes, taps, rank, places]), [0, 1, 3, 2]),
    reshape(graph, stacked(node, undeformed, [...window.kernels, ...counts]), [taps, places, rank]),
  );
  const samples = graph.createGridSample({
    input: reshape(graph, input, [planes, dim.floorDiv(channels, offsetGroup), ...sizes]),
    grid: graph.createFlip({ input: points, axis: 3 }),
    units: 'pixels',
  }).result;
  const masked = math.mul(samples, mask && reshape(graph, mask, [planes, 1, taps, places]));
  const depth = dim.mul(dim.floorDiv(channels, group), taps);
  const { result } = graph.createBatchMatMul({
    lhs: reshape(graph, filter, [group, dim.floorDiv(filter.dims[0], group), depth]),
    rhs: reshape(graph, masked, [images, group, depth, places]),
  });
  const sums = reshape(graph, result, [images, filter.dims[0], ...counts]);
  return convertTo(graph, math.add(sums, bias && alongAxis(graph, bias, 1, rank + 2)), node.input(0).type.element);
}

export const SAMPLING: Converters = {
  AffineGrid: { attributes: ['align_corners'], convert: affineGrid },
  DeformConv: {
    attributes: ['dilations', 'group', 'kernel_shape', 'offset_group', 'pads', 'strides'],
    convert: deformConv,
  },
  GridSample: {
    attributes: ['align_corners', 'mode', 'padding_mode'],
    check: gridSettings,
    convert: (node) =>
      node.graph.createGridSample({ input: node.input(0), grid: node.input(1), ...gridSettings(node) }),
  },
};
