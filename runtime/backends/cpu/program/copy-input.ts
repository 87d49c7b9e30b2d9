// Copies an input into a program's memory.
import type { Tensor, TensorData } from '../../../core/index.ts';

const [wordBytes, stagingBytes] = [8, 32768];

/** V8 copies to shared memory byte by byte unless both sides start at a word, so other data passes through a buffer. */
export function copyInput(dest: TensorData, input: Tensor): void {
  const { data } = input;
  if (data.byteOffset % wordBytes === 0 || data.byteLength < stagingBytes || dest.buffer instanceof ArrayBuffer) {
    dest.set(data as never);
    return;
  }
  const [source, staging] = [input.bytes, new Uint8Array(stagingBytes)];
  const bytes = new Uint8Array(dest.buffer, dest.byteOffset, dest.byteLength);
  for (let start = 0; start < source.length; start += stagingBytes) {
    const piece = source.subarray(start, start + stagingBytes);
    staging.set(piece);
    bytes.set(staging.subarray(0, piece.length), start);
  }
}
