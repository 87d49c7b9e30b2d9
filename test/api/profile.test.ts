import { expect, it } from 'vitest';
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import { loadModel } from '../../runtime/index.ts';
import { int64s, onnxModel } from '../support/onnx.ts';

it.each([
  [3, 3],
  [500, 100],
])('counts %i lookups in a table of 100 rows as reading %i rows', async (lookups, rowsRead) => {
  const bytes = onnxModel({
    inputs: { ids: 'int64[n]' },
    initializers: { table: randomTensor('float32', [100, 16]) },
    nodes: [['Gather', 'table ids', 'y']],
    outputs: ['y'],
  });
  using model = await loadModel(bytes, { backend: 'wasm', threads: 1 });
  const [rowBytes, indexBytes] = [16 * 4, 8];
  expect(model.profile({ ids: int64s(new Array(lookups).fill(7)) })).toMatchObject([
    { bytes: rowsRead * rowBytes + lookups * (indexBytes + rowBytes) },
  ]);
});
