// Ops that read or write where a tensor of indices says.
import type { GraphBuilder, ScatterReduction } from '../../../../generated/index.ts';
import { isFloat, shapesEqual, TensorType, type Value, type ValueLike } from '../../../core/index.ts';
import { convertTo, flatten, reshape } from '../../../graph/values.ts';
import type { Attributes } from '../attributes.ts';
import type { Converter, Converters, NodeContext } from '../converter.ts';

/** Writes each of `updates` at a row-major position of `data`. */
export function scatterFlat(
  graph: GraphBuilder,
  data: Value,
  positions: Value,
  updates: Value,
  reduction?: ScatterReduction,
): Value {
  const indices = reshape(graph, positions, [positions.type.size, 1]);
  const written = graph.createScatterData({
    data: flatten(graph, data),
    indices,
    slices: flatten(graph, updates),
    reduction,
  });
  return reshape(graph, written.result, data.dims);
}

function gatherElements(node: NodeContext, data: Value): Value {
  return node.graph.createGatherElements({ data, indices: node.input(1), dim: node.axisOf(data, 0) }).result;
}

function reductionOf(node: Attributes): ScatterReduction {
  return node.choice('reduction', ['none', 'add', 'mul', 'min', 'max']);
}

const scatterElements: Converter = {
  attributes: ['axis', 'reduction'],
  check: reductionOf,
  convert(node) {
    const [data, indices, updates] = [node.input(0), node.input(1), node.input(2)];
    node.require(
      shapesEqual(indices.dims, updates.dims),
      `the indices ${indices.type} and the updates ${updates.type} differ in shape`,
    );
    const positions = gatherElements(node, node.graph.createIota({ ty: new TensorType('int32', data.dims) }).result);
    return scatterFlat(node.graph, data, positions, updates, reductionOf(node));
  },
};

function oneHot(node: NodeContext): ValueLike {
  const { graph } = node;
  const indices = convertTo(graph, node.input(0), 'int64');
  const axis = node.axis(node.int('axis', -1), indices.dims.length + 1);
  // Unlike other sizes in ONNX, the depth may be a float.
  const depth = isFloat(node.input(1).type.element) ? Math.trunc(node.scalar(1)) : node.size(1);
  return graph.createOneHot({ indices, values: node.input(2), depth, axis });
}

function isCircular(node: Attributes): boolean {
  return node.mapped('mode', { linear: false, circular: true });
}

export const INDEXING: Converters = {
  GatherElements: { attributes: ['axis'], convert: (node) => gatherElements(node, node.input(0)) },
  OneHot: { attributes: ['axis'], convert: oneHot },
  Scatter: scatterElements,
  ScatterElements: scatterElements,
  TensorScatter: {
    attributes: ['axis', 'mode'],
    check: isCircular,
    convert: (node) =>
      node.graph.createTensorScatter({
        cache: node.input(0),
        update: node.input(1),
        starts: node.optionalInput(2),
        axis: node.axisOf(node.input(0), -2),
        circular: isCircular(node),
      }),
  },
};
