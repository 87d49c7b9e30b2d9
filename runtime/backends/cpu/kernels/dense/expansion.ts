// A pointwise convolution that feeds a depthwise one is computed straight into that one's ring of rows.
// Its result, often the largest tensor of a network, then never goes to memory.

import { product } from '../../../../core/index.ts';
import type { InlinedProducer, StepContext } from '../compiled-kernel.ts';
import type { PixelSource } from './depthwise-source.ts';
import { packWeights } from './matmul.ts';
import { floatBytes } from './operands.ts';
import { addBias, RowFinisher } from './result-writer.ts';
import { multiplyPanel, narrowTile } from './tile.ts';
import { type Convolution, channelsOf } from './window.ts';

/** Pixels at the edges of strips and bands are computed twice, which only pays while each is cheap. */
const mostInputChannels = 48;

export function suitsExpansion(
  context: Pick<StepContext, 'target' | 'constant'>,
  { src, filter, dest, group, axes }: Convolution,
): boolean {
  const isPointwise = group === 1 && axes.every((axis) => axis.kernel === 1 && axis.stride === 1 && axis.isUnpadded);
  const imageBytes = product([...dest.dims.slice(1), floatBytes]);
  const outgrowsCache = typeof imageBytes !== 'number' || imageBytes > context.target.level2Bytes / 2;
  return isPointwise && outgrowsCache && channelsOf(src) <= mostInputChannels && context.constant(filter) !== undefined;
}

export function expansionSource(
  context: StepContext,
  { src, filter, bias }: Convolution,
  producer: InlinedProducer,
): PixelSource {
  const depth = channelsOf(src);
  return {
    panelVectors: narrowTile(context.target),
    pixelCost: depth + producer.epilogueCost,
    open: (builder, panels, longestRun) => {
      const input = builder.pointer(context.address(src), 'f32');
      const packed = packWeights(context, filter, { count: 1, depth, isTransposed: true }, panels);
      const [weights, inputChannels] = [builder.pointer(packed.address, 'f32'), builder.argument(depth)];
      const finisher = new RowFinisher(builder, addBias(context, bias), producer.epilogue(builder));
      const rowAddresses = builder.scratch('i64', longestRun);
      return {
        start: () =>
          builder.repeat(builder.argument(longestRun), (pixel) =>
            builder.store(rowAddresses.at(pixel), input.at(pixel.mul(inputChannels)).address.toUnsigned('i64')),
          ),
        fill: ({ first, count, column, vectors, lastLanes, destination }) => {
          const block = { sums: destination, sumStride: panels.width, rows: count, vectors };
          const rowOffset = first.mul(inputChannels).mul(floatBytes);
          const upcoming = { start: input.at(first.add(count).mul(inputChannels)), bytesPerStep: 8 * floatBytes };
          const panel = weights.at(column.mul(inputChannels));
          multiplyPanel(builder, { ...block, rowAddresses, rowOffset, depth: inputChannels, weights: panel, upcoming });
          finisher.finish({ ...block, column, lastLanes, resultRow: (pixel) => first.add(pixel) }, (_, sums) => sums);
        },
      };
    },
  };
}
