// Attention for a tile of queries, one in each lane. Keys and values are broadcast from where they lie, so nothing is
// packed, and the softmax needs no work across lanes. Keys come in blocks, with a running maximum and sum.
import { coordinateTasks } from '../../formula/axis-loops.ts';
import { forEachGroup } from '../../formula/vector-loop.ts';
import type { StepBuilder } from '../../host/step.ts';
import {
  constant,
  index,
  type Operand,
  type Pointer,
  times,
  transposeVectors,
  type Value,
  type Variable,
} from '../../loop/index.ts';
import { expOfNonPositive } from '../../math/index.ts';
import { type AttentionOperands, type Head, leastScore, type Mask, tileRows, tileVectors } from './operands.ts';

/** Keeps a block's scores and values in the first-level cache. */
const blockKeys = 64;

/** Rows that each hold one number for every query of the tile. */
class Panel {
  readonly #builder: StepBuilder;
  readonly #start: Pointer;

  /** There are spare rows before the first and after the last. */
  constructor(builder: StepBuilder, rows: number) {
    const spare = 2 * builder.target.lanes;
    const width = tileVectors * builder.target.lanes;
    this.#builder = builder;
    this.#start = builder.scratch('f32', (rows + 2 * spare) * width).at(spare * width);
  }

  at(row: Operand, vector: Operand): Pointer {
    return this.#start.at(index(row).mul(tileVectors).add(vector).mul(this.#builder.target.lanes));
  }

  load(row: Operand): Value[] {
    return times(tileVectors, (vector) => this.#builder.loadVector(this.at(row, vector)));
  }

  store(row: Operand, vectors: readonly Value[]): void {
    for (const [vector, value] of vectors.entries()) this.#builder.store(this.at(row, vector), value);
  }
}

class Tile {
  readonly #builder: StepBuilder;
  readonly #operands: AttentionOperands;
  readonly #head: Head;
  readonly #firstQuery: Value;
  readonly #queries: Panel;
  readonly #scores: Panel;
  readonly #sums: Panel;

  constructor(builder: StepBuilder, operands: AttentionOperands, head: Head, firstQuery: Value) {
    this.#builder = builder;
    this.#operands = operands;
    this.#head = head;
    this.#firstQuery = firstQuery;
    this.#queries = new Panel(builder, operands.depth);
    this.#scores = new Panel(builder, blockKeys);
    this.#sums = new Panel(builder, operands.valueDepth);
  }

  build(): void {
    const builder = this.#builder;
    const { keys, depth, valueDepth, scale } = this.#operands;
    this.#readTurned(this.#head.query, index(0), index(depth), (row, vector, value) =>
      builder.store(this.#queries.at(row, vector), value.mul(scale)),
    );
    builder.repeat(valueDepth, (row) =>
      this.#sums.store(
        row,
        times(tileVectors, () => constant('vf32', 0)),
      ),
    );
    const [greatest, weights] = [leastScore, 0].map((start) =>
      times(tileVectors, () => builder.variable(constant('vf32', start))),
    );
    builder.for(0, keys, blockKeys, (firstKey) => {
      const count = keys.sub(firstKey).atMost(blockKeys);
      const before = greatest.map((best) => best.get());
      this.#score(firstKey, count, greatest);
      const after = greatest.map((best) => best.get());
      // A new maximum shrinks all that was summed before.
      const factors = before.map((best, vector) => expOfNonPositive(best.sub(after[vector])));
      for (const [vector, weight] of weights.entries()) weight.set(weight.get().mul(factors[vector]));
      this.#exponentiate(count, after, weights);
      this.#addValues(firstKey, count, factors);
    });
    this.#writeResults(weights.map((weight) => weight.get()));
  }

  /** A tile that hangs over the last query repeats it. */
  #queryAt(vector: Operand, lane: number): Value {
    const position = this.#firstQuery.add(index(vector).mul(this.#builder.target.lanes)).add(lane);
    return position.atMost(this.#operands.queries.sub(1));
  }

