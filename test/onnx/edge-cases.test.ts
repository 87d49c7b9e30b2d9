// Where engines go wrong, and the conformance suite does not look. The expected values follow from the specification.
import { it } from 'vitest';
import { Tensor } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { float, floats, int64s, type NodeSpec } from '../support/onnx.ts';
import { expectOutputs } from './single-node.ts';

/** `[title, op or op@opset, inputs, attributes, outputs]`. */
type Case = [string, string, (Tensor | undefined)[], NodeSpec[3], Tensor[]];

const none = undefined;
const row = (...values: number[]) => floats(values, [1, 1, values.length]);
const image = (values: number[], height: number) => floats(values, [1, 1, height, values.length / height]);
const halves = (values: number[], dims?: number[]) => new Tensor('float16', values, dims);
const bytes = (values: number[], dims?: number[]) => new Tensor('uint8', values, dims);
const int32s = (values: number[], dims?: number[]) => new Tensor('int32', values, dims);
/** One item of a batch, with one number for each token. */
const tokens = (...values: number[]) => floats(values, [1, values.length, 1]);
const square = floats([1, 2, 3, 4], [2, 2]);
/** The first whole number that a float64 cannot hold. */
const odd = 2n ** 53n + 1n;

const OLDER_FORMS: Case[] = [
  [
    'broadcasts from an axis',
    'Sub@6',
    [square, floats([1, 3])],
    { broadcast: 1, axis: 0 },
    [floats([0, 1, 0, 1], [2, 2])],
  ],
  ['broadcasts at the end', 'Pow@6', [square, floats([2, 1])], { broadcast: 1 }, [floats([1, 2, 9, 4], [2, 2])]],
  [
    'has a slope per channel',
    'PRelu@6',
    [floats([-1, -1, -1, 1], [1, 2, 2]), floats([2, 3])],
    {},
    [floats([-2, -2, -3, 1], [1, 2, 2])],
  ],
  [
    'adds a row',
    'Gemm@6',
    [square, square, floats([1, 2])],
    { broadcast: 1, transB: 1 },
    [floats([6, 13, 12, 27], [2, 2])],
  ],
  ['takes attributes', 'Pad@6', [floats([1, 2])], { pads: [1, -1], value: float(7) }, [floats([7, 1])]],
  ['takes k as an attribute', 'TopK@9', [floats([1, 3, 2])], { k: 2 }, [floats([3, 2]), int64s([1, 2])]],
  ['gives a mask of floats', 'Dropout@7', [floats([5, 6])], { ratio: 0.5 }, [floats([5, 6]), floats([1, 1])]],
  [
    'aligns the first elements',
    'Upsample@7',
    [row(0, 4)],
    { mode: 'linear', scales: float([1, 1, 2]) },
    [row(0, 2, 4, 4)],
  ],
  [
    'takes a scale per side',
    'Upsample@6',
    [image([1, 2], 1)],
    { height_scale: float(2), width_scale: float(1) },
    [image([1, 2, 1, 2], 2)],
  ],
  ['spans the trailing axes', 'Hardmax@11', [floats([1, 4, 3, 2], [1, 2, 2])], {}, [floats([0, 1, 0, 0], [1, 2, 2])]],
  [
    'has statistics per place',
    'BatchNormalization@7',
    [
      row(3, 8),
      ...[
        [1, 2],
        [0, 1],
        [1, 2],
        [4, 9],
      ].map((values) => floats(values, [1, 2])),
    ],
    { spatial: 0, epsilon: float(0) },
    [row(1, 5)],
  ],
  [
    'has a scale per group',
    'GroupNormalization@18',
    [floats([1, 3, 0, 8], [1, 4]), floats([2, 3]), floats([0, 1])],
    { num_groups: 2 },
    [floats([-2, 2, -2, 4], [1, 4])],
  ],
];

