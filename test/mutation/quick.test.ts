import { expect, it } from 'vitest';
import { Dice } from '../fuzz/dice.ts';
import { FORMATS, isClearError } from './formats.ts';

it.each(Object.keys(FORMATS))('a damaged %s file loads or gets a clear error', async (name) => {
  const format = await FORMATS[name]();
  const errors = [];
  for (let seed = 0; seed < 60; seed++) await format(new Dice(seed)).catch((error) => errors.push(error));
  expect(errors.length).toBeGreaterThan(0);
  expect(errors.filter((error) => !isClearError(error))).toEqual([]);
});
