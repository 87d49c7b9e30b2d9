// `opsmith run`: runs a model once and prints its outputs.
import { Command } from 'commander';
import { loadModel } from '../api/load-model.ts';
import { Tensor } from '../core/index.ts';
import { loadOptionsOf, type ModelArguments, withModelArguments } from './arguments.ts';
import { makeFeeds } from './feeds.ts';

const SHOWN_ELEMENTS = 8;

function preview(tensor: Tensor): string {
  const shown = new Tensor(tensor.element, tensor.data.subarray(0, SHOWN_ELEMENTS))
    .toArray()
    .map((value) => (Number.isInteger(Number(value)) ? value : Number(value).toPrecision(5)));
  return `${shown.join(' ')}${tensor.data.length > SHOWN_ELEMENTS ? ' ...' : ''}`;
}

/** JSON has no NaN, infinities or 64-bit integers, so those that it cannot hold become strings. */
function toJson(tensor: Tensor): object {
  const fits = (value: number | bigint): boolean =>
    typeof value === 'bigint' ? Number.isSafeInteger(Number(value)) : Number.isFinite(value);
  return {
    kind: tensor.kind,
    dims: tensor.dims,
    values: tensor.toArray().map((value) => (fits(value) ? Number(value) : String(value))),
  };
}

async function run(path: string, options: ModelArguments): Promise<void> {
  using model = await loadModel(path, loadOptionsOf(options));
  const feeds = await makeFeeds(model.inputs, options);
  const start = performance.now();
  const outputs = Object.entries(await model.run(feeds));
  const milliseconds = performance.now() - start;
  if (options.json) {
    const values = Object.fromEntries(outputs.map(([name, tensor]) => [name, toJson(tensor)]));
    console.log(JSON.stringify({ backend: model.backend, milliseconds, outputs: values }));
    return;
  }
  for (const [name, tensor] of outputs) console.log(`${name}: ${tensor}  ${preview(tensor)}`);
  console.log(`Ran on ${model.backend} in ${milliseconds.toFixed(2)} ms.`);
}

export function runCommand(): Command {
  return withModelArguments(new Command('run'))
    .description('run a model once and print its outputs')
    .addHelpText('after', '\nExample:\n  opsmith run resnet50.onnx --input cat.png')
    .action(run);
}