const TIES: Case[] = [
  ['goes to the even neighbour', 'Round', [floats([0.5, 1.5, 2.5, -2.5])], {}, [floats([0, 2, 2, -2])]],
  [
    'prefers the floor',
    'Resize',
    [floats([1, 2, 3]), none, none, int64s([5])],
    { coordinate_transformation_mode: 'align_corners' },
    [floats([1, 1, 2, 2, 3])],
  ],
  [
    'prefers the ceiling',
    'Resize',
    [floats([1, 2]), none, floats([2])],
    { coordinate_transformation_mode: 'asymmetric', nearest_mode: 'round_prefer_ceil' },
    [floats([1, 2, 2, 2])],
  ],
  [
    'aligns the corners of the result',
    'Resize',
    [floats([1, 2, 3, 4]), none, floats([0.6])],
    { mode: 'linear', coordinate_transformation_mode: 'align_corners' },
    [floats([1, 4])],
  ],
  [
    'takes the even pixel',
    'GridSample',
    [row(1, 2, 3), floats([-0.5, 0.5], [1, 2, 1])],
    { mode: 'nearest', align_corners: 1 },
    [row(1, 3)],
  ],
  [
    'keeps equals in order',
    'TopK',
    [floats([2, 1, 1, 2]), int64s([3])],
    { largest: 0 },
    [floats([1, 1, 2]), int64s([1, 2, 0])],
  ],
  [
    'lets the last write win',
    'ScatterElements',
    [floats([0, 0]), int64s([1, -1]), floats([5, 6])],
    {},
    [floats([0, 6])],
  ],
];

const EDGE_WINDOWS: Case[] = [
  [
    'drops a window that starts in the padding',
    'MaxPool',
    [row(-1, -2, -3)],
    { kernel_shape: [2], strides: [2], pads: [1, 1], ceil_mode: 1 },
    [row(-1, -2)],
  ],
  [
    'does not count an overhang',
    'AveragePool',
    [row(3, 6, 9, 12)],
    { kernel_shape: [3], strides: [3], pads: [1, 0], ceil_mode: 1, count_include_pad: 1 },
    [row(3, 10.5)],
  ],
  [
    'rounds down without padding',
    'MaxPool',
    [row(1, 2, 3)],
    { kernel_shape: [2], strides: [2], auto_pad: 'VALID', ceil_mode: 1 },
    [row(2)],
  ],
  ['pads in front', 'LpPool', [row(3, 4)], { kernel_shape: [2], auto_pad: 'SAME_LOWER' }, [row(3, 5)]],
  [
    'counts down the columns',
    'MaxPool',
    [image([1, 9, 2, 3, 4, 5], 2)],
    { kernel_shape: [2, 3], storage_order: 1 },
    [image([9], 1), int64s([2], [1, 1, 1, 1])],
  ],
  [
    'fills a stride wider than the filter',
    'ConvTranspose',
    [row(1, 2), row(3)],
    { strides: [2], auto_pad: 'SAME_UPPER' },
    [row(3, 0, 6, 0)],
  ],
  ['reflects more than once', 'Pad', [floats([1, 2]), int64s([3, 0])], { mode: 'reflect' }, [floats([2, 1, 2, 1, 2])]],
  [
    'looks further ahead than back',
    'LRN',
    [floats([1, 1], [1, 2, 1])],
    { size: 2, alpha: float(2), beta: float(1) },
    [floats([1 / 3, 1 / 2], [1, 2, 1])],
  ],
];

const INT64: Case[] = [
  ['compares exactly', 'Max', [int64s([odd]), int64s([odd - 1n]), int64s([0])], {}, [int64s([odd])]],
  ['keeps its bounds', 'Clip', [int64s([0]), int64s([odd], [])], {}, [int64s([odd])]],
  ['keeps its value', 'Pad', [int64s([1]), int64s([1, 0]), int64s([odd], [])], {}, [int64s([odd, 1])]],
  [
    'multiplies exactly',
    'Einsum',
    [int64s([odd, 1]), int64s([3, 2])],
    { equation: 'i,i' },
    [int64s([3n * odd + 2n], [])],
  ],
  ['multiplies exactly', 'CumProd@26', [int64s([odd, 3]), int64s([0], [])], {}, [int64s([odd, 3n * odd])]],
  ['sums exactly', 'ReduceL1', [int64s([-odd, 2])], { keepdims: 0 }, [int64s([odd + 2n], [])]],
  ['tells neighbours apart', 'Unique', [int64s([odd, odd - 1n, odd])], {}, [int64s([odd - 1n, odd])]],
  ['takes any diagonal', 'Trilu', [square, int64s([-(2n ** 63n)], [])], {}, [square]],
];

