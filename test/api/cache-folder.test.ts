// Keeping a cache of many small entries within its limit.
import { readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { digest, makeRoom } from '../../runtime/cache-folder.ts';
import { temporaryFolder } from '../support/folders.ts';

const folder = temporaryFolder();

it('keeps the newest entries within the limit, also after its tally is damaged', () => {
  for (let number = 1; number <= 50; number++) {
    if (number === 25) writeFileSync(join(folder, 'sizes'), 'nonsense');
    makeRoom(folder, 10, 200);
    const path = join(folder, `${digest(String(number))}.${number}`);
    writeFileSync(path, new Uint8Array(10));
    utimesSync(path, number, number);
    const kept = readdirSync(folder).flatMap((name) => name.split('.').slice(1).map(Number));
    expect(kept.length).toBeLessThanOrEqual(20);
    expect(kept.length).toBeGreaterThanOrEqual(Math.min(number, 17));
    expect(Math.min(...kept)).toBe(number - kept.length + 1);
  }
});
