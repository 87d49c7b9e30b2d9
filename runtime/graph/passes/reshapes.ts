// Removes transposes that a reshape or a matrix product can do for free.
import { BatchMatMulNode, TransposeNode } from '../../../generated/index.ts';
import { range, sameShape, type Value } from '../../core/index.ts';
import { type Rewrite, rewriteOf } from '../rewrite.ts';
import { producerOf, reshape } from '../values.ts';

/** A transpose that moves only axes of size 1 leaves the elements in order. */
export function keepsOrder({ input, shuffle }: TransposeNode): boolean {
  const moved = shuffle.filter((axis) => input.dims[axis] !== 1);
  return moved.every((axis, position) => position === 0 || moved[position - 1] < axis);
}

export const transposeAsReshape: Rewrite = rewriteOf(TransposeNode, (node, graph) =>
  keepsOrder(node) ? reshape(graph, node.input, node.result.dims) : undefined,
);

/** What `value` is the matrix transpose of. */
function beforeMatrixTranspose(value: Value): Value | undefined {
  const node = producerOf(value, TransposeNode);
  const rank = value.dims.length;
  return node && sameShape(node.shuffle, [...range(rank - 2), rank - 1, rank - 2]) ? node.input : undefined;
}

export const transposeInMatMul: Rewrite = rewriteOf(BatchMatMulNode, (node, graph) => {
  const [lhs, rhs] = [node.lhs, node.rhs].map(beforeMatrixTranspose);
  if (lhs) return graph.add(node.clone({ lhs, transposeLhs: !node.transposeLhs }));
  return rhs && graph.add(node.clone({ rhs, transposeRhs: !node.transposeRhs }));
});
