// Projects for the generator's tests: a few built-in definitions in memory, and folders on disk.
import { readFileSync } from 'node:fs';
import { readFiles } from '../../generator/files.ts';
import { Generator } from '../../generator/generate.ts';
import { BUILTIN_PROJECT, type Project } from '../../generator/project.ts';
import { writeFiles } from '../support/folders.ts';

const read = (file: string) => ({ file, text: readFileSync(file, 'utf8') });

const COMMON = [
  ...['defs/bases.yaml', 'defs/enums.yaml', 'defs/kinds.yaml'].map(read),
  { ...read('test/generator/few-ops.yaml'), file: 'defs/few-ops.yaml' },
];

/** A generator that sees no hand-written pieces. */
export const generator = new Generator({ ...BUILTIN_PROJECT, kernels: 'kernels', lowerings: 'lowerings' });

export const load = (text: string, file = 'defs/test.yaml') => generator.load([...COMMON, { file, text }]);

/** One op, from lines of YAML. */
export const opFile = (...lines: string[]) => `ops:\n  Test:\n${lines.map((line) => `    ${line}\n`).join('')}`;

/** A small project that is laid out like the built-in one. */
export function smallProject(root: string): Project {
  writeFiles(root, Object.fromEntries(COMMON.map(({ file, text }) => [file, text])));
  return { ...BUILTIN_PROJECT, root };
}

export const snapshot = (root: string, folder = '.') =>
  Object.fromEntries(readFiles(root, folder, /./).map(({ file, text }) => [file, text]));

/** The files that a page of the manual shows: each is a name in backticks, and then a code block. */
export function filesInPage(page: string) {
  const blocks = readFileSync(page, 'utf8').matchAll(/^`(\S+\.\w+)`\n\n```\w+\n(.*?)^```/gms);
  return Object.fromEntries(Array.from(blocks, ([, file, text]) => [file, text]));
}
