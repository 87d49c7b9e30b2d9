// Runs what an op pack's definitions give as `examples` and `rejects`.
import type { Node, OperationClass, OpPack, PackExamples } from '../core/index.ts';
import { GraphFunction } from '../graph/function.ts';
import { compile } from './compile.ts';
import { difference } from './difference.ts';
import { addExample, type Example } from './examples.ts';
import type { ModelOptions } from './options.ts';
import { checkRule, messageOf } from './rule-examples.ts';

async function exampleProblem(
  nodeClass: OperationClass<Node>,
  example: Example,
  options: ModelOptions,
): Promise<string | undefined> {
  const graph = new GraphFunction();
  const { feeds, expected } = addExample(graph, nodeClass, example);
  using model = await compile(graph, options);
  const results = model.runSync(feeds);
  return Object.keys(expected)
    .map((name) => difference(results[name], expected[name]))
    .find(Boolean);
}

function rejectProblem(nodeClass: OperationClass<Node>, wrong: Example): string | undefined {
  try {
    addExample(new GraphFunction(), nodeClass, wrong);
    return 'the verifier accepts it';
  } catch (error) {
    const message = messageOf(error);
    return message.includes(String(wrong.error)) ? undefined : `the verifier says: ${message}`;
  }
}

/** A line for each example of the pack's nodes and rules that goes wrong. None means that all is well. */
export async function checkExamples(
  pack: OpPack,
  { ops, rules }: PackExamples,
  options: ModelOptions = {},
): Promise<string[]> {
  const withPack = { ...options, packs: [...new Set([pack, ...(options.packs ?? [])])] };
  const problems: string[] = [];
  for (const nodeClass of pack.nodes) {
    const { kind } = nodeClass.info;
    const { examples = [], rejects = [] } = ops[kind];
    for (const [position, example] of examples.entries()) {
      const problem = await exampleProblem(nodeClass, example, withPack).catch(messageOf);
      if (problem !== undefined) problems.push(`${kind}, example ${position + 1}: ${problem}`);
    }
    for (const [position, wrong] of rejects.entries()) {
      const problem = rejectProblem(nodeClass, wrong);
      if (problem !== undefined) problems.push(`${kind}, reject ${position + 1}: ${problem}`);
    }
  }
  for (const rule of pack.rules) problems.push(...(await checkRule(rule, rules[rule.name], withPack)));
  return problems;
}
