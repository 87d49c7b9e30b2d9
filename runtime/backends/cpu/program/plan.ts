// Plans a program for a target: its steps, its constant data, its arena and its table. Nothing here needs a host.
import { settled } from '../../../core/deferred.ts';
import {
  bytesPerElement,
  type Dim,
  dim,
  type Instruction,
  type OpPack,
  type ReferenceKernel,
  storageKind,
  type Tensor,
  type TensorBuffer,
  type TensorType,
  total,
} from '../../../core/index.ts';
import type { ArenaBlock } from '../../../ir/arena.ts';
import type { IRFunction } from '../../../ir/function.ts';
import { bytesTouched, operationCount } from '../formula/cost.ts';
import type { Memory } from '../formula/expression.ts';
import { copyNest, type Nest } from '../formula/nest.ts';
import { nestStep, type PlacedStep } from '../formula/nest-step.ts';
import { memoryKindOf } from '../formula/operations.ts';
import { ExpressionPool } from '../formula/pool.ts';
import type { Argument, Step } from '../host/step.ts';
import type { FusedResult, StepContext } from '../kernels/compiled-kernel.ts';
import type { Target } from '../loop/index.ts';
import { buildEpilogue } from './epilogue.ts';
import { fuse } from './fuse.ts';
import { canOverwrite, overwritableInput } from './in-place.ts';
import { ProgramLinker, type TableSlot } from './linker.ts';
import { Regions } from './regions.ts';
import { Repeats } from './repeats.ts';
import { buildRows, isBroadcast, type RowView } from './row-view.ts';
import { Schedule } from './schedule.ts';
import { signatureOf } from './signature.ts';
import { type KernelUnit, type NestUnit, nestUnit, type ReferenceUnit, type Unit, unitsOf } from './units.ts';

/** Where a tensor lies during a run: in a block of the arena, or in a constant. */
export interface Placement {
  readonly type: TensorType;
  readonly storage: number | Tensor;
  readonly byteOffset: Dim;
}

/** An instruction that runs in JavaScript, between compiled steps. */
export interface ReferenceCall {
  readonly instruction: Instruction;
  readonly kernel: ReferenceKernel;
  readonly operands: ReadonlyMap<TensorBuffer, Placement>;
}

/** A fused group of instructions: the compiled steps from `firstStep` up to `endStep`, or else a reference call. */
export interface Stage {
  readonly name: string;
  readonly ops: readonly string[];
  readonly flops: Dim;
  readonly bytes: Dim;
  readonly firstStep: number;
  readonly endStep: number;
  readonly reference?: ReferenceCall;
}

/** All that a run needs apart from the code and the constant data. */
export interface ProgramLayout {
  readonly stages: readonly Stage[];
  /** For each step, the op behind each failure code, from 1 on. */
  readonly places: readonly (readonly string[])[];
  /** For each step, the `problemError` text for each failure code. None means a bad index. */
  readonly problems: readonly (readonly string[])[];
  readonly table: readonly TableSlot[];
  /** The arena must have `guardBytes` of readable memory on both sides. */
  readonly blocks: readonly ArenaBlock[];
  readonly inputs: readonly Placement[];
  readonly outputs: readonly Placement[];
  /** The blocks of inputs and outputs for which a run may use the caller's own memory. */
  readonly lendableBlocks: readonly number[];
  /** The last of the `inputs`, which a run leaves updated for the next. Each fills a block of its own. */
  readonly state: readonly Placement[];
}

export interface ProgramPlan {
  readonly steps: readonly Step[];
  readonly layout: ProgramLayout;
}

export interface PlanOptions {
  readonly target: Target;
  readonly threads: number;
  readonly pack: OpPack;
}

function flopsOf({ kernel, instructions, producer }: KernelUnit): Dim {
  return dim.add(kernel.flops?.(instructions[0]) ?? 0, producer ? flopsOf(producer) : 0);
}

class Planner {
  readonly #options: PlanOptions;
  readonly #pool = new ExpressionPool();
  readonly #regions = new Regions();
  readonly #linker = new ProgramLinker();
  readonly #repeats = new Repeats(this.#linker);
  readonly #steps: PlacedStep[] = [];
  readonly #writtenBlocks = new Set<number>();

