// Starts an engine in a child process and talks to it.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { build } from 'esbuild';
import { buildLibrary } from '../../build/library.ts';
import type { TensorData } from '../../runtime/core/index.ts';

/** Each of our backends, and the engine that it is held against. */
export const PEER_OF = { native: 'onnxruntime-node', wasm: 'onnxruntime-web' } as const;
export type Ours = keyof typeof PEER_OF;
export type Engine = Ours | (typeof PEER_OF)[Ours];

export interface PlainTensor {
  readonly kind: string;
  readonly data: TensorData;
  readonly dims: readonly number[];
}

export type Request =
  | { type: 'start'; engine: Engine }
  | { type: 'load'; engine: Engine; path: string; threads: number; feeds: Record<string, PlainTensor> }
  | { type: 'time'; milliseconds: number }
  | { type: 'release' };

export const CACHE = 'node_modules/.cache/opsmith-bench';

/** The worker runs the package as it is built, so that no TypeScript loader adds to its time or memory. */
export async function buildWorker() {
  const library = await buildLibrary(`${CACHE}/dist`);
  const options = { bundle: true, format: 'esm', platform: 'node', logLevel: 'error' } as const;
  await build({
    ...options,
    entryPoints: ['test/bench/worker.ts'],
    outfile: `${CACHE}/worker.mjs`,
    external: [library],
    define: { LIBRARY: JSON.stringify(library) },
  });
}

/** Where an engine runs. */
export interface Channel {
  ask<Reply>(request: Request): Promise<Reply>;
  stop(): unknown;
}

export function childProcess(engine: Engine, cacheHome?: string): Channel {
  const env = cacheHome === undefined ? process.env : { ...process.env, XDG_CACHE_HOME: cacheHome };
  const child = fork(`${CACHE}/worker.mjs`, { serialization: 'advanced', execArgv: [], env });
  const ask = <Reply>(request: Request) =>
    new Promise<Reply>((resolve, reject) => {
      const onExit = (code, signal) => reject(new Error(`${engine} ended with ${signal ?? code}.`));
      child.once('exit', onExit).once('message', (reply: Reply & { error?: string }) => {
        child.off('exit', onExit);
        if (reply.error) reject(new Error(`${engine}: ${reply.error}`));
        else resolve(reply);
      });
      child.send(request);
    });
  const exited = once(child, 'exit');
  const stop = () => {
    child.kill();
    return exited;
  };
  return { ask, stop };
}

export function startEngine(engine: Engine, { ask, stop }: Channel) {
  return {
    start: () => ask({ type: 'start', engine }),
    load: (path: string, threads: number, feeds: Record<string, PlainTensor>) =>
      ask<{ firstResult: number; outputs: Record<string, PlainTensor> }>({
        type: 'load',
        engine,
        path,
        threads,
        feeds,
      }),
    time: (milliseconds: number) => ask<{ times: number[]; peakMegabytes: number }>({ type: 'time', milliseconds }),
    release: () => ask({ type: 'release' }),
    stop,
  };
}
