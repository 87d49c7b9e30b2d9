// Runs native code, through the addon. Node.js only.

import type { Code, CodeUnit, Engine, Workers } from '../engine.ts';
import type { Allocation } from '../host.ts';
import { cacheLineBytes, guardBytes } from '../layout.ts';
import type { Addon } from './addon.ts';

const hugePageBytes = 2 ** 21;
const smallestPageBytes = 4096;

/** A unit of code is the path of a shared library. */
export class NativeEngine implements Engine<string> {
  readonly chunksPerThread: number;
  readonly #addon: Addon;

  constructor(threads: number, addon: Addon) {
    this.chunksPerThread = threads > 1 ? 8 : 1;
    this.#addon = addon;
  }

  allocate(byteLength: number): Allocation {
    const alignment = byteLength >= hugePageBytes / 2 ? hugePageBytes : cacheLineBytes;
    const paddedLength = Math.ceil((byteLength + cacheLineBytes) / alignment) * alignment;
    const buffer = new ArrayBuffer(paddedLength + alignment);
    const start = this.#addon.addressOf(buffer);
    const address = Math.ceil(start / alignment) * alignment;
    if (alignment === hugePageBytes) this.#addon.useHugePages(address, paddedLength);
    let bytes = new Uint8Array(buffer, address - start, byteLength);
    const free = (): void => {
      if (bytes.length > 0) this.#addon.discardPages(address, paddedLength);
      bytes = new Uint8Array(0);
    };
    return { address, byteLength, bytes: () => bytes, free };
  }

  readonly addressOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): number | undefined => {
    // Another thread could change shared memory between the check of an index and its use.
    if (!(buffer instanceof ArrayBuffer)) return undefined;
    const address = this.#addon.addressOf(buffer) + byteOffset;
    const lastByteInPage = (address + byteLength - 1) % smallestPageBytes;
    return lastByteInPage + guardBytes < smallestPageBytes ? address : undefined;
  };

  readonly outputBuffer = (byteLength: number): ArrayBufferLike => Buffer.allocUnsafeSlow(byteLength).buffer;

  callable(address: number): (...operands: number[]) => number {
    return this.#addon.call.bind(undefined, address);
  }

  startWorkers(work: number, pool: number, threads: number): Workers {
    const addon = this.#addon;
    const workers = addon.startWorkers(work, pool, threads - 1);
    return { wake: () => addon.wakeWorkers(workers), stop: () => addon.stopWorkers(workers) };
  }

  load(units: readonly CodeUnit<string>[]): Code {
    const addresses: number[] = [];
    const libraries = units.map(({ handle }) => this.#addon.openLibrary(handle));
    for (const [unit, { places }] of units.entries()) {
      for (const [position, place] of places.entries()) {
        addresses[place] = this.#addon.functionAddress(libraries[unit], position);
      }
    }
    const unload = (): void => {
      for (const library of libraries) this.#addon.closeLibrary(library);
    };
    return { addresses, version: 0, unload };
  }
}
