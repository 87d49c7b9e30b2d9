// Operators that make tensors out of shapes and a few numbers.

import {
  broadcastable,
  broadcastShape,
  dim,
  isFloat,
  type Shape,
  TensorType,
  type Value,
} from '../../../core/index.ts';
import { iota } from '../../../graph/arithmetic.ts';
import { valueOfDims } from '../../../graph/symbolic-values.ts';
import { reshape, zerosLike } from '../../../graph/values.ts';
import { withNewAxis } from '../../shapes.ts';
import { stepsToCover } from '../../slices.ts';
import type { Converters, OperatorContext } from '../converter.ts';

function vectorOf(op: OperatorContext, sizes: Shape): Value {
  return valueOfDims(op.graph, new TensorType('int64', [sizes.length]), sizes);
}

function rangeOf(op: OperatorContext): Value {
  const { add, mul } = op.math;
  const [start, step] = [op.input(0), op.scalar(2)];
  if (!(Math.abs(step) > 0)) op.fail(`the step is ${step}`);
  const count = isFloat(start.type.element)
    ? Math.ceil(Math.fround(Math.fround(op.scalar(1) - op.scalar(0)) / step))
    : stepsToCover(dim.sub(op.dims(1, 1)[0], op.dims(0, 1)[0]), step);
  if (typeof count === 'number' && !Number.isSafeInteger(count)) op.fail(`it would have ${count} elements`);
  return add(mul(iota(op.graph, start.type.element, dim.max(count, 0)), step), start);
}

export const GENERATORS: Converters = {
  SHAPE: (op) => vectorOf(op, op.stored(0).dims),
  RANK: (op) => reshape(op.graph, vectorOf(op, [op.stored(0).dims.length]), []),
  RANGE: rangeOf,
  FILL: (op) => op.graph.createBroadcast({ input: op.stored(1), targetDim: op.dims(0) }),
  ZEROS_LIKE: (op) => zerosLike(op.graph, op.input(0)),
  BROADCAST_ARGS(op) {
    const shapes = [op.dims(0), op.dims(1)];
    op.require(broadcastable(shapes), `[${shapes[0]}] and [${shapes[1]}] do not broadcast`);
    return vectorOf(op, broadcastShape(shapes));
  },
  ONE_HOT(op) {
    const [indices, [depth]] = [op.input(0), op.dims(1, 1)];
    const rank = indices.dims.length + 1;
    const axis = op.axis(op.options.int(0), rank);
    const cond = op.graph.createCmpEQ({
      lhs: withNewAxis(op.graph, indices, axis),
      rhs: op.math.counter(depth, indices.type.element, axis, rank),
    });
    return op.graph.createSelect({ cond, lhs: op.input(2), rhs: op.input(3) });
  },
};
