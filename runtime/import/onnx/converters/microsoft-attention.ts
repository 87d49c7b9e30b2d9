// The attention ops of the domain com.microsoft.

import { type Dim, dim, repeat, type Shape, total, type Value } from '../../../core/index.ts';
import { sliceAxis } from '../../../graph/arithmetic.ts';
import { alongAxis, convertTo, flatten, widened } from '../../../graph/values.ts';
import { withLength } from '../../padding.ts';
import { stack, withNewAxis, withoutAxes } from '../../shapes.ts';
import { splitAxis } from '../../slices.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';
import { afterPast, attend, mergeHeads, perHead, withHeadsFirst, withinRange } from './attention.ts';
import { anglesAt, rotateHeads } from './rotary.ts';

/** The query, the key and the value, which may come side by side in the first input. */
function groupedInputs(node: NodeContext): Value[] {
  const counts = [node.int('num_heads'), node.int('kv_num_heads'), node.int('kv_num_heads')];
  if (node.optionalInput(1)) return counts.map((heads, position) => withHeadsFirst(node, node.input(position), heads));
  const all = withHeadsFirst(node, node.input(0), total(counts));
  return counts.map((heads, position) => sliceAxis(node.graph, all, 1, total(counts.slice(0, position)), heads));
}

/** Each item of the batch appends its tokens to a cache of its own length. The cache may have room to spare. */
function groupQueryAttention(node: NodeContext): Value[] {
  const { graph, math } = node;
  const given = groupedInputs(node);
  const length = given[0].dims[2];
  const behind = math.sub(math.add(flatten(graph, node.input(5)), 1), math.size(length, 'int32'));
  const starts = graph.createRelu({ input: behind }).result;
  const positions = node.optionalInput(9) ?? math.add(alongAxis(graph, starts, 0, 2), math.counter(length, 'int32'));
  const [query, ...added] = given.map((input, which) =>
    which < 2 && node.flag('do_rotary')
      ? rotateHeads(node, input, 1, anglesAt(node, [7, 8], positions), node.flag('rotary_interleaved'))
      : input,
  );
  const keys = dim.max(node.size(6), node.optionalInput(3)?.dims[2] ?? 0);
  const [key, value] = added.map((update, which) => {
    const past = node.hasInput(3 + which) ? node.input(3 + which, 4) : sliceAxis(graph, update, 2, 0, 0);
    const cache = withLength(graph, past, 2, keys);
    return graph.createTensorScatter({ cache, update, starts, axis: 2 }).result;
  });
  const window = node.int('local_window_size', -1);
  const seen = { left: window > 0 ? window - 1 : -1, right: 0, offset: alongAxis(graph, starts, 0, 4) };
  const bias = withinRange(node, math.size(0, widened(graph, query).type.element), length, keys, seen);
  const { result } = attend(node, {
    query,
    key,
    value,
    bias,
    scale: node.float('scale', 0) || undefined,
    softcap: node.float('softcap', 0),
  });
  return [mergeHeads(node, convertTo(graph, result, query.type.element)), key, value];
}

function checkGroupQueryAttention(node: Attributes): void {
  if (node.int('smooth_softmax', 0) === 1) node.fail('smooth_softmax is not supported');
  if (node.hasInputFrom(10) || node.hasOutput(3))
    node.fail('inputs after position_ids, and the scores, are not supported');
}

/** Which keys are padding, shaped to broadcast to the scores. `mask` has their number for each item, or is 0 at them. */
function paddedKeys(node: NodeContext, mask: Value, batch: Dim, keys: Dim): Value {
  const { graph, math } = node;
  const rank = mask.dims.length;
  node.require(rank >= 1 && rank <= 3 && dim.eq(mask.dims[0], batch), `a mask of type ${mask.type} is not supported`);
  if (rank > 1) return math.equal(withNewAxis(graph, rank === 2 ? withNewAxis(graph, mask, 1) : mask, 1), 0);
  return graph.createCmpLTE({ lhs: alongAxis(graph, mask, 0, 4), rhs: math.counter(keys, mask.type.element) }).result;
}

interface MaskedInputs {
  /** The query, the key and the value, each with its heads side by side or already apart. */
  readonly projected: readonly Value[];
  /** The key's and the value's, or none. */
  readonly pasts: readonly (Value | undefined)[];
  readonly mask: Value | undefined;
}

