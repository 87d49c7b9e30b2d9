// Where a bundle's weights are read from: a file in Node.js, or bytes anywhere.
import { OpsmithError } from '../../core/index.ts';
import type { Manifest, ReadWeights } from './bundled-model.ts';

function checkWeightBytes({ weightBytes }: Manifest, byteLength: number): void {
  if (byteLength !== weightBytes)
    throw new OpsmithError(`The weights have ${byteLength} bytes, but this model's have ${weightBytes}.`);
}

export function readerOfBytes(manifest: Manifest, bytes: Uint8Array): ReadWeights {
  checkWeightBytes(manifest, bytes.length);
  return (piece, offset) => piece.set(bytes.subarray(offset, offset + piece.length));
}

/** Each piece goes straight to its place, so the weights are never in memory twice. */
export function withWeightFile<T>(manifest: Manifest, path: string | URL, use: (read: ReadWeights) => T): T {
  const fs = process.getBuiltinModule('node:fs');
  const descriptor = fs.openSync(path, 'r');
  try {
    checkWeightBytes(manifest, fs.fstatSync(descriptor).size);
    return use((piece, offset) => void fs.readSync(descriptor, piece, 0, piece.length, offset));
  } finally {
    fs.closeSync(descriptor);
  }
}
