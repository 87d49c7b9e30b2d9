// A function of nodes. It owns their names and keeps the use lists of their values.
import { GraphBuilder, SaveNode } from '../../generated/index.ts';
import {
  Constant,
  type Guard,
  type Node,
  OpsmithError,
  Placeholder,
  sameElement,
  shapesEqual,
  type TensorType,
  toValue,
  type Value,
  type ValueLike,
  VerifyError,
} from '../core/index.ts';
import { NameTable } from '../names.ts';

export class GraphFunction extends GraphBuilder {
  readonly name: string;
  /** What the nodes take for granted about the symbols. A guard outlives its node, since rewrites have relied on it. */
  readonly guards = new Map<string, Guard>();
  readonly #nodes = new Set<Node>();
  readonly #inputs = new Set<Placeholder>();
  readonly #outputs = new Set<Placeholder>();
  readonly #names = new NameTable();
  readonly #observers: ((added: Node) => void)[] = [];
  /** What nodes that have no name of their own are named after. */
  defaultName: string | undefined;

  constructor(name = 'main') {
    super();
    this.name = name;
  }

  /** In no particular order, and dead ones too. */
  get nodes(): ReadonlySet<Node> {
    return this.#nodes;
  }

  /** The placeholders that a run is given, in the order in which they were declared or first read. */
  get inputs(): Placeholder[] {
    return [...this.#inputs];
  }

  /** The placeholders that a run returns. */
  get outputs(): Placeholder[] {
    return [...this.#outputs];
  }

  createInput(name: string, type: TensorType): Placeholder {
    const input = new Placeholder(name, type);
    this.#inputs.add(input);
    return input;
  }

  /** Makes `placeholders` the first inputs, in that order, whether or not they are read. */
  declareInputs(placeholders: readonly Placeholder[]): void {
    const all = [...placeholders, ...this.#inputs];
    this.#inputs.clear();
    for (const placeholder of all) this.#inputs.add(placeholder);
  }

  /** Fixes the order of the outputs, before the nodes that write them are added. */
  declareOutputs(placeholders: readonly Placeholder[]): void {
    for (const placeholder of placeholders) this.#outputs.add(placeholder);
  }

  /** Saves `value` to a new placeholder. */
  createOutput(name: string, value: ValueLike): Placeholder {
    const output = new Placeholder(name, toValue(value).type);
    this.createSave({ input: value, output });
    return output;
  }

  /** The value that is saved to the output of that name. */
  outputValue(name: string): Value {
    const output = this.outputs.find((candidate) => candidate.name === name);
    const save = output && this.usersOf(output).find((user) => user instanceof SaveNode && user.output === output);
    if (save instanceof SaveNode) return save.input;
    const names = this.outputs.map((candidate) => candidate.name).join(', ');
    throw new OpsmithError(`The function has no output ${JSON.stringify(name)}. Its outputs are ${names}.`);
  }

  add<N extends Node>(node: N): N {
    const inputs = node.operandEntries('in', 'inOut');
    for (const [field, value] of inputs) {
      if (value.producer !== undefined && !this.#nodes.has(value.producer)) {
        throw new VerifyError(
          `${node.place}: ${field.name} comes from ${value.producer.place}, which is not in this function.`,
        );
      }
      if (field.direction === 'inOut' && !(value instanceof Placeholder)) {
        throw new VerifyError(`${node.place}: ${field.name} is overwritten, so it must be a placeholder.`);
      }
    }
    for (const [field, value] of inputs) {
      value.users.add(node);
      if (!(value instanceof Placeholder)) continue;
      if (field.direction === 'inOut') this.#outputs.add(value);
      if (field.direction === 'in' || !(node instanceof SaveNode)) this.#inputs.add(value);
    }
    node.name = this.#names.claim(node.name || this.defaultName || node.kind.toLowerCase());
    node.guards.forEach(this.assume, this);
    this.#nodes.add(node);
    for (const observer of this.#observers) observer(node);
    return node;
  }

  /** Does `work`, and tells `observer` of each node that is added meanwhile. */
  observing<Result>(observer: (added: Node) => void, work: () => Result): Result {
    this.#observers.push(observer);
    try {
      return work();
    } finally {
      this.#observers.pop();
    }
  }

  assume(guard: Guard): void {
    if (!this.guards.has(guard.condition.text)) this.guards.set(guard.condition.text, guard);
  }

  /** The nodes of this function that read `value`. */
  usersOf(value: Value): Node[] {
    return [...value.users].filter((user) => this.#nodes.has(user));
  }

  /** Makes every node that reads `value`, or just those `users`, read `replacement`. */
  replaceUses(value: Value, replacement: Value, users = this.usersOf(value)): void {
    if (value === replacement) return;
    if (!sameElement(value.type.element, replacement.type.element) || !shapesEqual(value.dims, replacement.dims)) {
      throw new VerifyError(`"${value.name}" is ${value.type}, and cannot be replaced by ${replacement.type}.`);
    }
    for (const user of users) {
      user.replaceInput(value, replacement);
      value.users.delete(user);
      replacement.users.add(user);
    }
  }

  /** Removes `node`, and then each node that nothing needs any longer. Returns the values that lost a user. */
  remove(node: Node): Value[] {
    const released: Value[] = [];
    for (const pending = [node]; pending.length > 0; ) {
      const current = pending.pop() as Node;
      if (!this.#nodes.delete(current)) continue;
      for (const input of current.inputValues) {
        input.users.delete(current);
        released.push(input);
        if (input.producer !== undefined && isDead(input.producer)) pending.push(input.producer);
      }
    }
    return released;
  }

  /** The nodes that `roots` depend on, each after its inputs and close to its first user. */
  orderedNodes(roots = [...this.#nodes].filter((node) => node.hasTrait('sideEffects'))): Node[] {
    const ordered = new Set<Node>();
    const entered = new Set<Node>();
    const pending = roots.toReversed();
    while (pending.length > 0) {
      const node = pending[pending.length - 1];
      if (entered.has(node)) {
        ordered.add(pending.pop() as Node);
        continue;
      }
      entered.add(node);
      for (const { producer } of node.inputValues.toReversed()) {
        if (producer === undefined || ordered.has(producer)) continue;
        if (entered.has(producer))
          throw new VerifyError(`${node.place} depends on its own result, through ${producer.place}.`);
        pending.push(producer);
      }
    }
    return [...ordered];
  }

  removeDeadNodes(): void {
    for (const node of this.#nodes) if (isDead(node)) this.remove(node);
  }

  /** A copy of the live nodes, which passes may change freely. Tensors are shared. */
  clone(): GraphFunction {
    const copy = new GraphFunction(this.name);
    const copies = new Map<Value, Value>();
    const copyOf = (value: Value): Value => {
      if (!copies.has(value)) {
        copies.set(
          value,
          value instanceof Constant ? new Constant(value.tensor, value.name) : new Placeholder(value.name, value.type),
        );
      }
      return copies.get(value) as Value;
    };
    for (const input of this.#inputs) copy.#inputs.add(copyOf(input));
    for (const output of this.#outputs) copy.#outputs.add(copyOf(output));
    this.guards.forEach(copy.assume, copy);
    for (const node of this.orderedNodes()) {
      const { resultValues } = copy.add(node.withInputs(copyOf));
      for (const [position, result] of node.resultValues.entries()) copies.set(result, resultValues[position]);
    }
    return copy;
  }
}

export function isDead(node: Node): boolean {
  return !node.hasTrait('sideEffects') && node.resultValues.every((result) => result.users.size === 0);
}
