// Matrix products.

import type { GraphBuilder } from '../../../../generated/index.ts';
import type { Value, ValueLike } from '../../../core/index.ts';
import { withNewAxis, withoutAxes } from '../../shapes.ts';
import type { Converters, NodeContext } from '../converter.ts';

/** NumPy's `matmul`: a vector is a matrix with one row on the left, or one column on the right. */
export function matMul(graph: GraphBuilder, lhs: Value, rhs: Value): Value {
  if (rhs.dims.length === 2) return graph.createFullyConnected({ input: lhs, weights: rhs }).result;
  if (rhs.dims.length === 1)
    return withoutAxes(graph, matMul(graph, lhs, withNewAxis(graph, rhs, 1)), [lhs.dims.length - 1]);
  if (lhs.dims.length !== 1) return graph.createBatchMatMul({ lhs, rhs }).result;
  return withoutAxes(graph, matMul(graph, withNewAxis(graph, lhs, 0), rhs), [rhs.dims.length - 2]);
}

/** Before opset 7, `broadcast` allows what later opsets always do. */
function legacyGemm(node: NodeContext): ValueLike {
  return node.graph.createGemm({
    a: node.input(0),
    b: node.input(1),
    c: node.input(2),
    alpha: node.float('alpha', 1),
    beta: node.float('beta', 1),
    transposeA: node.flag('transA'),
    transposeB: node.flag('transB'),
  });
}

export const MATMUL: Converters = {
  Gemm: { attributes: ['alpha', 'beta', 'transA', 'transB', 'broadcast'], convert: legacyGemm },
  MatMul: { convert: (node) => matMul(node.graph, node.input(0), node.input(1)) },
};
