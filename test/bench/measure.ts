// Runs one of our backends beside its peer: first for agreement, then for time.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { relativeError } from '../support/compare.ts';
import { browserPage } from './browser-page.ts';
import type { Case } from './cases.ts';
import { childProcess, type Engine, type Ours, PEER_OF, type PlainTensor, startEngine } from './engine.ts';

export interface Figures {
  readonly milliseconds: number;
  readonly firstResult: number;
  readonly peakMegabytes: number;
}

export interface Measurement {
  readonly model: string;
  readonly backend: Ours;
  readonly threads: number;
  /** The relative L2 error of the worst output. */
  readonly error: number;
  /** Absent where the outputs disagree, or nothing was timed. */
  readonly ours?: Figures;
  readonly peer?: Figures;
  /** Our first result and peak memory with nothing in the caches. */
  readonly cold?: Omit<Figures, 'milliseconds'>;
}

/** The engines take turns, so that a noisy moment falls on both. */
const ROUNDS = 5;
/** Long enough for the other engine's threads to stop spinning. */
const PAUSE_MILLISECONDS = 30;
/** V8 goes on optimising a large WebAssembly module for seconds. */
const WARM_UP_MILLISECONDS = { native: 100, wasm: 700, 'onnxruntime-node': 100, 'onnxruntime-web': 3000 };

function worstError(ours: Record<string, PlainTensor>, peer: Record<string, PlainTensor>) {
  const errors = Object.entries(peer).map(([name, { data, dims }]) =>
    String(ours[name]?.dims) === String(dims) ? relativeError(ours[name].data, data) : Infinity,
  );
  return Math.max(...errors);
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** Loads a model in a process that starts with empty caches, and leaves them warm. */
async function loadCold(model: Case, backend: Ours, threads: number, cacheHome: string) {
  const engine = startEngine(backend, childProcess(backend, cacheHome));
  try {
    await engine.start();
    const { firstResult } = await engine.load(model.path, threads, model.feeds());
    await engine.release();
    return { firstResult, peakMegabytes: (await engine.time(0)).peakMegabytes };
  } finally {
    // The next load is timed, so this process must be gone by then.
    await engine.stop();
  }
}

/** One of our backends and its peer, each in a process of its own. */
export class Contest {
  readonly #backend: Ours;
  readonly #threads: number;
  readonly #engines: ReturnType<typeof startEngine>[];
  readonly #cacheHome: string | undefined;
  #isWarm = false;

  /** With `loading`, our engine gets caches of its own, and each model is loaded cold first. */
  constructor(
    backend: Ours,
    threads: number,
    { loading: timesLoading, browser }: { loading?: boolean; browser?: boolean },
  ) {
    this.#cacheHome = timesLoading ? mkdtempSync(join(tmpdir(), 'opsmith-bench-')) : undefined;
    this.#backend = backend;
    this.#threads = threads;
    this.#engines = [backend, PEER_OF[backend]].map((engine) =>
      startEngine(engine, browser ? browserPage() : childProcess(engine, this.#cacheHome)),
    );
  }

  /** `seconds` is how long each engine is timed. With 0, only the outputs are compared. */
  async measure(model: Case, seconds: number): Promise<Measurement> {
    const [backend, threads, [ours, peer]] = [this.#backend, this.#threads, this.#engines];
    const feeds = model.feeds();
    // Neither is timed while the other is still starting.
    await Promise.all([ours.start(), peer.start()]);
    const cold = this.#cacheHome === undefined ? undefined : await loadCold(model, backend, threads, this.#cacheHome);
    const loaded = [await ours.load(model.path, threads, feeds), await peer.load(model.path, threads, feeds)];
    const result = { model: model.name, backend, threads, error: worstError(loaded[0].outputs, loaded[1].outputs) };
    if (seconds === 0 || !(result.error <= model.tolerance)) return result;

    const warmUp = (engine: Engine) =>
      this.#isWarm ? Math.min(seconds * 1000, WARM_UP_MILLISECONDS[engine]) : WARM_UP_MILLISECONDS[engine];
    await Promise.all([ours.time(warmUp(backend)), peer.time(warmUp(PEER_OF[backend]))]);
    this.#isWarm = true;
    const slices: Awaited<ReturnType<typeof ours.time>>[][] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [side, engine] of this.#engines.entries()) {
        if (threads > 1) await sleep(PAUSE_MILLISECONDS);
        slices[side].push(await engine.time((seconds * 1000) / ROUNDS));
      }
    }
    const [ourFigures, peerFigures] = slices.map((own, side) => ({
      milliseconds: median(own.flatMap(({ times }) => times)),
      firstResult: loaded[side].firstResult,
      peakMegabytes: own[ROUNDS - 1].peakMegabytes,
    }));
    return { ...result, ours: ourFigures, peer: peerFigures, cold };
  }

  [Symbol.dispose]() {
    for (const engine of this.#engines) engine.stop();
    if (this.#cacheHome !== undefined) rmSync(this.#cacheHome, { recursive: true });
  }
}
