// The loops around the tile that matrix products and convolutions share. They differ only in where a row's input is.
//
// Rows are cut into blocks, whose inputs stay in the cache while the panels go by, and blocks into slices.
// A task is one slice by one panel.

import { type Dim, dim } from '../../../../core/index.ts';
import { type Argument, defineStep, type Step, type StepBuilder } from '../../host/step.ts';
import { index, type Pointer, type Target, type Value } from '../../loop/index.ts';
import type { FusedResult, StepContext } from '../compiled-kernel.ts';
import { floatBytes, type SizeOf, sizesOf, unravel } from './operands.ts';
import { fewestPairedRows, type PairedWeights, preparedRowLength, prepareRows } from './pairing.ts';
import type { Panels } from './panels.ts';
import { type Finish, ResultWriter, type SumBlock } from './result-writer.ts';
import { multiplyPanel, prefetchPace, sliceRows, tileRows } from './tile.ts';

/** A batch of products of [rows, segments * depth] inputs with packed weights. */
export interface Product {
  readonly name: string;
  readonly batches: Dim;
  /** Whether the batches' inputs lie side by side in each row, so that a block of rows should go through all of them. */
  readonly areInterleaved?: boolean;
  readonly rows: Dim;
  readonly segments: number;
  readonly depth: Dim;
  readonly panels: Panels;
  readonly weights: Argument;
  /** By default `f32`. The depth is counted in words, which for `i32` sums hold several integers each. */
  readonly sums?: 'f32' | 'i32';
  /** Where `weights` are the data of these, for one batch. */
  readonly paired?: PairedWeights;
  /** Above 1 where `weights` come from `packNarrow`. */
  readonly depthStride?: number;
  readonly finish: Finish;
  readonly result: FusedResult;
  geometry(builder: StepBuilder, size: SizeOf): Geometry;
}

export interface Geometry {
  /** Calls `visit` with the input of each of the rows from `first` up to `end`, in order. */
  forEachRow(batch: Value, first: Value, end: Value, visit: (input: Pointer) => void): void;
  /** In bytes from the start of a row's input. Needed if there are several segments. */
  segmentOffset?(segment: Value): Value;
  /** Which of the packed matrices a batch is multiplied by. */
  weightMatrix(batch: Value): Value;
  resultRow(batch: Value, row: Value): Value;
  firstResultColumn?(batch: Value): Value;
}

const [fewestBlockSlices, mostBlockSlices] = [3, 11];

/** What a thread keeps from one range of tasks to the next, in words. */
const kept = { block: 0, isPaired: 1, words: 2 };

/** Prepared rows are copies, so there are only as many as about fit the cache. */
function blockSlicesOf({ level2Bytes }: Target, { paired }: Product): number {
  if (!paired) return mostBlockSlices;
  const fitting = Math.floor(level2Bytes / (sliceRows * paired.depth * floatBytes));
  return Math.min(mostBlockSlices, Math.max(fewestBlockSlices, fitting));
}

/** Undoes the scaling of paired weights' columns. */
function withColumnScales({ data }: PairedWeights, finish: Finish): Finish {
  return (builder) => {
    const [start, finishColumns] = [builder.pointer(data, 'f32'), finish(builder)];
    return (columns) => {
      const [scales, finishRow] = [columns.load(start), finishColumns(columns)];
      return (sums, row) =>
        finishRow(
          sums.map((sum, vector) => sum.mul(scales[vector])),
          row,
        );
    };
  };
}

export function productStep(context: StepContext, product: Product): Step {
  return defineStep(context.target, product.name, (builder) => new ProductLoops(builder, context, product).build());
}

class ProductLoops {
  readonly #builder: StepBuilder;
  readonly #product: Product;
  readonly #geometry: Geometry;
  readonly #writer: ResultWriter;
  readonly #weights: Pointer;
  readonly #sizes: Record<
    'batches' | 'rows' | 'depth' | 'segments' | 'panels' | 'columns' | 'padded' | 'slices',
    Value
  >;
  readonly #rowAddresses: Pointer;
  readonly #segmentOffsets: Pointer | undefined;
  readonly #sums: Pointer;
  readonly #kept: Pointer;
  readonly #pairing:
    | (Record<'corrections' | 'verdict' | 'factors' | 'copies', Pointer> & Record<'rowLength' | 'depth', Value>)
    | undefined;

