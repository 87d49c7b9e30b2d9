// What every kind of bundle starts from: the program for one target, and its packed weights.
import { Compiler } from '../api/compiler.ts';
import { type ModelOptions, resolveOptions } from '../api/options.ts';
import { namedType } from '../api/signature.ts';
import { numberKernels } from '../backends/cpu/host/engine-host.ts';
import { schedulerFunctions } from '../backends/cpu/host/scheduler.ts';
import type { LoopFunction, Target } from '../backends/cpu/loop/index.ts';
import { makeImage, referenceStepsOf } from '../backends/cpu/program/image.ts';
import { planProgram } from '../backends/cpu/program/plan.ts';
import { OpsmithError } from '../core/index.ts';
import type { GraphFunction } from '../graph/function.ts';
import { type Manifest, weightOffsets } from './loaders/bundled-model.ts';

/** By file name. */
export type BundleFiles = Map<string, string | Uint8Array>;

/** Written in each bundle's heading. A bundle holds all that it needs, so no later release has to read it. */
export const BUNDLE_FORMAT = 1;

export interface BundlePlan {
  readonly target: Target;
  readonly manifest: Manifest;
  /** The kernels, and then the scheduler's functions. */
  readonly functions: readonly LoopFunction[];
  readonly weights: Uint8Array;
}

export function planBundle(graph: GraphFunction, target: Target, threads: number, options: ModelOptions): BundlePlan {
  // This names the CPU backend's own graph passes. No host is made.
  const compiler = new Compiler(resolveOptions({ ...options, backend: 'wasm', threads }));
  const source = graph.clone();
  const fn = compiler.finalInstructions(source);
  const plan = planProgram(fn, { target, threads, pack: compiler.settings.pack });
  const interpreted = referenceStepsOf(plan.layout);
  if (interpreted.length > 0) {
    throw new OpsmithError(
      `A bundle holds only compiled code, and these ops run in JavaScript:\n${interpreted.map((name) => `  - ${name}`).join('\n')}`,
    );
  }
  const { functions: kernels, steps } = numberKernels(plan.steps);
  // A bundle has no profile, so it needs no names of stages.
  const { image, data } = makeImage(target.name, steps, { ...plan.layout, stages: [] });
  const offsets = weightOffsets(image);
  const weights = new Uint8Array(offsets[data.length]);
  for (const [place, piece] of data.entries())
    piece.write(weights.subarray(offsets[place], offsets[place] + piece.byteLength));

  const functions = [...kernels, ...schedulerFunctions(target)];
  const manifest: Manifest = {
    inputs: source.inputs.map(namedType),
    outputs: source.outputs.map(namedType),
    guards: [...fn.guards.values()],
    image,
    kernelCount: kernels.length,
    functionCount: functions.length,
    threads,
    weightBytes: weights.length,
  };
  return { target, manifest, functions, weights };
}
