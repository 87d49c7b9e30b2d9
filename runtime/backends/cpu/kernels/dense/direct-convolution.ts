// Convolution as a matrix product whose rows are read where they lie: each window is a few runs of the input.

import { product, type Shape } from '../../../../core/index.ts';
import type { Step } from '../../host/step.ts';
import { index, memoryKinds, type Value } from '../../loop/index.ts';
import type { StepContext } from '../compiled-kernel.ts';
import { type ProductWeights, productWeights } from './matmul.ts';
import { floatBytes, unravel } from './operands.ts';
import { type PaddedInput, padInput } from './padding.ts';
import { Panels } from './panels.ts';
import { type Product, productStep } from './product.ts';
import type { Prepared } from './repack.ts';
import { addBias } from './result-writer.ts';
import { type Convolution, channelsOf } from './window.ts';

/** What the tile multiplies and where the sums go. The weights of each group are [taps * depth, filters] in panels. */
export interface WindowOperands
  extends Pick<Product, 'weights' | 'panels' | 'paired' | 'depthStride' | 'sums' | 'finish' | 'result'> {
  readonly input: PaddedInput;
}

/** @param packFilter For a filter that is not laid out as `Convolution` says. */
export function directConvolutionSteps(
  context: StepContext,
  convolution: Convolution,
  packFilter?: (panels: Panels) => Prepared,
): Step[] {
  const { steps: packing, ...weights } = filterWeights(context, convolution, packFilter);
  const input = padInput(context, convolution);
  const operands = { input, ...weights, finish: addBias(context, convolution.bias), result: context.result() };
  return [...packing, ...input.steps, windowProductStep(context, convolution, operands)];
}

function filterWeights(
  context: StepContext,
  convolution: Convolution,
  packFilter?: (panels: Panels) => Prepared,
): ProductWeights {
  const { filter, dest, group } = convolution;
  const columns = channelsOf(dest) / group;
  if (packFilter) {
    const panels = new Panels(context.target, columns);
    const { address, steps } = packFilter(panels);
    return { weights: address, panels, steps };
  }
  const depth = runTapsOf(convolution) * channelsOf(filter);
  const [rows, segments] = [product(dest.dims.slice(0, -1)), (product(filter.dims.slice(1)) as number) / depth];
  return productWeights(context, filter, group, { rows, segments, depth, columns, isTransposed: true });
}

/** How many of a window's taps are read as one run: those along the last axis, unless groups or gaps lie between. */
export function runTapsOf({ group, axes }: Convolution): number {
  const last = axes[axes.length - 1];
  return group === 1 && last.dilation === 1 ? last.kernel : 1;
}

export function windowProductStep(context: StepContext, convolution: Convolution, operands: WindowOperands): Step {
  const { src, group, axes } = convolution;
  const { input, panels } = operands;
  const { bytes } = memoryKinds[input.element];
  const channels = channelsOf(src);
  const last = axes[axes.length - 1];
  const runTaps = runTapsOf(convolution);
  const segmentGrid = axes.map(({ kernel }, axis) => (axis === axes.length - 1 ? kernel / runTaps : kernel));
  const outputGrid = [src.dims[0], ...axes.map(({ output }) => output)];
  const isPointwise = !input.isPadded && axes.every(({ kernel, stride }) => kernel === 1 && stride === 1);
  const pitches: Shape = [...input.sizes, 1].map((_, axis) => product([...input.sizes.slice(axis), channels]));

  return productStep(context, {
    ...operands,
    name: 'convolution',
    batches: group,
    areInterleaved: true,
    rows: product(outputGrid),
    segments: product(segmentGrid) as number,
    depth: Math.ceil((runTaps * channels * bytes) / group / floatBytes),
    geometry: (builder, size) => {
      const source = builder.pointer(input.address, input.element);
      const offsetOf = (coordinates: Value[], steps: Shape): Value =>
        coordinates.reduce((sum, coordinate, axis) => sum.add(coordinate.mul(size(steps[axis]))), index(0));
      const windowSteps = pitches.map((pitch, axis) => product([pitch, axes[axis - 1]?.stride ?? 1]));
      const tapSteps = axes.map(({ dilation }, axis) => product([pitches[axis + 1], dilation, bytes]));
      return {
        forEachRow: (batch, first, end, visit) => {
          const start = source.at(batch.mul(size(channels / group)));
          const pixelStep = size(windowSteps[axes.length]);
          if (isPointwise) return builder.for(first, end, 1, (row) => visit(start.at(row.mul(pixelStep))));
          const next = builder.variable(first);
          const line = (): void => {
            const row = next.get();
            const place = unravel(row, outputGrid.map(size));
            const corner = start.at(offsetOf(place, windowSteps));
            const pixels = size(last.output).sub(place[axes.length]).atMost(end.sub(row));
            builder.repeat(pixels, (pixel) => visit(corner.at(pixel.mul(pixelStep))));
            next.set(row.add(pixels));
          };
          builder.while(() => next.get().lt(end), line);
        },
        segmentOffset: (segment) => offsetOf(unravel(segment, segmentGrid.map(size)), tapSteps),
        weightMatrix: (batch) => batch,
        resultRow: (_, row) => row,
        firstResultColumn: (batch) => batch.mul(size(panels.columns)),
      };
    },
  });
}
