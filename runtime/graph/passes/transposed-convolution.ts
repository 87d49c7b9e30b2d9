// Turns a transposed convolution into ordinary ones, so that it runs on the tuned kernels.
//
// Along an axis with stride s, result `q * s + phase` takes the taps `phase`, `phase + s`, ... from the inputs
// `q`, `q - 1`, ... So each phase is a convolution with stride 1, and their results are interleaved.
import { ConvTransposeNode, type GraphBuilder } from '../../../generated/index.ts';
import { type Dim, dim, isChannelsFirst, product, range, sameShape, type Value, windowSpan } from '../../core/index.ts';
import { rewriteOf } from '../rewrite.ts';
import { channelsFirst, channelsLast, reshape, transpose } from '../values.ts';

/** With channels last. */
interface Layer {
  readonly node: ConvTransposeNode;
  readonly input: Value;
  /** [filters, ...kernels, group * depth] */
  readonly filter: Value;
}

/** All phases, as [batch, ...sizes, ...phases, group * filters]. Along each axis they start at the `q` in `starts`. */
interface Phases {
  readonly value: Value;
  readonly starts: readonly number[];
}

/** How many more values of `q` than inputs the result needs along an axis. */
function overhang(node: ConvTransposeNode, axis: number): number {
  const { strides, pads, outputPadding } = node;
  const reach = windowSpan(node, axis) - pads[axis + strides.length] + outputPadding[axis];
  return Math.max(0, Math.ceil(reach / strides[axis]) - 1);
}

/** Where every phase has the same number of taps, they are one convolution with more filters. */
function phasesTogether(graph: GraphBuilder, { node, input, filter }: Layer): Phases {
  const { group, strides, dilation } = node;
  const [rank, filters, depth] = [strides.length, filter.dims[0], dim.floorDiv(filter.dims.at(-1) as Dim, group)];
  const kernels = node.kernels.map((kernel, axis) => kernel / strides[axis]);
  const tapAxes = range(rank).map((axis) => 2 * axis + 1);
  let split = reshape(graph, filter, [
    filters,
    ...kernels.flatMap((taps, axis) => [taps, strides[axis]]),
    group,
    depth,
  ]);
  for (const axis of tapAxes) if (split.dims[axis] !== 1) split = graph.createFlip({ input: split, axis }).result;
  const ordered = transpose(graph, split, [
    2 * rank + 1,
    ...tapAxes.map((axis) => axis + 1),
    0,
    ...tapAxes,
    2 * rank + 2,
  ]);

  const reaches = kernels.map((taps, axis) => (taps - 1) * dilation[axis]);
  const starts = reaches.map((reach, axis) => Math.min(reach, Math.floor(node.pads[axis] / strides[axis])));
  const { result } = graph.createConvolution({
    input,
    filter: reshape(graph, ordered, [product([group, filters, ...strides]), ...kernels, depth]),
    kernels,
    dilation,
    pads: [...reaches.map((reach, axis) => reach - starts[axis]), ...range(rank).map((axis) => overhang(node, axis))],
    group,
  });
  const places = result.dims.slice(0, -1);
  const byGroup = reshape(graph, result, [...places, group, product(strides), filters]);
  const byPhase = transpose(graph, byGroup, [...range(rank + 1), rank + 2, rank + 1, rank + 3]);
  return { value: reshape(graph, byPhase, [...places, ...strides, dim.mul(group, filters)]), starts };
}

/** A tap of one phase, and how far before `q` the input that it takes lies. */
interface Tap {
  readonly tap: number;
  readonly lag: number;
}

