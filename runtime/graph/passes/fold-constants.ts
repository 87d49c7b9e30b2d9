// Computes at compile time what depends on constants alone.
import { ReshapeNode, TransposeNode } from '../../../generated/index.ts';
import { executeInstruction, hasKernel } from '../../backends/interpreter/execute.ts';
import {
  Constant,
  type InstructionContext,
  isStaticShape,
  type Node,
  type OpPack,
  SymbolicDim,
  Tensor,
  type TensorType,
  type Value,
  WeightVar,
} from '../../core/index.ts';
import type { Rewrite } from '../rewrite.ts';
import { keepsOrder } from './reshapes.ts';

/** Results of up to this many elements are folded even where they are larger than the inputs. */
const SMALL_TENSOR = 4096;

function isStatic(node: Node): boolean {
  const members = Object.values(node.memberValues()).flat();
  return (
    node.resultValues.every(({ dims }) => isStaticShape(dims)) && !members.some((item) => item instanceof SymbolicDim)
  );
}

/** The results of `node`, given the tensors of its inputs, or undefined if it cannot run by itself at compile time. */
export function evaluateNode(node: Node, tensorOf: (input: Value) => Tensor, pack: OpPack): Tensor[] | undefined {
  if (node.hasTrait('sideEffects') || !isStatic(node)) return undefined;
  if (node instanceof ReshapeNode || (node instanceof TransposeNode && keepsOrder(node)))
    return [tensorOf(node.input).reshape(node.result.dims as number[])];
  if (node.toInstruction === undefined) return undefined;

  const zeros = (type: TensorType): Tensor => Tensor.zeros(type.element, type.dims as number[]);
  const results = new Map(node.resultValues.map((result) => [result, zeros(result.type)]));
  const weight = (tensor: Tensor): WeightVar => new WeightVar('', tensor.type, tensor);
  const context: InstructionContext = {
    buffer: (value) => weight(results.get(value) ?? tensorOf(value)),
    updated: (result, initial) => {
      results.set(result, tensorOf(initial).clone());
      return context.buffer(result);
    },
    scratch: (type) => weight(zeros(type)),
  };
  const instruction = node.toInstruction(context);
  if (!hasKernel(instruction, pack)) return undefined;
  instruction.origin = node.origin ?? node.place;
  executeInstruction(instruction, { tensor: (buffer) => (buffer as WeightVar).tensor as Tensor, size: Number }, pack);
  return [...results.values()];
}

export const foldConstants: Rewrite = (node, _graph, pack) => {
  const inputs = node.inputValues;
  if (!inputs.every((input) => input instanceof Constant)) return undefined;
  // A fill or a broadcast is cheaper to compute where it is used than to store.
  const elements = (values: readonly Value[]): number => values.reduce((sum, { type }) => sum + Number(type.size), 0);
  if (elements(node.resultValues) > Math.max(elements(inputs), SMALL_TENSOR)) return undefined;
  return evaluateNode(node, (input) => (input as Constant).tensor, pack)?.map(
    (tensor) => new Constant(tensor, node.name),
  );
};
