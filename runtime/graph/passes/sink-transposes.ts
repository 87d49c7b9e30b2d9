// Moves transposes towards the outputs, where they meet their inverses and cancel. Importers wrap each convolution in a
// pair of them, so this is what keeps a whole network in channels-last order.
import {
  ArgMaxNode,
  ArgMinNode,
  ConcatNode,
  FlipNode,
  LocalResponseNormalizationNode,
  PadNode,
  ReshapeNode,
  ResizeBilinearNode,
  ResizeNearestNode,
  ResizeNode,
  SliceNode,
  SoftMaxNode,
  TransposeNode,
} from '../../../generated/index.ts';
import {
  Constant,
  type Dim,
  dim,
  estimateDim,
  inversePermutation,
  type Node,
  omit,
  pick,
  range,
  type Shape,
  sameDim,
  sameShape,
  type Value,
} from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';
import { type Rewrite, rewriteOf } from '../rewrite.ts';
import { producerOf, reshape, transpose, withRank } from '../values.ts';
import { SINK_THROUGH_IMAGE_NORMS } from './sink-image-norms.ts';

/** Whether `value` is a constant, or a move of one that has yet to be folded. */
function isFixed(value: Value): boolean {
  const unmoved = producerOf(value, TransposeNode)?.input ?? value;
  return (producerOf(unmoved, ReshapeNode)?.input ?? unmoved) instanceof Constant;
}

/** The transpose that most of the data in `inputs` comes through, if undoing it on the others costs little. */
function dominantShuffle(inputs: readonly Value[], rank: number): readonly number[] | undefined {
  const sizeOf = (value: Value): number => (isFixed(value) ? 0 : estimateDim(value.type.size));
  const transposes = inputs.flatMap((input) => (input.dims.length === rank && producerOf(input, TransposeNode)) || []);
  if (transposes.length === 0) return undefined;
  const { shuffle } = transposes.reduce((best, other) => (sizeOf(other.result) > sizeOf(best.result) ? other : best));
  const balance = inputs.reduce((sum, input) => {
    const isUndone = sameShape(producerOf(input, TransposeNode)?.shuffle ?? [], shuffle);
    return sum + (isUndone ? sizeOf(input) : -sizeOf(input));
  }, 0);
  return balance > 0 ? shuffle : undefined;
}

/** `node` on its inputs as they were before `shuffle`, followed by `shuffle`. */
function sinkThrough(node: Node, shuffle: readonly number[], graph: GraphFunction, members: object = {}): Value[] {
  const before = (input: Value): Value => {
    if (input.type.size === 1 && node.hasTrait('elementwise')) return reshape(graph, input, []);
    const earlier = producerOf(input, TransposeNode);
    if (earlier && sameShape(earlier.shuffle, shuffle)) return earlier.input;
    return transpose(graph, withRank(graph, input, shuffle.length), inversePermutation(shuffle));
  };
  return graph.add(node.withInputs(before, members)).resultValues.map((result) => transpose(graph, result, shuffle));
}

const throughElementwise: Rewrite = (node, graph) => {
  if (!node.hasTrait('elementwise') || node.resultValues[0].type.size === 1) return undefined;
  const shuffle = dominantShuffle(node.inputValues, node.resultValues[0].dims.length);
  return shuffle && sinkThrough(node, shuffle, graph);
};

const throughConcat = rewriteOf(ConcatNode, (node, graph) => {
  const shuffle = dominantShuffle(node.inputs, node.result.dims.length);
  return shuffle && sinkThrough(node, shuffle, graph, { dim: shuffle[node.dim] });
});

/** Puts in another order of axes some members that have an item for each axis, or several runs of them. */
export function reorderedMembers<N extends Node>(
  node: N,
  members: readonly (keyof N)[],
  order: readonly number[],
): object {
  const reordered = (items: readonly unknown[]): unknown[] =>
    items.map((_, position) => items[position - (position % order.length) + order[position % order.length]]);
  return Object.fromEntries(members.map((name) => [name, reordered(node[name] as unknown[])]));
}

export const RESIZE_MEMBERS_PER_AXIS = ['sizes', 'scales', 'cropStarts', 'cropEnds'] as const;

/** For an op on one `input`, whose `members` go by axis. */
function throughPerAxis<N extends Node & { readonly input: Value }>(
  nodeClass: new (args: never) => N,
  members: readonly (keyof N)[],
): Rewrite {
  return rewriteOf(nodeClass, (node, graph) => {
    const earlier = producerOf(node.input, TransposeNode);
    if (earlier === undefined) return undefined;
    const changes = reorderedMembers(node, members, inversePermutation(earlier.shuffle));
    const moved = graph.add(node.clone({ ...changes, input: earlier.input }));
    return transpose(graph, moved.resultValues[0], earlier.shuffle);
  });
}

