// The way out of every dense kernel: sums that are still in the cache are finished, get their epilogue, and are stored.

import type { TensorBuffer } from '../../../../core/index.ts';
import { cacheLineBytes } from '../../host/layout.ts';
import type { StepBuilder } from '../../host/step.ts';
import {
  type MemoryKind,
  memoryKinds,
  type Operand,
  type Pointer,
  packBytes,
  times,
  type Value,
} from '../../loop/index.ts';
import type { Epilogue, FusedResult, StepContext } from '../compiled-kernel.ts';

/** Some rows of sums, `vectors` wide, that belong at `column` of the result. */
export interface SumBlock {
  readonly sums: Pointer;
  readonly sumStride: Operand;
  readonly rows: Operand;
  /** The row of the result for each row of the block. */
  resultRow(row: Value): Value;
  readonly column: Value;
  readonly vectors: number;
  /** How many lanes of the last vector to store, if not all. */
  readonly lastLanes?: Operand;
}

/** The columns of a block of sums. */
export interface Columns {
  readonly first: Value;
  /** The kind to whose range the finished values will be saturated, if they will. */
  readonly saturatesTo: MemoryKind | undefined;
  /** Loads the block's vectors from an array with an element for each column of the result. */
  load(perColumn: Pointer): Value[];
}

/**
 * Turns sums into the layer's own result, in three stages so that each can keep work out of the next:
 * for a step, for a block of sums, and for one row of the result.
 */
export type Finish = (builder: StepBuilder) => (columns: Columns) => (sums: Value[], row: Value) => Value[];

export function addBias(context: StepContext, bias: TensorBuffer | undefined): Finish {
  return (builder) => {
    const start = bias && builder.pointer(context.address(bias), 'f32');
    return (columns) => {
      const biases = start && columns.load(start);
      return (sums) => (biases ? sums.map((sum, vector) => sum.add(biases[vector])) : sums);
    };
  };
}

/** What a finisher needs to know of a result that may be other than floats. */
type Stored = Pick<FusedResult, 'element' | 'epilogueCost'>;

export class RowFinisher {
  readonly #builder: StepBuilder;
  readonly #finish: ReturnType<Finish>;
  readonly #epilogue: Epilogue;
  readonly #stored: Stored | undefined;

  constructor(builder: StepBuilder, finish: Finish, epilogue: Epilogue, stored?: Stored) {
    this.#builder = builder;
    this.#finish = finish(builder);
    this.#epilogue = epilogue;
    this.#stored = stored;
  }

  /** `destinationOf` says where a row goes, given its row in the result and where its sums are. */
  finish(block: SumBlock, destinationOf: (row: Value, sums: Pointer) => Pointer): void {
    const { sums, sumStride, rows, resultRow, column, vectors, lastLanes } = block;
    const builder = this.#builder;
    const { lanes } = builder.target;
    const lanesOf = (vector: number): Operand | undefined => (vector === vectors - 1 ? lastLanes : undefined);
    const load = (perColumn: Pointer): Value[] =>
      times(vectors, (vector) => builder.loadVector(perColumn.at(column).at(vector * lanes), lanesOf(vector)));
    // Bytes that fill whole words are packed and stored at once.
    const element = this.#stored?.element;
    const words = typeof lastLanes === 'object' ? Number.NaN : ((vectors - 1) * lanes + Number(lastLanes ?? lanes)) / 4;
    const packed = (element === 'i8' || element === 'u8') && Number.isInteger(words) ? element : undefined;
    const finish = this.#finish({
      first: column,
      saturatesTo: this.#stored?.epilogueCost === 0 ? packed : undefined,
      load,
    });
    const source = builder.cursor(sums);
    builder.repeat(rows, (position) => {
      const row = resultRow(position);
      const start = source.get();
      const loaded = times(vectors, (vector) => builder.loadVector(start.at(vector * lanes)));
      const totals = finish(loaded, row);
      const destination = destinationOf(row, start);
      const values = this.#epilogue(totals, row, column, lastLanes);
      if (packed) builder.store(destination.as('i32'), packBytes(values, packed), words);
      else
        for (const [vector, value] of values.entries())
          builder.store(destination.at(vector * lanes), value, lanesOf(vector));
      source.advance(sumStride);
    });
  }
}

export class ResultWriter {
  readonly #builder: StepBuilder;
  readonly #result: Pointer;
  readonly #rowStride: Value;
  readonly #finisher: RowFinisher;

  constructor(builder: StepBuilder, result: FusedResult, finish: Finish) {
    this.#builder = builder;
    this.#result = builder.pointer(result.address, result.element);
    this.#rowStride = builder.argument(result.rowStride);
    this.#finisher = new RowFinisher(builder, finish, result.epilogue(builder), result);
  }

  /** Asks for the lines that the next block of as many rows will be written to. */
  prefetch({ rows, resultRow, column, vectors }: SumBlock): void {
    const builder = this.#builder;
    const bytes = vectors * builder.target.lanes * memoryKinds[this.#result.element].bytes;
    builder.repeat(rows, (position) => {
      const start = this.#result
        .at(column)
        .at(resultRow(position.add(rows)).mul(this.#rowStride))
        .as('u8');
      times(Math.ceil(bytes / cacheLineBytes), (line) => builder.prefetch(start.at(line * cacheLineBytes), 2));
    });
  }

  write(block: SumBlock): void {
    this.#finisher.finish(block, (row) => this.#result.at(block.column).at(row.mul(this.#rowStride)));
  }
}
