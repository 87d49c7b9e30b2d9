// Winograd's method on 16-bit integers. It gives the very sums of direct convolution, so it is used only for layers
// whose weights show that nothing can overflow.

import { storedRange, type Tensor } from '../../../../core/index.ts';
import type { Step } from '../../host/step.ts';
import type { StepContext } from '../compiled-kernel.ts';
import { type Staging, stageWhole } from '../dense/padding.ts';
import { type Convolution, channelsOf } from '../dense/window.ts';
import { winogradStep } from '../dense/winograd.ts';
import { winogradTileFor } from '../dense/winograd-choice.ts';
import { exactLimits, transformFilter, type WinogradForm, type WinogradTile } from '../dense/winograd-transforms.ts';
import { requantize } from './finish.ts';
import { fixedInputOffset, type IntegerLayer, inputOffset, memoryKindIn, weightOffsetsOf } from './layer.ts';
import { widenPairs } from './staging.ts';
import { IntegerWeights } from './weights.ts';

/** Channels in a word of direct convolution. NEON's pairs take four instructions to the one of its bytes. */
const directChannels = { u8s8: 4, s8s8: 16, s16s16: 2 } as const;

interface Magnitudes {
  positive: number;
  negative: number;
  greatest: number;
}

function magnitudesOf(data: Int8Array, start: number, end: number, offset: number): Magnitudes {
  let [sum, absolute, greatest] = [0, 0, 0];
  for (let at = start; at < end; at++) {
    const weight = data[at] - offset;
    const size = Math.abs(weight);
    sum += weight;
    absolute += size;
    if (size > greatest) greatest = size;
  }
  return { positive: (absolute + sum) / 2, negative: (absolute - sum) / 2, greatest };
}

/** The largest tile up to `wanted` that is exact for every input. */
function exactTile(context: StepContext, layer: IntegerLayer, wanted: WinogradTile): WinogradTile | undefined {
  const [least, most] = storedRange(layer.src.type.element);
  const zero = fixedInputOffset(context, layer);
  const isInRange =
    zero === undefined
      ? memoryKindIn(layer.inputOffsets ?? layer.src) === memoryKindIn(layer.src)
      : least <= zero && zero <= most;
  if (!isInRange) return undefined;
  const [below, above] = [(zero ?? most) - least, most - (zero ?? least)];
  const data = (context.constant(layer.weights) as Tensor).data as Int8Array;
  const offsets = weightOffsetsOf(context, layer);
  const count = data.length / offsets.length;
  const filters = offsets.map((offset, output) => magnitudesOf(data, output * count, (output + 1) * count, offset));
  const fits = (tile: WinogradTile): boolean =>
    filters.every(({ positive, negative, greatest }) => {
      const sum = Math.max(above * positive + below * negative, above * negative + below * positive);
      return greatest <= exactLimits[tile].weight && sum <= exactLimits[tile].sum;
    });
  return ([4, 2] as const).find((tile) => tile <= wanted && fits(tile));
}

/** Takes the offset off two bytes at a time, and makes `low + high * 65536` of them. */
function pairStaging(context: StepContext, layer: IntegerLayer): Omit<Staging, 'clear'> {
  const from = memoryKindIn(layer.src);
  const shift = from === 'i8' ? 128 : 0;
  return {
    from,
    to: 'i16',
    converts: true,
    copy(builder, destination, source, count) {
      const zeros = inputOffset(builder, context, layer).add(shift).mul(0x10001);
      widenPairs(builder, destination, source, count, zeros);
    },
  };
}

/** Undefined where direct convolution is faster, or the only exact way. */
export function winogradSteps(context: StepContext, layer: IntegerLayer, convolution: Convolution): Step[] | undefined {
  const { target } = context;
  const channels = channelsOf(layer.src) / 2;
  const perWord = { direct: directChannels[target.dotProduct], transformed: 2 };
  const fastest = Number.isInteger(channels) ? winogradTileFor(context, convolution, perWord) : undefined;
  const tile = fastest && exactTile(context, layer, fastest);
  // Small tiles take 16 products of pairs for 36 of bytes, which is no gain.
  if (tile === undefined || (tile === 2 && perWord.direct > perWord.transformed)) return undefined;

  const form: WinogradForm = { tile, word: 'i32' };
  const shape = { groups: 1, segments: 1, run: 9 * 2 * channels, isTransposed: false, isWide: true };
  const filter = new IntegerWeights(
    target,
    context.constant(layer.weights) as Tensor,
    weightOffsetsOf(context, layer),
    shape,
  );
  const weights = filter.packed({
    name: `winograd ${tile}`,
    depth: (tile + 2) ** 2 * channels,
    apply: (taps) => transformFilter(form, taps),
  });
  const input = stageWhole(context, layer.src, pairStaging(context, layer));
  const finish = requantize(context, layer);
  const operands = { ...form, source: input.address, channels, panels: filter.panels, weights, finish };
  return [...input.steps, winogradStep(context, convolution, operands)];
}
