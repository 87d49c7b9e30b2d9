// Calibrates a model on samples, and measures what quantising it costs.
import { OpsmithError, range, Tensor, TensorType, type Value } from '../core/index.ts';
import type { GraphFunction } from '../graph/function.ts';
import { OPTIMIZING_PASSES } from '../graph/optimize.ts';
import { Quantizer } from '../graph/quantization/apply-profile.ts';
import { fingerprintsOf } from '../graph/quantization/fingerprints.ts';
import { findLayers, keptInFloat } from '../graph/quantization/layers.ts';
import {
  type QuantizationProfile,
  type QuantizationSettings,
  resolveSettings,
  type TensorStatistics,
} from '../graph/quantization/profile.ts';
import { compile } from './compile.ts';
import { RelativeError, valuesOf } from './difference.ts';
import type { NamedTensors } from './model.ts';
import { type ModelOptions, mergePacks } from './options.ts';

export type Samples = Iterable<NamedTensors> | AsyncIterable<NamedTensors>;

export interface SampleOptions extends Pick<ModelOptions, 'backend' | 'threads' | 'packs'> {
  /** Called after each sample, with how many are done. */
  onProgress?(samples: number): void;
}

export interface CalibrateOptions extends SampleOptions, Partial<QuantizationSettings> {}

/** The length of the difference from the float values, over the length of those, across all samples. */
export interface QuantizationError {
  readonly name: string;
  readonly error: number;
}

export interface QuantizationReport {
  /** Worst first. Each layer is measured alone, on the float model's values, so that none is blamed for another. */
  readonly layers: readonly QuantizationError[];
  /** The whole quantised model's. */
  readonly outputs: readonly QuantizationError[];
}

const HISTOGRAM_BINS = 2048;
/** Keeps the inputs and outputs that are added for measuring apart from the model's own. */
const PROBE = '\0probe';

/** The graph as a profile sees it: the one that quantising starts from. */
function optimizedCopy(graph: GraphFunction, { packs }: SampleOptions): GraphFunction {
  const [copy, pack] = [graph.clone(), mergePacks(packs)];
  for (const pass of OPTIMIZING_PASSES) pass.run(copy, pack);
  return copy;
}

function modelOptions({ backend, threads, packs }: SampleOptions): ModelOptions {
  return { backend, threads, packs };
}

/** Returns how many samples there were. */
async function forEachSample(
  samples: Samples,
  { onProgress }: SampleOptions,
  run: (sample: NamedTensors) => Promise<void>,
): Promise<number> {
  let count = 0;
  for await (const sample of samples) {
    count++;
    await run(sample).catch((cause) => {
      throw cause instanceof OpsmithError ? new OpsmithError(`Sample ${count}: ${cause.message}`, { cause }) : cause;
    });
    onProgress?.(count);
  }
  if (count === 0) throw new OpsmithError('There are no samples. Give at least one set of inputs.');
  return count;
}

/** Runs the samples through the float model, and records the values that go into and come out of each layer. */
export async function calibrate(
  graph: GraphFunction,
  samples: Samples,
  options: CalibrateOptions = {},
): Promise<QuantizationProfile> {
  const settings = resolveSettings(options);
  const probed = optimizedCopy(graph, options);
  const layers = findLayers(probed);
  const fingerprints = fingerprintsOf(layers);
  // A misspelt name is reported before the samples run.
  keptInFloat(probed, settings.keepFloat);

  const state: Record<string, Tensor> = {};
  const addState = (size: number): Value => {
    const name = `${PROBE}${probes.size} ${size}`;
    state[name] = Tensor.zeros('float32', [size]);
    return probed.createInput(name, new TensorType('float32', [size]));
  };
  const probes = new Map<Value, { histogram: Value; computationInfo: Value }>();
  for (const input of new Set(layers.flatMap((layer) => [layer.input, layer.result]))) {
    const probe = { histogram: addState(HISTOGRAM_BINS), computationInfo: addState(2) };
    probes.set(input, probe);
    probed.createQuantizationProfile({ input, ...probe, profiledNodeName: input.name });
  }

  using model = await compile(probed, modelOptions(options));
  const count = await forEachSample(samples, options, async (sample) => {
    const results = await model.run({ ...sample, ...state });
    for (const name of Object.keys(state)) state[name] = results[name];
  });
  const statisticsOf = (value: Value): TensorStatistics => {
    const { histogram, computationInfo } = probes.get(value) as { histogram: Value; computationInfo: Value };
    const [min, max] = state[computationInfo.name].data as Float32Array;
    return { min, max, histogram: Array.from(state[histogram.name].data as Float32Array, Math.round) };
  };
  const entries = layers.map(({ node, input, result }, position) => ({
    name: node.name,
    fingerprint: fingerprints[position],
    input: statisticsOf(input),
    result: statisticsOf(result),
  }));
  return { settings, samples: count, layers: entries };
}

/** Compares the model as `profile` quantises it with the float model. */
export async function measureQuantization(
  graph: GraphFunction,
  profile: QuantizationProfile,
  samples: Samples,
  options: SampleOptions = {},
): Promise<QuantizationReport> {
  const probed = optimizedCopy(graph, options);
  const outputs = probed.outputs.map(({ name }) => ({ name, sum: new RelativeError() }));
  const quantizer = new Quantizer(probed, profile);
  const addSumOfSquares = (name: string, value: Value): string => {
    const batch = probed.createMul({ lhs: value, rhs: value });
    return probed.createOutput(name, probed.createBatchedReduceAdd({ batch, axes: range(value.dims.length) })).name;
  };
  const layers = quantizer.layers.map((layer, position) => {
    const { result } = probed.createSub({ lhs: quantizer.addQuantized(layer), rhs: layer.result });
    const probes = [result, layer.result].map((value, part) => addSumOfSquares(`${PROBE}${position} ${part}`, value));
    return { name: layer.profile.name, probes, sum: new RelativeError() };
  });

  using floatModel = await compile(probed, modelOptions(options));
  using quantizedModel = await compile(graph, { ...modelOptions(options), quantization: profile });
  await forEachSample(samples, options, async (sample) => {
    const [expected, actual] = [await floatModel.run(sample), await quantizedModel.run(sample)];
    for (const { probes, sum } of layers)
      sum.add(Number(expected[probes[0]].data[0]), Number(expected[probes[1]].data[0]));
    for (const { name, sum } of outputs) sum.compare(valuesOf(actual[name]), valuesOf(expected[name]));
  });
  const errorOf = ({ name, sum }: { name: string; sum: RelativeError }): QuantizationError => ({
    name,
    error: sum.value,
  });
  return { layers: layers.map(errorOf).sort((a, b) => b.error - a.error), outputs: outputs.map(errorOf) };
}
