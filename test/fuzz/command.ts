// The fuzzer's command line. docs/testing.md describes it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { BackendName } from '../../runtime/backends/backend.ts';
import type { TargetName } from '../../runtime/backends/cpu/loop/index.ts';
import { Campaign, type Finding } from './campaign.ts';
import { parseCase, printCase } from './case-text.ts';
import { readOps } from './from-examples.ts';
import { Subject } from './subject.ts';

const { values: options, positionals: files } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: '0' },
    count: { type: 'string', default: 'Infinity' },
    seconds: { type: 'string', default: '20' },
    batch: { type: 'string', default: '8' },
    backend: { type: 'string', default: 'wasm' },
    target: { type: 'string' },
    sanitize: { type: 'boolean' },
    reached: { type: 'boolean' },
    out: { type: 'string', default: join(tmpdir(), 'opsmith-fuzz') },
  },
});

function report(subject: Subject, { seed, problem, failing }: Finding): void {
  process.exitCode = 1;
  console.log(`\nSeed ${seed} on ${subject.name}: ${problem}`);
  if (failing === undefined) return;
  mkdirSync(options.out, { recursive: true });
  writeFileSync(join(options.out, `${seed}.txt`), printCase(failing));
  console.log(printCase(failing, true));
}

async function replay(subjects: readonly Subject[]): Promise<void> {
  for (const file of files) {
    for (const subject of subjects) {
      const [problem] = await subject.check([parseCase(readFileSync(file, 'utf8'))]);
      if (problem !== undefined) process.exitCode = 1;
      console.log(`${file} on ${subject.name}: ${problem ?? 'matches'}`);
    }
  }
}

async function explore(subjects: readonly Subject[]): Promise<void> {
  const campaign = new Campaign(readOps('defs'));
  const [first, count, seconds, batch] = [options.seed, options.count, options.seconds, options.batch].map(Number);
  let seed = first;
  while (seed < first + count && performance.now() < 1000 * seconds) {
    const subject = subjects[Math.floor(seed / batch) % subjects.length];
    const size = Math.min(batch, first + count - seed);
    for (const finding of await campaign.batch(subject, seed, size)) report(subject, finding);
    seed += size;
  }
  const reached = [...campaign.reached].sort(([, left], [, right]) => right - left);
  const listed = options.reached ? reached : reached.slice(-5);
  console.log(
    `Nodes of ${options.reached ? 'each op' : 'the rarest ops'}: ${listed.map((op) => op.join(' ')).join(', ')}`,
  );
  const { clean, refused } = campaign.counts;
  const failed = seed - first - clean - refused;
  console.log(`Seeds ${first} to ${seed - 1}: ${clean} match, ${refused} are invalid, ${failed} fail.`);
}

const backend = (options.sanitize || options.target ? 'native' : options.backend) as BackendName;
const subjects = [1, 2].map(
  (threads) => new Subject(backend, threads, { ...options, target: options.target as TargetName }),
);
await (files.length > 0 ? replay : explore)(subjects);
for (const subject of subjects) subject[Symbol.dispose]();
