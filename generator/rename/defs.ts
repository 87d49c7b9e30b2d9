// Renames an op or a field in the YAML by editing its text, so that comments and layout stay.
import { isMap, isScalar, isSeq, parseDocument, Scalar } from 'yaml';
import type { TextFile } from '../files.ts';
import { DERIVED_NAMES } from '../load/gradients/forward.ts';
import type { OpModel } from '../model/catalogue.ts';
import { fieldNames } from '../model/fields.ts';
import { usualAttributes } from '../model/mappings.ts';
import { namesOf } from '../names.ts';
import { applyEdits, type Edit } from './edits.ts';
import { fieldRenamer, type Renamer, renameInScalar } from './expressions.ts';

/** A key or a value within a base, an op or a rule. */
interface Place {
  /** Such as `ops.Convolution`. */
  readonly entry: string;
  /** Within the entry, with dots, and without the positions in lists. */
  readonly path: string;
  readonly node: unknown;
  readonly isKey: boolean;
}

/** The values that are neither an expression nor the name of a field. */
const PLAIN_VALUE =
  /^(extends|types|traits|examples|rejects|inputs)\b|\bdoc$|^members\.\w+(\.type)?$|^(onnx|tflite)(\.op|\.domain)?$|^instruction\.(name|rename)\b/;
/** The keys that are the name of a field. */
const FIELD_KEY =
  /^(?!(let|types|reduce|instruction|onnx|tflite|constraints)\.)\w+\.\w+$|^(instruction\.(rename|updates)|(onnx|tflite)\.members)\.\w+$/;

function placesIn(node: unknown, steps: readonly string[] = []): Place[] {
  const place = (at: readonly string[], found: unknown, isKey: boolean): Place[] =>
    at.length < 2 ? [] : [{ entry: at.slice(0, 2).join('.'), path: at.slice(2).join('.'), node: found, isKey }];
  if (isSeq(node)) return node.items.flatMap((item) => placesIn(item, steps));
  const pairs = isMap(node) ? node.items : [];
  return [
    ...place(steps, node, false),
    ...pairs.flatMap(({ key, value }) => {
      const inner = [...steps, String(isScalar(key) ? key.source : key)];
      return [...place(inner, key, true), ...placesIn(value, inner)];
    }),
  ].filter(({ entry }) => /^(bases|ops|rules)\./.test(entry));
}

function parsePlaces({ text }: TextFile): Place[] {
  return placesIn(parseDocument(text).contents);
}

function replaceScalar({ node }: Place, from: string, to: string): Edit[] {
  const [start, end] = (isScalar(node) && node.value === from && node.range) || [];
  return start === undefined || end === undefined ? [] : [{ start, end, text: to }];
}

function editExpression({ node, path, isKey }: Place, source: string, from: string, renamer: Renamer): Edit[] {
  if (isKey || !isScalar(node) || PLAIN_VALUE.test(path)) return [];
  return renameInScalar(node, source, from, renamer, path === 'constraints.message');
}

function forwardOf({ definition: { def } }: OpModel): string | undefined {
  return def.gradientOf ?? def.adjointOf?.op;
}

/** Applies the edits that `edit` gives for each place. */
function editFiles(
  files: readonly TextFile[],
  word: string,
  edit: (place: Place, source: string) => Edit[],
): TextFile[] {
  return files.map((file) => {
    const edits = file.text.includes(word) ? parsePlaces(file).flatMap((place) => edit(place, file.text)) : [];
    return { ...file, text: applyEdits(file.text, edits) };
  });
}

/** The new name of `op`, and of each gradient op that is named after it. */
export function newOpNames(ops: readonly OpModel[], op: OpModel, to: string): Map<string, string> {
  const family = ops.filter((other) => other === op || forwardOf(other) === op.name);
  return new Map(family.map(({ name }) => [name, name.replace(op.name, to)]));
}

