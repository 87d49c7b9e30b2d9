// Reads back what print.ts writes. Every op is verified as it is made.
import { builtinPack } from '../builtin-pack.generated.ts';
import {
  BufferInstruction,
  Constant,
  type Guard,
  isStaticShape,
  type NodeResult,
  type OperationClass,
  type OpInfo,
  type OpPack,
  Placeholder,
  range,
  type Tensor,
  type TensorBuffer,
  type TensorType,
  type Value,
  WeightVar,
} from '../core/index.ts';
import { GraphFunction } from '../graph/function.ts';
import { IRFunction } from '../ir/function.ts';
import { TEXT_VERSION } from './print.ts';
import { Reader } from './reader.ts';
import { readData, readDim, readMember, readType } from './values.ts';

interface Outline<Leaf> {
  readonly name: string;
  readonly leaves: Leaf[];
  readonly inputs: Leaf[];
  readonly outputs: Leaf[];
  readonly guards: Guard[];
}

/** The parts that graphs and instructions share. `T` is what their ops take as operands. */
class Parser<T> {
  readonly reader: Reader;
  /** What each label stands for, by the field after its dot. */
  readonly #labels = new Map<string, ReadonlyMap<string, T>>();

  constructor(text: string, level: 'graph' | 'instructions') {
    this.reader = new Reader(text);
    this.reader.expect('opsmith');
    this.reader.expect(level);
    const version = this.reader.number();
    if (Number(version) !== TEXT_VERSION)
      this.reader.fail(`this is version ${version}, and opsmith reads version ${TEXT_VERSION}.`);
  }

  define(label: string, operands: Iterable<readonly [string, T]>): void {
    this.#labels.set(label, new Map(operands));
  }

  /** Everything before the first op. */
  outline<Leaf extends T>(create: (name: string, type: TensorType, tensor?: Tensor) => Leaf): Outline<Leaf> {
    const { reader } = this;
    const leaves: Leaf[] = [];
    const placeholders = new Set<T>();
    while (!reader.accept('function')) {
      const isConstant = reader.accept('constant');
      if (!isConstant && !reader.accept('placeholder'))
        reader.fail('expected "placeholder", "constant" or "function".');
      const label = this.#newLabel();
      reader.expect(':');
      const type = readType(reader);
      if (isConstant) reader.expect('=');
      const leaf = isConstant
        ? create(label, type, readData(reader, type))
        : create(reader.accept('as') ? reader.string() : label, type);
      if (!isConstant) placeholders.add(leaf);
      leaves.push(leaf);
      this.define(label, [['', leaf]]);
    }
    const placeholder = (): Leaf => {
      const start = reader.mark();
      const operand = this.#reference();
      return placeholders.has(operand) ? (operand as Leaf) : reader.fail('expected a placeholder.', start);
    };
    const name = reader.name();
    const inputs = reader.list('()', placeholder);
    reader.expect('->');
    return { name, leaves, inputs, outputs: reader.list('()', placeholder), guards: this.#guards() };
  }

  /** `%label = Kind(arguments)`, made and then given to `add`. */
  operation<Op>(classes: ReadonlyMap<string, OperationClass<Op>>, add: (op: Op) => void): [string, Op] {
    const { reader } = this;
    const name = this.#newLabel();
    reader.expect('=');
    const start = reader.mark();
    const kind = reader.word('an op');
    if (kind === 'Derivative')
      reader.fail('the text leaves out the formula of a Derivative. Print the graph before it is differentiated.');
    const opClass = classes.get(kind) ?? reader.fail(`unknown op "${kind}".`);
    const args: Record<string, unknown> = {};
    reader.list('()', () => this.#argument(opClass.info, args));
    return reader.blaming(start, () => {
      const op = new opClass({ ...args, name } as never);
      add(op);
      return [name, op];
    });
  }

  #guards(): Guard[] {
    const guards: Guard[] = [];
    while (this.reader.accept('assume')) {
      const condition = readDim(this.reader);
      if (condition === 0) this.reader.fail('this assumption never holds.');
      this.reader.expect('else');
      const message = this.reader.string();
      if (typeof condition !== 'number') guards.push({ condition, message });
    }
    return guards;
  }

  #argument({ kind, operands, members }: OpInfo, args: Record<string, unknown>): void {
    const { reader } = this;
    const name = reader.word('the name of an argument');
    const operand = operands.find((field) => field.name === name);
    const member = members.find((field) => field.name === name);
    if (operand === undefined && member === undefined) reader.fail(`${kind} has no "${name}".`);
    if (Object.hasOwn(args, name)) reader.fail(`"${name}" is given twice.`);
    reader.expect(':');
    if (member !== undefined) args[name] = readMember(reader, member);
    else args[name] = operand?.variadic ? reader.list('[]', () => this.#reference()) : this.#reference();
  }

  #label(): string {
    this.reader.expect('%');
    return this.reader.name();
  }

