import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConvolutionInst } from '../../generated/index.ts';
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import { native } from '../../runtime/backends/cpu/native.ts';
import { builtinPack } from '../../runtime/builtin-pack.generated.ts';
import { Constant, type Dim, symbol, TensorType } from '../../runtime/core/index.ts';
import { GraphFunction } from '../../runtime/graph/function.ts';
import { channelsFirst, channelsLast } from '../../runtime/graph/values.ts';
import { generateInstructions } from '../../runtime/ir/from-graph.ts';
import { describeCpuBackends } from './programs.ts';

const axis = fc.record({
  kernel: fc.integer({ min: 1, max: 6 }),
  stride: fc.integer({ min: 1, max: 3 }),
  dilation: fc.constantFrom(1, 1, 2),
  before: fc.nat(2),
  after: fc.nat(2),
});
const pool = fc.record({
  axes: fc.array(axis, { minLength: 1, maxLength: 3 }),
  channels: fc.constantFrom(1, 3, 9),
  width: fc.constantFrom<Dim>(12, 53, symbol('n')),
  isMax: fc.boolean(),
  isChannelsFirst: fc.boolean(),
  ceilMode: fc.boolean(),
  countIncludePads: fc.boolean(),
});
type Pool = typeof pool extends fc.Arbitrary<infer Item> ? Item : never;

function graphOf(pools: readonly Pool[]) {
  const graph = new GraphFunction();
  for (const { axes, channels, width, isMax, isChannelsFirst, ceilMode, countIncludePads } of pools) {
    const sizes = [...axes.slice(0, -1).map(({ kernel, dilation }) => kernel * dilation + 1), width];
    const dims = isChannelsFirst ? [1, channels, ...sizes] : [1, ...sizes, channels];
    const given = graph.createInput('input', new TensorType('float32', dims));
    const window = {
      input: isChannelsFirst ? channelsLast(graph, given) : given,
      kernels: axes.map(({ kernel }) => kernel),
      strides: axes.map(({ stride }) => stride),
      dilation: axes.map(({ dilation }) => dilation),
      pads: [...axes.map(({ before }) => before), ...axes.map(({ after }) => after)],
      ceilMode,
    };
    const { result } = isMax ? graph.createWindowMax(window) : graph.createAvgPool({ ...window, countIncludePads });
    graph.createOutput('result', isChannelsFirst ? channelsFirst(graph, result) : result);
  }
  return graph;
}

function rearranged(graph: GraphFunction) {
  for (const pass of native.graphPasses) pass.run(graph, builtinPack);
  return generateInstructions(graph);
}

describeCpuBackends(({ backend, compareFunctions }) => {
  const stepsOf = (pools: Pool[]) =>
    compareFunctions(rearranged(graphOf(pools)), generateInstructions(graphOf(pools)), {
      runs: [{ n: 11 }, { n: 36 }],
    });

  test('pools keep their results in whichever form they run', async () => {
    await stepsOf(fc.sample(pool, { seed: 1, numRuns: backend === native ? 8 : 60, unbiased: true }));
  });

  test.each([
    [1, 1, 3],
    [5, 1, 3],
    [3, 3, 2],
    [4, 1, 1],
    [9, 9, 3],
  ])('a convolution of %i channels to %i, %i wide, keeps its results along the rows', async (channels, group, size) => {
    const build = () => {
      const graph = new GraphFunction();
      const input = channelsLast(graph, graph.createInput('input', new TensorType('float32', [2, channels, 5, 55])));
      const [filter, bias] = [[group, size, size, channels / group], [group]].map(
        (dims) => new Constant(randomTensor('float32', dims)),
      );
      const window = { kernels: [size, size], strides: [1, 2], pads: [1, 2, 0, 1], dilation: [2, 1] };
      const { result } = graph.createConvolution({ input, filter, bias, group, ...window });
      graph.createOutput('result', channelsFirst(graph, result));
      return graph;
    };
    const fn = rearranged(build());
    expect(fn.instructions.find((instruction) => instruction instanceof ConvolutionInst)?.layout).toBe('NCHW');
    await compareFunctions(fn, generateInstructions(build()));
  });

  test('a pool of wide images with their channels first moves no channels', async () => {
    const window = { kernel: 3, stride: 2, dilation: 1, before: 1, after: 1 };
    const flags = { isMax: true, isChannelsFirst: true, ceilMode: false, countIncludePads: true };
    const steps = await stepsOf([{ axes: [window, window], channels: 9, width: 53, ...flags }]);
    expect(steps.flat()).not.toContain('Transpose');
  });
});
