// Makes a model's inputs from the files named on the command line, and random ones for the rest.
import type { TensorInfo } from '../api/model.ts';
import { randomTensor } from '../api/random-tensor.ts';
import { OpsmithError, type Tensor } from '../core/index.ts';
import { type ModelArguments, sizeOf } from './arguments.ts';
import { readTensorFile } from './tensor-files.ts';

/** A file with no name before it goes to the first input that has none yet. */
export async function makeFeeds(
  inputs: readonly TensorInfo[],
  { input: files, dims: sizes }: ModelArguments,
): Promise<Record<string, Tensor>> {
  const feeds = new Map<string, Tensor>();
  for (const file of files) {
    const named = inputs.find(({ name }) => file.startsWith(`${name}=`));
    const input = named ?? (/^[\w.:/]+=/.test(file) ? undefined : inputs.find(({ name }) => !feeds.has(name)));
    if (input === undefined)
      throw new OpsmithError(
        `"${file}" is for no input. The model's inputs are ${inputs.map(({ name }) => name).join(', ')}.`,
      );
    feeds.set(input.name, await readTensorFile(named ? file.slice(named.name.length + 1) : file, input, sizes));
  }
  const known = { ...sizes };
  for (const { name, dims = [] } of inputs) {
    for (const [axis, size] of dims.entries())
      if (typeof size === 'string' && feeds.has(name)) known[size] = feeds.get(name)?.dims[axis] ?? 1;
  }
  for (const [position, { name, element = 'float32', dims = [], optional }] of inputs.entries()) {
    const shape = dims.map((size) => sizeOf(size, known) ?? 1);
    if (!feeds.has(name) && !optional) feeds.set(name, randomTensor(element, shape, position + 1));
  }
  return Object.fromEntries(feeds);
}
