// Seeded ways to damage a file: as bytes, as text, or as the fields of a parsed message.
import type { Dice } from '../fuzz/dice.ts';

/** Applies `change` one to three times. */
function repeatedly<T>(dice: Dice, value: T, change: (value: T) => T) {
  return Array.from({ length: dice.int(1, 3) }).reduce<T>(change, value);
}

/** Small enough to be plausible, or too large to be. */
const INTEGERS = [-(2 ** 63), -(2 ** 31), -5, -2, -1, 0, 0, 1, 1, 2, 3, 4, 5, 7, 16, 2 ** 31 - 1, 2 ** 32 + 1, 2 ** 62];
const FLOATS = [NaN, Infinity, -Infinity, 0, -1, 0.5, 1e-40, 1e30];
const WORDS = [
  '',
  '__proto__',
  'constructor',
  '-1',
  '0',
  '4294967297',
  '1e999',
  '[',
  ']',
  '{',
  '"',
  '\n',
  '*a',
  '&a',
  'null',
  '\0',
  '.nan',
];

export function mutateBytes(bytes: Uint8Array, dice: Dice) {
  return repeatedly(dice, new Uint8Array(bytes), (current) => {
    const at = dice.below(current.length);
    const choice = dice.below(10);
    if (choice === 0) return current.slice(0, at);
    if (choice === 1) return current.copyWithin(at, dice.below(current.length)).slice();
    if (choice < 6 && at + 4 <= current.length)
      new DataView(current.buffer).setInt32(at & ~3, dice.pick(INTEGERS), true);
    else current[at] = dice.pick([current[at] ^ (1 << dice.below(8)), dice.below(8), 0xff]);
    return current;
  });
}

export function mutateText(text: string, dice: Dice) {
  return repeatedly(dice, text, (current) => {
    const parts = dice.below(4) === 0 ? current.split(/(?<=\n)/) : (current.match(/[\w.]+|\s+|./gs) ?? []);
    const replacement = [dice.pick(parts), dice.pick(parts), dice.pick(WORDS)];
    return parts
      .toSpliced(dice.below(parts.length), dice.below(4) === 0 ? 0 : 1, dice.pick(replacement) ?? '')
      .join('');
  });
}

/** Changes numbers, names and lists in a parsed protobuf message, in place. */
export function mutateFields(message: object, dice: Dice) {
  const slots: [object, string][] = [];
  const collect = (holder: object) => {
    for (const [key, value] of Object.entries(holder)) {
      if (
        key === '$typeName' ||
        key === 'case' ||
        (!Array.isArray(holder) && (value === '' || value?.length === 0 || value === 0))
      )
        continue;
      slots.push([holder, key]);
      if (typeof value === 'object' && !(value instanceof Uint8Array)) collect(value);
    }
  };
  collect(message);
  const names = slots.map(([holder, key]) => holder[key]).filter((value) => typeof value === 'string');
  const changed = (value, key: string) => {
    if (typeof value === 'bigint') return BigInt(dice.pick(INTEGERS));
    if (typeof value === 'number') return key === 'f' ? dice.pick(FLOATS) : dice.below(18);
    if (typeof value === 'string') return dice.pick([dice.pick(names), dice.pick(names), '']);
    if (value instanceof Uint8Array) return mutateBytes(value, dice);
    return Array.isArray(value) && value.length > 0
      ? value.toSpliced(dice.below(value.length), dice.below(2), ...(dice.below(2) ? [dice.pick(value)] : []))
      : value;
  };
  repeatedly(dice, undefined, () => {
    const [holder, key] = dice.pick(slots);
    holder[key] = changed(holder[key], key);
    return undefined;
  });
}
