// Embedding tables of mixed precision that lie side by side in two blocks of bytes.
import type { Formula, Scalar } from '../formula/formula.ts';
import type { Operand } from '../tensor-type.ts';
import { checkedIndex, read } from './access.ts';
import { floatFromBytes } from './fused-rows.ts';
import { add, and, cast, eq, lt, mul, or, select, selectItem, shl, shr, sub } from './scalar.ts';

export interface SplitTables {
  readonly devWeights: Operand;
  readonly uvmWeights: Operand;
  readonly weightsPlacements: Operand;
  readonly weightsOffsets: Operand;
  readonly weightsTys: Operand;
  readonly dimOffsets: Operand;
}

/** By the codes in `weightsTys`: float32, float16, int8, int4 and int2. */
const BITS_PER_VALUE = [32, 16, 8, 4, 2];
/** A row of integers opens with its scale and its offset, as float16. */
const HEADER_BYTES = 4;
const ROW_ALIGNMENT = 16;
const [ON_DEVICE, ON_HOST] = [0, 3];

/** The number in `row` of `table` that goes to column `column` of the pooled result. */
export function readSplitTable(tables: SplitTables, table: Scalar, row: Scalar, column: Scalar): Formula {
  const wide = (source: Operand, position: Scalar): Formula => cast(read(source, [position]), 'int64');
  const first = wide(tables.dimOffsets, table);
  const width = sub(wide(tables.dimOffsets, add(table, 1)), first);
  const code = checkedIndex(wide(tables.weightsTys, table), BITS_PER_VALUE.length);
  const bits = cast(selectItem(BITS_PER_VALUE, code), 'int64');
  const header = select(lt(bits, 16), HEADER_BYTES, 0n);
  const usedBytes = add(header, shr(add(mul(width, bits), 7), 3));
  const rowBytes = and(add(usedBytes, ROW_ALIGNMENT - 1), -ROW_ALIGNMENT);
  const rowStart = add(wide(tables.weightsOffsets, table), mul(checkedIndex(row, 2 ** 31 - 1), rowBytes));

  const placement = wide(tables.weightsPlacements, table);
  const isDev = or(eq(placement, ON_DEVICE), eq(placement, ON_HOST));
  const byte = (position: Scalar): Formula => {
    const at = [add(rowStart, position)];
    return select(isDev, read(tables.devWeights, at), read(tables.uvmWeights, at));
  };
  const float = (size: number, start: Scalar): Formula => floatFromBytes(size, (next) => byte(add(start, next)));

  const bit = mul(sub(column, first), bits);
  const start = add(header, shr(bit, 3));
  const integer = and(shr(cast(byte(start), 'int64'), and(bit, 7)), sub(shl(1n, bits), 1));
  const dequantized = add(mul(cast(integer, 'float32'), float(2, 0)), float(2, 2));
  return select(eq(bits, 32), float(4, start), select(eq(bits, 16), float(2, start), dequantized));
}
