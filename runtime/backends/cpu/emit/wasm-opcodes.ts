// The WebAssembly instructions that the emitter uses, arranged by the loop IR's operators and types.

import type { MemoryKind, ValueType } from '../loop/index.ts';
import type { AtomicOperation, Operator } from '../loop/ir.ts';
import type { Opcode } from './wasm-bytes.ts';

const misc = 0xfc0000;
const simd = 0xfd0000;
const atomic = 0xfe0000;

/** The type that holds a value in WebAssembly. */
export type MachineType = 'i32' | 'i64' | 'f32' | 'f64' | 'vi32' | 'vf32';

export function machineType(type: ValueType): MachineType {
  if (type === 'index' || type === 'bool') return 'i32';
  return type === 'vbool' ? 'vi32' : type;
}

export const typeCodes: Record<MachineType, number> = {
  i32: 0x7f,
  i64: 0x7e,
  f32: 0x7d,
  f64: 0x7c,
  vi32: 0x7b,
  vf32: 0x7b,
};

export const opcodes = {
  unreachable: 0x00,
  loop: 0x03,
  if: 0x04,
  else: 0x05,
  end: 0x0b,
  branchIf: 0x0d,
  return: 0x0f,
  call: 0x10,
  callIndirect: 0x11,
  drop: 0x1a,
  select: 0x1b,
  localGet: 0x20,
  localSet: 0x21,
  i32Const: 0x41,
  i64Const: 0x42,
  f32Const: 0x43,
  f64Const: 0x44,
  memoryCopy: misc + 10,
  memoryFill: misc + 11,
  loadSplat32: simd + 9,
  loadSplat64: simd + 10,
  vectorConst: simd + 12,
  shuffle: simd + 13,
  bitSelect: simd + 82,
  dotOfPairs: simd + 186,
  narrowToShorts: simd + 133,
  packSigned: simd + 101,
  packUnsigned: simd + 102,
  relaxedMultiplyAdd: simd + 0x105,
} as const;

/** Marks a block without a result. */
export const noResult = 0x40;

type OpcodesByOperator = Partial<Record<Operator, Opcode>>;

function integerOpcodes(equal: Opcode, add: Opcode): OpcodesByOperator {
  return {
    eq: equal,
    ne: equal + 1,
    lt: equal + 2,
    ltUnsigned: equal + 3,
    le: equal + 6,
    leUnsigned: equal + 7,
    ...consecutive(add, 'add', 'sub', 'mul', 'div', 'divUnsigned', 'rem', 'remUnsigned', 'and', 'or', 'xor'),
    ...consecutive(add + 10, 'shl', 'shr', 'shrUnsigned'),
  };
}

function floatComparisons(equal: Opcode): OpcodesByOperator {
  return { eq: equal, ne: equal + 1, lt: equal + 2, le: equal + 4 };
}

function floatOpcodes(equal: Opcode, abs: Opcode): OpcodesByOperator {
  return {
    ...floatComparisons(equal),
    ...consecutive(abs, 'abs', 'neg', 'ceil', 'floor', 'trunc', 'nearest', 'sqrt', 'add', 'sub', 'mul', 'div'),
  };
}

function consecutive(first: Opcode, ...operators: Operator[]): OpcodesByOperator {
  return Object.fromEntries(operators.map((operator, position) => [operator, first + position]));
}

