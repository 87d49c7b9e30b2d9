// The loop IR as emitters see it: functions of structured statements over typed expression trees.
// Kernels build it with `FunctionBuilder` and never touch these records.

import type { MemoryKind, ValueType } from './types.ts';

export type UnaryOperator = 'neg' | 'abs' | 'sqrt' | 'floor' | 'ceil' | 'trunc' | 'nearest' | 'not';

/**
 * Divisions never see a divisor that traps. Shift counts are scalars, taken modulo the width.
 * `atLeast` and `atMost` give their first operand when it is NaN.
 */
export type BinaryOperator =
  | 'add'
  | 'sub'
  | 'mul'
  | 'div'
  | 'rem'
  | 'divUnsigned'
  | 'remUnsigned'
  | 'atLeast'
  | 'atMost'
  | 'and'
  | 'or'
  | 'xor'
  | 'shl'
  | 'shr'
  | 'shrUnsigned';

export type ComparisonOperator = 'eq' | 'ne' | 'lt' | 'le' | 'ltUnsigned' | 'leUnsigned';

export type Operator =
  | UnaryOperator
  | BinaryOperator
  | ComparisonOperator
  | 'constant' // immediate: the value
  | 'local' // immediate: its number
  | 'fma' // a * b + c
  | 'dot' // sum, a, b
  | 'dotOfPairs'
  | 'packSigned' // four vectors
  | 'packUnsigned'
  | 'select' // condition, whenTrue, whenFalse
  | 'convert'
  | 'convertUnsigned'
  | 'bitcast'
  | 'splat'
  | 'laneNumbers'
  | 'lane' // vector; immediate: the lane
  | 'withLane' // vector, scalar; immediate: the lane
  | 'shuffle' // a, b; immediate: for each lane, its place in a followed by b
  | 'anyLane'
  | 'loadRepeated' // address; immediate: how many floats, at least 2 and fewer than the lanes
  | 'load'; // address and, for a partial vector, a lane count; immediate: the memory kind

export type Immediate = number | bigint | MemoryKind | readonly number[] | undefined;

/** Evaluating an expression changes nothing. */
export interface Expression {
  readonly operator: Operator;
  readonly type: ValueType;
  readonly operands: readonly Expression[];
  readonly immediate: Immediate;
}

/** Sequentially consistent, on an `i32` in memory. The operands start with the address. */
export type AtomicOperation = 'atomicLoad' | 'atomicStore' | 'atomicAdd' | 'atomicCompareExchange';

/** Effects that need no statement kind of their own. `pause` tells the processor that a loop is spinning. */
export type Intrinsic = AtomicOperation | 'copy' | 'fill' | 'prefetch' | 'pause' | 'callAddress';

/** Every statement lists the expressions it evaluates as `operands`, and the local it defines as `result`. */
export type Statement = { readonly operands: readonly Expression[]; readonly result?: Expression } & (
  | { readonly kind: 'define'; readonly result: Expression; readonly mutable: boolean }
  | { readonly kind: 'assign'; readonly variable: Expression }
  | { readonly kind: 'store'; readonly element: MemoryKind } // address, value and perhaps a lane count
  | { readonly kind: 'if'; readonly body: Block; readonly otherwise: Block }
  | { readonly kind: 'loop'; readonly body: Block } // repeats until a `break` in it is taken
  | { readonly kind: 'breakUnless' } // only as the last statement of a loop's body
  | { readonly kind: 'return' }
  | { readonly kind: 'call'; readonly callee: LoopFunction }
  | { readonly kind: 'intrinsic'; readonly name: Intrinsic }
);

export type Block = readonly Statement[];

export interface LoopFunction {
  /** A word for people who read emitted code. It never comes from a model. */
  readonly name: string;
  /** Parameter `n` is local `n`. */
  readonly parameters: readonly ValueType[];
  readonly result: ValueType | undefined;
  readonly body: Block;
  readonly callees: readonly LoopFunction[];
  /** How many operands and operations the body has: a measure of how long it takes to compile. */
  readonly size: number;
  /** Equal for functions of the same structure. */
  readonly hash: number;
}
