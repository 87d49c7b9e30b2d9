import { expect, test } from 'vitest';
import {
  dim,
  type Formula,
  fold,
  foldAxes,
  read,
  readStored,
  type StorageKind,
  scalar,
  signedIndex,
  sumOver,
  symbol,
  Tensor,
} from '../../runtime/core/index.ts';
import { describeCpuBackends, Program } from './programs.ts';

const { add, cast, lt, max, mul, quotient, select, sub } = scalar;
const n = symbol('n');
const runs = [{ n: 5 }, { n: 0 }, { n: 1 }, { n: 37 }, { n: 64 }];
describeCpuBackends(({ compare, backend, options }) => {
  test('transposes of every width of element', async () => {
    const program = new Program();
    for (const kind of ['float32', 'uint8', 'bool', 'float16', 'int64'] as const) {
      for (const dims of [
        [3, n],
        [n, 3],
        [2, 33, n],
        [32, 48],
      ]) {
        const source = program.input(kind, dims);
        const turned = <T>(items: readonly T[]) => [...items.slice(0, -2), ...items.slice(-2).reverse()];
        program.compute(program.output(kind, turned(dims)), [source], (at) => readStored(source, turned(at)));
      }
    }
    await compare(program, { runs });
  });

  test('wide elements that are the same along a row, or are widened positions', async () => {
    const program = new Program();
    for (const kind of ['int64', 'uint64', 'float64'] as const) {
      const column = program.input(kind, [n]);
      for (const width of [2, 21]) {
        program.compute(program.output(kind, [n, width]), [column], ([row]) => read(column, [row]));
        program.compute(program.output(kind, [n, width]), [], ([row, place]) => cast(sub(mul(place, 3), row), kind));
      }
    }
    await compare(program, { runs });
  });

  test('reductions of integers and truth values', async () => {
    const program = new Program();
    for (const kind of ['int8', 'uint32', 'int64', 'bool'] as StorageKind[]) {
      const source = program.input(kind, [3, n]);
      for (const op of ['add', 'mul', 'min', 'max', 'and', 'or'] as const) {
        program.compute(program.output(kind, [3]), [source], ([row]) =>
          fold([n], cast(1, kind), (total, [column]) => scalar[op](total, read(source, [row, column]))),
        );
      }
    }
    await compare(program, { runs });
  });

  test('a maximum keeps NaN', async () => {
    const program = new Program();
    const source = program.input('float32', [40, n], [...Array(30).keys(), -Infinity, NaN]);
    for (const axis of [0, 1]) {
      program.compute(program.output('float32', [source.dims[1 - axis]]), [source], (at) =>
        foldAxes(source.dims, [axis], at, -Infinity, (best, position) => max(best, read(source, position))),
      );
    }
    await compare(program, { runs });
  });

  test('gathers, loops whose length is data, and folds that keep their order', async () => {
    const program = new Program();
    const [table, indices] = [program.input('float32', [10, n]), program.input('int64', [6, 4])];
    const lengths = program.input('int32', [6], [0, 1, 3, 4]);
    const rowOf = (bag: Formula, item: Formula) => signedIndex(read(indices, [bag, item]), 10);
    program.compute(program.output('float32', [6, 4, n]), [table, indices], ([bag, item, column]) =>
      read(table, [rowOf(bag, item), column]),
    );
    program.compute(program.output('float32', [n, 6]), [table, indices], ([column, bag]) =>
      read(table, [rowOf(bag, scalar.quotient(bag, 2)), column]),
    );
    program.compute(program.output('float32', [6, n]), [table, indices, lengths], ([bag, column]) =>
      sumOver([read(lengths, [bag])], ([item]) => read(table, [rowOf(bag, item), column])),
    );
    program.compute(program.output('float32', [10, n]), [table], ([row, column]) =>
      fold([add(row, 1)], 0, (total, [earlier]) => sub(read(table, [earlier, column]), mul(total, 0.5))),
    );
    program.compute(program.output('float32', [10, n]), [table], ([row, column]) =>
      read(table, [row, scalar.abs(sub(column, quotient(n, 2)))]),
    );
    await compare(program, { runs });
  });

  test('a bad index is an error that names the op, unless its branch is not taken', async () => {
    const program = new Program();
    const [table, indices] = [program.input('float32', [4]), program.input('int64', [n])];
    const element = (at: readonly Formula[]) =>
      select(lt(read(indices, at), 100), read(table, [read(indices, at)]), -1);
    const picked = program.compute(program.temporary([n]), [table, indices], element, 'lookup');
    program.compute(program.output('float32', [n]), [picked], (at) => mul(read(picked, at), 2));
    const executable = await backend.compile(program.finish(), options);
    const run = (values: number[]) =>
      executable
        .run([new Tensor('float32', [1, 2, 3, 4]), new Tensor('int64', values)], new Map([['n', values.length]]))[0]
        .toArray();
    expect(() => run([0, 4])).toThrow('Formula "lookup": index 4 is out of range for an axis of size 4.');
    expect(() => run([-(2 ** 40)])).toThrow(`index ${-(2 ** 40)} is out of range`);
    expect(run([3, 1000, 0])).toEqual([8, -2, 2]);
    executable.dispose();
  });

  test('buffers may be written many times, in place and through views', async () => {
    const program = new Program();
    const [source, buffer] = [program.input('float32', [4, n]), program.temporary([4, n])];
    program.compute(buffer, [source], (at) => add(read(source, at), 1));
    const earlier = program.compute(program.temporary([4, n]), [buffer], (at) => mul(read(buffer, at), 3));
    program.compute(buffer, [buffer], (at) => mul(read(buffer, at), 0.5));
    const row = program.createTensorView('row', buffer, [n], [2, 0]);
    program.compute(row, [], () => 7);
    program.compute(program.output('float32', [4, n]), [buffer, earlier], (at) =>
      sub(read(buffer, at), read(earlier, at)),
    );
    await compare(program, { runs });
  });

  test('a run changes neither large inputs nor earlier results', async () => {
    const program = new Program();
    const [kept, overwritten] = [0, 1].map(() => program.input('float32', [n]));
    program.compute(overwritten, [overwritten], (at) => mul(read(overwritten, at), 2));
    program.compute(program.output('float32', [n]), [kept, overwritten], ([at]) =>
      add(read(kept, [sub(dim.sub(n, 1), at)]), read(overwritten, [at])),
    );
    const executable = await backend.compile(program.finish(), options);
    const bindings = new Map([['n', 50_001]]);
    const runs = [1, 2, 3, 4].map((value) => {
      const inputs = [value, 10].map((fill) => new Tensor('float32', new Float32Array(50_001).fill(fill)));
      return [...inputs, ...executable.run(inputs, bindings)];
    });
    executable.dispose();
    expect(runs.map((tensors) => tensors.map((tensor) => [...new Set(tensor.toArray())]))).toEqual(
      [1, 2, 3, 4].map((value) => [[value], [10], [value + 20]]),
    );
  });

  test('a large input may start at any element of its buffer', async () => {
    const program = new Program();
    const source = program.input('float32', [20_001]);
    program.compute(program.output('float32', source.dims), [source], (at) => mul(read(source, at), 2));
    const executable = await backend.compile(program.finish(), options);
    const data = Float32Array.from({ length: 20_002 }, (_, position) => position).subarray(1);
    const [result] = executable.run([new Tensor('float32', data)], new Map());
    executable.dispose();
    expect(result.data).toEqual(data.map((value) => 2 * value));
  });

  test('large steps are shared between threads', async () => {
    const program = new Program();
    const source = program.input('float32', [3, n, 67]);
    program.compute(program.output('float32', source.dims), [source], (at) => scalar.tanh(read(source, at)));
    program.compute(program.output('float32', [3, 67, n]), [source], ([a, b, c]) => read(source, [a, c, b]));
    program.compute(program.output('float32', [3, 67]), [source], (at) =>
      foldAxes(source.dims, [1], at, -9, (best, position) => max(best, read(source, position))),
    );
    await compare(program, { runs: [{ n: 701 }] });
  });
});