export function renameOps(files: readonly TextFile[], names: ReadonlyMap<string, string>): TextFile[] {
  let edited = [...files];
  for (const [from, to] of names) {
    edited = editFiles(edited, from, (place, source) => {
      const isDeclaration = place.isKey && place.path === '' && place.entry.startsWith('ops.');
      return isDeclaration ? replaceScalar(place, from, to) : editExpression(place, source, from, () => to);
    });
  }
  return edited;
}

/** A mapping that lists no attributes takes them from the members' names, so it must list them once one changes. */
function keepAttributes(
  { node, path, isKey }: Place,
  source: string,
  op: OpModel | undefined,
  from: string,
  to: string,
): Edit[] {
  const usual = Object.entries(op ? usualAttributes(op.fields) : {});
  if (path !== 'onnx' || isKey || !usual.some(([, member]) => member === from)) return [];
  const attributes = `attributes: { ${usual.map(([key, member]) => `${key}: ${member === from ? to : member}`).join(', ')} }`;
  if (node instanceof Scalar && node.range) {
    const [start, end] = node.range;
    return [{ start, end, text: `{ op: ${source.slice(start, end)}, ${attributes} }` }];
  }
  if (!isMap(node) || node.has('attributes')) return [];
  const [start] = (node.items[0].key as Scalar).range ?? [0];
  const separator = node.flow ? ', ' : `\n${' '.repeat(start - source.lastIndexOf('\n', start) - 1)}`;
  return [{ start, end: start, text: attributes + separator }];
}

function editField(
  place: Place,
  source: string,
  from: string,
  to: string,
  ops: ReadonlySet<string>,
  isOwn: boolean,
): Edit[] {
  if (place.isKey) return isOwn && FIELD_KEY.test(place.path) ? replaceScalar(place, from, to) : [];
  return editExpression(place, source, from, fieldRenamer(to, ops, isOwn));
}

/** The ops `wanted`, every op that shares with one a base that speaks of `field`, and their gradient ops. */
function sharersOf(
  files: readonly TextFile[],
  ops: readonly OpModel[],
  wanted: readonly OpModel[],
  field: string,
): OpModel[] {
  const mentions = (file: TextFile): Place[] =>
    parsePlaces(file).filter((place) => editField(place, file.text, field, `${field}2`, new Set(), true).length > 0);
  const speaking = new Set(files.flatMap(mentions).map(({ entry }) => entry));
  const hasField = ({ fields }: OpModel): boolean => fieldNames(fields).includes(field);
  const sharers = new Set(wanted);
  for (const sharer of sharers) {
    const shared = sharer.definition.entries.filter((entry) => speaking.has(entry));
    for (const other of ops) {
      const sharesBase = hasField(other) && other.definition.entries.some((entry) => shared.includes(entry));
      const isFamily = forwardOf(other) === sharer.name || (forwardOf(sharer) === other.name && hasField(other));
      if (sharesBase || isFamily) sharers.add(other);
    }
  }
  return [...sharers];
}

function renameInOps(files: readonly TextFile[], ops: readonly OpModel[], from: string, to: string): TextFile[] {
  const names = new Set(namesOf(ops));
  const owners = new Map(ops.flatMap((op) => op.definition.entries.map((entry) => [entry, op])));
  return editFiles(files, from, (place, source) => editField(place, source, from, to, names, owners.has(place.entry)));
}

export function renameField(
  files: readonly TextFile[],
  ops: readonly OpModel[],
  wanted: readonly OpModel[],
  from: string,
  to: string,
): TextFile[] {
  const sharers = sharersOf(files, ops, wanted, from);
  const ownerOf = ({ entry }: Place): OpModel | undefined =>
    sharers.find(({ definition }) => definition.entries.includes(entry));
  let edited = renameInOps(files, sharers, from, to);
  edited = editFiles(edited, 'onnx', (place, source) => keepAttributes(place, source, ownerOf(place), from, to));
  for (const derive of DERIVED_NAMES) edited = renameInOps(edited, sharers.filter(forwardOf), derive(from), derive(to));
  return edited;
}
