// `opsmith profile`: where a model's time goes, step by step, against what this machine can do.
import { Command } from 'commander';
import { loadModel } from '../api/load-model.ts';
import { replaceFile } from '../api/platform.ts';
import type { StepProfile } from '../backends/backend.ts';
import { OpsmithError } from '../core/index.ts';
import { loadOptionsOf, type ModelArguments, parseCount, withModelArguments } from './arguments.ts';
import { makeFeeds } from './feeds.ts';
import { measurePeak, perNanosecond, typicalSteps } from './step-times.ts';

interface ProfileArguments extends ModelArguments {
  readonly top: number;
  readonly trace?: string;
}

/** In the Trace Event format, which Chrome's and Perfetto's viewers open. */
function chromeTrace(steps: readonly StepProfile[]): string {
  let end = 0;
  const traceEvents = steps.map(({ name, milliseconds, ...args }) => {
    end += milliseconds;
    return {
      name,
      cat: args.ops[0],
      ph: 'X',
      pid: 1,
      tid: 1,
      ts: (end - milliseconds) * 1000,
      dur: milliseconds * 1000,
      args,
    };
  });
  return JSON.stringify({ traceEvents });
}

async function profile(path: string, options: ProfileArguments): Promise<void> {
  if (options.backend === 'interpreter') throw new OpsmithError('Only the native and wasm backends have a profile.');
  using model = await loadModel(path, loadOptionsOf(options));
  const steps = typicalSteps(model, await makeFeeds(model.inputs, options), 1000);
  const peak = await measurePeak({ backend: options.backend, threads: options.threads });
  if (options.trace !== undefined) await replaceFile(options.trace, chromeTrace(steps));
  if (options.json) {
    console.log(JSON.stringify({ backend: model.backend, peak, steps }));
    return;
  }
  const total = steps.reduce((sum, step) => sum + step.milliseconds, 0);
  const row = (cells: readonly string[], text: string): void =>
    console.log(`${cells.map((cell) => cell.padStart(9)).join('')}  ${text}`);
  row(['ms', 'share', 'GFLOP/s', 'of peak', 'GB/s', 'of peak'], 'step');
  for (const step of steps.toSorted((a, b) => b.milliseconds - a.milliseconds).slice(0, options.top)) {
    const [gflops, bandwidth] = [perNanosecond(step.flops, step), perNanosecond(step.bytes, step)];
    const percent = (part: number, whole: number): string => `${Math.round((100 * part) / whole)}%`;
    const cells = [
      step.milliseconds.toFixed(3),
      percent(step.milliseconds, total),
      gflops.toFixed(1),
      percent(gflops, peak.gflops),
      bandwidth.toFixed(1),
      percent(bandwidth, peak.gigabytesPerSecond),
    ];
    row(cells, `${step.name}: ${step.ops.join(' + ')}${step.compiled ? '' : ' (reference kernel)'}`);
  }
  console.log(`\n${steps.length} steps take ${total.toFixed(3)} ms on ${model.backend}.`);
  console.log(
    `Measured peak: ${peak.gflops.toFixed(0)} GFLOP/s, and ${peak.gigabytesPerSecond.toFixed(0)} GB/s from memory.`,
  );
}

export function profileCommand(): Command {
  return withModelArguments(new Command('profile'))
    .description("show the time, GFLOP/s and GB/s of a model's fused steps")
    .option('--top <count>', 'how many of the slowest steps to show', parseCount, 25)
    .option('--trace <file>', 'write a Chrome trace')
    .addHelpText('after', '\nExample:\n  opsmith profile minilm.onnx --dims sequence=128 --trace trace.json')
    .action(profile);
}
