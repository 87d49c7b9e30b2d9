// Weights of fewer than 8 bits, which model files pack several to a byte.
import { type StorageKind, Tensor } from '../core/index.ts';

/** One of the unsigned numbers of `bits` bits in `packed`. The first in a byte has its lowest bits. */
export function packedNumber(packed: Uint8Array, position: number, bits: number): number {
  return (packed[Math.floor((position * bits) / 8)] >> ((position * bits) & 7)) & ((1 << bits) - 1);
}

/** Widens each 4-bit number to a byte, which is signed if `kind` is int8. */
export function unpackNibbles(packed: Uint8Array, kind: StorageKind, dims: readonly number[]): Tensor {
  const tensor = Tensor.zeros(kind, dims);
  for (let position = 0; position < tensor.data.length; position++) {
    const nibble = packedNumber(packed, position, 4);
    tensor.data[position] = kind === 'int8' ? (nibble ^ 8) - 8 : nibble;
  }
  return tensor;
}
