// A model on disk, and the weight files beside it. Node.js only.
import { type BigIntStats, closeSync, fstatSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DEFERRED_BYTES, deferredTensor, settled } from '../core/deferred.ts';
import { OpsmithError, type Tensor } from '../core/index.ts';
import { LIMITS } from '../core/limits.ts';
import { OWN_FILE, readSkeleton } from '../import/onnx/read/skeleton.ts';
import { isTflite } from '../import/tflite/read/read-model.ts';
import type { ModelFile } from './model-source.ts';

/** Returns the part of `bytes` that was filled before the file ended. */
export function readFully(descriptor: number, bytes: Uint8Array, offset: number): Uint8Array {
  let filled = 0;
  for (let count = -1; count !== 0 && filled < bytes.length; filled += count) {
    count = readSync(descriptor, bytes, filled, bytes.length - filled, offset + filled);
  }
  return bytes.subarray(0, filled);
}

/** Changes whenever the file does. No program can set a file's change time, so copying over it cannot fool this. */
function stampOf({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return [dev, ino, size, mtimeNs, ctimeNs].join(' ');
}

export function fileStamp(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && stampOf(stats);
}

function explained<Result>(subject: string, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    if (cause instanceof OpsmithError) throw cause;
    throw new OpsmithError(`Cannot read the ${subject}: ${(cause as Error).message}`, { cause });
  }
}

/** Fills `bytes` from a file that must still be as it was. */
function readUnchanged(descriptor: number, opened: BigIntStats, offset: number, bytes: Uint8Array): Uint8Array {
  const filled = readFully(descriptor, bytes, offset);
  const { size, mtimeNs } = fstatSync(descriptor, { bigint: true });
  if (size !== opened.size || mtimeNs !== opened.mtimeNs) throw new Error('it has changed since it was loaded.');
  return filled;
}

/** A file that weights are read from. */
interface Source {
  readonly size: number;
  read(offset: number, bytes: Uint8Array): Uint8Array;
}

function openWeightFile(folder: string, location: string): Source & { path: string; stamp: string } {
  const path = resolve(folder, location);
  const subject = `weight file ${path}`;
  // A link may point out of the folder too.
  const isInside = (): boolean => realpathSync(path).startsWith(realpathSync(folder) + sep);
  if (!path.startsWith(folder + sep) || !explained(subject, isInside))
    throw new OpsmithError(`The weight file ${JSON.stringify(location)} lies outside the model's folder.`);
  const opened = explained(subject, () => statSync(path, { bigint: true }));
  const read: Source['read'] = (offset, bytes) =>
    explained(subject, () => {
      const descriptor = openSync(path, 'r');
      try {
        return readUnchanged(descriptor, opened, offset, bytes);
      } finally {
        closeSync(descriptor);
      }
    });
  return { path, stamp: stampOf(opened), size: Number(opened.size), read };
}

/** Some file systems keep times in steps of this, so a file this new may yet change with the same stamp. */
const COARSEST_CLOCK_MILLISECONDS = 2000;

/** Enough of a file to tell its format by. */
const SIGNATURE_BYTES = 8;

const forgottenFiles = new FinalizationRegistry<number>(closeSync);

/** A model file that is held open, so that it can be read again even once it has been removed or replaced. */
export class LocalFile implements Source {
  readonly path: string;
  readonly size: number;
  /** The stamps of the model, and of the weight files that have been read. */
  readonly stamps = new Map<string, string | undefined>();
  /** Whether the stamp can be relied on. */
  readonly isSettled: boolean;
  readonly #opened: BigIntStats;
  #descriptor: number | undefined;

  constructor(source: string | URL) {
    this.path = resolve(source instanceof URL || source.startsWith('file:') ? fileURLToPath(source) : source);
    this.#descriptor = explained(`model ${this.path}`, () => openSync(this.path, 'r'));
    this.#opened = fstatSync(this.#descriptor, { bigint: true });
    this.size = Number(this.#opened.size);
    this.stamps.set(this.path, stampOf(this.#opened));
    this.isSettled = Date.now() - Number(this.#opened.ctimeMs) > COARSEST_CLOCK_MILLISECONDS;
    forgottenFiles.register(this, this.#descriptor, this);
  }

  read(offset: number, bytes: Uint8Array): Uint8Array {
    return explained(`model ${this.path}`, () =>
      readUnchanged(this.#descriptor as number, this.#opened, offset, bytes),
    );
  }

  /** With `deferred`, large weights stay in their files until they are needed, and are added to that list. */
  contents(deferred?: Tensor[]): ModelFile {
    if (this.size > LIMITS.fileBytes) {
      throw new OpsmithError(
        `Cannot read the model ${this.path}: it is over the limit of 2 GiB. Keep its weights in a separate file.`,
      );
    }
    const sources = new Map<string, Source>([[OWN_FILE, this]]);
    const external: ModelFile['external'] = (location, offset, length) => {
      const source = sources.get(location) ?? this.#weightFile(location);
      sources.set(location, source);
      const available = Math.max(0, Math.min(length, source.size - offset));
      const tensor = deferredTensor('uint8', [available], (bytes) => source.read(offset, bytes));
      if (deferred === undefined || available < DEFERRED_BYTES) return settled(tensor);
      deferred.push(tensor);
      return tensor;
    };
    const isWhole = deferred === undefined || isTflite(this.read(0, new Uint8Array(SIGNATURE_BYTES)));
    const bytes = isWhole ? this.read(0, new Uint8Array(this.size)) : readSkeleton(this.read.bind(this), this.size);
    return { bytes, external };
  }

  close(): void {
    forgottenFiles.unregister(this);
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #weightFile(location: string): Source {
    const file = openWeightFile(dirname(this.path), location);
    this.stamps.set(file.path, file.stamp);
    return file;
  }
}

export async function readModelFile(source: string | URL): Promise<ModelFile> {
  const file = new LocalFile(source);
  try {
    return file.contents();
  } finally {
    file.close();
  }
}