  #newLabel(): string {
    const label = this.#label();
    return this.#labels.has(label) ? this.reader.fail(`%${label} is already defined.`) : label;
  }

  #reference(): T {
    const start = this.reader.mark();
    const label = this.#label();
    const operands = this.#labels.get(label) ?? this.reader.fail(`%${label} is not defined before this.`, start);
    const field = this.reader.accept('.') ? this.reader.word('a result') : '';
    const choices = [...operands.keys()].map((name) => `%${label}${name && `.${name}`}`).join(', ');
    return operands.get(field) ?? this.reader.fail(`%${label} gives ${choices || 'no tensor'}.`, start);
  }
}

function byKind<Op>(classes: readonly OperationClass<Op>[]): Map<string, OperationClass<Op>> {
  return new Map(classes.map((opClass) => [opClass.info.kind, opClass]));
}

/** The types after `->` may be left out. Where they are there, they must be the inferred ones. */
function checkResultTypes(reader: Reader, results: readonly Value[]): void {
  if (!reader.accept('->')) return;
  for (const [position, { type }] of results.entries()) {
    if (position > 0) reader.expect(',');
    const start = reader.mark();
    if (!readType(reader).equals(type)) reader.fail(`the op gives ${type}.`, start);
  }
}

export function parseGraph(text: string, packs: readonly OpPack[] = []): GraphFunction {
  const classes = byKind([builtinPack, ...packs].flatMap(({ nodes }) => nodes));
  const parser = new Parser<Value>(text, 'graph');
  const outline = parser.outline((name, type, tensor) =>
    tensor ? new Constant(tensor, name) : new Placeholder(name, type),
  );
  const graph = new GraphFunction(outline.name);
  graph.declareInputs(outline.inputs);
  graph.declareOutputs(outline.outputs);
  for (const guard of outline.guards) graph.assume(guard);
  while (!parser.reader.isAtEnd) {
    const [label, { resultValues }] = parser.operation(classes, (node) => graph.add(node));
    checkResultTypes(parser.reader, resultValues);
    parser.define(
      label,
      resultValues.map((result) => [resultValues.length === 1 ? '' : (result as NodeResult).field, result]),
    );
  }
  const unwritten = graph.outputs.find((output) => graph.usersOf(output).length === 0);
  if (unwritten !== undefined) parser.reader.fail(`nothing is saved to the output "${unwritten.name}".`);
  return graph;
}

function readStateCount(reader: Reader, { inputs, outputs }: IRFunction): number {
  const count = Number(reader.match(/\d+/y) ?? reader.fail('expected a count.'));
  const isPair = (back: number): boolean => {
    const [input, output] = [inputs.at(-1 - back), outputs.at(-1 - back)];
    return input !== undefined && output !== undefined && isStaticShape(input.dims) && input.type.equals(output.type);
  };
  if (count <= inputs.length && range(count).every(isPair)) return count;
  return reader.fail(`the last ${count} inputs and outputs are not pairs of one static type.`);
}

export function parseInstructions(text: string, packs: readonly OpPack[] = []): IRFunction {
  const classes = byKind([builtinPack, ...packs].flatMap(({ instructions }) => instructions));
  const parser = new Parser<TensorBuffer>(text, 'instructions');
  const { name, leaves, inputs, outputs, guards } = parser.outline(
    (label, type, tensor) => new WeightVar(label, type, tensor),
  );
  const fn = Object.assign(new IRFunction(name), { weights: leaves, inputs, outputs });
  for (const guard of guards) fn.assume(guard);
  if (parser.reader.accept('state')) fn.stateCount = readStateCount(parser.reader, fn);
  while (!parser.reader.isAtEnd) {
    const [label, instruction] = parser.operation(classes, (made) => made.verify().forEach(fn.assume, fn));
    if (parser.reader.accept('from')) instruction.origin = parser.reader.string();
    parser.define(label, instruction instanceof BufferInstruction ? [['', instruction]] : []);
    fn.instructions.push(instruction);
  }
  return fn;
}
