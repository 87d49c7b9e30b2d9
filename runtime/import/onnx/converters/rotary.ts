// The rotary embedding of positions, in ONNX's form and in com.microsoft's.
import { type Dim, dim, type Value } from '../../../core/index.ts';
import { sliceAxis } from '../../../graph/arithmetic.ts';
import { convertTo, reshape, widened, withRank } from '../../../graph/values.ts';
import { withNewAxis } from '../../shapes.ts';
import type { Converters, NodeContext } from '../converter.ts';
import { splitHeads } from './attention.ts';

/** Turns the first pairs along the last axis of `input` by angles whose `cosines` and `sines` broadcast to them. */
function rotate(node: NodeContext, input: Value, cosines: Value, sines: Value, interleaved: boolean): Value {
  const { graph, math } = node;
  const axis = input.dims.length - 1;
  const [outer, depth, pairs] = [input.dims.slice(0, -1), input.dims[axis], cosines.dims.at(-1) ?? 1];
  const turned = dim.mul(pairs, 2);
  const wide = widened(graph, input);
  const pairAxis = interleaved ? axis + 1 : axis;
  const paired = (dims: readonly Dim[], size: number): Dim[] => [
    ...dims,
    ...(interleaved ? [pairs, size] : [size, pairs]),
  ];
  const both = reshape(graph, sliceAxis(graph, wide, axis, 0, turned), paired(outer, 2));
  const [real, imaginary] = [0, 1].map((part) => sliceAxis(graph, both, pairAxis, part, 1));
  const [cos, sin] = [cosines, sines].map((table) =>
    reshape(graph, convertTo(graph, table, wide.type.element), paired(table.dims.slice(0, -1), 1)),
  );
  const inputs = [
    math.sub(math.mul(real, cos), math.mul(imaginary, sin)),
    math.add(math.mul(real, sin), math.mul(imaginary, cos)),
  ];
  const front = reshape(graph, graph.createConcat({ inputs, dim: pairAxis }).result, [...outer, turned]);
  const rest = dim.sub(depth, turned);
  const whole =
    rest === 0
      ? front
      : graph.createConcat({ inputs: [front, sliceAxis(graph, wide, axis, turned, rest)], dim: axis }).result;
  return convertTo(graph, whole, input.type.element);
}

/** `tables` are the cosines and the sines, each [batch, sequence, pairs]. The input has three axes or four. */
export function rotateHeads(
  node: NodeContext,
  input: Value,
  heads: Dim,
  tables: readonly Value[],
  interleaved: boolean,
): Value {
  const isMerged = input.dims.length !== 4;
  const [cosines, sines] = tables.map((table) => {
    if (table.dims.length !== 3) node.fail(`the angles ${table.type} are not one row for each position`);
    return withNewAxis(node.graph, table, isMerged ? 2 : 1);
  });
  const split = isMerged ? splitHeads(node, input, heads) : input;
  return reshape(node.graph, rotate(node, split, cosines, sines, interleaved), input.dims);
}

function rotaryEmbedding(node: NodeContext): Value {
  const [input, indices] = [node.input(0), node.optionalInput(3)];
  const heads = input.dims.length === 4 ? 1 : node.int('num_heads');
  const tables = indices ? anglesAt(node, [1, 2], indices) : [node.input(1), node.input(2)];
  const turned = node.int('rotary_embedding_dim', 0) || dim.floorDiv(input.dims.at(-1) ?? 0, heads);
  node.require(
    dim.eq(dim.mul(tables[0].dims.at(-1) ?? 0, 2), turned),
    `the cosines ${node.input(1).type} do not turn ${turned} elements`,
  );
  return rotateHeads(node, input, heads, tables, node.flag('interleaved'));
}

/** The rows for `positions` of the cosines and the sines, which are the inputs at `tables`. */
export function anglesAt(node: NodeContext, tables: readonly number[], positions: Value): Value[] {
  return tables.map((table) => node.graph.createGather({ data: node.input(table), indices: positions }).result);
}

function microsoftRotaryEmbedding(node: NodeContext): Value {
  const { graph, math } = node;
  const [input, given] = [node.input(0), node.input(1)];
  const length = input.dims.at(-2) ?? 0;
  // A single position is that of the first token.
  const positions =
    given.dims.length === 2 ? given : withRank(graph, math.add(math.counter(length, 'int64'), given), 2);
  const heads =
    node.int('rotary_embedding_dim', 0) > 0
      ? node.int('num_heads')
      : dim.floorDiv(input.dims[2] ?? 0, dim.mul(node.input(2).dims[1] ?? 0, 2));
  return rotateHeads(node, input, heads, anglesAt(node, [2, 3], positions), node.flag('interleaved'));
}

export const ROTARY: Converters = {
  RotaryEmbedding: { attributes: ['interleaved', 'num_heads', 'rotary_embedding_dim'], convert: rotaryEmbedding },
  'com.microsoft.RotaryEmbedding': {
    attributes: ['interleaved', 'is_packed_batching', 'num_heads', 'rotary_embedding_dim', 'scale'],
    check(node) {
      if (node.flag('is_packed_batching') || node.float('scale', 1) !== 1)
        node.fail('packed batches and a scale are not supported');
    },
    convert: microsoftRotaryEmbedding,
  },
};
