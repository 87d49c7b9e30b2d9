// Depthwise convolution, and convolution in groups of a few channels. A task slides down a strip of the image for one
// panel of channels, keeping the few input rows that it needs in a ring in the first-level cache, with their padding.

import { type Dim, product, type Tensor } from '../../../../core/index.ts';
import { defineStep, type Step, type StepBuilder } from '../../host/step.ts';
import { constant, type Pointer, type Target, type Value } from '../../loop/index.ts';
import type { StepContext } from '../compiled-kernel.ts';
import { type DepthwiseShape, depthwiseRowFunction } from './depthwise-row.ts';
import {
  copiedPanelVectors,
  copyCost,
  type DepthwiseArithmetic,
  floatArithmetic,
  type PixelSource,
  storedSource,
} from './depthwise-source.ts';
import { floatBytes, packedFloats, type SizeOf, sizesOf, unravel } from './operands.ts';
import { Panels } from './panels.ts';
import { packWholePanelsAtRunTime } from './repack.ts';
import { ResultWriter } from './result-writer.ts';
import { type Convolution, channelsOf, spanOf, unitAxis, type WindowAxis } from './window.ts';

/** Longer kernels would unroll into too much code. */
const longestKernel = 32;
/** Tall images are cut into bands, so that threads can share them. */
const mostBandRows = 16;

function hasSmallWindow({ axes }: Convolution): boolean {
  return axes.length <= 2 && axes.every((axis) => axis.kernel <= longestKernel && spanOf(axis, 8) < 256);
}

export function hasDepthwiseShape(convolution: Convolution): boolean {
  const { src, dest, group } = convolution;
  return group > 1 && group === channelsOf(src) && group === channelsOf(dest) && hasSmallWindow(convolution);
}

/** Whether a vector holds several whole groups, with as many filters as inputs. */
export function hasSmallGroups(context: Pick<StepContext, 'target' | 'constant'>, convolution: Convolution): boolean {
  const { src, filter, dest, group } = convolution;
  const fits = (context.target.lanes / 2) % channelsOf(filter) === 0 && channelsOf(src) === channelsOf(dest);
  return group > 1 && fits && hasSmallWindow(convolution) && context.constant(filter) !== undefined;
}

export function isDepthwise(context: Pick<StepContext, 'constant'>, convolution: Convolution): boolean {
  return hasDepthwiseShape(convolution) && context.constant(convolution.filter) !== undefined;
}

export function depthwiseStep(
  context: StepContext,
  convolution: Convolution,
  arithmetic = floatArithmetic(context, convolution),
  source = storedSource(context, convolution, arithmetic),
): Step {
  return defineStep(context.target, 'depthwise', (builder) =>
    new DepthwiseLoops(builder, context, convolution, arithmetic, source).build(),
  );
}

/** For a filter that changes from run to run, as it does in training. */
export function depthwiseStepsWithPacking(context: StepContext, convolution: Convolution): Step[] {
  const { filter, group } = convolution;
  const taps = {
    address: context.address(filter),
    count: 1,
    rows: product(filter.dims.slice(1)),
    columns: group,
    isTransposed: true,
  };
  const { address, steps } = packWholePanelsAtRunTime(
    context,
    taps,
    new Panels(context.target, group, copiedPanelVectors),
  );
  return [
    ...steps,
    depthwiseStep(context, convolution, { ...floatArithmetic(context, convolution), packedFilter: address }),
  ];
}

function tileOf(target: Target, { output }: WindowAxis, groupSize: number): number {
  if (groupSize > 1) return (target.registers < 32 ? 8 : 16) / groupSize;
  if (target.registers < 32) return 4;
  return typeof output === 'number' && Math.ceil(output / 7) === Math.ceil(output / 8) ? 7 : 8;
}

