// Decodes ONNX's tensors.
import { type SparseTensorProto, type TensorProto, TensorProto_DataLocation } from 'onnx-buf';
import { reinterpreted } from '../../../core/deferred.ts';
import {
  bytesPerElement,
  elementCount,
  OpsmithError,
  rowMajorStrides,
  type StorageKind,
  storageArray,
  Tensor,
} from '../../../core/index.ts';
import { checkTensorSize } from '../../../core/limits.ts';
import { unpackNibbles } from '../../nibbles.ts';
import type { ExternalData } from '../model.ts';
import { dataTypeName, kindOfDataType, kindOfNarrowType } from './data-types.ts';

/** From this size on, a field's tag and length take at least four bytes. */
const MOVABLE_BYTES = 1 << 14;

/**
 * `bytes` at an address that suits `width`. Weights are nearly all of a file, so a large field is not copied but moved
 * back over its own header, which has been parsed. The model's bytes must therefore be ours to change.
 */
function aligned(bytes: Uint8Array, width: number): Uint8Array {
  const excess = bytes.byteOffset % width;
  if (excess === 0) return bytes;
  if (bytes.length < MOVABLE_BYTES || excess > 3) return new Uint8Array(bytes);
  const widened = new Uint8Array(bytes.buffer, bytes.byteOffset - excess, bytes.length + excess);
  return widened.copyWithin(0, excess).subarray(0, bytes.length);
}

function typedValues(proto: TensorProto, kind: StorageKind): readonly (number | bigint)[] {
  if (kind === 'float32') return proto.floatData;
  if (kind === 'float64') return proto.doubleData;
  if (kind === 'int64') return proto.int64Data;
  if (kind === 'uint64') return proto.uint64Data;
  return kind === 'uint32' ? proto.uint64Data.map(Number) : proto.int32Data;
}

function externalBytes(proto: TensorProto, length: number, external: ExternalData | undefined): Tensor {
  if (external === undefined) throw new OpsmithError('Its data is in another file.');
  const entries = new Map(proto.externalData.map(({ key, value }) => [key, value]));
  // Some exporters write a length of 0 for one that follows from the shape.
  const stated = Number(entries.get('length') ?? 0) || length;
  const offset = Number(entries.get('offset') ?? 0);
  if (![offset, stated].every((count) => Number.isSafeInteger(count) && count >= 0))
    throw new OpsmithError('The offset or the length of its data is not a number of bytes.');
  if (stated !== length) throw wrongLength(proto, length, stated);
  return external(entries.get('location') ?? '', offset, length);
}

function inlineBytes(proto: TensorProto, kind: StorageKind): Uint8Array {
  if (proto.rawData.length > 0) return aligned(proto.rawData, bytesPerElement(kind));
  const values = typedValues(proto, kind);
  const data = new (storageArray(kind))(values.length);
  data.set(values as never);
  return new Uint8Array(data.buffer);
}

function wrongLength({ dataType, dims }: TensorProto, wanted: number, found: number): OpsmithError {
  const kind = kindOfDataType(dataType) ?? dataTypeName(dataType);
  return new OpsmithError(`${kind}[${dims}] takes ${wanted} bytes, but there are ${found}.`);
}

/** Call it once for each proto. */
export function decodeTensor(proto: TensorProto, external?: ExternalData): Tensor {
  try {
    const narrowKind = kindOfNarrowType(proto.dataType);
    const kind = narrowKind ?? kindOfDataType(proto.dataType);
    if (kind === undefined) throw new OpsmithError(`The type ${dataTypeName(proto.dataType)} is not supported.`);
    const dims = proto.dims.map(Number);
    checkTensorSize(kind, dims);
    const length = narrowKind ? Math.ceil(elementCount(dims) / 2) : elementCount(dims) * bytesPerElement(kind);
    const stored =
      proto.dataLocation === TensorProto_DataLocation.EXTERNAL
        ? externalBytes(proto, length, external)
        : new Tensor('uint8', inlineBytes(proto, kind));
    if (stored.dims[0] !== length) throw wrongLength(proto, length, stored.dims[0]);
    return narrowKind ? unpackNibbles(stored.bytes, kind, dims) : reinterpreted(stored, kind, dims);
  } catch (error) {
    throw error instanceof OpsmithError
      ? new OpsmithError(`Tensor ${JSON.stringify(proto.name)}: ${error.message}`)
      : error;
  }
}

export function decodeSparseTensor(proto: SparseTensorProto, decode: (proto: TensorProto) => Tensor): Tensor {
  const place = `Sparse tensor ${JSON.stringify(proto.values?.name ?? '')}`;
  if (proto.values === undefined || proto.indices === undefined)
    throw new OpsmithError(`${place} has no values or no indices.`);
  const [values, indices] = [decode(proto.values), decode(proto.indices)];
  const dims = proto.dims.map(Number);
  checkTensorSize(values.kind, dims);
  const dense = Tensor.zeros(values.element, dims);
  const strides = indices.dims.length === 1 ? [1] : rowMajorStrides(dims);
  for (let entry = 0; entry < values.data.length; entry++) {
    const position = strides.reduce(
      (sum, stride, axis) => sum + stride * Number(indices.data[entry * strides.length + axis]),
      0,
    );
    if (!(position >= 0 && position < dense.data.length))
      throw new OpsmithError(`${place}: entry ${entry} lies outside [${dims}].`);
    dense.data[position] = values.data[entry];
  }
  return dense;
}
