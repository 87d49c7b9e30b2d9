// What a depthwise convolution reads: how its pixels get into the ring, and what kind of numbers they are.

import type { Tensor } from '../../../../core/index.ts';
import type { Argument, StepBuilder } from '../../host/step.ts';
import { type MemoryKind, type Operand, type Pointer, times, type Value } from '../../loop/index.ts';
import type { StepContext } from '../compiled-kernel.ts';
import type { DepthwiseShape } from './depthwise-row.ts';
import { sizesOf } from './operands.ts';
import type { Panels } from './panels.ts';
import { addBias, type Finish } from './result-writer.ts';
import { type Convolution, channelsOf, unitAxis } from './window.ts';

/** Some neighbouring pixels of the input, for one panel of channels. */
export interface PixelRun {
  /** The first one's position among all pixels of all images. */
  readonly first: Value;
  readonly count: Value;
  /** How many pixels of padding follow. */
  readonly padding: Value;
  readonly column: Value;
  readonly vectors: number;
  readonly lastLanes: Operand | undefined;
  /** Where they go, a whole panel's width apart. */
  readonly destination: Pointer;
}

/** Where the ring's pixels come from. */
export interface PixelSource {
  readonly panelVectors: number;
  /** Roughly how many instructions a vector of one pixel takes. Edges of costly pixels are kept short. */
  readonly pixelCost: number;
  /** Called once per step. `start` is called at the start of each task. */
  open(builder: StepBuilder, panels: Panels, longestRun: number): { start?(): void; fill(run: PixelRun): void };
}

export const copiedPanelVectors = 4;
export const copyCost = 2;

export interface DepthwiseArithmetic {
  readonly input: MemoryKind;
  readonly tapsPerWord: DepthwiseShape['tapsPerWord'];
  /** Called once per run of pixels and vector of channels. What it returns makes each pixel's word in turn. */
  decoder(builder: StepBuilder): (loaded: Value) => Value;
  /** The filter's words, as [channels, words]. `layout` names all that they depend on, beside the filter. */
  readonly filter: { readonly layout: string; floats(stored: Tensor): Float32Array };
  /** Where an earlier step has packed a filter that is not a constant. */
  readonly packedFilter?: Argument;
  readonly finish: Finish;
}

/** From [filters, taps, inputs] to the order that `DepthwiseShape.groupSize` describes. */
function byPartner({ data, dims }: Tensor): Float32Array {
  const [length, groupSize] = [data.length / dims[0], dims[dims.length - 1]];
  return (data as Float32Array).map((_, at) => {
    const [channel, partner] = [Math.floor(at / length), at % groupSize];
    return data[(channel ^ partner) * length + (at % length) - partner + (channel % groupSize)] as number;
  });
}

export function floatArithmetic(context: StepContext, { bias, filter }: Convolution): DepthwiseArithmetic {
  return {
    input: 'f32',
    tapsPerWord: 1,
    decoder: () => (loaded) => loaded,
    filter: { layout: 'float', floats: channelsOf(filter) > 1 ? byPartner : ({ data }) => data as Float32Array },
    finish: addBias(context, bias),
  };
}

/** Copies pixels from the input, and asks for those that the next row of outputs will need. */
export function storedSource(
  context: StepContext,
  { src, axes }: Convolution,
  arithmetic: DepthwiseArithmetic,
): PixelSource {
  const [vertical, horizontal] = [unitAxis, ...axes].slice(-2);
  return {
    panelVectors: copiedPanelVectors,
    pixelCost: copyCost,
    open: (builder, panels) => {
      const { lanes } = builder.target;
      const input = builder.pointer(context.address(src), arithmetic.input);
      const [channels, width] = [panels.columns, horizontal.input].map(sizesOf(builder, context));
      const fill = ({ first, count, padding, column, vectors, lastLanes, destination }: PixelRun): void => {
        const [from, to] = [builder.cursor(input.at(first.mul(channels).add(column))), builder.cursor(destination)];
        const decoders = times(vectors, () => arithmetic.decoder(builder));
        builder.repeat(count, () => {
          const [source, pixel] = [from.get(), to.get()];
          times(vectors, (vector) => {
            const loaded = builder.loadVector(
              source.at(vector * lanes),
              vector === vectors - 1 ? lastLanes : undefined,
            );
            builder.store(pixel.at(vector * lanes), decoders[vector](loaded).bitcast('f32'));
            builder.prefetch(source.at(channels.mul(width).mul(vertical.stride)).at(vector * lanes), 2);
          });
          from.advance(channels);
          to.advance(panels.width);
        });
        if (arithmetic.tapsPerWord === 1) return;
        // The words of the padding still hold the last pixels.
        builder.repeat(count.gt(0).select(padding.atMost(arithmetic.tapsPerWord - 1), 0), (pixel) => {
          const before = to.get().as('i32').at(pixel.sub(1).mul(panels.width));
          times(vectors, (vector) => {
            const word = before.at(vector * lanes);
            builder.store(word.at(panels.width), builder.loadVector(word).shrUnsigned(8));
          });
        });
      };
      return { fill };
    },
  };
}
