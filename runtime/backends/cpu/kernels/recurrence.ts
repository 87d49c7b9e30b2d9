// Recurrence. A task takes a few items of the batch through all the steps. Where the batch is too small to go round,
// the tasks share the weights instead, and meet after each product.
import type { RecurrenceInst } from '../../../../generated/index.ts';
import { type Formula, product, type TensorBuffer } from '../../../core/index.ts';
import { type Phase, type RecurrentStep, recurrentStep, type Source } from '../../recurrent-unit.ts';
import { literalValue, operate } from '../formula/operations.ts';
import { countOf, forEachGroup } from '../formula/vector-loop.ts';
import { type Argument, defineStep, type StepBuilder } from '../host/step.ts';
import { index, type Pointer, type Value } from '../loop/index.ts';
import type { CompiledKernel, CompiledKernels, StepContext } from './compiled-kernel.ts';
import { packWeights } from './dense/matmul.ts';
import { floatBytes, unravel } from './dense/operands.ts';
import { Panels } from './dense/panels.ts';
import { multiplyPanel, sliceRows } from './dense/tile.ts';
import { Rounds, roundsBytes } from './rounds.ts';

/** The items of the batch that one task works on. */
interface Block {
  readonly first: Value;
  readonly count: Value;
}

/** What the two steps share. All but the weights have a piece for each item of the batch. */
interface Workspace {
  readonly panels: Panels;
  readonly weights: Argument;
  readonly products: Argument;
  readonly resetHidden: Argument;
  readonly rounds: Argument;
  /** Among how many tasks the weights may be shared. */
  readonly mostParts: number;
}

/** A part of fewer vectors of weights is over before threads have met. */
const smallestPart = 4000;
/** From this many items for each thread on, reading all the weights in each costs less than meeting. */
const fewestOwnItems = 4;

class RecurrenceBuilder {
  readonly #builder: StepBuilder;
  readonly #instruction: RecurrenceInst;
  readonly #context: StepContext;
  readonly #panels: Panels;
  readonly #workspace: Workspace;
  readonly #step: RecurrentStep;
  readonly #pointers = new Map<TensorBuffer, Pointer>();
  readonly #weights: Pointer;
  readonly #units: number;
  readonly #gates: number;
  /** The elements from one gate's products to the next. */
  readonly #padded: number;
  readonly #steps: Value;
  readonly #batch: Value;
  readonly #products: Pointer;
  readonly #resetHidden: Pointer;
  readonly #rowAddresses: Pointer;

