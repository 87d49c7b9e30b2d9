// The safetensors format, for float32 tensors: the length of a JSON header, that header, and the tensors' bytes.
import { elementCount, OpsmithError, Tensor } from '../../core/index.ts';
import { joinBytes } from '../bytes.ts';

export interface TensorFile {
  readonly tensors: ReadonlyMap<string, Tensor>;
  readonly metadata: Readonly<Record<string, string>>;
}

interface Entry {
  readonly dtype: string;
  readonly shape: readonly number[];
  readonly data_offsets: readonly [number, number];
}

const METADATA_KEY = '__metadata__';
const LENGTH_BYTES = 8;

/** The file in pieces, of which all but the first are the tensors' own memory. */
export function safetensorsPieces({ tensors, metadata }: TensorFile): Uint8Array[] {
  if (tensors.has(METADATA_KEY))
    throw new OpsmithError(`No tensor in a safetensors file can be named ${METADATA_KEY}.`);
  let dataBytes = 0;
  const entries = [...tensors].map(([name, { dims, bytes }]): [string, Entry] => {
    const start = dataBytes;
    dataBytes += bytes.length;
    return [name, { dtype: 'F32', shape: dims, data_offsets: [start, dataBytes] }];
  });
  const header = new TextEncoder().encode(JSON.stringify({ [METADATA_KEY]: metadata, ...Object.fromEntries(entries) }));
  // Spaces after the header align the data.
  const dataStart = LENGTH_BYTES + Math.ceil(header.length / 8) * 8;
  const start = new Uint8Array(dataStart).fill(' '.charCodeAt(0));
  new DataView(start.buffer).setBigUint64(0, BigInt(dataStart - LENGTH_BYTES), true);
  start.set(header, LENGTH_BYTES);
  return [start, ...[...tensors.values()].map(({ bytes }) => bytes)];
}

export function encodeSafetensors(contents: TensorFile): Uint8Array {
  return joinBytes(safetensorsPieces(contents));
}

function parseHeader(bytes: Uint8Array): Record<string, unknown> {
  try {
    return { ...JSON.parse(new TextDecoder().decode(bytes)) };
  } catch (cause) {
    throw new OpsmithError('its header is not JSON', { cause });
  }
}

function areCounts(list: unknown): list is readonly number[] {
  return Array.isArray(list) && list.every((item) => Number.isSafeInteger(item) && item >= 0);
}

function decodeTensor(name: string, written: unknown, data: Uint8Array): Tensor {
  const { dtype, shape, data_offsets: offsets }: Partial<Entry> = { ...(written as object) };
  const fail = (problem: string): OpsmithError => new OpsmithError(`the tensor ${JSON.stringify(name)} ${problem}`);
  if (dtype !== 'F32') throw fail(`has the type ${dtype}, not F32`);
  if (!areCounts(shape) || !areCounts(offsets) || offsets[1] - offsets[0] !== elementCount(shape) * 4)
    throw fail('has a shape and offsets that do not agree');
  if (offsets[1] > data.length) throw fail('runs past the end of the file');
  const bytes = data.subarray(...offsets);
  const { buffer, byteOffset } = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  return Tensor.view('float32', shape, buffer, byteOffset);
}

/** The tensors may share the file's memory. Throws an `OpsmithError` whose message is the end of a sentence about the file. */
export function decodeSafetensors(file: Uint8Array): TensorFile {
  if (file.length < LENGTH_BYTES) throw new OpsmithError(`it has only ${file.length} bytes`);
  const dataStart = LENGTH_BYTES + Number(new DataView(file.buffer, file.byteOffset).getBigUint64(0, true));
  if (dataStart > file.length) throw new OpsmithError('its header runs past the end of the file');
  const { [METADATA_KEY]: metadata, ...entries } = parseHeader(file.subarray(LENGTH_BYTES, dataStart));
  const data = file.subarray(dataStart);
  let unclaimed = data.length;
  const tensors = Object.entries(entries).map(([name, entry]) => {
    const tensor = decodeTensor(name, entry, data);
    unclaimed -= tensor.data.byteLength;
    if (unclaimed < 0) throw new OpsmithError('its tensors overlap');
    return [name, tensor] as const;
  });
  return { tensors: new Map(tensors), metadata: { ...(metadata as Record<string, string>) } };
}
