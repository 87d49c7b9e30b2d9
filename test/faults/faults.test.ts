// What happens when the things around opsmith go wrong. Each case runs in a process of its own, which must end by itself.
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { buildLibrary } from '../../build/library.ts';
import { findCompiler } from '../../runtime/backends/cpu/host/native/compiler.ts';
import { temporaryFolder } from '../support/folders.ts';
import { onnxModel } from '../support/onnx.ts';

const compiler = findCompiler();
const folder = temporaryFolder();
const modelPath = join(folder, 'neg.onnx');
let library: string;

beforeAll(async () => {
  library = await buildLibrary(resolve('node_modules/.cache/opsmith-faults'));
  writeFileSync(modelPath, onnxModel({ inputs: { x: 'float32[n]' }, nodes: [['Neg', 'x', 'y']], outputs: ['y'] }));
});

/** `sum(options)` loads the model, runs it on enough ones to need threads, and never disposes of it. */
async function output(script: string, env: Record<string, string> = {}) {
  const path = join(mkdtempSync(join(folder, 'script-')), 'main.mjs');
  writeFileSync(
    path,
    `import { loadModel, Tensor } from '${library}';
    import threads from 'node:worker_threads';
    const x = new Tensor('float32', new Float32Array(1e6).fill(1));
    const total = async (model) => (await model.run({ x })).y.data.reduce((a, b) => a + b);
    const load = (options) => loadModel(${JSON.stringify(modelPath)}, { threads: 2, cache: false, ...options });
    const sum = (options) => load(options).then(async (model) => model.backend + ' ' + (await total(model)), (error) => error.name + ': ' + error.message);
    ${script}`,
  );
  return (
    await promisify(execFile)(process.execPath, [path], { env: { ...process.env, ...env }, timeout: 100_000 })
  ).stdout.trim();
}

/** A compiler that runs `command` in place of compiling any file that holds `text`. */
function brokenCompiler(text: string, command: string) {
  const home = mkdtempSync(join(folder, 'compiler-'));
  const script = `#!/bin/sh\nfor file; do case $file in *.c) grep -q '${text}' "$file" && ${command};; esac; done\nexec ${compiler?.path} "$@"\n`;
  writeFileSync(join(home, 'cc'), script, { mode: 0o700 });
  return { CC: join(home, 'cc'), XDG_CACHE_HOME: home };
}

it('with no compiler the default is wasm, and asking for native says what to do', async () => {
  const lines = await output(`console.log(await sum()); console.log(await sum({ backend: 'native' }));`, {
    CC: 'no-such-compiler',
  });
  expect(lines).toMatch(/^wasm -1000000\nOpsmithError: .*No C compiler was found/);
});

it('a model goes on when its wasm workers die or cannot start', async () => {
  const script = `const workers = [];
    threads.Worker = class extends threads.Worker {
      constructor(source, options) {
        super(workers.length === 0 ? source : 'throw new Error("no start")', options);
        workers.push(this);
      }
    };
    const model = await load({ backend: 'wasm', threads: 3 });
    const before = await total(model);
    await new Promise((resolve) => setTimeout(resolve, 300));
    workers[0].ref();
    await workers[0].terminate();
    console.log(workers.length, before, await total(model));`;
  expect(await output(script)).toBe('2 -1000000 -1000000');
});

it('several worker threads can each use a model at once', async () => {
  const script = `if (threads.isMainThread) for (const backend of [undefined, undefined, 'wasm']) new threads.Worker(new URL(import.meta.url), { workerData: { backend } });
    else console.log((await sum(threads.workerData)).split(' ')[1]);`;
  expect(await output(script)).toBe('-1000000\n-1000000\n-1000000');
});

describe.skipIf(compiler === undefined)('a C compiler', () => {
  it('that builds nothing leaves the default to wasm', async () => {
    expect(await output('console.log(await sum());', brokenCompiler('.', 'exit 1'))).toBe('wasm -1000000');
  });

  it.each(['exit 1', 'kill -9 $$'])(
    'that meets a model with "%s" gives a clear error, and leaves no draft',
    async (command) => {
      const env = brokenCompiler('_formula', command);
      expect(await output('console.log(await sum());', env)).toMatch(
        /^OpsmithError: The C compiler .* failed.* use the wasm backend/,
      );
      expect(
        readdirSync(join(env.XDG_CACHE_HOME, 'opsmith/native')).filter((name) => !/^(\w+\.(so|sum)|sizes)$/.test(name)),
      ).toEqual([]);
    },
  );
});
