// Emits functions of the loop IR as a WebAssembly module, byte by byte.

import { FunctionSet } from '../loop/function-set.ts';
import type { LoopFunction, Target, ValueType } from '../loop/index.ts';
import type { Block, Expression, Intrinsic, Statement } from '../loop/ir.ts';
import { WasmBytes } from './wasm-bytes.ts';
import { ExpressionWriter } from './wasm-expression.ts';
import { maximumPages } from './wasm-memory.ts';
import { atomicOpcodes, machineType, noResult, opcodes, typeCodes } from './wasm-opcodes.ts';

const header = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const sections = { custom: 0, type: 1, import: 2, function: 3, export: 7, code: 10 };
const externalKinds = { function: 0, table: 1, memory: 2 };
const functionType = 0x60;
const functionReference = 0x70;
const limitFlags = { minimumOnly: 0, sharedWithMaximum: 3 };
const functionNamesSubsection = 1;

/**
 * The module imports `env.memory`, and exports the functions under the names "0", "1", ...
 * If it calls by address it also imports `env.table`, in which a function's address is its place.
 */
export function emitWasm(
  target: Target,
  exported: readonly LoopFunction[],
  sharedMemory: boolean,
): Uint8Array<ArrayBuffer> {
  const set = new FunctionSet();
  const exportedNumbers = exported.map((entry) => set.add(entry));
  const signatures = new Signatures();
  const module = new WasmBytes().raw(header);
  const section = <Item>(
    items: readonly Item[],
    write: (out: WasmBytes, item: Item, at: number) => void,
  ): Uint8Array => {
    const content = new WasmBytes();
    return content.list(items, (item, position) => write(content, item, position)).bytes;
  };

  const functions = section(set.functions, (out, entry) =>
    out.unsigned(signatures.add(entry.parameters, entry.result)),
  );
  let usesTable = false;
  const code = section(set.functions, (out, entry) => {
    const writer = new BodyWriter(target, entry, set, signatures);
    out.sized(writer.write());
    usesTable ||= writer.usesTable;
  });
  const types = section(signatures.encoded, (out, signature) => out.raw(signature));
  const exports = section(exportedNumbers, (out, number, position) =>
    out.name(`${position}`).byte(externalKinds.function).unsigned(number),
  );
  const names = section(set.functions, (out, entry, number) => out.unsigned(number).name(entry.name));

  module.byte(sections.type).sized(types);
  module.byte(sections.import).sized(imports(sharedMemory, usesTable).bytes);
  module.byte(sections.function).sized(functions);
  module.byte(sections.export).sized(exports);
  module.byte(sections.code).sized(code);
  module.byte(sections.custom).sized(new WasmBytes().name('name').byte(functionNamesSubsection).sized(names).bytes);
  return module.bytes.slice();
}

/** V8 keeps every instance that imports a table alive with it, and gives each a copy of it. */
function imports(sharedMemory: boolean, usesTable: boolean): WasmBytes {
  const out = new WasmBytes().unsigned(usesTable ? 2 : 1);
  if (usesTable) out.name('env').name('table').raw([externalKinds.table, functionReference, limitFlags.minimumOnly, 0]);
  out.name('env').name('memory').byte(externalKinds.memory);
  return sharedMemory
    ? out.raw([limitFlags.sharedWithMaximum, 0]).unsigned(maximumPages)
    : out.raw([limitFlags.minimumOnly, 0]);
}

class Signatures {
  readonly encoded: Uint8Array[] = [];
  readonly #numbers = new Map<string, number>();

  add(parameters: readonly ValueType[], result: ValueType | undefined): number {
    const out = new WasmBytes().byte(functionType);
    for (const types of [parameters, result ? [result] : []]) {
      out.list(types, (type) => out.byte(typeCodes[machineType(type)]));
    }
    const key = out.bytes.join();
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.encoded.push(out.bytes) - 1);
    return this.#numbers.get(key) as number;
  }
}

class BodyWriter {
  usesTable = false;
  readonly #entry: LoopFunction;
  readonly #set: FunctionSet;
  readonly #signatures: Signatures;
  readonly #values: ExpressionWriter;
  readonly #code: WasmBytes;

  constructor(target: Target, entry: LoopFunction, set: FunctionSet, signatures: Signatures) {
    this.#entry = entry;
    this.#set = set;
    this.#signatures = signatures;
    this.#values = new ExpressionWriter(target, entry.parameters);
    this.#code = this.#values.code;
  }

  write(): Uint8Array {
    this.#block(this.#entry.body);
    if (this.#entry.result) this.#code.byte(opcodes.unreachable);
    const out = new WasmBytes();
    out.list(this.#values.localTypes.slice(this.#entry.parameters.length), (type) => out.byte(1).byte(type));
    return out.raw(this.#code.bytes).byte(opcodes.end).bytes;
  }

  #block(block: Block): void {
    this.#values.scoped(() => {
      for (let position = 0; position < block.length; position++) {
        const statement = block[position];
        this.#statement(statement);
        if (statement.result) this.#values.set(statement.result);
        else if (leavesValue(statement)) this.#code.byte(opcodes.drop);
      }
    });
  }

  #statement(statement: Statement): void {
    if (statement.kind !== 'store' && statement.kind !== 'intrinsic') this.#values.pushAll(statement.operands);
    switch (statement.kind) {
      case 'define':
        break;
      case 'assign':
        this.#values.set(statement.variable);
        break;
      case 'store':
        this.#values.store(statement.element, statement.operands);
        break;
      case 'if':
      case 'loop':
        this.#code.byte(opcodes[statement.kind]).byte(noResult);
        this.#block(statement.body);
        if (statement.kind === 'if' && statement.otherwise.length > 0) {
          this.#code.byte(opcodes.else);
          this.#block(statement.otherwise);
        }
        this.#code.byte(opcodes.end);
        break;
      case 'breakUnless':
        this.#code.byte(opcodes.branchIf).byte(0);
        break;
      case 'return':
        this.#code.byte(opcodes.return);
        break;
      case 'call':
        this.#code.byte(opcodes.call).unsigned(this.#set.add(statement.callee));
        break;
      case 'intrinsic':
        this.#intrinsic(statement.name, statement.operands);
        break;
    }
  }

  #intrinsic(name: Intrinsic, operands: readonly Expression[]): void {
    if (name === 'pause' || name === 'prefetch') return;
    if (name === 'callAddress') {
      this.usesTable = true;
      const [address, ...rest] = operands;
      this.#values.pushAll([...rest, address]);
      const parameters = rest.map((operand) => operand.type);
      this.#code.byte(opcodes.callIndirect).unsigned(this.#signatures.add(parameters, 'index')).byte(0);
      return;
    }
    this.#values.pushAll(operands);
    const wordAlignment = 2;
    if (name === 'copy') this.#code.opcode(opcodes.memoryCopy).raw([0, 0]);
    else if (name === 'fill') this.#code.opcode(opcodes.memoryFill).byte(0);
    else this.#code.opcode(atomicOpcodes[name]).raw([wordAlignment, 0]);
  }
}

const intrinsicsWithResult: readonly Intrinsic[] = ['atomicLoad', 'atomicAdd', 'atomicCompareExchange', 'callAddress'];

function leavesValue(statement: Statement): boolean {
  if (statement.kind === 'call') return statement.callee.result !== undefined;
  return statement.kind === 'intrinsic' && intrinsicsWithResult.includes(statement.name);
}
