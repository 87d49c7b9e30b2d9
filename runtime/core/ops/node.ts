// The base of every generated node class. A node is verified, and its result types inferred, when it is made.
import { ge } from '../functions/dim.ts';
import { limitPassed } from '../limits.ts';
import { TensorType } from '../tensor-type.ts';
import type { Instruction, InstructionContext } from './instruction.ts';
import type { OperandInfo, OpInfo } from './op-info.ts';
import { type NamedArgs, Operation } from './operation.ts';
import { NodeResult, toValue, type Value, type ValueLike } from './value.ts';
import type { Guard, Verifier } from './verifier.ts';

export type ResultTypes = Readonly<Record<string, TensorType | readonly TensorType[]>>;

/** Where lowerings and rewrites put the nodes that they make. */
export interface NodeSink {
  add<N extends Node>(node: N): N;
}

function verifyResultSize(field: string, type: TensorType, verify: Verifier): void {
  const isNegative = (): string => `${field} would be ${type}, with a negative size`;
  for (const size of type.dims) verify.that(ge(size, 0), isNegative);
  const problem = limitPassed(type.kind, type.dims);
  if (problem !== undefined) verify.fail(`${field} would be ${type}, which ${problem}`);
}

export abstract class Node extends Operation<Value> {
  /** How errors at run time name this node: as the one that it was lowered from, if any. */
  origin: string | undefined;
  readonly #inputFields: readonly OperandInfo[];
  #inputs: readonly Value[] | undefined;
  #results: readonly Value[] = [];
  #guards: readonly Guard[] = [];

  protected constructor(info: OpInfo, args: NamedArgs) {
    super(info, args);
    this.#inputFields = info.operands.filter((field) => field.direction !== 'out');
    for (const field of this.#inputFields) this.bindOperands(field, args, (given) => toValue(given as ValueLike));
  }

  /** Every value that the node reads, in declaration order. */
  get inputValues(): readonly Value[] {
    this.#inputs ??= this.operandEntries('in', 'inOut').map(([, value]) => value);
    return this.#inputs;
  }

  get resultValues(): readonly Value[] {
    return this.#results;
  }

  /** What the node takes for granted about the symbols. */
  get guards(): readonly Guard[] {
    return this.#guards;
  }

  /** A node with the same arguments, apart from `changes`. It is in no function yet. */
  clone(changes: object = {}): this {
    const copy = this.rebuild(this.#inputFields, changes);
    copy.origin = this.origin;
    return copy;
  }

  /** A clone that reads `replace(input)` for each input. */
  withInputs(replace: (input: Value) => Value, changes: object = {}): this {
    const inputs: Record<string, Value | Value[]> = {};
    for (const { name, variadic } of this.#inputFields) {
      const values = this.operandsNamed(name).map(replace);
      inputs[name] = variadic ? values : values[0];
    }
    return this.clone(Object.assign(inputs, changes));
  }

  /** Reads `replacement` in place of `value`. Call it through the function, which keeps the use lists. */
  replaceInput(value: Value, replacement: Value): void {
    const replace = (input: Value): Value => (input === value ? replacement : input);
    for (const { name } of this.#inputFields) {
      const inputs = this.operandsNamed(name);
      if (inputs.includes(value)) this.setOperands(name, inputs.map(replace));
    }
    this.#inputs = undefined;
  }

  /** The instruction that computes this node, where the op has one. */
  toInstruction?(context: InstructionContext): Instruction;

  /** The same results from other ops, where the op's definition has a `lower` expression. */
  lower?(graph: NodeSink): readonly Value[];

  protected inferResultTypes(): ResultTypes {
    return {};
  }

  /** The last step of a constructor, once the members are set. */
  protected createResults(): void {
    const guards = this.verify();
    const verify = this.verifier();
    const types = this.inferResultTypes();
    for (const field of Object.keys(types)) {
      const inferred = types[field];
      const create = (type: TensorType, position: number | ''): Value => {
        verifyResultSize(field, type, verify);
        return new NodeResult(this, `${field}${position}`, type);
      };
      const results = inferred instanceof TensorType ? [create(inferred, '')] : inferred.map(create);
      this.setOperands(field, results);
      this.#results = this.#results.concat(results);
    }
    this.#guards = guards.concat(verify.guards);
  }
}
