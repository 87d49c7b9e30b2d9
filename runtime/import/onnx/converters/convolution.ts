// Convolutions. ONNX puts channels first, so each is wrapped in transposes, which later cancel.
import { dim, range, type Shape, spreadSizes, type Value, type ValueLike, type Window } from '../../../core/index.ts';
import { channelsFirst, channelsLast, transpose } from '../../../graph/values.ts';
import type { Converters, NodeContext } from '../converter.ts';
import { autoPad, perWindowAxis, readWindow, splitPads, unpaddedWindow, WINDOW_ATTRIBUTES } from './windows.ts';

export const CONVOLUTION_ATTRIBUTES = [...WINDOW_ATTRIBUTES, 'group'];

/** Convolves with the window and the group that `node` has as attributes. Channels come first. */
export function convolve(node: NodeContext, input: Value, filter: Value, bias: Value | undefined): Value {
  const { graph } = node;
  const { result } = graph.createConvolution({
    ...readWindow(node, input, filter),
    input: channelsLast(graph, input),
    filter: channelsLast(graph, filter),
    bias,
    group: node.int('group', 1),
  });
  return channelsFirst(graph, result);
}

/** What is cut from both ends of each axis together. Where it is negative, the result is extended instead. */
function transposedPadTotals(node: NodeContext, sizes: Shape, window: Window, extra: readonly number[]): number[] {
  const wanted = node.has('output_shape') ? node.ints('output_shape').slice(-sizes.length) : undefined;
  return spreadSizes(sizes, window).map((full, axis) => {
    const size = wanted?.[axis] ?? dim.mul(sizes[axis], window.strides[axis]);
    return node.known.number(dim.sub(dim.add(full, extra[axis]), size));
  });
}

function convTranspose(node: NodeContext): ValueLike {
  const { graph } = node;
  const [input, filter] = [node.input(0), node.input(1)];
  const window = unpaddedWindow(node, input, filter);
  const extra = perWindowAxis(node, 'output_padding', window.kernels.length, 0);
  const settings = {
    pads: autoPad(node) === 'VALID' ? window.pads : node.ints('pads', window.pads),
    outputPadding: extra,
  };
  if (node.has('output_shape') || autoPad(node).startsWith('SAME')) {
    const totals = transposedPadTotals(node, input.dims.slice(2), window, extra);
    const cuts = totals.map((total) => Math.max(total, 0));
    settings.pads = splitPads(node, cuts);
    settings.outputPadding = extra.map((size, axis) => size - Math.min(totals[axis], 0));
  }
  const { result } = graph.createConvTranspose({
    ...window,
    ...settings,
    input: channelsLast(graph, input),
    filter: transpose(graph, filter, [...range(filter.dims.length).slice(1), 0]),
    bias: node.optionalInput(2),
    group: node.int('group', 1),
  });
  return channelsFirst(graph, result);
}

export const CONVOLUTION: Converters = {
  Conv: {
    attributes: CONVOLUTION_ATTRIBUTES,
    check: autoPad,
    convert: (node) => convolve(node, node.input(0), node.input(1), node.optionalInput(2)),
  },
  ConvTranspose: {
    attributes: [...CONVOLUTION_ATTRIBUTES, 'output_padding', 'output_shape'],
    check: autoPad,
    convert: convTranspose,
  },
};
