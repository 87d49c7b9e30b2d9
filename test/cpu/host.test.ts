// Hosts: threads, tables, constant data, failures and the cache of native libraries.

import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { emitWasm } from '../../runtime/backends/cpu/emit/wasm.ts';
import { findCompiler } from '../../runtime/backends/cpu/host/native/compiler.ts';
import { LibraryCache } from '../../runtime/backends/cpu/host/native/library-cache.ts';
import { type Argument, defineStep, type TableEntry } from '../../runtime/backends/cpu/host/step.ts';
import { Heap } from '../../runtime/backends/cpu/host/wasm/heap.ts';
import { WasmEngine } from '../../runtime/backends/cpu/host/wasm/wasm-engine.ts';
import { defineFunction, index, targets, times } from '../../runtime/backends/cpu/loop/index.ts';
import { evictOldest } from '../../runtime/cache-folder.ts';
import { hasCompiler } from '../support/backends.ts';
import { Bench, describeHosts } from './hosts.ts';

describeHosts((host) => {
  /** `to[i] = from[count - 1 - i] + 1` by way of scratch memory, claiming to be costly so that threads share it. */
  const reverseAndCount = (to: Argument, from: Argument, size: number | TableEntry) =>
    defineStep(host.target, 'reverse', (builder) => {
      const [result, source, count] = [builder.pointer(to, 'i32'), builder.pointer(from, 'i32'), builder.size(size)];
      const scratch = builder.scratch('i32', 1);
      builder.tasks(count, 1e6, (task) => {
        builder.store(scratch, builder.load(source.at(count.sub(1).sub(task))));
        builder.store(result.at(task), builder.load(scratch).add(1));
      });
    });
  const integersOf = (allocation, count) => {
    const { buffer, byteOffset } = allocation.bytes();
    return new Int32Array(buffer, byteOffset, count);
  };

  test('each step sees all of the one before, at every size in the table', async () => {
    const [first, second, size] = [{ slot: 0 }, { slot: 1 }, { slot: 2 }];
    const pair = [reverseAndCount(second, first, size), reverseAndCount(first, second, size)];
    const program = await host.build(times(500, () => pair).flat());
    for (const count of [0, 1, 2, 7, 1000, 20000]) {
      const arena = host.allocate(8 * count);
      integersOf(arena, count).set(times(count, (at) => at));
      program.setTable([arena.address, arena.address + 4 * count, count]);
      expect(program.run()).toBeUndefined();
      program.run(2, 4);
      expect([...integersOf(arena, count)]).toEqual(times(count, (at) => at + 1002));
      arena.free();
    }
    program.dispose();
    expect(() => program.run()).toThrow('disposed');
  });

  test('programs share constant data', () => {
    let writes = 0;
    const source = Int32Array.of(10, 20, 30);
    const write = (bytes) => {
      writes++;
      bytes.set(new Uint8Array(source.buffer));
    };
    const result = host.allocate(12);
    const step = () => reverseAndCount(result.address, { source, layout: 'plain', byteLength: 12, write }, 3);
    const [first, second] = [host.buildSync([step(), step()]), host.buildSync([step()])];
    first.dispose();
    second.run();
    expect([...integersOf(result, 3)]).toEqual([31, 21, 11]);
    expect(writes).toBe(1);
  });

  test('a failure stops the run and reports its values', async () => {
    const bench = new Bench(host);
    const untouched = new Int32Array(1);
    const address = bench.address(untouched);
    const failing = defineStep(host.target, 'failing', (builder) =>
      builder.tasks(100, 1e6, (task) => builder.if(task.eq(77), () => builder.fail(3, task.neg(), 2n ** 40n))),
    );
    const failure = await bench.run([failing, reverseAndCount(address, address, 1)]);
    expect(failure).toEqual({ step: 0, code: 3, values: [-77n, 2n ** 40n] });
    expect(untouched[0]).toBe(0);
  });
});

test('the wasm heap joins freed neighbours and clears them', () => {
  const heap = new Heap(false);
  const [first, second] = times(3, () => heap.allocate(1000));
  second.bytes().fill(1);
  first.free();
  second.free();
  const joined = heap.allocate(2000);
  expect(joined.address).toBe(first.address);
  expect(joined.bytes().every((byte) => byte === 0)).toBe(true);
});

test('wasm programs leave nothing behind in the table, and never share a place in it', () => {
  const engine = new WasmEngine(false);
  const sizesOrRemovals = fc.array(fc.tuple(fc.nat(4), fc.option(fc.nat(), { freq: 2 })));
  const load = (count: number, first: number) => {
    const functions = times(count, (place) => defineFunction(targets.wasm, 'number', [], () => index(first + place)));
    const module = new WebAssembly.Module(emitWasm(targets.wasm, functions, false));
    // An instance that imports the table is never collected.
    expect(WebAssembly.Module.imports(module).map(({ name }) => name)).toEqual(['memory']);
    return { first, ...engine.load([{ handle: { module }, places: [...functions.keys()] }]) };
  };
  const property = fc.property(sizesOrRemovals, (moves) => {
    const live = [];
    for (const [turn, [count, removed]] of moves.entries()) {
      live.push(load(count, 10 * turn));
      if (removed !== null) live.splice(removed % live.length, 1)[0].unload();
    }
    for (const { first, addresses, unload } of live) {
      expect(addresses.map((address) => engine.callable(address)())).toEqual(
        times(addresses.length, (place) => first + place),
      );
      unload();
    }
  });
  fc.assert(property, { seed: 1 });
  expect(load(2, 0).addresses).toEqual([0, 1]);
});

test('no compiler is found where there is none', () => {
  expect(findCompiler({ PATH: '' })).toBeUndefined();
  expect(findCompiler({ ...process.env, CC: 'no-such-compiler' })).toBeUndefined();
});

describe.skipIf(!hasCompiler)('the library cache', () => {
  const openCache = () => {
    const folder = mkdtempSync(join(tmpdir(), 'opsmith-test-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    return { folder, cache: new LibraryCache(findCompiler(), folder) };
  };

  test('keeps an intact entry and rebuilds a damaged one', async () => {
    const { cache } = openCache();
    const path = await cache.build('int answer = 42;', []);
    const { ino, size } = statSync(path);
    expect(statSync(cache.buildSync('int answer = 42;', [])).ino).toBe(ino);
    writeFileSync(path, readFileSync(path).subarray(0, 100));
    expect(statSync(cache.buildSync('int answer = 42;', [])).size).toBe(size);
    expect(cache.buildSync('int answer = 42;', ['-O1'])).not.toBe(path);
  });

  test('an entry that has just been used is the last to be evicted', () => {
    const { cache, folder } = openCache();
    const paths = ['int first;', 'int second;'].map((source) => cache.buildSync(source, []));
    for (const name of readdirSync(folder)) {
      const seconds = join(folder, name).startsWith(paths[0].slice(0, -2)) ? 1 : 2;
      utimesSync(join(folder, name), seconds, seconds);
    }
    cache.buildSync('int first;', []);
    evictOldest(folder, 1.5 * statSync(paths[0]).size);
    expect(paths.map((path) => existsSync(path))).toEqual([true, false]);
  });

  test('reports a failed compilation and leaves nothing behind', () => {
    const { cache, folder } = openCache();
    expect(() => cache.buildSync('not C', [])).toThrow(/C compiler .* failed/);
    expect(readdirSync(folder)).toEqual([]);
  });
});
