// `opsmith compile`: writes an ahead-of-time bundle.
import { basename, extname } from 'node:path';
import { Command, Option } from 'commander';
import { importGraph } from '../api/load-model.ts';
import { targets } from '../backends/cpu/loop/index.ts';
import { BUNDLE_TARGETS, type BundleOptions, createBundle, writeBundle } from '../bundle/index.ts';
import type { Tensor } from '../core/index.ts';
import { constantOption, parseCount, parseSizes, type Sizes, withQuantization } from './arguments.ts';

interface CompileArguments extends Pick<BundleOptions, 'target' | 'cpu' | 'name' | 'threads' | 'quantization'> {
  readonly out: string;
  readonly dims?: Sizes;
  readonly constant?: Record<string, Tensor>;
  readonly json?: boolean;
}

async function compileBundle(path: string, { out, dims, constant, json, ...options }: CompileArguments): Promise<void> {
  const name = options.name ?? basename(path, extname(path)).replace(/[^\w.-]|^[.-]/g, '_');
  const files = await createBundle(await importGraph(path, { dims, constants: constant }), { ...options, name });
  writeBundle(files, out);
  const sizes = [...files].map(([file, contents]) => [file, Buffer.byteLength(contents)] as const);
  if (json) console.log(JSON.stringify({ folder: out, files: Object.fromEntries(sizes) }));
  else for (const [file, bytes] of sizes) console.log(`${(bytes / 1000).toFixed(1).padStart(10)} KB  ${out}/${file}`);
}

export function compileCommand(): Command {
  return withQuantization(new Command('compile'))
    .description('compile a model into files that run without opsmith')
    .argument('<model>', 'a model file')
    .addOption(
      new Option('--target <kind>', 'an ES module over WebAssembly or over native code, or C source')
        .choices(BUNDLE_TARGETS)
        .default('wasm'),
    )
    .addOption(
      new Option(
        '--cpu <name>',
        "the oldest processor to run on; by default wasm, this machine's for node, generic for c",
      ).choices(Object.keys(targets)),
    )
    .option('-o, --out <folder>', 'where the files go', '.')
    .option('--name <name>', "the stem of their names; by default the model's")
    .option('--threads <count>', 'by default 1, or for node one for each core, up to 8', parseCount)
    .option('--dims <sizes>', 'fix named sizes, as in batch=1; others stay symbolic', parseSizes)
    .addOption(constantOption())
    .option('--json', 'print the result as JSON')
    .addHelpText('after', '\nExample:\n  opsmith compile mobilenet.onnx --target wasm --out public/model')
    .action(compileBundle);
}