/** What Attention and MultiHeadAttention share. Gives the result, and all the keys and values. */
function maskedAttention(node: NodeContext, { projected, pasts, mask }: MaskedInputs): Value[] {
  const { graph, math } = node;
  const [query, ...added] = projected.map((input) => perHead(node, input, 'num_heads'));
  const [key, value] = added.map((current, which) => afterPast(node, pasts[which], current));
  const [[batch, , queries], keys] = [query.dims, key.dims[2]];
  const { element } = widened(graph, query).type;
  const zero = math.size(0, element);
  const given = node.optionalInput(5);
  let bias = mask && math.replace(zero, paddedKeys(node, mask, batch, keys), node.float('mask_filter_value', -10000));
  if (given) bias = math.add(convertTo(graph, given, element), bias);
  if (node.flag('unidirectional')) {
    node.require(dim.eq(added[0].dims[2], queries), 'unidirectional attention needs a new key for each query');
    const offset = math.size(dim.sub(keys, queries), 'int32');
    bias = withinRange(node, bias ?? zero, queries, keys, { left: -1, right: 0, offset });
  }
  const { result } = attend(node, { query, key, value, bias, scale: node.float('scale', 0) || undefined, softcap: 0 });
  return [mergeHeads(node, convertTo(graph, result, query.type.element)), key, value];
}

/** The parts of the query, the key and the value in an optional bias. */
function biasParts(node: NodeContext, position: number, widths: Shape): (Value | undefined)[] {
  return node.hasInput(position) ? splitAxis(node, node.input(position, 1), 0, widths) : [];
}

/** It projects its input itself, and keeps keys and values in one tensor. */
function projectingAttention(node: NodeContext): Value[] {
  const { graph } = node;
  const [input, merged] = [node.input(0, 3), node.input(1, 2)];
  const widths = node.has('qkv_hidden_sizes')
    ? node.ints('qkv_hidden_sizes')
    : repeat(dim.floorDiv(merged.dims[1], 3), 3);
  if (widths.length !== 3) node.fail('qkv_hidden_sizes must have three items');
  const biases = biasParts(node, 2, widths);
  const projected = splitAxis(node, merged, 1, widths).map(
    (weights, which) => graph.createFullyConnected({ input, weights, bias: biases[which] }).result,
  );
  const halves = node.hasInput(4) ? splitAxis(node, node.input(4, 5), 0, [1, 1]) : [];
  const pasts = halves.map((half) => withoutAxes(graph, half, [0]));
  const [result, ...present] = maskedAttention(node, { projected, pasts, mask: node.optionalInput(3) });
  return node.hasOutput(1) ? [result, stack(graph, present, 0)] : [result];
}

function multiHeadAttention(node: NodeContext): Value[] {
  const given = [node.input(0, 3), node.input(1), node.input(2)];
  const widths = given.map(({ dims }) => (dims.length === 4 ? dim.mul(dims[1], dims[3]) : (dims[2] ?? 0)));
  const biases = biasParts(node, 3, widths);
  // Keys and values with four axes come from an earlier call, which has added their bias.
  const projected = given.map((input, which) =>
    input.dims.length === 3 ? node.math.add(input, biases[which]) : input,
  );
  const pasts = [node.optionalInput(6), node.optionalInput(7)];
  return maskedAttention(node, { projected, pasts, mask: node.optionalInput(4) });
}

const MASKED_ATTRIBUTES = ['mask_filter_value', 'num_heads', 'scale', 'unidirectional'];

export const MICROSOFT_ATTENTION: Converters = {
  'com.microsoft.Attention': {
    attributes: [...MASKED_ATTRIBUTES, 'do_rotary', 'past_present_share_buffer', 'qkv_hidden_sizes'],
    check(node) {
      if (node.flag('do_rotary') || node.flag('past_present_share_buffer'))
        node.fail('rotary embeddings and shared caches are not supported');
    },
    convert: projectingAttention,
  },
  'com.microsoft.MultiHeadAttention': {
    attributes: MASKED_ATTRIBUTES,
    check(node) {
      if (!node.hasInput(2) || node.hasInputFrom(8) || node.hasOutput(3))
        node.fail('packed inputs, shared caches and the scores are not supported');
    },
    convert: multiHeadAttention,
  },
  'com.microsoft.GroupQueryAttention': {
    attributes: [
      ...['do_rotary', 'kv_num_heads', 'local_window_size', 'num_heads', 'rotary_interleaved'],
      ...['scale', 'smooth_softmax', 'softcap'],
    ],
    check: checkGroupQueryAttention,
    convert: groupQueryAttention,
  },
};
