// Runs one instruction in plain TypeScript: its hand-written kernel if it has one, and otherwise its formulas.
import {
  type Assignment,
  encodeHalf,
  type Instruction,
  isHalfKind,
  type KernelContext,
  type OpPack,
  OpsmithError,
  type ReferenceKernel,
  type TensorBuffer,
  type TensorData,
} from '../../core/index.ts';
import { strideOf } from './affine.ts';
import { Evaluator } from './evaluator.ts';

/** Copies the block of shape `dims` that starts at `from` in `source`. Returns the position after it in `dest`. */
function copyStrided(
  dest: TensorData,
  to: number,
  source: TensorData,
  from: number,
  dims: readonly number[],
  strides: readonly number[],
  axis: number,
): number {
  const [size, stride] = [dims[axis] ?? 1, strides[axis] ?? 0];
  let next = to;
  if (axis < dims.length - 1) {
    for (let step = 0; step < size; step++)
      next = copyStrided(dest, next, source, from + step * stride, dims, strides, axis + 1);
  } else {
    for (let step = 0; step < size; step++) dest[next++] = source[from + step * stride];
  }
  return next;
}

const ELEMENTS_PER_PART = 256;

function* assignInParts(assignment: Assignment<TensorBuffer>, context: KernelContext, place: string): Generator<void> {
  const { at, value } = assignment;
  const { data, dims, kind } = context.tensor(assignment.dest);
  if (data.length === 0) return;
  const evaluator = new Evaluator(assignment, context, place);
  const cells = at.map((coordinate) => evaluator.cell(coordinate));

  // Constant folding transposes and slices whole weight tensors, so plain moves get a loop of their own.
  const strides = value.op === 'load' ? at.map((coordinate) => strideOf(value, coordinate, context)) : [undefined];
  if (value.op === 'load' && strides.every((stride) => stride !== undefined)) {
    copyStrided(
      data,
      0,
      context.tensor(value.source as TensorBuffer).data,
      evaluator.compileOffset(value)(),
      dims,
      strides,
      0,
    );
    return;
  }
  const evaluate = evaluator.compile(value);
  for (let position = 0; position < data.length; ) {
    evaluator.tick();
    data[position++] = isHalfKind(kind) ? encodeHalf(kind, evaluate() as number) : evaluate();
    for (let axis = dims.length - 1; axis >= 0 && ++cells[axis].value === dims[axis]; axis--) cells[axis].value = 0;
    if (position % ELEMENTS_PER_PART === 0) yield;
  }
}

/** Whether the instruction has a formula or a reference kernel. Any other runs as its node's lowering. */
export function hasKernel(instruction: Instruction, pack: OpPack): boolean {
  return Object.hasOwn(pack.kernels, instruction.kind) || instruction.assignments() !== undefined;
}

/** Yields now and then, so that a long run can be paused or given up. */
export function* executeInParts(instruction: Instruction, context: KernelContext, pack: OpPack): Generator<void> {
  const kernel = pack.kernels[instruction.kind] as ReferenceKernel | undefined;
  if (kernel !== undefined) {
    kernel(instruction, context);
    return;
  }
  const assignments = instruction.assignments();
  if (assignments === undefined)
    throw new OpsmithError(`${instruction.place} has no kernel. Pass its op pack in "packs".`);
  for (const assignment of assignments) yield* assignInParts(assignment, context, instruction.place);
}

export function executeInstruction(instruction: Instruction, context: KernelContext, pack: OpPack): void {
  for (const _ of executeInParts(instruction, context, pack));
}
