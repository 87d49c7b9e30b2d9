// Computes at compile time what depends on constants alone.
import { ReshapeNode, TransposeNode } from '../../../generated/index.ts';
import { executeInstruction, hasKernel } from '../../backends/interpreter/execute.ts';
import { derivedTensor, reinterpreted } from '../../core/deferred.ts';
import {
  Constant,
  type InstructionContext,
  isStaticShape,
  type Node,
  type OpPack,
  SymbolicDim,
  Tensor,
  type TensorBuffer,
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

function zerosOf({ element, dims }: TensorType): Tensor {
  return Tensor.zeros(element, dims as number[]);
}

/** The results of `node`, given the tensors of its inputs, or undefined if it cannot run by itself at compile time. */
export function evaluateNode(node: Node, tensorOf: (input: Value) => Tensor, pack: OpPack): Tensor[] | undefined {
  if (node.hasTrait('sideEffects') || !isStatic(node)) return undefined;
  if (node instanceof ReshapeNode || (node instanceof TransposeNode && keepsOrder(node)))
    return [reinterpreted(tensorOf(node.input), node.result.type.element, node.result.dims as number[])];
  if (node.toInstruction === undefined) return undefined;

  const inputs = node.inputValues.map(tensorOf);
  const values = [...node.inputValues, ...node.resultValues];
  const buffers = values.map(({ type }, place) => new WeightVar('', inputs[place]?.type ?? type, inputs[place]));
  const initials = new Map<Value, Value>();
  const context: InstructionContext = {
    buffer: (value) => buffers[values.indexOf(value)],
    updated: (result, initial) => {
      initials.set(result, initial);
      return context.buffer(result);
    },
    scratch: (type) => new WeightVar('', type, zerosOf(type)),
  };
  const instruction = node.toInstruction(context);
  if (!hasKernel(instruction, pack)) return undefined;
  instruction.origin = node.origin ?? node.place;

  /** `tensors` stand for `values`. */
  const execute = (tensors: readonly Tensor[]): void => {
    for (const [result, initial] of initials)
      tensors[values.indexOf(result)].bytes.set(tensors[values.indexOf(initial)].bytes);
    const byBuffer = new Map<TensorBuffer, Tensor>(buffers.map((buffer, place) => [buffer, tensors[place]]));
    const tensor = (buffer: TensorBuffer): Tensor => byBuffer.get(buffer) ?? ((buffer as WeightVar).tensor as Tensor);
    executeInstruction(instruction, { tensor, size: Number }, pack);
  };
  const [{ type }, other] = node.resultValues;
  if (other === undefined)
    return [derivedTensor(type.element, type.dims as number[], inputs, (result, held) => execute([...held, result]))];
  const results = node.resultValues.map((result) => zerosOf(result.type));
  execute([...inputs, ...results]);
  return results;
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
