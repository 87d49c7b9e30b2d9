// 3x3 convolution with stride 1 by Winograd's method, in up to a quarter of the multiplications.
// A task is a block of tiles by one panel of filters. All that lies between its input and its result stays in the cache.

import { type Dim, dim, type Tensor } from '../../../../core/index.ts';
import { type Argument, type ConstantData, defineStep, type Step, type StepBuilder } from '../../host/step.ts';
import type { Pointer, Target, Value } from '../../loop/index.ts';
import type { StepContext } from '../compiled-kernel.ts';
import { floatBytes, packedFloats, type SizeOf, sizesOf, unravel } from './operands.ts';
import { Panels } from './panels.ts';
import { addBias, type Finish, ResultWriter } from './result-writer.ts';
import { multiplyPanel, narrowTile, prefetchPace } from './tile.ts';
import { type Convolution, channelsOf } from './window.ts';
import { tilesAlong } from './winograd-choice.ts';
import { needsRepair, repairFunction } from './winograd-repair.ts';
import {
  inputTransformFunction,
  outputTransformFunction,
  transformFilter,
  type WinogradForm,
  type WinogradTile,
} from './winograd-transforms.ts';

/** Keeps the points of a tile from all falling into one set of the cache. */
const staggerFloats = 16;

export interface WinogradOperands extends WinogradForm {
  /** The images, with `channels` words in a pixel. */
  readonly source: Argument;
  readonly channels: number;
  readonly panels: Panels;
  /** For each panel and each point, [channels, width]. */
  readonly weights: Argument;
  /** The filter as it is, for tiles that are not finite. Integers need none. */
  readonly filter?: Argument;
  readonly finish: Finish;
}

export function floatWinogradOperands(
  context: StepContext,
  convolution: Convolution,
  tile: WinogradTile,
): WinogradOperands {
  const { src, filter, bias, dest } = convolution;
  // A panel is the least that a thread can take.
  const [channels, panels] = [
    channelsOf(src),
    new Panels(context.target, channelsOf(dest), narrowTile(context.target)),
  ];
  const weights = packFilter(context.constant(filter) as Tensor, channels, panels, tile);
  const [source, original] = [src, filter].map((buffer) => context.address(buffer));
  return { tile, word: 'f32', source, filter: original, channels, panels, weights, finish: addBias(context, bias) };
}

export function winogradStep(context: StepContext, convolution: Convolution, operands: WinogradOperands): Step {
  return defineStep(context.target, 'winograd', (builder) =>
    new WinogradLoops(builder, context, convolution, operands).build(),
  );
}

function packFilter(filter: Tensor, channels: number, panels: Panels, tile: WinogradTile): ConstantData {
  const points = (tile + 2) ** 2;
  const layout = ['winograd', tile, channels, panels.width];
  return packedFloats(filter, layout, points * channels * (panels.paddedColumns as number), (packed, data) => {
    for (const { column, width } of panels.spans()) {
      const taps = panels.transposedPanel(data, 9 * channels, column, width);
      packed.set(transformFilter({ tile, word: 'f32' }, taps), column * channels * points);
    }
  });
}

/** The most tiles in a block, an even number. Every block reads all the weights, so a block may outgrow the cache rather than be tiny. */
function blockTilesOf(target: Target, tileFloats: number): number {
  const fitting = Math.floor(target.level2Bytes / 2 / (tileFloats * floatBytes));
  return Math.min(48, Math.max(28, fitting - (fitting % 2)));
}

class WinogradLoops {
  readonly #builder: StepBuilder;
  readonly #size: SizeOf;
  readonly #convolution: Convolution;
  readonly #tile: WinogradTile;
  readonly #form: WinogradForm;
  readonly #points: number;
  readonly #panels: Panels;
  readonly #blockTiles: number;
  /** Images, and tiles down and across each. */
  readonly #grid: readonly Dim[];
  readonly #channels: number;
  readonly #paddedChannels: number;
  readonly #source: Pointer;
  readonly #weights: Pointer;
  readonly #filter: Pointer | undefined;
  readonly #writer: ResultWriter;
  /** Both [point][tile][channel], with some floats from one point to the next. */
  readonly #inputs: { start: Pointer; pointStride: Value };
  readonly #products: { start: Pointer; pointStride: Value };
  readonly #scratch: Record<'block' | 'pixels' | 'rows' | 'between' | 'sums' | 'zeros', Pointer>;