/** Outputs per strip: whole tiles, as many as leave the ring in the cache, and evenly shared out. */
function stripOf(cacheBytes: number, horizontal: WindowAxis, shape: DepthwiseShape, ringRows: number): number {
  const tileBytes = shape.tile * (shape.stride * ringRows + 1) * shape.pixelLength * floatBytes;
  const most = Math.max(1, Math.floor(cacheBytes / tileBytes));
  if (typeof horizontal.output !== 'number') return most * shape.tile;
  const tiles = Math.ceil(horizontal.output / shape.tile);
  return Math.ceil(tiles / Math.ceil(tiles / most)) * shape.tile;
}

class DepthwiseLoops {
  readonly #builder: StepBuilder;
  readonly #size: SizeOf;
  readonly #images: Dim;
  readonly #vertical: WindowAxis;
  readonly #horizontal: WindowAxis;
  readonly #panels: Panels;
  readonly #shape: DepthwiseShape;
  readonly #strip: number;
  readonly #ringRows: number;
  readonly #ring: Pointer;
  readonly #sums: Pointer;
  readonly #rowAddresses: Pointer;
  readonly #source: ReturnType<PixelSource['open']>;
  readonly #pixelCost: number;
  readonly #mostBandRows: number;
  readonly #weights: Pointer;
  readonly #writer: ResultWriter;

  constructor(
    builder: StepBuilder,
    context: StepContext,
    convolution: Convolution,
    arithmetic: DepthwiseArithmetic,
    source: PixelSource,
  ) {
    const { src, filter, axes } = convolution;
    const groupSize = channelsOf(filter);
    const { target } = context;
    const [vertical, horizontal] = [unitAxis, ...axes].slice(-2);
    const panels = new Panels(target, channelsOf(src), source.panelVectors);
    const { kernel, stride, dilation } = horizontal;
    const { tapsPerWord } = arithmetic;
    this.#builder = builder;
    this.#size = sizesOf(builder, context);
    this.#images = src.dims[0];
    this.#vertical = vertical;
    this.#horizontal = horizontal;
    this.#panels = panels;
    this.#shape = {
      kernel,
      stride,
      dilation,
      tile: tileOf(target, horizontal, groupSize),
      pixelLength: panels.width,
      tapsPerWord,
      groupSize,
    };
    this.#ringRows = spanOf(vertical, 1 as number);
    const stretch = source.pixelCost > copyCost ? 2 : 1;
    this.#mostBandRows = stretch * mostBandRows;
    this.#strip = stripOf(stretch * target.level1Bytes, horizontal, this.#shape, this.#ringRows);
    this.#rowAddresses = builder.scratch('i64', vertical.kernel);
    this.#sums = builder.scratch(tapsPerWord === 1 ? 'f32' : 'i32', this.#strip * panels.width);
    this.#ring = builder.scratch('f32', this.#ringRows * spanOf(horizontal, this.#strip) * panels.width);
    this.#source = source.open(builder, panels, spanOf(horizontal, this.#strip));
    this.#pixelCost = source.pixelCost;
    this.#writer = new ResultWriter(builder, context.result(), arithmetic.finish);

