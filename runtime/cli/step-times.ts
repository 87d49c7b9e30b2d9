// Times the fused steps of a model, and the best rates that a step reaches on this machine.
import { compile } from '../api/compile.ts';
import type { Model, NamedTensors } from '../api/model.ts';
import type { ModelOptions } from '../api/options.ts';
import { randomTensor } from '../api/random-tensor.ts';
import type { StepProfile } from '../backends/backend.ts';
import { Constant, Tensor, type Value, type ValueLike } from '../core/index.ts';
import { GraphFunction } from '../graph/function.ts';

const LEAST_RUNS = 5;

/** Each step with its median time over runs that take about `milliseconds` in all. */
export function typicalSteps(model: Model, feeds: NamedTensors, milliseconds: number): StepProfile[] {
  const runs: StepProfile[][] = [];
  for (const end = performance.now() + milliseconds; runs.length < LEAST_RUNS || performance.now() < end; )
    runs.push(model.profile(feeds));
  // The first half warms the caches and V8.
  const warm = runs.slice(runs.length >> 1);
  return warm[0].map((step, position) => {
    const times = warm.map((steps) => steps[position].milliseconds).sort((a, b) => a - b);
    return { ...step, milliseconds: times[times.length >> 1] };
  });
}

export function perNanosecond(amount: number, { milliseconds }: StepProfile): number {
  return amount / (milliseconds * 1e6);
}

async function timeAlone(
  input: Tensor,
  build: (graph: GraphFunction, input: Value) => ValueLike,
  options: ModelOptions,
): Promise<StepProfile> {
  const graph = new GraphFunction();
  graph.createOutput('y', build(graph, graph.createInput('x', input.type)));
  using model = await compile(graph, options);
  return typicalSteps(model, { x: input }, 100)[0];
}

/** The rates of a matrix product that fits the caches, and of a pass over memory that does not. */
export async function measurePeak(options: ModelOptions): Promise<{ gflops: number; gigabytesPerSecond: number }> {
  const weights = new Constant(randomTensor('float32', [256, 256]));
  const product = await timeAlone(
    randomTensor('float32', [384, 256]),
    (graph, input) => graph.createFullyConnected({ input, weights }),
    options,
  );
  const stream = await timeAlone(
    Tensor.zeros('float32', [2 ** 23]),
    (graph, input) => graph.createNeg({ input }),
    options,
  );
  return { gflops: perNanosecond(product.flops, product), gigabytesPerSecond: perNanosecond(stream.bytes, stream) };
}
