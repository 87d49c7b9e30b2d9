// Cuts a long run into slices of a few milliseconds, so that the event loop gets its turns. It learns how long each
// step takes for the work that it has, and so needs no new lesson for a new shape.
import { type Bindings, evaluateDim } from '../../../core/index.ts';
import type { Stage } from './plan.ts';

const sliceMilliseconds = 2;
/** A step that should fit in this is not cut, since each part has to fetch its operands again. */
const longestWholeStep = 4;
/** Per operation or byte. As slow as WebAssembly before it is optimised. */
const untriedMilliseconds = 5e-7;

/** Runs some of a step's tasks: a `share` of all of them, from `first` on. Returns how far it came, from 0 to 1. */
export type RunPart = (step: number, first: number, share: number) => number;

export class Pacer {
  readonly #stages: readonly Stage[];
  /** For each step, milliseconds per unit of its stage's work. */
  readonly #rates: Float64Array;
  readonly #work: Float64Array;
  #bindings: Bindings | undefined;
  #expected = 0;
  /** Time spent since the event loop last had a turn. */
  #owed = 0;

  constructor(stages: readonly Stage[], stepCount: number) {
    this.#stages = stages;
    this.#rates = new Float64Array(stepCount).fill(untriedMilliseconds);
    this.#work = new Float64Array(stepCount);
  }

  /** Whether a whole run fits in what is left of the slice. If so, it is counted as done. */
  admits(bindings: Bindings): boolean {
    this.#weigh(bindings);
    if (this.#owed + this.#expected > sliceMilliseconds) return false;
    this.#owed += this.#expected;
    return true;
  }

  fitsOneSlice(bindings: Bindings): boolean {
    this.#weigh(bindings);
    return this.#expected <= sliceMilliseconds;
  }

  /** Runs the steps from `first` up to `end`, and yields between slices. */
  *run(first: number, end: number, runPart: RunPart, bindings: Bindings): Generator<void, void> {
    this.#weigh(bindings);
    let before = performance.now();
    for (let step = first; step < end; step++) {
      for (let done = 0; done < 1; ) {
        const whole = this.#rates[step] * this.#work[step];
        const share = whole * (1 - done) > longestWholeStep ? sliceMilliseconds / whole : 1;
        if (this.#owed > 0 && this.#owed + whole * Math.min(share, 1 - done) > sliceMilliseconds) {
          yield;
          this.#owed = 0;
          before = performance.now();
        }
        const reached = runPart(step, done, share);
        const now = performance.now();
        this.#rates[step] = (now - before) / (reached - done) / this.#work[step];
        this.#owed += now - before;
        [before, done] = [now, reached];
      }
    }
    this.#predict();
  }

  #weigh(bindings: Bindings): void {
    if (bindings !== this.#bindings) {
      this.#bindings = bindings;
      for (const { flops, bytes, firstStep, endStep } of this.#stages) {
        this.#work.fill(1 + evaluateDim(flops, bindings) + evaluateDim(bytes, bindings), firstStep, endStep);
      }
      this.#predict();
    }
  }

  #predict(): void {
    this.#expected = this.#rates.reduce((sum, rate, step) => sum + rate * this.#work[step], 0);
  }
}
