// The ways in which a correct kernel for an instruction may differ from the interpreter's.
import { ConvolutionInst, ConvTransposeInst, FilterGradientInst, ScaledAttentionInst } from '../../generated/index.ts';
import {
  formulaNodes,
  type Instruction,
  isFloatKind,
  isIntegerKind,
  type KernelContext,
  type Tensor,
} from '../../runtime/core/index.ts';

const EXACT_OPS = new Set(
  'load literal variable fold select cast bitcast neg abs min max floor ceil trunc roundEven'.split(' '),
);

const ARITHMETIC_OPS = new Set('add sub mul div rem sqrt'.split(' '));

export interface Freedoms {
  readonly rounds: boolean;
  /** It rounds to float32 on the way, whatever its result's kind. */
  readonly isCoarse?: boolean;
  /** Its terms may be added in any order. */
  readonly sums?: boolean;
  /** It may use Winograd's method, whose transforms magnify rounding errors. */
  readonly transforms?: boolean;
  /** Terms that all but cancel do so exactly, as they would in integers. */
  readonly settlesOnZero?: boolean;
  /** Its factors may be taken in any order, which decides whether an infinity meets an underflow and gives NaN. */
  readonly multiplies?: boolean;
  /** It raises to a power, which is another function for a whole exponent than for one close by. */
  readonly keepsWholeNumbers?: boolean;
  /** It adds to a function's value, as in `1 + erf(x)`, which leaves that value's absolute error. */
  readonly cancels?: boolean;
  /** Which of two zeros is the greater is left to the backend. */
  readonly picksZeros?: boolean;
  /** An operand is so large that an infinity may be an overflow, which a rewrite is free to avoid. */
  readonly overflows?: boolean;
  /** How many results to make NaN, where sums may overflow or spread an infinity. */
  readonly nanShare?: number;
  /** A row that such an overflow leaves undefined becomes 0. */
  readonly zeroesNaN?: boolean;
  /** The bits of a NaN are left to the processor. */
  readonly showsBits?: boolean;
}

function isThreeByThree(instruction: Instruction): boolean {
  const isConvolution = instruction instanceof ConvolutionInst || instruction instanceof ConvTransposeInst;
  return isConvolution && instruction.kernels.join() === '3,3' && instruction.strides.join() === '1,1';
}

export function freedomsOf(instruction: Instruction): Freedoms {
  const nodes = instruction.assignments()?.flatMap(({ value }) => formulaNodes(value));
  if (nodes === undefined) {
    // A hand-written kernel that gives indices only compares and moves.
    const rounds = !instruction.operandEntries('out').some(([, { type }]) => isIntegerKind(type.kind));
    const zeroesNaN = instruction instanceof ScaledAttentionInst && instruction.zeroesUndefinedRows;
    return { rounds, sums: rounds, picksZeros: rounds, zeroesNaN };
  }
  const ops = nodes.filter(({ kind }) => isFloatKind(kind)).map(({ op }) => op);
  const inexact = ops.filter((op) => !EXACT_OPS.has(op));
  const sums = inexact.length > 0 && ops.includes('fold');
  return {
    rounds: inexact.length > 0,
    isCoarse: nodes.some(({ op, kind }) => kind === 'float32' && !EXACT_OPS.has(op)),
    sums,
    multiplies: sums && inexact.every((op) => op === 'mul'),
    transforms: isThreeByThree(instruction),
    keepsWholeNumbers: ops.includes('pow'),
    cancels: inexact.some((op) => !ARITHMETIC_OPS.has(op)) && (ops.includes('add') || ops.includes('sub')),
    picksZeros: sums || ops.includes('min') || ops.includes('max'),
  };
}

export function floatsOf(tensor: Tensor): number[] {
  return isFloatKind(tensor.kind) ? (tensor.toArray() as number[]) : [];
}

export function largestFinite(values: readonly number[]): number {
  return values.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);
}

export function hasHugeOperand(instruction: Instruction, context: KernelContext): boolean {
  return instruction.operandEntries('in').some(([, buffer]) => largestFinite(floatsOf(context.tensor(buffer))) > 1e18);
}

/** Whether an infinity could meet a zero that the interpreter skips: padding, or an attention weight that underflows. */
export function spreadsNaN(instruction: Instruction, context: KernelContext): boolean {
  const names = instruction instanceof FilterGradientInst ? ['resultGrad'] : ['filter', 'value'];
  const operands = names.flatMap((name) => instruction.operandsNamed(name));
  return operands.some((buffer) => !floatsOf(context.tensor(buffer)).every(Number.isFinite));
}
