// `npm run bench:tfjs`: wasm beside TensorFlow.js's wasm backend (XNNPACK), on one thread, with copies counted.
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import { Constant, compile, GraphFunction } from '../../runtime/index.ts';
import { installPeers, requirePeer } from '../peers/index.ts';
import { relativeError } from '../support/compare.ts';
import { median } from './measure.ts';

installPeers();
const tf = requirePeer('@tensorflow/tfjs-core');
requirePeer('@tensorflow/tfjs-backend-wasm');
await tf.setBackend('wasm');

const product = (rows: number, depth: number, columns: number) => ({
  name: `matmul ${rows}x${depth}x${columns}`,
  shapes: [
    [rows, depth],
    [depth, columns],
  ],
  ours: (graph, input, weights) => graph.createFullyConnected({ input, weights }),
  // Only the fused form reaches XNNPACK.
  theirs: (a, b) => tf.fused.matMul({ a, b }),
});
const convolution = (side: number, channels: number, size: number) => ({
  name: `${size}x${size} convolution ${side}x${side}x${channels}`,
  shapes: [
    [1, side, side, channels],
    [size, size, channels, channels],
  ],
  ours: (graph, input, weights) =>
    graph.createConvolution({
      input,
      filter: graph.createTranspose({ input: weights, shuffle: [3, 0, 1, 2] }),
      kernels: [size, size],
      pads: new Array(4).fill(size >> 1),
    }),
  theirs: (input, weights) => tf.conv2d(input, weights, 1, 'same'),
});

for (const { name, shapes, ours, theirs } of [
  product(128, 384, 1536),
  product(512, 512, 512),
  convolution(56, 64, 3),
  convolution(28, 128, 1),
  convolution(28, 32, 5),
]) {
  const [x, weights] = shapes.map((dims, seed) => randomTensor('float32', dims, seed + 1));
  const graph = new GraphFunction();
  graph.createOutput('y', ours(graph, graph.createInput('x', x.type), new Constant(weights)));
  using model = await compile(graph, { backend: 'wasm', threads: 1 });
  const theirWeights = tf.tensor(weights.data, weights.dims);
  const runs = [
    () => model.runSync({ x }).y.data,
    () => {
      // Not `tf.tidy`, which would search every element of the returned array for tensors.
      const input = tf.tensor(x.data, x.dims);
      const output = theirs(input, theirWeights);
      const data = output.dataSync();
      tf.dispose([input, output]);
      return data;
    },
  ];
  if (!(relativeError(runs[0](), runs[1]()) < 1e-4)) throw new Error(`${name}: the results differ.`);

  const times: number[][] = [[], []];
  for (const end = performance.now() + 3000; performance.now() < end; ) {
    for (const [side, run] of runs.entries()) {
      const start = performance.now();
      run();
      times[side].push(performance.now() - start);
    }
  }
  const [our, their] = times.map((all) => median(all.slice(all.length >> 1)));
  console.log(
    `${name.padEnd(32)} ${our.toFixed(2)} ms against ${their.toFixed(2)} ms: ${(their / our).toFixed(2)} times as fast`,
  );
}
