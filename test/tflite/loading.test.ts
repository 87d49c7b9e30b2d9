// Reading TFLite files, and refusing them.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { encode } from 'flatbuffers/js/flexbuffers.js';
import { describe, expect, it } from 'vitest';
import { builtinPack } from '../../runtime/builtin-pack.generated.ts';
import { importTflite } from '../../runtime/import/tflite/import.ts';
import {
  importGraph,
  type LoadOptions,
  loadModel,
  OpsmithError,
  SwishNode,
  Tensor,
  UnsupportedModelError,
} from '../../runtime/index.ts';
import { temporaryFolder } from '../support/folders.ts';
import { OPERATOR_MODELS } from './operators.ts';
import { constant, type Fields, type OperatorSpec, type TensorSpec, writeFile, writeModel } from './writer.ts';

const load = (operators: OperatorSpec[], options?: LoadOptions) =>
  loadModel(writeModel(operators), { backend: 'interpreter', ...options });

const folder = temporaryFolder();
const importBytes = (bytes: Uint8Array) => importTflite(bytes, builtinPack);

/** The numbers that a constant stands for. */
async function contentsOf(kind: string, tensor: TensorSpec) {
  using model = await load([{ kind, inputs: [tensor], outputs: [{ name: 'y', dims: tensor.dims }] }]);
  return model.runSync({}).y.toArray();
}

function sparseTensor(values: number[], indices: number[], dims = [2, 4]): TensorSpec {
  const compressed: Fields = {
    0: 1,
    2: 3,
    3: { 0: Uint8Array.of(0, 1, 3) },
    4: 2,
    5: { 0: Uint16Array.from(indices) },
  };
  const sparsity = { 0: Int32Array.of(0, 1, 2), 1: Int32Array.of(1), 2: [{ 1: 2 }, compressed, { 1: 2 }] };
  return { ...constant('float32', values, dims), fields: { 6: sparsity } };
}

describe('weights', () => {
  it('widens float16', async () => {
    expect(await contentsOf('DEQUANTIZE', constant('float16', [1.5, -65504]))).toEqual([1.5, -65504]);
  });

  it('expands sparse blocks', async () => {
    expect(await contentsOf('DENSIFY', sparseTensor([1, 2, 3, 4, 5, 6], [1, 0, 1]))).toEqual([0, 0, 1, 2, 3, 4, 5, 6]);
  });

  it('unpacks int4, and scales each channel', async () => {
    const packed = {
      dims: [1, 3],
      type: 'int4',
      data: Uint8Array.of(0xf7, 0x08),
      scales: [1, 2, 0.5],
      zeroPoints: [0, 1, 0],
      axis: 1,
    };
    expect(await contentsOf('DEQUANTIZE', packed)).toEqual([7, -4, -4]);
  });
});

