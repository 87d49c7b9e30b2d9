// Finds the units that can write their result over an input, which halves the memory that passes through the caches.
import { sameDim } from '../../../core/index.ts';
import type { Memory } from '../formula/expression.ts';
import { readsInStep } from '../formula/nest.ts';
import type { Schedule } from './schedule.ts';
import type { Unit } from './units.ts';

/** Whether the unit reads each element of `memory` only to make the one that would replace it. */
function consumesInStep(unit: Unit, memory: Memory): boolean {
  // A plain copy may become a block copy, whose ranges must not overlap.
  if (unit.kind === 'nest') return unit.nest.value.op !== 'load' && readsInStep(unit.nest, memory);
  return unit.kind === 'kernel' && unit.readInStep?.includes(memory) === true;
}

/** Whether nothing needs `memory` after this unit, which can write its one result there. */
export function canOverwrite(schedule: Schedule, unit: Unit, memory: Memory): boolean {
  const [dest] = unit.writes;
  return (
    consumesInStep(unit, memory) &&
    schedule.writersOf(dest).length === 1 &&
    sameDim(memory.bytes, dest.bytes) &&
    schedule.readersOf(memory).every((reader) => reader === unit || schedule.isBefore(reader, unit))
  );
}

/** A temporary that the unit reads and may overwrite. */
export function overwritableInput(schedule: Schedule, unit: Unit): Memory | undefined {
  return unit.reads.find((memory) => schedule.producerOf(memory) !== undefined && canOverwrite(schedule, unit, memory));
}