  constructor(builder: StepBuilder, instruction: RecurrenceInst, context: StepContext, workspace: Workspace) {
    const { panels } = workspace;
    this.#builder = builder;
    this.#instruction = instruction;
    this.#context = context;
    this.#panels = panels;
    this.#workspace = workspace;
    this.#step = recurrentStep(instruction);
    this.#weights = builder.pointer(workspace.weights, 'f32');
    [this.#gates, this.#units] = instruction.weights.dims as number[];
    this.#padded = panels.paddedColumns as number;
    [this.#steps, this.#batch] = instruction.outputs.dims.slice(0, 2).map((size) => builder.size(context.size(size)));
    this.#products = builder.pointer(workspace.products, 'f32');
    this.#resetHidden = builder.pointer(workspace.resetHidden, 'f32');
    this.#rowAddresses = builder.scratch('i64', sliceRows);
  }

  /** Copies the first states to where the last ones go, and clears the steps that do not count. */
  buildStart(): void {
    const builder = this.#builder;
    const { hidden, lastHidden, cell, lastCell, lengths } = this.#instruction;
    builder.tasks(this.#batch, Math.ceil(this.#units / builder.target.lanes), (item) => {
      const rowOf = (buffer: TensorBuffer): Pointer => this.#pointer(buffer).at(item.mul(this.#units));
      builder.copy(rowOf(lastHidden), rowOf(hidden), this.#units);
      if (cell) builder.copy(rowOf(lastCell), rowOf(cell), this.#units);
      builder.fill(this.#roundsOf(item), 0, roundsBytes(this.#workspace.mostParts));
      if (!lengths) return;
      const length = this.#length(item);
      builder.if(this.#steps.ltUnsigned(length), () => builder.fail(1, length, this.#steps.add(1)));
      builder.for(length, this.#steps, 1, (time) => builder.fill(this.#output(time, item), 0, this.#units));
    });
  }

  buildSteps(): void {
    const builder = this.#builder;
    const [{ threads }, { mostParts }, { phases }] = [this.#context, this.#workspace, this.#step];
    const parts = this.#batch.lt(fewestOwnItems * threads).select(mostParts, 1);
    const perBlock = this.#batch.ceilDiv(index(threads).divUnsigned(parts)).atMost(sliceRows).atLeast(1);
    const blocks = this.#batch.ceilDiv(perBlock);
    const cost = this.#steps.mul(perBlock).mul((this.#gates * this.#units * this.#padded) / builder.target.lanes);
    builder.tasks(blocks.mul(parts), cost.divUnsigned(parts), (task) => {
      const [number, ownPart] = unravel(task, [blocks, parts]);
      const first = number.mul(perBlock);
      const block = { first, count: this.#batch.sub(first).atMost(perBlock) };
      const rounds = new Rounds(builder, this.#roundsOf(first), parts);
      builder.for(rounds.completed().divUnsigned(phases.length), this.#longest(block), 1, (step) => {
        for (const [place, phase] of phases.entries()) {
          rounds.join(
            step.mul(phases.length).add(place),
            ownPart,
            (part) => this.#multiply(phase, block, step, part, parts),
            () => builder.repeat(block.count, (row) => this.#update(phase, block.first.add(row), step)),
          );
        }
      });
    });
  }

  #roundsOf(item: Value): Pointer {
    const { rounds, mostParts } = this.#workspace;
    return this.#builder.pointer(rounds, 'u8').at(item.mul(roundsBytes(mostParts)));
  }

  #pointer(buffer: TensorBuffer): Pointer {
    const element = buffer.type.kind === 'int32' ? 'i32' : 'f32';
    const pointer = this.#pointers.get(buffer) ?? this.#builder.pointer(this.#context.address(buffer), element);
    this.#pointers.set(buffer, pointer);
    return pointer;
  }

  #length(item: Value): Value {
    const { lengths } = this.#instruction;
    return lengths ? index(this.#builder.load(this.#pointer(lengths).at(item))) : this.#steps;
  }

  #output(time: Value, item: Value): Pointer {
    return this.#pointer(this.#instruction.outputs).at(time.mul(this.#batch).add(item).mul(this.#units));
  }

  /** How many steps count for any of a block's items. */
  #longest({ first, count }: Block): Value {
    const builder = this.#builder;
    if (!this.#instruction.lengths) return this.#steps;
    const longest = builder.variable(0);
    builder.for(first, first.add(count), 1, (item) => longest.set(longest.get().atLeast(this.#length(item))));
    return longest.get();
  }

  #state(state: Phase['multiplied'], item: Value): Pointer {
    if (state === 'resetHidden') return this.#resetHidden.at(item.mul(this.#padded));
    const { lastHidden, lastCell } = this.#instruction;
    return this.#pointer(state === 'hidden' ? lastHidden : lastCell).at(item.mul(this.#units));
  }

  #productsOf(item: Value): Pointer {
    return this.#products.at(item.mul(this.#gates * this.#padded));
  }

  #multiply({ multiplied, gates }: Phase, block: Block, step: Value, part: Value, parts: Value): void {
    const builder = this.#builder;
    builder.repeat(block.count, (row) =>
      builder.store(
        this.#rowAddresses.at(row),
        this.#state(multiplied, block.first.add(row)).address.toUnsigned('i64'),
      ),
    );
    const perGate = this.#panels.count as number;
    const [first, end] = [part, part.add(1)].map((bound) => bound.mul(gates.length * perGate).divUnsigned(parts));
    builder.for(first, end, 1, (turn) => {
      // Every other step goes backwards, and so begins with the weights that are still in the cache.
      const panel = step.and(1).eq(0).select(turn, first.add(end).sub(1).sub(turn));
      const column = panel.remUnsigned(perGate).mul(this.#panels.width);
      const offset = panel.divUnsigned(perGate).add(gates[0]).mul(this.#padded).add(column);
      const weights = this.#weights.at(offset.mul(this.#units));
      this.#panels.forEachForm(builder, column, (vectors) =>
        multiplyPanel(builder, {
          vectors,
          rows: block.count,
          rowAddresses: this.#rowAddresses,
          depth: this.#units,
          weights,
          sums: this.#productsOf(block.first).at(offset),
          sumStride: this.#gates * this.#padded,
          upcoming: { start: weights, bytesPerStep: 0 },
        }),
      );
    });
  }

  #update({ updates }: Phase, item: Value, step: Value): void {
    const builder = this.#builder;
    const length = this.#length(item);
    const time = this.#instruction.reverse ? length.sub(1).sub(step) : step;
    const rowOf = (source: Source, gate: number): Pointer => {
      if (source === 'products') return this.#productsOf(item).at(gate * this.#padded);
      if (source === 'hidden' || source === 'cell' || source === 'resetHidden') return this.#state(source, item);
      const start = source === 'projected' ? time.mul(this.#batch).add(item).mul(this.#gates) : index(0);
      return this.#pointer(this.#instruction[source] as TensorBuffer).at(start.add(gate).mul(this.#units));
    };
    builder.if(step.lt(length), () =>
      forEachGroup(builder, 0, this.#units, 1, (group) => {
        const count = countOf(group, 0);
        const values = this.#evaluate(
          updates.map(([, formula]) => formula),
          (source, gate) => builder.loadVector(rowOf(source, gate).at(group.start), count),
        );
        for (const [position, [state]] of updates.entries()) {
          builder.store(rowOf(state, 0).at(group.start), values[position], count);
          if (state === 'hidden') builder.store(this.#output(time, item).at(group.start), values[position], count);
        }
      }),
    );
  }

  #evaluate(formulas: readonly Formula[], load: (source: Source, gate: number) => Value): Value[] {
    const known = new Map<Formula, Value>();
    const compute = (formula: Formula): Value => {
      if (formula.op === 'literal') return literalValue(formula.kind, formula.value);
      const read = formula.op === 'variable' ? this.#step.reads.get(formula) : undefined;
      return read ? load(read.source, read.row) : operate(this.#builder, formula, formula.args.map(evaluate));
    };
    const evaluate = (formula: Formula): Value => {
      if (!known.has(formula)) known.set(formula, compute(formula));
      return known.get(formula) as Value;
    };
    return formulas.map(evaluate);
  }
}

const recurrence: CompiledKernel<RecurrenceInst> = {
  accepts: ({ weights }) =>
    weights.type.kind === 'float32' && typeof weights.type.size === 'number' && weights.type.size > 0,
  flops: ({ outputs, weights }) => product([2, outputs.type.size, ...weights.dims.slice(0, 2)]),
  steps(instruction, context) {
    const [gates, units] = instruction.weights.dims as number[];
    const panels = new Panels(context.target, units);
    const weights = packWeights(
      context,
      instruction.weights,
      { count: gates, depth: units, isTransposed: true },
      panels,
    );
    const padded = panels.paddedColumns as number;
    const worthwhileParts = Math.floor((gates * units * padded) / context.target.lanes / smallestPart);
    const mostParts = Math.max(1, Math.min(context.threads, worthwhileParts));
    const forEachItem = (bytes: number): Argument => context.temporary(product([instruction.hidden.dims[0], bytes]));
    const workspace = {
      panels,
      weights: weights.address,
      products: forEachItem(gates * padded * floatBytes),
      resetHidden: forEachItem(padded * floatBytes),
      rounds: forEachItem(roundsBytes(mostParts)),
      mostParts,
    };
    const steps = (['buildStart', 'buildSteps'] as const).map((build) =>
      defineStep(context.target, 'recurrence', (builder) =>
        new RecurrenceBuilder(builder, instruction, context, workspace)[build](),
      ),
    );
    return [...weights.steps, ...steps];
  },
};

export const recurrenceKernels: CompiledKernels = { Recurrence: recurrence };
