// ONNX's Attention, and the parts that its relatives in com.microsoft are built from.

import { type Dim, dim, type Value } from '../../../core/index.ts';
import { alongAxis, convertTo, reshape, transpose, widened, withRank } from '../../../graph/values.ts';
import { withLength } from '../../padding.ts';
import { withNewAxis } from '../../shapes.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';

const SWAP_HEADS = [0, 2, 1, 3];

/** From [batch, sequence, heads * depth] to [batch, sequence, heads, depth]. */
export function splitHeads(node: NodeContext, input: Value, heads: Dim): Value {
  if (input.dims.length !== 3 || dim.lt(heads, 1) === true)
    node.fail(`${input.type} cannot be split into ${heads} heads`);
  return reshape(node.graph, input, [...input.dims.slice(0, 2), heads, dim.floorDiv(input.dims[2], heads)]);
}

/** From [batch, sequence, heads * depth] to [batch, heads, sequence, depth]. */
export function withHeadsFirst(node: NodeContext, input: Value, heads: Dim): Value {
  return transpose(node.graph, splitHeads(node, input, heads), SWAP_HEADS);
}

/** Like `withHeadsFirst`, but an input with four axes already has that form. */
export function perHead(node: NodeContext, input: Value, headsAttribute: string): Value {
  return input.dims.length === 4 ? input : withHeadsFirst(node, input, node.int(headsAttribute));
}

/** The inverse of `withHeadsFirst`. */
export function mergeHeads(node: NodeContext, input: Value): Value {
  const [batch, heads, length, depth] = input.dims;
  return reshape(node.graph, transpose(node.graph, input, SWAP_HEADS), [batch, length, dim.mul(heads, depth)]);
}

export function afterPast(node: NodeContext, past: Value | undefined, current: Value): Value {
  return past ? node.graph.createConcat({ inputs: [past, current], dim: 2 }).result : current;
}

interface AttentionInputs {
  /** These three are [batch, heads, sequence, depth]. The key and the value may have fewer heads. */
  readonly query: Value;
  readonly key: Value;
  readonly value: Value;
  /** Added to the scores. */
  readonly bias: Value | undefined;
  /** By default, one over the root of the depth. */
  readonly scale: number | undefined;
  /** Bounds the scores smoothly, unless it is 0. */
  readonly softcap: number;
}

/** Repeats each head of a key or a value for the query heads that share it. */
function withRepeatedHeads(node: NodeContext, input: Value, heads: Dim): Value {
  const [batch, own, ...rest] = input.dims;
  node.require(dim.eq(dim.mod(heads, own), 0), `${heads} query heads cannot share those of ${input.type}`);
  const group = dim.floorDiv(heads, own);
  if (group === 1) return input;
  const grouped = withNewAxis(node.graph, input, 2);
  const repeated = node.graph.createBroadcast({ input: grouped, targetDim: [batch, own, group, ...rest] });
  return reshape(node.graph, repeated.result, [batch, heads, ...rest]);
}

/** The result, and the scores as they are scaled, capped, biased and normalised. Scores that go unused cost nothing. */
export function attend(node: NodeContext, inputs: AttentionInputs): { result: Value; scores: Value[] } {
  const { graph, math } = node;
  const { bias, softcap } = inputs;
  const query = widened(graph, inputs.query);
  const [key, value] = [inputs.key, inputs.value].map((input) =>
    withRepeatedHeads(node, convertTo(graph, input, query.type.element), query.dims[1]),
  );
  const scale = inputs.scale ?? 1 / Math.sqrt(node.known.number(query.dims[3]));
  const scaled = math.mul(graph.createBatchMatMul({ lhs: query, rhs: key, transposeRhs: true }).result, scale);
  const capped =
    softcap === 0 ? scaled : math.mul(graph.createTanh({ input: math.div(scaled, softcap) }).result, softcap);
  const biased = math.add(capped, bias);
  const weights = graph.createSoftMax({ input: biased }).result;
  const mask = bias && graph.createBroadcast({ input: bias, targetDim: [...bias.dims.slice(0, -1), key.dims[2]] });
  const { result } =
    softcap === 0 && query.type.kind === 'float32'
      ? graph.createScaledAttention({ query, key, value, mask, scale })
      : graph.createBatchMatMul({ lhs: weights, rhs: value });
  return { result, scores: [scaled, capped, biased, weights] };
}

interface KeyRange {
  /** How far before and after its own position a query sees. A negative number is no bound. */
  readonly left: number;
  readonly right: number;
  /** The position of the first query among the keys: an int32 that broadcasts to the scores. */
  readonly offset: Value;
}

