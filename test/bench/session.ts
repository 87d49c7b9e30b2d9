// One engine running one model, in a process or a page of its own. It is asked for slices of timed runs.
import type { Engine, PlainTensor, Request } from './engine.ts';

type Importer = (engine: Engine) => ReturnType<NodeJS.Require>;
type Feeds = Record<string, PlainTensor>;

let library: Awaited<ReturnType<Importer>>;
let loaded: Loaded | undefined;

interface Loaded {
  run(): Promise<Record<string, Omit<PlainTensor, 'kind'>>>;
  release(): unknown;
}

export function isOurs(engine: Engine) {
  return engine === 'native' || engine === 'wasm';
}

async function load(engine: Engine, path: string, threads: number, feeds: Feeds): Promise<Loaded> {
  const tensors = Object.fromEntries(
    Object.entries(feeds).map(([name, { kind, data, dims }]) => [name, new library.Tensor(kind, data, dims)]),
  );
  if (isOurs(engine)) {
    const model = await library.loadModel(path, { backend: engine, threads });
    return { run: () => model.run(tensors), release: () => model.dispose() };
  }
  library.env.wasm.numThreads = threads;
  const session = await library.InferenceSession.create(path, { intraOpNumThreads: threads, logSeverityLevel: 3 });
  return { run: () => session.run(tensors), release: () => session.release() };
}

async function release() {
  await loaded?.release();
  loaded = undefined;
}

export async function answer(request: Request, importLibrary: Importer) {
  if (request.type === 'start') {
    library = await importLibrary(request.engine);
    return {};
  }
  if (request.type === 'release') {
    await release();
    return {};
  }
  if (request.type === 'load') {
    await release();
    const start = performance.now();
    loaded = await load(request.engine, request.path, request.threads, request.feeds);
    const outputs = await loaded.run();
    const firstResult = performance.now() - start;
    return {
      firstResult,
      outputs: Object.fromEntries(Object.entries(outputs).map(([name, { data, dims }]) => [name, { data, dims }])),
    };
  }
  const times = [];
  for (const end = performance.now() + request.milliseconds; performance.now() < end; ) {
    const start = performance.now();
    await loaded?.run();
    times.push(performance.now() - start);
  }
  return { times, peakMegabytes: (globalThis.process?.resourceUsage().maxRSS ?? 0) / 1024 };
}
