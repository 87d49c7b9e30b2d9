// Ops that only pick elements, through which a conversion can move.
import { GatherNode, ReshapeNode, SliceNode, TransposeNode, WindowMaxNode } from '../../../generated/index.ts';
import type { Node, Value } from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';

/** Ops that pick elements of their first input, and so give the same before dequantising as after. */
export function isSelecting(node: Node): boolean {
  return [ReshapeNode, TransposeNode, SliceNode, GatherNode, WindowMaxNode].some((kind) => node instanceof kind);
}

/** `node` on `input` in place of its first input. */
export function withFirstInput(graph: GraphFunction, node: Node, input: Value): Value {
  const [first] = node.inputValues;
  const members = node instanceof WindowMaxNode ? { resultElement: undefined } : {};
  return graph.add(node.withInputs((value) => (value === first ? input : value), members)).resultValues[0];
}
