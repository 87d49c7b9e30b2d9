// Tables of the fused kinds, whose rows are bytes that end in their own scale and offset.
import { type ElementType, kindOf } from '../element-kind.ts';
import type { Formula, Scalar } from '../formula/formula.ts';
import type { Dim } from '../symbolic/polynomial.ts';
import type { Operand } from '../tensor-type.ts';
import { readStored } from './access.ts';
import * as dim from './dim.ts';
import type { Int } from './lists.ts';
import { add, and, bitcast, cast, mul, or, quotient, rem, shl, shr } from './scalar.ts';

/** The little-endian float of 2 or 4 bytes whose byte `n` is `byteAt(n)`, as a float32. */
export function floatFromBytes(size: Int, byteAt: (position: Int) => Scalar): Formula {
  let bits = cast(byteAt(0), 'uint32');
  for (let position = 1; position < size; position++) {
    bits = or(bits, shl(cast(byteAt(position), 'uint32'), 8 * position));
  }
  return size === 4 ? bitcast(bits, 'float32') : cast(bitcast(cast(bits, 'uint16'), 'float16'), 'float32');
}

/** The kind of the scale and the offset that end each row of a fused kind. */
export function fusedScaleKind(element: ElementType): ElementType {
  return kindOf(element).endsWith('Half') ? 'float16' : 'float32';
}

/** How many bytes the scale and the offset of a row take together. */
export function fusedTrailerBytes(element: ElementType): Int {
  return fusedScaleKind(element) === 'float16' ? 4 : 8;
}

export function fusedValuesPerByte(element: ElementType): Int {
  return kindOf(element).startsWith('quint4') ? 2 : 1;
}

/** How many numbers each row of a fused table stands for. */
export function fusedColumns(table: Operand): Dim {
  const { element } = table.type;
  return dim.mul(dim.sub(table.dims[1], fusedTrailerBytes(element)), fusedValuesPerByte(element));
}

/** One number of a fused table. Of two values in a byte, the first is in the low bits. */
export function readFused(table: Operand, row: Scalar, column: Scalar): Formula {
  const { element } = table.type;
  const byte = (position: Scalar): Formula => cast(readStored(table, [row, position]), 'int32');
  const size = fusedTrailerBytes(element) / 2;
  const [scale, offset] = [2 * size, size].map((fromEnd) =>
    floatFromBytes(size, (position) => byte(dim.add(table.dims[1], position - fromEnd))),
  );
  const stored =
    fusedValuesPerByte(element) === 1
      ? byte(column)
      : and(shr(byte(quotient(column, 2)), cast(mul(rem(column, 2), 4), 'int32')), 15);
  return add(mul(cast(stored, 'float32'), scale), offset);
}
