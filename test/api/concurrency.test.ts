// Runs that are cut into slices, overlap, or are stopped.
import { expect, it } from 'vitest';
import { loadModel, Tensor } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { onnxModel } from '../support/onnx.ts';

const SIZE = 512;
const filled = (value: number, rows: number) =>
  new Tensor('float32', new Float32Array(rows * SIZE).fill(value), [rows, SIZE]);
// Each product multiplies every element by 2. An untried model expects this much work to take many slices.
const bytes = onnxModel({
  inputs: { x: `float32[rows,${SIZE}]` },
  initializers: { w: filled(2 / SIZE, SIZE) },
  nodes: [
    ['MatMul', 'x w', 'a'],
    ['MatMul', 'a w', 'b'],
    ['MatMul', 'b w', 'y'],
  ],
  outputs: ['y'],
});
const summary = ({ y }: Record<string, Tensor>) => [y.dims[0], ...new Set(y.data as Float32Array)];

describeBackends('long runs', (backend) => {
  if (backend === 'interpreter') {
    it('stop on a signal within one op, and leave the model usable', async () => {
      using model = await loadModel(bytes, { backend });
      await expect(model.run({ x: filled(1, 20000) }, { signal: AbortSignal.timeout(5) })).rejects.toThrow(/abort/i);
      expect(summary(await model.run({ x: filled(1, 1) }))).toEqual([1, 8]);
    });
    return;
  }

  it.each([1, 2])('let the event loop turn, and give every element, on %d threads', async (threads) => {
    using model = await loadModel(bytes, { backend, threads });
    let hasTurned = false;
    setImmediate(() => {
      hasTurned = true;
    });
    expect(summary(await model.run({ x: filled(1, 1999) }))).toEqual([1999, 8]);
    expect(hasTurned).toBe(true);
  });

  it('may overlap with one another and with runSync, even when the caller reuses a tensor', async () => {
    using model = await loadModel(bytes, { backend });
    const x = filled(0, 2000);
    const runs = [1, 2, 3].map((value) => model.run({ x: x.data.fill(value) && x }));
    const between = model.runSync({ x: filled(5, 3) });
    runs.push(model.run({ x: filled(4, 1) }));
    expect([between, ...(await Promise.all(runs))].map(summary)).toEqual([
      [3, 40],
      [2000, 8],
      [2000, 16],
      [2000, 24],
      [1, 32],
    ]);
  });

  it('stop on a signal or on dispose, and an aborted run leaves the model usable', async () => {
    const model = await loadModel(bytes, { backend });
    const controller = new AbortController();
    const aborted = model.run({ x: filled(1, 4000) }, { signal: controller.signal });
    controller.abort();
    await expect(aborted).rejects.toThrow(/abort/i);
    expect(summary(model.runSync({ x: filled(1, 700) }))).toEqual([700, 8]);
    const runs = [model.run({ x: filled(1, 20000) }), model.run({ x: filled(1, 5) })];
    model.dispose();
    expect(
      (await Promise.allSettled(runs)).map((outcome) => outcome.status === 'rejected' && outcome.reason.message),
    ).toEqual(runs.map(() => 'The program has been disposed, and cannot run.'));
  });
});
