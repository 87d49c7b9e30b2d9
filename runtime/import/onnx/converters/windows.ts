// The sliding windows that convolutions and pools read from their attributes.

import { dim, range, repeat, type Shape, type Value, type Window, windowSpan } from '../../../core/index.ts';
import { samePadding } from '../../padding.ts';
import type { Attributes } from '../attributes.ts';
import type { NodeContext } from '../converter.ts';

export const WINDOW_ATTRIBUTES = ['auto_pad', 'dilations', 'kernel_shape', 'pads', 'strides'];

export function autoPad(node: Attributes): 'NOTSET' | 'VALID' | 'SAME_UPPER' | 'SAME_LOWER' {
  return node.string('auto_pad', '') === ''
    ? 'NOTSET'
    : node.choice('auto_pad', ['NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER']);
}

/** The padding that gives one window for each stride. It depends only on the remainder of the size. */
function samePads(node: NodeContext, sizes: Shape, window: Window): number[] {
  const totals = sizes.map((size, axis) => {
    const stride = window.strides[axis];
    const rest = dim.mod(size, stride);
    const isRest = (candidate: number): boolean => stride === 1 || node.known.decide(dim.eq(rest, candidate));
    const remainder = typeof rest === 'number' ? rest : (range(stride).find(isRest) ?? 0);
    return node.known.number(samePadding(remainder, windowSpan(window, axis), stride));
  });
  return splitPads(node, totals);
}

/** Shares each of `totals` between the two ends of its axis. */
export function splitPads(node: Attributes, totals: readonly number[]): number[] {
  const before = totals.map((both) => (autoPad(node) === 'SAME_UPPER' ? Math.floor(both / 2) : Math.ceil(both / 2)));
  return [...before, ...totals.map((both, axis) => both - before[axis])];
}

type FullWindow = Required<Omit<Window, 'ceilMode'>>;

export function unpaddedWindow(node: NodeContext, input: Value, filter?: Value): FullWindow {
  const kernels = node.ints(
    'kernel_shape',
    filter?.dims.slice(2).map((size) => node.known.number(size)),
  );
  if (kernels.length !== input.dims.length - 2)
    node.fail(`a kernel of shape [${kernels}] does not suit the input ${input.type}`);
  return windowOfSize(node, kernels);
}

/** An attribute with an item for each axis of a window. */
export function perWindowAxis(node: Attributes, name: string, count: number, fallback: number): readonly number[] {
  const items = node.ints(name, repeat(fallback, count));
  return items.length === count ? items : node.fail(`${name} is [${items}], but the window has ${count} axes`);
}

/** The strides and the dilations that `node` has as attributes, with no padding. */
export function windowOfSize(node: Attributes, kernels: readonly number[]): FullWindow {
  return {
    kernels,
    strides: perWindowAxis(node, 'strides', kernels.length, 1),
    dilation: perWindowAxis(node, 'dilations', kernels.length, 1),
    pads: repeat(0, 2 * kernels.length),
  };
}

/** The window of a node whose `input` has its channels first. `filter` gives the size where no attribute does. */
export function readWindow(node: NodeContext, input: Value, filter?: Value): FullWindow {
  const window = unpaddedWindow(node, input, filter);
  if (autoPad(node) === 'VALID') return window;
  return {
    ...window,
    pads: autoPad(node) === 'NOTSET' ? node.ints('pads', window.pads) : samePads(node, input.dims.slice(2), window),
  };
}
