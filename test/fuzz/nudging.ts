// An op pack whose kernels round a little differently on every seed, as another correct compiler might.
import { BitCastInst, ConvolutionInst, ConvTransposeInst, FilterGradientInst } from '../../generated/index.ts';
import { executeInstruction } from '../../runtime/backends/interpreter/execute.ts';
import { builtinPack } from '../../runtime/builtin-pack.generated.ts';
import {
  formulaNodes,
  type Instruction,
  integerRange,
  isFloatKind,
  isHalfKind,
  isIntegerKind,
  isQuantizedKind,
  type KernelContext,
  type OpPack,
  Tensor,
} from '../../runtime/core/index.ts';
import { Dice } from './dice.ts';

export const UNIT_ROUNDOFF = { float32: 2 ** -24, float64: 2 ** -53, float16: 2 ** -11, bfloat16: 2 ** -8 };
/** The size of a nudge, in units of roundoff. */
const NUDGE = { float32: 16, float64: 256, float16: 3, bfloat16: 3 };
/** How many times larger that is for the result of Winograd's F(4, 3). */
const WINOGRAD_GROWTH = 4;

const EXACT_OPS = new Set(
  'load literal variable fold select cast bitcast neg abs min max floor ceil trunc roundEven'.split(' '),
);

const ARITHMETIC_OPS = new Set('add sub mul div rem sqrt'.split(' '));

/** The ways in which a correct kernel for an instruction may differ from the interpreter's. */
interface Freedoms {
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
  /** The bits of a NaN are left to the processor. */
  readonly showsBits?: boolean;
}

function isThreeByThree(instruction: Instruction): boolean {
  const isConvolution = instruction instanceof ConvolutionInst || instruction instanceof ConvTransposeInst;
  return isConvolution && instruction.kernels.join() === '3,3' && instruction.strides.join() === '1,1';
}

function freedomsOf(instruction: Instruction): Freedoms {
  const nodes = instruction.assignments()?.flatMap(({ value }) => formulaNodes(value));
  if (nodes === undefined) {
    // A hand-written kernel that gives indices only compares and moves.
    const rounds = !instruction.operandEntries('out').some(([, { type }]) => isIntegerKind(type.kind));
    return { rounds, sums: rounds, picksZeros: rounds };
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

function floatsOf(tensor: Tensor): number[] {
  return isFloatKind(tensor.kind) ? (tensor.toArray() as number[]) : [];
}

function largestFinite(values: readonly number[]): number {
  return values.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);
}

function nudged(tensor: Tensor, dice: Dice, freedoms: Freedoms): Tensor {
  const { rounds, sums, cancels, picksZeros, overflows, nanShare, showsBits, settlesOnZero } = freedoms;
  const { kind, element, dims } = tensor;
  if (!isFloatKind(kind)) return tensor;
  const values = floatsOf(tensor);
  const precision = freedoms.isCoarse && kind === 'float64' ? 'float32' : (kind as keyof typeof NUDGE);
  const size = rounds ? NUDGE[precision] * UNIT_ROUNDOFF[precision] : 0;
  const ofSums = sums ? largestFinite(values) * (freedoms.transforms ? WINOGRAD_GROWTH : 1) : 0;
  const norm = isHalfKind(kind) ? 0 : Math.max(ofSums, cancels ? 0.5 : 0);
  const nudge = (value: number): number => {
    if (nanShare && dice.chance(nanShare)) return Number.NaN;
    if (showsBits && Number.isNaN(value)) return dice.signed();
    if (value === 0 && picksZeros && dice.chance(0.5)) return -value;
    if (overflows && !Number.isFinite(value) && dice.chance(0.5)) return 0;
    if (freedoms.multiplies && !Number.isFinite(value)) return dice.pick([value, Number.NaN, Infinity]);
    if (settlesOnZero && Math.abs(value) < size * norm) return 0;
    if (freedoms.keepsWholeNumbers && Number.isInteger(value)) return value;
    const scaled = value * (1 + size * dice.signed());
    return norm === 0 ? scaled : scaled + size * norm * dice.signed();
  };
  return new Tensor(element, values.map(nudge), dims);
}

/** Integer kernels round the bias and the scale, which moves a quantised sum by up to one step. */
function nudgeSteps({ kind, data }: Tensor, dice: Dice): void {
  const [least, most] = integerRange(kind).map(Number);
  // The steps of a 32-bit kind can be finer than the float32 values that it is computed in.
  const steps = Math.ceil(NUDGE.float32 * UNIT_ROUNDOFF.float32 * largestFinite([1, ...(data as Int32Array)]));
  for (const position of data.keys())
    data[position] = Math.min(Math.max(Number(data[position]) + dice.int(-steps, steps), least), most);
}

function hasHugeOperand(instruction: Instruction, context: KernelContext): boolean {
  return instruction.operandEntries('in').some(([, buffer]) => largestFinite(floatsOf(context.tensor(buffer))) > 1e18);
}

/** Whether an infinity could meet a zero that the interpreter skips: padding, or an attention weight that underflows. */
function spreadsNaN(instruction: Instruction, context: KernelContext): boolean {
  const names = instruction instanceof FilterGradientInst ? ['resultGrad'] : ['filter', 'value'];
  const operands = names.flatMap((name) => instruction.operandsNamed(name));
  return operands.some((buffer) => !floatsOf(context.tensor(buffer)).every(Number.isFinite));
}

export function nudgingPack(seed: number): OpPack {
  const dice = new Dice(seed);
  const kernel = (instruction: Instruction, context: KernelContext): void => {
    const { keepsWholeNumbers, ...freedoms } = freedomsOf(instruction);
    const { rounds, sums } = freedoms;
    const overflows = rounds && hasHugeOperand(instruction, context);
    const nanShare = sums && (overflows || spreadsNaN(instruction, context)) ? [0, 1, 0.3][seed % 3] : 0;
    const ofOperands = { rounds, keepsWholeNumbers, showsBits: instruction instanceof BitCastInst };
    const ofResults = { ...freedoms, overflows, nanShare, settlesOnZero: sums && seed % 5 === 2 };
    const operands = new Map(
      instruction.operandEntries('in').map(([, buffer]) => [buffer, nudged(context.tensor(buffer), dice, ofOperands)]),
    );
    const tensor: KernelContext['tensor'] = (buffer) => operands.get(buffer) ?? context.tensor(buffer);
    executeInstruction(instruction, { ...context, tensor }, builtinPack);
    for (const [, buffer] of instruction.operandEntries('out', 'inOut')) {
      const result = context.tensor(buffer);
      if (isQuantizedKind(result.kind) && rounds) nudgeSteps(result, dice);
      else result.bytes.set(nudged(result, dice, ofResults).bytes);
    }
  };
  // Gradients that are derived from a formula run as an instruction that no pack lists.
  const kinds = [...builtinPack.instructions.map(({ info }) => info.kind), 'Derivative'];
  return { ...builtinPack, kernels: Object.fromEntries(kinds.map((kind) => [kind, kernel])) };
}
