// The layers of models that carry a state of fixed size from token to token.
import { dim, type Value } from '../../../core/index.ts';
import { sliceAxis } from '../../../graph/arithmetic.ts';
import { channelsFirst, channelsLast, convertTo, reshape } from '../../../graph/values.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';
import { splitHeads } from './attention.ts';

function hasSwish(node: Attributes): boolean {
  return node.mapped('activation', { none: false, silu: true, swish: true });
}

function causalConvolution(node: NodeContext): Value[] {
  const { graph } = node;
  const [input, filter] = [node.input(0, 3), node.input(1, 3)];
  const [group, , size] = filter.dims.map((extent) => node.known.number(extent));
  const past =
    node.optionalInput(3) ??
    graph.createSplat({ ty: input.type.withDims(input.dims.with(2, size - 1)), value: 0 }).result;
  node.require(dim.eq(past.dims[2] ?? -1, size - 1), `the state ${past.type} must hold ${size - 1} positions`);
  const whole = graph.createConcat({ inputs: [past, input], dim: 2 }).result;
  const { result } = graph.createConvolution({
    input: channelsLast(graph, whole),
    filter: channelsLast(graph, filter),
    bias: node.optionalInput(2),
    kernels: [size],
    group,
  });
  const output = hasSwish(node) ? graph.createSwish({ input: result }).result : result;
  return [channelsFirst(graph, output), sliceAxis(graph, whole, 2, input.dims[2], size - 1)];
}

function updateRule(node: Attributes): string {
  return node.choice('update_rule', ['gated_delta', 'linear', 'gated', 'delta']);
}

function linearAttention(node: NodeContext): Value[] {
  const { graph, math } = node;
  const wide = (position: number): Value => convertTo(graph, node.input(position), 'float32');
  const heads = node.int('kv_num_heads');
  const query = splitHeads(node, wide(0), node.int('q_num_heads'));
  const [key, value] = [1, 2].map((position) => splitHeads(node, wide(position), heads));
  const [batch, length, , depth] = key.dims;
  const spread = (input: Value, axes: number): Value =>
    graph.createBroadcast({ input, targetDim: key.dims.slice(0, axes) }).result;
  const past = node.optionalInput(3);
  const { result, lastState } = graph.createLinearAttention({
    query,
    key,
    value,
    state: past
      ? wide(3)
      : graph.createSplat({ ty: key.type.withDims([batch, heads, depth, value.dims[3]]), value: 0 }),
    decay: updateRule(node).startsWith('gated')
      ? spread(graph.createExp({ input: splitHeads(node, wide(4), heads) }).result, 4)
      : undefined,
    rate: updateRule(node).endsWith('delta') ? spread(wide(5), 3) : undefined,
  });
  const scaled = math.mul(result, node.float('scale', 0) || 1 / Math.sqrt(node.known.number(depth)));
  const output = reshape(graph, scaled, [batch, length, dim.mul(result.dims[2], result.dims[3])]);
  return [
    convertTo(graph, output, node.input(0).type.element),
    convertTo(graph, lastState, (past ?? node.input(0)).type.element),
  ];
}

export const STATE_SPACE: Converters = {
  CausalConvWithState: { attributes: ['activation'], check: hasSwish, convert: causalConvolution },
  LinearAttention: {
    // `chunk_size` is a hint for other algorithms, and changes no result.
    attributes: ['chunk_size', 'kv_num_heads', 'q_num_heads', 'scale', 'update_rule'],
    check: updateRule,
    convert: linearAttention,
  },
};
