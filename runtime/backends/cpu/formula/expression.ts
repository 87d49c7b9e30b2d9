// Formulas as the CPU backend sees them: loads take flat offsets, and index arithmetic is in one affine form,
// so that strides can be read off, reshapes cost nothing, and equal expressions are the same object.
import type { BinaryOp, Dim, Primitive, ScalarKind, Tensor, UnaryOp } from '../../../core/index.ts';

/** A buffer together with all its views. Told apart by identity. */
export interface Memory {
  readonly bytes: Dim;
  readonly constant?: Tensor;
  /** A constant, an input or an output. Nothing before its start may be read. */
  readonly isWeight?: boolean;
}

interface ExpressionOf<Op extends string> {
  readonly id: number;
  readonly op: Op;
  readonly kind: ScalarKind;
  readonly args: readonly Expression[];
  /** The variables that it depends on and does not bind. */
  readonly free: ReadonlySet<Variable>;
}

/** Never of kind `index`: those are affine. */
export interface Literal extends ExpressionOf<'literal'> {
  readonly value: Primitive;
}

/** An axis or a fold's counter, which lies below `extent` where that is known, or an accumulator. */
export interface Variable extends ExpressionOf<'variable'> {
  readonly extent: Dim | undefined;
}

/** `constant + coefficients[0] * args[0] + ...`. No argument is itself affine. */
export interface Affine extends ExpressionOf<'affine'> {
  readonly coefficients: readonly Dim[];
  readonly constant: Dim;
}

/** `args` is `[offset]`, in elements. */
export interface Load extends ExpressionOf<'load'> {
  readonly memory: Memory;
}

/** `args` is `[start, step, ...extents]`. */
export interface Fold extends ExpressionOf<'fold'> {
  readonly accumulator: Variable;
  readonly counters: readonly Variable[];
}

/** `args` is `[value, size]`. */
export interface Check extends ExpressionOf<'check'> {
  /** The op to name when the check fails. */
  readonly place: string;
}

export type Operator = UnaryOp | BinaryOp | 'cast' | 'bitcast' | 'select';
export type Expression = Literal | Variable | Affine | Load | Fold | Check | ExpressionOf<Operator>;

/** Every distinct node under `roots`, arguments first, leaving out whatever `enter` refuses. */
export function nodesOf(roots: readonly Expression[], enter: (node: Expression) => boolean = () => true): Expression[] {
  const seen = new Set<Expression>();
  const visit = (node: Expression): void => {
    if (seen.has(node) || !enter(node)) return;
    for (let position = 0; position < node.args.length; position++) visit(node.args[position]);
    seen.add(node);
  };
  roots.forEach(visit);
  return [...seen];
}

interface Summary {
  readonly loads: readonly Load[];
  readonly ops: ReadonlySet<Expression['op']>;
}

const summaries = new WeakMap<Expression, Summary>();

/** Fusion asks about the same formulas many times. */
function summaryOf(root: Expression): Summary {
  let summary = summaries.get(root);
  if (summary === undefined) {
    const nodes = nodesOf([root]);
    summary = { loads: nodes.filter((node) => node.op === 'load'), ops: new Set(nodes.map((node) => node.op)) };
    summaries.set(root, summary);
  }
  return summary;
}

export function loadsOf(root: Expression): readonly Load[] {
  return summaryOf(root).loads;
}

export function containsOp(root: Expression, op: Expression['op']): boolean {
  return summaryOf(root).ops.has(op);
}

export function dependsOnAny(node: Expression, variables: ReadonlySet<Variable>): boolean {
  for (const variable of node.free) if (variables.has(variable)) return true;
  return false;
}

/** The size that an index expression stands for, if it depends on nothing but symbols. */
export function dimOf(node: Expression): Dim | undefined {
  return node.op === 'affine' && node.args.length === 0 ? node.constant : undefined;
}

/** An index expression as a sum. The map is the caller's to change. */
export function sumOf(node: Expression): { terms: Map<Expression, Dim>; constant: Dim } {
  if (node.op !== 'affine') return { terms: new Map([[node, 1]]), constant: 0 };
  return {
    terms: new Map(node.args.map((arg, position) => [arg, node.coefficients[position]])),
    constant: node.constant,
  };
}

export function coefficientOf(node: Expression, term: Expression): Dim {
  if (node.op !== 'affine') return node === term ? 1 : 0;
  return node.coefficients[node.args.indexOf(term)] ?? 0;
}

/** How far an index moves per step of `variable`, or undefined if that is not the same for every step. */
export function strideOf(node: Expression, variable: Variable): Dim | undefined {
  const terms = node.op === 'affine' ? node.args : [node];
  return terms.some((term) => term !== variable && term.free.has(variable)) ? undefined : coefficientOf(node, variable);
}
