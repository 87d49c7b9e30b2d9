// A planned program, loaded into a host.
import {
  type Bindings,
  evaluateDim,
  indexError,
  OpsmithError,
  problemError,
  Tensor,
  type TensorBuffer,
  type TensorData,
} from '../../../core/index.ts';
import { ArenaPlan } from '../../../ir/arena.ts';
import type { Executable, StepProfile } from '../../backend.ts';
import type { Allocation, Failure, Host, Program } from '../host/host.ts';
import { guardBytes } from '../host/layout.ts';
import { copyInput } from './copy-input.ts';
import { type Lender, type Lending, type Lent, planLoans } from './loans.ts';
import { Pacer, type RunPart } from './pacer.ts';
import type { Placement, ProgramLayout, ReferenceCall, Stage } from './plan.ts';
import { SteadyInputs } from './steady-inputs.ts';

/** What holds for as long as the shapes, and the host's memory, stay the same. */
interface Prepared {
  readonly bindings: Bindings;
  readonly arena: Uint8Array;
  readonly offsets: readonly number[];
  readonly inputs: readonly TensorData[];
  readonly outputs: readonly Tensor[];
  readonly lend: Lender | undefined;
}

/** An arena that has to grow takes this much more than it needs, since lengths tend to keep growing. */
const growthFactor = 1.25;

function tensorAt(
  { type, storage, byteOffset }: Placement,
  { bindings, arena, offsets }: Pick<Prepared, 'bindings' | 'arena' | 'offsets'>,
): Tensor {
  const [memory, start] = typeof storage === 'number' ? [arena, offsets[storage]] : [storage.data, 0];
  const offset = memory.byteOffset + start + evaluateDim(byteOffset, bindings);
  return Tensor.view(type.element, type.resolve(bindings), memory.buffer, offset);
}

export class CpuExecutable implements Executable {
  readonly #host: Pick<Host, 'allocate' | 'addressOf' | 'outputBuffer' | 'threads'>;
  readonly #program: Program;
  readonly #layout: ProgramLayout;
  readonly #arenaPlan: ArenaPlan;
  readonly #referenceStages: readonly Stage[];
  readonly #pacer: Pacer;
  readonly #steadyInputs: SteadyInputs;
  readonly #release: () => void;
  #arena: Allocation | undefined;
  #prepared: Prepared | undefined;
  /** Keeps the tensors alive that the table points at. */
  #lent: Lent | undefined;
  #isDisposed = false;

  /** @param release Called once, when the executable no longer needs the host. */
  constructor(
    host: Pick<Host, 'allocate' | 'addressOf' | 'outputBuffer' | 'threads'>,
    program: Program,
    layout: ProgramLayout,
    release: () => void,
  ) {
    this.#host = host;
    this.#program = program;
    this.#layout = layout;
    this.#release = release;
    this.#pacer = new Pacer(layout.stages, layout.places.length);
    this.#steadyInputs = new SteadyInputs(host);
    this.#arenaPlan = new ArenaPlan(layout.blocks);
    this.#referenceStages = layout.stages.filter((stage) => stage.reference);
  }

  run(inputs: readonly Tensor[], bindings: Bindings): Tensor[] {
    this.#setInputs(inputs, bindings, { inputs: true, outputs: true });
    let next = 0;
    for (const { firstStep, reference } of this.#referenceStages) {
      this.#runSteps(next, firstStep);
      this.#callReference(reference as ReferenceCall, bindings);
      next = firstStep;
    }
    this.#runSteps(next, this.#layout.places.length);
    return this.#takeOutputs(bindings);
  }

  isBrief(bindings: Bindings): boolean {
    return this.#pacer.admits(bindings);
  }

  *slices(inputs: readonly Tensor[], bindings: Bindings): Generator<void, Tensor[]> {
    // Between slices, the caller could change an input or give its memory away. A short run pauses only at its end.
    const isShort = this.#pacer.fitsOneSlice(bindings);
    this.#setInputs(inputs, bindings, { inputs: isShort, outputs: true });
    let owesTurn = false;
    for (const _pause of this.#runPaced(bindings)) {
      if (isShort) owesTurn = true;
      else yield;
    }
    const outputs = this.#takeOutputs(bindings);
    if (owesTurn) yield;
    return outputs;
  }

