// An op pack: a set of ops with everything needed to import and run them. The built-in ops are one.
import type { Rule } from '../rules/rule.ts';
import type { Dim } from '../symbolic/polynomial.ts';
import type { Tensor } from '../tensor.ts';
import type { Instruction, TensorBuffer } from './instruction.ts';
import type { Node, NodeSink } from './node.ts';
import type { MemberValue } from './op-info.ts';
import type { OperationClass } from './operation.ts';
import type { Value } from './value.ts';

/** What a reference kernel sees of one run. */
export interface KernelContext {
  /** The memory of an operand. What an `out` operand holds at first is undefined. */
  tensor(buffer: TensorBuffer): Tensor;
  /** The value of a symbolic member. */
  size(dim: Dim): number;
}

/** Computes one instruction in plain TypeScript. */
export type ReferenceKernel<I extends Instruction = Instruction> = (instruction: I, context: KernelContext) => void;

/** Computes a node's results from other ops. It may return undefined to keep a node that has an instruction. */
export type Lowering<N extends Node = Node, Graph extends NodeSink = NodeSink> = (
  node: N,
  graph: Graph,
) => readonly Value[] | undefined;

/** An ONNX op that is one of ours under another name. */
export interface OnnxMapping {
  readonly domain: string;
  readonly op: string;
  /** The first and the last opset in which the op has this form. */
  readonly since?: number;
  readonly until?: number;
  readonly node: OperationClass<Node>;
  /** Our name for each ONNX input, in order. */
  readonly inputs: readonly string[];
  /** The member that each ONNX attribute sets. */
  readonly attributes: Readonly<Record<string, string>>;
  /** Members that are fixed, or whose default is different in ONNX. */
  readonly members?: Readonly<Record<string, MemberValue>>;
}

/** A builtin or custom TFLite operator that is one of ours under another name. */
export type TfliteMapping = Pick<OnnxMapping, 'op' | 'node' | 'inputs' | 'members'>;

export interface OpPack {
  readonly nodes: readonly OperationClass<Node>[];
  readonly instructions: readonly OperationClass<Instruction>[];
  readonly onnx: readonly OnnxMapping[];
  readonly tflite: readonly TfliteMapping[];
  /** By instruction kind, for those with no declarative form. */
  readonly kernels: Readonly<Record<string, ReferenceKernel<never>>>;
  /** By node kind, for those whose lowering is longer than an expression. */
  readonly lowerings: Readonly<Record<string, Lowering<never, never>>>;
  readonly rules: readonly Rule[];
}

type Examples = readonly Readonly<Record<string, unknown>>[];

/** What a pack's definitions give as `examples` and `rejects`, by the name of the op or rule. */
export interface PackExamples {
  readonly ops: Readonly<Record<string, { readonly examples?: Examples; readonly rejects?: Examples }>>;
  readonly rules: Readonly<Record<string, Examples | undefined>>;
}
