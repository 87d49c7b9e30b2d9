// Shapes and branches that are only known at run time.
import { describe, expect, it } from 'vitest';
import { loadModel, Tensor } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { floats, type GraphSpec, int64s, type NodeSpec, onnxModel } from '../support/onnx.ts';

const counting = (dims: number[]) =>
  floats(
    Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, position) => position),
    dims,
  );
const contents = (tensor: Tensor) => ({ dims: tensor.dims, values: tensor.toArray().map(Number) });
const bool = (value: boolean) => new Tensor('bool', [value], []);

describeBackends('stages', (backend) => {
  const load = (graph: GraphSpec) => loadModel(onnxModel(graph), { backend, threads: 1 });

  it('shape arithmetic folds, so no length recompiles, not even an empty cache', async () => {
    using model = await load({
      inputs: { past: 'float32[past,2]', fresh: 'float32[sequence,2]' },
      initializers: { zero: int64s([0]), rest: int64s([-1]) },
      nodes: [
        ['Concat', 'past fresh', 'all', { axis: 0 }],
        ['Shape', 'all', 'shape'],
        ['Gather', 'shape zero', 'rows'],
        ['Concat', 'rest rows', 'target', { axis: 0 }],
        ['Reshape', 'all target', 'y'],
      ],
      outputs: ['y'],
    });
    for (const past of [0, 1, 5, 300]) {
      const { y } = model.runSync({ past: counting([past, 2]), fresh: floats([-1, -2], [1, 2]) });
      expect(contents(y)).toEqual({ dims: [2, past + 1], values: [...counting([past, 2]).data, -1, -2] });
    }
    expect(model.compilations).toBe(1);
  });

  it('a symbolic axis that turns out to be 1 still broadcasts, and a real mismatch names the node', async () => {
    using model = await load({
      inputs: { a: 'float32[n]', b: 'float32[m]' },
      nodes: [['Add', 'a b', 'y']],
      outputs: ['y'],
    });
    expect(model.runSync({ a: floats([1, 2]), b: floats([10, 20]) }).y.toArray()).toEqual([11, 22]);
    expect(model.runSync({ a: floats([1]), b: floats([10, 20, 30]) }).y.toArray()).toEqual([11, 21, 31]);
    expect(() => model.runSync({ a: floats([1, 2]), b: floats([1, 2, 3]) })).toThrow(
      /Add "y".*float32\[2\] and rhs float32\[3\] do not broadcast/,
    );
  });

  it('sizes that come from data become symbols after a few runs', async () => {
    using model = await load({
      inputs: { x: 'float32[40]', counts: 'int64[20]' },
      initializers: { zero: int64s([0]) },
      nodes: [
        ['ReduceSum', 'counts', 'end'],
        ['Slice', 'x zero end', 'head'],
        ['Neg', 'head', 'y'],
      ],
      outputs: ['y'],
    });
    for (let end = 2; end < 30; end++) {
      const { y } = await model.run({ x: counting([40]), counts: int64s([end - 1, 1, ...new Array(18).fill(0)]) });
      expect(y.toArray()).toEqual(
        counting([end])
          .toArray()
          .map((value) => -value),
      );
    }
    expect(model.compilations).toBeLessThanOrEqual(4);
  });

  it('takes either branch, as the data says', async () => {
    using model = await load({
      inputs: { x: 'float32[n]' },
      initializers: { zero: floats([0], []) },
      nodes: [
        ['ReduceSum', 'x', 'sum', { keepdims: 0 }],
        ['Greater', 'sum zero', 'positive'],
        [
          'If',
          'positive',
          'y',
          {
            then_branch: { nodes: [['Mul', 'x sum', 'r']], outputs: ['r'] },
            else_branch: { nodes: [['Concat', 'x x', 'r', { axis: 0 }]], outputs: ['r'] },
          },
        ],
      ],
      outputs: ['y'],
    });
    expect(model.runSync({ x: floats([1, 2]) }).y.toArray()).toEqual([3, 6]);
    expect(model.runSync({ x: floats([-1, -2, 0]) }).y.toArray()).toEqual([-1, -2, 0, -1, -2, 0]);
    expect(model.runSync({ x: floats([2, 2, 1]) }).y.toArray()).toEqual([10, 10, 5]);
    expect(model.compilations).toBe(3);
  });

  const doubling: GraphSpec = {
    inputs: { trips: 'int64[]', go: 'bool[]', x: 'float32[1]', limit: 'float32[]' },
    nodes: [
      [
        'Loop',
        'trips go x',
        'last history',
        {
          body: {
            inputs: { i: 'int64[]', on: 'bool[]', values: 'float32' },
            nodes: [
              ['ReduceSum', 'values', 'sum'],
              ['Concat', 'values sum', 'longer', { axis: 0 }],
              ['Less', 'sum limit', 'again'],
            ],
            outputs: { again: '', longer: '', sum: 'float32[1]' },
          },
        },
      ],
    ],
    outputs: ['last', 'history'],
  };

  it('a loop carries a tensor that grows, reads outer values, and stops on its condition or its count', async () => {
    using model = await load(doubling);
    const run = (trips, go, limit) =>
      model.runSync({ trips: int64s([trips], []), go: bool(go), x: floats([1]), limit: floats([limit], []) });
    expect(run(100, true, 60).last.toArray()).toEqual([1, 1, 2, 4, 8, 16, 32, 64]);
    expect(contents(run(3, true, 60).history)).toEqual({ dims: [3, 1], values: [1, 2, 4] });
    expect(contents(run(3, false, 60).history)).toEqual({ dims: [0, 1], values: [] });
    expect(model.compilations).toBeLessThanOrEqual(2);
  });

  it('a loop that never ends stops on an AbortSignal', async () => {
    const body = {
      inputs: { i: 'int64[]', on: 'bool[]', value: 'float32[1]' },
      nodes: [['Neg', 'value', 'next']],
      outputs: ['on', 'next'],
    } as GraphSpec;
    using model = await load({
      inputs: { x: 'float32[1]' },
      nodes: [['Loop', ['', '', 'x'], 'y', { body }]],
      outputs: ['y'],
    });
    await expect(model.run({ x: floats([1]) }, { signal: AbortSignal.timeout(30) })).rejects.toThrow(/abort/i);
  });

  it('a loop builds a sequence', async () => {
    const body: GraphSpec = {
      inputs: { i: 'int64[]', on: 'bool[]', items: '' },
      nodes: [
        ['Gather', 'x i', 'row'],
        ['SequenceInsert', 'items row', 'more'],
      ],
      outputs: ['on', 'more'],
    };
    using model = await load({
      inputs: { x: 'float32[3,2]' },
      initializers: { three: int64s([3], []) },
      nodes: [
        ['SequenceEmpty', '', 'none'],
        ['Loop', ['three', '', 'none'], 'rows', { body }],
        ['ConcatFromSequence', 'rows', 'y', { axis: 1, new_axis: 1 }],
      ],
      outputs: ['y'],
    });
    expect(contents(model.runSync({ x: counting([3, 2]) }).y)).toEqual({ dims: [2, 3], values: [0, 2, 4, 1, 3, 5] });
  });

  it('an initializer that is also an input may be overridden', async () => {
    using model = await load({
      inputs: { x: 'float32[2]', w: 'float32[2]' },
      initializers: { w: floats([2, 3]) },
      nodes: [['Mul', 'x w', 'y']],
      outputs: ['y'],
    });
    expect(model.runSync({ x: floats([1, 1]) }).y.toArray()).toEqual([2, 3]);
    expect(model.runSync({ x: floats([1, 1]), w: floats([5, 6]) }).y.toArray()).toEqual([5, 6]);
  });

  it('results belong to the caller, even those that are an input or a constant', async () => {
    using model = await load({
      inputs: { x: 'float32[1]' },
      initializers: { w: floats([7]) },
      nodes: [['Neg', 'x', 'y']],
      outputs: ['x', 'w', 'y'],
    });
    const x = floats([1]);
    const first = model.runSync({ x });
    first.x.data.fill(0);
    first.w.data.fill(0);
    expect(model.runSync({ x: floats([2]) }).w.toArray()).toEqual([7]);
    expect([x.toArray(), first.y.toArray()]).toEqual([[1], [-1]]);
  });

  it('a bad index names its node, and the model goes on working', async () => {
    using model = await load({
      inputs: { i: 'int64[n]' },
      initializers: { table: floats([5, 6, 7]) },
      nodes: [['Gather', 'table i', 'lookup']],
      outputs: ['lookup'],
    });
    expect(() => model.runSync({ i: int64s([0, 2n ** 32n + 1n]) })).toThrow(
      'Gather "lookup": index 4294967297 is out of range for an axis of size 3.',
    );
    expect(model.runSync({ i: int64s([-1, 0]) }).lookup.toArray()).toEqual([7, 5]);
  });
});

