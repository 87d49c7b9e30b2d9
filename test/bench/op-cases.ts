// `--ops`: one small and one large model for each family of ops, holding that op alone.
import { mkdirSync, writeFileSync } from 'node:fs';
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import type { Tensor } from '../../runtime/index.ts';
import { float, floats, int64s, type NodeSpec, onnxModel } from '../support/onnx.ts';
import { type Case, caseOf } from './cases.ts';
import { CACHE } from './engine.ts';

/** A shape is a float input, a tensor is a constant, and `below` makes an input of indices. */
type Operand = number[] | Tensor | { dims: number[]; below: number } | undefined;
type OpSpec = [op: string, operands: Operand[], attributes?: NodeSpec[3], outputs?: string];

const weights = (...dims: number[]) => randomTensor('float32', dims, 7, [-0.1, 0.1]);
const same = (pad: number, rank = 2) => new Array(2 * rank).fill(pad);

/** `c` is a number of channels, `s` the side of an image, and `n` the side of a matrix. */
function families(c: number, s: number, n: number): Record<string, OpSpec> {
  const image = [1, c, s, s];
  const cube = [s, c, n / 4];
  const recurrent = (gates: number): Operand[] => [
    [s, 1, 2 * c],
    weights(1, gates * 2 * c, 2 * c),
    weights(1, gates * 2 * c, 2 * c),
    weights(1, gates * 4 * c),
  ];
  const reductions = ['Sum', 'Max'].flatMap((name) =>
    [0, 1, 2].map((axis) => [`reduce-${name.toLowerCase()}-axis${axis}`, [`Reduce${name}`, [cube, int64s([axis])]]]),
  );
  const unary = ['Relu', 'Exp', 'Softplus', 'Tanh', 'Erf', 'Sigmoid', 'Sin', 'Gelu'].map((op) => [
    op.toLowerCase(),
    [op, [image]],
  ]);
  return {
    matmul: ['MatMul', [[n, n], weights(n, n)]],
    'matmul-inputs': [
      'MatMul',
      [
        [n, n],
        [n, n],
      ],
    ],
    'matmul-batched': [
      'MatMul',
      [
        [8, s, c],
        [8, c, s],
      ],
    ],
    'matrix-vector': ['MatMul', [[1, 4 * n], weights(4 * n, 4 * n)]],
    'conv-1x1': ['Conv', [image, weights(2 * c, c, 1, 1)]],
    'conv-3x3': ['Conv', [image, weights(c, c, 3, 3), weights(c)], { pads: same(1) }],
    'conv-strided': ['Conv', [image, weights(c, c, 5, 5)], { pads: same(2), strides: [2, 2] }],
    'conv-grouped': ['Conv', [image, weights(c, c / 4, 3, 3)], { pads: same(1), group: 4 }],
    'conv-depthwise': ['Conv', [image, weights(c, 1, 3, 3)], { pads: same(1), group: c }],
    'conv-dilated': ['Conv', [image, weights(c, c, 3, 3)], { pads: same(2), dilations: [2, 2] }],
    'conv-1d': ['Conv', [[1, c, s * s], weights(c, c, 5)], { pads: same(2, 1) }],
    'conv-3d': ['Conv', [[1, c / 2, 8, s / 2, s / 2], weights(c / 2, c / 2, 3, 3, 3)], { pads: same(1, 3) }],
    'conv-transposed': ['ConvTranspose', [image, weights(c, c / 2, 4, 4)], { pads: same(1), strides: [2, 2] }],
    'max-pool': ['MaxPool', [image], { kernel_shape: [3, 3], strides: [2, 2], pads: same(1) }],
    'average-pool': ['AveragePool', [image], { kernel_shape: [3, 3], pads: same(1) }],
    'global-pool': ['GlobalAveragePool', [image]],
    'resize-nearest': ['Resize', [image, undefined, floats([1, 1, 2, 2])], { mode: 'nearest' }],
    'resize-linear': ['Resize', [image, undefined, floats([1, 1, 2, 2])], { mode: 'linear' }],
    'resize-cubic': ['Resize', [image, undefined, floats([1, 1, 1.5, 1.5])], { mode: 'cubic' }],
    ...Object.fromEntries([...reductions, ...unary]),
    'reduce-mean-all': ['ReduceMean', [cube]],
    'arg-max': ['ArgMax', [cube], { axis: 2 }],
    'arg-max-axis0': ['ArgMax', [cube], { axis: 0 }],
    cumsum: ['CumSum', [cube, int64s([2], [])]],
    'top-k': ['TopK', [[s, 8 * n], int64s([10])], {}, 'values indices'],
    softmax: ['Softmax', [cube]],
    'softmax-axis1': ['Softmax', [cube], { axis: 1 }],
    'layer-norm': ['LayerNormalization', [[n, n], weights(n), weights(n)]],
    'instance-norm': ['InstanceNormalization', [image, weights(c), weights(c)]],
    lrn: ['LRN', [image], { size: 5, alpha: float(0.01) }],
    add: ['Add', [image, image]],
    'mul-broadcast': ['Mul', [image, [1, c, 1, 1]]],
    cast: ['Cast', [image], { to: 10 }],
    'transpose-matrix': ['Transpose', [[n, n]]],
    'transpose-channels': ['Transpose', [image], { perm: [0, 2, 3, 1] }],
    'transpose-heads': ['Transpose', [[2, s, 8, c]], { perm: [0, 2, 1, 3] }],
    concat: ['Concat', [image, image], { axis: 3 }],
    slice: ['Slice', [image, int64s([1, 0]), int64s([s, s]), int64s([2, 3]), int64s([1, 2])]],
    pad: ['Pad', [image, int64s([0, 0, 2, 2, 0, 0, 2, 2])]],
    'pad-reflect': ['Pad', [image, int64s([0, 0, 2, 2, 0, 0, 2, 2])], { mode: 'reflect' }],
    tile: ['Tile', [image, int64s([1, 1, 2, 2])]],
    'depth-to-space': ['DepthToSpace', [image], { blocksize: 2 }],
    'gather-rows': ['Gather', [weights(8 * n, n), { dims: [n], below: 8 * n }]],
    'gather-columns': ['Gather', [[n, n], { dims: [n], below: n }], { axis: 1 }],
    'gather-elements': ['GatherElements', [[n, n], { dims: [n, n], below: n }], { axis: 1 }],
    'scatter-add': ['ScatterND', [[n, n], { dims: [s, 1], below: n }, [s, n]], { reduction: 'add' }],
    'grid-sample': ['GridSample', [image, [1, s, s, 2]]],
    'roi-align': [
      'RoiAlign',
      [image, randomTensor('float32', [s, 4], 7, [0, s]), { dims: [s], below: 1 }],
      { output_height: 7, output_width: 7, sampling_ratio: 2 },
    ],
    'suppress-boxes': ['NonMaxSuppression', [[1, 8 * n, 4], [1, 4, 8 * n], int64s([s]), floats([0.5]), floats([0.25])]],
    lstm: ['LSTM', recurrent(4), { hidden_size: 2 * c }],
    gru: ['GRU', recurrent(3), { hidden_size: 2 * c }],
  };
}

