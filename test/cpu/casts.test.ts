import { expect, it } from 'vitest';
import { loadModel } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { dataType, int64s, onnxModel } from '../support/onnx.ts';

describeBackends('a cast', (backend) => {
  it('rounds an int64 to float32 once', async () => {
    const nodes = [['Cast', 'x', 'y', { to: dataType('float32') }] as const];
    using model = await loadModel(onnxModel({ inputs: { x: 'int64[4]' }, nodes, outputs: ['y'] } as never), {
      backend,
    });
    // Floats lie 2^37 apart here, and a double cannot tell these numbers from the midpoints that they are next to.
    const [above, below] = [2n ** 60n + 2n ** 36n + 1n, 2n ** 60n + 3n * 2n ** 36n - 1n];
    const nearest = 2 ** 60 + 2 ** 37;
    expect(model.runSync({ x: int64s([above, below, -above, -below]) }).y.toArray()).toEqual([
      nearest,
      nearest,
      -nearest,
      -nearest,
    ]);
  });
});