/** Otherwise each is a convolution of its own: filling the shorter ones up with zeros would spread infinities as NaNs. */
function phasesApart(graph: GraphBuilder, { node, input, filter }: Layer): Phases {
  const { group, strides, dilation } = node;
  const [rank, filters, depth] = [strides.length, filter.dims[0], dim.floorDiv(filter.dims.at(-1) as Dim, group)];
  const tapsByAxis = strides.map((stride, axis) =>
    range(stride).map((phase) =>
      range(node.kernels[axis])
        .map((tap): Tap => ({ tap, lag: (tap * dilation[axis] - phase) / stride }))
        .filter(({ lag }) => Number.isInteger(lag))
        .reverse(),
    ),
  );
  const extras = tapsByAxis.map((phases, axis) =>
    Math.max(overhang(node, axis), ...phases.map((taps) => taps.at(-1)?.lag ?? 0)),
  );
  const places = input.dims.slice(0, -1).map((size, axis) => dim.add(size, extras[axis - 1] ?? 0));
  const channels = dim.mul(group, filters);
  const byGroup = reshape(graph, filter, [filters, ...node.kernels, group, depth]);
  const grouped = transpose(graph, byGroup, [rank + 1, ...range(rank + 1), rank + 2]);
  const ordered = reshape(graph, grouped, [channels, ...node.kernels, depth]);

  const phaseOf = (axes: readonly Tap[][]): Value => {
    const kernels = axes.map((taps) => taps.length);
    if (kernels.includes(0))
      return graph.createSplat({ ty: input.type.withDims([...places, channels]), value: 0 }).result;
    const spacings = (field: keyof Tap): number[] =>
      axes.map(([first, second]) => (second ? first[field] - second[field] : 1));
    const slice = graph.createSlice({
      input: ordered,
      start: [0, ...axes.map(([first]) => first.tap), 0],
      sizes: [channels, ...kernels, depth],
      steps: [1, ...spacings('tap').map((spacing) => -spacing), 1],
    });
    const pads = [
      ...axes.map(([first]) => first.lag),
      ...axes.map((taps, axis) => extras[axis] - (taps.at(-1) as Tap).lag),
    ];
    return graph.createConvolution({ input, filter: slice, kernels, dilation: spacings('lag'), pads, group }).result;
  };
  const combinations = tapsByAxis.reduce<Tap[][][]>(
    (all, phases) => all.flatMap((axes) => phases.map((taps) => [...axes, taps])),
    [[]],
  );
  const joined = graph.createConcat({ inputs: combinations.map(phaseOf), dim: rank + 1 }).result;
  return { value: reshape(graph, joined, [...places, ...strides, channels]), starts: strides.map(() => 0) };
}

/** From [batch, ...sizes, ...phases, channels] to [batch, ...(sizes * phases), channels]. */
function interleaved(graph: GraphBuilder, phases: Value, strides: readonly number[]): Value {
  const rank = strides.length;
  const ordered = transpose(graph, phases, [
    0,
    ...range(rank).flatMap((axis) => [axis + 1, axis + rank + 1]),
    2 * rank + 1,
  ]);
  const sizes = strides.map((stride, axis) => dim.mul(phases.dims[axis + 1], stride));
  return reshape(graph, ordered, [phases.dims[0], ...sizes, phases.dims[2 * rank + 1]]);
}

export const transposedAsConvolution = rewriteOf(ConvTransposeNode, (node, graph) => {
  const isStatic = node.filter.dims.every((size) => typeof size === 'number' && size > 0);
  const isFloat = [...node.inputValues, node.result].every(({ type }) => type.element === 'float32');
  if (!isStatic || !isFloat) return undefined;
  const { kernels, strides, dilation, pads } = node;
  const movesChannels = isChannelsFirst(node.layout);
  const [input, filter] = [node.input, node.filter].map((value) =>
    movesChannels ? channelsLast(graph, value) : value,
  );
  const areAlike = strides.every(
    (stride, axis) => stride === 1 || (kernels[axis] % stride === 0 && dilation[axis] === 1),
  );
  const { value, starts } = (areAlike ? phasesTogether : phasesApart)(graph, { node, input, filter });

  let result = interleaved(graph, value, strides);
  const [batch, ...rest] = node.result.dims;
  const sizes = movesChannels ? [batch, ...rest.slice(1), rest[0]] : node.result.dims;
  if (!sameShape(sizes, result.dims)) {
    const start = [0, ...starts.map((first, axis) => pads[axis] - first * strides[axis]), 0];
    result = graph.createSlice({ input: result, start, sizes }).result;
  }
  if (node.bias) result = graph.createAdd({ lhs: result, rhs: node.bias }).result;
  return movesChannels ? channelsFirst(graph, result) : result;
});
