// All that the library takes from Node.js. The build for browsers uses platform.browser.ts in its place.
import { createHash } from 'node:crypto';
import type { Backend } from '../backends/backend.ts';
import { native as nativeBackend } from '../backends/cpu/native.ts';

export { availableParallelism } from 'node:os';
export { whyNativeIsUnavailable } from '../backends/cpu/native.ts';
export { readBinaryFile, replaceFile } from './files.ts';
export { readModelFile } from './local-file.ts';
export { loadLocal } from './local-runner.ts';

export const native: Backend | undefined = nativeBackend;

/** Whether a string that is not a web address is a path. */
export const HAS_FILES: boolean = true;

/** The digest of the pieces, one after the other. */
export async function sha256(pieces: readonly Uint8Array[]): Promise<Uint8Array> {
  return pieces.reduce((hash, piece) => hash.update(piece), createHash('sha256')).digest();
}

/** Why WebAssembly has only one thread here, if so. */
export function whyThreadsAreUnavailable(): string | undefined {
  return undefined;
}
