// `npm run conformance -- DIR`: runs every ONNX conformance case in a folder.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { BACKEND_NAMES } from '../../runtime/backends/backend.ts';
import { runCase } from './cases.ts';
import { CONTRADICTIONS } from './contradictions.ts';

const command = new Command('conformance')
  .argument('<folder>', 'a folder of cases')
  .addOption(new Option('--backend <names...>').choices(BACKEND_NAMES).default(BACKEND_NAMES))
  .option('--only <pattern>', 'only the cases whose names match this regular expression', '')
  .option('--allow-refusals', 'a case that is refused at load, by name, does not count as a failure')
  .parse();
const [folder] = command.args;
const { backend: backends, only, allowRefusals } = command.opts();
const names = readdirSync(folder).filter((name) => name.startsWith('test_') && new RegExp(only).test(name));

for (const backend of backends) {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  const pending = names.toReversed();
  const work = async () => {
    for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
      const { status, detail } = await runCase(join(folder, name), backend);
      if (status === 'failed' && Object.hasOwn(CONTRADICTIONS, name)) {
        console.log(`${backend} ${name} skipped, as it contradicts the specification: ${CONTRADICTIONS[name]}`);
        counts.skipped++;
        continue;
      }
      counts[status === 'refused' ? 'skipped' : status]++;
      if (status === 'passed' || (status === 'refused' && allowRefusals)) continue;
      console.log(`${backend} ${name} ${status}: ${detail}`);
      process.exitCode = 1;
    }
  };
  // Two at a time, so that the C compiler works on one case while the next is imported.
  await Promise.all([work(), work()]);
  console.log(`${backend}: ${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
}
