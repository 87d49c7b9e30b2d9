// Writes small ONNX models for tests and benchmarks.
import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  type AttributeProtoSchema,
  AttributeProto_AttributeType as AttributeType,
  TensorProto_DataType as DataType,
  type GraphProtoSchema,
  ModelProtoSchema,
} from 'onnx-buf';
import { Tensor } from '../../runtime/core/index.ts';

/** A whole number is written as an integer attribute unless it is wrapped in this. */
class Floats {
  readonly value: number | number[];

  constructor(value: number | number[]) {
    this.value = value;
  }
}

export const float = (value: number | number[]) => new Floats(value);

type AttributeValue = number | string | number[] | bigint[] | string[] | Floats | Tensor | GraphSpec | { ref: string };

/** `[op, inputs, outputs, attributes]`. The op may have its domain in front, with a dot. Names are split at spaces. */
export type NodeSpec = [string, string | string[], string, Record<string, AttributeValue>?];

export interface GraphSpec {
  /** Types as text: `float32[batch,3]`, or `float32` for any shape. */
  inputs?: Record<string, string>;
  initializers?: Record<string, Tensor>;
  nodes: NodeSpec[];
  /** Names, or names with types. */
  outputs: string[] | Record<string, string>;
}

const DATA_TYPE_NAMES: Record<string, string> = { float32: 'FLOAT', float64: 'DOUBLE' };

export function dataType(kind: string): number {
  return DataType[(DATA_TYPE_NAMES[kind] ?? kind.toUpperCase()) as keyof typeof DataType];
}

function tensorProto(name: string, tensor: Tensor) {
  return { name, dataType: dataType(tensor.kind), dims: tensor.dims.map(BigInt), rawData: tensor.bytes };
}

function valueInfo([name, type]: [string, string]) {
  if (type === '') return { name };
  const [, kind, sizes] = /^(\w+)(?:\[(.*)\])?$/.exec(type) ?? [];
  const dim = sizes
    ?.split(',')
    .filter(Boolean)
    .map((size) => ({
      value: /^\d+$/.test(size)
        ? ({ case: 'dimValue', value: BigInt(size) } as const)
        : ({ case: 'dimParam', value: size } as const),
    }));
  return {
    name,
    type: { value: { case: 'tensorType', value: { elemType: dataType(kind), shape: dim && { dim } } } as const },
  };
}

function attribute([name, given]: [string, AttributeValue]): MessageInitShape<typeof AttributeProtoSchema> {
  const value = given instanceof Floats ? given.value : given;
  const bytes = (text: string) => new TextEncoder().encode(text);
  const isFloat =
    given instanceof Floats || [value].flat().some((item) => typeof item === 'number' && !Number.isInteger(item));
  if (typeof value === 'number')
    return isFloat
      ? { name, type: AttributeType.FLOAT, f: value }
      : { name, type: AttributeType.INT, i: BigInt(value) };
  if (typeof value === 'string') return { name, type: AttributeType.STRING, s: bytes(value) };
  if (value instanceof Tensor) return { name, type: AttributeType.TENSOR, t: tensorProto('', value) };
  if (!Array.isArray(value))
    return 'ref' in value
      ? { name, refAttrName: value.ref }
      : { name, type: AttributeType.GRAPH, g: graphProto(value) };
  if (typeof value[0] === 'string')
    return { name, type: AttributeType.STRINGS, strings: (value as string[]).map(bytes) };
  return isFloat
    ? { name, type: AttributeType.FLOATS, floats: value as number[] }
    : { name, type: AttributeType.INTS, ints: value.map(BigInt) };
}

export function nodeProto([op, inputs, outputs, attributes = {}]: NodeSpec) {
  const names = (list: string | string[]) => (Array.isArray(list) ? list : list.split(' ').filter(Boolean));
  const dot = op.lastIndexOf('.');
  return {
    domain: op.slice(0, Math.max(dot, 0)),
    opType: op.slice(dot + 1),
    input: names(inputs),
    output: names(outputs),
    attribute: Object.entries(attributes).map(attribute),
  };
}

export function graphProto({
  inputs = {},
  initializers = {},
  nodes,
  outputs,
}: GraphSpec): MessageInitShape<typeof GraphProtoSchema> {
  return {
    name: 'graph',
    input: Object.entries(inputs).map(valueInfo),
    initializer: Object.entries(initializers).map(([name, tensor]) => tensorProto(name, tensor)),
    node: nodes.map(nodeProto),
    output: (Array.isArray(outputs)
      ? outputs.map((name): [string, string] => [name, ''])
      : Object.entries(outputs)
    ).map(valueInfo),
  };
}

/** `more` holds any other fields of the ModelProto. */
export function onnxModel(graph: GraphSpec, opset = 17, more: MessageInitShape<typeof ModelProtoSchema> = {}) {
  const domains = new Set(graph.nodes.map((node) => nodeProto(node).domain).filter(Boolean));
  const opsetImport = [
    { domain: '', version: BigInt(opset) },
    ...[...domains].map((domain) => ({ domain, version: 1n })),
  ];
  return toBinary(
    ModelProtoSchema,
    create(ModelProtoSchema, { irVersion: 9n, opsetImport, graph: graphProto(graph), ...more } as never),
  );
}

export const floats = (values: number[], dims?: number[]) => new Tensor('float32', values, dims);
export const int64s = (values: (number | bigint)[], dims?: number[]) => new Tensor('int64', values, dims);
