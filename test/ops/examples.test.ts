// Runs the `examples` of every op in defs/, as nodes and as instructions. Choose a file with `-t defs/ops/shape.yaml`.
import { expect, it } from 'vitest';
import { addExample, type BuiltExample, type Example } from '../../runtime/api/examples.ts';
import { type BackendName, compile, GraphFunction, IRBuilder, type IRFunction } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { difference } from '../support/compare.ts';
import { addInstructionExample, type Op, ops } from './definitions.ts';

/** Ops whose effects, or whose large inputs, do not fit in an example, and where they are tested instead. */
const TESTED_ELSEWHERE = {
  'test/ir': ['AllocActivation', 'DeallocActivation', 'TensorView', 'Save'],
  'test/quantization': ['IntLookupTable', 'QuantizationProfile'],
  'test/ops/integer.test.ts': ['Table'],
  'test/ops/hooks.test.ts': ['DebugPrint', 'ExternalFunctionCall', 'Instrument', 'TraceEvent'],
};

/** On the CPU, everything else must run as compiled code. */
const MAY_USE_REFERENCE_KERNEL = ['DebugPrint', 'ExternalFunctionCall', 'Instrument', 'TraceEvent'];

it('every op has examples', () => {
  const without = ops.filter((op) => op.examples.length === 0).map((op) => op.name);
  expect(without.filter((name) => !Object.values(TESTED_ELSEWHERE).flat().includes(name))).toEqual([]);
});

function filesOf(chosen: readonly Op[]) {
  return [...new Set(chosen.filter((op) => op.examples.length > 0).map((op) => op.file))];
}

function addEach(chosen: readonly Op[], file: string, add: (op: Op, example: Example, prefix: string) => BuiltExample) {
  return chosen
    .filter((op) => op.file === file)
    .flatMap((op) => op.examples.map((example, at) => add(op, example, `${op.name} example ${at + 1}: `)));
}

async function check(fn: GraphFunction | IRFunction, built: readonly BuiltExample[], backend: BackendName) {
  using model = await compile(fn, { backend, threads: 1 });
  const feeds = Object.assign({}, ...built.map((example) => example.feeds));
  const results = model.runSync(feeds);
  for (const { expected } of built) {
    expect(Object.keys(expected)).not.toEqual([]);
    for (const [name, tensor] of Object.entries(expected))
      expect.soft(difference(results[name], tensor), name).toBeUndefined();
  }
  const interpreted = model.profile(feeds).flatMap((step) => (step.compiled ? [] : step.ops));
  expect(interpreted.filter((kind) => !MAY_USE_REFERENCE_KERNEL.includes(kind))).toEqual([]);
}

// One program for each file keeps the C compiler's share of the time small.
describeBackends('examples', (backend) => {
  const withNodes = ops.filter((op) => op.nodeClass);
  it.each(filesOf(withNodes))('%s as nodes', async (file) => {
    const graph = new GraphFunction();
    const built = addEach(withNodes, file, (op, example, prefix) =>
      addExample(graph, op.nodeClass as never, example, prefix),
    );
    await check(graph, built, backend);
  });

  const withInstructions = ops.filter((op) => op.instructionClass);
  it.each(filesOf(withInstructions))('%s as instructions', async (file) => {
    const builder = new IRBuilder();
    const built = addEach(withInstructions, file, (op, example, prefix) =>
      addInstructionExample(builder, op, example, prefix),
    );
    await check(builder.finish(), built, backend);
  });
});
