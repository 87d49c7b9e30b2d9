// Which values are sure to hold no NaN and no infinity, for rewrites that are only right on numbers.
import {
  ClipNode,
  ConcatNode,
  ConvertToNode,
  DequantizeLinearNode,
  DequantizeNode,
  IntegerConvolutionNode,
  ReluNode,
  ReshapeNode,
  TransposeNode,
} from '../../generated/index.ts';
import { Constant, isFloatKind, isHalfKind, type Tensor, type Value } from '../core/index.ts';

/** Short of an overflow, these give finite results for finite inputs. */
const KEEPING_FINITE = [
  TransposeNode,
  ReshapeNode,
  ConvertToNode,
  DequantizeNode,
  DequantizeLinearNode,
  ReluNode,
  ClipNode,
  ConcatNode,
  IntegerConvolutionNode,
];

function holdsOnlyFinite(tensor: Tensor): boolean {
  return (isHalfKind(tensor.kind) ? tensor.toArray() : (tensor.data as Float32Array)).every(Number.isFinite);
}

export function isKnownFinite(root: Value): boolean {
  const pending = new Set([root]);
  for (const value of pending) {
    const { producer } = value;
    if (!isFloatKind(value.type.kind) || (value instanceof Constant && holdsOnlyFinite(value.tensor))) continue;
    if (!producer || !KEEPING_FINITE.some((kind) => producer instanceof kind)) return false;
    for (const input of producer.inputValues) pending.add(input);
  }
  return true;
}
