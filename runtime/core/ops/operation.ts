// What nodes and instructions have in common: named operands, members, and a verifier.
import type { Assignment } from '../formula/formula.ts';
import { type Operand, TensorType } from '../tensor-type.ts';
import type { Direction, MemberValue, OperandInfo, OpInfo, Trait } from './op-info.ts';
import { type Guard, Verifier } from './verifier.ts';
import { verifyKinds, verifyMember } from './verify-fields.ts';

export interface NamedArgs {
  /** Shown in errors and listings. A function makes one up where it is left out. */
  readonly name?: string;
}

export type OperationClass<T> = (new (args: never) => T) & { readonly info: OpInfo };

export abstract class Operation<T extends Operand> {
  /** The op's name, such as `Convolution`. */
  abstract readonly kind: string;
  readonly info: OpInfo;
  name: string;
  readonly #operands = new Map<string, readonly T[]>();

  protected constructor(info: OpInfo, args: NamedArgs) {
    this.info = info;
    this.name = args.name ?? '';
    const verify: Verifier = this.verifier();
    for (const key of Object.keys(args)) {
      const isKey = (field: { name: string }): boolean => field.name === key;
      if (key === 'name' || info.operands.some(isKey) || info.members.some(isKey)) continue;
      const fields = [...info.operands, ...info.members].map((field) => field.name);
      verify.fail(`unknown argument "${key}". It takes ${fields.join(', ')}`);
    }
    for (const member of info.members) verifyMember(member, Reflect.get(args, member.name), verify);
  }

  /** How errors name this op. */
  get place(): string {
    return this.name === '' ? this.info.kind : `${this.info.kind} ${JSON.stringify(this.name)}`;
  }

  hasTrait(trait: Trait): boolean {
    return this.info.traits.includes(trait);
  }

  /** The tensors in one field: none for an absent optional operand, any number for a variadic one. */
  operandsNamed(field: string): readonly T[] {
    return this.#operands.get(field) ?? [];
  }

  /** Each operand with its field, in declaration order, limited to `directions` if any are given. */
  operandEntries(...directions: Direction[]): (readonly [OperandInfo, T])[] {
    const entries: (readonly [OperandInfo, T])[] = [];
    for (const field of this.info.operands) {
      if (directions.length > 0 && !directions.includes(field.direction)) continue;
      for (const operand of this.operandsNamed(field.name)) entries.push([field, operand]);
    }
    return entries;
  }

  memberValues(): Record<string, MemberValue> {
    const values: Record<string, MemberValue> = {};
    for (const { name } of this.info.members) values[name] = Reflect.get(this as object, name);
    return values;
  }

  /** Throws if the op breaks its rules. Returns what is left to check once the symbols are known. */
  verify(): Guard[] {
    const verify = this.verifier();
    verifyKinds(this, verify);
    this.checkConstraints(verify);
    return verify.guards;
  }

  /** What the op computes, one assignment per result, if its definition says so in a declarative form. */
  assignments(): Assignment<T>[] | undefined {
    return undefined;
  }

  protected checkConstraints(_verify: Verifier): void {}

  protected verifier(): Verifier {
    return new Verifier(this.place);
  }

  protected operandNamed(field: string): T {
    return this.operandsNamed(field)[0];
  }

  protected setOperands(field: string, operands: readonly T[]): void {
    this.#operands.set(field, operands);
  }

  /** Takes one field's operands from a constructor's arguments. */
  protected bindOperands(
    field: OperandInfo,
    args: object,
    convert: (given: unknown) => unknown = (given) => given,
  ): void {
    const given: unknown = Reflect.get(args, field.name);
    if (given === undefined && (field.optional || field.direction === 'scratch')) return;
    const operands = (Array.isArray(given) ? given : [given]).map(convert) as (T | undefined)[];
    const areTensors = operands.every((operand) => operand?.type instanceof TensorType);
    if (!areTensors || Array.isArray(given) !== Boolean(field.variadic)) {
      const expected = field.variadic ? 'a list of tensors' : 'a tensor';
      this.verifier().fail(
        `${field.name} ${given === undefined ? 'is missing' : `must be ${expected} of its function`}`,
      );
    }
    this.setOperands(field.name, operands as T[]);
  }

  /** A new op of the same class from `fields` and the members, with `changes` applied. */
  protected rebuild(fields: readonly OperandInfo[], changes: object): this {
    const args: Record<string, unknown> = this.memberValues();
    args.name = this.name;
    for (const { name, variadic } of fields) args[name] = variadic ? this.operandsNamed(name) : this.operandNamed(name);
    return new (this.constructor as new (args: object) => this)(Object.assign(args, changes));
  }
}
