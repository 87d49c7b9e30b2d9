#!/usr/bin/env node
// The `opsmith` command.
import { Command } from 'commander';
import { genCommand } from '../../generator/command.ts';
import { OpsmithError } from '../core/index.ts';
import { benchCommand } from './bench.ts';
import { compareCommand } from './compare.ts';
import { compileCommand } from './compile.ts';
import { inspectCommand } from './inspect.ts';
import { profileCommand } from './profile.ts';
import { quantizeCommand } from './quantize.ts';
import { runCommand } from './run.ts';

const program = new Command('opsmith').description('Compiles and runs neural networks on the CPU.');
program.addCommand(runCommand());
program.addCommand(benchCommand());
program.addCommand(profileCommand());
program.addCommand(inspectCommand());
program.addCommand(compareCommand());
program.addCommand(quantizeCommand());
program.addCommand(compileCommand());
program.addCommand(genCommand());

// A reader such as `head` may leave before all has been printed.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof OpsmithError)) throw error;
  console.error(`opsmith: ${error.message}`);
  process.exitCode = 1;
}
