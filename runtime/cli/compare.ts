// `opsmith compare`: the first layer where a backend departs from the interpreter.
import { Command } from 'commander';
import { findDeparture, mostRuns } from '../api/departure.ts';
import { importGraph } from '../api/load-model.ts';
import { tensorInfo } from '../api/model.ts';
import { loadOptionsOf, type ModelArguments, parsePositive, withModelArguments } from './arguments.ts';
import { makeFeeds } from './feeds.ts';
import { withProgress } from './progress.ts';

interface CompareArguments extends ModelArguments {
  readonly tolerance: number;
}

/** Tells a departure from a mistake in the command, which gives 1. */
const DEPARTURE_EXIT_CODE = 2;

async function compare(path: string, options: CompareArguments): Promise<void> {
  const { constants, ...modelOptions } = loadOptionsOf(options);
  const { dims, tolerance } = options;
  const graph = await importGraph(path, { dims, constants });
  const feeds = await makeFeeds(graph.inputs.map(tensorInfo), options);
  const { error, departure } = await withProgress('Comparing', mostRuns(graph), 'runs at most', (progress) =>
    findDeparture(graph, feeds, { ...modelOptions, ...progress, tolerance }),
  );
  if (departure) process.exitCode = DEPARTURE_EXIT_CODE;
  if (options.json) {
    console.log(JSON.stringify({ error, departure }));
    return;
  }
  console.log(
    `The outputs ${departure ? 'depart from' : 'agree with'} the interpreter's: the relative error is ${error.toExponential(1)}.`,
  );
  if (departure)
    console.log(
      `It first passes ${tolerance} at ${departure.node}, ${departure.type}, where it is ${departure.error.toExponential(1)}.`,
    );
}

export function compareCommand(): Command {
  return withModelArguments(new Command('compare'))
    .description('find the first layer where a backend departs from the interpreter; exits with 2 if one does')
    .option('--tolerance <error>', 'the relative L2 error that counts as a departure', parsePositive, 1e-4)
    .addHelpText('after', '\nExample:\n  opsmith compare model.onnx --backend wasm --input cat.png')
    .action(compare);
}
