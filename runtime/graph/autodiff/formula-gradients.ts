// The gradients of any op that has a formula, as nodes.
import type { GraphBuilder } from '../../../generated/index.ts';
import { type Contribution, GradientTrace } from '../../core/formula/gradient/contributions.ts';
import { fixedExtent, gather, guardedProduct, needsSearch } from '../../core/formula/gradient/gather.ts';
import { dependsOn, freeVariables, substitute } from '../../core/formula/gradient/variables.ts';
import {
  type Assignment,
  assign,
  type ElementType,
  type Formula,
  flatIndex,
  formulaNodes,
  mapArgs,
  type Node,
  type Operand,
  Placeholder,
  product,
  readStored,
  type Scalar,
  type Shape,
  sameDim,
  scalar,
  standIn,
  TensorType,
  type Value,
} from '../../core/index.ts';
import { reshape, zerosLike } from '../values.ts';
import { DerivativeNode } from './derivative-node.ts';

/** One per value. Undefined stands for zeros. */
export type Gradients = (Value | undefined)[];

export function addGradients(graph: GraphBuilder, lhs: Value | undefined, rhs: Value | undefined): Value | undefined {
  return lhs && rhs ? graph.createAdd({ lhs, rhs }).result : (lhs ?? rhs);
}

/** Builds the nodes for the gradient that one result passes back. */
class FormulaGradient {
  readonly #graph: GraphBuilder;
  readonly #name: string;
  readonly #forward: Assignment<Value>;
  readonly #trace: GradientTrace;
  readonly #actual: ReadonlyMap<Operand, Value>;
  readonly #stored = new Map<Formula, Formula>();

  /** `actual` gives the value in the graph behind each of the operands that `forward` has. */
  constructor(
    graph: GraphBuilder,
    name: string,
    forward: Assignment<Value>,
    actual: ReadonlyMap<Operand, Value>,
    trace: GradientTrace,
  ) {
    this.#graph = graph;
    this.#name = name;
    this.#forward = forward;
    this.#actual = actual;
    this.#trace = trace;
    const { value, dest, at } = forward;
    if (value.op !== 'load') this.#stored.set(value, readStored(dest, at));
  }

