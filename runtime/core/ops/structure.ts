// Compares, hashes and dispatches on ops by what they are, whatever their names.
import { OpsmithError } from '../errors.ts';
import type { Operand } from '../tensor-type.ts';
import { Node } from './node.ts';
import type { Direction, OperandInfo } from './op-info.ts';
import type { Operation } from './operation.ts';
import { show } from './verifier.ts';

/** Tells apart what `show` prints alike: the two zeros, and strings with commas in them. */
export function memberKey(member: unknown): string {
  if (Array.isArray(member)) return `[${member.map(memberKey)}]`;
  if (typeof member === 'string') return JSON.stringify(member);
  return Object.is(member, -0) ? '-0' : show(member);
}

/** NaN equals itself, and 0 differs from -0. */
export function sameMember(left: unknown, right: unknown): boolean {
  return Object.is(left, right) || (typeof left === 'object' && memberKey(left) === memberKey(right));
}

/** A node's results belong to the node, so only its inputs count. Every operand of an instruction does. */
function comparedOperands<T extends Operand>(op: Operation<T>): (readonly [OperandInfo, T])[] {
  const directions: Direction[] = op instanceof Node ? ['in', 'inOut'] : [];
  return op.operandEntries(...directions);
}

/** Whether the two are of one kind, with equal members and the same operands. */
export function structurallyEqual<T extends Operand>(
  left: Operation<T>,
  right: Operation<T>,
  sameOperand: (left: T, right: T) => boolean = Object.is,
): boolean {
  if (left.info !== right.info) return false;
  const [ours, theirs] = [left, right].map(comparedOperands);
  return (
    ours.length === theirs.length &&
    ours.every(([field, operand], at) => field === theirs[at][0] && sameOperand(operand, theirs[at][1])) &&
    sameMember(Object.values(left.memberValues()), Object.values(right.memberValues()))
  );
}

/** Text that is the same for two ops just if they are structurally equal, and their operands have the same keys. */
export function structuralKey<T extends Operand>(
  op: Operation<T>,
  operandKey: (operand: T) => string | number,
): string {
  let key = op.kind;
  for (const [field, operand] of comparedOperands(op)) key += ` ${field.name}=${operandKey(operand)}`;
  for (const { name } of op.info.members) key += ` ${memberKey(Reflect.get(op, name))}`;
  return key;
}

/** A 32-bit FNV-1a hash. Structurally equal ops have the same one, if their operands have the same keys. */
export function structuralHash<T extends Operand>(
  op: Operation<T>,
  operandKey: (operand: T) => string | number = (operand) => operand.name,
): number {
  const text = structuralKey(op, operandKey);
  let hash = 0x811c9dc5;
  for (let position = 0; position < text.length; position++)
    hash = Math.imul(hash ^ text.charCodeAt(position), 0x01000193);
  return hash >>> 0;
}

/** A function for each kind in the union `Op`. */
export type Visitor<Op extends { readonly kind: string }, Result> = {
  readonly [Each in Op as Each['kind']]: (op: Each) => Result;
};

/** Calls the visitor's function for the kind of `op`. */
export function visit<Result>(
  op: { readonly kind: string; readonly place: string },
  visitor: Readonly<Record<string, (op: never) => Result>>,
): Result {
  if (!Object.hasOwn(visitor, op.kind))
    throw new OpsmithError(`${op.place}: the visitor has no function for its kind.`);
  return visitor[op.kind](op as never);
}
