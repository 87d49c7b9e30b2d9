// The command, as it is built for the package.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { dump } from 'npyjs';
import { PNG } from 'pngjs';
import { beforeAll, expect, it } from 'vitest';
import { buildLibrary } from '../../build/library.ts';
import { temporaryFolder } from '../support/folders.ts';
import { floats, onnxModel } from '../support/onnx.ts';

const dist = resolve('node_modules/.cache/opsmith-commands');
const folder = temporaryFolder();
const write = (name: string, contents: string | Uint8Array) => writeFileSync(join(folder, name), contents);
const opsmith = (line: string) =>
  spawnSync(process.execPath, [join(dist, 'cli.js'), ...line.split(' ')], { cwd: folder, encoding: 'utf8' });
const json = (line: string) => JSON.parse(opsmith(`${line} --json`).stdout);

beforeAll(async () => {
  await buildLibrary(dist);
  const initializers = { w: floats([1, 0, -1, 0, 1, 1], [2, 3]) };
  write(
    'dense.onnx',
    onnxModel({
      inputs: { x: 'float32[batch,2]' },
      initializers,
      nodes: [
        ['MatMul', 'x w', '<product>'],
        ['Relu', '<product>', 'y'],
      ],
      outputs: ['y'],
    }),
  );
  write(
    'colour.onnx',
    onnxModel({ inputs: { x: 'float32[1,3,4,4]' }, nodes: [['GlobalAveragePool', 'x', 'y']], outputs: ['y'] }),
  );
  write('strange.onnx', onnxModel({ inputs: { x: 'float32[1]' }, nodes: [['Levitate', 'x', 'y']], outputs: ['y'] }));
});

it('run reads JSON, with a byte-order mark too, and .npy', () => {
  write('x.JSON', '\uFEFF[[6, 7]]\r\n');
  write('x.npy', new Uint8Array(dump(Float64Array.of(6, 7), [1, 2])));
  for (const input of ['x.JSON', 'x=x.npy']) {
    expect(json(`run dense.onnx --backend wasm --input ${input}`).outputs).toEqual({
      y: { kind: 'float32', dims: [1, 3], values: [6, 7, 1] },
    });
  }
});

it('run reads back what it prints as JSON, NaN and infinities too', () => {
  write('same.onnx', onnxModel({ inputs: { x: 'float32[3]' }, nodes: [['Identity', 'x', 'y']], outputs: ['y'] }));
  const printed = { kind: 'float32', dims: [3], values: ['NaN', '-Infinity', 0.5] };
  write('printed.json', JSON.stringify(printed));
  expect(json('run same.onnx --backend wasm -i printed.json').outputs.y).toEqual(printed);
});

it("run brings a picture to the input's size", () => {
  const picture = new PNG({ width: 9, height: 7 });
  picture.data.fill(Buffer.of(255, 0, 51, 255));
  write('red.png', PNG.sync.write(picture));
  expect(json('run colour.onnx --backend wasm -i red.png').outputs.y.values).toEqual(
    [1, 0, 0.2].map((shade) => expect.closeTo(shade, 5)),
  );
});

it('ends quietly when the reader of its output has left', async () => {
  const child = spawn(process.execPath, [join(dist, 'cli.js'), 'run', 'dense.onnx', '--backend', 'wasm'], {
    cwd: folder,
  });
  child.stdout.destroy();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

it('inspect counts ops, work and memory, and lists what is unsupported', () => {
  expect(json('inspect dense.onnx --dims batch=5')).toMatchObject({
    ops: { FullyConnected: 1, Relu: 1 },
    fusedSteps: 1,
    operations: 2 * 5 * 2 * 3,
    weightBytes: 24,
  });
  expect(opsmith('inspect strange.onnx')).toMatchObject({
    status: 1,
    stdout: 'Unsupported\n  the op Levitate, in Levitate "y"\n',
  });
});

it('inspect prints the program after any pass, and draws it', () => {
  expect(json('inspect dense.onnx --passes').passes).toEqual(
    expect.arrayContaining(['import', 'lower', 'instructions', 'all']),
  );
  expect(opsmith('inspect dense.onnx --after all').stdout).toContain('AllocActivation');
  expect(opsmith('inspect dense.onnx --svg graph.svg').status).toBe(0);
  expect(readFileSync(join(folder, 'graph.svg'), 'utf8')).toContain('>&#60;product&#62;</text>');
});

it('bench, profile and compile report as JSON', () => {
  expect(json('bench dense.onnx --backend wasm --threads 1 --seconds 0.01')).toMatchObject({
    backend: 'wasm',
    threads: 1,
    runs: expect.any(Number),
  });
  expect(json('profile dense.onnx --backend wasm --trace trace.json').steps).toMatchObject([
    { flops: 12, compiled: true },
  ]);
  expect(JSON.parse(readFileSync(join(folder, 'trace.json'), 'utf8')).traceEvents).toHaveLength(1);
  expect(Object.keys(json('compile dense.onnx --out out').files).sort()).toEqual(readdirSync(join(folder, 'out')));
});

it('compare names the first layer that is further from the interpreter than the tolerance', () => {
  // Negating is exact. The compiled exponential is a few units in the last place off.
  write(
    'exp.onnx',
    onnxModel({
      inputs: { x: 'float32[1000]' },
      nodes: [
        ['Neg', 'x', 'a'],
        ['Abs', 'a', 'b'],
        ['Exp', 'b', 'c'],
        ['Neg', 'c', 'y'],
      ],
      outputs: ['y'],
    }),
  );
  expect(opsmith('compare exp.onnx --backend wasm').status).toBe(0);
  const { status, stdout } = opsmith('compare exp.onnx --backend wasm --tolerance 1e-12 --json');
  expect([status, JSON.parse(stdout).departure.node]).toEqual([2, 'Exp "c"']);
});

it('gen gives each mistake with its place as JSON', () => {
  mkdirSync(join(folder, 'defs'));
  write('defs/bad.yaml', 'ops:\n  Bad:\n    extends: unaryFloat\n    compute: inpt\n');
  const { errors } = JSON.parse(
    spawnSync(process.execPath, ['--import', 'tsx', 'generator/main.ts', join(folder, 'defs'), '--json'], {
      encoding: 'utf8',
    }).stdout,
  );
  expect(errors).toContainEqual({
    file: 'defs/bad.yaml',
    line: 4,
    column: 14,
    message: expect.stringContaining('Did you mean "input"?'),
  });
});

it.each([
  ['run none.onnx', 'Cannot read the model'],
  ['run dense.onnx -i none.npy', 'Cannot read none.npy as the input "x"'],
  ['run dense.onnx -i z=x.npy', '"z=x.npy" is for no input'],
  ['run dense.onnx --threads many', 'It must be a whole number'],
  ['inspect dense.onnx --after nothing', 'There is no pass "nothing"'],
  ['compile dense.onnx --out dense.onnx/out', 'Cannot write the bundle'],
])('"%s" fails with a message and no stack trace', (line, message) => {
  const { status, stderr } = opsmith(line);
  expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

it.each(['run', 'bench', 'profile', 'inspect', 'compare', 'quantize', 'compile', 'gen'])(
  '%s --help has an example and --json',
  (command) => {
    expect(opsmith(`${command} --help`).stdout).toMatch(/--json[\s\S]*Examples?:/);
  },
);
