// Compiles C into shared libraries, and keeps them in a folder that only the user can write to. Node.js only.

import { execFile, execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cacheFolder, digest, makePrivateFolder, makeRoom } from '../../../../cache-folder.ts';
import { OpsmithError } from '../../../../core/index.ts';
import type { Compiler } from './compiler.ts';

/** Part of every key. An entry is `<key>.so`, with its SHA-256 digest in `<key>.sum`. */
const formatVersion = 1;
const mostCacheBytes = 256 * 2 ** 20;

interface Job {
  /** An entry's path without its extension. */
  readonly entry: string;
  /** The same for the files being made. */
  readonly draft: string;
  readonly commandArguments: readonly string[];
}

export class LibraryCache {
  readonly #compiler: Compiler;
  readonly #folder: string;

  /** Where the folder cannot be made or is not private, a new temporary one takes its place. */
  constructor(compiler: Compiler, folder: string = cacheFolder('native')) {
    this.#compiler = compiler;
    this.#folder = makePrivateFolder(folder) ? folder : fs.mkdtempSync(join(tmpdir(), 'opsmith-'));
  }

  /** Returns the library's path. */
  async build(source: string, flags: readonly string[]): Promise<string> {
    const job = this.#job(source, flags);
    if (reuse(job.entry)) return `${job.entry}.so`;
    try {
      fs.writeFileSync(`${job.draft}.c`, source);
      await promisify(execFile)(this.#compiler.path, job.commandArguments);
      return this.#publish(job);
    } catch (cause) {
      throw this.#failure(cause);
    } finally {
      removeDrafts(job);
    }
  }

  buildSync(source: string, flags: readonly string[]): string {
    const job = this.#job(source, flags);
    if (reuse(job.entry)) return `${job.entry}.so`;
    try {
      fs.writeFileSync(`${job.draft}.c`, source);
      execFileSync(this.#compiler.path, job.commandArguments, { stdio: 'pipe' });
      return this.#publish(job);
    } catch (cause) {
      throw this.#failure(cause);
    } finally {
      removeDrafts(job);
    }
  }

  /** Takes in a library that was built before. Returns its path. */
  store(library: Uint8Array): string {
    const job = this.#job(digest(library), []);
    if (reuse(job.entry)) return `${job.entry}.so`;
    try {
      fs.writeFileSync(`${job.draft}.so`, library, { mode: 0o700 });
      return this.#publish(job);
    } finally {
      removeDrafts(job);
    }
  }

  #job(source: string, flags: readonly string[]): Job {
    const { identity, leadingArguments } = this.#compiler;
    const key = digest(JSON.stringify([formatVersion, process.platform, process.arch, identity, flags]) + source);
    const entry = join(this.#folder, key);
    const draft = `${entry}.${randomUUID()}`;
    const files = ['-o', `${draft}.so`, `${draft}.c`];
    return { entry, draft, commandArguments: [...leadingArguments, '-shared', '-fPIC', '-pipe', ...files, ...flags] };
  }

  #publish({ entry, draft }: Job): string {
    const library = fs.readFileSync(`${draft}.so`);
    makeRoom(this.#folder, library.length, mostCacheBytes);
    fs.writeFileSync(`${draft}.sum`, digest(library));
    fs.renameSync(`${draft}.so`, `${entry}.so`);
    fs.renameSync(`${draft}.sum`, `${entry}.sum`);
    return `${entry}.so`;
  }

  #failure(cause: unknown): Error {
    const detail = (cause as Error).message.slice(0, 2000);
    return new OpsmithError(
      `The C compiler ${this.#compiler.path} failed. Set CC to GCC or Clang, or use the wasm backend.\n${detail}`,
      { cause },
    );
  }
}

/** Whether the entry is intact. It becomes the newest, so that no other build evicts it before it is loaded. */
function reuse(entry: string): boolean {
  try {
    for (const extension of ['so', 'sum']) fs.utimesSync(`${entry}.${extension}`, new Date(), new Date());
    return fs.readFileSync(`${entry}.sum`, 'utf8') === digest(fs.readFileSync(`${entry}.so`));
  } catch {
    return false;
  }
}

function removeDrafts({ draft }: Job): void {
  for (const extension of ['c', 'so', 'sum']) fs.rmSync(`${draft}.${extension}`, { force: true });
}
