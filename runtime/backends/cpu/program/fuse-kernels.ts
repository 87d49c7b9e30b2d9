// Takes a nest into a hand-written kernel next to it: as its epilogue, or as a view of one of its operands.
import { sameDim, sameShape } from '../../../core/index.ts';
import { loadsOf, type Memory } from '../formula/expression.ts';
import { type Nest, readsInStep } from '../formula/nest.ts';
import { asEpilogue, type FusedEpilogue } from './epilogue.ts';
import { viewAfter, viewBefore } from './row-view.ts';
import { canBeRecomputed, type FusionContext } from './schedule.ts';
import { instructionsOf, type KernelUnit, type NestUnit, type Unit } from './units.ts';

/** The kernel that writes `result` and nothing else, if only `readers` read it and it could run in their place. */
function movableKernel({ schedule }: FusionContext, result: Memory, readers: readonly Unit[]): KernelUnit | undefined {
  const producer = result.constant ? undefined : schedule.producerOf(result);
  if (producer?.kind !== 'kernel' || producer.epilogue || producer.writes.length > 1) return undefined;
  const isPrivate = schedule.readersOf(result).every((reader) => readers.includes(reader));
  return isPrivate && schedule.canPostpone(producer) ? producer : undefined;
}

interface EpilogueMatch {
  readonly unit: KernelUnit;
  readonly epilogue: FusedEpilogue;
}

/** The latest kernel of which `nest` could be the epilogue, if it were to stand for the units `replaced`. */
export function kernelBefore(context: FusionContext, nest: Nest, replaced: readonly Unit[]): EpilogueMatch | undefined {
  let best: EpilogueMatch | undefined;
  for (const result of new Set(loadsOf(nest.value).map((load) => load.memory))) {
    const unit = movableKernel(context, result, replaced);
    const buffer = unit?.kernel.fusibleResult?.(unit.instructions[0]);
    if (unit === undefined || buffer === undefined || !sameDim(buffer.type.byteSize, result.bytes)) continue;
    if (best && context.schedule.isBefore(unit, best.unit)) continue;
    const epilogue = asEpilogue(context.pool, nest, result, buffer.type);
    if (epilogue) best = { unit, epilogue };
  }
  return best;
}

/** Moves a kernel to where the nest that reads its result is, and replaces both. */
function absorbConsumer(
  { schedule }: FusionContext,
  kernel: KernelUnit,
  consumer: NestUnit,
  changes: Partial<KernelUnit>,
): void {
  const reads = [...kernel.reads, ...consumer.reads.filter((memory) => memory !== kernel.writes[0])];
  const instructions = instructionsOf(kernel, consumer);
  schedule.replace(consumer, [{ ...kernel, ...changes, instructions, reads, writes: consumer.writes }]);
  schedule.replace(kernel, []);
}

export function becomeEpilogue(context: FusionContext, consumer: NestUnit): boolean {
  const match = kernelBefore(context, consumer.nest, [consumer]);
  if (match === undefined) return false;
  const { unit, epilogue } = match;
  const isOwn = (memory: Memory): boolean => unit.reads.includes(memory) || unit.writes.includes(memory);
  const readInStep = consumer.reads.filter((memory) => !isOwn(memory) && readsInStep(consumer.nest, memory));
  absorbConsumer(context, unit, consumer, { epilogue, readInStep });
  return true;
}

export function becomeResultView(context: FusionContext, consumer: NestUnit): boolean {
  const kernel = consumer.reads.length === 1 ? movableKernel(context, consumer.reads[0], [consumer]) : undefined;
  for (const [buffer, view] of kernel?.views ?? []) {
    const moved = viewAfter(context.pool, view, consumer.nest);
    if (kernel === undefined || moved === undefined) continue;
    absorbConsumer(context, kernel, consumer, { views: new Map(kernel.views).set(buffer, moved) });
    return true;
  }
  return false;
}

/** Lets kernels read past a nest that only moves elements. The nest itself stays, for any other readers. */
export function becomeOperandView(context: FusionContext, producer: NestUnit): false {
  const { pool, regions, schedule } = context;
  const { dest } = producer.nest;
  for (const reader of schedule.readersOf(dest)) {
    if (reader.kind !== 'kernel' || reader.views.size === 0 || reader.epilogue || !canBeRecomputed(context, producer))
      continue;
    const views = new Map(
      [...reader.views].map(([buffer, view]) => [
        buffer,
        (view.memory === dest && viewBefore(pool, view, producer.nest)) || view,
      ]),
    );
    if ([...views].every(([buffer, view]) => view === reader.views.get(buffer))) continue;
    const reads = reader.instructions[0].reads.map((buffer) => (views.get(buffer) ?? regions.of(buffer)).memory);
    schedule.replace(reader, [{ ...reader, views, reads, instructions: instructionsOf(reader, producer) }]);
  }
  return false;
}

/** Lets a kernel take over the one before it, if it asks to. Epilogues must have been settled. */
export function inlineProducer({ target, regions, schedule }: FusionContext, consumer: KernelUnit): void {
  const [instruction] = consumer.instructions;
  const context = { target, constant: regions.constant.bind(regions) };
  for (const memory of consumer.kernel.inlinedOperand ? consumer.reads : []) {
    const producer = memory.constant ? undefined : schedule.producerOf(memory);
    if (producer?.kind !== 'kernel' || producer.producer || !schedule.canPostpone(producer)) continue;
    const operand = consumer.kernel.inlinedOperand?.(instruction, producer.instructions[0], context);
    const result = producer.kernel.fusibleResult?.(producer.instructions[0]);
    if (operand === undefined || result === undefined || regions.of(operand).memory !== memory) continue;
    const isWhole = sameShape(operand.dims, result.dims) && sameDim(operand.type.byteSize, memory.bytes);
    const isReadElsewhere =
      schedule.readersOf(memory).length > 1 ||
      instruction.reads.filter((buffer) => regions.of(buffer).memory === memory).length > 1 ||
      (consumer.epilogue && loadsOf(consumer.epilogue.value).some((load) => load.memory === memory));
    if (!isWhole || isReadElsewhere || (producer.epilogue && producer.epilogue.kind !== 'float32')) continue;
    const reads = [...consumer.reads.filter((read) => read !== memory), ...producer.reads];
    const readInStep = consumer.readInStep?.filter((read) => !producer.reads.includes(read));
    schedule.replace(consumer, [
      { ...consumer, producer, reads, readInStep, instructions: instructionsOf(consumer, producer) },
    ]);
    schedule.replace(producer, []);
    return;
  }
}
