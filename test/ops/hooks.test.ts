// The ops that call back into the application.
import { expect, it, vi } from 'vitest';
import { compile, GraphFunction, IRBuilder, Tensor, TensorType } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { numbers } from './compile-op.ts';

const PAIR = new TensorType('float32', [2]);
const x = new Tensor('float32', [1, -2]);

function callingGraph(functionName: string) {
  const graph = new GraphFunction();
  const inputs = [graph.createRelu({ input: graph.createInput('x', PAIR) })];
  const call = graph.createExternalFunctionCall({ name: 'call', inputs, functionName, functionImpl: 'v2', ty: PAIR });
  graph.createOutput('y', graph.createNeg({ input: call }));
  return graph;
}

describeBackends('hooks', (backend) => {
  it('calls a registered function between compiled steps', async () => {
    const reverse = vi.fn(
      ([input]: Tensor[]) =>
        new Tensor(
          'float32',
          numbers(input)
            .map((value) => value + 3)
            .reverse(),
        ),
    );
    using model = await compile(callingGraph('reverse'), { backend, functions: { reverse } });
    expect(numbers(model.runSync({ x }).y)).toEqual([-3, -4]);
    expect(reverse).toHaveBeenCalledWith(expect.anything(), { functionImpl: 'v2', functionKind: '', dims: [2] });
  });

  it('refuses a function that is not registered, or that returns the wrong type', async () => {
    const functions = { short: () => new Tensor('float32', [1]) };
    using missing = await compile(callingGraph('constructor'), { backend, functions });
    expect(() => missing.runSync({ x })).toThrow('ExternalFunctionCall "call": no function is named "constructor"');
    using wrong = await compile(callingGraph('short'), { backend, functions });
    expect(() => wrong.runSync({ x })).toThrow('returned float32[1], but must return a Tensor of float32[2]');
  });

  it('writes a time to one element for each trace event', async () => {
    const graph = new GraphFunction();
    graph.createTraceEvent({ data: graph.createInput('times', new TensorType('int64', [2])), index: 1 });
    using model = await compile(graph, { backend });
    const clock = vi.spyOn(performance, 'now').mockReturnValue(12.5);
    const { times } = model.runSync({ times: new Tensor('int64', [7, 7]) });
    clock.mockRestore();
    expect(numbers(times)).toEqual([7, 12500]);
  });

  it('shows the tensors around an instruction', async () => {
    const builder = new IRBuilder();
    const [src, dest] = [builder.createWeightVar('x', PAIR, 'input'), builder.createActivation('positive', PAIR)];
    const operandsInfo = builder.createWeightVar('sizes', new TensorType('int64', [2]), 'output');
    const { name } = builder.createReluInst({ name: 'relu', dest, src });
    builder.createInstrumentInst({
      operandsInfo,
      watched: [dest, src],
      instrRef: name,
      id: 3,
      instrumentKind: 'after',
    });
    builder.createDebugPrintInst({ name: 'shown', src: dest, fileName: 'dump.txt' });
    const fn = builder.finish();
    const [onDebugPrint, onInstrument] = [vi.fn(), vi.fn()];
    using model = await compile(fn, { backend, onDebugPrint, onInstrument });
    expect(numbers(model.runSync({ x }).sizes)).toEqual([8, 8]);
    const tensor = new Tensor('float32', [1, 0]);
    expect(onInstrument.mock.calls).toEqual([[{ instruction: 'relu', id: 3, kind: 'after', operands: [tensor, x] }]]);
    expect(onDebugPrint.mock.calls).toEqual([[{ name: 'shown', tensor, format: 'console', fileName: 'dump.txt' }]]);

    using plain = await compile(fn, { backend });
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    plain.runSync({ x });
    expect(log.mock.calls).toEqual([['shown: float32[2] 1 0']]);
    log.mockRestore();
  });
});
