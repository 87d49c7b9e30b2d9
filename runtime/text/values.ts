// The text of dimensions, types, members and tensor data, each with the function that reads it back.
import { base64Decode } from '@bufbuild/protobuf/wire';
import {
  type Dim,
  dim,
  type ElementType,
  fromCondition,
  integerRange,
  isBigIntKind,
  isElementType,
  isFloatKind,
  isQuantizedKind,
  isStaticShape,
  type MemberInfo,
  type MemberType,
  memberKey,
  show,
  symbol,
  Tensor,
  TensorType,
} from '../core/index.ts';
import type { Reader } from './reader.ts';

/** Larger tensors are written in base64. */
const MOST_LISTED_ELEMENTS = 32;
/** Far more than any shape arithmetic needs, and far less than the call stack allows. */
const MOST_NESTED_CALLS = 200;

const DIM_FUNCTIONS = new Map<string, (...args: Dim[]) => Dim>([
  ['floorDiv', dim.floorDiv],
  ['min', dim.min],
  ['max', dim.max],
  ['isZero', (value) => fromCondition(dim.eq(value, 0))],
  ['nonNegative', (value) => fromCondition(dim.ge(value, 0))],
]);

export function nameText(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name);
}

function readFactor(reader: Reader, depth: number): Dim {
  const digits = reader.match(/\d+(?:\.\d+)?e\+\d+|\d+/y);
  if (digits !== undefined) return Number(digits);
  const start = reader.mark();
  const callee = reader.match(/\w+(?=\()/y);
  if (callee === undefined) return symbol(reader.name());
  if (depth > MOST_NESTED_CALLS) reader.fail('this dimension is nested too deeply.');
  const apply = DIM_FUNCTIONS.get(callee) ?? reader.fail(`unknown function "${callee}".`);
  const args = reader.list('()', () => readDim(reader, depth + 1));
  return args.length === apply.length
    ? apply(...args)
    : reader.fail(`${callee} takes ${apply.length} arguments.`, start);
}

/** A sum of products, as `SymbolicDim` prints it. */
export function readDim(reader: Reader, depth = 0): Dim {
  let sum: Dim = 0;
  for (let sign: string | undefined = reader.match(/-/y) ?? '+'; sign !== undefined; sign = reader.match(/[+-]/y)) {
    let product = readFactor(reader, depth);
    while (reader.accept('*')) product = dim.mul(product, readFactor(reader, depth));
    sum = (sign === '-' ? dim.sub : dim.add)(sum, product);
  }
  return sum;
}

function readElement(reader: Reader): ElementType {
  const start = reader.mark();
  const kind = reader.word('an element type');
  const [scale, offset] = isQuantizedKind(kind) ? reader.list('()', () => Number(reader.number())) : [];
  const element = isQuantizedKind(kind) ? { kind, scale, offset } : kind;
  return isElementType(element) ? element : reader.fail('this is not an element type.', start);
}

export function readType(reader: Reader): TensorType {
  return new TensorType(
    readElement(reader),
    reader.list('[]', () => readDim(reader)),
  );
}

const MEMBER_READERS: Readonly<Record<MemberType, (reader: Reader) => unknown>> = {
  bool: (reader) => (reader.match(/true\b|false\b/y) ?? reader.fail('expected true or false.')) === 'true',
  int: (reader) => Number(reader.number()),
  uint: (reader) => Number(reader.number()),
  float: (reader) => Number(reader.number()),
  string: (reader) => reader.string(),
  dim: (reader) => readDim(reader),
  element: readElement,
  type: readType,
};

export function memberText(member: unknown, { type }: MemberInfo): string {
  // Element types have no quotes, and a dimension has only one zero.
  const itemText = (item: unknown): string => (type === 'dim' || type === 'element' ? show(item) : memberKey(item));
  return Array.isArray(member) ? `[${member.map(itemText).join(', ')}]` : itemText(member);
}

export function readMember(reader: Reader, { type, list }: MemberInfo): unknown {
  const readItem = (): unknown => MEMBER_READERS[type](reader);
  return list ? reader.list('[]', readItem) : readItem();
}

/** The fewest digits that give the same float32. */
function shortest(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Object.is(Math.fround(rounded), value)) return rounded;
  }
  return value;
}

/** A multiple of three bytes, so that only the last piece is padded, and few enough to be one call's arguments. */
const BASE64_PIECE_BYTES = 3 * 4096;

function toBase64(bytes: Uint8Array): string {
  const pieces: string[] = [];
  for (let start = 0; start < bytes.length; start += BASE64_PIECE_BYTES)
    pieces.push(btoa(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + BASE64_PIECE_BYTES))));
  return pieces.join('');
}

/** With `elidesLarge`, a large tensor is written as `...`, which does not read back. */
export function dataText(tensor: Tensor, elidesLarge: boolean): string {
  if (tensor.data.length > MOST_LISTED_ELEMENTS) return elidesLarge ? '...' : `base64 "${toBase64(tensor.bytes)}"`;
  const values = tensor.toArray().map((value) => (tensor.kind === 'float32' ? shortest(Number(value)) : value));
  return `[${values.map(memberKey).join(', ')}]`;
}

function readElementValue(reader: Reader, { kind }: TensorType): number | bigint {
  const written = reader.number();
  if (isFloatKind(kind)) return Number(written);
  const [least, greatest] = kind === 'bool' ? [0n, 1n] : integerRange(kind);
  const fits = /^-?\d+$/.test(written) && BigInt(written) >= least && BigInt(written) <= greatest;
  if (!fits) reader.fail(`${written} is not a whole number from ${least} to ${greatest}.`);
  return isBigIntKind(kind) ? BigInt(written) : Number(written);
}

export function readData(reader: Reader, type: TensorType): Tensor {
  const start = reader.mark();
  const { element, dims } = type;
  if (!isStaticShape(dims)) reader.fail(`a constant cannot have the symbolic type ${type}.`);
  if (reader.accept('...')) reader.fail('the data of this constant was left out when it was printed.');
  if (!reader.accept('base64')) {
    const values = reader.list('[]', () => readElementValue(reader, type));
    return reader.blaming(start, () => new Tensor(element, values, dims));
  }
  const encoded = reader.match(/"[A-Za-z0-9+/]*={0,2}"/y) ?? reader.fail('expected base64 in double quotes.');
  const length = encoded.replace(/["=]/g, '').length;
  if (length !== Math.ceil((Number(type.byteSize) * 4) / 3) || dims.some((size) => size < 0)) {
    reader.fail(`this is not the size of ${type}.`, start);
  }
  return Tensor.view(element, dims, base64Decode(encoded.slice(1, -1)).slice().buffer, 0);
}
