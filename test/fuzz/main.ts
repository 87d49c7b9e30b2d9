// `npm run fuzz`: bundles the fuzzer, which makes it faster, and starts it, under the sanitizers if they are asked for.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

/** The last two halve the time that GCC takes, and leave the checks the same. */
const SANITIZER_FLAGS = [
  '-fsanitize=address,undefined,float-cast-overflow',
  '-fno-sanitize-recover=all',
  '--param=asan-instrumentation-with-call-threshold=0',
  '-O1',
];

function sanitizerEnvironment(folder: string): NodeJS.ProcessEnv {
  // A script, so that these flags come after the backend's own, and GCC itself runs without the sanitizer's library.
  const compiler = join(folder, 'cc');
  writeFileSync(compiler, `#!/bin/sh\nLD_PRELOAD= exec gcc "$@" ${SANITIZER_FLAGS.join(' ')}\n`, { mode: 0o700 });
  return {
    CC: compiler,
    LD_PRELOAD: execFileSync('gcc', ['-print-file-name=libasan.so'], { encoding: 'utf8' }).trim(),
    ASAN_OPTIONS: 'detect_leaks=0',
  };
}

const args = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'opsmith-fuzzer-'));
const outfile = join(folder, 'fuzz.mjs');
buildSync({
  entryPoints: [join(import.meta.dirname, 'command.ts')],
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
});
// Its own cache keeps thousands of throwaway libraries out of the user's.
const env = {
  ...process.env,
  XDG_CACHE_HOME: folder,
  ...(args.includes('--sanitize') ? sanitizerEnvironment(folder) : {}),
};
// Most of what the fuzzer allocates dies young.
const nodeFlags = ['--min-semi-space-size=32', '--max-semi-space-size=64'];
const { status } = spawnSync(process.execPath, [...nodeFlags, outfile, ...args], { stdio: 'inherit', env });
rmSync(folder, { recursive: true });
process.exitCode = status ?? 1;
