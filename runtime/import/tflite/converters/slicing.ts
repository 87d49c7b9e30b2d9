// Operators that take parts of a tensor, or join them.

import {
  type Dim,
  dim,
  isQuantized,
  range,
  repeat,
  sameElement,
  TensorType,
  total,
  type Value,
} from '../../../core/index.ts';
import { reshape } from '../../../graph/values.ts';
import { stack, withNewAxis, withoutAxes } from '../../shapes.ts';
import { type AxisSlice, createSlice, resolveSlice, splitAxis, wholeAxis } from '../../slices.ts';
import type { Converters, OperatorContext } from '../converter.ts';

const MASKS = { begin: 0, end: 1, ellipsis: 2, newAxis: 3, shrink: 4 } as const;
const END_IS_OFFSET = 5;

function stridedSlice(op: OperatorContext): Value {
  const input = op.stored(0);
  const begins = op.dims(1);
  const [ends, steps] = [op.dims(2, begins.length), op.numbers(3, begins.length)];
  const isSet = (mask: keyof typeof MASKS, item: number): boolean => ((op.options.int(MASKS[mask]) >> item) & 1) === 1;
  const items = range(begins.length);
  const named = items.filter((item) => !isSet('ellipsis', item) && !isSet('newAxis', item)).length;
  const slices: AxisSlice[] = [];
  const dims: Dim[] = [];
  const keepWhole = (count: number): void => {
    for (const size of input.dims.slice(slices.length, slices.length + count)) {
      slices.push(wholeAxis(size));
      dims.push(size);
    }
  };
  for (const item of items) {
    if (isSet('ellipsis', item)) keepWhole(input.dims.length - named);
    else if (isSet('newAxis', item)) dims.push(1);
    else {
      const size = input.dims[slices.length] ?? op.fail(`it slices more axes than ${input.type} has`);
      const step = steps[item] || op.fail('a step is 0');
      const begin = isSet('begin', item) ? -step * Infinity : begins[item];
      const givenEnd = op.options.flag(END_IS_OFFSET) ? dim.add(begins[item], ends[item]) : ends[item];
      const slice = resolveSlice(size, begin, isSet('end', item) ? step * Infinity : givenEnd, step);
      slices.push(isSet('shrink', item) ? { start: slice.start, size: 1, step: 1 } : slice);
      if (!isSet('shrink', item)) dims.push(slice.size);
    }
  }
  keepWhole(input.dims.length);
  return reshape(op.graph, createSlice(op.graph, input, slices), dims);
}

function slice(op: OperatorContext): Value {
  const input = op.stored(0);
  const [start, given] = [1, 2].map((position) => op.dims(position, input.dims.length));
  const sizes = given.map((size, axis) => (size === -1 ? dim.sub(input.dims[axis], start[axis]) : size));
  return op.graph.createSlice({ input, start, sizes }).result;
}

/** The inputs, brought to the result's scale if it has one. */
function parts(op: OperatorContext): Value[] {
  const to = op.resultElement;
  return [0, ...op.inputPositions.slice(1)].map((position) => {
    const input = op.stored(position);
    const isOtherScale = isQuantized(to) && !sameElement(input.type.element, to);
    return isOtherScale ? op.graph.createRescaleQuantized({ input, to }).result : input;
  });
}

function gather(op: OperatorContext): Value {
  const [data, indices] = [op.stored(0), op.stored(1)];
  const axis = op.axis(op.options.int(0), data.dims.length);
  const given = op.options.int(1);
  if (given === 0) return op.graph.createGather({ data, indices, batchDims: axis }).result;
  const batchDims = given < 0 ? given + indices.dims.length : given;
  if (batchDims !== axis) op.fail(`gathering along axis ${axis} after ${batchDims} batch axes is not supported`);
  return op.graph.createGatherND({ data, indices: withNewAxis(op.graph, indices, indices.dims.length), batchDims })
    .result;
}

export const SLICING: Converters = {
  SLICE: slice,
  STRIDED_SLICE: stridedSlice,
  SPLIT(op) {
    const [input, count] = [op.stored(1), op.operator.outputs.length];
    const axis = op.axis(op.scalar(0), input.dims.length);
    return splitAxis(op, input, axis, repeat(dim.floorDiv(input.dims[axis], count), count));
  },
  SPLIT_V(op) {
    const [input, given] = [op.stored(0), op.dims(1)];
    const axis = op.axis(op.scalar(2), input.dims.length);
    const rest = dim.sub(input.dims[axis], total(given.filter((size) => size !== -1)));
    const sizes = given.map((size) => (size === -1 ? rest : size));
    return splitAxis(op, input, axis, sizes);
  },
  UNPACK(op) {
    const input = op.stored(0);
    const axis = op.axis(op.options.int(1), input.dims.length);
    const slices = splitAxis(op, input, axis, repeat(1, op.operator.outputs.length));
    return slices.map((part) => withoutAxes(op.graph, part, [axis]));
  },
  CONCATENATION(op) {
    const inputs = parts(op);
    return op.activate(op.graph.createConcat({ inputs, dim: op.axis(op.options.int(0), inputs[0].dims.length) }), 1);
  },
  PACK: (op) => stack(op.graph, parts(op), op.axis(op.options.int(1), op.stored(0).dims.length + 1)),
  GATHER: gather,
  GATHER_ND: (op) => op.graph.createGatherND({ data: op.stored(0), indices: op.stored(1) }),
  EMBEDDING_LOOKUP: (op) => op.graph.createGather({ data: op.input(1), indices: op.stored(0) }),
  SCATTER_ND(op) {
    const slices = op.input(1);
    const data = op.graph.createSplat({ ty: new TensorType(slices.type.element, op.dims(2)), value: 0 });
    return op.graph.createScatterData({ data, indices: op.stored(0), slices, cumulative: true });
  },
};
