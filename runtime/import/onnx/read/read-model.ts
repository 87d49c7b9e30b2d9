// From the bytes of an ONNX file to an `OnnxGraph`.
import { fromBinary } from '@bufbuild/protobuf';
import {
  type AttributeProto,
  AttributeProto_AttributeType as AttributeType,
  type FunctionProto,
  type GraphProto,
  type ModelProto,
  ModelProtoSchema,
  type NodeProto,
  type OperatorSetIdProto,
  type TensorProto,
  type ValueInfoProto,
} from 'onnx-buf';
import { OpsmithError, Tensor } from '../../../core/index.ts';
import { LIMITS } from '../../../core/limits.ts';
import type { Problems } from '../../problems.ts';
import type { ExternalData } from '../model.ts';
import { type Attribute, type DeclaredType, describeNode, OnnxGraph, type OnnxNode, type Wire } from '../model.ts';
import { dataTypeName, kindOfDataType, kindOfNarrowType } from './data-types.ts';
import { Scope } from './scope.ts';
import { decodeSparseTensor, decodeTensor } from './tensors.ts';

export interface ReadOptions {
  readonly problems: Problems;
  readonly external?: ExternalData;
  /** Whether an op has a converter, which is then used in place of a local function of that name. */
  isKnown(domain: string, op: string): boolean;
}

/** Where nodes are being read: in the model itself, or in the body of a function that is being inlined. */
interface Setting {
  readonly opsets: ReadonlyMap<string, number>;
  /** The attributes of the call, which the body's own may refer to. */
  readonly arguments: ReadonlyMap<string, Attribute>;
  readonly depth: number;
}

const TEXT = new TextDecoder();

function plainDomain(domain: string): string {
  return domain === 'ai.onnx' ? '' : domain;
}

function opsetsOf(imports: readonly OperatorSetIdProto[]): [string, number][] {
  return imports.map(({ domain, version }) => [plainDomain(domain), Number(version)]);
}

function nested(setting: Setting, place: string): Setting {
  if (setting.depth >= LIMITS.nesting)
    throw new OpsmithError(`${place}: graphs and functions nest more than ${LIMITS.nesting} deep.`);
  return { ...setting, depth: setting.depth + 1 };
}

function narrowTypeOf(dataType: number): string | undefined {
  return kindOfNarrowType(dataType) && dataTypeName(dataType);
}

class ModelReader {
  readonly #options: ReadOptions;
  readonly #functions: ReadonlyMap<string, FunctionProto>;
  readonly #tensors = new Map<TensorProto, Tensor>();
  #nodeCount = 0;

