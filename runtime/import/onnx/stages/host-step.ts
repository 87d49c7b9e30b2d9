// What JavaScript does between two stages: a loop, or an op on a sequence that only the run knows.
import type { RunContext } from '../../../api/program.ts';
import type { Steps } from '../../../api/steps.ts';
import type { Tensor } from '../../../core/index.ts';
import { Attributes } from '../attributes.ts';
import type { Carried, Sequence } from '../carried.ts';
import { type OnnxGraph, type OnnxNode, type Wire, withPlace } from '../model.ts';
import { SEQUENCE_OPS } from '../sequence-ops.ts';
import { isLoop, prepareLoop, type Subgraph, type Values } from './control-flow.ts';
import { join, tensorIn } from './host-tensors.ts';

/** Takes what the stage before it hands on, and gives the node's outputs. */
export type HostStep = (values: Values, run: RunContext) => Steps<Values>;

function runSequenceOp(op: string, node: Attributes, inputs: Values): Carried<Tensor> {
  return SEQUENCE_OPS[op as keyof typeof SEQUENCE_OPS]<Tensor>({
    node,
    sequence: inputs[0] as Sequence<Tensor>,
    item: (input) => tensorIn(inputs[input], node),
    numbers: (input) => inputs[input] && tensorIn(inputs[input], node).toArray().map(Number),
    constant: (tensor) => tensor,
    join,
  });
}

/** `wires` names the values that the step will be given. */
export function prepareHostStep(
  onnxNode: OnnxNode,
  wires: readonly Wire[],
  constants: ReadonlyMap<Wire, Tensor>,
  compile: (graph: OnnxGraph) => Subgraph,
): HostStep {
  const node = new Attributes(onnxNode);
  const loop = isLoop(onnxNode) ? prepareLoop(onnxNode, compile) : undefined;
  const positions = new Map(wires.map((wire, position) => [wire, position]));
  return function* (values, run) {
    const read = (wire: Wire | undefined): Carried<Tensor> =>
      wire && (positions.has(wire) ? values[positions.get(wire) as number] : (constants.get(wire) ?? wire.initializer));
    try {
      const outputs = loop ? yield* loop(read, run) : [runSequenceOp(onnxNode.op, node, onnxNode.inputs.map(read))];
      node.checkOutputCount(outputs.length);
      return onnxNode.outputs.map((_, position) => outputs[position]);
    } catch (error) {
      throw withPlace(error, onnxNode);
    }
  };
}