    const taps = vertical.kernel * Math.ceil(kernel / tapsPerWord) * groupSize;
    const length = (panels.count as number) * panels.width * taps;
    const layout = ['depthwise', taps, groupSize, panels.width, arithmetic.filter.layout];
    const weights =
      arithmetic.packedFilter ??
      packedFloats(context.constant(filter) as Tensor, layout, length, (packed, _, stored) => {
        const data = arithmetic.filter.floats(stored);
        for (const { column } of panels.spans())
          packed.set(panels.transposedPanel(data, taps, column, panels.width), column * taps);
      });
    this.#weights = builder.pointer(weights, 'f32');
  }

  build(): void {
    const size = this.#size;
    const [height, width, strip] = [this.#vertical.output, this.#horizontal.output, this.#strip].map(size);
    const bands = height.ceilDiv(this.#mostBandRows);
    const bandRows = height.ceilDiv(bands);
    const grid = [size(this.#images), bands, width.ceilDiv(strip), size(this.#panels.count)];
    const outputCost =
      (this.#vertical.kernel * this.#horizontal.kernel * this.#shape.groupSize + 6 + this.#pixelCost) *
      this.#panels.vectors;
    const count = grid.reduce((all, extent) => all.mul(extent));
    this.#builder.tasks(count, bandRows.mul(strip.atMost(width)).mul(outputCost), (task) => {
      this.#source.start?.();
      const [image, band, stripNumber, panel] = unravel(task, grid);
      const [top, left] = [band.mul(bandRows), stripNumber.mul(strip)];
      const region = { top, bottom: height.atMost(top.add(bandRows)), left, outputs: width.sub(left).atMost(strip) };
      this.#slide(image, region, panel.mul(this.#panels.width));
    });
  }

  #slide(image: Value, region: Record<'top' | 'bottom' | 'left' | 'outputs', Value>, column: Value): void {
    const [builder, size, panels] = [this.#builder, this.#size, this.#panels];
    const [vertical, horizontal] = [this.#vertical, this.#horizontal];
    const [inputHeight, inputWidth] = [size(vertical.input), size(horizontal.input)];
    const span = size(spanOf(horizontal, this.#strip));
    const ringRow = (row: Value): Pointer => this.#ring.at(row.remUnsigned(this.#ringRows).mul(span).mul(panels.width));

    // Of the pixels in a row of the ring, those from `start` up to `end` are inside the image.
    const leftmost = region.left.mul(horizontal.stride).sub(size(horizontal.padBefore));
    const start = leftmost.neg().atLeast(0).atMost(span);
    const end = inputWidth.sub(leftmost).atLeast(start).atMost(span);
    builder.repeat(this.#ringRows, (row) => {
      this.#clear(ringRow(row), start);
      this.#clear(ringRow(row).at(end.mul(panels.width)), span.sub(end));
    });

    const nextRow = builder.variable(0);
    builder.for(region.top, region.bottom, 1, (y) => {
      const topmost = y.mul(vertical.stride).sub(size(vertical.padBefore));
      const needed = topmost.add(this.#ringRows).atMost(inputHeight);
      builder.for(nextRow.get().atLeast(topmost), needed, 1, (row) => {
        const first = image.mul(inputHeight).add(row).mul(inputWidth).add(leftmost).add(start);
        const destination = ringRow(row).at(start.mul(panels.width));
        panels.forEachForm(builder, column, (vectors, lastLanes) =>
          this.#source.fill({
            first,
            count: end.sub(start),
            padding: span.sub(end),
            column,
            vectors,
            lastLanes,
            destination,
          }),
        );
      });
      nextRow.set(needed.atLeast(0));

      const firstTap = topmost.neg().atLeast(0).ceilDiv(vertical.dilation);
      const taps = needed.sub(topmost).ceilDiv(vertical.dilation).sub(firstTap);
      builder.repeat(taps, (tap) => {
        const row = ringRow(topmost.add(firstTap.add(tap).mul(vertical.dilation)));
        builder.store(this.#rowAddresses.at(tap), row.address.toUnsigned('i64'));
      });
      const weights = this.#weights.at(
        column
          .mul(vertical.kernel)
          .add(firstTap.mul(panels.width))
          .mul(Math.ceil(horizontal.kernel / this.#shape.tapsPerWord) * this.#shape.groupSize),
      );
      const channels = size(panels.columns).sub(column).atMost(panels.width);
      const operands = [
        this.#rowAddresses.address,
        taps,
        weights.address,
        this.#sums.address,
        region.outputs,
        channels,
      ];
      const firstResult = image.mul(size(vertical.output)).add(y).mul(size(horizontal.output)).add(region.left);
      const block = {
        sums: this.#sums,
        sumStride: panels.width,
        rows: region.outputs,
        column,
        resultRow: (x: Value) => firstResult.add(x),
      };
      builder.call(depthwiseRowFunction(builder.target, this.#shape), operands);
      panels.forEachForm(builder, column, (vectors, lastLanes) => this.#writer.write({ ...block, vectors, lastLanes }));
    });
  }

  #clear(start: Pointer, pixels: Value): void {
    const { lanes } = this.#builder.target;
    this.#builder.for(0, pixels.mul(this.#panels.width), lanes, (at) =>
      this.#builder.store(start.at(at), constant('vf32', 0)),
    );
  }
}
