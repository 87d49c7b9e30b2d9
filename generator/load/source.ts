// One parsed YAML file, and where each of its values stands.
import { type Document, isAlias, isCollection, isMap, isNode, isScalar, isSeq, parseDocument, visit } from 'yaml';
import type { Diagnostic, Location } from '../diagnostics.ts';

const QUOTING_HINT = 'An expression with ": " in it, or a bracket or "!" at its start, needs quotes.';

export type Path = readonly PropertyKey[];

/** The part of a value to point at: its key, or some text within it. */
export type Focus = 'key' | { readonly text: string; readonly occurrence?: number } | undefined;

/** Something that was defined in YAML, and can be blamed for a mistake at `path` within it. */
export interface Reporter {
  report(path: Path, message: string, focus?: Focus): void;
}

export class SourceFile {
  readonly file: string;
  readonly text: string;
  readonly document: Document;

  constructor(file: string, text: string) {
    this.file = file;
    this.text = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
    this.document = parseDocument(this.text, { merge: true, prettyErrors: false });
  }

  at(offset: number): Location {
    return { file: this.file, text: this.text, offset };
  }

  syntaxErrors(): Diagnostic[] {
    const errors = this.document.errors.map(({ code, pos, message }) => ({
      location: this.at(pos[0]),
      message: code === 'DUPLICATE_KEY' ? 'this key is already in the mapping.' : `${message}. ${QUOTING_HINT}`,
    }));
    visit(this.document, {
      Pair: (_position, { key }) => {
        if (!isNode(key) || !isCollection(isAlias(key) ? key.resolve(this.document) : key)) return;
        const message = `a key must be a name, not a list or a mapping. ${QUOTING_HINT}`;
        errors.push({ location: this.at(key.range?.[0] ?? 0), message });
      },
      Alias: (_key, alias, ancestors) => {
        const target = alias.resolve(this.document);
        if (target !== undefined && !ancestors.includes(target)) return;
        const message = `*${alias.source} needs an anchor &${alias.source} on a value that ends before it.`;
        errors.push({ location: this.at(alias.range?.[0] ?? 0), message });
      },
    });
    return errors;
  }

  /** Follows `path` as far as it goes. `depth` is how many of its steps were found. */
  locate(path: Path, focus?: Focus): { location: Location; depth: number } {
    let key: unknown;
    let value: unknown = this.document.contents;
    let depth = 0;
    for (const step of path) {
      const parent = isAlias(value) ? value.resolve(this.document) : value;
      const pair = isMap(parent)
        ? parent.items.find((item) => isScalar(item.key) && item.key.value === step)
        : undefined;
      const child = isSeq(parent) ? parent.items[step as number] : pair?.value;
      if (pair === undefined && child === undefined) break;
      [key, value] = [pair?.key, child];
      depth++;
    }
    const target = (focus === 'key' || depth < path.length || !isNode(value)) && isNode(key) ? key : value;
    const [start, end] = (isNode(target) && target.range) || [0, 0];
    const within =
      typeof focus === 'object' && wordOffsets(this.text.slice(start, end), focus.text)[focus.occurrence ?? 0];
    return { location: this.at(start + (within || 0)), depth };
  }
}

/** Where `word` stands in `text`, other than as part of a longer word. */
export function wordOffsets(text: string, word: string): number[] {
  const escaped = word.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  return Array.from(text.matchAll(new RegExp(`(?<!\\w)${escaped}(?!\\w)`, 'g')), (match) => match.index);
}
