// The files that the command reads as inputs.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encode as encodeJpeg } from 'jpeg-js';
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

// Exif 2.3, tag 274: on which sides the stored first row and first column are shown. The stored top left is white.
it.each([
  [1, 'top left'],
  [2, 'top right'],
  [3, 'bottom right'],
  [4, 'bottom left'],
  [5, 'top left'],
  [6, 'top right'],
  [7, 'bottom right'],
  [8, 'bottom left'],
])('turns a JPEG of orientation %i so that its first pixel is at the %s', async (orientation, corner) => {
  // A white strip, half as long as the top and a quarter as high as the side.
  const data = Buffer.alloc(32 * 32 * 4).map((_, at) => ((at >> 2) % 32 < 16 && at < 8 * 32 * 4 ? 255 : 0));
  const plain = encodeJpeg({ width: 32, height: 32, data }, 100).data;
  const exif = Buffer.from(
    `ffe100224578696600004d4d002a0000000800010112000300000001000${orientation}000000000000`,
    'hex',
  );
  const shades = await read(
    'x.jpg',
    Buffer.concat([plain.subarray(0, 2), exif, plain.subarray(2)]),
    'uint8',
    [1, 1, 32, 32],
  );
  const isWhiteAt = (across: number, down: number) =>
    Number(
      shades[(corner.includes('top') ? down : 31 - down) * 32 + (corner.includes('left') ? across : 31 - across)],
    ) > 128;
  expect([isWhiteAt(2, 2), isWhiteAt(12, 2), isWhiteAt(2, 12)]).toEqual([true, orientation < 5, orientation >= 5]);
});
