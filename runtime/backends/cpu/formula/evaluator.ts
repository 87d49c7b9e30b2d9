// Builds the code for expressions, for one element or for a group of vectors. Each node is computed once per scope.
import type { Dim, StorageKind } from '../../../core/index.ts';
import type { StepBuilder } from '../host/step.ts';
import { constant, laneNumbers, type Pointer, times, type Value } from '../loop/index.ts';
import { checkedIndex, signedIndexOf } from './checked-index.ts';
import {
  type Check,
  dependsOnAny,
  type Expression,
  type Load,
  type Memory,
  sumOf,
  type Variable,
} from './expression.ts';
import { evaluateFold } from './folds.ts';
import { isCheapAndHarmless } from './lanes.ts';
import { KernelOperands, type Linker } from './operands.ts';
import { asLanes, literalValue, operate, typeOf } from './operations.ts';
import { isAtMost, isHarmless } from './ranges.ts';
import { isShuffledStride, loadGathered, loadLanes, loadShuffled } from './vector-load.ts';
import { countOf, type VectorGroup } from './vector-loop.ts';

/** The vectors being computed: their lanes are consecutive values of `variable`. */
export interface Lanes extends VectorGroup {
  readonly variable: Variable;
  readonly varying: ReadonlySet<Variable>;
  /** The lanes that have taken the current branch. There is then one copy, and at least one such lane. */
  readonly mask?: Value;
}

export class Evaluator {
  readonly builder: StepBuilder;
  readonly operands: KernelOperands;
  /** Innermost last. A node that differs between lanes has a vector per copy, any other one scalar. */
  readonly #scopes: Map<Expression, readonly Value[]>[] = [new Map()];
  #lanes: Lanes | undefined;

  constructor(builder: StepBuilder, linker: Linker) {
    this.builder = builder;
    this.operands = new KernelOperands(builder, linker);
  }

  /** Runs `build` with more values known. What it computes is forgotten afterwards. */
  with<Result>(known: Iterable<readonly [Expression, readonly Value[]]>, build: () => Result): Result {
    this.#scopes.push(new Map(known));
    const result = build();
    this.#scopes.pop();
    return result;
  }

  withLanes<Result>(lanes: Lanes, build: () => Result): Result {
    const outer = this.#lanes;
    this.#lanes = lanes;
    const first = lanes.start.to('i32').add(laneNumbers);
    const positions = times(lanes.copies, (copy) => (copy === 0 ? first : first.add(copy * this.builder.target.lanes)));
    const result = this.with([[lanes.variable, positions]], build);
    this.#lanes = outer;
    return result;
  }

  isVarying(node: Expression): boolean {
    return this.#lanes !== undefined && dependsOnAny(node, this.#lanes.varying);
  }

  /** Computes, ahead of a loop that runs at least once, the parts of `root` whose variables are known already. */
  hoist(root: Expression): void {
    const seen = [new Set<Expression>(), new Set<Expression>()];
    const visit = (node: Expression, isCertain: boolean): void => {
      if (seen[Number(isCertain)].has(node) || this.#known(node)) return;
      seen[Number(isCertain)].add(node);
      // Sums are left to the loop IR, which also hoists their parts.
      const isReady = node.op !== 'affine' && [...node.free].every((variable) => this.#known(variable));
      if (isReady && (isCertain || isHarmless(node))) this.values(node);
      else for (const [position, arg] of node.args.entries()) visit(arg, isCertain && isAlwaysComputed(node, position));
    };
    visit(root, true);
  }

  scalar(node: Expression): Value {
    return this.values(node)[0];
  }

  /** One vector per copy, whether or not the lanes differ. */
  vectors(node: Expression): Value[] {
    const values = this.values(node);
    return times((this.#lanes as Lanes).copies, (copy) => asLanes(values[copy] ?? values[0]));
  }

  values(node: Expression): readonly Value[] {
    let values = this.#known(node);
    if (values === undefined) {
      values = this.#compute(node);
      if (this.isVarying(node)) values = values.map(asLanes);
      this.#scopes[this.#scopes.length - 1].set(node, values);
    }
    return values;
  }

  /** Where an offset points for the first lane, leaving out any terms that are not linear in the lanes. */
  pointer(memory: Memory, kind: StorageKind, offset: Expression): Pointer {
    const { terms, constant: start } = sumOf(offset);
    let pointer = this.operands.pointer(memory, kind, start);
    for (const [term, coefficient] of this.#outermostFirst(terms)) {
      const position = term === this.#lanes?.variable ? this.#lanes.start : !this.isVarying(term) && this.scalar(term);
      if (position) pointer = pointer.at(position.mul(this.operands.size(coefficient)));
    }
    return pointer;
  }

  #known(node: Expression): readonly Value[] | undefined {
    return this.#scopes.findLast((scope) => scope.has(node))?.get(node);
  }

  /** In this order, partial sums stay outside the loops that they do not depend on. */
  #outermostFirst(terms: ReadonlyMap<Expression, Dim>): (readonly [Expression, Dim])[] {
    const depthOf = (term: Expression): number =>
      this.#scopes.findLastIndex((scope) => [...term.free].some((variable) => scope.has(variable)));
    return [...terms].sort(([left], [right]) => depthOf(left) - depthOf(right));
  }

  #copies(node: Expression, make: (copy: number) => Value): Value[] {
    return times(this.isVarying(node) ? (this.#lanes as Lanes).copies : 1, make);
  }

  #compute(node: Expression): readonly Value[] {
    if (node.op === 'literal') return [literalValue(node.kind, node.value)];
    if (node.op === 'variable') throw new Error('A formula is evaluated outside one of its loops.');
    if (node.op === 'affine') return this.#copies(node, (copy) => this.#sum(sumOf(node).terms, node.constant, copy));
    if (node.op === 'load') return this.#load(node);
    if (node.op === 'check') return [this.#check(node)];
    if (node.op === 'fold') return evaluateFold(this, node);
    if (node.op === 'select' && !this.#isEager(node)) return this.#branch(node);
    const args = node.args.map((arg) => this.values(arg));
    return this.#copies(node, (copy) =>
      operate(
        this.builder,
        node,
        args.map((values) => values[copy] ?? values[0]),
      ),
    );
  }

  #sum(terms: ReadonlyMap<Expression, Dim>, start: Dim, copy: number): Value {
    let uniform = this.operands.size(start);
    let vector: Value | undefined;
    for (const [term, coefficient] of this.#outermostFirst(terms)) {
      const factor = this.operands.size(coefficient);
      if (this.isVarying(term)) {
        const scaled = coefficient === 1 ? this.values(term)[copy] : this.values(term)[copy].mul(factor.to('i32'));
        vector = vector?.add(scaled) ?? scaled;
      } else uniform = uniform.add(this.scalar(term).mul(factor));
    }
    return vector?.add(uniform.to('i32')) ?? uniform;
  }

  #check(node: Check): Value {
    const signed = signedIndexOf(node);
    const [given, size] = [signed ?? node.args[0], node.args[1]].map((arg) => this.scalar(arg));
    const code = this.operands.failureCode(node.place);
    return checkedIndex(this.builder, given, size, { code, isSigned: signed !== undefined });
  }

  #isEager(select: Expression): boolean {
    return select.args.slice(1).every((side) => this.#known(side) || isCheapAndHarmless(side));
  }

  /** The lanes of a copy whose values matter, if perhaps not all. */
  #activeLanes(copy: number): Value | undefined {
    const lanes = this.#lanes as Lanes;
    const count = countOf(lanes, copy);
    return lanes.mask ?? (count && laneNumbers.lt(count.to('i32')));
  }

