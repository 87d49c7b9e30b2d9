// An integer layer as its kernels see it, whether a convolution or fully connected.

import { offsetOf, storageKind, storedRange, type Tensor, type TensorBuffer } from '../../../../core/index.ts';
import { memoryKindOf } from '../../formula/operations.ts';
import type { StepBuilder } from '../../host/step.ts';
import { index, type MemoryKind, type Operand, type Value } from '../../loop/index.ts';
import type { StepContext } from '../compiled-kernel.ts';

export interface IntegerLayer {
  readonly src: TensorBuffer;
  /** A constant. */
  readonly weights: TensorBuffer;
  readonly dest: TensorBuffer;
  readonly bias?: TensorBuffer;
  readonly scales?: TensorBuffer;
  /** One for the whole input, or one for each row. */
  readonly inputOffsets?: TensorBuffer;
  /** A constant. */
  readonly weightOffsets?: TensorBuffer;
  readonly bounds?: readonly number[];
}

export function memoryKindIn({ type }: TensorBuffer): MemoryKind {
  return memoryKindOf[storageKind(type.kind)];
}

export function outputsOf({ dest }: IntegerLayer): number {
  return dest.dims.at(-1) as number;
}

/** The definitions take an offset of any kind as an `int32`. */
function asInt32(offset: number | bigint): number {
  return Number(BigInt.asIntN(32, BigInt(offset)));
}

/** The stored weight that stands for zero, for each output. */
export function weightOffsetsOf(context: StepContext, layer: IntegerLayer): number[] {
  const { weights, weightOffsets } = layer;
  const given = weightOffsets ? (context.constant(weightOffsets) as Tensor).data : [offsetOf(weights.type.element)];
  return Array.from({ length: outputsOf(layer) }, (_, output) => asInt32(given[output % given.length]));
}

/** The stored input that stands for zero, unless it is only known at run time. */
export function fixedInputOffset(context: StepContext, { src, inputOffsets }: IntegerLayer): number | undefined {
  if (inputOffsets === undefined) return offsetOf(src.type.element);
  const tensor = context.constant(inputOffsets);
  return tensor?.data.length === 1 ? asInt32(tensor.data[0]) : undefined;
}

/** How far a stored element of `buffer` can lie from `zero`. */
function reachFrom(buffer: TensorBuffer, zero: number): number {
  const [least, most] = storedRange(buffer.type.element);
  return Math.max(zero - least, most - zero);
}

/** No sum of the layer has a greater magnitude, whatever its inputs and weights are. */
export function greatestSum(context: StepContext, layer: IntegerLayer): number {
  const { src, weights, inputOffsets = src } = layer;
  const fixed = fixedInputOffset(context, layer);
  const greatestReach = (buffer: TensorBuffer, zeros: readonly number[]): number =>
    zeros.reduce((most, zero) => Math.max(most, reachFrom(buffer, zero)), 0);
  const input = greatestReach(src, fixed === undefined ? storedRange(inputOffsets.type.element) : [fixed]);
  return (
    (Number(weights.type.size) / outputsOf(layer)) * input * greatestReach(weights, weightOffsetsOf(context, layer))
  );
}

export function isSingle(buffer: TensorBuffer): boolean {
  return buffer.type.size === 1;
}

/** The input's offset as an `i32`. Layers that differ only in it share their code. */
export function inputOffset(builder: StepBuilder, context: StepContext, layer: IntegerLayer, row: Operand = 0): Value {
  const fixed = fixedInputOffset(context, layer);
  if (fixed !== undefined) return builder.argument(fixed).to('i32');
  const offsets = layer.inputOffsets as TensorBuffer;
  const start = builder.pointer(context.address(offsets), memoryKindIn(offsets));
  return builder.load(start.at(isSingle(offsets) ? index(0) : row)).to('i32');
}