  constructor(options: PlanOptions) {
    this.#options = options;
  }

  plan(fn: IRFunction): ProgramPlan {
    const { pack, target } = this.#options;
    const units = fn.instructions.flatMap((instruction) => unitsOf(instruction, this.#pool, this.#regions, pack));
    const external = [...fn.inputs, ...fn.outputs].map((buffer) => this.#regions.of(buffer).memory);
    const schedule = new Schedule(units, external);
    fuse({ target, pool: this.#pool, regions: this.#regions, schedule });

    const [current, next] = [fn.inputs, fn.outputs].map((buffers) => buffers.slice(buffers.length - fn.stateCount));
    // State comes first, where other sizes do not move it.
    const state = current.map((buffer) => this.#placement(buffer));
    const inputs = fn.inputs.map((buffer) => this.#placement(buffer));
    const copies = current.flatMap((buffer, position) => this.#carry(schedule, next[position], buffer));
    const stages = schedule.units.map((unit) => {
      const overwritten = overwritableInput(schedule, unit);
      if (overwritten && !unit.writes[0].isWeight) this.#linker.inherit(unit.writes[0], overwritten);
      return this.#stage(unit);
    });
    stages.push(...copies.map((unit) => this.#stage(unit)));
    const outputs = fn.outputs.slice(0, fn.outputs.length - fn.stateCount).map((buffer) => this.#placement(buffer));
    for (const buffer of current) this.#placement(buffer);
    const lendableBlocks = this.#lendableBlocks(stages, inputs.slice(0, inputs.length - fn.stateCount), outputs);
    const { table, blocks } = this.#linker;
    const places = this.#steps.map((placed) => placed.places);
    const problems = this.#steps.map((placed) => placed.problems ?? []);
    return {
      steps: this.#steps.map(({ step }) => step),
      layout: { stages, places, problems, table, blocks, inputs, outputs, lendableBlocks, state },
    };
  }

  /** Has `next` computed straight into `current` where nothing is lost by that, and otherwise gives a last copy. */
  #carry(schedule: Schedule, next: TensorBuffer, current: TensorBuffer): Unit[] {
    const [from, to] = [next, current].map((buffer) => this.#regions.of(buffer));
    const [writer] = schedule.writersOf(from.memory);
    if (writer === undefined) return [];
    if (!canOverwrite(schedule, writer, to.memory))
      return [nestUnit(copyNest(this.#pool, to.memory, from), writer.instructions.slice(-1))];
    this.#linker.inherit(from.memory, to.memory);
    return [];
  }

  #placement(buffer: TensorBuffer): Placement {
    const { memory, byteOffset } = this.#regions.of(buffer);
    return {
      type: buffer.type,
      storage: memory.constant ? settled(memory.constant) : this.#linker.use(memory),
      byteOffset,
    };
  }

  /** Inputs that are only read, and outputs that are nothing else, unless JavaScript needs them in the arena. */
  #lendableBlocks(stages: readonly Stage[], inputs: readonly Placement[], outputs: readonly Placement[]): number[] {
    if (stages.some((stage) => stage.reference)) return [];
    const blocks = [...inputs, ...outputs].map(({ storage }) => storage as number);
    const isAlone = (block: number): boolean => blocks.indexOf(block) === blocks.lastIndexOf(block);
    return blocks.filter(
      (block, position) => isAlone(block) && this.#writtenBlocks.has(block) === position >= inputs.length,
    );
  }

  #stage(unit: Unit): Stage {
    this.#linker.time++;
    for (const memory of unit.writes) if (memory.isWeight) this.#writtenBlocks.add(this.#linker.use(memory));
    const firstStep = this.#steps.length;
    const [main] = unit.instructions;
    const steps = unit.kind === 'reference' ? [] : this.#stepsOf(unit);
    this.#steps.push(...steps);
    const flops = unit.kind === 'nest' ? operationCount(unit.nest.value) : unit.kind === 'kernel' ? flopsOf(unit) : 0;
    const bytesOf = (memory: Memory): Dim =>
      unit.kind === 'nest' ? bytesTouched(unit.nest.value, memory) : memory.bytes;
    return {
      name: main.place,
      ops: unit.instructions.map((instruction) => instruction.kind),
      flops,
      bytes: total([...new Set([...unit.reads, ...unit.writes])].map(bytesOf)),
      firstStep,
      endStep: this.#steps.length,
      reference: unit.kind === 'reference' ? this.#referenceCall(unit) : undefined,
    };
  }

  #stepsOf(unit: NestUnit | KernelUnit): readonly PlacedStep[] {
    const build = (): PlacedStep[] => (unit.kind === 'nest' ? [this.#nestStep(unit.nest)] : this.#kernelSteps(unit));
    if (unit.kind === 'kernel' && (!unit.kernel.isRepeatable || unit.producer)) return build();
    return this.#repeats.stepsOf(signatureOf(unit, this.#regions), build);
  }

  #nestStep(nest: Nest): PlacedStep {
    return nestStep(this.#options.target, this.#linker, nest);
  }

  #kernelSteps(unit: KernelUnit): PlacedStep[] {
    const [instruction] = unit.instructions;
    const copies: PlacedStep[] = [];
    const steps = unit.kernel.steps(instruction, this.#context(unit, copies));
    const { problems } = unit.kernel;
    const places = problems?.map(() => instruction.place) ?? [instruction.place];
    return [...copies, ...steps.map((step) => ({ step, places, problems }))];
  }

  #referenceCall({ instructions: [instruction], kernel }: ReferenceUnit): ReferenceCall {
    const operands = new Map(instruction.operandEntries().map(([, buffer]) => [buffer, this.#placement(buffer)]));
    return { instruction, kernel, operands };
  }

  /** Adds to `copies` any step that has to come first. */
  #address(buffer: TensorBuffer, copies: PlacedStep[]): Argument {
    const region = this.#regions.of(buffer);
    if (!region.memory.constant || typeof region.byteOffset === 'number')
      return this.#linker.address(region.memory, region.byteOffset);
    // The address of constant data cannot depend on a symbol, so such a view is copied to the arena first.
    const copy: Memory = { bytes: buffer.type.byteSize };
    copies.push(this.#nestStep(copyNest(this.#pool, copy, region)));
    return this.#linker.address(copy);
  }

  #epilogue({ epilogue }: KernelUnit): Pick<FusedResult, 'epilogueCost' | 'epilogue'> {
    if (epilogue === undefined) return { epilogueCost: 0, epilogue: () => (sums) => [...sums] };
    return { epilogueCost: epilogue.cost, epilogue: (builder) => buildEpilogue(builder, this.#linker, epilogue) };
  }

  #result(unit: KernelUnit): FusedResult {
    const { instructions, kernel, epilogue } = unit;
    const linker = this.#linker;
    if (epilogue === undefined) {
      const buffer = kernel.fusibleResult?.(instructions[0]) as TensorBuffer;
      const rowStride = linker.size(buffer.dims.at(-1) ?? 1);
      const element = memoryKindOf[storageKind(buffer.type.kind)];
      return { address: this.#address(buffer, []), element, rowStride, ...this.#epilogue(unit) };
    }
    return {
      address: linker.address(epilogue.dest, dim.mul(epilogue.start, bytesPerElement(epilogue.kind))),
      element: memoryKindOf[epilogue.kind],
      rowStride: linker.size(epilogue.rowStride),
      ...this.#epilogue(unit),
    };
  }

  #context(unit: KernelUnit, copies: PlacedStep[]): StepContext {
    return {
      target: this.#options.target,
      threads: this.#options.threads,
      producer: unit.producer && { instruction: unit.producer.instructions[0], ...this.#epilogue(unit.producer) },
      address: (buffer) => this.#address(buffer, copies),
      size: (size) => this.#linker.size(size),
      constant: (buffer) => this.#regions.constant(buffer),
      temporary: (bytes) => this.#linker.arenaAddress({ bytes }),
      result: () => this.#result(unit),
      rows: (builder, buffer) => buildRows(builder, this.#linker, unit.views.get(buffer) as RowView),
      isBroadcast: (buffer, axis) => isBroadcast(unit.views.get(buffer) as RowView, axis),
    };
  }
}

export function planProgram(fn: IRFunction, options: PlanOptions): ProgramPlan {
  return new Planner(options).plan(fn);
}
