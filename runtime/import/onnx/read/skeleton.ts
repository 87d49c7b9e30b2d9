// Reads an ONNX file without its large weights, which it marks as external data that lies in the file itself.
import { create, toBinary } from '@bufbuild/protobuf';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { GraphProtoSchema, ModelProtoSchema, TensorProto_DataLocation, TensorProtoSchema } from 'onnx-buf';
import { DEFERRED_BYTES } from '../../../core/deferred.ts';

/** The location of external data in the model's own file. */
export const OWN_FILE = '';

/** Fills `bytes` from a file. */
type Read = (offset: number, bytes: Uint8Array) => Uint8Array;

/** New bytes, or a range of the file. */
type Piece = Uint8Array | { readonly offset: number; readonly length: number };

/** The fields that lead from a model to the bytes of a weight. */
const PATH = [ModelProtoSchema.field.graph, GraphProtoSchema.field.initializer, TensorProtoSchema.field.rawData];

/** A tag, and a number or a length. */
const LONGEST_HEADER = 15;
const WINDOW_BYTES = 2 ** 13;

function lengthOf(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, piece) => sum + piece.length, 0);
}

function referenceTo(offset: number, length: number): Uint8Array {
  const externalData = Object.entries({ location: OWN_FILE, offset, length }).map(([key, value]) => ({
    key,
    value: String(value),
  }));
  const fields = { externalData, dataLocation: TensorProto_DataLocation.EXTERNAL };
  return toBinary(TensorProtoSchema, create(TensorProtoSchema, fields));
}

/** What becomes of a large field on the path, given where its content lies. */
function replaceField(read: Read, offset: number, length: number, depth: number): Piece[] {
  if (depth === PATH.length - 1) return [referenceTo(offset, length)];
  const content = piecesOfMessage(read, offset, offset + length, depth + 1);
  const header = new BinaryWriter().tag(PATH[depth].number, WireType.LengthDelimited).uint32(lengthOf(content));
  return [header.finish(), ...content];
}

function piecesOfMessage(read: Read, start: number, end: number, depth: number): Piece[] {
  const pieces: Piece[] = [];
  let [copied, position, windowStart] = [start, start, start];
  let reader = new BinaryReader(new Uint8Array(0));
  while (position < end) {
    if (Math.min(position + LONGEST_HEADER, end) > windowStart + reader.len) {
      windowStart = position;
      reader = new BinaryReader(read(position, new Uint8Array(Math.min(WINDOW_BYTES, end - position))));
    }
    reader.pos = position - windowStart;
    const [field, type] = reader.tag();
    if (type !== WireType.LengthDelimited) reader.skip(type, field);
    const length = type === WireType.LengthDelimited ? reader.uint32() : 0;
    const content = windowStart + reader.pos;
    if (content + length > end) throw new RangeError('A field is longer than its message.');
    if (field === PATH[depth].number && length >= DEFERRED_BYTES) {
      pieces.push({ offset: copied, length: position - copied }, ...replaceField(read, content, length, depth));
      copied = content + length;
    }
    position = content + length;
  }
  return [...pieces, { offset: copied, length: end - copied }];
}

export function readSkeleton(read: Read, size: number): Uint8Array {
  let pieces: Piece[];
  try {
    pieces = piecesOfMessage(read, 0, size, 0);
  } catch {
    // The parser will say what is wrong with it.
    pieces = [{ offset: 0, length: size }];
  }
  const skeleton = new Uint8Array(lengthOf(pieces));
  let filled = 0;
  for (const piece of pieces) {
    if (piece instanceof Uint8Array) skeleton.set(piece, filled);
    else read(piece.offset, skeleton.subarray(filled, filled + piece.length));
    filled += piece.length;
  }
  return skeleton;
}
