// The op reference: what the templates of an op's page and of the support table are given.
import type { Library } from '../expression/library.ts';
import { expressionText } from '../expression/parse.ts';
import { describeType } from '../expression/types.ts';
import { literal } from '../literal.ts';
import { type ExpressionDef, writtenResult } from '../load/schema.ts';
import type { Catalogue, OpModel } from '../model/catalogue.ts';
import type { InputField, MemberField } from '../model/fields.ts';
import type { Support } from '../model/support.ts';
import { sortedBy } from '../names.ts';
import { markdownBlock, markdownCode, markdownTable, markdownText } from './markdown.ts';

function expression(def: ExpressionDef | undefined): string {
  return def === undefined ? '' : markdownCode(expressionText(def) || "''");
}

function notes(flags: Readonly<Record<string, unknown>>, doc: string | undefined): string {
  const sentences = Object.keys(flags).filter((flag) => flags[flag]);
  return [...sentences.map((flag) => `${flag}.`), markdownText(doc)].join(' ').trim();
}

function inputRow({ name, doc, kindNames, variable, optional, variadic, overwritten }: InputField): string[] {
  const kinds = `${variable === undefined ? '' : `${variable}: `}${kindNames.join(', ')}`;
  return [markdownCode(name), kinds, notes({ Optional: optional, 'A list': variadic, Overwritten: overwritten }, doc)];
}

function memberRow(member: MemberField): string[] {
  const { name, doc, itemType, values, list, optional, min, max } = member;
  const choices = values?.map(markdownCode).join(', ');
  const type =
    choices === undefined ? markdownCode(list ? `${itemType}[]` : itemType) : `${list ? 'list' : 'one'} of ${choices}`;
  const flags = { Optional: optional, [`At least ${min}`]: min !== undefined, [`At most ${max}`]: max !== undefined };
  return [markdownCode(name), type, expression(member.default), notes(flags, doc)];
}

function resultRows({ definition }: OpModel): string[][] {
  return Object.keys(definition.def.results ?? {}).map((name) => {
    const { type, element, dims, doc, variadic } = writtenResult(definition.def, name);
    const typeText = type === undefined ? `${expression(element)} in the shape ${expression(dims)}` : expression(type);
    return [markdownCode(name), typeText, notes({ 'A list': variadic }, doc)];
  });
}

/** The `let` names and the formula or lowering, as the definition has them. */
function definitionLines({ definition: { def, usedLets } }: OpModel): string[] {
  const linesOf = (label: string, value: unknown): string[] => {
    if (value === undefined) return [];
    if (typeof value !== 'object' || Array.isArray(value))
      return [`${label} = ${expressionText(value as ExpressionDef).replace(/\s+/g, ' ')}`];
    return Object.entries(value as object).flatMap(([key, item]) => linesOf(`${label}.${key}`, item));
  };
  const lets = Object.entries(def.let ?? {}).filter(([name]) => usedLets.has(name));
  return [
    ...lets.flatMap(([name, value]) => linesOf(`let ${name}`, value)),
    ...(['compute', 'index', 'reduce', 'lower'] as const).flatMap((key) => linesOf(key, def[key])),
  ];
}

const SUPPORT_HEAD = ['Interpreter', 'Native and wasm', 'ONNX', 'TFLite'];

function supportCells({ interpreter, compiled, onnx, tflite }: Support): string[] {
  return [interpreter, compiled, markdownText(onnx), markdownText(tflite)];
}

export function pageData(op: OpModel, support: Support): object {
  const { def } = op.definition;
  const lines = definitionLines(op);
  const examples = (def.examples ?? []).map((example) => literal(example));
  return {
    ...op,
    doc: markdownText(def.doc),
    tables: [
      markdownTable(['Input', 'Kinds', 'Notes'], op.fields.inputs.map(inputRow)),
      markdownTable(['Member', 'Type', 'Default', 'Notes'], op.fields.members.map(memberRow)),
      markdownTable(['Result', 'Type', 'Notes'], resultRows(op)),
    ].filter(Boolean),
    constraints: def.constraints?.map(({ that }) => markdownCode(that)),
    formula: lines.length > 0 && markdownBlock(lines.join('\n'), 'text'),
    examples: examples.length > 0 && markdownBlock(examples.join('\n'), 'js'),
    support: markdownTable(SUPPORT_HEAD, [supportCells(support)]),
  };
}

export function indexData({ ops, kindSets }: Catalogue, supportOf: (op: OpModel) => Support): object {
  const rows = ops.map((op) => [`[${op.name}](ops/${op.name}.md)`, ...supportCells(supportOf(op))]);
  const sets = kindSets.map(({ name, kinds }) => [markdownCode(name), kinds.join(', ')]);
  return { ops: markdownTable(['Op', ...SUPPORT_HEAD], rows), kindSets: markdownTable(['Set', 'Kinds'], sets) };
}

export function functionsData(library: Library): object {
  const rows = sortedBy(library.names, (name) => name.toLowerCase()).flatMap((name) =>
    library.overloads(name).map(({ params, parameterNames = [], result, doc }) => {
      const parameters = params.map((type, position) => `${parameterNames[position]}: ${describeType(type)}`);
      return [markdownCode(`${name}(${parameters.join(', ')})`), markdownCode(describeType(result)), markdownText(doc)];
    }),
  );
  return { functions: markdownTable(['Function', 'Gives', 'Notes'], rows) };
}
