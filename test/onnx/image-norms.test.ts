// Instance and group normalisations between convolutions, in the forms that exporters write.
import { expect, it } from 'vitest';
import { randomTensor } from '../../runtime/api/random-tensor.ts';
import { loadModel } from '../../runtime/index.ts';
import { relativeError } from '../support/compare.ts';
import { floats, int64s, type NodeSpec, onnxModel } from '../support/onnx.ts';

const asInstances: NodeSpec[] = [
  ['Reshape', 'image grouped', 'rows'],
  ['InstanceNormalization', 'rows ones groupBias', 'normalizedRows'],
  ['Shape', 'image', 'shape'],
  ['Reshape', 'normalizedRows shape', 'normalized'],
];

it.each<[string, number, NodeSpec[]]>([
  ['one group', 1, asInstances],
  ['three groups', 3, asInstances],
  ['a group for each channel', 12, [['InstanceNormalization', 'image ones groupBias', 'normalized']]],
  ['the op for groups', 3, [['GroupNormalization', 'image bias bias', 'normalized', { num_groups: 3 }]]],
])('the channels stay last through a normalisation with %s', async (_, groups, nodes) => {
  const bytes = onnxModel(
    {
      inputs: { x: 'float32[batch,12,50,47]' },
      initializers: {
        filter: randomTensor('float32', [12, 12, 1, 1]),
        bias: randomTensor('float32', [12], 2),
        grouped: int64s([0, groups, -1]),
        ones: floats(new Array(groups).fill(1)),
        groupBias: randomTensor('float32', [groups], 3),
      },
      nodes: [['Conv', 'x filter bias', 'image'], ...nodes, ['Conv', 'normalized filter', 'y']],
      outputs: ['y'],
    },
    21,
  );
  using plain = await loadModel(bytes, { backend: 'interpreter', optimize: false });
  using model = await loadModel(bytes, { backend: 'wasm', threads: 1 });
  const feeds = { x: randomTensor('float32', [2, 12, 50, 47], 4) };
  expect(relativeError(model.runSync(feeds).y.data, plain.runSync(feeds).y.data)).toBeLessThan(1e-5);
  expect(model.profile(feeds).filter(({ ops }) => ops.includes('Transpose'))).toHaveLength(2);
});
