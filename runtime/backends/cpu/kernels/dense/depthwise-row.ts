// The innermost loops of a depthwise convolution: one row of outputs from padded rows of a fixed layout.

import { constant, defineFunction, memoize, Pointer, times, type Value } from '../../loop/index.ts';

export interface DepthwiseShape {
  /** Along a row. */
  readonly kernel: number;
  readonly stride: number;
  readonly dilation: number;
  /** Outputs computed at a time. */
  readonly tile: number;
  /** Floats from one pixel to the next, in the input rows, the weights and the sums. */
  readonly pixelLength: number;
  /**
   * With 4, a word of the input holds the bytes of its pixel and the three before it, and a word of the weights those
   * of four taps, with zeros before the first. There is then no dilation, and the sums are `i32`.
   */
  readonly tapsPerWord: 1 | 4;
  /**
   * Channels in a group, a power of two. Each tap has that many rows of weights: row `n` says what the input of channel
   * `c` adds to the output of channel `c ^ n`. So lanes only have to change places once, after all the taps.
   */
  readonly groupSize: number;
}

/**
 * `(rowAddresses, rows, weights, sums, outputs, channels)` applies one row of weights to each of the input rows.
 * It rounds the outputs up to whole tiles, and the channels to whole vectors.
 */
export const depthwiseRowFunction = memoize(
  (target, { kernel, stride, dilation, tile, pixelLength, tapsPerWord, groupSize }: DepthwiseShape) => {
    const word = tapsPerWord === 1 ? 'f32' : 'i32';
    const words = Math.ceil(kernel / tapsPerWord);
    const lastTapOf = (place: number): number => kernel - 1 - (words - 1 - place) * tapsPerWord;
    const parameters = times(6, () => 'index' as const);
    return defineFunction(target, 'depthwise_row', parameters, (builder, ...values) => {
      const [rowAddresses, rows, weights, sums, outputs, channels] = values;
      builder.for(0, outputs, tile, (first) =>
        builder.for(0, channels, target.lanes, (channel) => {
          const totals = times(groupSize, () => times(tile, () => builder.variable(constant(`v${word}`, 0))));
          const corner = channel.add(first.mul(stride * pixelLength));
          builder.repeat(rows, (row) => {
            const inputs = new Pointer(builder.loadIndex(new Pointer(rowAddresses, 'i64').at(row)), word).at(corner);
            const taps = new Pointer(weights, word).at(channel).at(row.mul(words * groupSize * pixelLength));
            const loaded: Value[] = [];
            const pixel = (position: number): Value => {
              loaded[position] ??= builder.loadVector(inputs.at(position * pixelLength));
              return loaded[position];
            };
            for (const [partner, partials] of totals.entries()) {
              const factors = times(words, (place) =>
                builder.loadVector(taps.at((place * groupSize + partner) * pixelLength)),
              );
              const add = (sum: Value, input: Value, place: number): Value =>
                word === 'f32' ? input.fma(factors[place], sum) : sum.dot(input, factors[place]);
              for (const [output, total] of partials.entries()) {
                const window = times(words, (place) => pixel(output * stride + lastTapOf(place) * dilation));
                total.set(window.reduce(add, total.get()));
              }
            }
          });
          const out = new Pointer(sums, word).at(channel.add(first.mul(pixelLength)));
          const moved = (partial: Value, partner: number): Value =>
            partial.shuffle(
              partial,
              times(target.lanes, (lane) => lane ^ partner),
            );
          times(tile, (output) => {
            const partials = totals.map((partials) => partials[output].get());
            builder.store(
              out.at(output * pixelLength),
              partials.reduce((sum, partial, partner) => sum.add(moved(partial, partner))),
            );
          });
        }),
      );
    });
  },
);
