// The folders in which opsmith keeps what it has compiled. Only the user may write to them. Node.js only.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';

/** The files of an entry are named after its key, which is a digest. */
const entryFile = /^[0-9a-f]{64}\./;

export function digest(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

export function cacheFolder(name: string): string {
  return join(envPaths('opsmith', { suffix: '' }).cache, name);
}

/** Returns whether `folder` now exists, and can be written to by this user alone. */
export function makePrivateFolder(folder: string): boolean {
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.accessSync(folder, fs.constants.W_OK);
    const { uid, mode } = fs.statSync(folder);
    const writableByOthers = 0o022;
    return uid === process.getuid?.() && (mode & writableByOthers) === 0;
  } catch {
    return false;
  }
}

/** Removes entries, oldest first, until the rest take at most `mostBytes`. Returns what they take. */
export function evictOldest(folder: string, mostBytes: number): number {
  const files = fs
    .readdirSync(folder)
    .filter((name) => entryFile.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, stats: fs.statSync(path, { throwIfNoEntry: false }) }))
    .sort((left, right) => (right.stats?.mtimeMs ?? 0) - (left.stats?.mtimeMs ?? 0));
  let [bytes, kept] = [0, 0];
  for (const { path, stats } of files) {
    bytes += stats?.size ?? 0;
    if (bytes > mostBytes) fs.rmSync(path, { force: true });
    else kept = bytes;
  }
  return kept;
}

/** A full folder is brought down to this share of its limit, so that it is not looked through again at once. */
const SHARE_KEPT = 7 / 8;

/**
 * For a folder of many small entries, where looking at them all takes longer than making one. A tally of their sizes,
 * to which any process may append, says when some have to go. One that is missing or damaged is counted anew.
 */
export function makeRoom(folder: string, newBytes: number, mostBytes: number): void {
  const tally = join(folder, 'sizes');
  const lines = fs.readFileSync(tally, { encoding: 'utf8', flag: 'a+' }).split('\n');
  const known = lines.reduce((sum, line) => sum + Number(line), 0);
  if (known > 0 && known + newBytes <= mostBytes) fs.appendFileSync(tally, `${newBytes}\n`);
  else fs.writeFileSync(tally, `${evictOldest(folder, SHARE_KEPT * mostBytes) + newBytes}\n`);
}
