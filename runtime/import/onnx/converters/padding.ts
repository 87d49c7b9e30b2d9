// Ops that extend or crop the axes of a tensor.
import { type Dim, dim, range, repeat, type ValueLike } from '../../../core/index.ts';
import { reshape } from '../../../graph/values.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';

function padMode(node: Attributes): 'constant' | 'reflect' | 'edge' | 'wrap' {
  return node.choice('mode', ['constant', 'reflect', 'edge', 'wrap']);
}

function pad(node: NodeContext): ValueLike {
  const input = node.input(0);
  const rank = input.dims.length;
  const mode = padMode(node);
  if (node.opset < 11)
    return node.graph.createPad({ input, mode, pads: node.ints('pads'), value: node.float('value', 0) });
  const axes = node.axes(3, rank) ?? range(rank);
  const amounts = node.known.dims(node.input(1));
  const pads = [amounts.slice(0, axes.length), amounts.slice(axes.length)].flatMap((side) =>
    node.spread('pads', side, axes, repeat<Dim>(0, rank)),
  );
  const fill = mode === 'constant' ? node.optionalInput(2) : undefined;
  if (fill === undefined || fill.type.size === 0) return node.graph.createPad({ input, mode, pads });
  // As a member, the value lets the padding fold into a window.
  const value = node.knownScalar(2);
  if (value !== undefined) return node.graph.createPad({ input, pads, value });
  return node.graph.createPad({ input, pads, fill: reshape(node.graph, fill, []) });
}

function centerCropPad(node: NodeContext): ValueLike {
  const input = node.input(0);
  const rank = input.dims.length;
  const axes = node.axesAttribute(rank, range(rank));
  const sizes = node.spread('shape', node.known.dims(node.input(1)), axes, input.dims);
  const growth = sizes.map((size, axis) => dim.sub(size, input.dims[axis]));
  const half = (amount: Dim): Dim => dim.floorDiv(dim.max(amount, 0), 2);
  const before = growth.map((amount) => dim.sub(half(amount), half(dim.neg(amount))));
  return node.graph.createPad({
    input,
    pads: [...before, ...growth.map((amount, axis) => dim.sub(amount, before[axis]))],
  });
}

export const PADDING: Converters = {
  CenterCropPad: { attributes: ['axes'], convert: centerCropPad },
  Pad: { attributes: ['mode', 'pads', 'value'], check: padMode, convert: pad },
};
