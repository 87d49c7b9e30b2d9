// `opsmith bench`: times a model through the public API.
import { Command } from 'commander';
import { loadModel } from '../api/load-model.ts';
import { loadOptionsOf, type ModelArguments, parsePositive, withModelArguments } from './arguments.ts';
import { makeFeeds } from './feeds.ts';
import { withProgress } from './progress.ts';

interface BenchArguments extends ModelArguments {
  readonly seconds: number;
}

const ROUNDS = 10;
/** These rounds only warm the caches and V8. */
const WARM_UP_ROUNDS = 2;

async function bench(path: string, options: BenchArguments): Promise<void> {
  const loadStart = performance.now();
  using model = await loadModel(path, loadOptionsOf(options));
  const load = performance.now() - loadStart;
  const feeds = await makeFeeds(model.inputs, options);
  const timeRun = async (): Promise<number> => {
    const start = performance.now();
    await model.run(feeds);
    return performance.now() - start;
  };
  const firstRun = await timeRun();
  const times: number[] = [];
  await withProgress('Timing', ROUNDS, 'rounds', async ({ onProgress }) => {
    for (let round = 1; round <= ROUNDS; round++) {
      const end = performance.now() + (1000 * options.seconds) / ROUNDS;
      do times.push(await timeRun());
      while (performance.now() < end);
      if (round === WARM_UP_ROUNDS) times.length = 0;
      onProgress(round);
    }
  });
  times.sort((a, b) => a - b);
  const [fastest, median, slowTenth] = [0, 0.5, 0.9].map((share) => times[Math.floor(share * times.length)]);
  const { backend, threads } = model;
  const peakMegabytes = Math.round(process.resourceUsage().maxRSS / 1024);
  if (options.json) {
    console.log(
      JSON.stringify({
        backend,
        threads,
        runs: times.length,
        milliseconds: { load, firstRun, fastest, median, slowTenth },
        peakMegabytes,
      }),
    );
    return;
  }
  const shown = (milliseconds: number): string => `${Number(milliseconds.toPrecision(3))} ms`;
  console.log(
    `${backend} on ${threads} thread${threads > 1 ? 's' : ''}: ${shown(median)} a run (the median of ${times.length})`,
  );
  console.log(`The fastest took ${shown(fastest)}, and nine in ten took at most ${shown(slowTenth)}.`);
  console.log(
    `Loading took ${shown(load)}, the first run ${shown(firstRun)}, and memory peaked at ${peakMegabytes} MB.`,
  );
}

export function benchCommand(): Command {
  return withModelArguments(new Command('bench'))
    .description('time a model')
    .option('--seconds <seconds>', 'how long to keep running it', parsePositive, 3)
    .addHelpText('after', '\nExample:\n  opsmith bench minilm.onnx --dims sequence=128 --threads 1')
    .action(bench);
}
