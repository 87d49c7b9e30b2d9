// The arguments that several commands share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { LoadOptions } from '../api/load-model.ts';
import { loadProfile } from '../api/profile-file.ts';
import { readLiteral } from '../api/tensor-literal.ts';
import { BACKEND_NAMES, type BackendName } from '../backends/backend.ts';
import { Tensor } from '../core/index.ts';

export function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function parsePositive(text: string): number {
  if (!(Number(text) > 0 && Number(text) < Infinity)) throw new InvalidArgumentError('It must be a positive number.');
  return Number(text);
}

/** The sizes of named axes. */
export type Sizes = Record<string, number>;

export function sizeOf(size: number | string, sizes: Sizes): number | undefined {
  if (typeof size === 'number') return size;
  return Object.hasOwn(sizes, size) ? sizes[size] : undefined;
}

/** `batch=8,sequence=500`. */
export function parseSizes(text: string, earlier: Sizes = {}): Sizes {
  const entries = text.split(',').map((entry) => {
    const [, name, size] = /^\s*(.+?)\s*=\s*(\d+)\s*$/.exec(entry) ?? [];
    if (name === undefined) throw new InvalidArgumentError('Write it as in batch=8,sequence=500.');
    return [name, Number(size)];
  });
  return { ...earlier, ...Object.fromEntries(entries) };
}

/** `sr=16000`. Numbers with no point are int64, as in ONNX. */
function parseConstant(text: string, earlier: Record<string, Tensor> = {}): Record<string, Tensor> {
  const [, name, value] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  try {
    const element = /true|false/.test(value) ? 'bool' : value.includes('.') ? 'float32' : 'int64';
    const literal = readLiteral(JSON.parse(value));
    return { ...earlier, [name]: new Tensor(literal.element ?? element, literal.values, literal.dims) };
  } catch {
    throw new InvalidArgumentError('Write it as in sr=16000 or scales=[1.0,2.0].');
  }
}

export function constantOption(): Option {
  return new Option('--constant <name=value>', 'make an input part of the model, as in sr=16000').argParser(
    parseConstant,
  );
}

export interface ModelArguments {
  readonly constant?: Record<string, Tensor>;
  readonly backend?: BackendName;
  readonly threads?: number;
  readonly dims: Sizes;
  readonly input: readonly string[];
  readonly json?: boolean;
  readonly quantization?: LoadOptions['quantization'];
}

/** Adds what it takes to compile a model. */
export function withCompilerArguments(command: Command): Command {
  return command
    .argument('<model>', 'a model file')
    .option(
      '--dims <sizes>',
      'sizes of named axes for random inputs and pictures, as in batch=8,sequence=500',
      parseSizes,
      {},
    )
    .addOption(
      new Option('--backend <name>', 'by default native if there is a C compiler, otherwise wasm').choices(
        BACKEND_NAMES,
      ),
    )
    .option('--threads <count>', 'by default one for each core, up to 8', parseCount)
    .option('--json', 'print the result as JSON');
}

/** Adds what it takes to load a model and feed it. */
export function withModelArguments(command: Command): Command {
  return withQuantization(withCompilerArguments(command))
    .addOption(constantOption())
    .option(
      '-i, --input <[name=]file>',
      'a .npy, .json, .png or .jpg file for an input; others get random values',
      (file: string, earlier: string[]) => [...earlier, file],
      [],
    );
}

/** Adds `--quantization`, whose value is the profile itself by the time that the action runs. */
export function withQuantization(command: Command): Command {
  return command
    .option('--quantization <profile>', 'quantise the model with a profile from "opsmith quantize"')
    .hook('preAction', async () => {
      const path = command.getOptionValue('quantization');
      if (path !== undefined) command.setOptionValue('quantization', await loadProfile(path));
    });
}

export function loadOptionsOf({
  backend,
  threads,
  quantization,
  constant,
}: Omit<ModelArguments, 'input'>): LoadOptions {
  return { backend, threads, quantization, constants: constant };
}