function opCase(name: string, [op, operands, attributes, outputs = 'y']: OpSpec): Case {
  const names = operands.map((operand, position) => (operand ? `x${position}` : ''));
  const entries = operands.map((operand, position) => [names[position], operand] as const);
  const inputs = entries.flatMap(([input, operand]) => {
    if (Array.isArray(operand)) return [{ name: input, dtype: 'float32', dims: operand }];
    return operand && 'below' in operand
      ? [{ name: input, dtype: 'int64', dims: operand.dims, range: [0, operand.below - 1] }]
      : [];
  });
  const bytes = onnxModel(
    {
      inputs: Object.fromEntries(inputs.map((input) => [input.name, `${input.dtype}[${input.dims}]`])),
      initializers: Object.fromEntries(entries.filter(([, operand]) => operand && 'data' in operand)) as Record<
        string,
        Tensor
      >,
      nodes: [[op, names, outputs, attributes]],
      outputs: outputs.split(' '),
    },
    20,
  );
  const path = `${CACHE}/ops/${name}.onnx`;
  writeFileSync(path, bytes);
  return caseOf(name, path, { inputs });
}

export function opCases(only: RegExp): Case[] {
  mkdirSync(`${CACHE}/ops`, { recursive: true });
  const sized = { small: families(16, 14, 64), large: families(64, 96, 512) };
  return Object.keys(sized.small)
    .flatMap((family) => Object.entries(sized).map(([size, specs]) => [`${family}.${size}`, specs[family]] as const))
    .filter(([name]) => only.test(name))
    .map(([name, spec]) => opCase(name, spec));
}
