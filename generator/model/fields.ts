// An op's inputs, members and results, with their types resolved.
import {
  ELEMENT_KINDS,
  type ElementKind,
  MEMBER_TYPES,
  type MemberInfo,
  type MemberType,
} from '../../runtime/core/index.ts';
import { suggestion } from '../diagnostics.ts';
import type { OpSignature } from '../expression/scope.ts';
import * as types from '../expression/types.ts';
import type { Definition } from '../load/inherit.ts';
import type { Defs } from '../load/read-defs.ts';
import { type ExpressionDef, writtenResult } from '../load/schema.ts';
import type { Path } from '../load/source.ts';
import { kindSetConstant, namesOf, quote } from '../names.ts';

export interface TensorField {
  readonly name: string;
  readonly doc?: string;
  readonly type: types.Type;
  readonly optional?: boolean;
  readonly variadic?: boolean;
}

export interface InputField extends TensorField {
  readonly overwritten?: boolean;
  readonly variable?: string;
  readonly kinds: readonly ElementKind[];
  /** The kinds and sets as the definition names them. */
  readonly kindNames: readonly string[];
  /** The same kinds in generated code, by the names of their sets. */
  readonly kindsText: string;
}

export interface MemberField {
  readonly name: string;
  readonly doc?: string;
  readonly type: types.Type;
  readonly itemType: MemberType;
  readonly enumName?: string;
  readonly values?: readonly string[];
  readonly list: boolean;
  readonly optional?: boolean;
  readonly hasDefault: boolean;
  readonly default?: ExpressionDef;
  readonly min?: number;
  readonly max?: number;
  readonly fromResult?: ExpressionDef;
}

export interface OpFields extends OpSignature {
  readonly inputs: readonly InputField[];
  readonly members: readonly MemberField[];
  readonly results: readonly TensorField[];
}

export function fieldNames({ inputs, members, results }: OpFields): string[] {
  return namesOf([...inputs, ...members, ...results]);
}

export function memberInfo({ name, itemType, list, values, min, max }: MemberField): MemberInfo {
  return { name, type: itemType, list, values, min, max };
}

/** The kinds that `name` stands for: itself, or the members of a set. Undefined if it is neither. */
export function expandKinds(name: string, defs: Defs, enclosing: readonly string[] = []): ElementKind[] | undefined {
  if (ELEMENT_KINDS.includes(name as ElementKind)) return [name as ElementKind];
  const members = enclosing.includes(name) ? undefined : defs.kinds.get(name)?.def;
  return members?.flatMap((member) => expandKinds(member, defs, [...enclosing, name]) ?? []);
}

export function kindsText(names: readonly string[], defs: Defs): string {
  if (names.length === 1 && defs.kinds.has(names[0])) return kindSetConstant(names[0]);
  return `[${names.map((name) => (defs.kinds.has(name) ? `...${kindSetConstant(name)}` : quote(name))).join(', ')}]`;
}

function tensorType({ optional, variadic }: { optional?: boolean; variadic?: boolean }): types.Type {
  const type = variadic ? types.listOf(types.TENSOR) : types.TENSOR;
  return optional && !variadic ? types.optional(type) : type;
}

function resolveInputs(definition: Definition, defs: Defs): InputField[] {
  const variables = definition.def.types ?? {};
  return Object.entries(definition.def.inputs ?? {}).map(([name, written]) => {
    const input = typeof written === 'string' || Array.isArray(written) ? { type: written } : written;
    const variable = typeof input.type === 'string' && Object.hasOwn(variables, input.type) ? input.type : undefined;
    const path: Path = variable === undefined ? ['inputs', name] : ['types', variable];
    const names = [variable === undefined ? input.type : variables[variable]].flat();
    const kinds = names.flatMap((kind) => {
      const expanded = expandKinds(kind, defs);
      if (expanded !== undefined) return expanded;
      const known = [...ELEMENT_KINDS, ...defs.kinds.keys(), ...Object.keys(variables)];
      definition.report(path, `unknown element kind "${kind}".${suggestion(kind, known)}`, { text: kind });
      return [];
    });
    return {
      ...input,
      name,
      variable,
      kinds,
      kindNames: names,
      kindsText: kindsText(names, defs),
      type: tensorType(input),
    };
  });
}

function resolveMembers(definition: Definition, defs: Defs): MemberField[] {
  return Object.entries(definition.def.members ?? {}).map(([name, written]) => {
    const member = typeof written === 'string' ? { type: written } : written;
    const list = member.type.endsWith('[]');
    const itemName = list ? member.type.slice(0, -2) : member.type;
    const values = defs.enums.get(itemName)?.def.values;
    const itemType = MEMBER_TYPES.find((known) => known === itemName) ?? 'string';
    if (values === undefined && itemType !== itemName) {
      const hint = suggestion(itemName, [...MEMBER_TYPES, ...defs.enums.keys()]);
      definition.report(['members', name], `unknown member type "${itemName}".${hint}`, { text: itemName });
    }
    const item: types.Type =
      itemType === 'string' ? { is: 'string', values } : { is: itemType === 'uint' ? 'int' : itemType };
    const type = list ? types.listOf(item) : item;
    return {
      ...member,
      name,
      list,
      itemType,
      values,
      enumName: values && itemName,
      hasDefault: member.default !== undefined,
      type: member.optional ? types.optional(type) : type,
    };
  });
}

export function resolveFields(definition: Definition, defs: Defs): OpFields {
  const results = Object.keys(definition.def.results ?? {}).map((name) => {
    const { doc, variadic } = writtenResult(definition.def, name);
    return { name, doc, variadic, type: tensorType({ variadic }) };
  });
  return {
    name: definition.name,
    inputs: resolveInputs(definition, defs),
    members: resolveMembers(definition, defs),
    results,
  };
}

/** The inputs and members without which the op cannot be made. */
export function requiredNames({ inputs, members }: OpFields): string[] {
  const withoutDefault = [...inputs, ...members.filter((member) => !member.hasDefault)];
  return withoutDefault.filter((field) => !field.optional).map((field) => field.name);
}
