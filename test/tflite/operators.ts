// Models with the operators and options that the single-op cases leave out. What LiteRT gives for them is recorded
// in recorded.json, by `npm run tflite-peer -- --record`.
import { encode } from 'flatbuffers/js/flexbuffers.js';
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import { type ElementType, storageOf } from '../../runtime/core/index.ts';
import { type Model, Tensor } from '../../runtime/index.ts';
import { constant, type Fields, type OperatorSpec, type TensorSpec } from './writer.ts';

const floats = (...dims: number[]): TensorSpec => ({ dims });
const ints = (...dims: number[]): TensorSpec => ({ dims, type: 'int32' });
const bools = (...dims: number[]): TensorSpec => ({ dims, type: 'bool' });
const list = (...values: number[]) => constant('int32', values);
const scalar = (value: number, type = 'int32') => constant(type, [value], []);
const pairs = (...values: number[]) => constant('int32', values, [values.length / 2, 2]);

function weights(dims: number[], type = 'float32', range?: number[]): TensorSpec {
  return { dims, type, data: randomTensor(type as ElementType, dims, dims.length + dims[0], range).data };
}

function op(
  kind: string,
  inputs: OperatorSpec['inputs'],
  outputs: TensorSpec | TensorSpec[],
  type?: number,
  options: Fields = {},
): OperatorSpec {
  return { kind, inputs, outputs: [outputs].flat(), options: type === undefined ? undefined : [type, options] };
}

function custom(kind: string, inputs: TensorSpec[], outputs: TensorSpec[], options: object): OperatorSpec {
  return {
    kind,
    inputs,
    outputs,
    customOptions: options instanceof Int32Array ? new Uint8Array(options.buffer) : encode(options),
  };
}

/** `first`, and then the operator that `next` makes from its outputs. */
function chain(first: OperatorSpec, ...nexts: ((...results: TensorSpec[]) => OperatorSpec)[]) {
  const operators = [first];
  for (const next of nexts) operators.push(next(...operators[operators.length - 1].outputs));
  return operators;
}

const image = floats(1, 5, 4, 2);
const matrix = floats(3, 4);
const [VALID, RELU, RELU6] = [1, 1, 3];

const LAYERS = {
  'dilated convolution': op('CONV_2D', [image, weights([2, 2, 3, 2]), weights([2])], floats(1, 5, 4, 2), 1, {
    1: 1,
    2: 1,
    4: 1,
    5: 2,
  }),
  'grouped, strided convolution': op('CONV_2D', [image, weights([2, 3, 3, 1]), weights([2])], floats(1, 3, 4, 2), 1, {
    1: 1,
    2: 2,
    3: RELU6,
  }),
  'transposed convolution': op(
    'TRANSPOSE_CONV',
    [list(1, 9, 8, 1), weights([1, 3, 3, 2]), image, weights([1])],
    floats(1, 9, 8, 1),
    49,
    { 1: 2, 2: 2, 3: RELU },
  ),
  'transposed convolution with spare rows': op(
    'TRANSPOSE_CONV',
    [list(1, 11, 5, 1), weights([1, 2, 2, 2]), image],
    floats(1, 11, 5, 1),
    49,
    { 0: VALID, 1: 1, 2: 2 },
  ),
  "MediaPipe's transposed convolution": custom(
    'Convolution2DTransposeBias',
    [floats(1, 2, 2, 2), weights([1, 3, 2, 2]), weights([1])],
    [floats(1, 4, 4, 1)],
    Int32Array.of(1, 2, 2),
  ),
  'L2 pool': op('L2_POOL_2D', [image], floats(1, 3, 2, 2), 5, { 1: 2, 2: 2, 3: 2, 4: 3 }),
  'fully connected that keeps its axes': op(
    'FULLY_CONNECTED',
    [image, weights([1, 2]), undefined],
    floats(1, 5, 4, 1),
    8,
    { 2: 1 },
  ),
  'hybrid fully connected': chain(
    op('DEQUANTIZE', [{ ...weights([2, 4], 'int8', [-127, 127]), scales: [0.01, 0.02], axis: 0 }], floats(2, 4)),
    (dequantized) => op('FULLY_CONNECTED', [matrix, dequantized, weights([2])], floats(3, 2), 8),
  ),
  'batched product': op('BATCH_MATMUL', [floats(2, 4, 2), matrix], floats(2, 2, 3), 101, { 0: 1, 1: 1 }),
  'bilinear from centres': op('RESIZE_BILINEAR', [image, list(3, 6)], floats(1, 3, 6, 2), 15, { 3: 1 }),
  'bilinear from corners': op('RESIZE_BILINEAR', [image, list(3, 6)], floats(1, 3, 6, 2), 15, { 2: 1 }),
  'nearest from centres': op('RESIZE_NEAREST_NEIGHBOR', [image, list(3, 7)], floats(1, 3, 7, 2), 74, { 1: 1 }),
  'nearest from corners': op('RESIZE_NEAREST_NEIGHBOR', [image, list(3, 7)], floats(1, 3, 7, 2), 74, { 0: 1 }),
  'softmax with beta': op('SOFTMAX', [matrix], floats(3, 4), 9, { 0: { float: 2.5 } }),
  'L2 normalisation': op('L2_NORMALIZATION', [matrix], floats(3, 4), 12),
  'local response': op('LOCAL_RESPONSE_NORMALIZATION', [floats(1, 1, 2, 5)], floats(1, 1, 2, 5), 13, {
    0: 1,
    1: { float: 1.5 },
    2: { float: 0.7 },
    3: { float: 0.6 },
  }),
};

