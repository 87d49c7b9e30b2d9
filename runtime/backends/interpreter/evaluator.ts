// Turns a formula into closures that compute one element at a time.
import {
  type Assignment,
  type BinaryOp,
  binaryFunction,
  bitcastFunction,
  castFunction,
  decodeHalf,
  type Fold,
  type Formula,
  formulaNodes,
  indexError,
  isHalfKind,
  type KernelContext,
  type Load,
  type Primitive,
  type StorageKind,
  type TensorBuffer,
  type UnaryOp,
  unaryFunction,
  type Variable,
} from '../../core/index.ts';
import { strideOf } from './affine.ts';

export type Evaluate = () => Primitive;

/** The current value of a variable. */
export interface Cell {
  value: Primitive;
}

export class Evaluator {
  readonly #assignment: Assignment<TensorBuffer>;
  readonly #context: KernelContext;
  readonly #place: string;
  readonly #cells = new Map<Variable, Cell>();
  readonly #compiled = new Map<Formula, Evaluate>();
  readonly #useCounts = new Map<Formula, number>();
  /** Goes up whenever a variable changes, which makes the values of shared subtrees stale. */
  #clock = 0;

  constructor(assignment: Assignment<TensorBuffer>, context: KernelContext, place: string) {
    this.#assignment = assignment;
    this.#context = context;
    this.#place = place;
    for (const arg of formulaNodes(assignment.value).flatMap((formula) => formula.args)) {
      this.#useCounts.set(arg, (this.#useCounts.get(arg) ?? 0) + 1);
    }
  }

  cell(variable: Variable): Cell {
    const cell = this.#cells.get(variable) ?? { value: 0 };
    this.#cells.set(variable, cell);
    return cell;
  }

  /** Says that cells have been given new values. */
  tick(): void {
    this.#clock++;
  }

  /** Calls `visit` with the `cells` set to each coordinate below `extents`, in row-major order. */
  forEach(cells: readonly Cell[], extents: readonly number[], visit: () => void, axis = 0): void {
    if (axis === cells.length) {
      this.tick();
      visit();
      return;
    }
    for (let coordinate = 0; coordinate < extents[axis]; coordinate++) {
      cells[axis].value = coordinate;
      this.forEach(cells, extents, visit, axis + 1);
    }
  }

  compile(formula: Formula): Evaluate {
    let evaluate = this.#compiled.get(formula);
    if (evaluate === undefined) {
      evaluate = this.#compileNode(formula);
      if (formula.args.length > 0 && (this.#useCounts.get(formula) ?? 0) > 1) evaluate = this.#oncePerTick(evaluate);
      this.#compiled.set(formula, evaluate);
    }
    return evaluate;
  }

  /** The position of the element that `load` reads. */
  compileOffset(load: Load): () => number {
    const { dims } = this.#context.tensor(load.source as TensorBuffer);
    const coordinates = load.args.map((arg) => this.compile(arg));
    return () => {
      let offset = 0;
      for (let axis = 0; axis < dims.length; axis++) {
        const coordinate = coordinates[axis]() as number;
        if (!(coordinate >= 0 && coordinate < dims[axis])) throw indexError(this.#place, coordinate, dims[axis]);
        offset = offset * dims[axis] + coordinate;
      }
      return offset;
    };
  }

  #oncePerTick(evaluate: Evaluate): Evaluate {
    let value: Primitive = 0;
    let computedAt = -1;
    return () => {
      if (computedAt !== this.#clock) {
        value = evaluate();
        computedAt = this.#clock;
      }
      return value;
    };
  }

  #compileNode(formula: Formula): Evaluate {
    switch (formula.op) {
      case 'literal':
      case 'size': {
        const value = formula.op === 'size' ? this.#context.size(formula.dim) : formula.value;
        return () => value;
      }
      case 'variable': {
        const cell = this.cell(formula);
        return () => cell.value;
      }
      case 'load':
        return this.#compileLoad(formula);
      case 'fold':
        return this.#oncePerRow(formula, this.#compileDotProduct(formula) ?? this.#compileFold(formula));
      default:
        return this.#compileOperation(formula);
    }
  }

  #compileOperation({ op, kind, args }: Formula): Evaluate {
    const [first, second, third] = args.map((arg) => this.compile(arg));
    const argKind = args[0].kind;
    if (op === 'select') return () => (first() ? second() : third());
    if (op === 'check') {
      return () => {
        const [index, size] = [first(), second() as number];
        if (index < 0 || index >= size) throw indexError(this.#place, index, size);
        return Number(index);
      };
    }
    if (args.length === 2) {
      const apply = binaryFunction(op as BinaryOp, argKind);
      return () => apply(first(), second());
    }
    const conversion = op === 'cast' ? castFunction : op === 'bitcast' ? bitcastFunction : undefined;
    const apply = conversion?.(argKind as StorageKind, kind as StorageKind) ?? unaryFunction(op as UnaryOp, kind);
    return () => apply(first());
  }

  #compileLoad(load: Load): Evaluate {
    const { data } = this.#context.tensor(load.source as TensorBuffer);
    const offset = this.compileOffset(load);
    const { kind } = load;
    return isHalfKind(kind) ? () => decodeHalf(kind, data[offset()] as number) : () => data[offset()];
  }

