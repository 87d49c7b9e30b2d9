// The attention ops of the domain com.microsoft.
import { dim, total, type Value } from '../../../core/index.ts';
import { sliceAxis } from '../../../graph/arithmetic.ts';
import { alongAxis, convertTo, flatten, widened } from '../../../graph/values.ts';
import { withLength } from '../../padding.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';
import { attend, mergeHeads, withHeadsFirst, withinRange } from './attention.ts';
import { anglesAt, rotateHeads } from './rotary.ts';

/** The query, the key and the value, which may come side by side in the first input. */
function queryKeyValue(node: NodeContext): Value[] {
  const counts = [node.int('num_heads'), node.int('kv_num_heads'), node.int('kv_num_heads')];
  if (node.optionalInput(1)) return counts.map((heads, position) => withHeadsFirst(node, node.input(position), heads));
  const all = withHeadsFirst(node, node.input(0), total(counts));
  return counts.map((heads, position) => sliceAxis(node.graph, all, 1, total(counts.slice(0, position)), heads));
}

/** Each item of the batch appends its tokens to a cache of its own length. The cache may have room to spare. */
function groupQueryAttention(node: NodeContext): Value[] {
  const { graph, math } = node;
  const given = queryKeyValue(node);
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

export const MICROSOFT_ATTENTION: Converters = {
  'com.microsoft.GroupQueryAttention': {
    attributes: [
      ...['do_rotary', 'kv_num_heads', 'local_window_size', 'num_heads', 'rotary_interleaved'],
      ...['scale', 'smooth_softmax', 'softcap'],
    ],
    check: checkGroupQueryAttention,
    convert: groupQueryAttention,
  },
};
