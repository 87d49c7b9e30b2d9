// A checkpoint: all that a trainer needs to go on exactly, as a safetensors file with a version and a checksum.
import { OpsmithError, type Tensor, type TensorType } from '../../core/index.ts';
import { sha256 } from '../platform.ts';
import { decodeSafetensors, safetensorsPieces, type TensorFile } from './safetensors.ts';

export interface Checkpoint {
  readonly tensors: ReadonlyMap<string, Tensor>;
  readonly optimizer: string;
  readonly steps: number;
  readonly learningRate: number;
}

const FORMAT = 'opsmith-checkpoint';
const VERSION = '1';

/** The contents in one fixed order, so that the checksum does not depend on how a tool has arranged the file. */
function contentsOf({ tensors, optimizer, steps, learningRate }: Checkpoint): TensorFile {
  return {
    tensors: new Map([...tensors].sort(([a], [b]) => (a < b ? -1 : 1))),
    metadata: { format: FORMAT, version: VERSION, optimizer, steps: String(steps), learningRate: String(learningRate) },
  };
}

async function checksumOf(checkpoint: Checkpoint): Promise<string> {
  return btoa(String.fromCharCode(...(await sha256(safetensorsPieces(contentsOf(checkpoint))))));
}

/** The file, in pieces. */
export async function encodeCheckpoint(checkpoint: Checkpoint): Promise<Uint8Array[]> {
  const { tensors, metadata } = contentsOf(checkpoint);
  return safetensorsPieces({ tensors, metadata: { ...metadata, sha256: await checksumOf(checkpoint) } });
}

/** Takes `bytes` over. `place` is how errors name the checkpoint. */
export async function decodeCheckpoint(bytes: Uint8Array, place: string): Promise<Checkpoint> {
  let file: TensorFile;
  try {
    file = decodeSafetensors(bytes);
  } catch (cause) {
    if (!(cause instanceof OpsmithError)) throw cause;
    throw new OpsmithError(`${place} is damaged, or is not a checkpoint: ${cause.message}.`, { cause });
  }
  const { format, version, optimizer, steps, learningRate } = file.metadata;
  if (format !== FORMAT) throw new OpsmithError(`${place} is a safetensors file, but not one that a trainer wrote.`);
  if (version !== VERSION)
    throw new OpsmithError(`${place} has format version ${version}, but this opsmith reads version ${VERSION}.`);
  const checkpoint = { tensors: file.tensors, optimizer, steps: Number(steps), learningRate: Number(learningRate) };
  if (file.metadata.sha256 !== (await checksumOf(checkpoint)))
    throw new OpsmithError(`${place} is damaged: its contents do not match its checksum.`);
  return checkpoint;
}

/** Throws unless `found` has this optimiser, and tensors of these types. */
export function checkFits(
  found: Checkpoint,
  optimizer: string,
  types: ReadonlyMap<string, TensorType>,
  place: string,
): void {
  if (found.optimizer !== optimizer)
    throw new OpsmithError(`${place} was trained with ${found.optimizer}, but this trainer uses ${optimizer}.`);
  for (const name of new Set([...types.keys(), ...found.tensors.keys()])) {
    const [theirs, ours] = [found.tensors.get(name)?.type, types.get(name)].map((type) => String(type ?? 'missing'));
    if (theirs === ours) continue;
    throw new OpsmithError(
      `${place} does not fit this trainer: ${JSON.stringify(name)} is ${theirs} there, and ${ours} here.`,
    );
  }
}
