// What a hand-written compiled kernel is, and what it may ask of the program that it becomes part of.
import type { Dim, Instruction, Tensor, TensorBuffer } from '../../../core/index.ts';
import type { Argument, Step, StepBuilder, TableEntry } from '../host/step.ts';
import type { MemoryKind, Operand, Pointer, Target, Value } from '../loop/index.ts';

/**
 * Turns a kernel's own results into what is stored. `sums` are consecutive whole vectors of one row, from `column` on.
 * With `count`, the last vector has only that many lanes that matter (at least one).
 */
export type Epilogue = (sums: readonly Value[], row: Operand, column: Operand, count?: Operand) => Value[];

/** Where a kernel's fusible result goes, seen as rows of its last axis. */
export interface FusedResult {
  /** The first element. No input of the kernel overlaps the result, but its epilogue may read what it replaces. */
  readonly address: Argument;
  /** What the epilogue gives, which need not be the kind of the kernel's own result. */
  readonly element: MemoryKind;
  /** Elements from one row to the next: more than a row's length where the result is part of a concatenation. */
  readonly rowStride: number | TableEntry;
  /** Roughly how many instructions the epilogue takes per vector; 0 if there is nothing to do. */
  readonly epilogueCost: number;
  /** Call it once per step. Every element must pass through the epilogue exactly once. */
  epilogue(builder: StepBuilder): Epilogue;
}

/** Finds the first element of a row, from all coordinates but the last. A row's elements are consecutive. */
export type Rows = (at: readonly Operand[]) => Pointer;

/** An instruction whose result a kernel computes for itself, piece by piece, and what was fused onto that result. */
export interface InlinedProducer extends Pick<FusedResult, 'epilogueCost' | 'epilogue'> {
  readonly instruction: Instruction;
}

export interface StepContext {
  readonly target: Target;
  readonly threads: number;
  /** Set if `inlinedOperand` was taken up. That operand is then not in memory. */
  readonly producer?: InlinedProducer;
  /** For `StepBuilder.pointer`. A constant that is asked for here is stored as it is. */
  address(buffer: TensorBuffer): Argument;
  /** For `StepBuilder.size` and `StepBuilder.argument`. */
  size(dim: Dim): number | TableEntry;
  /**
   * The contents of a constant or of a view of one, the same object each time, to pack as `ConstantData`.
   * Undefined for anything else.
   */
  constant(buffer: TensorBuffer): Tensor | undefined;
  /** Memory in the arena that lasts for this instruction's steps, and that all threads share. */
  temporary(bytes: Dim): TableEntry;
  /** Only for a kernel with a `fusibleResult`, which it must write through this and not through `address`. */
  result(): FusedResult;
  /** The only way to reach one of the kernel's `rowOperands`. Call it once per operand and step. */
  rows(builder: StepBuilder, buffer: TensorBuffer): Rows;
  /** Whether one of the `rowOperands` has the same rows all along an axis. */
  isBroadcast(buffer: TensorBuffer, axis: number): boolean;
}

export interface CompiledKernel<I extends Instruction = Instruction> {
  /** Whether the kernel handles this instruction; by default it does. If not, its formula or reference kernel runs. */
  accepts?(instruction: I): boolean;
  /** The result, of 32 bits or fewer, into which elementwise consumers may be fused. */
  fusibleResult?(instruction: I): TensorBuffer;
  /**
   * Inputs and results that the kernel goes through row by row. Transposes, slices, broadcasts and concatenations
   * next to them, if they keep the last axis contiguous, are then folded into the rows' addresses.
   */
  rowOperands?(instruction: I): TensorBuffer[];
  /**
   * Set it if the steps depend on members and types alone, and on the contents of constants only through data that has
   * `madeFrom`. They are then built once for all instructions that are alike, which shortens loading.
   */
  readonly isRepeatable?: boolean;
  /** A float32 operand that the kernel would rather compute than read, should it be the result of `producer`. */
  inlinedOperand?(
    instruction: I,
    producer: Instruction,
    context: Pick<StepContext, 'target' | 'constant'>,
  ): TensorBuffer | undefined;
  /** Floating-point or integer operations of one run, for the profile. */
  flops?(instruction: I): Dim;
  /** What `StepBuilder.fail` reports for the codes from 1 on, as `problemError` takes it, if not a bad index. */
  readonly problems?: readonly string[];
  /** The steps run in order. One that calls `StepBuilder.fail(1, index, size)` reports an index out of range. */
  steps(instruction: I, context: StepContext): Step[];
}

/** By instruction kind. Of several kernels for one kind, the first that accepts an instruction is used. */
export type CompiledKernels = Readonly<Record<string, CompiledKernel<never>>>;
