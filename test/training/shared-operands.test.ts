// Gradient ops whose operands are one and the same tensor.
import { expect, it } from 'vitest';
import { compile, GraphFunction, Tensor, TensorType } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';

describeBackends('a tensor that is convolved with itself', (backend) => {
  it('gets one factor of the product rule as the input, and the other as the filter', async () => {
    const graph = new GraphFunction();
    const x = graph.createInput('x', new TensorType('float32', [1, 1, 2, 1]));
    const resultGrad = graph.createSplat({ ty: new TensorType('float32', [1, 1, 1, 1]), value: 10 });
    const adjoint = graph.createConvolutionAdjoint({ input: x, filter: x, resultGrad, kernels: [1, 2] });
    graph.createOutput('ofInput', adjoint.inputGrad);
    graph.createOutput('ofFilter', adjoint.filterGrad);
    using model = await compile(graph, { backend, threads: 1 });
    const { ofInput, ofFilter } = model.runSync({ x: new Tensor('float32', [1, 2], [1, 1, 2, 1]) });
    expect(ofInput.toArray()).toEqual([10, 20]);
    expect(ofFilter.toArray()).toEqual([10, 20]);
  });
});
