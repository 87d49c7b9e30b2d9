// Recurrent layers that are large enough for threads to share their weights.
import { expect, test } from 'vitest';
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import { loadModel, Tensor } from '../../runtime/index.ts';
import { relativeError } from '../support/compare.ts';
import { onnxModel } from '../support/onnx.ts';
import { describeCpuBackends } from './programs.ts';

const [UNITS, FEATURES] = [210, 3];

describeCpuBackends(
  ({ backend, options }) => {
    test.each([
      ['LSTM', 4],
      ['GRU', 3],
    ])('%s agrees with the interpreter, on every run alike', async (op, gates) => {
      const bytes = onnxModel({
        inputs: { x: `float32[steps,batch,${FEATURES}]`, lengths: 'int32[batch]' },
        initializers: {
          w: randomTensor('float32', [1, gates * UNITS, FEATURES]),
          r: randomTensor('float32', [1, gates * UNITS, UNITS], 2, [-0.1, 0.1]),
        },
        nodes: [[op, ['x', 'w', 'r', '', 'lengths'], 'y last', { hidden_size: UNITS, direction: 'reverse' }]],
        outputs: ['y', 'last'],
      });
      using oracle = await loadModel(bytes, { backend: 'interpreter' });
      using model = await loadModel(bytes, { backend: backend.name, threads: options.threads });
      for (const lengths of [[9], [2, 9, 0], Array.from({ length: 13 }, (_, item) => item % 3)]) {
        const x = randomTensor('float32', [9, lengths.length, FEATURES], 3);
        const feeds = { x, lengths: new Tensor('int32', lengths) };
        const [expected, first] = [oracle.runSync(feeds), await model.run(feeds)];
        for (const name of ['y', 'last'])
          expect(relativeError(first[name].data, expected[name].data)).toBeLessThan(1e-5);
        for (let run = 0; run < 20; run++) expect(Buffer.compare(model.runSync(feeds).y.bytes, first.y.bytes)).toBe(0);
      }
    });
  },
  [3],
);
