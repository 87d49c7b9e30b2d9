// Pad folding, transposes that sink through index ops, and the CPU backend's own ops.
import { expect, it } from 'vitest';
import { Compiler } from '../../runtime/api/compiler.ts';
import { resolveOptions } from '../../runtime/api/options.ts';
import { Constant, compile, GraphFunction, Tensor, TensorType, type Value } from '../../runtime/index.ts';
import { isExecuted } from '../../runtime/ir/buffers.ts';
import { describeBackends } from '../support/backends.ts';
import { difference } from '../support/compare.ts';

type Build = (graph: GraphFunction, input: Value) => Parameters<GraphFunction['createOutput']>[1];

function wave(dims: number[]) {
  const values = Array.from({ length: dims.reduce((a, b) => a * b) }, (_, position) => Math.sin(position * position));
  return new Tensor('float32', values, dims);
}

describeBackends('graph passes', (backend) => {
  /** The instructions that are left, once the results have been held against those of the graph as written. */
  async function optimize(dims: number[], build: Build) {
    const graph = new GraphFunction();
    graph.createOutput('y', build(graph, graph.createInput('x', new TensorType('float32', dims))));
    using plain = await compile(graph, { backend: 'interpreter', optimize: false });
    using model = await compile(graph, { backend, threads: 1 });
    const feeds = { x: wave(dims) };
    expect(difference(model.runSync(feeds).y, plain.runSync(feeds).y)).toBeUndefined();
    const { instructions } = new Compiler(resolveOptions({ backend })).finalInstructions(graph.clone());
    return instructions.filter(isExecuted).map(({ kind }) => kind);
  }
  const spatial = [0, 0, 1, 2, 0, 0, 0, 1];
  const convolve =
    (pad: object): Build =>
    (graph, input) =>
      graph.createConvolution({
        input: graph.createPad({ input, pads: spatial, ...pad }),
        filter: new Constant(wave([3, 8, 2, 2])),
        kernels: [2, 2],
        pads: [1, 0, 0, 0],
        layout: 'NCHW',
      });
  const average =
    (pool: object): Build =>
    (graph, input) =>
      graph.createAvgPool({
        input: graph.createPad({ input, pads: spatial }),
        kernels: [2, 2],
        layout: 'NCHW',
        ...pool,
      });

  it.each([
    ['zeros into a convolution', convolve({}), true],
    ['ones', convolve({ value: 1 }), false],
    ['a reflection', convolve({ mode: 'reflect' }), false],
    ['a crop', convolve({ pads: [0, 0, -1, 2, 0, 0, 0, 1] }), false],
    ['a longer batch', convolve({ pads: [1, 0, 1, 2, 0, 0, 0, 1] }), false],
    ['zeros into a pool with no padding', average({ countIncludePads: false }), true],
    ['zeros into a pool that leaves its padding out', average({ countIncludePads: false, pads: [1, 1, 1, 1] }), false],
    ['zeros into a pool in ceil mode', average({ ceilMode: true, strides: [2, 2] }), false],
  ])('folding %s', async (_, build, isFolded) => {
    expect((await optimize([1, 8, 4, 4], build)).includes('Pad')).toBe(!isFolded);
  });

  it('sinks a transpose through index ops until it cancels', async () => {
    const kinds = await optimize([2, 3, 4, 5], (graph, x) => {
      const first = graph.createTranspose({ input: x, shuffle: [0, 3, 1, 2] });
      const normalized = graph.createLocalResponseNormalization({ input: first, channelIdx: 1, alpha: 1 });
      const larger = graph.createResizeNearest({
        input: graph.createFlip({ input: normalized, axis: 2 }),
        scale: [1, 1, 2, 1],
      });
      return graph.createArgMax({
        input: graph.createResizeBilinear({ input: larger, scale: [1, 1, 1, 1.5] }),
        axis: 1,
      });
    });
    expect(kinds).toEqual(['LocalResponseNormalization', 'Flip', 'ResizeNearest', 'ResizeBilinear', 'ArgMax']);
  });

  it('transposes before an enlargement, where the tensor is small', async () => {
    const kinds = await optimize([1, 3, 4, 5], (graph, input) => {
      const larger = graph.createResize({ input, sizes: [1, 12, 14, 5], interpolation: 'linear' });
      return graph.createTranspose({ input: larger, shuffle: [0, 3, 1, 2] });
    });
    expect(kinds).toEqual(['Transpose', 'Resize', 'Resize']);
  });

  it.each([
    [16, 1],
    [48, 2],
    [72, 1],
  ])("gives %i filters in %i groups the CPU's own ops only there", async (filters, group) => {
    const kinds = await optimize([2, 7, 6, 4], (graph, input) => {
      const [filter, bias] = [[filters, 3, 2, 4 / group], [filters]].map((dims) => new Constant(wave(dims)));
      const lhs = graph.createConvolution({
        input,
        filter,
        bias,
        group,
        kernels: [3, 2],
        strides: [2, 1],
        pads: [1, 0, 0, 1],
      });
      return graph.createMax({ lhs, rhs: new Constant(new Tensor('float32', [0.25], [])) });
    });
    expect(kinds).toEqual(backend === 'interpreter' ? ['Convolution', 'ElementMax'] : ['CPUConvDKKC8', 'CPUMaxSplat']);
  });
});
