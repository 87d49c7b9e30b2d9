// `opsmith quantize`: calibrates a model on sample inputs, writes the profile, and shows what quantising costs.
import { readdirSync, statSync } from 'node:fs';
import { extname, join, parse } from 'node:path';
import { Command, Option } from 'commander';
import { importGraph } from '../api/load-model.ts';
import { type NamedTensors, type TensorInfo, tensorInfo } from '../api/model.ts';
import { saveProfile } from '../api/profile-file.ts';
import { calibrate, measureQuantization, type QuantizationError } from '../api/quantize.ts';
import { OpsmithError } from '../core/index.ts';
import { type QuantizationSettings, SETTING_CHOICES } from '../graph/quantization/profile.ts';
import { constantOption, type ModelArguments, parseCount, withCompilerArguments } from './arguments.ts';
import { withProgress } from './progress.ts';
import { readTensorFile, TENSOR_ENDINGS } from './tensor-files.ts';

interface QuantizeArguments extends Omit<ModelArguments, 'input'>, Partial<QuantizationSettings> {
  readonly samples: string;
  readonly output?: string;
  readonly top: number;
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => !name.startsWith('.'))
      .sort();
  } catch (cause) {
    throw new OpsmithError(`Cannot read the samples in ${folder}: ${(cause as Error).message}`, { cause });
  }
}

function isTensorFile(name: string): boolean {
  return TENSOR_ENDINGS.includes(extname(name).toLowerCase());
}

/** For each sample, a file for each input. With several inputs, a sample is a folder of files named after them. */
function findSamples(folder: string, inputs: readonly TensorInfo[]): string[][] {
  const fileFor = (sample: string, { name }: TensorInfo): string => {
    const file = entriesOf(sample).find((entry) => isTensorFile(entry) && parse(entry).name === name);
    if (file === undefined) throw new OpsmithError(`The sample ${sample} has no file for the input "${name}".`);
    return join(sample, file);
  };
  const samples = entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry);
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [inputs.map((input) => fileFor(path, input))];
    return inputs.length === 1 && isTensorFile(entry) ? [[path]] : [];
  });
  if (samples.length > 0) return samples;
  const wanted =
    inputs.length === 1 ? 'a file' : `a folder with files named ${inputs.map(({ name }) => name).join(', ')}`;
  throw new OpsmithError(`${folder} holds no samples. Each is ${wanted}, ending in ${TENSOR_ENDINGS.join(', ')}.`);
}

function printErrors(title: string, errors: readonly QuantizationError[]): void {
  console.log(`\n${title}`);
  for (const { name, error } of errors) console.log(`${(100 * error).toFixed(2).padStart(8)}%  ${name}`);
}

async function quantize(path: string, options: QuantizeArguments): Promise<void> {
  const { output = join(parse(path).dir, `${parse(path).name}.profile.yaml`), dims, top } = options;
  const graph = await importGraph(path, { dims, constants: options.constant });
  const inputs = graph.inputs.map(tensorInfo);
  const files = findSamples(options.samples, inputs);
  async function* samples(): AsyncIterable<NamedTensors> {
    for (const paths of files) {
      const tensors = await Promise.all(inputs.map((input, position) => readTensorFile(paths[position], input, dims)));
      yield Object.fromEntries(inputs.map(({ name }, position) => [name, tensors[position]]));
    }
  }

  const profile = await withProgress('Calibrating', files.length, 'samples', (progress) =>
    calibrate(graph, samples(), { ...options, ...progress }),
  );
  const report = await withProgress('Measuring  ', files.length, 'samples', (progress) =>
    measureQuantization(graph, profile, samples(), { ...options, ...progress }),
  );
  await saveProfile(profile, output);
  if (options.json) {
    console.log(JSON.stringify({ profile: output, samples: profile.samples, settings: profile.settings, ...report }));
    return;
  }
  const shown = report.layers.slice(0, top);
  printErrors(`Error of each layer alone, worst first (${shown.length} of ${report.layers.length}):`, shown);
  printErrors('Error of the outputs:', report.outputs);
  console.log(`\nWrote ${output}. Use it with --quantization, or with the "quantization" option of loadModel.`);
}

export function quantizeCommand(): Command {
  const choice = (name: 'schema' | 'calibration' | 'precision', description: string): Option =>
    new Option(`--${name} <name>`, description).choices(SETTING_CHOICES[name]).default(SETTING_CHOICES[name][0]);
  return withCompilerArguments(new Command('quantize'))
    .description('calibrate a model on samples, write a quantisation profile and report the error')
    .requiredOption(
      '-s, --samples <folder>',
      'a .npy, .json, .png or .jpg file for each sample; with several inputs, a folder of files named after them',
    )
    .option('-o, --output <file>', 'by default MODEL.profile.yaml, beside the model')
    .addOption(choice('schema', 'how a range becomes a scale and an offset'))
    .addOption(choice('calibration', 'kl clips rare extremes'))
    .addOption(choice('precision', 'the width of weights and activations'))
    .addOption(constantOption())
    .option('--no-per-channel', "one scale for all of a layer's weights")
    .option('--no-embeddings', 'keep embedding tables in float')
    .option('--lookup-tables', 'look activations up in tables')
    .option('--keep-float <names...>', 'ops or nodes that stay in float')
    .option('--top <count>', 'how many of the worst layers to show', parseCount, 15)
    .addHelpText(
      'after',
      `
Example:
  opsmith quantize resnet50.onnx --samples pictures/ --calibration kl
  opsmith run resnet50.onnx --quantization resnet50.profile.yaml --input cat.png`,
    )
    .action(quantize);
}