describe('inputs and outputs', () => {
  const x = { name: 'x', dims: [1, 2, 2, 1], fields: { 7: Int32Array.of(-1, -1, 2, 1) } };
  const y = { name: 'y', dims: [1, 1, 1, 1] };
  const strided: [number, Fields] = [1, { 1: 2, 2: 2 }];
  const sum: OperatorSpec = {
    kind: 'CONV_2D',
    inputs: [x, constant('float32', [1, 1, 1, 1], [1, 2, 2, 1])],
    outputs: [y],
    options: strided,
  };

  it('keeps free sizes symbolic, with the padding that follows from them', async () => {
    using model = await load([sum]);
    expect(model.inputs).toEqual([{ name: 'x', element: 'float32', dims: ['batch', 'x_1', 2, 1] }]);
    expect(model.runSync({ x: new Tensor('float32', [1, 2, 3, 4, 5, 6], [1, 3, 2, 1]) }).y.toArray()).toEqual([10, 11]);
    expect(model.runSync({ x: new Tensor('float32', [1, 2, 3, 4], [2, 1, 2, 1]) }).y.toArray()).toEqual([3, 7]);
    expect(model.compilations).toBe(1);
  });

  it('takes sizes from "dims", or from the file where an operator needs them fixed', async () => {
    const pool: OperatorSpec = {
      kind: 'MAX_POOL_2D',
      inputs: [x],
      outputs: [y],
      options: [5, { 1: 2, 2: 2, 3: 2, 4: 2 }],
    };
    const dimsOf = async (options?: LoadOptions) =>
      (await importGraph(writeModel([pool]), options)).inputs[0].dims.map(String);
    expect(await dimsOf()).toEqual(['1', '2', '2', '1']);
    expect(await dimsOf({ dims: { x_1: 7 } })).toEqual(['batch', '7', '2', '1']);
  });

  it('holds inputs constant on request', async () => {
    using model = await load([sum], { constants: { x: new Tensor('float32', [1, 2], [1, 1, 2, 1]) } });
    expect(model.runSync({}).y.toArray()).toEqual([3]);
    await expect(load([sum], { constants: { z: new Tensor('float32', [1]) } })).rejects.toThrow('no input "z"');
    await expect(load([sum], { constants: { x: new Tensor('float32', [1]) } })).rejects.toThrow('Input "x": expected');
  });

  it('gives quantised ones their scale and zero point', async () => {
    const tensor = (name: string, scale: number) => ({
      name,
      dims: [2],
      type: 'uint8',
      scales: [scale],
      zeroPoints: [10],
    });
    using model = await load([{ kind: 'RELU', inputs: [tensor('x', 1)], outputs: [tensor('y', 0.5)] }]);
    const result = model.runSync({ x: new Tensor({ kind: 'quint8', scale: 1, offset: 10 }, [3, 14]) }).y;
    expect(result).toEqual(new Tensor({ kind: 'quint8', scale: 0.5, offset: 10 }, [10, 18]));
  });

  it("takes MFCC's sample rate from an input", async () => {
    const customOptions = encode({
      lower_frequency_limit: 20,
      upper_frequency_limit: 4000,
      filterbank_channel_count: 40,
      dct_coefficient_count: 2,
    });
    const inputs = [
      { name: 'powers', dims: [1, 1, 513] },
      { name: 'rate', dims: [1], type: 'int32' },
    ];
    using model = await load([{ kind: 'Mfcc', inputs, outputs: [y], customOptions }]);
    const powers = new Tensor(
      'float32',
      Float32Array.from({ length: 513 }, (_, bin) => bin + 1),
      [1, 1, 513],
    );
    // TensorFlow's values for this spectrum.
    const result = model.runSync({ powers, rate: new Tensor('int32', [22050]) }).y;
    expect(result.toArray()).toEqual([expect.closeTo(29.1397, 3), expect.closeTo(-6.41569, 3)]);
  });

  it('knows a file by its contents, and survives a wrong input', async () => {
    writeFileSync(join(folder, 'model.bin'), writeModel([sum]));
    using model = await loadModel(join(folder, 'model.bin'), { backend: 'wasm', threads: 1, cache: false });
    expect(() => model.runSync({ x: new Tensor('float32', [1]) })).toThrow('Input "x": expected float32[batch,');
    expect(model.runSync({ x: new Tensor('float32', [1, 2], [1, 1, 2, 1]) }).y.toArray()).toEqual([3]);
    expect(model.compilations).toBe(1);
  });
});

it('imports a custom operator that a pack maps', async () => {
  const tflite = [{ op: 'Gate', node: SwishNode, inputs: ['input'], members: { alpha: 0 } }];
  const pack = { nodes: [], instructions: [], onnx: [], tflite, kernels: {}, lowerings: {}, rules: [] };
  const gate = { kind: 'Gate', inputs: [constant('float32', [6])], outputs: [{ name: 'y', dims: [1] }] };
  using model = await load([{ ...gate, customOptions: Uint8Array.of(0) }], { packs: [pack] });
  expect(model.runSync({}).y.toArray()).toEqual([3]);
});

