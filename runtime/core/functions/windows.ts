// Sliding windows, for convolution and pooling of any number of spatial axes.
import type { Formula, Scalar } from '../formula/formula.ts';
import { LIMITS } from '../limits.ts';
import type { Dim, Shape } from '../symbolic/polynomial.ts';
import * as dim from './dim.ts';
import type { Int } from './lists.ts';
import * as scalar from './scalar.ts';

export interface Window {
  readonly kernels: readonly Int[];
  readonly strides: readonly Int[];
  /** Before each spatial axis, then after each. */
  readonly pads: readonly Int[];
  readonly dilation?: readonly Int[];
  /** Keeps a last window that hangs over the padding, if it starts before the padding does. */
  readonly ceilMode?: boolean;
}

/** The most elements of a window that has more than its whole input. */
export function paddedWindowLimit(): Int {
  return LIMITS.paddedWindow;
}

export function isChannelsFirst(layout: string): boolean {
  return layout.startsWith('NC');
}

/** The items for the spatial axes, from a shape or a coordinate. */
export function spatialPart<T>(items: readonly T[], layout: string): T[] {
  return isChannelsFirst(layout) ? items.slice(2) : items.slice(1, -1);
}

export function channelPart<T>(items: readonly T[], layout: string): T {
  return items[isChannelsFirst(layout) ? 1 : items.length - 1];
}

/** A shape or a coordinate from its parts. */
export function inLayout<T>(batch: T, spatial: readonly T[], channel: T, layout: string): T[] {
  return isChannelsFirst(layout) ? [batch, channel, ...spatial] : [batch, ...spatial, channel];
}

/** How far the window reaches along one axis, gaps included. */
export function windowSpan(window: Window, axis: Int): Int {
  return (window.kernels[axis] - 1) * (window.dilation?.[axis] ?? 1) + 1;
}

export function paddedSizes(sizes: Shape, window: Window): Dim[] {
  return sizes.map((size, axis) => dim.add(size, window.pads[axis] + window.pads[axis + sizes.length]));
}

/** How many windows there are along each spatial axis. */
export function windowCounts(sizes: Shape, window: Window): Dim[] {
  return paddedSizes(sizes, window).map((padded, axis) => {
    const stride = window.strides[axis];
    const room = dim.sub(padded, windowSpan(window, axis));
    if (!window.ceilMode) return dim.add(dim.floorDiv(room, stride), 1);
    return dim.min(dim.add(dim.ceilDiv(room, stride), 1), dim.ceilDiv(dim.add(sizes[axis], window.pads[axis]), stride));
  });
}

/** Where element `tap` of the window at `at` lies in the input. It may be in the padding. */
export function tapPosition(at: readonly Scalar[], tap: readonly Scalar[], window: Window): Formula[] {
  return at.map((coordinate, axis) => {
    const start = scalar.sub(scalar.mul(coordinate, window.strides[axis]), window.pads[axis]);
    return scalar.add(start, scalar.mul(tap[axis], window.dilation?.[axis] ?? 1));
  });
}

export function isInside(position: readonly Scalar[], sizes: Shape): Formula {
  return scalar.all(
    position.flatMap((coordinate, axis) => [scalar.ge(coordinate, 0), scalar.lt(coordinate, sizes[axis])]),
  );
}

/** Whether element `tap` of the window at `at` is in the input. Only the sides that a window can cross are tested. */
export function isTapInside(at: readonly Scalar[], tap: readonly Scalar[], sizes: Shape, window: Window): Formula {
  const tests = tapPosition(at, tap, window).flatMap((coordinate, axis) => [
    ...(window.pads[axis] > 0 ? [scalar.ge(coordinate, 0)] : []),
    ...(window.pads[axis + sizes.length] > 0 || window.ceilMode ? [scalar.lt(coordinate, sizes[axis])] : []),
  ]);
  return scalar.all(tests);
}

/** The spatial sizes that windows at `counts` places cover, less the padding: the inverse of `windowCounts`. */
export function spreadSizes(counts: Shape, window: Window): Dim[] {
  return counts.map((count, axis) => {
    const padding = window.pads[axis] + window.pads[axis + counts.length];
    return dim.add(dim.mul(dim.sub(count, 1), window.strides[axis]), windowSpan(window, axis) - padding);
  });
}

/** Where a window starts, counting the padding, if its element `tap` lies at `position`. */
function windowStart(position: readonly Scalar[], tap: readonly Scalar[], window: Window): Formula[] {
  return position.map((coordinate, axis) =>
    scalar.sub(scalar.add(coordinate, window.pads[axis]), scalar.mul(tap[axis], window.dilation?.[axis] ?? 1)),
  );
}

/** The window whose element `tap` lies at `position`: the inverse of `tapPosition`. */
export function tapSource(position: readonly Scalar[], tap: readonly Scalar[], window: Window): Formula[] {
  return windowStart(position, tap, window).map((start, axis) => scalar.quotient(start, window.strides[axis]));
}

/** Whether one of `counts` windows has its element `tap` at `position`. */
export function hasTapSource(
  position: readonly Scalar[],
  tap: readonly Scalar[],
  counts: Shape,
  window: Window,
): Formula {
  const onStride = windowStart(position, tap, window).flatMap((start, axis) =>
    window.strides[axis] === 1 ? [] : [scalar.eq(scalar.rem(start, window.strides[axis]), 0)],
  );
  return scalar.all([...onStride, isInside(tapSource(position, tap, window), counts)]);
}
