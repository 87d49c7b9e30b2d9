// The innermost loop of every matrix product and convolution: a tile of sums held in registers.
// It is a function of its own that knows nothing of layers, so that a whole model shares a few of them.

import { cacheLineBytes } from '../../host/layout.ts';
import {
  type Cursor,
  constant,
  defineFunction,
  type FunctionBuilder,
  index,
  memoize,
  type Operand,
  Pointer,
  type Target,
  times,
  type Value,
  type Variable,
} from '../../loop/index.ts';
import { joinLanes } from './narrow.ts';

/** Every tile's height divides this, so a multiple of it leaves no ragged tile. */
export const sliceRows = 24;

/** Taller tiles would not leave a register for each row's address. */
const tileHeights = [8, 6, 4, 3, 2, 1];
/** The rows that are left over go in at most one tile of each of these. */
const raggedHeights = [4, 2, 1];

/** A paired tile goes through this many products at a time, and pairs the first two: see `pairing.ts`. */
export const pairedGroup = 3;

/** What lies just before a row that is prepared for pairing: `-Σ a0 * a1`, and what the row has been divided by. */
export const rowHeader = { correction: -2, size: -1 } as const;

/** How many vectors wide the widest tile is. */
export function widestTile(target: Target): number {
  // Sixteen registers hold 6 by 2 sums if the compiler keeps loads next to their uses, and otherwise 2 by 4.
  return target.name === 'avx2' ? 2 : 4;
}

/** A tile that is as fast, for work that has to come in smaller pieces: at most 32 columns wide. */
export function narrowTile(target: Target): number {
  return Math.min(widestTile(target), 32 / target.lanes);
}

/** The height of the tallest tile that stays in registers. */
export function tileRows(target: Target, vectors: number, mayPair = false): number {
  // V8 loads all of a step's inputs before it multiplies any. A pair has two of everything, and their two sums.
  const inputs = (rows: number): number =>
    mayPair ? vectors + 4 : target.name.startsWith('wasm') ? rows : target.fusedMultiplyAdd ? 1 : 2;
  return tileHeights.find((rows) => rows * vectors + vectors + inputs(rows) <= target.registers) as number;
}

/**
 * `sums[row][column] = Σ input[row][k] * weights[k][column]`, where `k` runs through segments of equal depth.
 * Inputs and weights are words of four bytes. Where the sums are `i32`, a word holds the narrow integers of a `dot`.
 */
export interface PanelProduct {
  /** The width of the weights. Whole vectors of sums are written. */
  readonly vectors: number;
  readonly rows: Operand;
  /** The address of each row's input, as `i64`. */
  readonly rowAddresses: Pointer;
  /** Bytes to add to every row's address. */
  readonly rowOffset?: Operand;
  /** Where each segment starts, in bytes from a row's address. Without it there is one segment. */
  readonly segments?: { readonly offsets: Pointer; readonly count: Operand };
  /** In steps, each of which takes `depthStride` words of a row: by default 1, and otherwise see `narrow.ts`. */
  readonly depth: Operand;
  readonly depthStride?: number;
  readonly weights: Pointer;
  readonly sums: Pointer;
  /** Says that integer words hold two 16-bit integers, whatever the target's `dot` takes. */
  readonly isWide?: boolean;
  readonly sumStride: Operand;
  /** For prepared rows of one segment: whether to pair, and the columns' corrections. */
  readonly pairing?: { readonly isPaired: Value; readonly corrections: Pointer };
  /** Memory to bring into the cache meanwhile: some bytes of it at each `k` of each tile. */
  readonly upcoming: { readonly start: Pointer; readonly bytesPerStep: Operand };
}

/** The `bytesPerStep` at which multiplying `rows` rows by one panel fetches the next panel, or as much as it can. */
export function prefetchPace(target: Target, vectors: number, rows: Value, mayPair = false): Value {
  const tallest = tileRows(target, vectors, mayPair);
  const rest = rows.remUnsigned(tallest);
  const tiles = raggedHeights.reduce(
    (count, height) => count.add(rest.and(height).atMost(1)),
    rows.divUnsigned(tallest),
  );
  return index(vectors * target.lanes * 4)
    .ceilDiv(tiles)
    .atMost(mostPace(target, vectors, mayPair));
}

/** Prefetches compete with loads, of which a paired tile has more. */
function mostPace(target: Target, vectors: number, isPaired: boolean): number {
  return isPaired
    ? Math.floor((2 * cacheLineBytes) / pairedGroup)
    : Math.ceil((vectors * target.lanes * 4) / cacheLineBytes / 2) * cacheLineBytes;
}

export function multiplyPanel(builder: FunctionBuilder, product: PanelProduct): void {
  const { vectors, rows, rowAddresses, rowOffset = 0, segments, depth, weights, sums, sumStride, upcoming } = product;
  const { pairing, depthStride = 1 } = product;
  const isWide = product.isWide || builder.target.dotProduct === 's16s16';
  const multiply = sums.element === 'f32' ? 'fma' : isWide ? 'dotOfPairs' : 'dot';
  const tallest = tileRows(builder.target, vectors, pairing !== undefined);
  const call = (method: PanelShape['method'], ...details: Operand[]): void =>
    builder.call(panelFunction(builder.target, { vectors, tallest, method, multiply, depthStride }), [
      ...[rows, rowAddresses.address, depth, weights.address, sums.address, sumStride],
      ...[...details, upcoming.start.address, upcoming.bytesPerStep],
    ]);
  const plain = (): void => call('plain', rowOffset, 0);
  if (pairing) builder.if(pairing.isPaired, () => call('paired', rowOffset, pairing.corrections.address), plain);
  else if (segments) call('segmented', segments.offsets.address, segments.count);
  else plain();
}