describe('files that cannot run', () => {
  const unary = (kind: string, input: TensorSpec, name = 'y'): OperatorSpec => ({
    kind,
    inputs: [input],
    outputs: [{ name, dims: [1] }],
  });

  it('lists everything that is unsupported at once', async () => {
    const error = await load([
      unary('SVDF', { dims: [1] }, 'first'),
      unary('SVDF', { name: 'state', dims: [1], fields: { 5: 1 } }),
      { ...unary('constructor', { name: 'text', dims: [1], type: 'string' }), customOptions: Uint8Array.of(0) },
      unary('NEG', { dims: [1], type: 'complex64' }),
    ]).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UnsupportedModelError);
    expect(error.problems).toEqual([
      'state that lasts between runs, in the tensor "state"',
      'the element type string, in the tensor "text"',
      'the operator SVDF, in "first" and 1 more',
      'the custom operator "constructor", in "y"',
      'complex numbers in NEG, in "y"',
    ]);
  });

  it.each([
    [unary('NEG', constant('float32', [1, 2], [3])), 'tensor 0 is float32[3], but has 8 bytes'],
    [unary('NEG', { dims: [2 ** 20, 2 ** 20] }), 'tensor 0 has the shape [1048576,1048576]'],
    [unary('NEG', { dims: [1], fields: { 2: 99 } }), 'tensor 0 has buffer 99, of 3'],
    [unary('NEG', { dims: [3], type: 'int8', scales: [1, 2] }), 'has 2 scales along axis 0 of the shape [3]'],
    [unary('NEG', { dims: [1], type: 'int8', scales: [1], zeroPoints: [300] }), 'a zero point that int8 cannot have'],
    [unary('DENSIFY', sparseTensor([1, 2, 3, 4, 5, 6], [1, 0, 2])), 'does not fit its 6 values'],
    [unary('DENSIFY', sparseTensor([1, 2, 3, 4, 5, 6], [1, 0, 1], [2, 2 ** 26])), 'far more data than it holds'],
    [unary('ADD', { dims: [1] }), 'ADD "y": input 1 is missing.'],
    [
      { ...unary('FILL', { dims: [] }), inputs: [constant('int32', [2 ** 20, 2 ** 20]), { dims: [] }] },
      'FILL "y": Broadcast: result would be float32[1048576,1048576], which is over the limit',
    ],
  ])('explains fault %#', async (operator, message) => {
    await expect(load([operator])).rejects.toThrow(message);
  });

  it('refuses another version, no graph, and operators in the wrong order', () => {
    expect(() => importBytes(writeFile({ 0: 4 }))).toThrow('has schema version 4');
    expect(() => importBytes(writeFile({ 0: 3 }))).toThrow('it has no graph');
    const first = unary('NEG', { dims: [1] }, 'middle');
    expect(() => importBytes(writeModel([unary('NEG', first.outputs[0]), first]))).toThrow(
      '"middle" is read before it is written',
    );
  });

  const files = Object.values(OPERATOR_MODELS).map(({ operators }) => writeModel(operators));

  it('says that a file is truncated, wherever it is cut', () => {
    const bytes = files[files.length - 1];
    // The last bytes are padding.
    for (let length = 8; length < bytes.length - 16; length += 37) {
      expect(() => importBytes(bytes.slice(0, length))).toThrow('The TFLite file is truncated or damaged: ');
    }
  });

  it('either imports a file with changed bytes or says what is wrong', () => {
    const changes = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(255)), { minLength: 1, maxLength: 6 });
    const property = fc.property(fc.constantFrom(...files), changes, (file, changed) => {
      const bytes = file.slice();
      for (const [position, value] of changed) bytes[position % bytes.length] = value;
      try {
        importBytes(bytes);
      } catch (error) {
        if (!(error instanceof OpsmithError)) throw error;
      }
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
  });
});