/** Operators that are one instruction, by the type of their first operand. */
export const operatorOpcodes: Record<MachineType, OpcodesByOperator> = {
  i32: { ...integerOpcodes(0x46, 0x6a), splat: simd + 17, bitcast: 0xbe },
  i64: { ...integerOpcodes(0x51, 0x7c), bitcast: 0xbf },
  f32: { ...floatOpcodes(0x5b, 0x8b), splat: simd + 19, bitcast: 0xbc },
  f64: { ...floatOpcodes(0x61, 0x99), bitcast: 0xbd },
  vi32: {
    ...consecutive(simd + 55, 'eq', 'ne', 'lt', 'ltUnsigned'),
    ...consecutive(simd + 61, 'le', 'leUnsigned'),
    ...consecutive(simd + 27, 'lane', 'withLane'),
    ...consecutive(simd + 77, 'not', 'and'),
    ...consecutive(simd + 80, 'or', 'xor'),
    ...consecutive(simd + 171, 'shl', 'shr', 'shrUnsigned', 'add'),
    ...consecutive(simd + 250, 'convert', 'convertUnsigned'),
    anyLane: simd + 83,
    sub: simd + 177,
    mul: simd + 181,
    atMost: simd + 182,
    atLeast: simd + 184,
  },
  vf32: {
    ...floatComparisons(simd + 65),
    ...consecutive(simd + 31, 'lane', 'withLane'),
    ...consecutive(simd + 103, 'ceil', 'floor', 'trunc', 'nearest'),
    ...consecutive(simd + 224, 'abs', 'neg'),
    ...consecutive(simd + 227, 'sqrt', 'add', 'sub', 'mul', 'div'),
    ...consecutive(simd + 234, 'atMost', 'atLeast'),
    ...consecutive(simd + 248, 'convert', 'convertUnsigned'),
  },
};

/** Scalar conversions as [signed, unsigned]. */
export const conversionOpcodes: Record<`${string}>${string}`, readonly [Opcode, Opcode]> = {
  'i64>i32': [0xa7, 0xa7],
  'i32>i64': [0xac, 0xad],
  'i32>f32': [0xb2, 0xb3],
  'i64>f32': [0xb4, 0xb5],
  'f64>f32': [0xb6, 0xb6],
  'i32>f64': [0xb7, 0xb8],
  'i64>f64': [0xb9, 0xba],
  'f32>f64': [0xbb, 0xbb],
  'f32>i32': [misc, misc + 1],
  'f64>i32': [misc + 2, misc + 3],
  'f32>i64': [misc + 4, misc + 5],
  'f64>i64': [misc + 6, misc + 7],
};

interface MemoryOpcodes {
  readonly load: Opcode;
  readonly store: Opcode;
  /** Loads four elements. */
  readonly loadVector: Opcode;
  /** Widens what `loadVector` gave to 32-bit lanes. */
  readonly widen: readonly Opcode[];
}

const whole = { loadVector: simd, widen: [] };

export const memoryOpcodes: Record<MemoryKind, MemoryOpcodes> = {
  i32: { load: 0x28, store: 0x36, ...whole },
  u32: { load: 0x28, store: 0x36, ...whole },
  i64: { load: 0x29, store: 0x37, ...whole },
  u64: { load: 0x29, store: 0x37, ...whole },
  f32: { load: 0x2a, store: 0x38, ...whole },
  f64: { load: 0x2b, store: 0x39, ...whole },
  i8: { load: 0x2c, store: 0x3a, loadVector: simd + 92, widen: [simd + 135, simd + 167] },
  u8: { load: 0x2d, store: 0x3a, loadVector: simd + 92, widen: [simd + 137, simd + 169] },
  i16: { load: 0x2e, store: 0x3b, loadVector: simd + 3, widen: [] },
  u16: { load: 0x2f, store: 0x3b, loadVector: simd + 4, widen: [] },
};

/** Stores part of a vector, by the number of bytes. All but the last take a lane. */
export const vectorStoreOpcodes: Record<number, Opcode> = {
  1: simd + 88,
  2: simd + 89,
  4: simd + 90,
  8: simd + 91,
  16: simd + 11,
};

export const atomicOpcodes: Record<AtomicOperation, Opcode> = {
  atomicLoad: atomic + 0x10,
  atomicStore: atomic + 0x17,
  atomicAdd: atomic + 0x1e,
  atomicCompareExchange: atomic + 0x48,
};
