// A case as a file.
import type { NamedTensors } from '../../runtime/api/model.ts';
import type { Tensor } from '../../runtime/core/index.ts';
import { parseGraph } from '../../runtime/text/parse.ts';
import { printGraph } from '../../runtime/text/print.ts';
import { Reader } from '../../runtime/text/reader.ts';
import { dataText, readData, readType } from '../../runtime/text/values.ts';
import type { Case } from './case.ts';

const RUN_HEADING = '\n# run\n';

/** A text graph, whose closing comments hold the inputs. */
export function printCase({ graph, runs }: Case, elideData = false): string {
  const feedLines = (run: NamedTensors): string =>
    Object.entries(run)
      .map(([name, tensor]) => `# ${name}: ${tensor.type} = ${dataText(tensor, elideData)}\n`)
      .join('');
  return [printGraph(graph, { elideData }), ...runs.map(feedLines)].join(RUN_HEADING);
}

export function parseCase(text: string): Case {
  const [graph, ...runs] = text.split(RUN_HEADING);
  const parseRun = (lines: string): NamedTensors => {
    const reader = new Reader(lines.replaceAll(/^# /gm, ''));
    const run: Record<string, Tensor> = {};
    while (!reader.isAtEnd) {
      const name = reader.name();
      reader.expect(':');
      const type = readType(reader);
      reader.expect('=');
      run[name] = readData(reader, type);
    }
    return run;
  };
  return { graph: parseGraph(graph), runs: runs.map(parseRun) };
}
