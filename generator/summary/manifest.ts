// What callers can see of a catalogue. It is stored beside the generated code, so that the next run can say what changed.
import { expressionText } from '../expression/parse.ts';
import { literal } from '../literal.ts';
import { digest, Memo } from '../memo.ts';
import type { Catalogue, OpModel } from '../model/catalogue.ts';
import { fieldNames } from '../model/fields.ts';
import { qualifiedName } from '../model/mappings.ts';
import { namesOf, sortedBy } from '../names.ts';
import { generatedNote } from '../render/mark.ts';

export const MANIFEST_FILE = 'manifest.json';
const MANIFEST_VERSION = 1;

export interface FieldSummary {
  readonly type: string;
  /** For an input: the names of its kinds and sets. */
  readonly kinds?: readonly string[];
  readonly optional?: boolean;
  readonly default?: string;
  readonly min?: number;
  readonly max?: number;
}

/** The parts that are only told apart, by a digest of each. */
export type Part = 'doc' | 'examples' | 'formula' | 'lowering' | 'results' | 'traits';

export interface OpSummary {
  /** By role and name, such as `input filter`. */
  readonly fields: Readonly<Record<string, FieldSummary>>;
  /** Its classes, the fields of its instruction and its import mappings, in words. */
  readonly offers: readonly string[];
  readonly constraints: readonly string[];
  readonly parts: Readonly<Partial<Record<Part, string>>>;
}

export interface Manifest {
  readonly kinds: Readonly<Record<string, readonly string[]>>;
  readonly enums: Readonly<Record<string, readonly string[]>>;
  readonly ops: Readonly<Record<string, OpSummary>>;
  readonly rules: Readonly<Record<string, string>>;
}

export const EMPTY_MANIFEST: Manifest = { kinds: {}, enums: {}, ops: {}, rules: {} };

function shortDigest(text: string): string {
  return digest(text.replace(/\s+/g, ' ')).slice(0, 6);
}

function describeFields({ fields }: OpModel): Record<string, FieldSummary> {
  const tensor = (variadic: boolean | undefined): string => (variadic ? 'tensor[]' : 'tensor');
  return Object.fromEntries([
    ...fields.inputs.map(({ name, variadic, kindNames, optional }) => [
      `input ${name}`,
      { type: tensor(variadic), kinds: kindNames, optional },
    ]),
    ...fields.members.map(({ name, enumName, itemType, list, optional, hasDefault, default: written, min, max }) => [
      `member ${name}`,
      {
        type: `${enumName ?? itemType}${list ? '[]' : ''}`,
        optional: optional || hasDefault || undefined,
        default: written === undefined ? undefined : expressionText(written),
        min: Number.isFinite(min) ? min : undefined,
        max: Number.isFinite(max) ? max : undefined,
      },
    ]),
    ...fields.results.map(({ name, variadic }) => [`result ${name}`, { type: tensor(variadic) }]),
  ]);
}

function describeOffers({ node, instruction, onnx, tflite, fields }: OpModel): string[] {
  const nodeNames = fieldNames(fields);
  const ownNames = namesOf(instruction ? [...instruction.operands, ...instruction.members] : []);
  return [
    ...[node, instruction].flatMap((model) => (model ? [`class ${model.className}`] : [])),
    ...ownNames.filter((name) => !nodeNames.includes(name)).map((name) => `instruction field ${name}`),
    ...onnx.map((mapping) => `import of ONNX ${qualifiedName(mapping)}`),
    ...tflite.map(({ op }) => `import of TFLite ${op}`),
  ];
}

function describeOp(op: OpModel): OpSummary {
  const { def } = op.definition;
  const { inputs, members, results } = op.fields;
  const texts: Record<Part, string | undefined> = {
    doc: [def, ...inputs, ...members, ...results].map(({ doc }) => doc ?? '').join(''),
    examples: literal([def.examples, def.rejects]),
    formula: op.semantics.formulas.map(({ body }) => body.text).join(),
    lowering: op.node?.lowering?.text,
    results: op.semantics.resultTypes?.text,
    traits: op.traits.join(),
  };
  return {
    fields: describeFields(op),
    offers: describeOffers(op),
    constraints: (def.constraints ?? []).map(({ that }) => shortDigest(that)),
    parts: Object.fromEntries(
      Object.entries(texts).flatMap(([part, text]) => (text ? [[part, shortDigest(text)]] : [])),
    ),
  };
}

export function describeCatalogue({ kindSets, enums, ops, rules }: Catalogue, known = new Memo<OpSummary>()): Manifest {
  const byName = <T extends { name: string }, Value>(
    items: readonly T[],
    describe: (item: T) => Value,
  ): Record<string, Value> =>
    Object.fromEntries(sortedBy(items, (item) => item.name).map((item) => [item.name, describe(item)]));
  return {
    kinds: byName(kindSets, ({ kinds }) => kinds),
    enums: byName(enums, ({ values }) => values),
    ops: byName(ops, (op) => known.get(op.name, op.stamp, () => describeOp(op))),
    rules: byName(rules, ({ def }) => shortDigest(literal([def.match, def.where, def.when, def.replace]))),
  };
}

/** JSON with a line for each op, so that a diff touches only the ops that changed. */
export function manifestText(manifest: Manifest): string {
  const sections = Object.entries(manifest).map(([section, entries]) => {
    const lines = Object.entries(entries).map(([name, value]) => `\n    "${name}": ${JSON.stringify(value)}`);
    return `"${section}": {${lines.join(',')}\n  }`;
  });
  const head = [`"$comment": "${generatedNote('the definitions')}"`, `"version": ${MANIFEST_VERSION}`];
  return `{\n  ${[...head, ...sections].join(',\n  ')}\n}\n`;
}

/** Undefined if `text` is of another version or is damaged, as by a merge. The next run writes it afresh. */
export function parseManifest(text: string): Manifest | undefined {
  try {
    const stored = JSON.parse(text);
    return stored.version === MANIFEST_VERSION ? stored : undefined;
  } catch {
    return undefined;
  }
}
