// The checks that follow from an op's field list alone. Its own constraints run afterwards and rely on them.
import { isElementType } from '../element-kind.ts';
import { isDim } from '../symbolic/polynomial.ts';
import { type Operand, TensorType } from '../tensor-type.ts';
import type { MemberInfo, MemberType } from './op-info.ts';
import type { Operation } from './operation.ts';
import { show, type Verifier } from './verifier.ts';

const MEMBER_TESTS: Record<MemberType, { description: string; test: (value: unknown) => boolean }> = {
  bool: { description: 'true or false', test: (value) => typeof value === 'boolean' },
  int: { description: 'a whole number', test: Number.isInteger },
  uint: {
    description: 'a whole number that is not negative',
    test: (value) => Number.isInteger(value) && (value as number) >= 0,
  },
  float: { description: 'a number', test: (value) => typeof value === 'number' },
  string: { description: 'a string', test: (value) => typeof value === 'string' },
  dim: { description: 'a whole number or a symbolic dimension', test: isDim },
  element: { description: 'an element type', test: isElementType },
  type: { description: 'a TensorType', test: (value) => value instanceof TensorType },
};

/** What is wrong with one value of a member, as the end of "it must be ...". */
export function memberRequirement(info: MemberInfo, item: unknown): string | undefined {
  const { description, test } = MEMBER_TESTS[info.type];
  if (info.values !== undefined && !info.values.includes(item as string)) return `one of ${info.values.join(', ')}`;
  if (!test(item)) return description;
  if (typeof item !== 'number') return undefined;
  if (info.min !== undefined && !(item >= info.min)) return `at least ${info.min}`;
  return info.max !== undefined && !(item <= info.max) ? `at most ${info.max}` : undefined;
}

export function verifyMember(info: MemberInfo, value: unknown, verify: Verifier): void {
  if (value === undefined) {
    verify.that(info.optional === true, () => `${info.name} is missing`);
    return;
  }
  verify.that(!info.list || Array.isArray(value), () => `${info.name} is ${show(value)}, but must be a list`);
  for (const item of info.list ? (value as unknown[]) : [value]) {
    const requirement = memberRequirement(info, item);
    if (requirement === undefined) continue;
    verify.fail(`${info.name} is ${show(value)}, but ${info.list ? 'each item ' : ''}must be ${requirement}`);
  }
}

export function verifyKinds(op: Operation<Operand>, verify: Verifier): void {
  const firstOfVariable = new Map<string, { name: string; type: TensorType }>();
  for (const { name, direction, kinds, variable } of op.info.operands) {
    if (direction !== 'in' && direction !== 'inOut') continue;
    for (const { type } of op.operandsNamed(name)) {
      if (kinds !== undefined && !kinds.includes(type.kind)) {
        verify.fail(`${name} is ${type}, but its elements must be one of ${kinds.join(', ')}`);
      }
      if (variable === undefined) continue;
      const first = firstOfVariable.get(variable);
      if (first === undefined) firstOfVariable.set(variable, { name, type });
      else if (first.type.kind !== type.kind) {
        verify.fail(`${name} is ${type}, but must have the element kind of ${first.name}, ${first.type}`);
      }
    }
  }
}

/** For a type that comes from the caller, and not from an op. */
export function verifyType(subject: string, type: TensorType, verify: Verifier): void {
  verify.that(type instanceof TensorType, () => `${subject} has the type ${show(type)}, which is not a TensorType`);
  verify.that(
    isElementType(type.element),
    () => `${subject} has the unknown element type ${JSON.stringify(type.element)}`,
  );
  const areSizes = type.dims.every((size) => isDim(size) && !(typeof size === 'number' && size < 0));
  verify.that(areSizes, () => `${subject} is ${type}, but sizes must be whole numbers that are not negative`);
}
