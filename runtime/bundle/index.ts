// Ahead-of-time bundles: a model compiled into files that run without opsmith. Node.js only.
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultThreads, type ModelOptions } from '../api/options.ts';
import { loadAddon } from '../backends/cpu/host/native/addon.ts';
import { buildAddon, openLibraryCache } from '../backends/cpu/host/native/native-host.ts';
import { type Target, type TargetName, targets } from '../backends/cpu/loop/index.ts';
import { OpsmithError } from '../core/index.ts';
import type { GraphFunction } from '../graph/function.ts';
import { cBundle } from './c-source.ts';
import { nodeBundle, wasmBundle } from './javascript.ts';
import { type BundleFiles, type BundlePlan, planBundle } from './plan.ts';

export const BUNDLE_TARGETS = ['wasm', 'node', 'c'] as const;

export interface BundleOptions extends Omit<ModelOptions, 'backend'> {
  readonly target: (typeof BUNDLE_TARGETS)[number];
  /** The oldest kind of processor that it must run on. By default `wasm`, this machine's for `node`, and `generic` for `c`. */
  readonly cpu?: TargetName;
  /** The stem of the files' names, and the prefix of the C names. By default `model`. */
  readonly name?: string;
}

function cpuOf({ target, cpu }: BundleOptions, usual: TargetName): Target {
  const choices = Object.keys(targets).filter((name) => name.startsWith('wasm') === (target === 'wasm'));
  if (cpu !== undefined && !choices.includes(cpu))
    throw new OpsmithError(`The target ${target} has no cpu "${cpu}". Use one of ${choices.join(', ')}.`);
  return targets[cpu ?? usual];
}

/** Symbolic sizes stay symbolic. Returns the files by name, and writes nothing. */
export async function createBundle(graph: GraphFunction, options: BundleOptions): Promise<BundleFiles> {
  const { target, name = 'model', threads } = options;
  if (!/^\w[\w.-]*$/.test(name))
    throw new OpsmithError(
      `A bundle's name is letters, digits, "_", "-" and ".", but this is ${JSON.stringify(name)}.`,
    );
  const plan = (usualCpu: TargetName, usualThreads: number): BundlePlan =>
    planBundle(graph, cpuOf(options, usualCpu), threads ?? usualThreads, options);
  if (target === 'wasm') return wasmBundle(plan('wasm', 1), name);
  if (target === 'c') {
    if ((threads ?? 1) !== 1) throw new OpsmithError('A C bundle runs on one thread.');
    return cBundle(plan('generic', 1), name);
  }
  if (target !== 'node') throw new OpsmithError(`Unknown target "${target}". Use one of ${BUNDLE_TARGETS.join(', ')}.`);
  const cache = openLibraryCache();
  const bestCpu = loadAddon(buildAddon(cache)).bestTarget();
  return nodeBundle(plan(bestCpu, defaultThreads()), name, cache);
}

/** Replaces no file until all have been written. */
export function writeBundle(files: BundleFiles, folder: string): void {
  const draftOf = (name: string): string => join(folder, `${name}.${process.pid}.draft`);
  try {
    mkdirSync(folder, { recursive: true });
    try {
      for (const [name, contents] of files) writeFileSync(draftOf(name), contents);
      for (const name of files.keys()) renameSync(draftOf(name), join(folder, name));
    } finally {
      for (const name of files.keys()) rmSync(draftOf(name), { force: true });
    }
  } catch (cause) {
    throw new OpsmithError(`Cannot write the bundle to ${folder}: ${(cause as Error).message}`, { cause });
  }
}