  /** Reads `count` columns of each query's row, and hands over each column as vectors. It may hand over a few more. */
  #readTurned(
    rowOf: (query: Value) => Pointer,
    first: Value,
    count: Value,
    take: (column: Value, vector: Value, value: Value) => void,
  ): void {
    const builder = this.#builder;
    const { lanes } = builder.target;
    builder.repeat(tileVectors, (vector) =>
      builder.for(0, count, lanes, (column) => {
        const rows = times(lanes, (lane) =>
          builder.loadVector(rowOf(this.#queryAt(vector, lane)).at(first.add(column))),
        );
        for (const [offset, value] of transposeVectors(rows).entries()) take(column.add(offset), vector, value);
      }),
    );
  }

  /** Adds, over `turns` turns, the products of a row of `panel` with one scalar for each row of `start`. */
  #multiply(
    start: readonly Value[][],
    panel: Panel,
    turns: Operand,
    scalarAt: (row: number, turn: Value) => Pointer,
  ): Value[][] {
    const builder = this.#builder;
    const totals = start.map((row) => row.map((value) => builder.variable(value)));
    builder.repeat(turns, (turn) => {
      const vectors = panel.load(turn);
      for (const [row, variables] of totals.entries()) {
        const scalar = builder.load(scalarAt(row, turn)).splat();
        for (const [vector, total] of variables.entries()) total.set(vectors[vector].fma(scalar, total.get()));
      }
    });
    return totals.map((row) => row.map((total) => total.get()));
  }

  /** Stores the masked scores of a block of keys, and raises `greatest` to them. */
  #score(firstKey: Value, count: Value, greatest: readonly Variable[]): void {
    const builder = this.#builder;
    const rows = tileRows(builder.target);
    const zeros = times(rows, () => times(tileVectors, () => constant('vf32', 0)));
    const masks = this.#head.masks.map((mask) => this.#maskOfBlock(mask, firstKey, count));
    builder.for(0, count, rows, (next) => {
      // The last group moves back to end with the last key, into the spare rows if need be.
      const first = next.atMost(count.sub(rows));
      const keyRows = times(rows, (row) => this.#head.key(firstKey.add(first).add(row)));
      const products = this.#multiply(zeros, this.#queries, this.#operands.depth, (row, turn) => keyRows[row].at(turn));
      for (const [row, vectors] of products.entries()) {
        const scores = masks.reduce((masked, applyMask) => applyMask(first.add(row), masked), vectors);
        this.#scores.store(first.add(row), scores);
        for (const [vector, best] of greatest.entries()) best.set(best.get().atLeast(scores[vector]));
      }
    });
  }

  /** Gives a way to mask the scores of one key of a block, or of one just before a short last block. */
  #maskOfBlock(
    { isPerQuery, row, apply }: Mask,
    firstKey: Value,
    count: Value,
  ): (key: Value, scores: readonly Value[]) => Value[] {
    const builder = this.#builder;
    if (!isPerQuery) {
      return (key, scores) => {
        const element = builder
          .load(row(0).at(firstKey.add(key)))
          .to('f32')
          .splat();
        return scores.map((score) => apply(score, element));
      };
    }
    const turned = new Panel(builder, blockKeys);
    const start = count.sub(tileRows(builder.target)).atMost(0);
    this.#readTurned(row, firstKey.add(start), count.sub(start), (key, vector, element) =>
      builder.store(turned.at(key.add(start), vector), element.to('f32')),
    );
    return (key, scores) => turned.load(key).map((element, vector) => apply(scores[vector], element));
  }

  /** Turns scores into weights, and adds them to `weights`. */
  #exponentiate(count: Value, greatest: readonly Value[], weights: readonly Variable[]): void {
    this.#builder.repeat(count, (key) => {
      const exponentials = this.#scores.load(key).map((score, vector) => expOfNonPositive(score.sub(greatest[vector])));
      this.#scores.store(key, exponentials);
      for (const [vector, weight] of weights.entries()) weight.set(weight.get().add(exponentials[vector]));
    });
  }

  #addValues(firstKey: Value, count: Value, factors: readonly Value[]): void {
    const { valueDepth } = this.#operands;
    const rows = tileRows(this.#builder.target);
    const addColumns = (first: Value, columns: number): void => {
      const start = times(columns, (column) =>
        this.#sums.load(first.add(column)).map((sum, vector) => sum.mul(factors[vector])),
      );
      const sums = this.#multiply(start, this.#scores, count, (column, key) =>
        this.#head.value(firstKey.add(key)).at(first.add(column)),
      );
      for (const [column, vectors] of sums.entries()) this.#sums.store(first.add(column), vectors);
    };
    const rest = valueDepth % rows;
    this.#builder.for(0, valueDepth - rest, rows, (first) => addColumns(first, rows));
    if (rest > 0) addColumns(index(valueDepth - rest), rest);
  }

  #writeResults(weights: readonly Value[]): void {
    const builder = this.#builder;
    const { lanes } = builder.target;
    builder.repeat(tileVectors, (vector) => {
      const normalize = this.#operands.normalizer(
        weights.reduce((chosen, other, place) => vector.eq(place).select(other, chosen)),
      );
      forEachGroup(builder, 0, this.#operands.valueDepth, 1, ({ start, count }) => {
        const columns = times(lanes, (column) =>
          normalize(builder.loadVector(this.#sums.at(start.add(column), vector))),
        );
        for (const [lane, row] of transposeVectors(columns).entries()) {
          builder.store(this.#head.result(this.#queryAt(vector, lane)).at(start), row, count);
        }
      });
    });
  }
}

export function buildTiledAttention(builder: StepBuilder, operands: AttentionOperands): void {
  const width = tileVectors * builder.target.lanes;
  const cost = operands.keys.mul(tileVectors * (operands.depth + operands.valueDepth + 20));
  coordinateTasks(builder, [...operands.heads, operands.tiledQueries.ceilDiv(width)], cost, (at, first, end) =>
    builder.for(first, end, 1, (tile) => new Tile(builder, operands, operands.head(at), tile.mul(width)).build()),
  );
}
