// Builds the loops of a fold: in order, or with several vectors of partial results where the order does not matter.
import { type BinaryOp, integerRange, isFloatKind, type ScalarKind } from '../../../core/index.ts';
import {
  constant,
  type FunctionBuilder,
  laneNumbers,
  reduceLanes,
  times,
  type Value,
  type Variable,
} from '../loop/index.ts';
import { sizeOf } from './cost.ts';
import type { Evaluator } from './evaluator.ts';
import type { Expression, Fold } from './expression.ts';
import { type LaneReduction, laneReduction } from './lanes.ts';
import { asLanes, binary, literalValue } from './operations.ts';
import { countOf, forEachGroup } from './vector-loop.ts';

/** Runs `body` inside the loops of the first `depth` counters, with what `hoisted` allows computed outside each. */
function loopOver(evaluator: Evaluator, fold: Fold, depth: number, hoisted: Expression, body: () => void): void {
  const { builder } = evaluator;
  const extents = fold.args.slice(2).map((extent) => evaluator.scalar(extent));
  const enter = (level: number): void => {
    if (level < fold.counters.length) evaluator.hoist(hoisted);
    if (level === depth) body();
    else
      builder.repeat(extents[level], (position) =>
        evaluator.with([[fold.counters[level], [position]]], () => enter(level + 1)),
      );
  };
  const runs = extents.map((extent) => extent.gt(0)).reduce((all, isPositive) => all.and(isPositive));
  builder.if(runs, () => evaluator.with([], () => enter(0)));
}

function foldInOrder(evaluator: Evaluator, fold: Fold): Value[] {
  const [start, step] = fold.args;
  const valuesOf = (node: Expression): readonly Value[] =>
    evaluator.isVarying(fold) ? evaluator.vectors(node) : evaluator.values(node);
  const totals = valuesOf(start).map((value) => evaluator.builder.variable(value));
  const current = (): Value[] => totals.map((total) => total.get());
  loopOver(evaluator, fold, fold.counters.length, step, () => {
    const next = evaluator.with([[fold.accumulator, current()]], () => valuesOf(step));
    for (const [copy, total] of totals.entries()) total.set(next[copy]);
  });
  return current();
}

/** The value that `op` leaves every other value unchanged with. */
function identityOf(op: BinaryOp, kind: ScalarKind): Value {
  if (kind === 'bool') return literalValue(kind, Number(op === 'mul' || op === 'min' || op === 'and'));
  if (op === 'min' || op === 'max') {
    const [low, high] = isFloatKind(kind) ? [-Infinity, Infinity] : integerRange(kind === 'index' ? 'int32' : kind);
    return literalValue(kind, op === 'min' ? high : low);
  }
  if (op === 'and') return literalValue(kind, kind.startsWith('u') ? integerRange(kind as 'uint8')[1] : -1);
  return literalValue(kind, op === 'mul' ? 1 : isFloatKind(kind) ? -0 : 0);
}

/**
 * Notices a NaN in one instruction per vector, so that a minimum or maximum can pass over it: a sum of squares is NaN
 * only if one of its terms is.
 */
class NaNWatch {
  readonly #sums: readonly Variable[];

  constructor(builder: FunctionBuilder, copies: number) {
    // Starting at 1 keeps the sums clear of subnormal numbers, which are slow.
    this.#sums = times(copies, () => builder.variable(constant('vf32', 1)));
  }

  see(vector: Value, copy: number): void {
    this.#sums[copy].set(vector.fma(vector, this.#sums[copy].get()));
  }

  hasSeenNaN(): Value {
    const total = this.#sums.map((sum) => sum.get()).reduce((left, right) => left.add(right));
    return total.ne(total).anyLane();
  }
}

function foldOnLanes(evaluator: Evaluator, fold: Fold, { op, term, use }: LaneReduction): Value {
  const { builder } = evaluator;
  const depth = fold.counters.length - 1;
  const [variable, extent] = [fold.counters[depth], evaluator.scalar(fold.args[2 + depth])];
  const kind = fold.kind === 'index' ? 'int32' : fold.kind;
  const isShort = (extent.known ?? Infinity) <= 4 * builder.target.lanes;
  const copies = use.diverges || isShort ? 1 : sizeOf(use.nodes) > 12 ? 2 : 4;
  const watch = kind === 'float32' && (op === 'min' || op === 'max') ? new NaNWatch(builder, copies) : undefined;
  const combine = (left: Value, right: Value): Value =>
    watch ? left[op === 'max' ? 'atLeast' : 'atMost'](right) : binary(builder, op, kind, left, right);
  const identity = asLanes(identityOf(op, fold.kind));
  const totals = times(copies, () => builder.variable(identity));
  loopOver(evaluator, fold, depth, term, () =>
    forEachGroup(builder, 0, extent, copies, (group) => {
      const terms = evaluator.withLanes({ ...group, variable, varying: use.varying }, () => evaluator.vectors(term));
      for (const [copy, value] of terms.entries()) {
        const count = countOf(group, copy);
        const counted = count ? laneNumbers.lt(count.to('i32')).select(value, identity) : value;
        totals[copy].set(combine(totals[copy].get(), counted));
        watch?.see(counted, copy);
      }
    }),
  );
  const vector = totals.map((total) => total.get()).reduce(combine);
  const total =
    kind === 'bool'
      ? reduceLanes(builder.target, vector.to('i32'), (left, right) => combine(left.ne(0), right.ne(0)).to('i32')).ne(0)
      : reduceLanes(builder.target, vector, combine);
  const start = evaluator.scalar(fold.args[0]);
  if (watch) return watch.hasSeenNaN().select(NaN, combine(start, total));
  return binary(builder, op, fold.kind, start, fold.kind === 'index' ? total.to('index') : total);
}

export function evaluateFold(evaluator: Evaluator, fold: Fold): Value[] {
  const reduction = evaluator.isVarying(fold) ? undefined : laneReduction(fold);
  return reduction ? [foldOnLanes(evaluator, fold, reduction)] : foldInOrder(evaluator, fold);
}
