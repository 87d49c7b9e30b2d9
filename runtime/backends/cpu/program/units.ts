// Units are what fusion works on: a function's instructions as nests, compiled kernels and reference kernels.
import {
  dim,
  type Instruction,
  type OpPack,
  OpsmithError,
  type ReferenceKernel,
  type TensorBuffer,
} from '../../../core/index.ts';
import { isExecuted } from '../../../ir/buffers.ts';
import { type Memory, nodesOf } from '../formula/expression.ts';
import { elementBytes, iterationsOf, type Nest, nestOf, positionOf, readsInStep } from '../formula/nest.ts';
import { normalize } from '../formula/normalize.ts';
import type { ExpressionPool } from '../formula/pool.ts';
import type { CompiledKernel } from '../kernels/compiled-kernel.ts';
import { kernelFamilies } from '../kernels/index.ts';
import type { FusedEpilogue } from './epilogue.ts';
import type { Regions } from './regions.ts';
import { plainView, type RowView } from './row-view.ts';

interface UnitOf<Kind extends string> {
  readonly kind: Kind;
  /** All that the unit computes. */
  readonly instructions: readonly Instruction[];
  readonly reads: readonly Memory[];
  readonly writes: readonly Memory[];
}

export interface NestUnit extends UnitOf<'nest'> {
  readonly nest: Nest;
  /** The number of nodes in its formula. */
  readonly size: number;
}

/** Its first instruction is the kernel's, and any others are in the epilogue or the producer. */
export interface KernelUnit extends UnitOf<'kernel'> {
  readonly kernel: CompiledKernel;
  readonly epilogue?: FusedEpilogue;
  /** What only the epilogue reads, and only at the place that it then writes, such as a residual. */
  readonly readInStep?: readonly Memory[];
  /** The kernel whose result this one computes for itself. */
  readonly producer?: KernelUnit;
  readonly views: ReadonlyMap<TensorBuffer, RowView>;
}

export interface ReferenceUnit extends UnitOf<'reference'> {
  readonly kernel: ReferenceKernel;
}

export type Unit = NestUnit | KernelUnit | ReferenceUnit;

export function nestUnit(nest: Nest, instructions: readonly Instruction[]): NestUnit {
  const nodes = nodesOf([nest.value]);
  const reads = [...new Set(nodes.flatMap((node) => (node.op === 'load' ? node.memory : [])))];
  return { kind: 'nest', nest, size: nodes.length, instructions, reads, writes: [nest.dest] };
}

export function instructionsOf(first: Unit, second: Unit): Instruction[] {
  return [...new Set([...first.instructions, ...second.instructions])];
}

/** A nest that reads other elements of the memory that it writes goes through a temporary. */
function withoutOverlap(pool: ExpressionPool, nest: Nest): Nest[] {
  const { axes, dest, offset, value } = nest;
  if (readsInStep(nest, dest)) return [nest];
  const temporary: Memory = { bytes: dim.mul(iterationsOf(axes), elementBytes(value)) };
  const position = positionOf(pool, axes);
  return [
    { axes, dest: temporary, offset: position, value },
    { axes, dest, offset, value: pool.load(temporary, value.kind as 'float32', position) },
  ];
}

function compiledKernelFor(instruction: Instruction): CompiledKernel | undefined {
  const kernels = kernelFamilies.map((family) => family[instruction.kind] as CompiledKernel | undefined);
  return kernels.find((kernel) => kernel !== undefined && (kernel.accepts?.(instruction) ?? true));
}

export function unitsOf(instruction: Instruction, pool: ExpressionPool, regions: Regions, pack: OpPack): Unit[] {
  if (!isExecuted(instruction)) return [];
  const [reads, writes] = [instruction.reads, instruction.writes].map((buffers) =>
    buffers.map((buffer) => regions.of(buffer).memory),
  );
  const whole = { instructions: [instruction], reads, writes };
  const compiled = compiledKernelFor(instruction);
  if (compiled) {
    const views = compiled
      .rowOperands?.(instruction)
      .map((buffer) => [buffer, plainView(pool, buffer, regions.of(buffer))] as const);
    return [{ kind: 'kernel', kernel: compiled, views: new Map(views), ...whole }];
  }
  const assignments = instruction.assignments();
  if (assignments) {
    return assignments
      .filter(({ dest }) => dest.type.size !== 0)
      .flatMap((assignment) =>
        withoutOverlap(
          pool,
          nestOf(pool, assignment, instruction.place, (buffer) => regions.of(buffer)),
        ),
      )
      .map((nest) => nestUnit(normalize(pool, nest), [instruction]));
  }
  const reference = pack.kernels[instruction.kind] as ReferenceKernel | undefined;
  if (reference === undefined)
    throw new OpsmithError(`${instruction.place}: the op has neither a formula nor a kernel.`);
  return [{ kind: 'reference', kernel: reference, ...whole }];
}
