// An op pack whose kernels round a little differently on every seed, as another correct compiler might.
import { BitCastInst } from '../../generated/index.ts';
import { executeInstruction } from '../../runtime/backends/interpreter/execute.ts';
import { builtinPack } from '../../runtime/builtin-pack.generated.ts';
import {
  type Formula,
  type Instruction,
  integerRange,
  isFloatKind,
  isHalfKind,
  isQuantizedKind,
  type KernelContext,
  type OpPack,
  Tensor,
  transformFormula,
  variable,
} from '../../runtime/core/index.ts';
import { Dice } from './dice.ts';
import { type Freedoms, floatsOf, freedomsOf, hasHugeOperand, largestFinite, spreadsNaN } from './freedoms.ts';

export const UNIT_ROUNDOFF = { float32: 2 ** -24, float64: 2 ** -53, float16: 2 ** -11, bfloat16: 2 ** -8 };
/** The size of a nudge, in units of roundoff. */
const NUDGE = { float32: 16, float64: 256, float16: 3, bfloat16: 3 };
/** How many times larger that is for the result of Winograd's F(4, 3). */
const WINOGRAD_GROWTH = 4;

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
    if (nanShare && dice.chance(nanShare)) return freedoms.zeroesNaN ? dice.pick([Number.NaN, 0]) : Number.NaN;
    if (showsBits && Number.isNaN(value)) return dice.signed();
    if (value === 0 && picksZeros && dice.chance(0.5)) return -value;
    if (overflows && !Number.isFinite(value) && dice.chance(0.5))
      return sums ? dice.pick([0, Infinity, Math.sign(value) * 3e38]) : 0;
    if (overflows && sums && Math.abs(value) > 1e30 && dice.chance(0.5)) return value * Infinity;
    if (freedoms.multiplies && !Number.isFinite(value)) return dice.pick([value, Number.NaN, Infinity]);
    if (settlesOnZero && Math.abs(value) < size * norm) return dice.pick([0, -0]);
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

/** A running sum of many like terms drifts, which a sum that is taken in several parts does far less. */
function inFloat64(formula: Formula): Formula | undefined {
  if (formula.op !== 'fold' || formula.kind !== 'float32') return undefined;
  const [start, step, ...extents] = formula.args;
  if (step.op !== 'add' || step.args[0] !== formula.accumulator) return undefined;
  const accumulator = variable('float64');
  const wideStep = { ...step, kind: 'float64', args: [accumulator, step.args[1]] } as Formula;
  return { ...formula, accumulator, args: [start, wideStep, ...extents] };
}

function withExactSums(instruction: Instruction): Instruction {
  const assignments = instruction
    .assignments()
    ?.map((one) => ({ ...one, value: transformFormula(one.value, inFloat64) }));
  return { kind: instruction.kind, place: instruction.place, assignments: () => assignments } as Instruction;
}

export function nudgingPack(seed: number): OpPack {
  const dice = new Dice(seed);
  const kernel = (instruction: Instruction, context: KernelContext): void => {
    const { keepsWholeNumbers, ...freedoms } = freedomsOf(instruction);
    const { rounds, sums } = freedoms;
    // Some runs let every infinity stand, and nudge a sum by its own size alone, so that huge values drown nothing.
    const isGentle = seed % 4 === 3;
    const overflows = rounds && !isGentle && hasHugeOperand(instruction, context);
    const nanShare = sums && (overflows || spreadsNaN(instruction, context)) ? dice.pick([0, 0, 1, 0.3]) : 0;
    // An exact sum keeps its operands too, so that equal ones still cancel against their mean.
    const isExact = sums && seed % 3 === 1 && !Object.hasOwn(builtinPack.kernels, instruction.kind);
    const ofOperands = { rounds: rounds && !isExact, keepsWholeNumbers, showsBits: instruction instanceof BitCastInst };
    const ofResults = { ...freedoms, sums: sums && !isGentle, overflows, nanShare, settlesOnZero: seed % 5 === 2 };
    const operands = new Map(
      instruction.operandEntries('in').map(([, buffer]) => [buffer, nudged(context.tensor(buffer), dice, ofOperands)]),
    );
    const tensor: KernelContext['tensor'] = (buffer) => operands.get(buffer) ?? context.tensor(buffer);
    executeInstruction(isExact ? withExactSums(instruction) : instruction, { ...context, tensor }, builtinPack);
    for (const [, buffer] of instruction.operandEntries('out', 'inOut')) {
      const result = context.tensor(buffer);
      if (isQuantizedKind(result.kind) && rounds && !ofResults.settlesOnZero) nudgeSteps(result, dice);
      else result.bytes.set(nudged(result, dice, ofResults).bytes);
    }
  };
  // Gradients that are derived from a formula run as an instruction that no pack lists.
  const kinds = [...builtinPack.instructions.map(({ info }) => info.kind), 'Derivative'];
  return { ...builtinPack, kernels: Object.fromEntries(kinds.map((kind) => [kind, kernel])) };
}
