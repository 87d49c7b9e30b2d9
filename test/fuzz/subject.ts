// A backend under test, which runs cases and holds their results against the interpreter's.
import { isDeepStrictEqual } from 'node:util';
import { programRunner } from '../../runtime/api/compile.ts';
import { Compiler } from '../../runtime/api/compiler.ts';
import { Model } from '../../runtime/api/model.ts';
import { resolveOptions } from '../../runtime/api/options.ts';
import { runNow } from '../../runtime/api/steps.ts';
import type { Backend, BackendName } from '../../runtime/backends/backend.ts';
import { createNativeHost } from '../../runtime/backends/cpu/host/native/native-host.ts';
import { type TargetName, targets } from '../../runtime/backends/cpu/loop/index.ts';
import { CpuBackend } from '../../runtime/backends/cpu/program/cpu-backend.ts';
import type { Tensor } from '../../runtime/core/index.ts';
import { GraphFunction } from '../../runtime/graph/function.ts';
import { briefStack } from '../support/errors.ts';
import { type Case, joinCases } from './case.ts';
import { interpret, judge } from './oracle.ts';

interface NativeOptions {
  /** In place of the processor's best. */
  readonly target?: TargetName;
  readonly sanitize?: boolean;
}

function nativeBackend({ target, sanitize }: NativeOptions): Backend {
  return new CpuBackend('native', (threads) => {
    const host = createNativeHost({ threads, target: target && targets[target] });
    // Kernels read a caller's tensor up to the end of its page, which the sanitizer would report. So it is copied.
    return sanitize ? Object.assign(host, { addressOf: undefined }) : host;
  });
}

/** Exactly, apart from the bits of a NaN. */
function areSame(left: Tensor, right: Tensor): boolean {
  return Buffer.compare(left.bytes, right.bytes) === 0 || isDeepStrictEqual(left.toArray(), right.toArray());
}

export class Subject implements Disposable {
  readonly name: string;
  readonly #compiler: Compiler;
  /** While one model lives, all share its threads and its scheduler. */
  readonly #keeper: Model;

  constructor(backend: BackendName, threads: number, options: NativeOptions = {}) {
    const settings = resolveOptions({ backend, threads });
    this.name = `${options.target ?? backend}, ${threads} threads`;
    this.#compiler = new Compiler(backend === 'native' ? { ...settings, backend: nativeBackend(options) } : settings);
    this.#keeper = this.#compile(new GraphFunction());
  }

  /** What is wrong with each case. They are compiled as one program, unless that fails. */
  async check(cases: readonly Case[], expected = cases.map(interpret)): Promise<(string | undefined)[]> {
    let runs: Tensor[][];
    try {
      runs = await this.#run(cases.length === 1 ? cases[0] : joinCases(cases));
    } catch (error) {
      if (cases.length === 1) return [briefStack(error)];
      const problems = [];
      for (const [place, one] of cases.entries()) problems.push(...(await this.check([one], [expected[place]])));
      return problems.some(Boolean) ? problems : problems.with(0, `only with the graphs after it: ${error}`);
    }
    return cases.map((one, place) => {
      const own = runs.map((outputs) => outputs.splice(0, one.graph.outputs.length));
      let problem: string | undefined;
      for (const [run, wanted] of expected[place].entries()) problem ??= judge(one, run, own[run], wanted);
      return problem;
    });
  }

  [Symbol.dispose](): void {
    this.#keeper.dispose();
  }

  #compile(graph: GraphFunction): Model {
    return new Model(programRunner(runNow(this.#compiler.compile(graph.clone()))), this.#compiler);
  }

  /** Each run is made twice, since the second meets whatever the first left in memory. */
  async #run({ graph, runs }: Case): Promise<Tensor[][]> {
    using model = this.#compile(graph);
    const results: Tensor[][] = [];
    for (const feeds of runs) {
      const [sliced, whole] = [await model.run(feeds), model.runSync(feeds)];
      const unsteady = graph.outputs.find(({ name }) => !areSame(sliced[name], whole[name]));
      if (unsteady) throw new Error(`run and runSync differ in ${unsteady.name}.`);
      results.push(graph.outputs.map(({ name }) => whole[name]));
    }
    return results;
  }
}
