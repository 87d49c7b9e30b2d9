// Loads a bundle of prebuilt native code. It needs no compiler.
import { loadAddon } from '../../backends/cpu/host/native/addon.ts';
import { NativeEngine } from '../../backends/cpu/host/native/native-engine.ts';
import { runsOn } from '../../backends/cpu/loop/target.ts';
import { OpsmithError } from '../../core/index.ts';
import { fromStoredJson } from '../../stored-json.ts';
import { BundledModel, type Manifest } from './bundled-model.ts';
import { withWeightFile } from './weights.ts';

export interface NodeLoadOptions {
  /** The `process.platform` and `process.arch` that the libraries were built on. */
  readonly system: string;
  readonly addon: URL;
  readonly library: URL;
  readonly weights: URL;
  readonly threads?: number;
}

export async function load(stored: string, options: NodeLoadOptions): Promise<BundledModel> {
  const { fileURLToPath } = process.getBuiltinModule('node:url');
  const manifest = fromStoredJson<Manifest>(stored);
  const { system, threads = manifest.threads } = options;
  const here = `${process.platform}-${process.arch}`;
  if (system !== here) throw new OpsmithError(`This model was compiled on ${system}, and cannot run on ${here}.`);
  const addon = loadAddon(fileURLToPath(options.addon));
  const [needed, best] = [manifest.image.target, addon.bestTarget()];
  if (!runsOn(needed, best)) {
    throw new OpsmithError(
      `This model needs a processor with ${needed}, and this one has only ${best}. Compile it again with --cpu ${best}.`,
    );
  }
  const library = fileURLToPath(options.library);
  return withWeightFile(
    manifest,
    options.weights,
    (read) => new BundledModel(manifest, new NativeEngine(threads, addon), library, read, threads),
  );
}