interface PanelShape {
  readonly vectors: number;
  readonly tallest: number;
  readonly method: 'plain' | 'segmented' | 'paired';
  readonly multiply: 'fma' | 'dot' | 'dotOfPairs';
  readonly depthStride: number;
}

const panelFunction = memoize((target, shape: PanelShape) => {
  const { vectors, tallest, method, multiply, depthStride } = shape;
  const word = multiply === 'fma' ? 'f32' : 'i32';
  const parameters = times(10, () => 'index' as const);
  return defineFunction(target, `${method}_panel_of_${vectors}`, parameters, (builder, ...values) => {
    const [rows, rowAddresses, depth, weights, sums, sumStride, offsets, detail, upcoming, bytesPerStep] = values;
    const isPaired = method === 'paired';
    const wordsAtOnce = isPaired ? pairedGroup : 1;
    const nextRow = builder.variable(0);
    const prefetched = builder.cursor(new Pointer(upcoming, 'u8'));
    const prefetch = (): void => {
      if (!target.prefetches) return;
      const lines = Math.ceil((wordsAtOnce * mostPace(target, vectors, isPaired)) / cacheLineBytes);
      times(lines, (line) => builder.prefetch(prefetched.get().at(line * cacheLineBytes), 2));
      prefetched.advance(bytesPerStep.mul(wordsAtOnce));
    };

    const tile = (height: number): void => {
      const row = nextRow.get();
      const starts = times(height, (place) => builder.loadIndex(new Pointer(rowAddresses, 'i64').at(row.add(place))));
      const header = (place: number, field: number): Value =>
        builder.load(new Pointer(starts[place].add(offsets), 'f32').at(field));
      const initial = (place: number, vector: number): Value =>
        isPaired
          ? builder
              .loadVector(new Pointer(detail, 'f32').at(vector * target.lanes))
              .add(header(place, rowHeader.correction))
          : constant(`v${word}`, 0);
      const totals = times(height, (place) => times(vectors, (vector) => builder.variable(initial(place, vector))));
      const panel = builder.cursor(new Pointer(weights, word));
      const segment = (offset: Value): void => {
        const cursors = starts.map((start) => builder.cursor(new Pointer(start.add(offset), word)));
        const end = panel.get().at(depth.mul(vectors * target.lanes));
        const step = (): void => {
          const inputs = (place: number): Pointer[] => cursors.map((cursor) => cursor.get().at(place));
          if (isPaired) accumulatePair(builder, totals, inputs(0), panel);
          accumulate(builder, shape, totals, inputs(wordsAtOnce - 1), panel);
          for (const cursor of cursors) cursor.advance(wordsAtOnce * depthStride);
          prefetch();
        };
        // For a single row, V8's own work in each turn of a loop is a large share. More steps at once would spill.
        if (height === 1 && target.name.startsWith('wasm')) builder.repeat(depth.shr(1), () => times(2, step));
        builder.while(() => panel.get().address.ne(end.address), step);
      };
      if (method !== 'segmented') segment(offsets);
      else builder.repeat(detail, (place) => segment(builder.loadIndex(new Pointer(offsets, 'i64').at(place))));

      for (const [place, rowTotals] of totals.entries()) {
        const out = new Pointer(sums, word).at(row.add(place).mul(sumStride));
        const size = isPaired ? header(place, rowHeader.size) : undefined;
        for (const [vector, total] of rowTotals.entries()) {
          builder.store(
            out.at(vector * target.lanes),
            size ? total.get().mul(size) : joinLanes(target, total.get(), depthStride),
          );
        }
      }
      nextRow.set(row.add(height));
    };

    const fits = (height: number): Value => nextRow.get().add(height).le(rows);
    builder.while(
      () => fits(tallest),
      () => tile(tallest),
    );
    for (const height of raggedHeights) if (height < tallest) builder.if(fits(height), () => tile(height));
  });
});

/** Adds `(a0 + w1) * (a1 + w0)` for two elements of each row and the panel's next two rows. */
function accumulatePair(builder: FunctionBuilder, totals: Variable[][], inputs: Pointer[], panel: Cursor): void {
  const { lanes } = builder.target;
  const vectors = totals[0].length;
  const weights = panel.get();
  const [first, second] = times(2, (row) =>
    times(vectors, (vector) => builder.loadVector(weights.at((row * vectors + vector) * lanes))),
  );
  for (const [row, input] of inputs.entries()) {
    const [even, odd] = times(2, (step) => builder.load(input.at(step)).splat());
    for (const [vector, total] of totals[row].entries()) {
      total.set(even.add(second[vector]).fma(odd.add(first[vector]), total.get()));
    }
  }
  panel.advance(2 * vectors * lanes);
}

/** Adds the products of one element of each row with the panel's next row. */
function accumulate(
  builder: FunctionBuilder,
  { multiply, depthStride }: PanelShape,
  totals: Variable[][],
  inputs: Pointer[],
  panel: Cursor,
): void {
  const { lanes } = builder.target;
  const weights = panel.get();
  const factors = totals[0].map((_, vector) => builder.loadVector(weights.at(vector * lanes)));
  for (const [row, input] of inputs.entries()) {
    const element = builder.loadRepeated(input, depthStride);
    for (const [vector, total] of totals[row].entries()) {
      const [sum, factor] = [total.get(), factors[vector]];
      total.set(multiply === 'fma' ? element.fma(factor, sum) : sum[multiply](element, factor));
    }
  }
  panel.advance(factors.length * lanes);
}
