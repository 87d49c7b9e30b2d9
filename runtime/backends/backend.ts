// What every backend offers: an instruction function in, something to run out.
import type { Bindings, OpPack, Tensor } from '../core/index.ts';
import type { GraphPass } from '../graph/optimize.ts';
import type { IRFunction } from '../ir/function.ts';
import type { InstructionPass } from '../ir/optimize.ts';
import type { StoredUnit } from './cpu/host/host.ts';
import type { ProgramImage } from './cpu/program/image.ts';

export const BACKEND_NAMES = ['native', 'wasm', 'interpreter'] as const;
export type BackendName = (typeof BACKEND_NAMES)[number];

export interface BackendOptions {
  /** The built-in ops and the user's. */
  readonly pack: OpPack;
  readonly threads: number;
}

/** One step of a run: an instruction, with all that was fused into it. */
export interface StepProfile {
  /** How errors would name the step's main op. */
  readonly name: string;
  /** The kinds of the instructions that the step computes. */
  readonly ops: readonly string[];
  readonly milliseconds: number;
  readonly flops: number;
  /** The size of all that the step reads and writes. */
  readonly bytes: number;
  /** False for a step that runs a reference kernel. */
  readonly compiled: boolean;
}

/** A compiled program, in the form in which it is stored. */
export interface SavedProgram {
  readonly image: ProgramImage;
  readonly code: readonly StoredUnit[];
}

export interface Executable {
  /**
   * Takes and returns tensors in the order of the function's `inputs` and `outputs`. The caller has checked the inputs'
   * types and the function's guards, and passes the same `bindings` object while the shapes stay the same.
   * The results belong to the caller. State is not returned, and after the first run it may be left out of `inputs`.
   */
  run(inputs: readonly Tensor[], bindings: Bindings): Tensor[];
  /** Whether a run now would be over too soon to be worth slicing. */
  isBrief?(bindings: Bindings): boolean;
  /** Like `run`, but it yields every few milliseconds. Nothing else may use the executable until it ends or is given up. */
  slices?(inputs: readonly Tensor[], bindings: Bindings): Generator<void, Tensor[]>;
  /** A copy of the state that the last run left. */
  state(): Tensor[];
  /** Runs once, step by step, and times each. */
  profile?(inputs: readonly Tensor[], bindings: Bindings): StepProfile[];
  /** Absent where some step runs in JavaScript. Each piece of data is a view of the program's memory, while that lasts. */
  save?: () => SavedProgram & { readonly data: readonly (() => Uint8Array)[] };
  dispose(): void;
}

export interface Backend {
  readonly name: BackendName;
  /** Run after the portable graph passes. They may bring in ops with the trait `backendSpecific`. */
  readonly graphPasses: readonly GraphPass[];
  readonly instructionPasses: readonly InstructionPass[];
  compile(fn: IRFunction, options: BackendOptions): Promise<Executable>;
  /** For a synchronous run that meets shapes which need a program of their own. */
  compileSync(fn: IRFunction, options: BackendOptions): Executable;
  /** `fill` writes each piece of data in turn. Throws for a program that was saved on another kind of processor. */
  restore?(saved: SavedProgram, fill: (place: number, bytes: Uint8Array) => void, options: BackendOptions): Executable;
}
