// The types of the loop IR: what a register holds, and how an element lies in memory.

/** `index` holds sizes and addresses: 32 bits in WebAssembly, the size of a pointer in C. */
export type ScalarType = 'f32' | 'f64' | 'i32' | 'i64' | 'index' | 'bool';

/** Vectors have as many 32-bit lanes as the target. `vbool` is what comparing vectors gives. */
export type VectorType = 'vf32' | 'vi32' | 'vbool';

export type ValueType = ScalarType | VectorType;

/** An element in memory. Integers narrower than 32 bits widen to `i32` when loaded, and wrap when stored. */
export type MemoryKind = 'f32' | 'f64' | 'i8' | 'u8' | 'i16' | 'u16' | 'i32' | 'u32' | 'i64' | 'u64';

export const memoryKinds: Readonly<Record<MemoryKind, { bytes: number; type: ScalarType }>> = {
  f32: { bytes: 4, type: 'f32' },
  f64: { bytes: 8, type: 'f64' },
  i8: { bytes: 1, type: 'i32' },
  u8: { bytes: 1, type: 'i32' },
  i16: { bytes: 2, type: 'i32' },
  u16: { bytes: 2, type: 'i32' },
  i32: { bytes: 4, type: 'i32' },
  u32: { bytes: 4, type: 'i32' },
  i64: { bytes: 8, type: 'i64' },
  u64: { bytes: 8, type: 'i64' },
};

export function isVector(type: ValueType): type is VectorType {
  return type === 'vf32' || type === 'vi32' || type === 'vbool';
}

export function isFloat(type: ValueType): boolean {
  return type === 'f32' || type === 'f64' || type === 'vf32';
}

/** The type of one lane; a scalar type is its own. */
export function laneType(type: ValueType): ScalarType {
  return type === 'vf32' ? 'f32' : type === 'vi32' ? 'i32' : type === 'vbool' ? 'bool' : type;
}

/** Whether there are vectors of this type. */
export function hasVectorType(type: ValueType): boolean {
  return isVector(type) || type === 'f32' || type === 'i32' || type === 'bool';
}

/** The vector whose lanes have this type; a vector type is its own. */
export function vectorType(type: ValueType): VectorType {
  if (!hasVectorType(type)) throw new Error(`The loop IR has no vectors of ${type}.`);
  return type === 'f32' ? 'vf32' : type === 'i32' ? 'vi32' : type === 'bool' ? 'vbool' : (type as VectorType);
}
