// Runs a group of tests on each backend.
import { describe } from 'vitest';
import { BACKEND_NAMES, type BackendName } from '../../runtime/backends/backend.ts';
import { findCompiler } from '../../runtime/backends/cpu/host/native/compiler.ts';

export const hasCompiler = findCompiler() !== undefined;

export function describeBackends(title: string, tests: (backend: BackendName) => void) {
  for (const backend of BACKEND_NAMES) {
    describe.skipIf(backend === 'native' && !hasCompiler)(`${title} on ${backend}`, () => tests(backend));
  }
}