describe('control flow that does not add up', () => {
  const body: GraphSpec = { inputs: { row: 'float32' }, nodes: [['Neg', 'row', 'negated']], outputs: ['negated'] };
  const branch: GraphSpec = { nodes: [['Neg', 'x', 'negated']], outputs: ['negated'] };
  const branches = { then_branch: branch, else_branch: branch };
  const adding: GraphSpec = { inputs: { a: '', b: '' }, nodes: [['Add', 'a b', 'sum']], outputs: ['sum'] };

  it.each<[string, ...NodeSpec[]]>([
    ['axis 2 is out of range for 2 axes', ['Scan', 'x', 'y', { body, num_scan_inputs: 1, scan_output_axes: [2] }]],
    ['num_scan_inputs must be from 1 to 1', ['Scan', 'x', 'y', { body, num_scan_inputs: 0 }]],
    ['it has 2 outputs, but gives only 1', ['Scan', 'x', 'first y', { body, num_scan_inputs: 1 }]],
    ['it has 2 outputs, but gives only 1', ['If', 'yes', 'first y', branches]],
    ['input 0 must have one element', ['If', 'both', 'y', branches]],
    ['The output "y" is not a tensor', ['SequenceEmpty', '', 'y']],
    [
      'the sequences have different lengths',
      ['SequenceConstruct', 'x', 'one'],
      ['SequenceConstruct', 'x x', 'two'],
      ['SequenceMap', 'one two', 'sums', { body: adding }],
      ['ConcatFromSequence', 'sums', 'y', { axis: 0 }],
    ],
  ])('says: %s', async (message, ...nodes) => {
    const initializers = { x: counting([2, 2]), yes: bool(true), both: new Tensor('bool', [false, true]) };
    const run = async () => {
      using model = await loadModel(onnxModel({ initializers, nodes, outputs: ['y'] }), { backend: 'interpreter' });
      model.runSync({});
    };
    await expect(run()).rejects.toThrow(message);
  });
});
