// Loads a WebAssembly bundle: in a page, a worker, an edge host or Node.js.
import { WasmEngine } from '../../backends/cpu/host/wasm/wasm-engine.ts';
import { OpsmithError } from '../../core/index.ts';
import { fromStoredJson } from '../../stored-json.ts';
import { BundledModel, type Manifest, type ReadWeights } from './bundled-model.ts';
import { readerOfBytes, withWeightFile } from './weights.ts';

type Source = string | URL | Response | ArrayBuffer | Uint8Array;

export interface WasmLoadOptions {
  readonly wasm: Source | WebAssembly.Module;
  readonly weights: Source;
  readonly threads?: number;
}

function isFile(source: Source): boolean {
  const hasFiles = globalThis.process?.getBuiltinModule?.('node:fs') !== undefined;
  return (
    hasFiles && (typeof source === 'string' || source instanceof URL) && !/^(https?|blob|data):/.test(String(source))
  );
}

async function bytesOf(source: Source): Promise<Uint8Array<ArrayBuffer>> {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (source instanceof Uint8Array) return source as Uint8Array<ArrayBuffer>;
  if (isFile(source)) return process.getBuiltinModule('node:fs').readFileSync(source as string | URL);
  const response = source instanceof Response ? source : await fetch(source);
  if (!response.ok) throw new OpsmithError(`Cannot fetch ${response.url}: the server answered ${response.status}.`);
  return new Uint8Array(await response.arrayBuffer());
}

export async function load(stored: string, { wasm, weights, threads }: WasmLoadOptions): Promise<BundledModel> {
  const manifest = fromStoredJson<Manifest>(stored);
  const [module, fileOrBytes] = await Promise.all([
    wasm instanceof WebAssembly.Module ? wasm : bytesOf(wasm).then(WebAssembly.compile),
    isFile(weights) ? (weights as string | URL) : bytesOf(weights),
  ]);
  const isShared = manifest.threads > 1;
  // A page that is not isolated may make shared memory, but not send it to a worker.
  const usable = isShared && typeof SharedArrayBuffer !== 'undefined' ? (threads ?? manifest.threads) : 1;
  const create = (read: ReadWeights): BundledModel =>
    new BundledModel(manifest, new WasmEngine(isShared), { module }, read, usable);
  return fileOrBytes instanceof Uint8Array
    ? create(readerOfBytes(manifest, fileOrBytes))
    : withWeightFile(manifest, fileOrBytes, create);
}