  constructor(builder: StepBuilder, context: StepContext, convolution: Convolution, operands: WinogradOperands) {
    const { src, axes } = convolution;
    const { tile, word, panels } = operands;
    const { lanes } = context.target;
    this.#builder = builder;
    this.#size = sizesOf(builder, context);
    this.#convolution = convolution;
    this.#tile = tile;
    this.#form = { tile, word };
    this.#points = (tile + 2) ** 2;
    this.#panels = panels;
    this.#grid = [src.dims[0], ...axes.map((axis) => tilesAlong(axis, tile))];
    this.#channels = operands.channels;
    this.#paddedChannels = Math.ceil(this.#channels / lanes) * lanes;
    this.#blockTiles = blockTilesOf(context.target, this.#points * (this.#paddedChannels + panels.width));
    this.#source = builder.pointer(operands.source, word);
    this.#weights = builder.pointer(operands.weights, word);
    this.#filter = operands.filter === undefined ? undefined : builder.pointer(operands.filter, word);
    this.#writer = new ResultWriter(builder, context.result(), operands.finish);
    this.#scratch = {
      block: builder.scratch('i64', 1),
      pixels: builder.scratch('i64', this.#points),
      rows: builder.scratch('i64', this.#blockTiles),
      between: builder.scratch('f32', this.#points * lanes),
      sums: builder.scratch(word, tile * tile * panels.width),
      zeros: builder.scratch('f32', this.#paddedChannels),
    };
    [this.#inputs, this.#products] = [this.#paddedChannels, panels.width].map((length) => {
      const pointStride = this.#blockTiles * length + staggerFloats;
      return { start: builder.scratch(word, this.#points * pointStride), pointStride: this.#size(pointStride) };
    });
  }

  build(): void {
    const [builder, size, panels] = [this.#builder, this.#size, this.#panels];
    const tiles = size(this.#grid.reduce(dim.mul));
    const blocks = tiles.ceilDiv(size(this.#blockTiles));
    const taskCost = tiles.ceilDiv(blocks).mul(size(this.#points * (this.#channels + 8) * panels.vectors));
    builder.taskRanges(blocks.mul(size(panels.count)), taskCost, (first, end) => {
      builder.if(builder.isResumed.not(), () => this.#setUp());
      builder.for(first, end, 1, (task) => {
        const [block, panel] = unravel(task, [blocks, size(panels.count)]);
        // Blocks of an even number of tiles leave fewer ragged rows to the products.
        const pairs = tiles.ceilDiv(2).to('i64');
        const startOf = (number: Value): Value => pairs.mul(number.to('i64')).div(blocks.to('i64')).to('index').mul(2);
        const firstTile = startOf(block);
        const count = startOf(block.add(1)).atMost(tiles).sub(firstTile);
        builder.if(builder.loadIndex(this.#scratch.block).ne(block), () => {
          builder.repeat(count, (position) => this.#transformInput(firstTile.add(position), position));
          builder.store(this.#scratch.block, block.to('i64'));
        });
        const column = panel.mul(panels.width);
        panels.forEachForm(builder, column, (vectors, lastLanes) => {
          this.#multiply(count, column, vectors);
          builder.repeat(count, (position) =>
            this.#writeTile(firstTile.add(position), position, column, vectors, lastLanes),
          );
        });
      });
    });
  }

  #setUp(): void {
    const builder = this.#builder;
    const channels = this.#size(this.#paddedChannels);
    builder.store(this.#scratch.block, -1);
    builder.fill(this.#scratch.zeros, 0, channels);
    builder.repeat(this.#size(this.#blockTiles), (position) =>
      builder.store(
        this.#scratch.rows.at(position),
        this.#inputs.start.at(position.mul(channels)).address.toUnsigned('i64'),
      ),
    );
  }

  /** A tile's image, and the row and column of its first output. */
  #cornerOf(tile: Value): Value[] {
    const [image, ...place] = unravel(tile, this.#grid.map(this.#size));
    const corner = this.#convolution.axes.map(({ dilation }, axis) =>
      place[axis]
        .divUnsigned(dilation)
        .mul(this.#tile * dilation)
        .add(place[axis].remUnsigned(dilation)),
    );
    return [image, ...corner];
  }

  #listPixels(tile: Value): void {
    const [builder, size] = [this.#builder, this.#size];
    const { pixels, zeros } = this.#scratch;
    const [vertical, horizontal] = this.#convolution.axes;
    const [height, width, channels] = [vertical.input, horizontal.input, this.#channels].map(size);
    const [image, top, left] = this.#cornerOf(tile);
    const side = this.#tile + 2;
    builder.repeat(side, (row) => {
      const y = top.sub(size(vertical.padBefore)).add(row.mul(vertical.dilation));
      const line = this.#source.at(image.mul(height).add(y).mul(width).mul(channels));
      for (let column = 0; column < side; column++) {
        const x = left.sub(size(horizontal.padBefore)).add(column * horizontal.dilation);
        const address = y
          .ltUnsigned(height)
          .and(x.ltUnsigned(width))
          .select(line.at(x.mul(channels)).address, zeros.address);
        builder.store(pixels.at(row.mul(side).add(column)), address.toUnsigned('i64'));
      }
    });
  }

  #transformInput(tile: Value, position: Value): void {
    const [builder, size] = [this.#builder, this.#size];
    const { pixels, between } = this.#scratch;
    const channels = size(this.#channels);
    this.#listPixels(tile);
    const points = this.#inputs.start.at(position.mul(size(this.#paddedChannels)));
    const operands = [pixels.address, channels, points.address, this.#inputs.pointStride, between.address];
    builder.call(inputTransformFunction(builder.target, this.#form), operands);
  }

  #multiply(tiles: Value, column: Value, vectors: number): void {
    const builder = this.#builder;
    const width = vectors * builder.target.lanes;
    const depth = this.#size(this.#channels);
    const bytesPerStep = prefetchPace(builder.target, vectors, tiles);
    builder.repeat(this.#points, (point) => {
      const weights = this.#weights.at(column.mul(this.#points).add(point.mul(width)).mul(depth));
      multiplyPanel(builder, {
        vectors,
        rows: tiles,
        rowAddresses: this.#scratch.rows,
        rowOffset: point.mul(this.#inputs.pointStride).mul(floatBytes),
        depth,
        weights,
        sums: this.#products.start.at(point.mul(this.#products.pointStride)),
        sumStride: width,
        isWide: true,
        upcoming: { start: weights.at(depth.mul(width)), bytesPerStep },
      });
    });
  }

  #repairIfNeeded(tile: Value, column: Value, vectors: number): void {
    const [builder, size, filter] = [this.#builder, this.#size, this.#filter];
    if (!filter) return;
    const { pixels, zeros, sums } = this.#scratch;
    builder.if(needsRepair(builder, this.#tile, sums, vectors), () => {
      const [channels, width] = [size(this.#channels), vectors * builder.target.lanes];
      const [filters, columns] = [
        filter.at(column.mul(9).mul(channels)),
        size(this.#panels.columns).sub(column).atMost(width),
      ];
      this.#listPixels(tile);
      builder.call(repairFunction(builder.target, this.#tile), [
        pixels.address,
        zeros.address,
        channels,
        filters.address,
        columns,
        sums.address,
        width,
      ]);
    });
  }

  #writeTile(tile: Value, position: Value, column: Value, vectors: number, lastLanes: number | undefined): void {
    const [builder, size] = [this.#builder, this.#size];
    const { sums, between } = this.#scratch;
    const sumStride = vectors * builder.target.lanes;
    const points = this.#products.start.at(position.mul(sumStride));
    const operands = [points.address, this.#products.pointStride, sumStride, sums.address, between.address];
    builder.call(outputTransformFunction(builder.target, this.#form), operands);
    this.#repairIfNeeded(tile, column, vectors);

    const [height, width] = this.#convolution.axes.map(({ output }) => size(output));
    const [down, across] = this.#convolution.axes.map(({ dilation }) => dilation);
    const [image, top, left] = this.#cornerOf(tile);
    const pixels = width.sub(left).ceilDiv(across).atMost(this.#tile);
    builder.repeat(height.sub(top).ceilDiv(down).atMost(this.#tile), (row) => {
      const first = image.mul(height).add(top).add(row.mul(down)).mul(width).add(left);
      const block = { sums: sums.at(row.mul(this.#tile * sumStride)), rows: pixels };
      this.#writer.write({
        ...block,
        sumStride,
        column,
        vectors,
        lastLanes,
        resultRow: (x) => first.add(x.mul(across)),
      });
    });
  }
}