const ARITHMETIC = {
  ...Object.fromEntries(
    ['ELU', 'SIGN', 'RELU_0_TO_1', 'ZEROS_LIKE'].map((kind) => [kind, op(kind, [matrix], floats(3, 4))]),
  ),
  ...Object.fromEntries(
    ['FLOOR_DIV', 'FLOOR_MOD', 'SQUARED_DIFFERENCE'].map((kind) => [
      kind,
      op(kind, [matrix, constant('float32', [0.3, -0.3, 2, -2])], floats(3, 4)),
    ]),
  ),
  ...Object.fromEntries(
    ['SUM', 'REDUCE_PROD', 'REDUCE_MAX', 'REDUCE_MIN'].map((kind) => [
      kind,
      op(kind, [image, list(-1, 1, 3)], floats(1, 4), 27),
    ]),
  ),
  ...Object.fromEntries(
    ['REDUCE_ALL', 'REDUCE_ANY'].map((kind) => [
      kind,
      chain(
        op('GREATER', [image, scalar(0, 'float32')], bools(1, 5, 4, 2)),
        (truths) => op(kind, [truths, list(3)], bools(1, 5, 4, 1), 27, { 0: 1 }),
        (reduced) => op('CAST', [reduced], floats(1, 5, 4, 1)),
      ),
    ]),
  ),
  GELU: op('GELU', [matrix], floats(3, 4), 116, { 0: 1 }),
  BITWISE_XOR: op('BITWISE_XOR', [ints(4), list(3, 5, -1, 0)], ints(4)),
  RANK: chain(op('RANK', [image], ints()), (rank) => op('ADD', [rank, ints(2)], ints(2), 11)),
  ADD_N: op('ADD_N', [matrix, floats(3, 4), matrix], floats(3, 4)),
  CUMSUM: op('CUMSUM', [matrix, scalar(-1)], floats(3, 4), 102, { 0: 1, 1: 1 }),
  TOPK_V2: op('TOPK_V2', [matrix, scalar(2)], [floats(3, 2), ints(3, 2)]),
  'select of rows': op('SELECT', [constant('bool', [1, 0, 1]), matrix, floats(3, 4)], floats(3, 4)),
  SELECT_V2: op('SELECT_V2', [constant('bool', [1, 0, 1, 0]), matrix, scalar(7, 'float32')], floats(3, 4)),
  ONE_HOT: op('ONE_HOT', [ints(2, 2), scalar(3), scalar(5, 'float32'), scalar(-1, 'float32')], floats(2, 3, 2), 61, {
    0: 1,
  }),
  RANGE: chain(
    op(
      'RANGE',
      [1, -0.9, -0.5].map((value) => scalar(value, 'float32')),
      floats(4),
    ),
    (steps) => op('MUL', [matrix, steps], floats(3, 4), 21),
  ),
};

