// The cache of compiled models, which only the built package uses.
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { beforeAll, expect, it } from 'vitest';
import { buildLibrary } from '../../build/library.ts';
import { describeBackends } from '../support/backends.ts';
import { temporaryFolder } from '../support/folders.ts';
import { floats, onnxModel } from '../support/onnx.ts';

const folder = temporaryFolder();
const scaling = (factor: number, rows = 2) =>
  onnxModel({
    inputs: { a: 'float32[n]', b: 'float32[m]' },
    initializers: { w: floats([factor, ...Array.from({ length: rows - 1 }, (_, row) => row)], [rows, 1]) },
    nodes: [
      ['Add', 'a b', 'sum'],
      ['Mul', 'sum w', 'y'],
    ],
    outputs: ['y'],
  });
let library: string;

beforeAll(async () => {
  library = await buildLibrary(resolve('node_modules/.cache/opsmith-cache-test'));
  for (const name of ['same', 'native', 'wasm', 'native-removed', 'wasm-removed'])
    fs.writeFileSync(join(folder, `${name}.onnx`), scaling(2));
  // Its weights take several slices to write.
  fs.writeFileSync(join(folder, 'large.onnx'), scaling(2, 700_000));
  // A file that has only just been written is not cached.
  await sleep(2100);
});

describeBackends('the model cache', (backend) => {
  if (backend === 'interpreter') {
    it('is not used', async () => {
      const home = newHome();
      await load(home, 'same');
      expect(entries(home)).toEqual([]);
    });
  } else {
    it('serves processes that start together, and later ones compile nothing', async () => {
      const home = newHome();
      expect((await Promise.all([1, 2, 3].map(() => load(home, 'same')))).map(([first]) => first)).toEqual([
        22, 22, 22,
      ]);
      expect(entries(home)).toHaveLength(1);
      expect(await load(home, 'same')).toEqual([22, 0]);
      expect(await load(home, 'same', { cache: false })).toEqual([22, 1]);
    });

    it('rebuilds an entry that is damaged anywhere or cut short', async () => {
      const home = newHome();
      await load(home, 'same');
      const [entry] = entries(home);
      const intact = fs.readFileSync(entry);
      for (const damaged of [3, 40, intact.length >> 1, intact.length - 260]
        .map((at) => intact.with(at, intact[at] ^ 1))
        .concat(intact.subarray(0, 900))) {
        fs.writeFileSync(entry, damaged);
        expect(await load(home, 'same')).toEqual([22, 1]);
      }
      expect(await load(home, 'same')).toEqual([22, 0]);
    });

    it('sees a model change, even to one of the same size and date', async () => {
      const [home, path] = [newHome(), join(folder, `${backend}.onnx`)];
      const { atime, mtime } = fs.statSync(path);
      await load(home, backend);
      fs.writeFileSync(path, scaling(3));
      fs.utimesSync(path, atime, mtime);
      expect(await load(home, backend)).toEqual([33, 1]);
    });

    it('still compiles for other shapes, even once the file is gone', async () => {
      const home = newHome();
      await load(home, `${backend}-removed`);
      expect(await load(home, `${backend}-removed`, {}, 'rmSync(path); b = [10];')).toEqual([22, 1]);
    });

    it('writes the entry after the load, while the process goes on', async () => {
      const home = newHome();
      const waitForEntry = `const isWritten = () => readdirSync('${home}', { recursive: true }).some((name) => name.endsWith('.model'));
        if (isWritten()) throw new Error('too early');
        while (!isWritten()) await new Promise((resolve) => setTimeout(resolve, 20));`;
      expect(await load(home, 'large', {}, waitForEntry)).toEqual([22, 1]);
      expect(await load(home, 'large')).toEqual([22, 0]);
    });

    it.each([
      ['a second load', 'model = await loadModel(path, options);'],
      ['dispose', 'model.dispose(); model = await loadModel(path, options);'],
    ])('has the entry whole after %s', async (_, afterLoading) => {
      expect(await load(newHome(), 'large', {}, afterLoading)).toEqual([22, 0]);
    });

    it('has the entry whole after process.exit', async () => {
      const home = newHome();
      await load(home, 'large', {}, 'console.log(0); process.exit();');
      expect(await load(home, 'large')).toEqual([22, 0]);
    });

    it('keeps out what the caller writes into the description of an input', async () => {
      const home = newHome();
      await load(home, 'same', {}, 'model.inputs[0].dims[0] = 7;');
      expect(await load(home, 'same', {}, "if (model.inputs[0].dims[0] !== 'n') throw new Error();")).toEqual([22, 0]);
    });

    it('does without a folder that cannot be made', async () => {
      expect(await load(join(folder, 'same.onnx', 'cache'), 'same')).toEqual([22, 1]);
    });
  }

  function newHome() {
    return fs.mkdtempSync(join(folder, 'home-'));
  }

  function entries(home: string) {
    const files = fs.readdirSync(home, { recursive: true, encoding: 'utf8' });
    return files.filter((name) => name.includes('.model')).map((name) => join(home, name));
  }

  /** The first element of the result, and how many programs were compiled. */
  async function load(home: string, name: string, options = {}, afterLoading = '') {
    const script = `import { readdirSync, rmSync } from 'node:fs';
      import { loadModel, Tensor } from '${library}';
      const path = process.argv[1];
      const options = ${JSON.stringify({ backend, ...options })};
      let model = await loadModel(path, options);
      let b = [10, 20];
      ${afterLoading}
      const { y } = await model.run({ a: new Tensor('float32', [1, 2]), b: new Tensor('float32', b) });
      console.log(JSON.stringify([y.data[0], model.compilations]));`;
    const env = { ...process.env, XDG_CACHE_HOME: home, HOME: home };
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--input-type=module', '-e', script, join(folder, `${name}.onnx`)],
      { env },
    );
    return JSON.parse(stdout);
  }
});