/** `bias`, with minus infinity for the keys that each query does not see. */
export function withinRange(
  node: NodeContext,
  bias: Value,
  queries: Dim,
  keys: Dim,
  { left, right, offset }: KeyRange,
): Value {
  const { math } = node;
  const ahead = math.sub(math.counter(keys, 'int32'), math.add(math.counter(queries, 'int32', 0, 2), offset));
  const bounded = left < 0 ? bias : math.replace(bias, math.less(ahead, -Math.min(left, 2 ** 31)), -Infinity);
  return right < 0
    ? bounded
    : math.replace(bounded, math.less(math.size(Math.min(right, 2 ** 31 - 1), 'int32'), ahead), -Infinity);
}

function attentionBias(node: NodeContext, query: Value, keys: Dim): Value | undefined {
  const { graph, math } = node;
  const [mask, past, lengths] = [3, 4, 6].map((position) => node.optionalInput(position));
  const [left, right] = [
    node.int('left_window_size', -1),
    node.flag('is_causal') ? 0 : node.int('right_window_size', -1),
  ];
  if (!mask && !lengths && left < 0 && right < 0) return undefined;
  const { element } = widened(graph, query).type;
  let bias = math.size(0, element);
  if (mask) {
    const given =
      mask.type.kind === 'bool'
        ? math.replace(bias, graph.createNot({ input: mask }).result, -Infinity)
        : convertTo(graph, mask, element);
    const missing = dim.sub(keys, given.dims.at(-1) ?? keys);
    node.require(dim.ge(missing, 0), `the mask ${mask.type} is longer than the ${keys} keys`);
    const isPadded = missing !== 0 && (node.opset >= 24 || given.dims.at(-1) !== 1);
    bias = isPadded ? withLength(graph, given, given.dims.length - 1, keys, -Infinity) : given;
  }
  const queries = query.dims[2];
  const ends = lengths && alongAxis(graph, convertTo(graph, lengths, 'int32'), 0, 4);
  if (ends)
    bias = math.replace(bias, graph.createCmpLTE({ lhs: ends, rhs: math.counter(keys, 'int32') }).result, -Infinity);
  const offset = ends && !past ? math.sub(ends, math.size(queries, 'int32')) : math.size(past?.dims[2] ?? 0, 'int32');
  return withRank(graph, withinRange(node, bias, queries, keys, { left, right, offset }), 4);
}

function scoresOutput(node: Attributes): number {
  const mode = node.int('qk_matmul_output_mode', 0);
  return mode >= 0 && mode <= 3 ? mode : node.fail(`qk_matmul_output_mode is ${mode}, but must be from 0 to 3`);
}

function attention(node: NodeContext): Value[] {
  const { graph, math } = node;
  const query = perHead(node, node.input(0), 'q_num_heads');
  const [key, value] = [1, 2].map((position) =>
    afterPast(node, node.optionalInput(position + 3), perHead(node, node.input(position), 'kv_num_heads')),
  );
  const bias = attentionBias(node, query, key.dims[2]);
  const working =
    node.kind('softmax_precision', 'float32') === 'float64' ? 'float64' : widened(graph, query).type.element;
  const { result, scores } = attend(node, {
    query: convertTo(graph, query, working),
    key,
    value,
    bias: bias && convertTo(graph, bias, working),
    scale: node.has('scale') ? node.float('scale') : undefined,
    softcap: node.float('softcap', 0),
  });
  const maySeeNothing = node.optionalInput(3) || node.optionalInput(6) || node.int('left_window_size', -1) >= 0;
  const blind = bias && maySeeNothing && math.equal(math.greatest(bias, [3]), -Infinity);
  const guarded = (rows: Value): Value => (blind ? math.replace(rows, blind, 0) : rows);
  const narrowed = (output: Value): Value => convertTo(graph, output, query.type.element);
  const output = narrowed(guarded(result));
  const shown = scores.with(3, guarded(scores[3]))[scoresOutput(node)];
  return [node.input(0).dims.length === 3 ? mergeHeads(node, output) : output, key, value, narrowed(shown)];
}

export const ATTENTION: Converters = {
  Attention: {
    attributes: [
      ...['is_causal', 'kv_num_heads', 'q_num_heads', 'qk_matmul_output_mode', 'scale', 'softcap'],
      ...['softmax_precision', 'left_window_size', 'right_window_size'],
    ],
    check: (node) => [scoresOutput(node), node.kind('softmax_precision', 'float32')],
    convert: attention,
  },
};