  #compileFold(fold: Fold): Evaluate {
    const [start, step, ...extents] = fold.args.map((arg) => this.compile(arg));
    const accumulator = this.cell(fold.accumulator);
    const counters = fold.counters.map((counter) => this.cell(counter));
    const advance = (): void => {
      accumulator.value = step();
    };
    return () => {
      const sizes = extents.map((extent) => extent() as number);
      accumulator.value = start();
      this.forEach(counters, sizes, advance);
      return accumulator.value;
    };
  }

  /** The inner loop of every matrix product and convolution. As a plain loop, it lets whole models be interpreted. */
  #compileDotProduct(fold: Fold): Evaluate | undefined {
    const [start, step, extent] = fold.args;
    const [total, term] = step.args;
    const isSum =
      fold.kind === 'float32' && fold.counters.length === 1 && step.op === 'add' && total === fold.accumulator;
    if (!isSum || term.op !== 'mul' || !term.args.every((arg) => arg.op === 'load')) return undefined;
    const loads = term.args as readonly Load[];
    const [leftStride, rightStride] = loads.map((load) => strideOf(load, fold.counters[0], this.#context));
    if (leftStride === undefined || rightStride === undefined) return undefined;

    const [left, right] = loads.map((load) => this.#context.tensor(load.source as TensorBuffer).data as Float32Array);
    const [leftOffset, rightOffset] = loads.map((load) => this.compileOffset(load));
    const [first, count] = [this.compile(start), this.compile(extent)];
    return () => {
      let sum = first() as number;
      let remaining = count() as number;
      if (remaining <= 0) return sum;
      for (let leftAt = leftOffset(), rightAt = rightOffset(); remaining > 0; remaining--) {
        sum += left[leftAt] * right[rightAt];
        leftAt += leftStride;
        rightAt += rightStride;
      }
      return Math.fround(sum);
    };
  }

  /** Remembers a fold that many result elements share, such as a softmax's sum. */
  #oncePerRow(fold: Fold, evaluate: Evaluate): Evaluate {
    const { at, dest } = this.#assignment;
    const nodes = formulaNodes(fold);
    const bound = new Set(nodes.flatMap((node) => (node.op === 'fold' ? [node.accumulator, ...node.counters] : [])));
    const free = nodes.filter((node): node is Variable => node.op === 'variable' && !bound.has(node));
    if (!free.every((variable) => at.includes(variable))) return evaluate;
    const { dims } = this.#context.tensor(dest);
    const axes = free.map((variable) => ({ cell: this.cell(variable), size: dims[at.indexOf(variable)] }));
    const remembered: Primitive[] = [];
    let [lastRow, lastValue]: [number, Primitive] = [-1, 0];
    return () => {
      let row = 0;
      for (const { cell, size } of axes) row = row * size + (cell.value as number);
      if (free.length === at.length) {
        // It belongs to one element, but may be asked for on every turn of another fold.
        if (row !== lastRow) lastValue = evaluate();
        lastRow = row;
        return lastValue;
      }
      remembered[row] ??= evaluate();
      return remembered[row];
    };
  }
}
