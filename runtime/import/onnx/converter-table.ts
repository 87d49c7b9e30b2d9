// Finds the converter for a node: a mapping from the definitions, or a hand-written one.
import { type MemberInfo, type MemberValue, type OnnxMapping, type OpPack, OpsmithError } from '../../core/index.ts';
import type { Problems } from '../problems.ts';
import { Attributes } from './attributes.ts';
import type { Converter } from './converter.ts';
import { CONVERTERS } from './converters/index.ts';
import { describeNode, type OnnxGraph, type OnnxNode, qualifiedName, subgraphsOf } from './model.ts';
import { CONTROL_FLOW_ATTRIBUTES } from './stages/control-flow.ts';

/** After the last, ops may mean other things. The forms that ended before opset 6 are refused by their attributes. */
const OPSETS = { first: 1, last: 27 } as const;

function memberFrom(node: Attributes, attribute: string, { type, list, values }: MemberInfo): MemberValue {
  if (values !== undefined && !list) return node.choice(attribute, values);
  if (type === 'string') return list ? node.strings(attribute) : node.string(attribute);
  if (type === 'float') return list ? node.floats(attribute) : node.float(attribute);
  if (type === 'bool') return list ? node.ints(attribute).map(Boolean) : node.flag(attribute);
  if (type === 'element') return node.kind(attribute);
  return list ? node.ints(attribute) : node.int(attribute);
}

function mappedConverter(mapping: OnnxMapping): Converter {
  const { operands, members } = mapping.node.info;
  const membersOf = (node: Attributes): Record<string, MemberValue> => {
    const given = Object.entries(mapping.attributes).filter(([attribute]) => node.has(attribute));
    const info = (name: string): MemberInfo => members.find((member) => member.name === name) as MemberInfo;
    return {
      ...mapping.members,
      ...Object.fromEntries(given.map(([attribute, name]) => [name, memberFrom(node, attribute, info(name))])),
    };
  };
  const isVariadic = (name: string): boolean => operands.some((field) => field.name === name && field.variadic);
  return {
    attributes: Object.keys(mapping.attributes),
    check: membersOf,
    convert(node) {
      if (node.carried.length > mapping.inputs.length && !mapping.inputs.some(isVariadic)) {
        node.fail(`it takes ${mapping.inputs.length} inputs, but has ${node.carried.length}`);
      }
      const inputs = mapping.inputs.map((name, position) => [
        name,
        isVariadic(name) ? node.inputs.slice(position) : node.optionalInput(position),
      ]);
      const args = { ...Object.fromEntries(inputs), ...membersOf(node) };
      return node.graph.add(new mapping.node(args as never)).resultValues;
    },
  };
}

export class ConverterTable {
  readonly #mappings = new Map<string, OnnxMapping[]>();
  readonly #converters = new Map<OnnxMapping, Converter>();

  constructor(pack: OpPack) {
    for (const mapping of pack.onnx) {
      const name = qualifiedName(mapping.domain, mapping.op);
      this.#mappings.set(name, [...(this.#mappings.get(name) ?? []), mapping]);
    }
  }

  has(domain: string, op: string): boolean {
    const name = qualifiedName(domain, op);
    return this.#mappings.has(name) || Object.hasOwn(CONVERTERS, name);
  }

  /** A hand-written converter serves the opsets that no mapping covers. */
  find({ domain, op, opset }: OnnxNode): Converter | undefined {
    const name = qualifiedName(domain, op);
    const mapping = this.#mappings
      .get(name)
      ?.find(({ since = 0, until = Infinity }) => since <= opset && opset <= until);
    if (mapping === undefined) return Object.hasOwn(CONVERTERS, name) ? CONVERTERS[name] : undefined;
    if (!this.#converters.has(mapping)) this.#converters.set(mapping, mappedConverter(mapping));
    return this.#converters.get(mapping);
  }

  /** Notes every op, attribute and type in `graph` and its subgraphs that cannot be imported. */
  findProblems(graph: OnnxGraph, problems: Problems): void {
    for (const node of graph.nodes) {
      for (const problem of this.#problemsOf(node)) problems.add(problem, describeNode(node));
      for (const subgraph of subgraphsOf(node)) this.findProblems(subgraph, problems);
    }
  }

  *#problemsOf(node: OnnxNode): Iterable<string> {
    const name = qualifiedName(node.domain, node.op);
    const converter = this.find(node);
    const attributes = CONTROL_FLOW_ATTRIBUTES.get(name) ?? (converter && (converter.attributes ?? []));
    if (node.domain === '' && (node.opset < OPSETS.first || node.opset > OPSETS.last)) {
      yield `opset ${node.opset} (opsets ${OPSETS.first} to ${OPSETS.last} are supported)`;
    } else if (attributes === undefined) {
      yield `the op ${name}`;
    } else {
      for (const attribute of node.attributes.keys())
        if (!attributes.includes(attribute)) yield `the attribute "${attribute}" of ${name}`;
      for (const wire of node.inputs)
        if (wire?.narrowType && !converter?.readsNarrowTypes) yield `the type ${wire.narrowType} for ${name}`;
      try {
        converter?.check?.(new Attributes(node));
      } catch (error) {
        if (!(error instanceof OpsmithError)) throw error;
        yield `${name}: ${error.message.slice(0, -1)}`;
      }
    }
  }
}
