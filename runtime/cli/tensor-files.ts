// Reads a .npy, .json or picture file as one input of a model.
import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import type { TensorInfo } from '../api/model.ts';
import { readLiteral } from '../api/tensor-literal.ts';
import {
  type ElementType,
  type ElementValue,
  integerRange,
  isFloatKind,
  isHalfKind,
  kindOf,
  OpsmithError,
  storageArray,
  storageKind,
  Tensor,
  type TensorData,
} from '../core/index.ts';
import type { Sizes } from './arguments.ts';

export const TENSOR_ENDINGS = ['.npy', '.json', '.png', '.jpg', '.jpeg'];

/** Floats are rounded to the element type. Integers must fit it as they are. */
function converted(element: ElementType, values: TensorData | ElementValue[], dims: readonly number[]): Tensor {
  const kind = storageKind(kindOf(element));
  const Storage = storageArray(kind);
  // The arrays of these kinds hold bits.
  if (values instanceof Storage && !isHalfKind(kind) && kind !== 'bool') return new Tensor(element, values, dims);
  if (values instanceof Float64Array && kind === 'float32') return new Tensor(element, new Float32Array(values), dims);
  const list = Array.isArray(values) ? values : Array.from<ElementValue>(values);
  if (isFloatKind(kind)) return new Tensor(element, list, dims);
  const [least, greatest] = kind === 'bool' ? [0n, 1n] : integerRange(kind);
  const misfit = list.findIndex(
    (value) =>
      (typeof value === 'number' && !Number.isSafeInteger(value)) || BigInt(value) < least || BigInt(value) > greatest,
  );
  if (misfit < 0) return new Tensor(element, list, dims);
  const advice = Number.isInteger(list[misfit]) && kind.endsWith('64') ? ' Write integers beyond 2^53 as strings.' : '';
  throw new OpsmithError(`Element ${misfit} is ${list[misfit]}, which is no exact ${kind}.${advice}`);
}

async function npyTensor(bytes: Buffer<ArrayBuffer>, element: ElementType): Promise<Tensor> {
  const { parse } = await import('npyjs');
  // A small file shares its buffer with others.
  const buffer = bytes.length === bytes.buffer.byteLength ? bytes.buffer : new Uint8Array(bytes).buffer;
  const { data, shape, dtype, fortranOrder } = parse(buffer);
  if (!/^[biuf]/.test(dtype)) throw new OpsmithError(`Its elements, of the type ${dtype}, are not real numbers.`);
  if (fortranOrder) throw new OpsmithError('It is in Fortran order. Save numpy.ascontiguousarray of it.');
  return converted(element, data as TensorData, shape);
}

export async function readTensorFile(path: string, input: TensorInfo, sizes: Sizes): Promise<Tensor> {
  const element = input.element ?? 'float32';
  try {
    const bytes = readFileSync(path);
    const ending = extname(path).toLowerCase();
    if (ending === '.npy') return await npyTensor(bytes, element);
    if (ending === '.json') {
      const literal = readLiteral(JSON.parse(new TextDecoder().decode(bytes)));
      return converted(input.element ?? literal.element ?? element, literal.values, literal.dims);
    }
    const { decodePicture, pictureTensor } = await import('./pictures.ts');
    return pictureTensor(decodePicture(bytes, path), { ...input, element }, sizes);
  } catch (cause) {
    throw new OpsmithError(`Cannot read ${path} as the input "${input.name}": ${(cause as Error).message}`, { cause });
  }
}
