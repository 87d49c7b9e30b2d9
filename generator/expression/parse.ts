// Parses the text of an expression, or of a message with `${}` in it, with TypeScript's own parser.
import { ts } from 'ts-morph';
import type { ExpressionDef } from '../load/schema.ts';
import { Memo } from '../memo.ts';
import { ExpressionError } from './code.ts';

/** Without `linkParents` it is faster, but nodes have no `parent` and no `getText`. */
export function parseTypeScript(text: string, linkParents = true): ts.SourceFile {
  const options = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  return ts.createSourceFile('source.ts', text, options, linkParents);
}

/** `root` and everything in it, in the order of the text. */
export function descendants(root: ts.Node): ts.Node[] {
  const found: ts.Node[] = [];
  const visit = (node: ts.Node): void => {
    found.push(node);
    ts.forEachChild(node, visit);
  };
  visit(root);
  return found;
}

export function expressionText(def: ExpressionDef): string {
  return Array.isArray(def) ? `[${def.join(', ')}]` : String(def);
}

/** Words that JavaScript reserves. In a definition they are ordinary names. */
export const KEYWORDS: ReadonlySet<string> = new Set(
  `await break case catch class const continue debugger default delete do else enum export extends finally for function
  if implements import in instanceof interface let new null package private protected public return static super switch
  this throw try typeof var void while with yield`.split(/\s+/),
);

/** `text` with an identifier of the same length in place of each keyword, outside strings. */
function maskKeywords(text: string): string {
  const { SyntaxKind } = ts;
  const scanner = ts.createScanner(ts.ScriptTarget.Latest, false, undefined, text);
  const opensTemplate: boolean[] = [];
  let masked = '';
  for (let token = scanner.scan(); token !== SyntaxKind.EndOfFileToken; token = scanner.scan()) {
    if (token === SyntaxKind.CloseBraceToken && opensTemplate.pop()) token = scanner.reScanTemplateToken(false);
    if (token === SyntaxKind.OpenBraceToken) opensTemplate.push(false);
    if (token === SyntaxKind.TemplateHead || token === SyntaxKind.TemplateMiddle) opensTemplate.push(true);
    const word = scanner.getTokenText();
    masked += KEYWORDS.has(word) ? '$'.repeat(word.length) : word;
  }
  return masked;
}

/** Parses `text` as if JavaScript had no keywords. */
function parseWithoutKeywords(text: string): ts.SourceFile {
  const masked = maskKeywords(text);
  const file = parseTypeScript(masked);
  if (masked === text) return file;
  Object.assign(file, { text });
  for (const name of descendants(file).filter(ts.isIdentifier))
    Object.assign(name, { escapedText: ts.escapeLeadingUnderscores(name.getText()) });
  return file;
}

function parseAfresh(text: string): ts.Expression {
  const file = parseWithoutKeywords(`(${text}\n)`);
  const [error] = (file as { parseDiagnostics?: ts.Diagnostic[] }).parseDiagnostics ?? [];
  if (error !== undefined) {
    throw new ExpressionError(`this is not an expression: ${ts.flattenDiagnosticMessageText(error.messageText, ' ')}`);
  }
  const [statement] = file.statements;
  if (
    file.statements.length !== 1 ||
    !ts.isExpressionStatement(statement) ||
    !ts.isParenthesizedExpression(statement.expression)
  ) {
    throw new ExpressionError('this must be a single expression.');
  }
  return statement.expression.expression;
}

/** A base's expressions are compiled again for each op that extends it. */
const parsed = new Memo<ts.Expression>();

export function parseExpression(text: string): ts.Expression {
  return parsed.get(text, '', () => parseAfresh(text));
}

/** Plain text, in which only `${...}` means anything. */
export function messageText(message: string): string {
  return `\`${message.trim().replace(/[`\\]/g, '\\$&')}\``;
}
