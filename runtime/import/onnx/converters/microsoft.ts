// The ops of the domain com.microsoft that optimised exports of transformers carry around their attention.
import { range, type Value, type ValueLike } from '../../../core/index.ts';
import { transpose } from '../../../graph/values.ts';
import type { Converter, Converters, NodeContext } from '../converter.ts';
import { matMul } from './matmul.ts';
import { layerStatistics } from './normalization.ts';

function biasedGelu(approximate: 'none' | 'tanh'): Converter {
  return {
    convert: (node) =>
      node.graph.createGelu({ input: node.math.add(node.input(0), node.optionalInput(1)), approximate }),
  };
}

/** Adds a residual and a bias, and normalises the sum. The simplified form is an RMSNormalization. */
function skipNormalization(isSimplified: boolean): Converter {
  return {
    attributes: ['epsilon'],
    convert(node) {
      const { graph, math } = node;
      const input = math.add(math.add(node.input(0), node.optionalInput(isSimplified ? 3 : 4)), node.input(1));
      const args = { input, scale: node.input(2), epsilon: node.float('epsilon', 1e-12) };
      const result = isSimplified
        ? graph.createRMSNormalization(args)
        : graph.createLayerNormalization({ ...args, bias: node.optionalInput(3) });
      return [result, ...layerStatistics(node, input, input.dims.length - 1, args.epsilon), input];
    },
    check(node) {
      if (isSimplified && (node.hasOutput(1) || node.hasOutput(2))) node.fail('its statistics are not supported');
    },
  };
}

/** Sums the embeddings of words, positions and segments, normalises them, and counts the tokens of each item. */
function embedLayerNormalization(node: NodeContext): ValueLike[] {
  const { graph, math } = node;
  const words = node.input(0, 2);
  const [batch, length] = words.dims;
  const lookUp = (table: number, indices: Value): Value =>
    graph.createGather({ data: node.input(table), indices }).result;
  const [segments, mask] = [node.optionalInput(1), node.optionalInput(7)];
  const placed = math.add(lookUp(2, words), lookUp(3, node.optionalInput(8) ?? math.counter(length, 'int32')));
  const input = math.add(placed, segments && lookUp(4, segments));
  const epsilon = node.float('epsilon', 1e-12);
  const counts = mask
    ? graph.createBatchedReduceAdd({ batch: mask, axes: [1] })
    : graph.createSplat({ ty: words.type.withDims([batch]), value: 0 });
  return [graph.createLayerNormalization({ input, scale: node.input(5), bias: node.input(6), epsilon }), counts, input];
}

function fusedMatMul(node: NodeContext): Value {
  const [lhs, rhs] = ['A', 'B'].map((name, position) => {
    const input = node.input(position);
    const axes = range(input.dims.length);
    if (axes.length < 2) return input;
    const batched = node.flag(`transBatch${name}`) ? [...axes.slice(1, -1), 0, axes.length - 1] : axes;
    const swapped = [...batched.slice(0, -2), ...batched.slice(-2).reverse()];
    return transpose(node.graph, input, node.flag(`trans${name}`) ? swapped : batched);
  });
  return node.math.mul(matMul(node.graph, lhs, rhs), node.float('alpha', 1));
}

export const MICROSOFT: Converters = {
  'com.microsoft.BiasGelu': biasedGelu('none'),
  // `mask_index_type` says only whether the second output is used.
  'com.microsoft.EmbedLayerNormalization': {
    attributes: ['epsilon', 'mask_index_type'],
    convert: embedLayerNormalization,
  },
  'com.microsoft.FastGelu': biasedGelu('tanh'),
  'com.microsoft.FusedMatMul': {
    attributes: ['alpha', 'transA', 'transB', 'transBatchA', 'transBatchB'],
    convert: fusedMatMul,
  },
  'com.microsoft.SkipLayerNormalization': skipNormalization(false),
  'com.microsoft.SkipSimplifiedLayerNormalization': skipNormalization(true),
};
