// The arithmetic of 8-bit depthwise convolutions: dot products along a row of taps where that works, and otherwise floats.

import { storedRange } from '../../../../core/index.ts';
import { constant } from '../../loop/index.ts';
import type { StepContext } from '../compiled-kernel.ts';
import type { DepthwiseArithmetic } from '../dense/depthwise-source.ts';
import type { WindowAxis } from '../dense/window.ts';
import { requantize } from './finish.ts';
import {
  fixedInputOffset,
  greatestSum,
  type IntegerLayer,
  inputOffset,
  memoryKindIn,
  weightOffsetsOf,
} from './layer.ts';

type Words = Pick<DepthwiseArithmetic, 'tapsPerWord' | 'decoder' | 'filter'>;

/** A float holds integers exactly up to here. */
const largestExactFloat = 2 ** 24;

function floats(context: StepContext, layer: IntegerLayer, taps: number): Words {
  const offsets = weightOffsetsOf(context, layer);
  return {
    tapsPerWord: 1,
    decoder: (builder) => {
      const zero = inputOffset(builder, context, layer);
      return (loaded) => loaded.sub(zero).to('f32');
    },
    filter: {
      layout: `less ${offsets}`,
      floats: ({ data }) =>
        Float32Array.from(data as Int8Array, (weight, at) => weight - offsets[Math.floor(at / taps)]),
    },
  };
}

/** Each pixel's byte is shifted into a word from the top. */
function slidingBytes(layer: IntegerLayer, kernel: number): Words {
  const rowBytes = 4 * Math.ceil(kernel / 4);
  const isSigned = memoryKindIn(layer.src) === 'i8';
  return {
    tapsPerWord: 4,
    decoder: (builder) => {
      const word = builder.variable(constant('vi32', 0));
      return (loaded) => {
        const unsigned = isSigned ? loaded.add(128) : loaded;
        word.set(word.get().shrUnsigned(8).or(unsigned.shl(24)));
        return word.get();
      };
    },
    filter: {
      layout: 'bytes',
      floats: ({ data }) => {
        const bytes = new Int8Array((data.length / kernel) * rowBytes);
        for (let row = 0; row * kernel < data.length; row++)
          bytes.set(data.subarray(row * kernel, (row + 1) * kernel) as Int8Array, (row + 1) * rowBytes - kernel);
        return new Float32Array(bytes.buffer);
      },
    },
  };
}

/** Padding is left out of the sums, so the unsigned byte 0 has to stand for zero, as it does after a rectifier. */
function suitsDotProducts(context: StepContext, layer: IntegerLayer, { kernel, dilation }: WindowAxis): boolean {
  const isFromZero = fixedInputOffset(context, layer) === storedRange(layer.src.type.element)[0];
  const isSymmetric =
    memoryKindIn(layer.weights) === 'i8' && weightOffsetsOf(context, layer).every((offset) => offset === 0);
  return context.target.dotProduct === 'u8s8' && isFromZero && isSymmetric && kernel > 1 && dilation === 1;
}

/** Undefined where floats might round its sums. */
export function depthwiseArithmetic(
  context: StepContext,
  layer: IntegerLayer,
  horizontal: WindowAxis,
  taps: number,
): DepthwiseArithmetic | undefined {
  const common = { input: memoryKindIn(layer.src), finish: requantize(context, layer) };
  if (suitsDotProducts(context, layer, horizontal)) return { ...common, ...slidingBytes(layer, horizontal.kernel) };
  return greatestSum(context, layer) <= largestExactFloat ? { ...common, ...floats(context, layer, taps) } : undefined;
}
