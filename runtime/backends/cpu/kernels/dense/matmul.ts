// Matrix products: any batch axes, broadcast or not, and either operand transposed.

import {
  type Dim,
  dim,
  estimateDim,
  product,
  type Shape,
  type TensorBuffer,
  WeightVar,
} from '../../../../core/index.ts';
import { rootOf } from '../../../../ir/buffers.ts';
import type { Step } from '../../host/step.ts';
import { index, type Value } from '../../loop/index.ts';
import type { StepContext } from '../compiled-kernel.ts';
import { depthStrideOf, packNarrow } from './narrow.ts';
import { packedFloats, type SizeOf, unravel } from './operands.ts';
import { type MatrixShape, pairWeights } from './pairing.ts';
import { Panels } from './panels.ts';
import { type Product, productStep } from './product.ts';
import { copyIntoRows, type Prepared, packAtRunTime } from './repack.ts';
import { addBias } from './result-writer.ts';

export interface MatrixProduct {
  /** [..., rows, depth]. A vector is one row. */
  readonly lhs: TensorBuffer;
  /** [..., depth, columns] */
  readonly rhs: TensorBuffer;
  readonly dest: TensorBuffer;
  readonly bias?: TensorBuffer;
  readonly transposeLhs?: boolean;
  readonly transposeRhs?: boolean;
}

function depthOf({ lhs, transposeLhs }: MatrixProduct): Dim {
  return lhs.dims.at(transposeLhs ? -2 : -1) as Dim;
}

/** Rows times rows, with so few that packing costs more than it saves. The formula's dot products are then faster. */
export function isFewDotProducts(operands: MatrixProduct): boolean {
  const { rhs, dest, transposeLhs, transposeRhs } = operands;
  const [rows, columns] = dest.dims.slice(-2).map((size) => (typeof size === 'number' ? size : Infinity));
  const root = rootOf(rhs);
  const hasRows = !transposeLhs && (transposeRhs || (rows === 1 && columns === 1));
  if (!hasRows || (root instanceof WeightVar && root.isConstant)) return false;
  return estimateDim(depthOf(operands)) >= 32 && (rows <= 2 || Math.max(rows, columns) <= 12);
}

export function matrixProductFlops(operands: MatrixProduct): Dim {
  return product([2, operands.dest.type.size, depthOf(operands)]);
}

/** Where `productStep` finds its weights, and the steps that put them there. */
export type ProductWeights = Pick<Product, 'weights' | 'panels' | 'paired' | 'depthStride'> & Pick<Prepared, 'steps'>;

/** Packs `count` matrices, paired or narrow if that pays. */
export function productWeights(
  context: StepContext,
  weights: TensorBuffer,
  count: Dim,
  shape: MatrixShape,
): ProductWeights {
  const [{ target }, tensor] = [context, context.constant(weights)];
  const paired = count === 1 ? pairWeights(target, tensor, shape) : undefined;
  if (paired) return { weights: paired.data, panels: paired.panels, paired, steps: [] };
  const [panels, depth] = [new Panels(target, shape.columns), dim.mul(shape.segments, shape.depth)];
  const depthStride = depthStrideOf(target, shape);
  if (tensor && depthStride > 1)
    return { weights: packNarrow(target, tensor, count as number, shape, depthStride), panels, depthStride, steps: [] };
  const { address, steps } = packWeights(context, weights, { ...shape, count, depth }, panels);
  return { weights: address, panels, steps };
}

/** Packs `count` matrices of [depth, columns], now if they are constant and otherwise in a step. */
export function packWeights(
  context: StepContext,
  weights: TensorBuffer,
  { count, depth, isTransposed }: { count: Dim; depth: Dim; isTransposed: boolean },
  panels: Panels,
): Prepared {
  const { columns } = panels;
  const tensor = context.constant(weights);
  if (!tensor || typeof count !== 'number' || typeof depth !== 'number' || typeof columns !== 'number') {
    const matrices = { address: context.address(weights), count, rows: depth, columns, isTransposed };
    return packAtRunTime(context, matrices, panels);
  }
  const length = depth * (panels.paddedColumns as number);
  const layout = ['panels', count, depth, columns, panels.width, isTransposed];
  const address = packedFloats(tensor, layout, count * length, (packed, data) => {
    for (let matrix = 0; matrix < count; matrix++) {
      const [to, from] = [packed.subarray(matrix * length), data.subarray(matrix * depth * columns)];
      if (isTransposed) panels.packTransposed(to, from, depth);
      else panels.pack(to, from, depth);
    }
  });
  return { address, steps: [] };
}

export function matrixProductSteps(context: StepContext, operands: MatrixProduct): Step[] {
  const { lhs, rhs, dest, bias, transposeLhs = false, transposeRhs = false } = operands;
  const depth = depthOf(operands);
  const [lhsBatch, rhsBatch, destBatch] = [lhs, rhs, dest].map((buffer) => buffer.dims.slice(0, -2));
  const matrixRows = dest.dims.at(-2) ?? 1;
  const stored = { address: context.address(lhs), count: product(lhsBatch), rows: matrixRows, columns: depth };
  const input = transposeLhs
    ? copyIntoRows(context, { ...stored, isTransposed: true })
    : { address: stored.address, steps: [], rowLength: depth };

  // Batches that share one right-hand side are one tall matrix.
  const isOneMatrix = product(rhsBatch) === 1;
  const rows = isOneMatrix ? dim.mul(product(destBatch), matrixRows) : matrixRows;
  const shape = { rows, segments: 1, depth, columns: dest.dims.at(-1) as Dim, isTransposed: transposeRhs };
  const { steps: packing, ...weights } = productWeights(context, rhs, product(rhsBatch), shape);
  const step = productStep(context, {
    name: 'matmul',
    batches: isOneMatrix ? 1 : product(destBatch),
    rows,
    segments: 1,
    depth,
    ...weights,
    finish: addBias(context, bias),
    result: context.result(),
    geometry: (builder, size) => {
      const [start, rowLength, rowCount] = [builder.pointer(input.address, 'f32'), size(input.rowLength), size(rows)];
      const matrixOf = (shape: Shape) => (batch: Value) =>
        isOneMatrix ? index(0) : broadcastPosition(batch, destBatch, shape, size);
      return {
        forEachRow: (batch, first, end, visit) => {
          const matrix = start.at(matrixOf(lhsBatch)(batch).mul(rowCount).mul(rowLength));
          builder.for(first, end, 1, (row) => visit(matrix.at(row.mul(rowLength))));
        },
        weightMatrix: matrixOf(rhsBatch),
        resultRow: (batch, row) => batch.mul(rowCount).add(row),
      };
    },
  });
  return [...packing, ...input.steps, step];
}

/** The flat position in an array of shape `own` that broadcasts to the flat `position` in one of shape `whole`. */
function broadcastPosition(position: Value, whole: Shape, own: Shape, size: SizeOf): Value {
  const coordinates = unravel(position, whole.map(size)).slice(whole.length - own.length);
  return own
    .map(size)
    .reduce((flat, extent, axis) => flat.mul(extent).add(coordinates[axis].atMost(extent.sub(1))), index(0));
}
