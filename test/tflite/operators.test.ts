// The models of operators.ts, against what LiteRT gave for them.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { loadModel, Tensor } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { difference } from '../support/compare.ts';
import { OPERATOR_MODELS, seededFeeds } from './operators.ts';
import { writeModel } from './writer.ts';

const recorded = JSON.parse(readFileSync(new URL('recorded.json', import.meta.url), 'utf8'));

describeBackends('TFLite operators', (backend) => {
  it.each(Object.entries(OPERATOR_MODELS))('%s agree with LiteRT', async (_, { operators, tolerance }) => {
    using model = await loadModel(writeModel(operators), { backend, threads: 1 });
    const feeds = seededFeeds(model);
    for (const [name, actual] of Object.entries(model.runSync(feeds))) {
      const { kind, dims, values } = recorded[name];
      expect.soft(difference(actual, new Tensor(kind, values, dims), tolerance), name).toBeUndefined();
    }
    expect(model.profile(feeds).filter((step) => !step.compiled)).toEqual([]);
  });
});

it('runs every layer of a quantised model on an integer kernel', async () => {
  using model = await loadModel(writeModel(OPERATOR_MODELS.quantized.operators), { backend: 'wasm', threads: 1 });
  const layers = model
    .profile(seededFeeds(model))
    .filter(({ name }) => /^(DEPTHWISE_)?CONV_2D|^FULLY_CONNECTED/.test(name));
  expect(layers.map(({ ops }) => ops[0].startsWith('Integer'))).toEqual(new Array(6).fill(true));
});