  of(input: Operand): Value | undefined {
    const contributions = this.#trace.contributions
      .filter(({ load }) => load.source === input)
      .map((contribution) => ({
        ...contribution,
        guards: contribution.guards.map((guard) => this.#withStoredParts(guard)),
        factors: contribution.factors.map((factor) => this.#withStoredParts(factor)),
      }));
    const isScattered = (contribution: Contribution): boolean =>
      contribution.loops.every((loop) => fixedExtent(loop) !== undefined) && needsSearch(contribution);
    const scattered = contributions.filter(isScattered);
    const gathered = contributions.filter((contribution) => !scattered.includes(contribution));
    const sum = (at: readonly Formula[]): Formula => gathered.map((part) => gather(part, at)).reduce(scalar.add);
    const start = gathered.length > 0 ? this.#compute(input.type, sum) : undefined;
    return scattered.reduce((total, part) => this.#scatter(part, total ?? zerosLike(this.#graph, input)), start);
  }

  /** Reads the forward result, and folds that are computed once for all gradients, in place of their formulas. */
  #withStoredParts(formula: Formula): Formula {
    let stored = this.#stored.get(formula);
    if (stored === undefined) {
      stored = mapArgs(formula, (arg) => this.#withStoredParts(arg));
      if (this.#trace.unguardedFolds.has(formula) && stored.kind !== 'index') stored = this.#store(stored);
      this.#stored.set(formula, stored);
    }
    return stored;
  }

  #store(formula: Formula): Formula {
    const { at, dest } = this.#forward;
    const axes = at.filter((coordinate) => freeVariables(formula).has(coordinate));
    const dims = axes.map((coordinate) => dest.dims[at.indexOf(coordinate)]);
    return readStored(this.#tabulate(formula.kind as ElementType, dims, axes, formula), axes);
  }

  /** Adds each turn's product to `total`. Trailing loops that run along trailing axes go as whole slices. */
  #scatter({ load, loops, guards, factors }: Contribution, total: Value): Value {
    const { dims, type } = load.source;
    const isSliceAxis = (fromEnd: number): boolean => {
      const loop = loops.at(-fromEnd);
      if (loop === undefined || loop.counter !== load.args.at(-fromEnd)) return false;
      const others = [...guards, ...load.args.toSpliced(-fromEnd, 1)];
      const isWhole = sameDim(fixedExtent(loop) ?? -1, dims[dims.length - fromEnd]);
      return isWhole && !others.some((other) => dependsOn(other, loop.counter));
    };
    let sliceRank = 0;
    while (isSliceAxis(sliceRank + 1)) sliceRank++;

    const [counters, extents] = [loops.map((loop) => loop.counter), loops.map(fixedExtent) as Shape];
    const [outerDims, sliceDims] = [dims.slice(0, dims.length - sliceRank), dims.slice(dims.length - sliceRank)];
    const row = guardedProduct(guards, [flatIndex(load.args, outerDims)]);
    const indexDims = [...extents.slice(0, loops.length - sliceRank), 1];
    const sum = this.#graph.createScatterData({
      data: reshape(this.#graph, total, [product(outerDims), ...sliceDims]),
      indices: this.#tabulate('int64', indexDims, counters.slice(0, loops.length - sliceRank), row),
      slices: this.#tabulate(type.element, extents, counters, guardedProduct(guards, factors)),
      cumulative: true,
    });
    return reshape(this.#graph, sum.result, dims);
  }

  #tabulate(element: ElementType, dims: Shape, variables: readonly Formula[], formula: Formula): Value {
    return this.#compute(new TensorType(element, dims), (at) => substitute(formula, variables as never, at));
  }

  #compute(type: TensorType, element: (at: readonly Formula[]) => Scalar): Value {
    const assignment = assign(standIn(type), element);
    const { at, value } = assignment;
    const actual = (source: Operand): Value => this.#actual.get(source) ?? (source as Value);
    const isCopy = value.op === 'load' && value.source.type.equals(type);
    if (isCopy && value.args.every((arg, axis) => arg === at[axis] || type.dims[axis] === 1))
      return actual(value.source);
    const sources = [...new Set(formulaNodes(value).flatMap((node) => (node.op === 'load' ? [node.source] : [])))];
    const template = { ...assignment, sources };
    return this.#graph.add(new DerivativeNode({ name: this.#name, inputs: sources.map(actual), template })).result;
  }
}

/** A forward op, with all that its gradients may be made from. */
export interface ForwardPass {
  /** Need not be in the graph. */
  readonly node: Node;
  /** What the new nodes are named after. */
  readonly name: string;
  readonly results: readonly Value[];
  readonly resultGradients: Readonly<Gradients>;
}

/** The gradient of each of the node's `inputValues` that `isWanted`. The node must have formulas. */
export function formulaGradients(
  graph: GraphBuilder,
  pass: ForwardPass,
  isWanted: (input: Value) => boolean,
): Gradients {
  // One value may be two inputs, whose gradients differ.
  const actual = new Map<Operand, Value>();
  const distinct = pass.node.withInputs((input) => {
    const placeholder = new Placeholder(input.name, input.type);
    actual.set(placeholder, input);
    return placeholder;
  });
  const inputs = distinct.inputValues;
  const wanted = inputs.filter((input) => isWanted(actual.get(input) as Value));
  let totals: Gradients = inputs.map(() => undefined);
  for (const [position, forward] of (distinct.assignments() ?? []).entries()) {
    const resultGradient = pass.resultGradients[position];
    if (resultGradient === undefined) continue;
    actual.set(forward.dest, pass.results[position]);
    const trace = new GradientTrace(forward.value, forward.at, resultGradient, wanted);
    const gradient = new FormulaGradient(graph, pass.name, forward, actual, trace);
    totals = totals.map((total, at) => addGradients(graph, total, gradient.of(inputs[at])));
  }
  return totals;
}
