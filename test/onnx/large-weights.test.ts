// Weights of 64 KB or more stay in their file until they are packed.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { loadModel, OpsmithError, Tensor } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { temporaryFolder } from '../support/folders.ts';
import { floats, type GraphSpec, graphProto, int64s, onnxModel } from '../support/onnx.ts';

const SIDE = 160;
const folder = temporaryFolder();
/** `row + 1000 * column + shift`, which float32 holds exactly. */
const table = (shift = 0) =>
  new Tensor(
    'float32',
    Float32Array.from({ length: SIDE * SIDE }, (_, at) => Math.floor(at / SIDE) + 1000 * (at % SIDE) + shift),
    [SIDE, SIDE],
  );
const row = (element: (column: number) => number) => Array.from({ length: SIDE }, (_, column) => element(column));
const picking = (place: number) => ({
  x: floats(
    row((column) => Number(column === place)),
    [1, SIDE],
  ),
});
const inputs = { x: `float32[1,${SIDE}]` };

let files = 0;
function saved(bytes: Uint8Array) {
  const path = join(folder, `${files++}.onnx`);
  writeFileSync(path, bytes);
  return path;
}

describeBackends('large weights', (backend) => {
  it('are folded, packed and given out, also once their file has been overwritten', async () => {
    const path = saved(
      onnxModel({
        inputs,
        initializers: { a: table(), small: floats([7]), b: table(5) },
        nodes: [
          ['Transpose', 'a', 'turned'],
          ['Sub', 'turned b', 'w'],
          ['MatMul', 'x w', 'product'],
          ['Add', 'product small', 'y'],
          ['Neg', 'b', 'negated'],
        ],
        outputs: ['y', 'negated', 'a'],
      }),
    );
    using model = await loadModel(path, { backend });
    writeFileSync(path, 'gone');
    const { y, negated, a } = model.runSync(picking(3));
    expect(y.toArray()).toEqual(row((column) => column + 3000 - (3 + 1000 * column + 5) + 7));
    expect(a.data).toEqual(table().data);
    expect(negated.data).toEqual(table(5).data.map((value) => -value));
  });

  it('reach a stage that is compiled after their file is gone', async () => {
    const branch = (weights: string): GraphSpec => ({ nodes: [['MatMul', `x ${weights}`, 'z']], outputs: ['z'] });
    const path = saved(
      onnxModel({
        inputs: { ...inputs, first: 'bool[]' },
        initializers: { a: table(), b: table(5) },
        nodes: [['If', 'first', 'y', { then_branch: branch('a'), else_branch: branch('b') }]],
        outputs: ['y'],
      }),
    );
    using model = await loadModel(path, { backend });
    writeFileSync(path, 'gone');
    for (const shift of [0, 5]) {
      const { y } = model.runSync({ ...picking(2), first: new Tensor('bool', [shift === 0], []) });
      expect(y.toArray()).toEqual(row((column) => 2 + 1000 * column + shift));
    }
  });

  it('come from a weight file, which may then be removed', async () => {
    const externalData = Object.entries({ location: `${backend}.bin`, offset: '3' }).map(([key, value]) => ({
      key,
      value,
    }));
    const spec: GraphSpec = { inputs, nodes: [['MatMul', 'x w', 'y']], outputs: ['y'] };
    const weights = { name: 'w', dataType: 1, dims: [BigInt(SIDE), BigInt(SIDE)], dataLocation: 1, externalData };
    const path = saved(onnxModel(spec, 17, { graph: { ...graphProto(spec), initializer: [weights] } } as never));
    writeFileSync(join(folder, `${backend}.bin`), Buffer.concat([Buffer.alloc(3), table().bytes]));
    using model = await loadModel(path, { backend });
    rmSync(join(folder, `${backend}.bin`));
    expect(model.runSync(picking(9)).y.toArray()).toEqual(row((column) => 9 + 1000 * column));
  });
});

it('a chain that reads each weight twice takes no more than linear time', async () => {
  const nodes = Array.from({ length: 60 }, (_, step): GraphSpec['nodes'][0] => [
    'Max',
    `w${step} w${step}`,
    `w${step + 1}`,
  ]);
  const spec: GraphSpec = { inputs, initializers: { w0: table() }, nodes, outputs: ['y'] };
  nodes.push(['MatMul', 'x w60', 'y']);
  using model = await loadModel(saved(onnxModel(spec)), { backend: 'wasm' });
  expect(model.runSync(picking(1)).y.toArray()).toEqual(row((column) => 1 + 1000 * column));
});

it('a damaged file, a weight of the wrong size and a bad index among weights are reported at load', async () => {
  const load = (bytes: Uint8Array) => loadModel(saved(bytes), { backend: 'wasm' });
  const spec: GraphSpec = { inputs, initializers: { w: table() }, nodes: [['MatMul', 'x w', 'y']], outputs: ['y'] };
  await expect(load(onnxModel(spec).subarray(0, 80_000))).rejects.toThrow('not an ONNX model, or it is damaged');

  const graph = graphProto(spec);
  const narrower = { ...graph, initializer: [{ ...graph.initializer?.[0], dims: [BigInt(SIDE), 150n] }] };
  await expect(load(onnxModel(spec, 17, { graph: narrower } as never))).rejects.toThrow(
    'Tensor "w": float32[160,150] takes 96000 bytes, but there are 102400.',
  );

  const initializers = { all: table(), rows: int64s(row((place) => 2 * place)) };
  const gathering: GraphSpec = { ...spec, initializers, nodes: [['Gather', 'all rows', 'w'], ...spec.nodes] };
  await expect(load(onnxModel(gathering))).rejects.toThrow(/Gather.*160/);
});

it('a file with a damaged byte among its headers reads the same from its path as from its bytes', async () => {
  const initializers = { a: table(), b: table(5) };
  const nodes: GraphSpec['nodes'] = [
    ['MatMul', 'x a', 'p'],
    ['MatMul', 'x b', 'q'],
  ];
  const whole = onnxModel({ inputs, initializers, nodes, outputs: ['p', 'q'] });
  const outcome = async (source: string | Uint8Array) => {
    try {
      using model = await loadModel(source, { backend: 'wasm', threads: 1 });
      return Object.values(model.runSync(picking(4))).map((tensor) => tensor.toArray().join());
    } catch (error) {
      return error instanceof OpsmithError ? 'refused' : error;
    }
  };
  const start = Buffer.from(whole).indexOf(table().bytes);
  const between = start + table().bytes.length;
  const place = fc.oneof(fc.nat(start), fc.integer({ min: between, max: between + 20 }));
  await fc.assert(
    fc.asyncProperty(place, fc.nat(255), async (at, byte) => {
      const damaged = whole.with(at, byte);
      expect(await outcome(saved(damaged))).toEqual(await outcome(damaged));
    }),
    { numRuns: 60, seed: 1 },
  );
});
