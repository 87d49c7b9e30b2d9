// Builds one function of the loop IR: memory accesses, variables, loops and calls, in program order.

import type { AtomicOperation, Block, Intrinsic, LoopFunction } from './ir.ts';
import { Pointer } from './pointer.ts';
import { Scopes } from './scopes.ts';
import type { Target } from './target.ts';
import { tidy } from './tidy.ts';
import { isVector, memoryKinds, type ValueType, vectorType } from './types.ts';
import { coerce, index, lift, type Operand, Value } from './value.ts';

export interface Variable {
  /** What the variable holds at this point of the program. */
  get(): Value;
  set(value: Operand): void;
}

/** A pointer that a loop moves along, which saves WebAssembly engines a multiplication per access. */
export interface Cursor {
  get(): Pointer;
  advance(elements: Operand): void;
}

export class FunctionBuilder {
  readonly #scopes = new Scopes();
  readonly #parameters: readonly ValueType[];
  #result: ValueType | undefined;
  readonly parameters: readonly Value[];

  constructor(
    readonly target: Target,
    parameters: readonly ValueType[],
  ) {
    this.#parameters = parameters;
    this.parameters = parameters.map((type) => this.#scopes.newLocal(type));
  }

  finish(name: string): LoopFunction {
    return { name, parameters: this.#parameters, result: this.#result, ...tidy(this.#scopes.outermost) };
  }

  /** Runs `build` as if at the end of the function's outermost block so far, so that its values are visible everywhere. */
  atEntry<Result>(build: () => Result): Result {
    return this.#scopes.inOutermost(build);
  }

  load(pointer: Pointer): Value {
    return this.#load(memoryKinds[pointer.element].type, pointer);
  }

  /** Loads a size or an address that was stored as an `i64`. */
  loadIndex(pointer: Pointer): Value {
    return this.load(pointer).to('index');
  }

  /** Loads consecutive elements, at any alignment. With `count`, lanes from there on are 0; any count is allowed. */
  loadVector(pointer: Pointer, count?: Operand): Value {
    return this.#load(vectorType(memoryKinds[pointer.element].type), pointer, count);
  }

  /** Loads a power of two of elements, which must be floats unless there is one, and repeats them to fill a vector. */
  loadRepeated(pointer: Pointer, count: number): Value {
    if (count === 1) return this.load(pointer).splat();
    if (count === this.target.lanes) return this.loadVector(pointer);
    return this.#define(new Value('loadRepeated', 'vf32', [this.#scopes.place(pointer.address)], count));
  }

  /** Stores a scalar, or a vector's lanes: all of them, or the first `count`. */
  store(pointer: Pointer, value: Operand, count?: Operand): void {
    const { type } = memoryKinds[pointer.element];
    const stored = lift(value, type);
    const operands = this.#access(pointer, coerce(stored, isVector(stored.type) ? vectorType(type) : type), count);
    this.#scopes.append({ kind: 'store', element: pointer.element, operands });
  }

  /** Copies elements between ranges that do not overlap. */
  copy(destination: Pointer, source: Pointer, elements: Operand): void {
    const bytes = index(elements).mul(memoryKinds[destination.element].bytes);
    this.#intrinsic('copy', [destination.address, source.address, bytes]);
  }

  /** Sets every byte of some elements. */
  fill(destination: Pointer, byte: Operand, elements: Operand): void {
    const bytes = index(elements).mul(memoryKinds[destination.element].bytes);
    this.#intrinsic('fill', [destination.address, coerce(byte, 'i32'), bytes]);
  }

  /** Asks for a cache line in the first or second level. Any address is allowed. */
  prefetch(pointer: Pointer, level: 1 | 2 = 1): void {
    if (this.target.prefetches) this.#intrinsic('prefetch', [pointer.address, index(level)]);
  }

  /** A variable with the type of its first value; a plain number makes an index. */
  variable(initial: Operand): Variable {
    const first = lift(initial, 'index');
    const scopes = this.#scopes;
    const variable = this.#define(scopes.place(first), true);
    return {
      get: () => this.#define(scopes.place(variable)),
      set: (value) =>
        scopes.append({
          kind: 'assign',
          variable: scopes.place(variable),
          operands: [scopes.place(coerce(value, first.type))],
        }),
    };
  }

  cursor(start: Pointer): Cursor {
    const address = this.variable(start.address);
    const get = (): Pointer => new Pointer(address.get(), start.element);
    return { get, advance: (elements) => address.set(get().at(elements).address) };
  }

  /** Builds only the side that is taken when the condition is a constant. */
  if(condition: Value, body: () => void, otherwise?: () => void): void {
    if (condition.known !== undefined) {
      (condition.known ? body : otherwise)?.();
      return;
    }
    const operands = this.#scopes.placeAll([coerce(condition, 'bool')]);
    const block = (build?: () => void): Block => (build ? this.#scopes.nested('branch', build) : []);
    this.#scopes.append({ kind: 'if', operands, body: block(body), otherwise: block(otherwise) });
  }

  /** Runs `body` for `start`, `start + step`, ... below `end`. The step is positive. */
  for(start: Operand, end: Operand, step: Operand, body: (position: Value) => void): void {
    const first = index(start);
    const limit = index(end);
    this.if(first.lt(limit), () => {
      if (first.add(step).ge(limit).known) return body(first);
      const counter = this.variable(first);
      this.doWhile(() => {
        const position = counter.get();
        body(position);
        counter.set(position.add(step));
        return counter.get().lt(limit);
      });
    });
  }

  /** Runs `body` for 0, 1, ... below `count`. */
  repeat(count: Operand, body: (position: Value) => void): void {
    this.for(0, count, 1, body);
  }

  /** `condition` is built twice: before the loop, and at the end of its body. */
  while(condition: () => Value, body: () => void): void {
    this.if(condition(), () =>
      this.doWhile(() => {
        body();
        return condition();
      }),
    );
  }

  /** Runs `body`, and again for as long as it returns true. */
  doWhile(body: () => Value): void {
    const block = this.#scopes.nested('loop', () => {
      this.#scopes.append({ kind: 'breakUnless', operands: this.#scopes.placeAll([coerce(body(), 'bool')]) });
    });
    this.#scopes.append({ kind: 'loop', operands: [], body: block });
  }

  /** A function with a result must end with a return; a plain number is an index. */
  return(value?: Operand): void {
    const operands = value === undefined ? [] : [lift(value, this.#result ?? 'index')];
    this.#result = operands[0]?.type;
    this.#scopes.append({ kind: 'return', operands: this.#scopes.placeAll(operands) });
  }

  /** Calls a function for its effects. */
  call(callee: LoopFunction, operands: readonly Operand[]): void {
    this.#scopes.append({ kind: 'call', callee, operands: this.#placeArguments(callee, operands) });
  }

  /** Calls a function for its result. */
  evaluate(callee: LoopFunction, operands: readonly Operand[]): Value {
    if (callee.result === undefined) throw new Error(`The function ${callee.name} has no result.`);
    const placed = this.#placeArguments(callee, operands);
    const result = this.#scopes.newLocal(callee.result);
    this.#scopes.append({ kind: 'call', callee, operands: placed, result });
    return result;
  }

  /** Calls the function at an address that a host gave. Its parameters and result are indices. */
  callAddress(address: Value, operands: readonly Operand[]): Value {
    return this.#intrinsic('callAddress', [address, ...operands.map(index)], 'index');
  }

  /** Returns what the `i32` held before. `atomicCompareExchange` takes the expected value, then the new one. */
  atomic(operation: Exclude<AtomicOperation, 'atomicStore'>, pointer: Pointer, ...operands: Operand[]): Value {
    return this.#intrinsic(operation, [pointer.address, ...operands.map((value) => coerce(value, 'i32'))], 'i32');
  }

  atomicStore(pointer: Pointer, value: Operand): void {
    this.#intrinsic('atomicStore', [pointer.address, coerce(value, 'i32')]);
  }

  /** Marks a turn of a loop that waits for another thread. */
  pause(): void {
    this.#intrinsic('pause', []);
  }

  /** The placed operands of a load or a store. */
  #access(pointer: Pointer, stored: Value | undefined, count: Operand | undefined): Value[] {
    const operands = stored ? [pointer.address, stored] : [pointer.address];
    const { lanes } = this.target;
    if (count !== undefined && (!stored || isVector(stored.type)) && !index(count).ge(lanes).known)
      operands.push(index(count).atLeast(0).atMost(lanes));
    return this.#scopes.placeAll(operands);
  }

  #load(type: ValueType, pointer: Pointer, count?: Operand): Value {
    return this.#define(new Value('load', type, this.#access(pointer, undefined, count), pointer.element));
  }

  #intrinsic(name: Intrinsic, operands: readonly Value[]): undefined;
  #intrinsic(name: Intrinsic, operands: readonly Value[], type: ValueType): Value;
  #intrinsic(name: Intrinsic, operands: readonly Value[], type?: ValueType): Value | undefined {
    const placed = this.#scopes.placeAll(operands);
    const result = type && this.#scopes.newLocal(type);
    this.#scopes.append({ kind: 'intrinsic', name, operands: placed, result });
    return result;
  }

  /** Evaluates a placed value here and now, which matters for loads and reads of variables. */
  #define(placed: Value, mutable = false): Value {
    const result = this.#scopes.newLocal(placed.type);
    this.#scopes.append({ kind: 'define', result, mutable, operands: [placed] });
    return result;
  }

  #placeArguments(callee: LoopFunction, operands: readonly Operand[]): Value[] {
    return this.#scopes.placeAll(callee.parameters.map((type, position) => coerce(operands[position], type)));
  }
}

/** Builds a function that other functions can call. A value that `build` returns is its result. */
export function defineFunction(
  target: Target,
  name: string,
  parameters: readonly ValueType[],
  // biome-ignore lint/suspicious/noConfusingVoidType: a body without a result has no return statement.
  build: (builder: FunctionBuilder, ...parameters: Value[]) => Value | void,
): LoopFunction {
  const builder = new FunctionBuilder(target, parameters);
  const result = build(builder, ...builder.parameters);
  if (result) builder.return(result);
  return builder.finish(name);
}
