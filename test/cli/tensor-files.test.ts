// The files that the command reads as inputs.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'npyjs';
import { PNG } from 'pngjs';
import { expect, it } from 'vitest';
import { readTensorFile } from '../../runtime/cli/tensor-files.ts';
import type { ElementType } from '../../runtime/index.ts';
import { temporaryFolder } from '../support/folders.ts';

const folder = temporaryFolder();

async function read(name: string, contents: string | Uint8Array, element: ElementType, dims?: number[]) {
  writeFileSync(join(folder, name), contents);
  return (await readTensorFile(join(folder, name), { name: 'x', element, dims }, {})).toArray();
}

it.each([
  ['[[1, 2], [3], [4, 5, 6]]', 'float32', 'The item at [1] is not a list of 2'],
  ['[[1, null]]', 'float32', 'The item at [0,1] is null'],
  ['["1,5"]', 'float32', 'is "1,5", and not a number'],
  ['{ "data": [1] }', 'float32', 'neither nested lists'],
  ['[1, 2.5]', 'int32', 'Element 1 is 2.5'],
  ['[256]', 'uint8', 'Element 0 is 256'],
  ['[9007199254740993]', 'int64', 'as strings'],
] as const)('%s is refused as %s', (text, element, message) =>
  expect(read('x.json', text, element)).rejects.toThrow(message),
);

it("converts a file's values to the input's element type, and never takes them for its bits", async () => {
  const npy = (data: Uint16Array | Float64Array) => new Uint8Array(dump(data, [data.length]));
  expect(await read('x.npy', npy(Uint16Array.of(3)), 'float16')).toEqual([3]);
  expect(await read('x.npy', npy(Float64Array.of(-7)), 'int64')).toEqual([-7n]);
  expect(await read('x.json', '["9007199254740993"]', 'int64')).toEqual([9007199254740993n]);
});

it('puts a picture on white, and resamples it under a triangle filter', async () => {
  const picture = new PNG({ width: 2, height: 1 });
  picture.data.set([0, 0, 200, 255, 9, 9, 9, 0]);
  const png = PNG.sync.write(picture);
  expect(await read('x.png', png, 'uint8', [1, 2, 2, 3])).toEqual([0, 0, 200, 255, 255, 255, 0, 0, 200, 255, 255, 255]);
  // The new centres lie a quarter and three quarters of the way between the old ones.
  expect((await read('x.png', png, 'float32', [1, 3, 1, 4])).slice(0, 4)).toEqual([0, 0.25, 0.75, 1]);
});
