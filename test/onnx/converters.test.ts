// What converters promise beyond their values: symbolic sizes, the tuned kernels, and clear refusals.
import { expect, it } from 'vitest';
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import { loadModel, Tensor } from '../../runtime/index.ts';
import { dataType, floats, type GraphSpec, int64s, onnxModel } from '../support/onnx.ts';
import { loadNode, type SingleNode } from './single-node.ts';

const options = { backend: 'wasm', threads: 1 } as const;
const random = (...dims: number[]) => randomTensor('float32', dims);
const none = undefined;

it.each<[string, string, (Tensor | undefined)[], SingleNode['attributes']]>([
  ['LSTM', 'n,1,2', [random(1, 12, 2), random(1, 12, 3)], {}],
  ['Resize', '1,2,n,n', [none, floats([1, 1, 1.5, 2])], { mode: 'linear' }],
  ['ConvTranspose', '1,2,n', [random(2, 3, 3)], { strides: [2], auto_pad: 'SAME_UPPER' }],
  ['Pad', 'n', [int64s([2, 2])], { mode: 'reflect' }],
  ['CenterCropPad', 'n', [int64s([6])], {}],
  ['Einsum', 'n,n', [], { equation: 'ii->i' }],
  ['Attention', '1,2,n,4', [random(1, 1, 6, 4), random(1, 1, 6, 4)], { is_causal: 1 }],
  ['com.microsoft.Attention', '1,n,4', [random(4, 12), random(12)], { num_heads: 2, unidirectional: 1 }],
  ['STFT', '1,n,1', [int64s([2], []), random(4)], {}],
  ['DFT', '1,n,1', [], { onesided: 1 }],
])('%s is compiled once for every length', async (op, shape, rest, attributes) => {
  const inputOf = (length: number) => random(...shape.replaceAll('n', String(length)).split(',').map(Number));
  using model = await loadNode(
    { op, opset: 24, inputs: [inputOf(5), ...rest], attributes, type: `float32[${shape}]` },
    1,
    'wasm',
  );
  for (const length of [5, 8, 13])
    expect(model.profile({ x0: inputOf(length) }).every((step) => step.compiled)).toBe(true);
  expect(model.compilations).toBe(1);
});

async function stepsOf(graph: GraphSpec, x: Tensor) {
  using model = await loadModel(onnxModel(graph, 24), options);
  return model.profile({ x }).map((step) => step.ops);
}

it('the channels stay last through Pad and Resize', async () => {
  const steps = await stepsOf(
    {
      inputs: { x: 'float32[1,1,6,6]' },
      initializers: {
        w: random(8, 1, 3, 3),
        v: random(1, 8, 1, 1),
        pads: int64s([0, 0, 1, 2, 0, 0, 3, 4]),
        scales: floats([1, 1, 2, 3]),
      },
      nodes: [
        ['Conv', 'x w', 'a'],
        ['Pad', 'a pads', 'b', { mode: 'edge' }],
        ['Resize', ['b', '', 'scales'], 'c'],
        ['Conv', 'c v', 'y'],
      ],
      outputs: ['y'],
    },
    random(1, 1, 6, 6),
  );
  expect(steps.flat()).toContain('Resize');
  expect(steps.flat()).not.toContain('Transpose');
});

it('float16 attention reaches the attention kernel', async () => {
  const graph: GraphSpec = {
    inputs: { x: 'float16[2,5,8]' },
    nodes: [
      ['Transpose', 'x', 't', { perm: [0, 2, 1] }],
      ['MatMul', 'x t', 's'],
      ['Softmax', 's', 'p'],
      ['MatMul', 'p x', 'y'],
    ],
    outputs: ['y'],
  };
  expect((await stepsOf(graph, randomTensor('float16', [2, 5, 8]))).flat()).toContain('ScaledAttention');
});

it('a Cast to float16 still rounds, though the arithmetic after it is in float32', async () => {
  const graph: GraphSpec = {
    inputs: { x: 'float32[1]' },
    nodes: [
      ['Cast', 'x', 'h', { to: dataType('float16') }],
      ['Neg', 'h', 'n'],
      ['Cast', 'n', 'y', { to: dataType('float32') }],
    ],
    outputs: ['y'],
  };
  using model = await loadModel(onnxModel(graph), options);
  expect(model.runSync({ x: floats([2049]) }).y.toArray()).toEqual([-2048]);
});

