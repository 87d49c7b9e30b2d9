// Runs steps as native code: emits C, has the system's compiler build it, and loads the result. Node.js only.

import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { OpsmithError, pick } from '../../../../core/index.ts';
import { emitC } from '../../emit/c.ts';
import { FunctionSet } from '../../loop/function-set.ts';
import { type LoopFunction, type Target, targets } from '../../loop/index.ts';
import type { Toolchain } from '../engine.ts';
import { EngineHost } from '../engine-host.ts';
import type { Host } from '../host.ts';
import { functionTableName, loadAddon } from './addon.ts';
import { addonSource } from './addon-source.ts';
import { type Compiler, findCompiler, kernelFlags } from './compiler.ts';
import { LibraryCache } from './library-cache.ts';
import { NativeEngine } from './native-engine.ts';

export interface NativeHostOptions {
  readonly threads: number;
  /** By default, the best that this processor runs. */
  readonly target?: Target;
  readonly compiler?: Compiler;
  /** By default, the user's cache folder. */
  readonly cacheFolder?: string;
}

/** Throws, saying why, where native code cannot be built or loaded. */
export function createNativeHost(options: NativeHostOptions): Host {
  const cache = openLibraryCache(options);
  const addon = loadAddon(buildAddon(cache));
  const target = options.target ?? targets[addon.bestTarget()];
  return new EngineHost(new NativeEngine(options.threads, addon), nativeToolchain(target, cache), options.threads);
}

export function openLibraryCache({
  compiler = findCompiler(),
  cacheFolder,
}: Partial<NativeHostOptions> = {}): LibraryCache {
  if (!compiler) throw new OpsmithError('No C compiler was found. Install GCC or Clang, or name one in CC.');
  return new LibraryCache(compiler, cacheFolder);
}

/** Returns the library's path. */
export function buildAddon(cache: LibraryCache): string {
  const linking = process.platform === 'darwin' ? ['-undefined', 'dynamic_lookup'] : ['-pthread', '-ldl'];
  return cache.buildSync(addonSource, ['-O1', ...linking]);
}

export function nativeToolchain(target: Target, cache: LibraryCache): Toolchain<string> {
  const flags = kernelFlags(target.name);
  const sourcesOf = (functions: readonly LoopFunction[]): { places: number[]; source: string }[] =>
    splitIntoUnits(functions).map(({ places }) => ({
      places,
      source: emitC(target, pick(functions, places), functionTableName),
    }));
  return {
    target,
    compile: (functions) =>
      Promise.all(
        sourcesOf(functions).map(async ({ places, source }) => ({ places, handle: await cache.build(source, flags) })),
      ),
    compileSync: (functions) =>
      sourcesOf(functions).map(({ places, source }) => ({ places, handle: cache.buildSync(source, flags) })),
    toBytes: (path) => readFileSync(path),
    fromBytes: (bytes) => cache.store(bytes),
  };
}

/** In `LoopFunction.size`, about what the compiler gets through in the time it takes to start. */
const smallestUnitSize = 3000;

/** One C file, and the places of its functions among all that are being loaded. */
interface Unit {
  readonly places: number[];
  size: number;
}

/** Deals the functions, largest first, into about equal files: at most one for each processor. */
function splitIntoUnits(functions: readonly LoopFunction[]): Unit[] {
  const sized = functions.map((entry, place) => {
    const set = new FunctionSet();
    set.add(entry);
    return { place, size: set.functions.reduce((sum, { size }) => sum + size, 0) };
  });
  const total = sized.reduce((sum, { size }) => sum + size, 0);
  const count = Math.min(availableParallelism(), functions.length, Math.ceil(total / smallestUnitSize));
  const units = Array.from({ length: count }, (): Unit => ({ places: [], size: 0 }));
  for (const { place, size } of sized.sort((left, right) => right.size - left.size)) {
    const emptiest = units.reduce((best, unit) => (unit.size < best.size ? unit : best));
    emptiest.places.push(place);
    emptiest.size += size;
  }
  return units;
}