/** For an op on one `input` that keeps the axes, and treats the one that `member` names apart. */
function throughOneAxis<Member extends string>(
  nodeClass: new (args: never) => Node & { readonly input: Value } & Readonly<Record<Member, number>>,
  member: Member,
): Rewrite {
  return rewriteOf(nodeClass, (node, graph) => {
    const shuffle = producerOf(node.input, TransposeNode)?.shuffle;
    return shuffle && sinkThrough(node, shuffle, graph, { [member]: shuffle[node[member]] });
  });
}

/** Only where the axis becomes the last, along which the kernel is fastest. */
const throughSoftMax = rewriteOf(SoftMaxNode, (node, graph) => {
  const shuffle = producerOf(node.input, TransposeNode)?.shuffle;
  if (node.selected !== undefined || shuffle?.[node.axis] !== node.input.dims.length - 1) return undefined;
  return sinkThrough(node, shuffle, graph, { axis: shuffle[node.axis] });
});

/** What is left of `shuffle` after a reduction over `axes` of its result. */
function reducedShuffle(shuffle: readonly number[], axes: readonly number[], keepDims: boolean): number[] {
  const kept = keepDims ? shuffle : omit(shuffle, axes);
  return kept.map((axis) => kept.filter((other) => other < axis).length);
}

const throughReduction: Rewrite = (node, graph) => {
  const earlier = node.hasTrait('reduction') ? producerOf(node.inputValues[0], TransposeNode) : undefined;
  if (earlier === undefined) return undefined;
  const { axes, keepDims } = node.memberValues() as { axes: readonly number[]; keepDims: boolean };
  const reduced = graph.add(node.withInputs(() => earlier.input, { axes: pick(earlier.shuffle, axes) }));
  return transpose(graph, reduced.resultValues[0], reducedShuffle(earlier.shuffle, axes, keepDims));
};

const throughSearch: Rewrite = (node, graph) => {
  if (!(node instanceof ArgMaxNode || node instanceof ArgMinNode)) return undefined;
  const earlier = producerOf(node.input, TransposeNode);
  if (earlier === undefined) return undefined;
  const { result } = graph.add(node.clone({ input: earlier.input, axis: earlier.shuffle[node.axis] }));
  return transpose(graph, result, reducedShuffle(earlier.shuffle, [node.axis], node.keepDims));
};

interface AxisGroup {
  readonly from: number[];
  readonly to: number[];
}

/** Splits a reshape into runs of axes that hold the same elements. Axes of size 1 in `from` are left out. */
function reshapeGroups(from: Shape, to: Shape): AxisGroup[] | undefined {
  const ends = (sizes: Shape): Dim[] => sizes.map((_, axis) => sizes.slice(0, axis + 1).reduce(dim.mul));
  const [fromEnds, toEnds] = [ends(from), ends(to)];
  const groups: AxisGroup[] = [];
  let axes: number[] = [];
  let next = 0;
  for (const axis of range(from.length).filter((candidate) => from[candidate] !== 1)) {
    axes.push(axis);
    const last = toEnds.findLastIndex((end) => sameDim(end, fromEnds[axis]));
    if (last < next) continue;
    groups.push({ from: axes, to: range(last + 1).slice(next) });
    [axes, next] = [[], last + 1];
  }
  return axes.length === 0 && next === to.length ? groups : undefined;
}

/** Possible when each run of axes that the reshape merges was also a run before the transpose. */
const throughReshape = rewriteOf(ReshapeNode, ({ input, dims }, graph) => {
  const earlier = producerOf(input, TransposeNode);
  const groups = earlier && reshapeGroups(input.dims, dims);
  if (earlier === undefined || groups === undefined) return undefined;
  const sourceAxes = range(input.dims.length).filter((axis) => earlier.input.dims[axis] !== 1);
  const placeOf = (axis: number): number => sourceAxes.indexOf(earlier.shuffle[axis]);
  if (!groups.every(({ from }) => from.every((axis, step) => placeOf(axis) === placeOf(from[0]) + step)))
    return undefined;
  const order = groups.toSorted((a, b) => placeOf(a.from[0]) - placeOf(b.from[0])).flatMap((group) => group.to);
  return transpose(graph, reshape(graph, earlier.input, pick(dims, order)), inversePermutation(order));
});

export const SINK_TRANSPOSES: readonly Rewrite[] = [
  throughElementwise,
  throughConcat,
  throughPerAxis(SliceNode, ['start', 'sizes', 'steps']),
  throughPerAxis(PadNode, ['pads']),
  throughPerAxis(ResizeNode, RESIZE_MEMBERS_PER_AXIS),
  throughPerAxis(ResizeNearestNode, ['sizes', 'scale']),
  throughPerAxis(ResizeBilinearNode, ['sizes', 'scale']),
  throughOneAxis(FlipNode, 'axis'),
  throughOneAxis(LocalResponseNormalizationNode, 'channelIdx'),
  throughSearch,
  throughSoftMax,
  ...SINK_THROUGH_IMAGE_NORMS,
  throughReduction,
  throughReshape,
];
