// Keeps compiled models on disk, with their packed weights, so that loading one again is a single read. Node.js only.
//
// An entry is the header's length and checksum (32 bits each), the header, the code, and the constant data.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Executable } from '../backends/backend.ts';
import type { ProgramImage } from '../backends/cpu/program/image.ts';
import { cacheFolder, digest, evictOldest, makePrivateFolder } from '../cache-folder.ts';
import { fromStoredJson, toStoredJson } from '../stored-json.ts';
import { type Chore, finishChore, startChore } from './chores.ts';
import { fileStamp, type LocalFile, readFully } from './local-file.ts';
import type { Settings } from './options.ts';

/** A digest of the source, which the package's build fills in. Run from source, opsmith caches no models. */
declare const OPSMITH_BUILD: string | undefined;
const BUILD = typeof OPSMITH_BUILD === 'undefined' ? undefined : OPSMITH_BUILD;

const FORMAT_VERSION = 1;
const MOST_CACHE_BYTES = 2 ** 31;
const PREFIX_BYTES = 8;
const SLICE_BYTES = 2 ** 20;

interface Header<Description> {
  readonly description: Description;
  readonly stamps: readonly (readonly [path: string, stamp: string | undefined])[];
  readonly image: ProgramImage;
  readonly units: readonly { readonly places: readonly number[]; readonly byteLength: number }[];
  /** Of each unit of code, then of each piece of data. */
  readonly checksums: readonly number[];
}

/** A view is taken anew for each slice, since a WebAssembly memory may grow in between. */
function* slicesOf(view: () => Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < view().length; start += SLICE_BYTES) yield view().subarray(start, start + SLICE_BYTES);
}

/** The entry for one model file under one set of options. Any trouble with it only makes loading slower. */
export class CacheEntry<Description> {
  readonly #file: LocalFile;
  readonly #settings: Settings;
  readonly #folder = cacheFolder('models');
  readonly #path: string | undefined;

  /** `options` is whatever else the program depends on. */
  constructor(file: LocalFile, settings: Settings, options: unknown) {
    this.#file = file;
    this.#settings = settings;
    const { backend, threads, optimize } = settings;
    const key = [
      FORMAT_VERSION,
      BUILD,
      process.platform,
      process.arch,
      file.path,
      backend.name,
      threads,
      optimize,
      options,
    ];
    const isUsable = BUILD !== undefined && file.isSettled && makePrivateFolder(this.#folder);
    this.#path = isUsable ? join(this.#folder, `${digest(JSON.stringify(key))}.model`) : undefined;
  }

  read(): { description: Description; executable: Executable } | undefined {
    this.flush();
    if (this.#path === undefined || !fs.existsSync(this.#path)) return undefined;
    let descriptor: number | undefined;
    try {
      descriptor = fs.openSync(this.#path, 'r');
      const restored = this.#restore(descriptor);
      // Eviction goes by this time.
      fs.futimesSync(descriptor, new Date(), new Date());
      return restored;
    } catch {
      return undefined;
    } finally {
      if (descriptor !== undefined) fs.closeSync(descriptor);
    }
  }

  /** Writing takes up to as long as compiling did, so it is left until after the model's first runs. */
  writeLater(description: Description, executable: Executable): void {
    if (this.#path === undefined || executable.save === undefined) return;
    const known = { description, stamps: [...this.#file.stamps] };
    startChore(this.#path, this.#write(this.#path, known, executable.save));
  }

  /** Call it before the program is disposed, since the entry is written from the program's memory. */
  flush(): void {
    if (this.#path !== undefined) finishChore(this.#path);
  }

  *#write(
    path: string,
    known: Pick<Header<Description>, 'description' | 'stamps'>,
    save: NonNullable<Executable['save']>,
  ): Chore {
    const { image, code, data } = save();
    const parts = [...code.map((unit) => () => unit.bytes), ...data];
    const size = parts.reduce((sum, part) => sum + part().length, 0);
    if (size > MOST_CACHE_BYTES / 2) return;
    const checksums: number[] = [];
    for (const part of parts) {
      let checksum = 0;
      for (const slice of slicesOf(part)) {
        checksum = crc32(slice, checksum);
        yield;
      }
      checksums.push(checksum);
    }
    const units = code.map(({ bytes, places }) => ({ places, byteLength: bytes.length }));
    const text = Buffer.from(toStoredJson({ ...known, image, units, checksums } satisfies Header<Description>));
    evictOldest(this.#folder, MOST_CACHE_BYTES - size);
    const draft = `${path}.${randomUUID()}`;
    const descriptor = fs.openSync(draft, 'wx', 0o600);
    try {
      fs.writeFileSync(descriptor, Uint32Array.of(text.length, crc32(text)));
      for (const part of [() => text, ...parts]) {
        for (const slice of slicesOf(part)) yield fs.writeFileSync(descriptor, slice);
      }
      fs.renameSync(draft, path);
    } finally {
      fs.closeSync(descriptor);
      fs.rmSync(draft, { force: true });
    }
  }

  #restore(descriptor: number): { description: Description; executable: Executable } | undefined {
    const prefix = new Uint32Array(2);
    readFully(descriptor, new Uint8Array(prefix.buffer), 0);
    let offset = PREFIX_BYTES;
    const next = (bytes: Uint8Array, checksum: number): Uint8Array => {
      if (crc32(readFully(descriptor, bytes, offset)) !== checksum) throw new Error('The entry is damaged.');
      offset += bytes.length;
      return bytes;
    };
    const header = fromStoredJson<Header<Description>>(
      new TextDecoder().decode(next(new Uint8Array(prefix[0]), prefix[1])),
    );
    const { description, stamps, image, units, checksums } = header;
    if (!stamps.every(([path, stamp]) => (this.#file.stamps.get(path) ?? fileStamp(path)) === stamp)) return undefined;
    const code = units.map(({ places, byteLength }, place) => ({
      places,
      bytes: next(new Uint8Array(byteLength), checksums[place]),
    }));
    const fill = (place: number, bytes: Uint8Array): void => void next(bytes, checksums[units.length + place]);
    const executable = this.#settings.backend.restore?.({ image, code }, fill, this.#settings);
    return executable && { description, executable };
  }
}