  #branch(select: Expression): Value[] {
    const [test, whenTrue, whenFalse] = select.args;
    const condition = this.scalar(test);
    const isVarying = this.isVarying(select);
    const zero = constant(typeOf(select.kind), 0);
    const results = this.#copies(select, () => (isVarying ? asLanes(zero) : zero)).map((start) =>
      this.builder.variable(start),
    );
    const take = (side: Expression, mask?: Value): void =>
      this.with([], () => {
        const outer = this.#lanes;
        if (mask) this.#lanes = { ...(outer as Lanes), mask };
        const values = isVarying ? this.vectors(side) : this.values(side);
        this.#lanes = outer;
        for (const [copy, result] of results.entries())
          result.set(mask?.select(values[copy], result.get()) ?? values[copy]);
      });
    if (this.isVarying(test)) {
      for (const [side, taken] of [[whenTrue, condition] as const, [whenFalse, condition.not()] as const]) {
        const mask = this.#activeLanes(0)?.and(taken) ?? taken;
        this.builder.if(mask.anyLane(), () => take(side, mask));
      }
    } else {
      this.builder.if(
        condition,
        () => take(whenTrue),
        () => take(whenFalse),
      );
    }
    return results.map((result) => result.get());
  }

  #load(node: Load): Value[] {
    const pointer = this.pointer(node.memory, node.kind as StorageKind, node.args[0]);
    return this.#copies(node, (copy) => {
      const stored = this.isVarying(node) ? this.#loadVector(node, pointer, copy) : this.builder.load(pointer);
      return node.kind === 'bool' ? stored.ne(0) : stored;
    });
  }

  #loadVector(node: Load, pointer: Pointer, copy: number): Value {
    const { builder } = this;
    const lanes = this.#lanes as Lanes;
    const { terms } = sumOf(node.args[0]);
    const stride = terms.get(lanes.variable) ?? 0;
    const irregular = new Map([...terms].filter(([term]) => term !== lanes.variable && this.isVarying(term)));
    const step = this.operands.size(stride);
    const first = pointer.at(step.mul(copy * builder.target.lanes));
    const active = this.#activeLanes(copy);
    const isNear = isShuffledStride(stride);
    const mayUnderrun = isNear && (stride < 0 ? active !== undefined : lanes.mask !== undefined && !isHarmless(node));
    if (irregular.size === 0 && isNear && !(mayUnderrun && node.memory.isWeight))
      return loadShuffled(builder, first, stride);
    if (irregular.size === 0 && lanes.mask === undefined) {
      const last = countOf(lanes, copy)?.sub(1);
      return loadLanes(builder, (lane) => first.at(step.mul(last?.atMost(lane) ?? lane)));
    }
    const regular = laneNumbers.mul(step.to('i32'));
    const offsets = irregular.size === 0 ? regular : this.#sum(irregular, 0, copy).add(regular);
    return loadGathered(
      builder,
      first,
      offsets,
      active,
      this.operands.pointer(node.memory, node.kind as StorageKind, 0),
    );
  }
}

/** Whether computing a node always involves computing one of its arguments. */
function isAlwaysComputed(node: Expression, position: number): boolean {
  if (node.op === 'select') return position === 0;
  return node.op !== 'fold' || position !== 1 || node.counters.every((counter) => isAtMost(1, counter.extent));
}
