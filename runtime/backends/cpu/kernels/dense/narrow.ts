// A product with so few columns that they leave lanes empty fills those with further steps along the depth:
// lane `column * stride + place` sums the products at `place`, `place + stride`, ... and the lanes are added at the end.

import type { Tensor } from '../../../../core/index.ts';
import type { ConstantData } from '../../host/step.ts';
import { type Target, times, type Value } from '../../loop/index.ts';
import { packedFloats } from './operands.ts';
import type { MatrixShape } from './pairing.ts';

/** Adding up the lanes has to be a small part of the work. */
const fewestSteps = 4;

/** How many products of each column a vector takes. It divides the depth, so that nothing is multiplied by padding. */
export function depthStrideOf(
  { lanes }: Target,
  { segments, depth, columns }: Omit<MatrixShape, 'rows' | 'isTransposed'>,
): number {
  if (typeof depth !== 'number' || typeof columns !== 'number') return 1;
  const fits = (stride: number): boolean =>
    stride * columns <= lanes && depth % stride === 0 && segments * depth >= fewestSteps * stride;
  let stride = 1;
  while (fits(2 * stride)) stride *= 2;
  return stride;
}

/** Each of `count` matrices becomes one panel that is a vector wide. */
export function packNarrow(
  { lanes }: Target,
  tensor: Tensor,
  count: number,
  shape: MatrixShape,
  stride: number,
): ConstantData {
  const [depth, columns] = [shape.segments * (shape.depth as number), shape.columns as number];
  const [rowStep, columnStep] = shape.isTransposed ? [1, depth] : [columns, 1];
  const layout = ['narrow', count, depth, columns, shape.isTransposed, stride];
  return packedFloats(tensor, layout, (count * depth * lanes) / stride, (packed, data) => {
    for (let row = 0; row < count * depth; row++) {
      const from = (row - (row % depth)) * columns + (row % depth) * rowStep;
      const to = Math.floor(row / stride) * lanes + (row % stride);
      for (let column = 0; column < columns; column++) packed[to + column * stride] = data[from + column * columnStep];
    }
  });
}

/** The sum of each run of `stride` lanes, from the first lane on. */
export function joinLanes({ lanes }: Target, sums: Value, stride: number): Value {
  let joined = sums;
  for (let width = stride; width > 1; width /= 2) {
    const [even, odd] = times(2, (side) =>
      joined.shuffle(
        joined,
        times(lanes, (lane) => (2 * lane + side) % lanes),
      ),
    );
    joined = even.add(odd);
  }
  return joined;
}
