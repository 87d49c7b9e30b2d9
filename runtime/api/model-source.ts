// Gets the bytes of a model from wherever the application has it.
import { OpsmithError, Tensor } from '../core/index.ts';
import type { ExternalData } from '../import/onnx/model.ts';
import { HAS_FILES, readModelFile } from './platform.ts';

/** A path, a URL or the file's bytes. */
export type ModelSource = string | URL | Uint8Array | ArrayBufferLike;

export interface ModelFile {
  /** A copy of our own, which importers may change and keep. */
  readonly bytes: Uint8Array;
  readonly external?: ExternalData;
}

export async function download(url: string | URL): Promise<Uint8Array> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    throw new OpsmithError(`Cannot fetch the model ${url}: ${(cause as Error).message}.`, { cause });
  }
}

export function isLocal(source: ModelSource): boolean {
  return (
    HAS_FILES && (typeof source === 'string' || source instanceof URL) && !/^(https?|blob|data):/i.test(String(source))
  );
}

async function readSource(source: ModelSource): Promise<ModelFile> {
  if (isLocal(source)) return readModelFile(source as string | URL);
  if (typeof source === 'string' || source instanceof URL) return { bytes: await download(source) };
  if (source instanceof Uint8Array) return { bytes: new Uint8Array(source) };
  if (typeof source?.byteLength === 'number') return { bytes: new Uint8Array(source).slice() };
  throw new OpsmithError(`A model is a path, a URL or bytes, but this is ${source === null ? 'null' : typeof source}.`);
}

/** `weightFiles` are used before any that lie beside the model. */
export async function openModel(
  source: ModelSource,
  weightFiles: Readonly<Record<string, Uint8Array>> = {},
): Promise<ModelFile> {
  const { bytes, external: besideModel } = await readSource(source);
  const external: ExternalData = (location, offset, length) => {
    if (Object.hasOwn(weightFiles, location))
      return new Tensor('uint8', new Uint8Array(weightFiles[location].subarray(offset, offset + length)));
    if (besideModel !== undefined) return besideModel(location, offset, length);
    throw new OpsmithError(
      `Its data is in the file ${JSON.stringify(location)}. Load the model by its path, or pass "externalData".`,
    );
  };
  return { bytes, external };
}
