// Small helpers with which dense kernels turn sizes and tensors into arguments.

import { borrow } from '../../../../core/deferred.ts';
import type { Dim, Tensor, TensorBuffer } from '../../../../core/index.ts';
import type { ConstantData, StepBuilder } from '../../host/step.ts';
import type { Value } from '../../loop/index.ts';
import type { StepContext } from '../compiled-kernel.ts';

export const floatBytes = Float32Array.BYTES_PER_ELEMENT;

/** Makes a size an argument even if it is static, so that layers of different sizes share a kernel. */
export type SizeOf = (size: Dim) => Value;

export function sizesOf(builder: StepBuilder, context: StepContext): SizeOf {
  return (size) => (size === 1 ? builder.size(1) : builder.argument(context.size(size)));
}

export function areFloat32(...buffers: (TensorBuffer | undefined)[]): boolean {
  return buffers.every(
    (buffer) => buffer === undefined || (buffer.type.element === 'float32' && buffer.type.size !== 0),
  );
}

/**
 * Floats that `pack` makes from a constant. `layout` lists everything else that they depend on.
 * `pack` must read the constant from its parameters: it also packs those of other layers of the same shape.
 */
export function packedFloats(
  source: Tensor,
  layout: readonly unknown[],
  length: number,
  pack: (packed: Float32Array, data: Float32Array, source: Tensor) => void,
): ConstantData {
  return {
    source,
    layout: layout.join(' '),
    byteLength: length * floatBytes,
    write: (bytes) =>
      borrow([source], ([held]) =>
        pack(new Float32Array(bytes.buffer, bytes.byteOffset, length), held.data as Float32Array, held),
      ),
    madeFrom: (other) => packedFloats(other, layout, length, pack),
  };
}

/** The coordinates of a flat position in a row-major array. The first size does not matter. */
export function unravel(position: Value, sizes: readonly Value[]): Value[] {
  const coordinates: Value[] = [];
  let rest = position;
  for (const size of sizes.slice(1).reverse()) {
    const quotient = rest.divUnsigned(size);
    coordinates.unshift(rest.sub(quotient.mul(size)));
    rest = quotient;
  }
  return [rest, ...coordinates];
}
