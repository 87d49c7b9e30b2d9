// A model on disk. Once its usual program exists, the model itself is let go, or with a cached program never
// read at all. It is read again only for a run that needs another program. Node.js only.
import { settled } from '../core/deferred.ts';
import type { Tensor } from '../core/index.ts';
import { type StoredVariant, Variant } from '../import/onnx/stages/variant.ts';
import type { Compiler } from './compiler.ts';
import { LocalFile } from './local-file.ts';
import type { Runner, TensorInfo } from './model.ts';
import { CacheEntry } from './model-cache.ts';
import type { ModelFile } from './model-source.ts';
import type { OpenedModel } from './opened-model.ts';
import type { RunContext } from './program.ts';
import { Mismatch } from './signature.ts';
import { runLater, type Steps } from './steps.ts';

interface Description extends Pick<Runner, 'inputs' | 'outputs'> {
  readonly variant: StoredVariant;
}

type Open = (file: ModelFile) => OpenedModel;

function save(entry: CacheEntry<Description> | undefined, { inputs, outputs, wholeVariant }: OpenedModel): void {
  const [variant, executable] = [wholeVariant?.stored, wholeVariant?.program?.executable];
  // A copy, since the caller gets the same lists and may write to them meanwhile.
  if (variant && executable) entry?.writeLater({ ...structuredClone({ inputs, outputs }), variant }, executable);
}

class LocalRunner implements Runner {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly #file: LocalFile;
  readonly #open: Open;
  readonly #variant: Variant;
  #full: OpenedModel | undefined;

  constructor({ inputs, outputs }: Pick<Runner, 'inputs' | 'outputs'>, variant: Variant, file: LocalFile, open: Open) {
    this.inputs = inputs;
    this.outputs = outputs;
    this.#variant = variant;
    this.#file = file;
    this.#open = open;
  }

  run(inputs: readonly (Tensor | undefined)[], context: RunContext): Steps<Tensor[]> {
    if (inputs.every((input, position) => (input === undefined) === Boolean(this.inputs[position].optional))) {
      const tensors = inputs.filter((input) => input !== undefined);
      const bindings = this.#variant.match(tensors, tensors);
      if (!(bindings instanceof Mismatch))
        return this.#variant.run(tensors, bindings, context, true) as Steps<Tensor[]>;
    }
    this.#full ??= this.#open(this.#file.contents());
    return this.#full.run(inputs, context);
  }

  dispose(): void {
    this.#variant.dispose();
    this.#full?.dispose();
    this.#file.close();
  }
}

function flushingOnDispose(runner: Runner, entry: CacheEntry<Description> | undefined): Runner {
  const dispose = (): void => {
    entry?.flush();
    runner.dispose();
  };
  return { inputs: runner.inputs, outputs: runner.outputs, run: runner.run.bind(runner), dispose };
}

/** A model that compiles in its first run is cached after it. */
function savingAfterFirstRun(runner: OpenedModel, entry: CacheEntry<Description> | undefined): Runner {
  let isFirst = true;
  function* runFirst(inputs: readonly (Tensor | undefined)[], context: RunContext): Steps<Tensor[]> {
    const outputs = yield* runner.run(inputs, context);
    isFirst = false;
    save(entry, runner);
    return outputs;
  }
  return {
    inputs: runner.inputs,
    outputs: runner.outputs,
    run: (inputs, context) => (isFirst ? runFirst(inputs, context) : runner.run(inputs, context)),
    dispose: () => runner.dispose(),
  };
}

/** With a `cacheKey`, which is all that the program depends on besides the file and the settings, the cache is used. */
export async function loadLocal(
  source: string | URL,
  compiler: Compiler,
  open: Open,
  cacheKey?: object,
): Promise<Runner> {
  const file = new LocalFile(source);
  try {
    const entry = cacheKey && new CacheEntry<Description>(file, compiler.settings, cacheKey);
    const cached = entry?.read();
    if (cached)
      return new LocalRunner(
        cached.description,
        Variant.restore(cached.description.variant, cached.executable),
        file,
        open,
      );

    const deferred: Tensor[] = [];
    const runner = open(file.contents(compiler.settings.backend.name === 'interpreter' ? undefined : deferred));
    await runLater(runner.prepare());
    save(entry, runner);
    if (runner.wholeVariant) return flushingOnDispose(new LocalRunner(runner, runner.wholeVariant, file, open), entry);
    // Later stages are compiled as they come up, when the files may be gone.
    deferred.forEach(settled);
    file.close();
    return flushingOnDispose(savingAfterFirstRun(runner, entry), entry);
  } catch (error) {
    file.close();
    throw error;
  }
}
