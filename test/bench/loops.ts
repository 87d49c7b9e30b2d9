// `npm run bench:loops`: what an iteration of a loop costs beside onnxruntime-node, on one thread. The bodies are tiny.
import { buildLibrary } from '../../build/library.ts';
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import { Tensor } from '../../runtime/core/index.ts';
import { installPeers, requirePeer } from '../peers/index.ts';
import { relativeError } from '../support/compare.ts';
import { type GraphSpec, int64s, type NodeSpec, onnxModel } from '../support/onnx.ts';
import { CACHE } from './engine.ts';
import { median } from './measure.ts';

const ITERATION_COUNTS = [100, 5000];
const MILLISECONDS_PER_FIGURE = 200;
const ROW = 'float32[1,64]';

/** `y` comes from `start`, from `rows`, which has one for each iteration, and from their `count`. */
function graphOf(...nodes: NodeSpec[]): GraphSpec {
  return {
    inputs: { count: 'int64[]', start: ROW, rows: 'float32[length,1,64]' },
    initializers: { yes: new Tensor('bool', [true], []), zero: int64s([0]), one: int64s([1]) },
    nodes,
    outputs: { y: 'float32' },
  };
}

/** A loop's body that turns `state` into `next`. */
function body(type: string, ...nodes: NodeSpec[]): { body: GraphSpec } {
  const [inputs, outputs] = [
    { i: 'int64[]', on: 'bool[]', state: type },
    { stillOn: 'bool[]', next: type },
  ];
  return { body: { inputs, nodes: [['Identity', 'on', 'stillOn'], ...nodes], outputs } };
}

const GATHER_ROW: NodeSpec = ['Gather', 'rows i', 'row'];
const ADD_ROW: NodeSpec = ['Add', 'state row', 'next'];
const SLICE_ROW: NodeSpec[] = [
  ['Unsqueeze', 'i zero', 'from'],
  ['Add', 'from one', 'to'],
  ['Slice', 'rows from to zero', 'part'],
  ['Squeeze', 'part zero', 'row'],
];
const RUNNING_SUM: GraphSpec = {
  inputs: { state: ROW, row: ROW },
  nodes: [ADD_ROW, ['Identity', 'next', 'sum']],
  outputs: { next: ROW, sum: ROW },
};

const CASES: Record<string, GraphSpec> = {
  'Loop that gathers a row': graphOf(['Loop', 'count yes start', 'y', body(ROW, GATHER_ROW, ADD_ROW)]),
  'Loop that slices a row': graphOf(['Loop', 'count yes start', 'y', body(ROW, ...SLICE_ROW, ADD_ROW)]),
  'Loop that builds a sequence': graphOf(
    ['SequenceEmpty', '', 'none'],
    ['Loop', 'count yes none', 'all', body('', GATHER_ROW, ['SequenceInsert', 'state row', 'next'])],
    ['ConcatFromSequence', 'all', 'y', { axis: 0 }],
  ),
  Scan: graphOf(['Scan', 'start rows', 'last y', { num_scan_inputs: 1, body: RUNNING_SUM }]),
};

async function medianTime(run: () => Promise<unknown>) {
  const times = [];
  for (const end = performance.now() + MILLISECONDS_PER_FIGURE; performance.now() < end; ) {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  }
  return median(times);
}

installPeers();
const ours = await import((await buildLibrary(`${CACHE}/dist`)).replace(/index\.js$/, 'onnxruntime.js'));
const engines = [
  [ours, 'native'],
  [ours, 'wasm'],
  [requirePeer('onnxruntime-node'), 'cpu'],
];

const row = (name: string, ...cells: string[]) =>
  console.log(name.padEnd(30) + cells.map((cell) => cell.padStart(12)).join(''));
row('Microseconds per iteration', 'iterations', 'native', 'wasm', 'theirs');
for (const [name, graph] of Object.entries(CASES)) {
  for (const count of ITERATION_COUNTS) {
    const tensors = {
      count: int64s([count], []),
      start: randomTensor('float32', [1, 64]),
      rows: randomTensor('float32', [count, 1, 64]),
    };
    const [results, times] = [[], []];
    for (const [library, provider] of engines) {
      const options = { executionProviders: [provider], intraOpNumThreads: 1, logSeverityLevel: 3 };
      const session = await library.InferenceSession.create(onnxModel(graph), options);
      const feeds = Object.fromEntries(
        Object.entries(tensors).map(([input, { kind, data, dims }]) => [input, new library.Tensor(kind, data, dims)]),
      );
      results.push((await session.run(feeds)).y.data);
      times.push(await medianTime(() => session.run(feeds)));
      await session.release();
    }
    if (!results.every((result) => relativeError(result, results.at(-1)) < 1e-4))
      throw new Error(`${name}: the results differ.`);
    row(name, String(count), ...times.map((time) => ((1000 * time) / count).toFixed(1)));
  }
}
