// Each format that opsmith reads: good files to start from, and what reading one means.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { ModelProtoSchema, TensorProtoSchema } from 'onnx-buf';
import { DefinitionError } from '../../generator/diagnostics.ts';
import { addExample } from '../../runtime/api/examples.ts';
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import * as opsmith from '../../runtime/index.ts';
import { opCases } from '../bench/op-cases.ts';
import type { Dice } from '../fuzz/dice.ts';
import { load as loadDefs } from '../generator/support.ts';
import { addInstructionExample, ops } from '../ops/definitions.ts';
import { OPERATOR_MODELS } from '../tflite/operators.ts';
import { writeModel } from '../tflite/writer.ts';
import { batchFor, smallNetwork } from '../training/small-network.ts';
import { mutateBytes, mutateFields, mutateText } from './mutators.ts';

export type Format = (dice: Dice) => Promise<unknown>;

/** Larger inputs are only loaded. Running them would be slow for good reason. */
const MOST_RUN_ELEMENTS = 20_000;

export function isClearError(error: unknown) {
  return (
    error instanceof opsmith.OpsmithError ||
    error instanceof DefinitionError ||
    (error as Error)?.name === 'TimeoutError'
  );
}

async function runOnce(loading: Promise<opsmith.Model>) {
  using model = await loading;
  const inputs = model.inputs.map(({ dims = [], ...input }) => ({
    ...input,
    dims: dims.map((size) => (typeof size === 'number' ? size : 2)),
  }));
  if (inputs.some(({ dims }) => dims.reduce((count, size) => count * Math.max(size, 1), 1) > MOST_RUN_ELEMENTS)) return;
  const feeds = inputs.map(({ name, element = 'float32', dims }) => [name, randomTensor(element, dims)]);
  await model.run(Object.fromEntries(feeds), { signal: AbortSignal.timeout(200) });
}

const optionsFor = (dice: Dice) => ({ backend: dice.pick(['wasm', 'interpreter'] as const), threads: 1 });

/** A conformance case with its small inputs built in, so that changing shapes, axes and scales reaches the importer. */
function withConstants(folder: string) {
  const model = fromBinary(ModelProtoSchema, readFileSync(join(folder, 'model.onnx')));
  model.graph.input = model.graph.input.filter(({ name }, position) => {
    const tensor = fromBinary(TensorProtoSchema, readFileSync(join(folder, `test_data_set_0/input_${position}.pb`)));
    const isSmall = position > 0 && tensor.rawData.length <= 64;
    if (isSmall) model.graph.initializer.push({ ...tensor, name });
    return !isSmall;
  });
  return toBinary(ModelProtoSchema, model);
}

function filesIn(shared: string | undefined, folder: string, pattern: RegExp) {
  const path = join(shared ?? '', folder);
  return shared && existsSync(path)
    ? readdirSync(path)
        .filter((name) => pattern.test(name))
        .map((name) => join(path, name))
    : [];
}

function onnx(shared?: string): Format {
  const own = opCases(/^(?!conv-|matrix|lstm|gru).*small$/).map(
    ({ path }) =>
      () =>
        readFileSync(path),
  );
  const seeds = [
    ...own,
    ...filesIn(shared, 'onnx-tests/core', /^(?!.*expanded)/).map((folder) => () => withConstants(folder)),
  ];
  return async (dice) => {
    const bytes = dice.pick(seeds)();
    if (dice.below(5) === 0) return runOnce(opsmith.loadModel(mutateBytes(bytes, dice), optionsFor(dice)));
    const model = fromBinary(ModelProtoSchema, bytes);
    mutateFields(dice.below(8) === 0 ? model : model.graph, dice);
    return runOnce(opsmith.loadModel(toBinary(ModelProtoSchema, model), optionsFor(dice)));
  };
}

function tflite(shared?: string): Format {
  const own = Object.values(OPERATOR_MODELS).flatMap(({ operators }) =>
    operators.map((operator) => writeModel([operator])),
  );
  const seeds = [...own, ...filesIn(shared, 'tflite-tests', /\.tflite$/).map((path) => readFileSync(path))].filter(
    ({ length }) => length < 20_000,
  );
  return (dice) => runOnce(opsmith.loadModel(mutateBytes(dice.pick(seeds), dice), optionsFor(dice)));
}

function text(): Format {
  const withExamples = ops.filter((op) => op.examples.length > 0);
  return async (dice) => {
    const op = dice.pick(withExamples);
    if (op.nodeClass && (!op.instructionClass || dice.below(2) === 0)) {
      const graph = new opsmith.GraphFunction();
      addExample(graph, op.nodeClass as never, dice.pick(op.examples));
      return runOnce(
        opsmith.compile(opsmith.parseGraph(mutateText(opsmith.printGraph(graph), dice)), optionsFor(dice)),
      );
    }
    const builder = new opsmith.IRBuilder();
    addInstructionExample(builder, op, dice.pick(op.examples), '');
    return runOnce(
      opsmith.compile(
        opsmith.parseInstructions(mutateText(opsmith.printInstructions(builder.finish()), dice)),
        optionsFor(dice),
      ),
    );
  };
}

function defs(): Format {
  const seeds = ['arithmetic', 'fill', 'matmul', 'reductions', 'shape'].map((name) =>
    readFileSync(`defs/ops/${name}.yaml`, 'utf8'),
  );
  return async (dice) => loadDefs(mutateText(dice.pick(seeds), dice));
}

async function profile(): Promise<Format> {
  const graph = await opsmith.importGraph(opCases(/^matmul\.small$/)[0].path);
  const seed = await opsmith.formatProfile(
    await opsmith.calibrate(graph, [{ x0: randomTensor('float32', [64, 64]) }], { backend: 'wasm', threads: 1 }),
  );
  // A whole histogram is one word here, so that most changes fall on the rest.
  const compact = seed.replace(/histogram:[\d\s]+\n/g, 'histogram: 1 0 2\n');
  return async (dice) => {
    const quantization = await opsmith.parseProfile(mutateText(dice.below(4) === 0 ? seed : compact, dice));
    (await opsmith.compile(graph, { backend: 'interpreter', quantization })).dispose();
  };
}

async function checkpoint(): Promise<Format> {
  const trainer = await opsmith.createTrainer(smallNetwork(), {
    loss: 'loss',
    optimizer: opsmith.adam(),
    backend: 'wasm',
    threads: 1,
  });
  trainer.step(batchFor(0));
  const seed = Buffer.from(await trainer.checkpoint());
  const headerEnd = 8 + seed.readUInt32LE();
  return (dice) => {
    if (dice.below(3) === 0) return trainer.restore(mutateBytes(seed, dice));
    const header = Buffer.from(mutateText(seed.toString('utf8', 8, headerEnd), dice));
    return trainer.restore(
      Buffer.concat([
        new Uint8Array(BigUint64Array.of(BigInt(header.length)).buffer),
        header,
        seed.subarray(headerEnd),
      ]),
    );
  };
}

/** With the shared folder, its conformance cases are seeds too. */
export const FORMATS: Record<string, (shared?: string) => Format | Promise<Format>> = {
  onnx,
  tflite,
  text,
  defs,
  profile,
  checkpoint,
};