const MOVES = {
  'slice with new axis and ellipsis': op(
    'STRIDED_SLICE',
    [image, list(0, 0, -1, 1), list(0, 0, 0, 2), list(1, 1, -2, 1)],
    floats(1, 1, 5, 2),
    32,
    { 1: 4, 2: 2, 3: 1, 4: 8 },
  ),
  'slice by offset': op('STRIDED_SLICE', [matrix, list(1, 1), list(2, 2), list(1, 1)], floats(2, 2), 32, { 5: 1 }),
  SPLIT_V: op('SPLIT_V', [matrix, list(1, -1), scalar(-1)], [floats(3, 1), floats(3, 3)], 79, { 0: 2 }),
  SQUEEZE: op('SQUEEZE', [floats(1, 3, 1)], floats(1, 3), 30, { 0: Int32Array.of(-1) }),
  EXPAND_DIMS: op('EXPAND_DIMS', [matrix, scalar(-2)], floats(3, 1, 4)),
  REVERSE_V2: op('REVERSE_V2', [matrix, list(1)], floats(3, 4)),
  BROADCAST_TO: op('BROADCAST_TO', [floats(2, 1), list(2, 2, 3)], floats(2, 2, 3)),
  PADV2: op('PADV2', [matrix, pairs(0, 1, 2, 0), scalar(9, 'float32')], floats(4, 6)),
  'reflecting pad': op('MIRROR_PAD', [matrix, pairs(2, 0, 1, 2)], floats(5, 7), 77),
  'symmetric pad': op('MIRROR_PAD', [matrix, pairs(2, 0, 1, 2)], floats(5, 7), 77, { 0: 1 }),
  'space to batch with padding': op('SPACE_TO_BATCH_ND', [image, list(3, 2), pairs(1, 0, 0, 2)], floats(6, 2, 3, 2)),
  'batch to space with crops': op('BATCH_TO_SPACE_ND', [floats(4, 3, 2), list(2), pairs(1, 2)], floats(2, 3, 2)),
  'batched gather': op('GATHER', [matrix, ints(3, 2)], floats(3, 2), 23, { 0: 1, 1: 1 }),
  EMBEDDING_LOOKUP: op('EMBEDDING_LOOKUP', [ints(3), weights([2, 3])], floats(3, 3)),
  SCATTER_ND: op('SCATTER_ND', [constant('int32', [1, 0, 1], [3, 1]), matrix, list(3, 4)], floats(3, 4)),
  BROADCAST_ARGS: chain(op('BROADCAST_ARGS', [list(3, 1), list(2, 1, 4)], ints(3)), (shape) =>
    op('ADD', [shape, ints(3)], ints(3), 11),
  ),
  'fill from a shape': chain(op('SHAPE', [matrix], ints(2), 55, { 0: 2 }), (shape) =>
    op('FILL', [shape, floats()], floats(3, 4)),
  ),
};

const ANCHORS = constant('float32', Array.from({ length: 8 }, (_, box) => [0.5, box / 4, 1, 1]).flat(), [8, 4]);

/** The library writes broken maps unless each fraction is exact in float32. */
function detector(rows: number, options: object) {
  const scales = { x_scale: 10.5, y_scale: 9.5, h_scale: 5.5, w_scale: 4.5 };
  const all = {
    num_classes: 3,
    max_detections: rows,
    max_classes_per_detection: 1,
    nms_iou_threshold: 0.375,
    nms_score_threshold: 0.125,
    ...scales,
    ...options,
  };
  const outputs = [floats(1, rows, 4), floats(1, rows), floats(1, rows), floats(1)];
  return custom('TFLite_Detection_PostProcess', [floats(1, 8, 4), floats(1, 8, 4), ANCHORS], outputs, all);
}

const spectrogram = (samples: number, size: number, dims: number[]) =>
  custom('AudioSpectrogram', [floats(samples, dims[0])], [floats(...dims)], {
    window_size: size,
    stride: 8,
    magnitude_squared: size > 8,
  });
const MFCC_OPTIONS = {
  lower_frequency_limit: 300,
  upper_frequency_limit: 3800,
  filterbank_channel_count: 6,
  dct_coefficient_count: 4,
};

const SIGNALS = {
  'fast detection': detector(2, {}),
  'regular detection': detector(5, { use_regular_nms: true, detections_per_class: 2 }),
  NON_MAX_SUPPRESSION_V4: op(
    'NON_MAX_SUPPRESSION_V4',
    [floats(8, 4), floats(8), scalar(2), scalar(0.1, 'float32'), scalar(-2, 'float32')],
    [ints(2), ints()],
  ),
  'stereo spectrogram': spectrogram(15, 6, [2, 2, 5]),
  'cepstral coefficients': chain(spectrogram(70, 60, [1, 2, 33]), (powers) =>
    custom('Mfcc', [powers, list(8000)], [floats(1, 2, 4)], MFCC_OPTIONS),
  ),
  ...Object.fromEntries(
    ['REAL', 'IMAG'].map((kind) => [
      kind,
      chain(op('RFFT2D', [matrix, list(4, 2)], { dims: [4, 2], type: 'complex64' }), (spectrum) =>
        op(kind, [spectrum], floats(4, 2)),
      ),
    ]),
  ),
  'Fourier magnitudes': chain(
    op('RFFT2D', [matrix, list(2, 8)], { dims: [2, 5], type: 'complex64' }),
    (spectrum) => op('RESHAPE', [spectrum, list(-1)], { dims: [10], type: 'complex64' }),
    (flat) => op('COMPLEX_ABS', [flat], floats(10)),
  ),
};