const FLOAT16: Case[] = [
  ['squares without overflow', 'ReduceL2', [halves([3000, 4000])], {}, [halves([5000])]],
  ['sums without overflow', 'Mean', [halves([60000]), halves([60000])], {}, [halves([60000])]],
  [
    'sums in float32',
    'MatMul',
    [halves([2048, 1, 1, -2048], [1, 4]), halves([1, 1, 1, 1], [4, 1])],
    {},
    [halves([2], [1, 1])],
  ],
  [
    'gives float32 statistics',
    'LayerNormalization',
    [halves([1000, 3000]), halves([1, 1])],
    {},
    [halves([-1, 1]), floats([2000]), floats([0.001])],
  ],
];

const SCALARS_AND_EMPTY: Case[] = [
  ['truncates a float depth', 'OneHot', [int64s([1]), floats([2.5], []), floats([0, 1])], {}, [floats([0, 1], [1, 2])]],
  ['keeps a scalar', 'ReduceLogSumExp', [floats([1000], [])], {}, [floats([1000], [])]],
  [
    'gives minus infinity',
    'ReduceLogSumExp',
    [floats([], [2, 0]), int64s([1])],
    {},
    [floats([-Infinity, -Infinity], [2, 1])],
  ],
  ['has no coordinates', 'NonZero', [floats([5], [])], {}, [int64s([], [0, 1])]],
  ['finds nothing', 'NonZero', [floats([0, 0], [1, 2])], {}, [int64s([], [2, 0])]],
  ['finds nothing', 'Unique', [floats([])], {}, [floats([]), int64s([])]],
  [
    'goes backwards over nothing',
    'Slice',
    [floats([]), int64s([-(2n ** 63n)]), int64s([3]), none, int64s([-1])],
    {},
    [floats([])],
  ],
  ['repeats no times', 'Tile', [square, int64s([0, 2])], {}, [floats([], [0, 4])]],
  ['pads nothing', 'Pad', [floats([]), int64s([1, 1])], {}, [floats([0, 0])]],
  ['sums nothing', 'Einsum', [floats([], [2, 0]), floats([], [0])], { equation: 'ij,j' }, [floats([0, 0])]],
  ['is 1 for no rows', 'Det', [floats([], [0, 0])], {}, [floats([1], [])]],
  [
    'keeps its state over no steps',
    'RNN',
    [floats([], [0, 1, 1]), row(1), row(1), none, none, row(7)],
    {},
    [floats([], [0, 1, 1, 1]), row(7)],
  ],
  [
    'gives zeros to a query that sees nothing',
    'Attention@24',
    [image([1, 1], 2), image([1, 1], 2), image([2, 4], 2), new Tensor('bool', [0, 0, 1, 1], [2, 2])],
    {},
    [image([0, 3], 2)],
  ],
];

