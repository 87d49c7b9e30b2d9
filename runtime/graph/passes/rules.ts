// Applies the rewrite rules that are written in defs/.
import {
  type Node,
  type NodeSink,
  type OpInfo,
  type OpPattern,
  type Rule,
  type Value,
  VerifyError,
} from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';
import { type Captures, matchNode } from '../match.ts';
import type { Rewrite } from '../rewrite.ts';

/** Holds a replacement's nodes until it is accepted. Once in a function, their guards would be there for good. */
class Draft implements NodeSink {
  readonly nodes: Node[] = [];

  add<N extends Node>(node: N): N {
    this.nodes.push(node);
    return node;
  }
}

type NodeTest = (node: Node) => boolean;

function replaceMatch(
  rule: Rule,
  captures: Captures,
  node: Node,
  graph: GraphFunction,
  isAllowed: NodeTest,
): Value | undefined {
  const { type } = node.resultValues[0];
  const given = { ...captures, result: type } as never;
  if (rule.when !== undefined && rule.when(given) !== true) return undefined;
  const draft = new Draft();
  let replacement: Value;
  try {
    replacement = rule.replace(given, draft);
  } catch (error) {
    if (error instanceof VerifyError) return undefined;
    throw error;
  }
  // Broadcasting against a constant, or requantising, can be all that a matched node does.
  if (!replacement.type.equals(type) || !draft.nodes.every(isAllowed)) return undefined;
  for (const created of draft.nodes) graph.add(created);
  return replacement;
}

interface Candidate {
  readonly rule: Rule;
  readonly pattern: OpPattern;
}

const candidateTables = new WeakMap<readonly Rule[], Map<OpInfo, Candidate[]>>();

/** The patterns of `rules` that start with the op of `node`, in order. */
function candidatesFor(node: Node, rules: readonly Rule[]): readonly Candidate[] {
  let table = candidateTables.get(rules);
  if (table === undefined) {
    table = new Map();
    for (const rule of rules) {
      for (const pattern of rule.patterns) {
        const { info } = pattern.nodeClass;
        table.set(info, [...(table.get(info) ?? []), { rule, pattern }]);
      }
    }
    candidateTables.set(rules, table);
  }
  return table.get(node.info) ?? [];
}

/** A rewrite that applies the first of the pack's rules that fits, and makes only nodes that `isAllowed`. */
function rulesRewrite(isAllowed: NodeTest): Rewrite {
  return (node, graph, { rules }) => {
    let replacement: Value | undefined;
    for (const { rule, pattern } of candidatesFor(node, rules)) {
      const tryMatch = (captures: Captures): boolean => {
        replacement = replaceMatch(rule, captures, node, graph, isAllowed);
        return replacement !== undefined;
      };
      if (matchNode(pattern, node, {}, tryMatch)) return replacement;
    }
    return undefined;
  };
}

export const applyRules: Rewrite = rulesRewrite(() => true);

/** For a graph that has been lowered, where a node with no instruction would stay one. */
export const applyRulesAfterLowering: Rewrite = rulesRewrite(
  (node) => node.toInstruction !== undefined || node.hasTrait('structural'),
);