  constructor(model: ModelProto, options: ReadOptions) {
    this.#options = options;
    this.#functions = new Map(
      model.functions.map((fn) => [JSON.stringify([plainDomain(fn.domain), fn.name, fn.overload]), fn]),
    );
  }

  readGraph(proto: GraphProto, setting: Setting, parent?: Scope): OnnxGraph {
    const scope = new Scope(parent);
    const initializers = new Map<string, Wire>();
    for (const tensor of proto.initializer) {
      initializers.set(tensor.name, {
        name: tensor.name,
        initializer: this.#tensor(tensor),
        narrowType: narrowTypeOf(tensor.dataType),
      });
    }
    for (const sparse of proto.sparseInitializer) {
      const name = sparse.values?.name ?? '';
      initializers.set(name, { name, initializer: decodeSparseTensor(sparse, (part) => this.#tensor(part)) });
    }
    const inputs = proto.input.map(
      (info): Wire => ({ ...this.#declaration(info, 'input', parent), ...initializers.get(info.name) }),
    );
    for (const wire of [...initializers.values(), ...inputs]) scope.define(wire.name, wire);

    const nodes: OnnxNode[] = [];
    for (const node of proto.node) this.#readNode(node, scope, setting, nodes);
    // Each output gets a wire of its own, since a value may be given out twice, or under another name.
    const outputs = proto.output.map((info) => this.#declaration(info, 'output', parent));
    for (const output of outputs) nodes.push(identity(scope.lookup(output.name, 'An output'), output));
    return new OnnxGraph({ inputs, nodes, outputs, captures: [...scope.captures] });
  }

  #declaration({ name, type }: ValueInfoProto, role: 'input' | 'output', parent: Scope | undefined): Wire {
    const place = `the ${role} ${JSON.stringify(name)}`;
    const { case: form, value } = type?.value ?? {};
    if (form !== 'tensorType') {
      if (form !== undefined && parent === undefined)
        this.#options.problems.add(`the type ${form.replace('Type', '')}`, place);
      return { name };
    }
    const { elemType, shape } = value as Extract<NonNullable<typeof type>['value'], { case: 'tensorType' }>['value'];
    const element = kindOfDataType(elemType) ?? (role === 'input' ? kindOfNarrowType(elemType) : undefined);
    if (element === undefined && elemType !== 0)
      this.#options.problems.add(`the type ${dataTypeName(elemType)}`, place);
    // Exporters write an unknown size as -1, as "?" or not at all.
    const dims: DeclaredType['dims'] = shape?.dim.map(({ value: { value: size } }) => {
      if (typeof size === 'bigint') return size < 0 ? undefined : Number(size);
      return size === '' || size === '?' ? undefined : size;
    });
    return { name, declared: { element, dims }, narrowType: narrowTypeOf(elemType) };
  }

  #tensor(proto: TensorProto): Tensor {
    if ((kindOfDataType(proto.dataType) ?? kindOfNarrowType(proto.dataType)) === undefined) {
      this.#options.problems.add(
        `the type ${dataTypeName(proto.dataType)}`,
        `the tensor ${JSON.stringify(proto.name)}`,
      );
      return Tensor.zeros('float32', []);
    }
    const tensor = this.#tensors.get(proto) ?? decodeTensor(proto, this.#options.external);
    this.#tensors.set(proto, tensor);
    return tensor;
  }

  #readNode(proto: NodeProto, scope: Scope, setting: Setting, nodes: OnnxNode[]): void {
    if (++this.#nodeCount > LIMITS.nodes) throw new OpsmithError(`The model has more than ${LIMITS.nodes} nodes.`);
    const [op, domain, name] = [proto.opType, plainDomain(proto.domain), proto.name || (proto.output[0] ?? '')];
    const place = describeNode({ op, domain, name });
    const inputs = proto.input.map((input) => scope.lookup(input, place));
    const attributes = this.#attributes(proto.attribute, scope, setting, place);
    const narrowType = op === 'Constant' ? narrowTypeOf(proto.attribute[0]?.t?.dataType ?? 0) : undefined;
    const outputs = proto.output.map((output) => (output === '' ? undefined : { name: output, narrowType }));
    const node = { op, domain, name, opset: setting.opsets.get(domain) ?? 0, inputs, outputs, attributes };

    const local =
      this.#functions.size > 0 ? this.#functions.get(JSON.stringify([domain, op, proto.overload])) : undefined;
    if (local === undefined || this.#options.isKnown(domain, op)) nodes.push(node);
    else this.#inline(local, node, nested(setting, place), nodes);
    for (const output of outputs) if (output !== undefined) scope.define(output.name, output);
  }

  #inline(fn: FunctionProto, call: OnnxNode, outer: Setting, nodes: OnnxNode[]): void {
    const scope = new Scope();
    for (const [position, name] of fn.input.entries()) scope.define(name, call.inputs[position]);
    const defaults = this.#attributes(fn.attributeProto, scope, outer, describeNode(call));
    const setting = {
      ...outer,
      opsets: new Map([...outer.opsets, ...opsetsOf(fn.opsetImport)]),
      arguments: new Map([...defaults, ...call.attributes]),
    };
    for (const node of fn.node) this.#readNode(node, scope, setting, nodes);
    for (const [position, output] of call.outputs.entries()) {
      if (output !== undefined)
        nodes.push(identity(scope.lookup(fn.output[position] ?? '', describeNode(call)), output));
    }
  }

  #attributes(
    protos: readonly AttributeProto[],
    scope: Scope,
    setting: Setting,
    place: string,
  ): Map<string, Attribute> {
    const attributes = new Map<string, Attribute>();
    for (const proto of protos) {
      const value =
        proto.refAttrName === ''
          ? this.#attribute(proto, scope, setting, place)
          : setting.arguments.get(proto.refAttrName);
      if (value !== undefined) attributes.set(proto.name, value);
    }
    return attributes;
  }

  #attribute(proto: AttributeProto, scope: Scope, setting: Setting, place: string): Attribute | undefined {
    if (proto.t) return this.#tensor(proto.t);
    if (proto.g) return this.readGraph(proto.g, nested(setting, place), scope);
    if (proto.sparseTensor) return decodeSparseTensor(proto.sparseTensor, (part) => this.#tensor(part));
    switch (proto.type) {
      case AttributeType.FLOAT:
        return proto.f;
      case AttributeType.INT:
        return proto.i;
      case AttributeType.STRING:
        return TEXT.decode(proto.s);
      case AttributeType.FLOATS:
        return proto.floats;
      case AttributeType.INTS:
        return proto.ints;
      case AttributeType.STRINGS:
        return proto.strings.map((bytes) => TEXT.decode(bytes));
      // Only Optional has one, to type a value that is absent.
      case AttributeType.TYPE_PROTO:
        return 'type';
      default:
        this.#options.problems.add(
          `the attribute "${proto.name}" of type ${AttributeType[proto.type]?.toLowerCase()}`,
          place,
        );
        return undefined;
    }
  }
}

export function identity(input: Wire | undefined, output: Wire | undefined): OnnxNode {
  return {
    op: 'Identity',
    domain: '',
    opset: 16,
    name: output?.name ?? '',
    inputs: [input],
    outputs: [output],
    attributes: new Map(),
  };
}

/** Changes `bytes`, and the graph's tensors go on using them. */
export function readModel(bytes: Uint8Array, options: ReadOptions): OnnxGraph {
  let model: ModelProto;
  try {
    model = fromBinary(ModelProtoSchema, bytes, { readUnknownFields: false });
  } catch (cause) {
    throw new OpsmithError(`This is not an ONNX model, or it is damaged: ${(cause as Error).message}.`, { cause });
  }
  if (model.graph === undefined) throw new OpsmithError('This is not an ONNX model: it has no graph.');
  const setting = { opsets: new Map(opsetsOf(model.opsetImport)), arguments: new Map(), depth: 0 };
  return new ModelReader(model, options).readGraph(model.graph, setting);
}
