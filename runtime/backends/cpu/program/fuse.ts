// Fusion: nests are inlined into the nests that read them, and what is left next to a kernel is taken into it.
// A concatenation is cut into one copy per part, which fuses like any other consumer, so its parts are written in place.

import { extractRepeatedFolds, splitOffBroadcast, tabulateRepeatedWork } from '../formula/compute-ahead.ts';
import { containsOp } from '../formula/expression.ts';
import type { Nest } from '../formula/nest.ts';
import type { ExpressionPool } from '../formula/pool.ts';
import { splitAtConditions } from '../formula/split.ts';
import { becomeEpilogue, becomeOperandView, becomeResultView, inlineProducer } from './fuse-kernels.ts';
import { inlineElementwise, inlineIfFaster } from './fuse-nests.ts';
import type { FusionContext } from './schedule.ts';
import { type NestUnit, nestUnit } from './units.ts';

/** Says whether it has replaced the unit. */
type Rule = (context: FusionContext, unit: NestUnit) => boolean;

function dropUnused({ schedule }: FusionContext, unit: NestUnit): boolean {
  const { dest, value } = unit.nest;
  if (schedule.isExternal(dest) || schedule.readersOf(dest).length > 0 || containsOp(value, 'check')) return false;
  schedule.replace(unit, []);
  return true;
}

function splitBy(split: (pool: ExpressionPool, nest: Nest) => Nest[]): Rule {
  return ({ pool, schedule }, unit) => {
    const parts = split(pool, unit.nest);
    if (parts.length > 1)
      schedule.replace(
        unit,
        parts.map((nest) => nestUnit(nest, unit.instructions)),
      );
    return parts.length > 1;
  };
}

/** A kernel that reads through row views never needs the copies of a broadcast, such as a mask of keys for each query. */
function exposeBroadcast(context: FusionContext, unit: NestUnit): boolean {
  const readers = context.schedule.readersOf(unit.nest.dest);
  return (
    readers.some((reader) => reader.kind === 'kernel' && reader.views.size > 0) &&
    splitBy(splitOffBroadcast)(context, unit)
  );
}

/** Elementwise chains come first, so that it is clear which of them are epilogues before anything else claims them. */
const passes: readonly (readonly Rule[])[] = [
  [dropUnused, inlineElementwise],
  [dropUnused, inlineIfFaster, splitBy(splitAtConditions)],
  [exposeBroadcast],
  [becomeOperandView, dropUnused, becomeEpilogue, becomeResultView, splitBy(extractRepeatedFolds)],
  [splitBy(tabulateRepeatedWork)],
];

export function fuse(context: FusionContext): void {
  for (const rules of passes) {
    context.schedule.backwards((unit) => unit.kind === 'nest' && rules.some((rule) => rule(context, unit)));
  }
  context.schedule.backwards((unit) => unit.kind === 'kernel' && inlineProducer(context, unit));
}