  profile(inputs: readonly Tensor[], bindings: Bindings): StepProfile[] {
    // The page faults of fresh outputs would count against the steps that write them.
    this.#setInputs(inputs, bindings, { inputs: true, outputs: false });
    const times = this.#layout.stages.map(({ firstStep, endStep, reference }) => {
      const start = performance.now();
      if (reference) this.#callReference(reference, bindings);
      else this.#runSteps(firstStep, endStep);
      return performance.now() - start;
    });
    this.#lent = undefined;
    return this.#layout.stages.map(({ name, ops, flops, bytes, reference }, position) => ({
      name,
      ops,
      milliseconds: times[position],
      flops: evaluateDim(flops, bindings),
      bytes: evaluateDim(bytes, bindings),
      compiled: reference === undefined,
    }));
  }

  state(): Tensor[] {
    if (this.#prepared === undefined || this.#arena === undefined) return [];
    const memory = { ...this.#prepared, arena: this.#arena.bytes().subarray(guardBytes) };
    return this.#layout.state.map((placement) => tensorAt(placement, memory).clone());
  }

  dispose(): void {
    if (this.#isDisposed) return;
    this.#isDisposed = true;
    this.#prepared = undefined;
    this.#arena?.free();
    this.#steadyInputs.dispose();
    this.#program.dispose();
    this.#release();
  }

  #setInputs(inputs: readonly Tensor[], bindings: Bindings, lending: Lending): void {
    this.#lent = this.#prepare(bindings).lend?.(inputs, lending);
    // Lending may have grown the memory.
    const { inputs: views } = this.#prepare(bindings);
    if (this.#lent) this.#program.setTable(this.#lent.table);
    for (let position = 0; position < inputs.length; position++) {
      if (!this.#lent?.inputs[position]) copyInput(views[position], inputs[position]);
    }
  }

  #takeOutputs(bindings: Bindings): Tensor[] {
    const lent = this.#lent?.outputs;
    this.#lent = undefined;
    return this.#prepare(bindings).outputs.map(
      (output, position) => lent?.[position] ?? new Tensor(output.element, output.data.slice(), output.dims.slice()),
    );
  }

  *#runPaced(bindings: Bindings): Generator<void, void> {
    const runPart: RunPart = (step, done, share) => this.#runPart(step, done, share, bindings);
    let next = 0;
    for (const { firstStep, reference } of this.#referenceStages) {
      yield* this.#pacer.run(next, firstStep, runPart, bindings);
      this.#callReference(reference as ReferenceCall, bindings);
      next = firstStep;
    }
    yield* this.#pacer.run(next, this.#layout.places.length, runPart, bindings);
  }

  #runSteps(first: number, end: number): void {
    if (first < end) this.#check(this.#program.run(first, end));
  }

  #runPart(step: number, done: number, share: number, bindings: Bindings): number {
    // The program may have been disposed since the last part.
    this.#prepare(bindings);
    const tasks = done === 0 && share >= 1 ? 0 : this.#program.taskCount(step);
    if (tasks === 0) {
      this.#runSteps(step, step + 1);
      return 1;
    }
    const { threads } = this.#host;
    const first = Math.round(done * tasks);
    const end = Math.min(first + Math.ceil((share * tasks) / threads) * threads, tasks);
    this.#check(this.#program.runTasks(step, first, end));
    return end / tasks;
  }

  #check(failure: Failure | undefined): void {
    if (failure === undefined) return;
    const { step, code, values } = failure;
    const [place, problem] = [this.#layout.places[step][code - 1], this.#layout.problems[step][code - 1]];
    throw problem ? problemError(place, problem, values) : indexError(place, values[0], Number(values[1]));
  }

  #callReference({ instruction, kernel, operands }: ReferenceCall, bindings: Bindings): void {
    kernel(instruction, {
      tensor: (buffer: TensorBuffer) => tensorAt(operands.get(buffer) as Placement, this.#prepare(bindings)),
      size: (size) => evaluateDim(size, bindings),
    });
  }

  #prepare(bindings: Bindings): Prepared {
    // When a WebAssembly memory that is not shared grows, its old views become empty.
    if (this.#prepared?.bindings === bindings && this.#prepared.arena.length > 0) return this.#prepared;
    if (this.#isDisposed) throw new OpsmithError('The program has been disposed, and cannot run.');
    const { offsets, bytes } = this.#arenaPlan.layout(bindings);
    const movedState = this.#movesState(offsets, bytes + 2 * guardBytes) ? this.state() : [];
    this.#prepared = undefined;
    const allocation = this.#arenaOf(bytes + 2 * guardBytes);
    const start = allocation.address + guardBytes;
    const blockAddress = (block: number): number => start + offsets[block];
    const table = this.#layout.table.map(
      ({ value, block }) => evaluateDim(value, bindings) + (block === undefined ? 0 : blockAddress(block)),
    );
    this.#program.setTable(table);
    const arena = allocation.bytes().subarray(guardBytes);
    const memory = { bindings, offsets, arena };
    for (const [position, { bytes }] of movedState.entries())
      tensorAt(this.#layout.state[position], memory).bytes.set(bytes);
    const inputs = this.#layout.inputs.map((input) => tensorAt(input, memory).data);
    const outputs = this.#layout.outputs.map((output) => tensorAt(output, memory));
    const lend = planLoans(this.#host, this.#steadyInputs, this.#layout, { inputs, outputs, table, blockAddress });
    // A loop may come here in each iteration, and spreading `memory` would take longer than all the rest.
    this.#prepared = { bindings, offsets, arena, inputs, outputs, lend };
    return this.#prepared;
  }

  #movesState(offsets: readonly number[], bytes: number): boolean {
    const moves = (block: number): boolean => offsets[block] !== this.#prepared?.offsets[block];
    return (this.#arena?.byteLength ?? 0) < bytes || this.#layout.state.some(({ storage }) => moves(storage as number));
  }

  #arenaOf(bytes: number): Allocation {
    if (this.#arena === undefined || this.#arena.byteLength < bytes) {
      const wanted = Math.max(bytes, Math.ceil((this.#arena?.byteLength ?? 0) * growthFactor));
      this.#arena?.free();
      this.#arena = undefined;
      this.#arena = this.#host.allocate(wanted);
    }
    return this.#arena;
  }
}
