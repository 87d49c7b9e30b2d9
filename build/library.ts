// Bundles the package's JavaScript.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { BUNDLE_RUNTIMES } from '../runtime/bundle/runtime-source.ts';
import { writeNotices } from './notices.ts';

const ENTRY_POINTS = {
  index: 'runtime/index.ts',
  core: 'runtime/core/index.ts',
  onnxruntime: 'runtime/api/onnxruntime.ts',
  bundle: 'runtime/bundle/index.ts',
  cli: 'runtime/cli/main.ts',
};

const COMMON = {
  bundle: true,
  splitting: true,
  format: 'esm',
  metafile: true,
  logLevel: 'error',
  // The ES module form of this package can be shaken down to its reader.
  alias: { 'flatbuffers/js/flexbuffers.js': 'flatbuffers/mjs/flexbuffers.js' },
} as const;

/** Changes whenever compiled models might. */
function sourceDigest(): string {
  const hash = createHash('sha256');
  for (const folder of ['runtime', 'generated']) {
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'));
    for (const name of names.sort()) hash.update(readFileSync(join(folder, name)));
  }
  return hash.digest('hex');
}

/** The package has no bundler, so the code that goes into ahead-of-time bundles is made now. */
const prebuiltRuntimes: Plugin = {
  name: 'prebuilt-runtimes',
  setup(plugin) {
    plugin.onLoad({ filter: /bundle[\\/]runtime-source\.ts$/ }, async () => {
      const [wasm, node] = await Promise.all([BUNDLE_RUNTIMES.wasm(), BUNDLE_RUNTIMES.node()]);
      return {
        contents: `export const BUNDLE_RUNTIMES = { wasm: async () => ${JSON.stringify(wasm)}, node: async () => ${JSON.stringify(node)} };`,
      };
    });
  },
};

const browserPlatform: Plugin = {
  name: 'browser-platform',
  setup(plugin) {
    plugin.onResolve({ filter: /\/platform\.ts$/ }, () => ({ path: resolve('runtime/api/platform.browser.ts') }));
  },
};

/** As a shared chunk, the op classes would have their thousand names listed twice more. */
const onTopOfLibrary: Plugin = {
  name: 'on-top-of-library',
  setup(plugin) {
    plugin.onResolve({ filter: /\/load-model\.ts$/ }, () => ({ path: './index.js', external: true }));
    plugin.onResolve({ filter: /\/core\/index\.ts$/ }, () => ({ path: './core.js', external: true }));
  },
};

/** It holds its dependencies, so that a page can also import it as it is. */
export async function buildBrowserLibrary(outdir: string): Promise<void> {
  const { index, core, onnxruntime } = ENTRY_POINTS;
  const options = { ...COMMON, outdir, platform: 'browser', target: 'es2022', minify: true } as const;
  const builds = await Promise.all([
    build({ ...options, entryPoints: { index, core }, plugins: [browserPlatform] }),
    build({ ...options, entryPoints: { onnxruntime }, plugins: [browserPlatform, onTopOfLibrary] }),
  ]);
  // A second minifier takes another thirtieth off the gzipped size.
  const { minifySync } = await import('vite');
  for (const path of builds.flatMap(({ metafile }) => Object.keys(metafile.outputs))) {
    const { code, errors } = minifySync(path, readFileSync(path, 'utf8'), {
      module: true,
      compress: { target: 'es2022' },
    });
    if (errors.length > 0) throw new Error(`${path}: ${errors[0].message}`);
    writeFileSync(path, code);
  }
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  writeNotices(outdir, inputs);
}

/** Returns the URL of the main entry. */
export async function buildLibrary(outdir: string): Promise<string> {
  rmSync(outdir, { recursive: true, force: true });
  const { metafile } = await build({
    ...COMMON,
    entryPoints: ENTRY_POINTS,
    outdir,
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    // Less text parses sooner. Names and short lines keep stack traces readable.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 120,
    // Development dependencies are bundled: the packages that every start loads, and those of which little is used.
    external: Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies),
    define: { OPSMITH_BUILD: JSON.stringify(sourceDigest()) },
    plugins: [prebuiltRuntimes],
  });
  writeNotices(outdir, Object.keys(metafile.inputs));
  writeFileSync(join(outdir, 'package.json'), JSON.stringify({ type: 'module' }));
  return pathToFileURL(resolve(outdir, 'index.js')).href;
}
