// Writes expressions and stores of the loop IR as WebAssembly instructions, and keeps a function's locals.

import {
  isVector,
  laneNumbers,
  type MemoryKind,
  memoryKinds,
  type Target,
  times,
  type ValueType,
} from '../loop/index.ts';
import type { Expression, Operator } from '../loop/ir.ts';
import { type Opcode, WasmBytes } from './wasm-bytes.ts';
import { lowestWasmAddress } from './wasm-memory.ts';
import {
  conversionOpcodes,
  machineType,
  memoryOpcodes,
  noResult,
  opcodes,
  operatorOpcodes,
  typeCodes,
  vectorStoreOpcodes,
} from './wasm-opcodes.ts';

export class ExpressionWriter {
  readonly code = new WasmBytes();
  /** The type codes of all locals, parameters first. */
  readonly localTypes: number[];
  readonly #target: Target;
  readonly #slots = new Map<unknown, number>();
  readonly #taken: number[] = [];
  /** By type code. */
  readonly #released = new Map(Object.values(typeCodes).map((code) => [code, [] as number[]]));
  /** Temporaries have negative numbers, which no local of the IR has. */
  #lastTemporary = 0;

  constructor(target: Target, parameters: readonly ValueType[]) {
    this.#target = target;
    this.localTypes = parameters.map((type) => typeCodes[machineType(type)]);
    for (const position of parameters.keys()) this.#slots.set(position, position);
  }

  /** Locals declared inside `write` are free for other uses afterwards. */
  scoped(write: () => void): void {
    const before = this.#taken.length;
    write();
    while (this.#taken.length > before) {
      const slot = this.#taken.pop() as number;
      this.#released.get(this.localTypes[slot])?.push(slot);
    }
  }

  /** Pops the stack into a local of the IR, declaring it if it is new. */
  set(local: Expression): void {
    if (!this.#slots.has(local.immediate)) this.#slots.set(local.immediate, this.#takeSlot(local.type));
    this.code.byte(opcodes.localSet).unsigned(this.#slots.get(local.immediate) as number);
  }

  pushAll(expressions: readonly Expression[]): void {
    for (let position = 0; position < expressions.length; position++) this.push(expressions[position]);
  }

  push(expression: Expression): void {
    const { operator, type, operands, immediate } = expression;
    if (operator === 'local') this.code.byte(opcodes.localGet).unsigned(this.#slots.get(immediate) as number);
    else if (operator === 'constant') this.#constant(type, immediate as number | bigint);
    else if (operator === 'laneNumbers') this.code.opcode(opcodes.vectorConst).elements(Int32Array.of(0, 1, 2, 3));
    else if (operator === 'load') this.#load(expression);
    else if (operator === 'loadRepeated') this.#access(opcodes.loadSplat64, operands[0], 0);
    else if (operator === 'splat') this.#splat(operands[0]);
    else if (operator === 'select') this.#select(operands[0], operands[1], operands[2]);
    else if ((operator === 'atLeast' || operator === 'atMost') && !isVector(type)) this.#scalarBound(expression);
    else if (operator === 'fma' || operator === 'dot' || operator === 'dotOfPairs') this.#multiplyAdd(expression);
    else if (operator === 'packSigned' || operator === 'packUnsigned') this.#pack(operands, opcodes[operator]);
    else {
      this.pushAll(operands);
      this.#apply(expression);
    }
  }

  store(kind: MemoryKind, [address, value, count]: readonly Expression[]): void {
    if (!isVector(value.type)) {
      this.#access(memoryOpcodes[kind].store, address, 0, value);
      return;
    }
    const { bytes } = memoryKinds[kind];
    if (bytes === 4 && !count) {
      this.#access(vectorStoreOpcodes[16], address, 0, value);
      return;
    }
    this.scoped(() => {
      const start = this.#hold(address);
      const packed = this.#hold(value, () => {
        if (bytes === 4) return;
        this.#constant('i32', 0);
        this.#operator('i32', 'splat');
        this.code.opcode(opcodes.shuffle).raw(times(16, (at) => (Math.floor(at / bytes) * 4 + (at % bytes)) % 16));
      });
      if (!count || count.operator === 'constant')
        this.#storeLanes(start, packed, bytes, Number(count?.immediate ?? 4));
      else this.#storeSomeLanes(start, packed, bytes, this.#hold(count), 4);
    });
  }

  #storeLanes(address: Expression, packed: Expression, bytes: number, lanes: number): void {
    const evenLanes = lanes & ~1;
    if (evenLanes > 0) {
      this.#access(vectorStoreOpcodes[evenLanes * bytes], address, 0, packed);
      if (evenLanes * bytes < 16) this.code.byte(0);
    }
    if (lanes > evenLanes) {
      this.#access(vectorStoreOpcodes[bytes], address, evenLanes * bytes, packed);
      this.code.byte(evenLanes);
    }
  }

