// The hosts that CPU tests run on, and a way to run steps on typed arrays.

import { afterAll, describe } from 'vitest';
import type { Allocation, Host } from '../../runtime/backends/cpu/host/host.ts';
import { createNativeHost } from '../../runtime/backends/cpu/host/native/native-host.ts';
import type { Step } from '../../runtime/backends/cpu/host/step.ts';
import { createWasmHost } from '../../runtime/backends/cpu/host/wasm/wasm-host.ts';
import { type TargetName, targets } from '../../runtime/backends/cpu/loop/index.ts';
import { hasCompiler } from '../support/backends.ts';

/** The targets that a processor runs besides its best one. */
const narrowerTargets: Partial<Record<TargetName, TargetName[]>> = {
  'avx512-vnni': ['avx2', 'generic'],
  'avx512-zen': ['avx2', 'generic'],
  avx512: ['avx2', 'generic'],
  avx2: ['generic'],
  'neon-dot': ['neon'],
};

function describeHost(name: string, host: Host, suite: (host: Host) => void): void {
  describe(name, () => {
    afterAll(() => host.dispose());
    suite(host);
  });
}

/** Declares a suite for wasm and for native code, on two threads; with `everyTarget`, for narrower vectors too. */
export function describeHosts(suite: (host: Host) => void, { everyTarget = false } = {}): void {
  describeHost('wasm', createWasmHost({ threads: 2 }), suite);
  if (!hasCompiler) {
    describe.skip('native', () => suite(createWasmHost({ threads: 1 })));
    return;
  }
  const best = createNativeHost({ threads: 2 });
  describeHost('native', best, suite);
  for (const name of everyTarget ? (narrowerTargets[best.target.name] ?? []) : []) {
    describeHost(name, createNativeHost({ threads: 2, target: targets[name] }), suite);
  }
}

/** Copies arrays into a host's memory, runs steps on their addresses, and copies them all back. */
export class Bench {
  readonly #placed = new Map<Allocation, Uint8Array>();

  constructor(readonly host: Host) {}

  address(array: ArrayBufferView): number {
    const allocation = this.host.allocate(array.byteLength);
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    allocation.bytes().set(bytes);
    this.#placed.set(allocation, bytes);
    return allocation.address;
  }

  async run(steps: Step[], table: number[] = []) {
    const program = await this.host.build(steps);
    program.setTable(table);
    const failure = program.run();
    program.dispose();
    for (const [allocation, bytes] of this.#placed) {
      bytes.set(allocation.bytes());
      allocation.free();
    }
    this.#placed.clear();
    return failure;
  }
}
