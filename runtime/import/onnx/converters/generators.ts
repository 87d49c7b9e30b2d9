// Ops that make tensors out of attributes and shapes.
import {
  Constant,
  type Dim,
  dim,
  isFloat,
  type Shape,
  Tensor,
  TensorType,
  type Value,
  type ValueLike,
} from '../../../core/index.ts';
import { iota } from '../../../graph/arithmetic.ts';
import { valueOfDims } from '../../../graph/symbolic-values.ts';
import { convertTo, reshape, widened } from '../../../graph/values.ts';
import { stepsToCover } from '../../slices.ts';
import type { Converters, NodeContext } from '../converter.ts';

function constantTensor(node: NodeContext): Tensor {
  if (node.has('value_float')) return new Tensor('float32', [node.float('value_float')], []);
  if (node.has('value_floats')) return new Tensor('float32', node.floats('value_floats'));
  if (node.has('value_int')) return new Tensor('int64', node.exactInts('value_int'), []);
  if (node.has('value_ints')) return new Tensor('int64', node.exactInts('value_ints'));
  return node.tensor(node.has('sparse_value') ? 'sparse_value' : 'value');
}

function int64Value(node: NodeContext, values: Shape, dims: readonly number[]): Value {
  return valueOfDims(node.graph, new TensorType('int64', dims), values);
}

function rangeLength(node: NodeContext): Dim {
  if (isFloat(node.input(0).type.element)) {
    const [start, limit, delta] = [0, 1, 2].map((position) => node.scalar(position));
    return delta === 0 ? node.fail('delta is 0') : Math.max(Math.ceil((limit - start) / delta), 0);
  }
  const [start, limit, step] = [0, 1, 2].map((position) => node.size(position));
  const delta = node.known.number(step);
  if (delta === 0) node.fail('delta is 0');
  return dim.max(stepsToCover(dim.sub(limit, start), delta), 0);
}

function range(node: NodeContext): ValueLike {
  const { graph } = node;
  const [start, delta] = [0, 2].map((position) => widened(graph, reshape(graph, node.input(position), [])));
  const counter = iota(graph, start.type.element, rangeLength(node));
  return convertTo(graph, node.math.add(node.math.mul(counter, delta), start), node.input(0).type.element);
}

function eyeLike(node: NodeContext): ValueLike {
  const { math } = node;
  const { dims, type } = node.input(0, 2);
  const above = math.sub(math.counter(dims[1], 'int64'), math.counter(dims[0], 'int64', 0, 2));
  const element = node.has('dtype') ? node.kind('dtype') : type.element;
  return convertTo(node.graph, math.equal(above, node.int('k', 0)), element);
}

export const GENERATORS: Converters = {
  Constant: {
    attributes: ['value', 'sparse_value', 'value_float', 'value_floats', 'value_int', 'value_ints'],
    convert: (node) => new Constant(constantTensor(node), node.graph.defaultName),
  },
  ConstantOfShape: {
    attributes: ['value'],
    convert(node) {
      const input = new Constant(node.tensor('value', Tensor.zeros('float32', [])));
      return node.graph.createBroadcast({
        input: reshape(node.graph, input, []),
        targetDim: node.known.dims(node.input(0)),
      });
    },
  },
  EyeLike: { attributes: ['dtype', 'k'], check: (node) => node.kind('dtype', 'float32'), convert: eyeLike },
  Range: {
    attributes: ['stash_type'],
    check: (node) => node.kind('stash_type', 'float32') === 'float32' || node.fail('stash_type must be float32'),
    convert: range,
  },
  Shape: {
    attributes: ['start', 'end'],
    convert(node) {
      const { dims } = node.input(0);
      const sizes = dims.slice(node.int('start', 0), node.int('end', dims.length));
      return int64Value(node, sizes, [sizes.length]);
    },
  },
  Size: { convert: (node) => int64Value(node, [node.input(0).type.size], []) },
};