  constructor(builder: StepBuilder, context: StepContext, product: Product) {
    const { panels, paired, finish } = product;
    const slices = blockSlicesOf(context.target, product);
    const size = sizesOf(builder, context);
    this.#builder = builder;
    this.#product = product;
    this.#geometry = product.geometry(builder, size);
    this.#writer = new ResultWriter(builder, product.result, paired ? withColumnScales(paired, finish) : finish);
    const data = builder.pointer(product.weights, 'f32');
    this.#weights = paired ? data.at(size(paired.weights)) : data;
    this.#sizes = {
      batches: size(product.batches),
      rows: size(product.rows),
      depth: size(dim.floorDiv(product.depth, product.depthStride ?? 1)),
      segments: size(product.segments),
      panels: size(panels.count),
      columns: size(panels.columns),
      padded: size(panels.paddedColumns),
      slices: size(slices),
    };
    this.#sums = builder.scratch(product.sums ?? 'f32', sliceRows * panels.width);
    this.#rowAddresses = builder.scratch('i64', mostBlockSlices * sliceRows);
    this.#kept = builder.scratch('i64', kept.words);
    this.#segmentOffsets = product.segments > 1 || paired ? builder.scratch('i64', product.segments) : undefined;
    if (paired) {
      const rowLength = preparedRowLength(context.target, paired.depth);
      const [corrections, verdict, factors] = [paired.corrections, paired.verdict, paired.factors].map((at) =>
        data.at(size(at)),
      );
      const copies = builder.scratch('f32', (slices * sliceRows + 1) * rowLength);
      this.#pairing = { corrections, verdict, factors, copies, rowLength: size(rowLength), depth: size(paired.depth) };
    }
  }

  build(): void {
    const builder = this.#builder;
    const { batches, rows, depth, segments, panels } = this.#sizes;
    const allSlices = rows.ceilDiv(sliceRows);
    const blocks = allSlices.ceilDiv(this.#sizes.slices);
    const blockSlices = allSlices.ceilDiv(blocks);
    const blockTasks = panels.mul(blockSlices);
    const vectorCost = depth.mul(segments).add(this.#product.result.epilogueCost + 4);
    // Few rows cost as much as several: they wait for the weights.
    const taskCost = rows.atLeast(4).atMost(sliceRows).mul(vectorCost).mul(this.#product.panels.vectors);

    builder.taskRanges(batches.mul(blocks).mul(blockTasks), taskCost, (first, end) => {
      builder.if(builder.isResumed.not(), () => {
        this.#listSegments();
        builder.store(this.#kept.at(kept.block), -1);
      });
      builder.for(first.divUnsigned(blockTasks), end.sub(1).divUnsigned(blockTasks).add(1), 1, (block) => {
        const [batch, rowBlock] = this.#product.areInterleaved
          ? unravel(block, [blocks, batches]).reverse()
          : batches.known === 1
            ? [index(0), block]
            : unravel(block, [batches, blocks]);
        const firstRow = rowBlock.mul(blockSlices).mul(sliceRows);
        const blockRows = rows.sub(firstRow).atMost(blockSlices.mul(sliceRows));
        builder.if(builder.loadIndex(this.#kept.at(kept.block)).ne(block), () => {
          this.#listRows(batch, firstRow, blockRows);
          builder.store(this.#kept.at(kept.block), block.to('i64'));
        });
        const firstTask = block.mul(blockTasks);
        builder.for(first.sub(firstTask).atLeast(0), end.sub(firstTask).atMost(blockTasks), 1, (task) => {
          const panel = task.divUnsigned(blockSlices);
          this.#slice({ batch, firstRow, blockRows }, panel, task.sub(panel.mul(blockSlices)).mul(sliceRows));
        });
      });
    });
  }

  #listRows(batch: Value, firstRow: Value, rows: Value): void {
    const builder = this.#builder;
    const table = builder.cursor(this.#rowAddresses);
    this.#geometry.forEachRow(batch, firstRow, firstRow.add(rows), (input) => {
      builder.store(table.get(), input.address.toUnsigned('i64'));
      table.advance(1);
    });
    if (!this.#pairing) return;
    const { segments, depth } = this.#sizes;
    const tables = { rowAddresses: this.#rowAddresses, segmentOffsets: this.#segmentOffsets as Pointer };
    const isAllowed = builder.load(this.#pairing.verdict).ne(0).and(rows.ge(fewestPairedRows));
    const isPaired = prepareRows(builder, { ...this.#pairing, ...tables, rows, segments, depth }, isAllowed);
    builder.store(this.#kept.at(kept.isPaired), isPaired.to('i64'));
  }

  #listSegments(): void {
    const offsets = this.#segmentOffsets;
    if (!offsets) return;
    this.#builder.repeat(this.#sizes.segments, (segment) => {
      const offset = this.#geometry.segmentOffset?.(segment) ?? index(0);
      this.#builder.store(offsets.at(segment), offset.to('i64'));
    });
  }

  /** Computes the slice that starts `start` rows into a block. */
  #slice(block: { batch: Value; firstRow: Value; blockRows: Value }, panel: Value, start: Value): void {
    const builder = this.#builder;
    const { target } = builder;
    const { panels } = this.#product;
    const { depth, segments, padded } = this.#sizes;
    const { batch, firstRow, blockRows } = block;
    const column = panel.mul(panels.width);
    const allDepth = this.#pairing?.depth ?? depth.mul(segments);
    const weights = this.#weights.at(this.#geometry.weightMatrix(batch).mul(padded).add(column).mul(allDepth));
    const end = blockRows.atMost(start.add(sliceRows));
    const isLarge = this.#sizes.rows.mul(padded).gt(target.level2Bytes / floatBytes);
    const pairing = this.#pairing && {
      isPaired: builder.loadIndex(this.#kept.at(kept.isPaired)).ne(0),
      corrections: this.#pairing.corrections.at(column),
    };

    panels.forEachForm(builder, column, (vectors, lastLanes) => {
      const height = tileRows(target, vectors, pairing !== undefined);
      const bytesPerStep = prefetchPace(target, vectors, blockRows, pairing !== undefined);
      const nextPanel = weights.at(allDepth.mul(vectors * target.lanes)).as('u8');
      // Storing after every tile overlaps its cache misses with the next tile, where calls are cheap.
      const rowsAtOnce = target.prefetches ? height : sliceRows;
      builder.for(start, end, rowsAtOnce, (row) => {
        const sums: SumBlock = {
          sums: this.#sums,
          sumStride: vectors * target.lanes,
          rows: end.sub(row).atMost(rowsAtOnce),
          resultRow: (position) => this.#geometry.resultRow(batch, firstRow.add(row).add(position)),
          column: column.add(this.#geometry.firstResultColumn?.(batch) ?? 0),
          vectors,
          lastLanes,
        };
        // The processor does not foresee a walk down a narrow strip of a result that is too large for the cache.
        if (target.prefetches) builder.if(isLarge, () => this.#writer.prefetch(sums));
        multiplyPanel(builder, {
          ...sums,
          rowAddresses: this.#rowAddresses.at(row),
          segments: this.#segmentOffsets && { offsets: this.#segmentOffsets, count: segments },
          depth: pairing ? allDepth : depth,
          depthStride: this.#product.depthStride,
          pairing,
          weights,
          upcoming: { start: nextPanel.at(row.divUnsigned(height).mul(allDepth).mul(bytesPerStep)), bytesPerStep },
        });
        if (typeof panels.columns === 'number') this.#writer.write(sums);
        else this.#writeByVector(sums);
      });
    });
  }

  /** For a panel of which any number of columns may exist. */
  #writeByVector(block: SumBlock): void {
    const { lanes } = this.#builder.target;
    const columns = this.#sizes.columns.sub(block.column);
    this.#builder.for(0, columns.atMost(block.vectors * lanes), lanes, (offset) => {
      const part = { sums: block.sums.at(offset), column: block.column.add(offset), vectors: 1 };
      this.#writer.write({ ...block, ...part, lastLanes: columns.sub(offset).atMost(lanes) });
    });
  }
}
