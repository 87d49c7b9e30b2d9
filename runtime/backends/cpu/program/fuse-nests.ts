// Inlines a nest into the nests that read its result.
import { estimateDim, sameDim } from '../../../core/index.ts';
import { costOf } from '../formula/cost.ts';
import { containsOp, type Load, loadsOf, type Memory } from '../formula/expression.ts';
import { laneUse } from '../formula/lanes.ts';
import { axesAt, extentOf, iterationsOf, type Nest, positionOf } from '../formula/nest.ts';
import { normalize } from '../formula/normalize.ts';
import type { ExpressionPool } from '../formula/pool.ts';
import { splitAtConditions } from '../formula/split.ts';
import { estimatedTime } from '../formula/time.ts';
import { kernelBefore } from './fuse-kernels.ts';
import { canBeRecomputed, type FusionContext } from './schedule.ts';
import { instructionsOf, type NestUnit, nestUnit, type Unit } from './units.ts';

/** These limits keep kernels small, and fusion linear in the number of units. */
const [largestFormula, mostConsumers] = [120, 6];

/** In instructions for each result. */
const longestInlinedReduction = 64;

/** Whether a nest is plain arithmetic on contiguous or broadcast loads. */
function isStreaming({ axes, value }: Nest): boolean {
  const use = axes.length > 0 ? laneUse(value, axes[axes.length - 1]) : undefined;
  if (use === undefined || use.diverges || use.scatteredLoads.length > 0) return false;
  return !containsOp(value, 'fold') && !containsOp(value, 'check');
}

function hasShortRows({ target }: FusionContext, { axes }: Nest): boolean {
  return estimateDim(extentOf(axes[axes.length - 1])) < target.lanes;
}

function loadsFrom(nest: Nest, memory: Memory): Load[] {
  return loadsOf(nest.value).filter((load) => load.memory === memory);
}

/** All readers of a nest's result, if it could be computed inside them instead; otherwise none. */
function consumersOf(context: FusionContext, producer: NestUnit): NestUnit[] {
  const { dest, value } = producer.nest;
  const readers = context.schedule.readersOf(dest);
  if (readers.length > mostConsumers || !canBeRecomputed(context, producer)) return [];
  const canTake = (reader: Unit): reader is NestUnit => {
    if (reader.kind !== 'nest' || reader.size > largestFormula) return false;
    const loads = loadsFrom(reader.nest, dest);
    // Two copies of a fold would share their variables.
    if (loads.some((load) => load.kind !== value.kind) || (loads.length > 1 && containsOp(value, 'fold'))) return false;
    return reader.size + loads.length * producer.size <= largestFormula;
  };
  return readers.every(canTake) ? readers : [];
}

function inlined(pool: ExpressionPool, producer: Nest, consumer: Nest): Nest {
  const value = pool.rewrite(consumer.value, (node) =>
    node.op === 'load' && node.memory === producer.dest
      ? pool.substitute(producer.value, axesAt(pool, producer.axes, node.args[0]))
      : undefined,
  );
  return normalize(pool, { ...consumer, value });
}

/** Inlines plain arithmetic into its only consumer, where that reads each element once and in order. */
export function inlineElementwise(context: FusionContext, producer: NestUnit): boolean {
  const { pool, schedule } = context;
  const [consumer, other] = consumersOf(context, producer);
  if (consumer === undefined || other !== undefined) return false;
  const [from, into] = [producer.nest, consumer.nest];
  const position = positionOf(pool, into.axes);
  const isPointwise =
    sameDim(iterationsOf(from.axes), iterationsOf(into.axes)) &&
    loadsFrom(into, from.dest).every((load) => load.args[0] === position);
  if (!isPointwise || !isStreaming(from) || !isStreaming(into)) return false;
  const fused = inlined(pool, from, into);
  if (!isStreaming(fused) || (hasShortRows(context, fused) && !hasShortRows(context, into))) return false;
  schedule.replace(consumer, [nestUnit(fused, instructionsOf(producer, consumer))]);
  schedule.replace(producer, []);
  return true;
}

/** Inlining one into another fold would save little, and leave threads fewer results to share. */
function isLongReduction({ axes, value }: Nest): boolean {
  const cost = costOf(value, (node) => node.free.has(axes[axes.length - 1]));
  return containsOp(value, 'fold') && estimateDim(cost) >= longestInlinedReduction;
}

function isReadInFold(nest: Nest, memory: Memory): boolean {
  return loadsFrom(nest, memory).some((load) => [...load.free].some((variable) => !nest.axes.includes(variable)));
}

export function inlineIfFaster(context: FusionContext, producer: NestUnit): boolean {
  const { pool, schedule, target } = context;
  const consumers = consumersOf(context, producer);
  if (consumers.length === 0) return false;
  if (isLongReduction(producer.nest) && consumers.some(({ nest }) => isReadInFold(nest, producer.nest.dest)))
    return false;
  const parts = splitAtConditions(pool, producer.nest);
  if (parts.length > 1 && consumers.some((consumer) => containsOp(consumer.nest.value, 'fold'))) return false;
  const fused = consumers.map((consumer) => splitAtConditions(pool, inlined(pool, producer.nest, consumer.nest)));

  // An epilogue is nearly free, so nothing may spoil one.
  const isEpilogue = (unit: NestUnit): boolean => kernelBefore(context, unit.nest, [unit]) !== undefined;
  const spoils = (consumer: NestUnit, [nest, other]: readonly Nest[]): boolean =>
    (isEpilogue(producer) || isEpilogue(consumer)) &&
    (other !== undefined || kernelBefore(context, nest, [producer, consumer]) === undefined);
  if (consumers.length > 1 && isEpilogue(producer)) return false;
  if (consumers.some((consumer, position) => spoils(consumer, fused[position]))) return false;

  const timeOf = (nests: readonly Nest[]): number =>
    nests.reduce((total, nest) => total + estimatedTime(target, nest), 0);
  if (timeOf(fused.flat()) > timeOf([...parts, ...consumers.map((consumer) => consumer.nest)])) return false;
  for (const [position, consumer] of consumers.entries()) {
    schedule.replace(
      consumer,
      fused[position].map((nest) => nestUnit(nest, instructionsOf(producer, consumer))),
    );
  }
  schedule.replace(producer, []);
  return true;
}
