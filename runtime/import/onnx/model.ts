// An ONNX model once it is read: names resolved, local functions inlined and tensors decoded.
import { OpsmithError, type StorageKind, type Tensor } from '../../core/index.ts';

/** As many of the bytes of a weight file as there are, in memory of their own or deferred. */
export type ExternalData = (location: string, offset: number, length: number) => Tensor;

/** What a file declares of a value. Anything may be left out. */
export interface DeclaredType {
  readonly element?: StorageKind;
  /** A string is a named size, and undefined an unnamed one. */
  readonly dims?: readonly (number | string | undefined)[];
}

/** One ONNX value. Told apart by identity, so names may repeat between scopes. */
export interface Wire {
  readonly name: string;
  readonly declared?: DeclaredType;
  readonly initializer?: Tensor;
  /** The name of a type narrower than a byte, whose values are held one to a byte. */
  readonly narrowType?: string;
}

/** Integers are bigints, since a Constant must keep all 64 bits. */
type Plain = number | bigint | string;
export type Attribute = Plain | readonly Plain[] | Tensor | OnnxGraph;

export interface OnnxNode {
  readonly op: string;
  /** Empty for the standard ops. */
  readonly domain: string;
  /** The version of the domain that the model imports. */
  readonly opset: number;
  readonly name: string;
  /** Undefined for an optional one that is left out. */
  readonly inputs: readonly (Wire | undefined)[];
  readonly outputs: readonly (Wire | undefined)[];
  readonly attributes: ReadonlyMap<string, Attribute>;
}

export class OnnxGraph {
  readonly inputs: readonly Wire[];
  readonly nodes: readonly OnnxNode[];
  readonly outputs: readonly Wire[];
  /** The values of enclosing graphs that this one reads. */
  readonly captures: readonly Wire[];

  constructor(parts: OnnxGraph) {
    this.inputs = parts.inputs;
    this.nodes = parts.nodes;
    this.outputs = parts.outputs;
    this.captures = parts.captures;
  }
}

export function subgraphsOf(node: OnnxNode): OnnxGraph[] {
  return [...node.attributes.values()].filter((attribute) => attribute instanceof OnnxGraph);
}

/** Everything that `node` reads, through its subgraphs too. */
export function wiresReadBy(node: OnnxNode): Wire[] {
  return [...node.inputs.filter((wire) => wire !== undefined), ...subgraphsOf(node).flatMap((graph) => graph.captures)];
}

export function qualifiedName(domain: string, op: string): string {
  return domain === '' ? op : `${domain}.${op}`;
}

export function describeNode({ op, domain, name }: Pick<OnnxNode, 'op' | 'domain' | 'name'>): string {
  return `${qualifiedName(domain, op)} ${JSON.stringify(name)}`;
}

/** Adds the node's name to an error that is the model's fault. */
export function withPlace(error: unknown, node: OnnxNode): unknown {
  if (error instanceof OpsmithError) error.message = `ONNX node ${describeNode(node)}: ${error.message}`;
  return error;
}
