// A cost model that chooses between Winograd's tiles and direct convolution.

import { type Dim, dim, product } from '../../../../core/index.ts';
import type { StepContext } from '../compiled-kernel.ts';
import { depthStrideOf } from './narrow.ts';
import { floatBytes } from './operands.ts';
import { type Convolution, channelsOf, type WindowAxis } from './window.ts';
import type { WinogradTile } from './winograd-transforms.ts';

/** Taken for an image's side when it is symbolic. */
const usualSide = 40;
/** What one core can stream from main memory. */
const memoryBytesPerCycle = 8;

/** How many channels make a word, in direct convolution and here. */
export interface ChannelsPerWord {
  readonly direct: number;
  readonly transformed: number;
}

/** A tile's pixels lie `dilation` apart, so that many tiles are interleaved. */
export function tilesAlong({ output, dilation }: WindowAxis, side: number): Dim {
  return side === 1 ? output : dim.mul(dim.ceilDiv(output, side * dilation), dilation);
}

/** The tile that should be fastest for one image, or nothing if direct convolution should be. */
export function winogradTileFor(
  context: StepContext,
  convolution: Convolution,
  perWord: ChannelsPerWord = { direct: 1, transformed: 1 },
): WinogradTile | undefined {
  const { src, filter, dest, group, axes } = convolution;
  const fits = axes.length === 2 && axes.every((axis) => axis.kernel === 3 && axis.stride === 1);
  if (!fits || group !== 1 || !context.constant(filter)) return undefined;
  const { lanes } = context.target;
  const channels = channelsOf(src) / perWord.transformed;
  const [inputVectors, outputVectors] = [channels, channelsOf(dest)].map((count) => Math.ceil(count / lanes));
  const cycles = (side: number, products: number, transformCycles: number): number => {
    const tiles = product(
      axes.map((axis) => tilesAlong(typeof axis.output === 'number' ? axis : { ...axis, output: usualSide }, side)),
    ) as number;
    const weightVectors = products * channels * outputVectors;
    const multiplying = Math.max(
      (tiles * weightVectors) / 2,
      (weightVectors * lanes * floatBytes) / memoryBytesPerCycle,
    );
    return multiplying + tiles * transformCycles * (inputVectors + outputVectors);
  };
  const window = { segments: 3, depth: 3 * channels, columns: channelsOf(dest) };
  const depthStride = src.type.kind === 'float32' ? depthStrideOf(context.target, window) : 1;
  const [direct, small, large] = [
    cycles(1, (9 * perWord.transformed) / perWord.direct, 0) / depthStride,
    cycles(2, 16, 70),
    cycles(4, 36, 160),
  ];
  // Transformed weights take more memory and longer to load, so they have to be clearly faster.
  if (large < 0.8 * Math.min(small, direct)) return 4;
  return small < 0.8 * direct ? 2 : undefined;
}
