// Reads and writes whole files. Node.js only.
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { OpsmithError } from '../core/index.ts';

export async function readBinaryFile(path: string): Promise<Uint8Array> {
  try {
    return await readFile(path);
  } catch (cause) {
    throw new OpsmithError(`Cannot read ${path}: ${(cause as Error).message}`, { cause });
  }
}

/** Writes beside `path` first, so that nobody ever finds half a file there. */
export async function replaceFile(path: string, contents: string | readonly Uint8Array[]): Promise<void> {
  const draft = `${path}.${crypto.randomUUID()}.tmp`;
  try {
    await writeFile(draft, contents, { flush: true });
    await rename(draft, path);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw new OpsmithError(`Cannot write ${path}: ${(cause as Error).message}`, { cause });
  }
}