/** A small network in which every tensor is quantised. `shift` is what the type adds to a signed zero point. */
function quantizedNetwork(type: 'int8' | 'uint8', shift: number) {
  const tensor = (scale: number, zeroPoint: number, ...dims: number[]) => ({
    dims,
    type,
    scales: [scale],
    zeroPoints: [zeroPoint + shift],
  });
  /** The filter and the bias. An int8 model has a scale for each channel. */
  const layer = (dims: number[], axis: number, input: TensorSpec): TensorSpec[] => {
    const scales = Array.from({ length: type === 'int8' ? dims[axis] : 1 }, (_, channel) => (2 + channel) / 1024);
    const zeroPoints = scales.map(() => (type === 'int8' ? 0 : 120));
    const biasScales = scales.map((scale) => scale * (input.scales as number[])[0]);
    const filter = { ...weights(dims, type, [shift - 127, shift + 127]), scales, zeroPoints, axis };
    return [filter, { ...weights([dims[axis]], 'int32', [-9000, 9000]), scales: biasScales }];
  };
  const quantized = tensor(1 / 128, -1, 1, 5, 4, 2);
  const [wide, joined] = [tensor(1 / 100, -128, 1, 3, 2, 4), tensor(1 / 50, 3, 1, 2, 1, 8)];
  return chain(
    op('QUANTIZE', [image], quantized),
    (input) => op('PAD', [input, pairs(0, 0, 1, 0, 0, 0, 0, 0)], { ...quantized, dims: [1, 6, 4, 2] }),
    (input) => op('CONV_2D', [input, ...layer([4, 3, 3, 2], 0, input)], wide, 1, { 1: 2, 2: 2, 3: RELU6 }),
    (input) =>
      op('DEPTHWISE_CONV_2D', [input, ...layer([1, 3, 3, 4], 3, input)], tensor(1 / 80, 5, 1, 3, 2, 4), 2, {
        1: 1,
        2: 1,
        3: 1,
      }),
    (input) => op('ADD', [input, wide], tensor(1 / 50, 3, 1, 3, 2, 4), 11),
    (input) => op('MAX_POOL_2D', [input], tensor(1 / 50, 3, 1, 2, 1, 4), 5, { 1: 2, 2: 2, 3: 2, 4: 2 }),
    (input) => op('CONCATENATION', [input, input], joined, 10, { 0: 3 }),
    (input) => op('MEAN', [input, list(1, 2)], tensor(1 / 60, -20, 1, 8), 27),
    (input) => op('FULLY_CONNECTED', [input, ...layer([12, 8], 0, input)], tensor(1 / 20, 0, 1, 12), 8),
    (input) => op('DEQUANTIZE', [input], floats(1, 12)),
  );
}

/** Its outputs are named after the cases. */
function modelOf(cases: Record<string, OperatorSpec | OperatorSpec[]>) {
  return Object.entries(cases).flatMap(([name, written]) => {
    const operators = [written].flat();
    for (const [position, output] of operators[operators.length - 1].outputs.entries())
      output.name = `${name} ${position}`;
    return operators;
  });
}

/** The tolerance of the quantised networks is one step of their last tensor. */
export const OPERATOR_MODELS: Record<string, { operators: OperatorSpec[]; tolerance?: number[] }> = {
  layers: { operators: modelOf(LAYERS) },
  arithmetic: { operators: modelOf(ARITHMETIC) },
  moves: { operators: modelOf(MOVES) },
  signals: { operators: modelOf(SIGNALS) },
  quantized: {
    operators: modelOf({ int8: quantizedNetwork('int8', 0), uint8: quantizedNetwork('uint8', 128) }),
    tolerance: [0.0501, 0],
  },
};

export function seededFeeds({ inputs }: Model) {
  const feeds = inputs.map(({ name, element = 'float32', dims = [] }, position) => {
    const sizes = dims.map((size) => (typeof size === 'number' ? size : 1));
    return [name, new Tensor(element, randomTensor(storageOf(element), sizes, position + 1).data, sizes)] as const;
  });
  return Object.fromEntries(feeds);
}
