// Attention for one query at a time, with vectors along the depth: for decoding a token, and for what tiles leave over.
import { coordinateTasks } from '../../formula/axis-loops.ts';
import { countOf, forEachGroup } from '../../formula/vector-loop.ts';
import type { StepBuilder } from '../../host/step.ts';
import { constant, type Pointer, times, type Value } from '../../loop/index.ts';
import { expOfNonPositive } from '../../math/index.ts';
import { greatestOf, storeExponentials } from '../softmax-rows.ts';
import { type AttentionOperands, type Head, leastScore } from './operands.ts';

const blockKeys = 128;

/** Lane `n` of the result is the sum of the lanes of vector `n`. */
function sumEach(vectors: readonly Value[]): Value {
  const lanes = vectors.length;
  const [even, odd] = [0, 1].map((start) => times(lanes, (lane) => 2 * lane + start));
  let partial = vectors;
  while (partial.length > 1) {
    const pairs = partial;
    partial = times(pairs.length / 2, (pair) => {
      const [left, right] = [pairs[2 * pair], pairs[2 * pair + 1]];
      return left.shuffle(right, even).add(left.shuffle(right, odd));
    });
  }
  return partial[0];
}

/** The products of a query with a key, summed lane by lane. */
function partialDot(builder: StepBuilder, query: Pointer, key: Pointer, depth: number): Value {
  const { lanes } = builder.target;
  const chains: Value[] = [];
  for (let start = 0; start < depth; start += lanes) {
    const [left, right] = [builder.loadVector(query.at(start)), builder.loadVector(key.at(start), depth - start)];
    const chain = (start / lanes) % 2;
    chains[chain] = chains[chain] ? left.fma(right, chains[chain]) : left.mul(right);
  }
  return chains.reduce((sum, chain) => sum.add(chain));
}

function buildQuery(builder: StepBuilder, operands: AttentionOperands, head: Head, position: Value): void {
  const { keys, depth, valueDepth, scale } = operands;
  const { lanes } = builder.target;
  const [query, sums] = [depth, valueDepth].map((size) => builder.scratch('f32', size + lanes));
  const [dots, scores] = [blockKeys * lanes, blockKeys].map((size) => builder.scratch('f32', size));
  forEachGroup(builder, 0, depth, 1, ({ start, count }) =>
    builder.store(query.at(start), builder.loadVector(head.query(position).at(start), count).mul(scale)),
  );
  builder.for(0, valueDepth, lanes, (start) => builder.store(sums.at(start), constant('vf32', 0)));
  const [greatest, weight] = [leastScore, 0].map((start) => builder.variable(constant('f32', start)));

  builder.for(0, keys, blockKeys, (firstKey) => {
    const count = keys.sub(firstKey).atMost(blockKeys);
    builder.repeat(count, (key) =>
      builder.store(dots.at(key.mul(lanes)), partialDot(builder, query, head.key(firstKey.add(key)), depth)),
    );
    builder.for(0, count, lanes, (key) => {
      const score = sumEach(times(lanes, (lane) => builder.loadVector(dots.at(key.add(lane).mul(lanes)))));
      builder.store(
        scores.at(key),
        head.masks.reduce(
          (masked, { row, apply }) => apply(masked, builder.loadVector(row(position).at(firstKey.add(key)))),
          score,
        ),
      );
    });

    const before = greatest.get();
    const after = greatestOf(builder, scores, count, before);
    const factor = expOfNonPositive(before.sub(after));
    greatest.set(after);
    weight.set(
      weight
        .get()
        .mul(factor)
        .add(storeExponentials(builder, scores, scores, count, after)),
    );

    forEachGroup(builder, 0, valueDepth, 8, ({ start, copies }) => {
      const totals = times(copies, (copy) =>
        builder.variable(builder.loadVector(sums.at(start.add(copy * lanes))).mul(factor)),
      );
      builder.repeat(count, (key) => {
        const [share, row] = [builder.load(scores.at(key)).splat(), head.value(firstKey.add(key)).at(start)];
        for (const [copy, total] of totals.entries())
          total.set(builder.loadVector(row.at(copy * lanes)).fma(share, total.get()));
      });
      for (const [copy, total] of totals.entries()) builder.store(sums.at(start.add(copy * lanes)), total.get());
    });
  });

  const normalize = operands.normalizer(weight.get());
  forEachGroup(builder, 0, valueDepth, 1, (group) =>
    builder.store(
      head.result(position).at(group.start),
      normalize(builder.loadVector(sums.at(group.start))),
      countOf(group, 0),
    ),
  );
}

export function buildSingleAttention(builder: StepBuilder, operands: AttentionOperands): void {
  const { heads, queries, tiledQueries, keys, depth, valueDepth } = operands;
  const cost = keys.mul(2 * Math.ceil((depth + valueDepth) / builder.target.lanes) + 6).add(100);
  coordinateTasks(builder, [...heads, queries.sub(tiledQueries)], cost, (at, first, end) =>
    builder.for(first, end, 1, (query) => buildQuery(builder, operands, operands.head(at), tiledQueries.add(query))),
  );
}
