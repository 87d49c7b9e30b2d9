// Builds the row-wise quantised tables that the embedding ops read, from tables of floats.
import {
  castFunction,
  type FusedKind,
  fusedScaleKind,
  fusedTrailerBytes,
  fusedValuesPerByte,
  halvesAsFloats,
  isFloatKind,
  isHalfKind,
  OpsmithError,
  type StorageKind,
  Tensor,
} from '../core/index.ts';

/** `data[row][column] * scales[row] + offsets[row]` is close to the original. */
export interface RowwiseTable {
  readonly data: Tensor;
  readonly scales: Tensor;
  readonly offsets: Tensor;
}

function spreadOverLevels(table: Tensor, topLevel: number, scaleKind: StorageKind): RowwiseTable {
  if (table.dims.length !== 2 || !isFloatKind(table.kind)) {
    throw new OpsmithError(`A table to quantise must be a matrix of floats, but this is ${table}.`);
  }
  const [rows, columns] = table.dims;
  const stored = castFunction('float32', scaleKind) as (value: number) => number;
  const values = isHalfKind(table.kind)
    ? halvesAsFloats(table.kind, table.data as Uint16Array)
    : (table.data as Float32Array);
  const data = new Uint8Array(rows * columns);
  const [scales, offsets]: number[][] = [[], []];
  for (let row = 0; row < rows; row++) {
    const start = row * columns;
    const end = start + columns;
    let least = columns > 0 ? values[start] : 0;
    let greatest = least;
    for (let position = start; position < end; position++) {
      least = Math.min(least, values[position]);
      greatest = Math.max(greatest, values[position]);
    }
    const offset = stored(least);
    const scale = stored(Math.max(greatest - offset, 0) / topLevel);
    if (!Number.isFinite(offset + scale)) {
      throw new OpsmithError(`Row ${row} runs from ${least} to ${greatest}, which a ${scaleKind} scale cannot cover.`);
    }
    // Storing drops the fraction, so the half rounds to the nearest level.
    for (let position = start; position < end && scale !== 0; position++)
      data[position] = Math.min(Math.max((values[position] - offset) / scale + 0.5, 0), topLevel);
    scales.push(scale);
    offsets.push(offset);
  }
  return {
    data: new Tensor('uint8', data, [rows, columns]),
    scales: new Tensor(scaleKind, scales),
    offsets: new Tensor(scaleKind, offsets),
  };
}

/** The inputs of RowwiseQuantizedSparseLengthsWeightedSum. Each row's range is spread over 256 levels. */
export function quantizeRows(table: Tensor, scaleKind: 'float32' | 'float16' = 'float32'): RowwiseTable {
  return spreadOverLevels(table, 255, scaleKind);
}

/** The `data` of the fused ops: each row's 8-bit or 4-bit values, followed by its scale and its offset. */
export function quantizeFusedRows(table: Tensor, kind: FusedKind = 'quint8Fused'): Tensor {
  const perByte = fusedValuesPerByte(kind);
  const bits = 8 / perByte;
  const { data, scales, offsets } = spreadOverLevels(table, 2 ** bits - 1, fusedScaleKind(kind) as StorageKind);
  const [rows, columns] = table.dims;
  if (columns % perByte !== 0)
    throw new OpsmithError(`${kind} needs an even number of columns, but the table is ${table}.`);
  const size = fusedTrailerBytes(kind) / 2;
  const width = columns / perByte + 2 * size;
  const [levels, scaleBytes, offsetBytes] = [data.bytes, scales.bytes, offsets.bytes];
  const fused = new Uint8Array(rows * width);
  for (let row = 0, next = 0, level = 0; row < rows; row++) {
    for (let column = 0; column < columns; column += perByte, level += perByte)
      fused[next++] = perByte === 1 ? levels[level] : levels[level] | (levels[level + 1] << bits);
    for (let byte = 0; byte < size; byte++) fused[next++] = scaleBytes[row * size + byte];
    for (let byte = 0; byte < size; byte++) fused[next++] = offsetBytes[row * size + byte];
  }
  return new Tensor(kind, fused, [rows, width]);
}
