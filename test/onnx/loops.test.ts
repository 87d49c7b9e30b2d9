// What loops read and build across their iterations.
import { expect, it } from 'vitest';
import { range } from '../../runtime/core/index.ts';
import { loadModel } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { floats, type GraphSpec, int64s, onnxModel } from '../support/onnx.ts';

const counting = ([rows, columns]: number[]) => floats(range(rows * columns), [rows, columns]);

describeBackends('loops', (backend) => {
  const load = (graph: GraphSpec) => loadModel(onnxModel(graph), { backend, threads: 1 });

  it('one program serves a sequence of any length, which a later loop reads by position', async () => {
    const build: GraphSpec = {
      inputs: { i: 'int64[]', on: 'bool[]', items: '' },
      nodes: [
        ['Gather', 'x i', 'row'],
        ['SequenceInsert', 'items row', 'more'],
        // A second sequence from the same one must leave the first as it is.
        ['Neg', 'row', 'other'],
        ['SequenceInsert', 'items other', 'unused'],
      ],
      outputs: ['on', 'more'],
    };
    const reverse: GraphSpec = {
      inputs: { j: 'int64[]', goes: 'bool[]', done: '' },
      nodes: [
        ['SequenceAt', 'rows j', 'next'],
        ['SequenceInsert', 'done next zero', 'longer'],
      ],
      outputs: ['goes', 'longer'],
    };
    using model = await load({
      inputs: { x: 'float32[length,2]', count: 'int64[]' },
      initializers: { zero: int64s([0], []) },
      nodes: [
        ['SequenceEmpty', '', 'none'],
        ['Loop', ['count', '', 'none'], 'rows', { body: build }],
        ['SequenceLength', 'rows', 'size'],
        ['Loop', ['size', '', 'none'], 'reversed', { body: reverse }],
        ['SequenceErase', 'reversed', 'rest'],
        ['ConcatFromSequence', 'rest', 'y', { axis: 0 }],
      ],
      outputs: ['y'],
    });
    const run = (length: number) => model.runSync({ x: counting([length, 2]), count: int64s([length], []) }).y;
    expect(run(3).toArray()).toEqual([4, 5, 2, 3]);
    const { compilations } = model;
    expect(run(100).toArray().slice(0, 4)).toEqual([198, 199, 196, 197]);
    expect(model.compilations).toBe(compilations);
    expect(() => run(1)).toThrow('the sequence is empty');
  });

  it('two outputs that are one value do not share memory', async () => {
    using model = await load({
      inputs: { x: 'float32[1]' },
      nodes: [
        ['Neg', 'x', 'y'],
        ['Identity', 'y', 'z'],
      ],
      outputs: ['y', 'z'],
    });
    const { y, z } = model.runSync({ x: floats([2]) });
    y.data[0] = 0;
    expect(z.toArray()).toEqual([-2]);
  });

  it('a body reads the large tensor that it captures as that is in each run', async () => {
    const body: GraphSpec = {
      inputs: { i: 'int64[]', on: 'bool[]', sum: '' },
      nodes: [
        ['Gather', 'x i', 'row'],
        ['Add', 'sum row', 'next'],
      ],
      outputs: ['on', 'next'],
    };
    using model = await load({
      inputs: { x: 'float32[length,2]' },
      initializers: { count: int64s([3], []), start: floats([0, 0]) },
      nodes: [['Loop', ['count', '', 'start'], 'y', { body }]],
      outputs: ['y'],
    });
    const x = counting([10_000, 2]);
    expect(model.runSync({ x }).y.toArray()).toEqual([6, 9]);
    x.data[4] = 104;
    expect(model.runSync({ x }).y.toArray()).toEqual([106, 9]);
    const both = await Promise.all([x, counting([200_000, 2])].map((given) => model.run({ x: given })));
    expect(both.map(({ y }) => y.toArray())).toEqual([
      [106, 9],
      [6, 9],
    ]);
  });
});
