// Writes a graph or a list of instructions as text. docs/text-format.md describes it, and parse.ts reads it back.
import { Constant, type Guard, NodeResult, type Operand, type Operation, type Tensor } from '../core/index.ts';
import type { GraphFunction } from '../graph/function.ts';
import type { IRFunction } from '../ir/function.ts';
import { NameTable } from '../names.ts';
import { dataText, memberText, nameText } from './values.ts';

export const TEXT_VERSION = 1;

export interface PrintOptions {
  /** Leaves out the data of large constants. Such a text is for reading, and does not parse. */
  readonly elideData?: boolean;
}

interface Named {
  readonly name: string;
}

interface Outline extends Named {
  readonly inputs: readonly Operand[];
  readonly outputs: readonly Operand[];
  readonly guards: ReadonlyMap<string, Guard>;
}

class Printer {
  readonly #lines: string[];
  readonly #options: PrintOptions;
  readonly #names = new NameTable();
  readonly #labels = new Map<Named, string>();

  constructor(level: 'graph' | 'instructions', options: PrintOptions) {
    this.#lines = [`opsmith ${level} ${TEXT_VERSION}`];
    this.#options = options;
  }

  get text(): string {
    return `${this.#lines.join('\n')}\n`;
  }

  /** A placeholder or a weight. Callers know a placeholder by its name, so that is kept where its label differs. */
  declare(operand: Operand, tensor: Tensor | undefined): void {
    const label = this.#label(operand);
    if (tensor !== undefined) {
      this.#lines.push(`constant ${label}: ${operand.type} = ${dataText(tensor, this.#options.elideData ?? false)}`);
      return;
    }
    const alias = label === `%${nameText(operand.name)}` ? '' : ` as ${JSON.stringify(operand.name)}`;
    this.#lines.push(`placeholder ${label}: ${operand.type}${alias}`);
  }

  outline({ name, inputs, outputs, guards }: Outline): void {
    const list = (operands: readonly Operand[]): string =>
      `(${operands.map((operand) => this.#label(operand)).join(', ')})`;
    this.#lines.push(`function ${nameText(name)}${list(inputs)} -> ${list(outputs)}`);
    for (const { condition, message } of guards.values())
      this.#lines.push(`  assume ${condition} else ${JSON.stringify(message)}`);
  }

  state(count: number): void {
    if (count > 0) this.#lines.push(`  state ${count}`);
  }

  operation<T extends Operand>(op: Operation<T>, skipsResults: boolean, ending: string): void {
    const operands = op.info.operands
      .filter(({ direction }) => !skipsResults || direction !== 'out')
      .flatMap(({ name, variadic }) => {
        const references = op.operandsNamed(name).map((operand) => this.#reference(operand));
        return variadic
          ? `${name}: [${references.join(', ')}]`
          : references.map((reference) => `${name}: ${reference}`);
      });
    const values = op.memberValues();
    const members = op.info.members
      .filter(({ name }) => values[name] !== undefined)
      .map((info) => `${info.name}: ${memberText(values[info.name], info)}`);
    this.#lines.push(`  ${this.#label(op)} = ${op.kind}(${[...operands, ...members].join(', ')})${ending}`);
  }

  #reference(operand: Operand): string {
    if (!(operand instanceof NodeResult)) return this.#label(operand);
    const { producer, field } = operand;
    return this.#label(producer) + (producer.resultValues.length === 1 ? '' : `.${field}`);
  }

  #label(named: Named): string {
    const label = this.#labels.get(named) ?? `%${nameText(this.#names.claim(named.name))}`;
    this.#labels.set(named, label);
    return label;
  }
}

/** The live nodes of `graph`, in the order in which they would run. */
export function printGraph(graph: GraphFunction, options: PrintOptions = {}): string {
  const printer = new Printer('graph', options);
  const nodes = graph.orderedNodes();
  const leaves = nodes.flatMap((node) => node.inputValues).filter((value) => value.producer === undefined);
  for (const value of new Set([...graph.inputs, ...graph.outputs, ...leaves])) {
    printer.declare(value, value instanceof Constant ? value.tensor : undefined);
  }
  printer.outline(graph);
  for (const node of nodes) {
    const types = node.resultValues.map(({ type }) => type).join(', ');
    printer.operation(node, true, types && ` -> ${types}`);
  }
  return printer.text;
}

export function printInstructions(fn: IRFunction, options: PrintOptions = {}): string {
  const printer = new Printer('instructions', options);
  for (const weight of fn.weights) printer.declare(weight, weight.tensor);
  printer.outline(fn);
  printer.state(fn.stateCount);
  for (const instruction of fn.instructions) {
    const { origin } = instruction;
    printer.operation(instruction, false, origin === undefined ? '' : ` from ${JSON.stringify(origin)}`);
  }
  return printer.text;
}
