// Shapes and types in definitions.
import { type ElementType, isFloatKind, isIntegerKind, kindOf, storageKind } from '../element-kind.ts';
import { type Dim, type Shape, sameDim } from '../symbolic/polynomial.ts';
import { type Operand, TensorType } from '../tensor-type.ts';
import { add, and, type Condition, eq, mul, or } from './dim.ts';
import { type Int, omit } from './lists.ts';

export function tensorType(element: ElementType, dims: Shape): TensorType {
  return new TensorType(element, dims);
}

export function isFloat(element: ElementType): boolean {
  return isFloatKind(kindOf(element));
}

export function isInteger(element: ElementType): boolean {
  return isIntegerKind(kindOf(element));
}

export function isQuantized(element: ElementType): boolean {
  return typeof element !== 'string';
}

/** Whether the two differ at most in scale and offset. */
export function sameKind(left: ElementType, right: ElementType): boolean {
  return kindOf(left) === kindOf(right);
}

/** The plain kind in which `element` is stored. */
export function storageOf(element: ElementType): ElementType {
  return storageKind(kindOf(element));
}

/** The step between neighbouring values of a quantised element, and 1 for any other. */
export function scaleOf(element: ElementType): number {
  return typeof element === 'string' ? 1 : element.scale;
}

/** The stored value that stands for zero. */
export function offsetOf(element: ElementType): Int {
  return typeof element === 'string' ? 0 : element.offset;
}

export function product(dims: Shape): Dim {
  return dims.reduce(mul, 1);
}

/** How many bytes lie before the element at `at`. */
export function byteOffset(type: TensorType, at: Shape): Dim {
  const position = at.reduce((before, coordinate, axis) => add(mul(before, type.dims[axis]), coordinate), 0);
  return type.withDims([position]).byteSize;
}

export function total(dims: Shape): Dim {
  return dims.reduce(add, 0);
}

export function all(conditions: readonly Condition[]): Condition {
  return conditions.reduce(and, true);
}

export function any(conditions: readonly Condition[]): Condition {
  return conditions.reduce(or, false);
}

/** Whether the two are the same expression. Unlike `==`, this is always known when the op is made. */
export function isSame(left: Dim, right: Dim): boolean {
  return sameDim(left, right);
}

/** The size as a plain number, or -1 if it is symbolic. */
export function fixedSize(size: Dim): Int {
  return typeof size === 'number' ? size : -1;
}

export function shapesEqual(left: Shape, right: Shape): Condition {
  return left.length === right.length && all(left.map((size, axis) => eq(size, right[axis])));
}

/** Whether there are `count` inputs, at least one, and all are [batch, size] with one batch. */
export function areVectorBatches(inputs: readonly Operand[], count: Int, size: Dim): Condition {
  return (
    count > 0 &&
    inputs.length === count &&
    all(inputs.map(({ dims }) => shapesEqual(dims, [inputs[0].dims[0] ?? 0, size])))
  );
}

/** Of sizes that must be equal, the one that says most: a number, or else the shortest expression. */
export function simplestDim(sizes: Shape): Dim {
  const weight = (size: Dim): number => (typeof size === 'number' ? 0 : size.text.length);
  return sizes.reduce((best, size) => (weight(size) < weight(best) ? size : best));
}

/** The shape that `shapes` broadcast to. Only a literal 1 stretches: a symbol is taken to match. */
export function broadcastShape(shapes: readonly Shape[]): Dim[] {
  const result: Dim[] = [];
  for (const shape of shapes) {
    while (result.length < shape.length) result.unshift(1);
    shape.forEach((size, position) => {
      const axis = result.length - shape.length + position;
      if (size !== 1 && size !== result[axis])
        result[axis] = result[axis] === 1 ? size : simplestDim([result[axis], size]);
    });
  }
  return result;
}

export function broadcastsTo(shape: Shape, target: Shape): Condition {
  const skipped = target.length - shape.length;
  return skipped >= 0 && all(shape.map((size, axis) => size === 1 || eq(size, target[skipped + axis])));
}

export function broadcastable(shapes: readonly Shape[]): Condition {
  const target = broadcastShape(shapes);
  return all(shapes.map((shape) => broadcastsTo(shape, target)));
}

/** `dims` after a reduction over `axes`, which stay with size 1 if `keep` is set. */
export function reducedShape(dims: Shape, axes: readonly Int[], keep: boolean): Dim[] {
  return keep ? dims.map((size, axis) => (axes.includes(axis) ? 1 : size)) : omit(dims, axes);
}
