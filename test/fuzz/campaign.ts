// Runs seed after seed on some backends, and counts what was reached.
import { OpsmithError, range, type Tensor } from '../../runtime/core/index.ts';
import { briefStack } from '../support/errors.ts';
import { type Case, computingNodes } from './case.ts';
import type { SeededOp } from './from-examples.ts';
import { generateCase } from './generate.ts';
import { interpret } from './oracle.ts';
import { type Failure, shrink } from './shrink.ts';
import type { Subject } from './subject.ts';

export interface Finding extends Partial<Failure> {
  readonly seed: number;
  readonly problem: string;
}

export class Campaign {
  /** How many nodes of each op have been checked. */
  readonly reached: Map<string, number>;
  /** Graphs that matched, and graphs that the interpreter refused with a clear error. */
  readonly counts = { clean: 0, refused: 0 };
  readonly #ops: readonly SeededOp[];

  constructor(ops: readonly SeededOp[]) {
    this.#ops = ops;
    this.reached = new Map(ops.map(({ nodeClass }) => [nodeClass.info.kind, 0]));
  }

  /** Checks `count` seeds in one program. */
  async batch(subject: Subject, firstSeed: number, count: number): Promise<Finding[]> {
    const findings: Finding[] = [];
    const made: { seed: number; graph: Case; expected: Tensor[][] }[] = [];
    for (const seed of range(count).map((offset) => firstSeed + offset)) {
      try {
        const graph = generateCase(seed, this.#ops);
        made.push({ seed, graph, expected: interpret(graph) });
      } catch (error) {
        if (error instanceof OpsmithError && error.name !== 'VerifyError') this.counts.refused++;
        else findings.push({ seed, problem: briefStack(error) });
      }
    }
    if (made.length === 0) return findings;
    const problems = await subject.check(
      made.map(({ graph }) => graph),
      made.map(({ expected }) => expected),
    );
    for (const [place, { seed, graph }] of made.entries()) {
      const problem = problems[place];
      for (const { kind } of computingNodes(graph)) this.reached.set(kind, (this.reached.get(kind) ?? 0) + 1);
      if (problem === undefined) this.counts.clean++;
      else findings.push({ seed, ...(await shrink(subject, { failing: graph, problem })) });
    }
    return findings;
  }
}
