// A short seeded run of the fuzzer, and the graphs that once showed a fault.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Tensor } from '../../runtime/core/index.ts';
import { describeBackends } from '../support/backends.ts';
import { Campaign } from './campaign.ts';
import { parseCase } from './case-text.ts';
import { readOps } from './from-examples.ts';
import { interpret, judge } from './oracle.ts';
import { Subject } from './subject.ts';

const ops = readOps(join(import.meta.dirname, '../../defs'));
const folder = join(import.meta.dirname, 'cases');
const SEEDS = { wasm: [0, 120], native: [120, 24], interpreter: [144, 40] };

describeBackends('random graphs', (backend) => {
  test('new ones match the unoptimised interpreter', async () => {
    using subject = new Subject(backend, 2);
    const [campaign, [first, count]] = [new Campaign(ops), SEEDS[backend]];
    const findings = await campaign.batch(subject, first, count);
    expect(findings.map(({ seed, problem }) => `seed ${seed}: ${problem}`)).toEqual([]);
    expect(campaign.counts.clean).toBeGreaterThan(0.9 * count);
  });

  test('those that once failed now match', async () => {
    using subject = new Subject(backend, 2);
    const names = readdirSync(folder);
    const problems = await subject.check(names.map((name) => parseCase(readFileSync(join(folder, name), 'utf8'))));
    expect(names.flatMap((name, place) => (problems[place] ? `${name}: ${problems[place]}` : []))).toEqual([]);
  });
});

test('the judge forgives rounding before a floor, and nothing else', () => {
  const floored = parseCase(`opsmith graph 1
placeholder %x: float32[2]
placeholder %square: float32[2]
placeholder %floor: float32[2]
function main(%x) -> (%square, %floor)
  %a = Mul(lhs: %x, rhs: %x)
  %b = Floor(input: %a)
  %c = Save(input: %a, output: %square)
  %d = Save(input: %b, output: %floor)

# run
# x: float32[2] = [3, 2.5]
`);
  const verdict = (...outputs: number[][]) =>
    judge(
      floored,
      0,
      outputs.map((values) => new Tensor('float32', values)),
      interpret(floored)[0],
    );
  expect(verdict([8.999999, 6.25], [8, 6])).toBeUndefined();
  expect(verdict([9, 6.25], [9, 5])).toContain('element 1 is 5, not 6');
  expect(verdict([9, 6.251], [9, 6])).toContain('output 0');
  expect(verdict([9, Number.NaN], [9, 6])).toContain('output 0');
  expect(verdict([9, Infinity], [9, 6])).toContain('output 0');
});

test('the judge lets an infinite weight spread NaN, but not change a number', () => {
  const padded = parseCase(`opsmith graph 1
placeholder %x: float32[1,2,1]
placeholder %w: float32[1,2,1]
placeholder %y: float32[1,2,1]
function main(%x, %w) -> (%y)
  %a = Convolution(input: %x, filter: %w, kernels: [2], pads: [1, 0])
  %b = Save(input: %a, output: %y)

# run
# x: float32[1,2,1] = [3, 4]
# w: float32[1,2,1] = [Infinity, 2]
`);
  const verdict = (...values: number[]) =>
    judge(padded, 0, [new Tensor('float32', values, [1, 2, 1])], interpret(padded)[0]);
  expect(verdict(Number.NaN, Infinity)).toBeUndefined();
  expect(verdict(7, Infinity)).toContain('element 0 is 7, not 6');
  expect(verdict(6, 8)).toContain('element 1 is 8, not Infinity');
});