it('MaxUnpool puts the values back where MaxPool found them, at an odd size too', async () => {
  const window = { kernel_shape: [2, 2], strides: [2, 2] };
  const graph: GraphSpec = {
    inputs: { x: 'float32[1,1,3,3]' },
    nodes: [
      ['MaxPool', 'x', 'p i', window],
      ['Shape', 'x', 's'],
      ['MaxUnpool', 'p i s', 'y', window],
    ],
    outputs: ['y'],
  };
  using model = await loadModel(onnxModel(graph), options);
  expect(model.runSync({ x: floats([1, 2, 9, 3, 4, 9, 9, 9, 9], [1, 1, 3, 3]) }).y.toArray()).toEqual([
    0, 0, 0, 0, 4, 0, 0, 0, 0,
  ]);
});

it('integers in the attributes of a Constant keep all 64 bits, so a Slice can run to the largest', async () => {
  const exact = [2n ** 63n - 1n, -(2n ** 63n), 2n ** 53n + 1n];
  const graph: GraphSpec = {
    inputs: { x: 'float32[3]' },
    nodes: [
      ['Constant', '', 'all', { value_ints: exact }],
      ['Constant', '', 'start', { value_ints: [1] }],
      ['Constant', '', 'end', { value_ints: exact.slice(0, 1) }],
      ['Slice', 'x start end', 'tail'],
    ],
    outputs: ['all', 'tail'],
  };
  using model = await loadModel(onnxModel(graph), options);
  const { all, tail } = model.runSync({ x: floats([1, 2, 3]) });
  expect([all.toArray(), tail.toArray()]).toEqual([exact, [2, 3]]);
});

it('values that an attribute cannot have are all listed at load', async () => {
  const graph: GraphSpec = {
    inputs: { x: 'float32[1]' },
    nodes: [
      ['Resize', 'x', 'a', { mode: 'lanczos' }],
      ['GRU', 'x x x', 'b', { activations: ['Sigmoid', 'Gelu'] }],
      ['Einsum', 'x', 'c', { equation: 'i+j' }],
      ['Pad', 'x x', 'y', { mode: 'mirror' }],
    ],
    outputs: ['a', 'b', 'c', 'y'],
  };
  await expect(loadModel(onnxModel(graph), options)).rejects.toThrow(
    /Resize: .*"mode".*"Gelu".*"i\+j".*Pad: .*"mode"/s,
  );
});

it.each<[string, SingleNode, RegExp]>([
  ['training', { op: 'Dropout', inputs: [random(2), none, new Tensor('bool', [1], [])] }, /Dropout in training mode/],
  [
    'causal attention to another sequence',
    {
      op: 'com.microsoft.MultiHeadAttention',
      inputs: [random(1, 2, 1), random(1, 3, 1), random(1, 3, 1)],
      attributes: { num_heads: 1, unidirectional: 1 },
    },
    /needs a new key for each query/,
  ],
  ['too few axes', { op: 'EyeLike', inputs: [random(2)] }, /input 0 is float32\[2\], but must have 2 axes/],
  ['no step', { op: 'Range', inputs: [int64s([1], []), int64s([5], [])] }, /input 2 is missing/],
  [
    'an empty limit',
    { op: 'Range', inputs: [floats([1], []), floats([]), floats([1], [])] },
    /input 1 must have one element/,
  ],
  [
    'a short list of strides',
    { op: 'ConvTranspose', inputs: [random(1, 1, 2, 2), random(1, 1, 1, 1)], attributes: { strides: [1] } },
    /strides is \[1\], but the window has 2 axes/,
  ],
  ['shapes that differ', { op: 'Add', opset: 6, inputs: [random(2, 2), random(2)] }, /float32\[2\] does not fit/],
  [
    'a wrong weight',
    { op: 'GRU', inputs: [random(1, 1, 2), random(1, 3, 5), random(1, 3, 1)] },
    /W is .* must be \[1,3,2\]/,
  ],
  [
    'a length past the end',
    { op: 'RNN', inputs: [random(2, 1, 1), random(1, 1, 1), random(1, 1, 1), none, new Tensor('int32', [3])] },
    /index 3 is out of range/,
  ],
  [
    'a write past the cache',
    { op: 'TensorScatter', opset: 24, inputs: [random(1, 3, 1), random(1, 2, 1), int64s([2])] },
    /index 2 is out of range/,
  ],
])('%s is an error', async (_, node, message) => {
  const run = async () => {
    using model = await loadNode(node, 1, 'wasm');
    await model.run({ x0: node.inputs[0] as Tensor });
  };
  await expect(run()).rejects.toThrow(message);
});
