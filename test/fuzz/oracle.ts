// What a case should give: the unoptimised interpreter's results, and how far rounding could move each element.
//
// A result that is not close to the interpreter's is judged by runs in which every rounding instruction has its
// operands and results nudged by a few units in the last place. An element that those runs leave alone must match.
import { Compiler } from '../../runtime/api/compiler.ts';
import type { NamedTensors } from '../../runtime/api/model.ts';
import { resolveOptions } from '../../runtime/api/options.ts';
import { Mismatch } from '../../runtime/api/signature.ts';
import { runNow } from '../../runtime/api/steps.ts';
import { builtinPack } from '../../runtime/builtin-pack.generated.ts';
import { isFloatKind, type OpPack, OpsmithError, type Tensor } from '../../runtime/core/index.ts';
import { widenHalves } from '../../runtime/graph/passes/widen-halves.ts';
import type { Case } from './case.ts';
import { nudgingPack, UNIT_ROUNDOFF } from './nudging.ts';

const SETTINGS = resolveOptions({ backend: 'interpreter', optimize: false, threads: 1 });
const MOST_NUDGED_RUNS = 72;
/** In units of roundoff, of the element and of the tensor's median element. */
const CLOSE = { float32: 64, float64: 1024, float16: 2, bfloat16: 2 };

function interpreterFor(subject: Case, pack: OpPack, isWidened = false): (feeds: NamedTensors) => Tensor[] {
  const graph = subject.graph.clone();
  if (isWidened) widenHalves(graph, pack);
  const { signature, executable } = runNow(new Compiler({ ...SETTINGS, pack }).compile(graph));
  return (feeds) => {
    const inputs = graph.inputs.map(({ name }) => feeds[name]);
    const bindings = signature.match(inputs);
    if (bindings instanceof Mismatch) throw new OpsmithError(bindings.message);
    return executable.run(inputs, bindings);
  };
}

/** The outputs of each run. */
export function interpret(subject: Case): Tensor[][] {
  return subject.runs.map(interpreterFor(subject, builtinPack));
}

type Element = number | bigint;

/** Whether an element may be `got` in place of `wanted`, given that a nudged run made it `moved`. */
function explains(moved: number, got: number, wanted: number, isFloat: boolean): boolean {
  // A NaN or an infinity excuses no wrong number. A number excuses no NaN, and an infinity only by being erratic.
  if (Number.isFinite(moved) ? Number.isNaN(got) : Number.isFinite(got)) return false;
  const reach = Math.abs(moved - wanted);
  const hasNoRightDigit = !(reach <= Math.abs(wanted) / 4) || !Number.isFinite(wanted);
  return Math.abs(got - wanted) <= 4 * reach || (hasNoRightDigit && (isFloat || reach > 1));
}

/** The elements of one output that are still in doubt. */
class Doubts {
  readonly #actual: Element[];
  readonly #expected: Element[];
  readonly #isFloat: boolean;
  readonly #open = new Set<number>();

  constructor(actual: Tensor, expected: Tensor) {
    this.#actual = actual.toArray();
    this.#expected = expected.toArray();
    this.#isFloat = isFloatKind(expected.kind);
    const kind = expected.kind as keyof typeof CLOSE;
    const tolerance = this.#isFloat ? CLOSE[kind] * UNIT_ROUNDOFF[kind] : 0;
    const sample = this.#expected.slice(0, 99).map((value) => Math.abs(Number(value)));
    const median = Float64Array.from(sample.filter(Number.isFinite)).sort()[sample.length >> 1] ?? 0;
    for (const [position, wanted] of this.#expected.entries()) {
      const got = this.#actual[position];
      if (got === wanted || Object.is(got, wanted)) continue;
      const allowed = tolerance * (Math.abs(Number(wanted)) + Math.min(median, 1)) + 1e-37;
      const isClose = this.#isFloat && Number.isFinite(wanted) && Math.abs(Number(got) - Number(wanted)) <= allowed;
      if (!isClose) this.#open.add(position);
    }
  }

  get areSettled(): boolean {
    return this.#open.size === 0;
  }

  weigh(nudged: Tensor): void {
    const values = nudged.toArray();
    for (const position of this.#open) {
      const [got, wanted, moved] = [this.#actual[position], this.#expected[position], values[position]];
      if (moved === wanted || Object.is(moved, wanted)) continue;
      if (explains(Number(moved), Number(got), Number(wanted), this.#isFloat)) this.#open.delete(position);
    }
  }

  toString(): string {
    const [position] = this.#open;
    const counts = `${this.#open.size} of ${this.#actual.length} elements differ`;
    return `${counts}; element ${position} is ${this.#actual[position]}, not ${this.#expected[position]}`;
  }
}

/** How `actual` departs from `expected` in one run of `subject` by more than rounding explains, if it does. */
export function judge(
  subject: Case,
  run: number,
  actual: readonly Tensor[],
  expected: readonly Tensor[],
): string | undefined {
  const misshapen = expected.findIndex(({ type }, output) => !type.equals(actual[output].type));
  if (misshapen >= 0) return `output ${misshapen} is ${actual[misshapen]}, not ${expected[misshapen]}`;
  const doubts = expected.map((tensor, output) => new Doubts(actual[output], tensor));
  const firstOpen = (): number => doubts.findIndex(({ areSettled }) => !areSettled);
  for (let trial = 0; trial < MOST_NUDGED_RUNS && firstOpen() >= 0; trial++) {
    try {
      // Optimised graphs keep 16-bit floats in float32, where they do not overflow.
      const nudged = interpreterFor(subject, nudgingPack(trial), trial % 2 === 1)(subject.runs[run]);
      for (const [output, tensor] of nudged.entries()) if (!doubts[output].areSettled) doubts[output].weigh(tensor);
    } catch (error) {
      // A nudge can push a computed index out of range.
      if (!(error instanceof OpsmithError)) throw error;
    }
  }
  return firstOpen() < 0 ? undefined : `run ${run}, output ${firstOpen()}: ${doubts[firstOpen()]}`;
}