  #storeSomeLanes(address: Expression, packed: Expression, bytes: number, count: Expression, most: number): void {
    this.push(count);
    this.#constant('i32', most);
    this.#operator('i32', 'eq');
    this.code.raw([opcodes.if, noResult]);
    this.#storeLanes(address, packed, bytes, most);
    if (most > 1) {
      this.code.byte(opcodes.else);
      this.#storeSomeLanes(address, packed, bytes, count, most - 1);
    }
    this.code.byte(opcodes.end);
  }

  #takeSlot(type: ValueType): number {
    const code = typeCodes[machineType(type)];
    const slot = this.#released.get(code)?.pop() ?? this.localTypes.push(code) - 1;
    this.#taken.push(slot);
    return slot;
  }

  /** Evaluates an expression, and perhaps instructions after it, into a temporary that can be pushed many times. */
  #hold(expression: Expression, finish?: () => void): Expression {
    if (expression.operands.length === 0 && !finish) return expression;
    const temporary: Expression = { ...expression, operator: 'local', operands: [], immediate: --this.#lastTemporary };
    this.push(expression);
    finish?.();
    this.set(temporary);
    return temporary;
  }

  #operator(type: ValueType, operator: Operator): void {
    const opcode = operatorOpcodes[machineType(type)][operator];
    if (opcode === undefined) throw new Error(`WebAssembly has no ${operator} of ${type}.`);
    this.code.opcode(opcode);
  }

  #constant(type: ValueType, value: number | bigint): void {
    if (type === 'f32') this.code.byte(opcodes.f32Const).elements(Float32Array.of(Number(value)));
    else if (type === 'f64') this.code.byte(opcodes.f64Const).elements(Float64Array.of(Number(value)));
    else if (type === 'i64') this.code.byte(opcodes.i64Const).signed(value);
    else this.code.byte(opcodes.i32Const).signed(Number(value) | 0);
  }

  /** Applies an operator to the operands on the stack. */
  #apply({ operator, type, operands, immediate }: Expression): void {
    const from = operands[0].type;
    if (operator === 'shuffle') {
      const places = immediate as readonly number[];
      this.code.opcode(opcodes.shuffle).raw(times(16, (at) => places[at >> 2] * 4 + (at & 3)));
    } else if (operator === 'not' && !isVector(type)) {
      this.#constant(type, type === 'bool' ? 1 : -1);
      this.#operator(type, 'xor');
    } else if ((operator === 'convert' || operator === 'convertUnsigned') && !isVector(type)) {
      const conversion = conversionOpcodes[`${machineType(from)}>${machineType(type)}`];
      if (machineType(from) !== machineType(type)) this.code.opcode(conversion[operator === 'convert' ? 0 : 1]);
    } else if (operator !== 'bitcast' || !isVector(type)) {
      this.#operator(from, operator);
      if (operator === 'lane' || operator === 'withLane') this.code.byte(immediate as number);
    }
  }

  #splat(scalar: Expression): void {
    if (scalar.operator === 'load' && memoryKinds[scalar.immediate as MemoryKind].bytes === 4) {
      this.#access(opcodes.loadSplat32, scalar.operands[0], 0);
    } else if (scalar.operator === 'constant' && Object.is(scalar.immediate, 0)) {
      this.code.opcode(opcodes.vectorConst).elements(new Int32Array(4));
    } else {
      this.push(scalar);
      this.#operator(scalar.type, 'splat');
    }
  }

  #select(condition: Expression, whenTrue: Expression, whenFalse: Expression): void {
    this.pushAll([whenTrue, whenFalse, condition]);
    this.code.opcode(isVector(condition.type) ? opcodes.bitSelect : opcodes.select);
  }

  #scalarBound({ operator, type, operands }: Expression): void {
    this.scoped(() => {
      const [value, bound] = operands.map((operand) => this.#hold(operand));
      this.pushAll(operator === 'atLeast' ? [bound, value, value, bound] : [bound, value, bound, value]);
      this.#operator(type, 'lt');
      this.code.opcode(opcodes.select);
    });
  }

  #multiplyAdd({ operator, type, operands }: Expression): void {
    if (operator === 'fma' && this.#target.fusedMultiplyAdd) {
      this.pushAll(operands);
      this.code.opcode(opcodes.relaxedMultiplyAdd);
      return;
    }
    this.pushAll(operator === 'fma' ? [operands[2], operands[0], operands[1]] : operands);
    if (operator === 'fma') this.#operator(type, 'mul');
    else this.code.opcode(opcodes.dotOfPairs);
    this.#operator(type, 'add');
  }

  #pack(vectors: readonly Expression[], narrowToBytes: Opcode): void {
    for (const half of [vectors.slice(0, 2), vectors.slice(2)]) {
      this.pushAll(half);
      this.code.opcode(opcodes.narrowToShorts);
    }
    this.code.opcode(narrowToBytes);
  }

  /** A partial load reads the whole vector, which hosts leave room for, and clears the other lanes. */
  #load({ type, operands, immediate }: Expression): void {
    const { load, loadVector, widen } = memoryOpcodes[immediate as MemoryKind];
    this.#access(isVector(type) ? loadVector : load, operands[0], 0);
    if (!isVector(type)) return;
    for (const opcode of widen) this.code.opcode(opcode);
    if (operands.length === 1) return;
    this.push(laneNumbers);
    this.#splat(operands[1]);
    this.#operator('vi32', 'lt');
    this.#operator('vi32', 'and');
  }

  #access(opcode: Opcode, address: Expression, extraOffset: number, stored?: Expression): void {
    const added = address.operator === 'add' ? address.operands[1] : undefined;
    const offset = added?.operator === 'constant' ? Number(added.immediate) : -1;
    const folds = offset >= 0 && offset <= lowestWasmAddress;
    this.push(folds ? address.operands[0] : address);
    if (stored) this.push(stored);
    const noAlignment = 0;
    this.code
      .opcode(opcode)
      .byte(noAlignment)
      .unsigned(extraOffset + (folds ? offset : 0));
  }
}
