// The rows that an op adds to the ONNX and TFLite import tables.
import { suggestion } from '../diagnostics.ts';
import { objectBlock, objectText } from '../expression/code.ts';
import { Scope } from '../expression/scope.ts';
import type { OnnxDef } from '../load/schema.ts';
import type { Path } from '../load/source.ts';
import { namesOf, quote, snakeCase } from '../names.ts';
import type { OpContext } from './body.ts';
import { compileMemberValue, presentEntries } from './class-model.ts';
import { type OpFields, requiredNames } from './fields.ts';

/** The room on a line of the table. */
const ROW_WIDTH = 117;

/** By their keys in a definition. */
export const IMPORT_FORMATS = { onnx: 'ONNX', tflite: 'TFLite' } as const;
export type ImportFormat = keyof typeof IMPORT_FORMATS;

export interface MappingModel {
  readonly domain: string;
  readonly op: string;
  readonly since: number;
  readonly until: number;
  /** Where the definition says it. */
  readonly path: Path;
  /** The `OnnxMapping` or `TfliteMapping`. */
  readonly text: string;
}

/** With its domain, unless that is the default one. */
export function qualifiedName({ domain, op }: MappingModel): string {
  return domain === '' ? op : `${domain}.${op}`;
}

/** Unless they are listed, the attributes are the members under ONNX's spelling. */
export function usualAttributes(fields: OpFields): Record<string, string> {
  const members = fields.members.filter((member) => member.fromResult === undefined);
  return Object.fromEntries(members.map(({ name }) => [snakeCase(name), name]));
}

function checkNames({ definition, fields }: OpContext, mapping: OnnxDef, path: Path): void {
  const expectAmong = (names: readonly string[], known: readonly string[], key: string): void => {
    for (const name of names.filter((given) => !known.includes(given))) {
      definition.report([...path, key], `unknown name "${name}".${suggestion(name, known)}`, { text: name });
    }
  };
  expectAmong(mapping.inputs ?? [], namesOf(fields.inputs), 'inputs');
  expectAmong(Object.values(mapping.attributes ?? {}), namesOf(fields.members), 'attributes');
  expectAmong(Object.keys(mapping.members ?? {}), namesOf(fields.members), 'members');
}

function buildMapping(context: OpContext, format: ImportFormat, mapping: OnnxDef, path: Path): MappingModel {
  const isOnnx = format === 'onnx';
  const { definition, fields } = context;
  const { domain = '', op, since, until, members = {} } = mapping;
  const { inputs = namesOf(fields.inputs), attributes = isOnnx ? usualAttributes(fields) : {} } = mapping;
  checkNames(context, mapping, path);

  const given = [...inputs, ...Object.values(attributes), ...Object.keys(members)];
  const missing = requiredNames(fields).find((name) => !given.includes(name));
  if (missing !== undefined && !definition.hasMistakes) {
    definition.report(
      path,
      `nothing in ${IMPORT_FORMATS[format]}'s ${op} gives "${missing}". Name it in this mapping.`,
    );
  }

  const scope = new Scope(context.environment, []);
  const fixedMembers = fields.members
    .filter(({ name }) => Object.hasOwn(members, name))
    .map((member) => {
      const value = compileMemberValue(context, member, members[member.name], [...path, 'members', member.name], scope);
      return [member.name, value.text] as const;
    });
  const entries = presentEntries({
    domain: isOnnx && quote(domain),
    op: quote(op),
    since,
    until,
    node: `${definition.name}Node`,
    inputs: `[${inputs.map(quote).join(', ')}]`,
    attributes: isOnnx && objectBlock(Object.entries(attributes).map(([key, name]) => [key, quote(name)])),
    members: fixedMembers.length > 0 && objectText(fixedMembers),
  });
  return { domain, op, since: since ?? 1, until: until ?? Infinity, path, text: objectBlock(entries, ROW_WIDTH) };
}

export function buildMappings(context: OpContext, format: ImportFormat): MappingModel[] {
  const written = context.definition.def[format] ?? [];
  return [written].flat().map((mapping, position) => {
    const path = Array.isArray(written) ? [format, position] : [format];
    return buildMapping(context, format, typeof mapping === 'string' ? { op: mapping } : mapping, path);
  });
}