const MICROSOFT: Case[] = [
  [
    'adds the bias first',
    'com.microsoft.BiasGelu',
    [floats([0, -2]), floats([1, 1])],
    {},
    [floats([0.84134475, -0.15865525])],
  ],
  ['is a steep Swish', 'com.microsoft.QuickGelu', [floats([1])], {}, [floats([1 / (1 + Math.exp(-1.702))])]],
  [
    'transposes and scales',
    'com.microsoft.FusedMatMul',
    [square, square],
    { transA: 1, alpha: 0.5 },
    [floats([5, 7, 7, 10], [2, 2])],
  ],
  [
    'normalises the sum',
    'com.microsoft.SkipLayerNormalization',
    [row(1, 2), row(0, 3), floats([2, 3]), floats([0, 1])],
    {},
    [row(-2, 4)],
  ],
  [
    'normalises the sum',
    'com.microsoft.SkipSimplifiedLayerNormalization',
    [row(1, 2), row(0, 5), floats([1, 2])],
    {},
    [row(0.2, 2.8)],
  ],
  // The weights are 0xa and 0x3, less 8.
  [
    'unpacks low bits first',
    'com.microsoft.MatMulNBits',
    [floats([1, 10], [1, 2]), bytes([0x3a, 0, 0, 0, 0, 0, 0, 0], [1, 1, 8]), floats([0.5])],
    { K: 2, N: 1, bits: 4, block_size: 16 },
    [floats([-24], [1, 1])],
  ],
  [
    'turns by the angle of the position',
    'com.microsoft.RotaryEmbedding',
    [row(1, 2), int64s([1]), floats([1, 0], [2, 1]), floats([0, 1], [2, 1])],
    {},
    [row(-2, 1)],
  ],
  // The queries are 0, so each gives the mean of the values that it sees. A key is its token, and a value is 2x + 1.
  [
    'sees the past and the tokens up to its own',
    'com.microsoft.Attention',
    [tokens(1, 4), floats([0, 1, 2], [1, 3]), floats([0, 0, 1]), none, floats([7, 6], [2, 1, 1, 1, 1])],
    { num_heads: 1, unidirectional: 1 },
    [tokens(4.5, 6), floats([7, 1, 4, 6, 3, 9], [2, 1, 1, 3, 1])],
  ],
  [
    'sees as many keys as the mask counts',
    'com.microsoft.Attention',
    [tokens(1, 4, 9), floats([0, 1, 2, 3], [1, 4]), none, int32s([2])],
    { num_heads: 1, qkv_hidden_sizes: [1, 1, 2] },
    [floats([5, 7.5, 5, 7.5, 5, 7.5], [1, 3, 2])],
  ],
  // With its bias the query is 1, so the two keys that are left weigh 1/4 and 3/4.
  [
    'adds its biases and skips padding',
    'com.microsoft.MultiHeadAttention',
    [tokens(0), tokens(0, 5, Math.log(3)), tokens(4, 99, 8), floats([1, 0, 10]), int32s([1, 0, 1], [1, 3])],
    { num_heads: 1 },
    [tokens(17)],
  ],
  [
    'adds to the scores of the past too',
    'com.microsoft.MultiHeadAttention',
    [tokens(0), tokens(5), tokens(8), none, none, image([0, Math.log(3)], 1), image([2], 1), image([4], 1)],
    { num_heads: 1 },
    [tokens(7), image([2, 5], 2), image([4, 8], 2)],
  ],
  [
    'normalises the sum of three rows, and counts tokens',
    'com.microsoft.EmbedLayerNormalization',
    [
      int32s([1, 0], [1, 2]),
      int32s([0, 1], [1, 2]),
      square,
      floats([4, 0, 0, 2], [2, 2]),
      floats([0, 0, 0, 10], [2, 2]),
      floats([1, 2]),
      floats([0, 5]),
      int32s([1, 0], [1, 2]),
    ],
    {},
    [floats([1, 3, -1, 7], [1, 2, 2]), int32s([1]), floats([7, 4, 1, 14], [1, 2, 2])],
  ],
  // Two heads share a cache that holds one token and has room for three. Queries of zero weigh all keys alike.
  [
    'appends to a cache with room to spare',
    'com.microsoft.GroupQueryAttention',
    [row(0, 0), row(5), row(4), image([1, 9, 9], 3), image([2, 9, 9], 3), int32s([1]), int32s([2], [])],
    { num_heads: 2, kv_num_heads: 1 },
    [row(3, 3), image([1, 5, 9], 3), image([2, 4, 9], 3)],
  ],
];

for (const [group, cases] of Object.entries({
  OLDER_FORMS,
  TIES,
  EDGE_WINDOWS,
  INT64,
  FLOAT16,
  SCALARS_AND_EMPTY,
  MICROSOFT,
})) {
  describeBackends(group.toLowerCase().replaceAll('_', ' '), (backend) => {
    for (const [title, name, inputs, attributes, outputs] of cases) {
      const [op, opset = '21'] = name.split('@');
      it(`${name} ${title}`, () => expectOutputs({ op, opset: Number(opset), inputs, attributes }, outputs, backend));
    }
  });
}
