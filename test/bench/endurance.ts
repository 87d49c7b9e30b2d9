// `npm run endurance -- SHARED`: what new shapes, many runs, many loads and very large graphs cost.
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { buildLibrary } from '../../build/library.ts';
import { onnxModel } from '../support/onnx.ts';
import { suiteCases } from './cases.ts';
import { CACHE } from './engine.ts';
import { median } from './measure.ts';

const command = new Command('endurance')
  .argument('<shared>', 'the shared folder')
  .option('--only <pattern>', 'only the checks whose names match this regular expression', '')
  .option('--backend <names...>', 'backends', ['native', 'wasm'])
  .parse();
const { GraphFunction, Tensor, TensorType, compile, loadModel } = await import(
  await buildLibrary(resolve(CACHE, 'dist'))
);

const modelCase = (name: string) => suiteCases(command.args[0], new RegExp(`^${name}$`), {})[0];
const feedsOf = (name: string) =>
  Object.fromEntries(
    Object.entries(modelCase(name).feeds()).map(([input, { kind, data, dims }]) => [
      input,
      new Tensor(kind, data, dims),
    ]),
  );
const int64s = (value: number, dims: number[]) =>
  new Tensor('int64', new BigInt64Array(dims[0] * dims[1]).fill(BigInt(value)), dims);

function timeOf(action: () => unknown) {
  const start = performance.now();
  action();
  return performance.now() - start;
}

/** Resident megabytes after each quarter of `count` actions. */
async function memoryOver(count: number, action: (position: number) => unknown) {
  const megabytes = [];
  for (let position = 0; position < count; position++) {
    await action(position);
    if ((position + 1) % (count / 4) !== 0) continue;
    for (const _ of [1, 2]) await sleep(20, globalThis.gc?.());
    megabytes.push(Math.round(process.memoryUsage.rss() / 2 ** 20));
  }
  return `${megabytes.join(', ')} MB after each quarter`;
}

const sentence = (batch: number, length: number) => ({
  input_ids: int64s(7, [batch, length]),
  attention_mask: int64s(1, [batch, length]),
  token_type_ids: int64s(0, [batch, length]),
});

const CHECKS: Record<string, (options: object) => Promise<string>> = {
  async generation(options) {
    using model = await loadModel(modelCase('llama_small').path, { ...options, cache: false });
    const names = model.inputs.map(({ name }) => name).filter((name) => name.startsWith('past'));
    let cache = names.map(() => Tensor.zeros('float32', [1, 2, 0, 64]));
    let token = 1;
    const milliseconds = timeOf(() => {
      for (let past = 0; past < 128; past++) {
        const feeds = {
          input_ids: int64s(token, [1, 1]),
          attention_mask: int64s(1, [1, past + 1]),
          position_ids: int64s(past, [1, 1]),
        };
        const outputs = model.runSync({ ...feeds, ...Object.fromEntries(names.map((name, at) => [name, cache[at]])) });
        cache = names.map((name) => outputs[name.replace('past_key_values', 'present')]);
        token = outputs.logits.data.indexOf(Math.max(...outputs.logits.data));
      }
    });
    return `128 tokens in ${milliseconds.toFixed(0)} ms, cache ${cache[0]}, ${model.compilations} compilation`;
  },

  async lengths(options) {
    using model = await loadModel(modelCase('minilm_l6').path, { ...options, cache: false });
    const extras = Array.from({ length: 40 }, (_, step) => {
      const feeds = sentence(1, step + 2);
      const [first, ...repeats] = [1, 2, 3, 4].map(() => timeOf(() => model.runSync(feeds)));
      return first - median(repeats);
    });
    return `a new length costs ${median(extras).toFixed(2)} ms more than a repeat (median), ${model.compilations} compilation`;
  },

  async shapes(options) {
    using model = await loadModel(modelCase('minilm_l6').path, { ...options, cache: false });
    // The 1,000 shapes with the fewest tokens, in a scattered order.
    const all = Array.from({ length: 200 * 200 }, (_, at) => [1 + Math.floor(at / 200), 1 + (at % 200)]).sort(
      (a, b) => a[0] * a[1] - b[0] * b[1],
    );
    const memory = await memoryOver(1000, (position) =>
      model.runSync(sentence(...(all[(position * 377) % 1000] as [number, number]))),
    );
    return `1,000 shapes: ${memory}, ${model.compilations} compilation`;
  },

  async variants(options) {
    const resize = onnxModel(
      {
        inputs: { x: 'float32[1,8]', scales: 'float32[2]' },
        nodes: [['Resize', ['x', '', 'scales'], 'y', { mode: 'linear' }]],
        outputs: ['y'],
      },
      19,
    );
    using model = await loadModel(resize, options);
    const x = Tensor.zeros('float32', [1, 8]);
    const memory = await memoryOver(1000, (position) =>
      model.run({ x, scales: new Tensor('float32', [1, 1 + position / 500]) }),
    );
    return `1,000 scales of a Resize: ${memory}, ${model.compilations} compilations`;
  },

  async runs(options) {
    using model = await loadModel(modelCase('mlp').path, options);
    const feeds = feedsOf('mlp');
    return `100,000 runs: ${await memoryOver(100_000, () => model.run(feeds))}`;
  },

  async loads(options) {
    const [{ path }, feeds] = [modelCase('squeezenet1_1'), feedsOf('squeezenet1_1')];
    const cycle = async () => {
      using model = await loadModel(path, options);
      await model.run(feeds);
    };
    return `200 cycles of load, run and dispose: ${await memoryOver(200, cycle)}`;
  },

  async responsiveness(options) {
    using model = await loadModel(modelCase('resnet50').path, options);
    const feeds = feedsOf('resnet50');
    await model.run(feeds);
    let [last, latest] = [performance.now(), 0];
    const timer = setInterval(() => {
      latest = Math.max(latest, performance.now() - last - 5);
      last = performance.now();
    }, 5);
    for (const end = performance.now() + 3000; performance.now() < end; ) await model.run(feeds);
    clearInterval(timer);
    return `beside resnet50, a 5 ms timer is at most ${latest.toFixed(1)} ms late`;
  },

  async chains(options) {
    const seconds = [];
    // The first warms V8 up. Most of each chain is long runs of ops that all fuse.
    for (const length of [500, 5000, 50_000]) {
      const start = performance.now();
      const graph = new GraphFunction();
      const x = graph.createInput('x', new TensorType('float32', ['batch', 16]));
      const links = [
        (input) => graph.createAdd({ lhs: input, rhs: x }),
        (input) => graph.createTanh({ input }),
        (input) => graph.createMul({ lhs: input, rhs: x }),
        (input) => graph.createSoftMax({ input }),
      ];
      let value = x;
      for (let link = 0; link < length; link++) value = links[link % (link % 1000 < 900 ? 3 : 4)](value);
      graph.createOutput('y', value);
      (await compile(graph, options)).dispose();
      seconds.push((performance.now() - start) / 1000);
    }
    return `a chain of 5,000 nodes compiles in ${seconds[1].toFixed(1)} s, and one of 50,000 in ${seconds[2].toFixed(1)} s`;
  },
};

for (const [name, check] of Object.entries(CHECKS).filter(([name]) => new RegExp(command.opts().only).test(name))) {
  for (const backend of command.opts().backend) console.log(`${name} on ${backend}: ${await check({ backend })}`);
}
