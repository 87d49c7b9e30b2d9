// Reads mutated files of one format, and says before each which it is, so that a hang or a crash can be told by seed.
import { writeSync } from 'node:fs';
import { Dice } from '../fuzz/dice.ts';
import { briefStack } from '../support/errors.ts';
import { FORMATS, isClearError } from './formats.ts';

const [name, first, end, shared] = process.argv.slice(2);
const say = (line: string) => writeSync(1, `${line}\n`);
const format = await FORMATS[name](shared);

for (let seed = Number(first); seed < Number(end); seed++) {
  say(`start ${seed} ${process.resourceUsage().maxRSS}`);
  try {
    await format(new Dice(seed));
    say('loaded');
  } catch (error) {
    say(isClearError(error) ? 'refused' : `fault ${briefStack(error).replaceAll('\n', '')}`);
  }
}
say(`start ${end} ${process.resourceUsage().maxRSS}`);
