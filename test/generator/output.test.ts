// biome-ignore-all lint/suspicious/noTemplateCurlyInString: definitions have `${}` in their text.
// What the generator writes: the same for every spelling of a file, with text kept as text, and as a person would write it.
import fc from 'fast-check';
import { ts } from 'ts-morph';
import { describe, expect, it } from 'vitest';
import { compileExpression } from '../../generator/expression/compile.ts';
import { descendants, parseExpression, parseTypeScript } from '../../generator/expression/parse.ts';
import { fixed, Scope } from '../../generator/expression/scope.ts';
import { FLOAT } from '../../generator/expression/types.ts';
import { Generator } from '../../generator/generate.ts';
import { BUILTIN_PROJECT } from '../../generator/project.ts';
import { markdownText } from '../../generator/render/markdown.ts';
import { generator, load, opFile } from './support.ts';

const render = (text: string, file?: string) => generator.render(load(text, file));

const PLAIN = `ops:
  Test:
    doc: >-
      Two
      lines.
    extends: unaryFloat
    members:
      low: { type: float, default: 1 }
      high: { type: float, default: 1 }
    compute: |
      clamp(input,
        low, high)
`;

describe('the output is the same', () => {
  const expected = render(PLAIN);
  it.each([
    ['with CRLF', PLAIN.replaceAll('\n', '\r\n')],
    ['with CR', PLAIN.replaceAll('\n', '\r')],
    ['with a byte-order mark', `\uFEFF${PLAIN}`],
    ['with comments', `# Ops.\n---\n${PLAIN.replace('members:', 'members: # Bounds.\n\n    # More.')}`],
    ['with anchors', PLAIN.replace('low: {', 'low: &bound {').replace(/high: \{.*/, 'high: *bound')],
    ['with merge keys', PLAIN.replace('low: {', 'low: &bound {').replace(/high: \{.*/, 'high: { <<: *bound }')],
  ])('%s', (_, text) => expect(render(text)).toEqual(expected));

  it('with a .yml ending, but for the name in the header', () => {
    const renamed = [...render(PLAIN, 'defs/test.yml')].map(([file, text]) => [file, text.replace('.yml', '.yaml')]);
    expect(new Map(renamed)).toEqual(expected);
  });
});

describe('text stays text', () => {
  const DOC = 'Ends */ here, `code`, ${input}, {{name}}, "it\'s" <b>|\\ 日本語 עברית `';
  const doc = JSON.stringify(DOC);
  const files = render(
    opFile(
      `doc: ${doc}`,
      'extends: unaryFloat',
      `members: { a: { type: string, doc: ${doc}, default: ${doc} } }`,
      'compute: input',
      `constraints: [{ that: "true", message: ${doc} }]`,
    ),
  );

  it('in code', () => {
    const source = parseTypeScript(files.get('generated/nodes/TestNode.ts'));
    expect(source.parseDiagnostics).toEqual([]);
    expect(source.text).toContain(`/** ${DOC.replace('*/', '*\\/')} */\nexport class TestNode`);
    expect(
      descendants(source)
        .filter(ts.isStringLiteral)
        .map(({ text }) => text),
    ).toContain(DOC);
  });

  it('in messages, outside their expressions', () => {
    const [message] = descendants(parseTypeScript(files.get('generated/semantics/Test.ts'))).filter(
      ts.isTemplateExpression,
    );
    expect([message.head.text, message.templateSpans[0].literal.text]).toEqual(DOC.split('${input}'));
  });

  it('in the reference', () => {
    const escaped = 'Ends \\*/ here, `code`, \\${input}, {{name}}, "it\'s" \\<b\\>|\\\\ 日本語 עברית \\`';
    expect(files.get('docs/ops/Test.md')).toContain(`\n${escaped}\n`);
    expect(files.get('docs/ops/Test.md')).toContain(`| ${escaped.replace('|', '\\|')} |`);
    expect(['# a', '1. a', '- a'].map((text) => markdownText(text))).toEqual(['\\# a', '1\\. a', '\\- a']);
  });
});

describe('expressions', () => {
  const { library } = load(PLAIN);
  const scope = new Scope(
    { library },
    ['a', 'b', 'c'].map((name) => [name, fixed({ text: name, type: FLOAT })]),
  );
  const compiled = (text: string) => compileExpression(parseExpression(text), scope).text;

  it.each([
    'a + b * c === 1 || a < -b',
    '(a + b) * c',
    'a - (b - c)',
    '(-a) ** b',
    '-(-a)',
    '(a < b && b < c) || a > c',
  ])('%s has the parentheses that it needs, and no more', (text) => expect(compiled(text)).toBe(text));

  it('keep their value', () => {
    const { number } = fc.letrec((tie) => ({
      number: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom('a', 'b', 'c', '2'),
        fc
          .tuple(tie('number'), fc.constantFrom('+', '-', '*', '/', '%', '**'), tie('number'))
          .map((parts) => `(${parts.join(' ')})`),
        tie('number').map((text) => `(-${text})`),
        fc.tuple(tie('truth'), tie('number'), tie('number')).map(([test, yes, no]) => `(${test} ? ${yes} : ${no})`),
      ),
      truth: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('(a < b)', '(b === c)'),
        fc.tuple(tie('truth'), fc.constantFrom('&&', '||', '==='), tie('truth')).map((parts) => `(${parts.join(' ')})`),
        fc.tuple(tie('truth'), tie('truth'), tie('truth')).map(([test, yes, no]) => `(${test} ? ${yes} : ${no})`),
        tie('truth').map((text) => `(!${text})`),
      ),
    }));
    const evaluate = (text: string) => new Function('a', 'b', 'c', `return ${text}`)(0.3, 1.7, -2.9);
    fc.assert(
      fc.property(number, (text) => Object.is(evaluate(compiled(text)), evaluate(text))),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('can use fields that are named like keywords', () => {
    const files = render(
      opFile(
        'extends: unaryFloat',
        'members: { var: float, default: float }',
        'compute: var * default',
        'constraints: [{ that: var > 0, message: "var is ${var} in this case" }]',
      ),
    );
    expect(files.get('generated/semantics/Test.ts')).toContain('const { var: theVar, default: theDefault } = op;');
    expect(files.get('generated/semantics/Test.ts')).toContain('`var is ${theVar} in this case`');
  });
});

it('the built-in code has no `any`', () => {
  const code = [...new Generator(BUILTIN_PROJECT).render()].filter(([file]) => file.endsWith('.ts'));
  const hasAny = (text: string) =>
    /\bany\b/.test(text) && descendants(parseTypeScript(text)).some(({ kind }) => kind === ts.SyntaxKind.AnyKeyword);
  expect(code.filter(([, text]) => hasAny(text)).map(([file]) => file)).toEqual([]);
});
