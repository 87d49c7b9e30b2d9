// Symbolic dimensions, held as integer polynomials in a normal form, so that equal expressions have equal text.

/** A size: a number, or an integer expression over named symbols. */
export type Dim = number | SymbolicDim;
export type Shape = readonly Dim[];

/** The value of each symbol in one run. */
export type Bindings = ReadonlyMap<string, number>;

/** The least and the greatest value that an expression can take. */
export type Bounds = readonly [number, number];

/** `isZero` and `nonNegative` are 1 where their argument is so, and 0 otherwise. */
export type AtomOp = 'floorDiv' | 'min' | 'max' | 'isZero' | 'nonNegative';

/** A factor that polynomial arithmetic cannot look into. `text` identifies it. */
export type Atom = { readonly text: string; readonly bounds: Bounds } & (
  | { readonly op: 'symbol'; readonly name: string }
  | { readonly op: AtomOp; readonly args: readonly Dim[] }
);

export interface Term {
  readonly coefficient: number;
  /** Sorted by text. A power repeats its factor. */
  readonly factors: readonly Atom[];
}

/** A model's own dimensions outlive many traces, so what they remember must not grow without end. */
const MOST_REMEMBERED = 256;

export class SymbolicDim {
  /** Highest degree first; the constant term, if any, is last. */
  readonly terms: readonly Term[];
  /** Equal for equal polynomials. */
  readonly text: string;
  #bounds: Bounds | undefined;
  readonly #results: Record<string, Map<Dim, Dim>> = {};

  constructor(terms: readonly Term[]) {
    this.terms = terms;
    this.text = terms.map(formatTerm).join('+').replaceAll('+-', '-');
  }

  get bounds(): Bounds {
    this.#bounds ??= boundsOfSum(this.terms);
    return this.#bounds;
  }

  /** `compute(this, other)`, worked out once. Layer after layer does the same arithmetic on the same few dimensions. */
  remember<Other extends Dim>(op: string, other: Other, compute: (left: SymbolicDim, right: Other) => Dim): Dim {
    this.#results[op] ??= new Map();
    const results = this.#results[op];
    const known = results.get(other);
    if (known !== undefined) return known;
    const result = compute(this, other);
    if (results.size === MOST_REMEMBERED) results.clear();
    results.set(other, result);
    return result;
  }

  toString(): string {
    return this.text;
  }
}

function formatTerm({ coefficient, factors }: Term): string {
  const product = factors.map((factor) => factor.text).join('*');
  if (product === '') return String(coefficient);
  if (Math.abs(coefficient) === 1) return coefficient < 0 ? `-${product}` : product;
  return `${coefficient}*${product}`;
}

function compareAtoms(left: Atom, right: Atom): number {
  return left.text < right.text ? -1 : Number(left.text > right.text);
}

/** Graded lexicographic order, which multiplication preserves; exact division relies on that. */
function compareTerms(left: Term, right: Term): number {
  if (left.factors.length !== right.factors.length) return right.factors.length - left.factors.length;
  for (let position = 0; position < left.factors.length; position++) {
    const order = compareAtoms(left.factors[position], right.factors[position]);
    if (order !== 0) return order;
  }
  return 0;
}

export function termsOf(dim: Dim): readonly Term[] {
  if (typeof dim !== 'number') return dim.terms;
  return dim === 0 ? [] : [{ coefficient: dim, factors: [] }];
}

export function fromTerms(terms: readonly Term[]): Dim {
  const merged: Term[] = [];
  for (const term of terms.toSorted(compareTerms)) {
    const last = merged.at(-1);
    if (last === undefined || compareTerms(last, term) !== 0) merged.push(term);
    else merged[merged.length - 1] = { coefficient: last.coefficient + term.coefficient, factors: term.factors };
  }
  const kept = merged.filter((term) => term.coefficient !== 0);
  if (kept.length === 0) return 0;
  return kept[0].factors.length === 0 ? kept[0].coefficient : new SymbolicDim(kept);
}

function fromAtom(atom: Atom): SymbolicDim {
  return new SymbolicDim([{ coefficient: 1, factors: [atom] }]);
}

export function applyAtom(op: AtomOp, args: readonly Dim[], bounds: Bounds): SymbolicDim {
  return fromAtom({ op, args, bounds, text: `${op}(${args.join(',')})` });
}

export function multiplyTerms(left: Term, right: Term): Term {
  return {
    coefficient: left.coefficient * right.coefficient,
    factors: left.factors.concat(right.factors).sort(compareAtoms),
  };
}

/** The term that gives `dividend` when multiplied by `divisor`, if there is one. */
export function divideTerms(dividend: Term, divisor: Term): Term | undefined {
  if (dividend.coefficient % divisor.coefficient !== 0) return undefined;
  const factors = [...dividend.factors];
  for (const factor of divisor.factors) {
    const position = factors.findIndex((candidate) => candidate.text === factor.text);
    if (position < 0) return undefined;
    factors.splice(position, 1);
  }
  return { coefficient: dividend.coefficient / divisor.coefficient, factors };
}

function multiplyBounds(left: Bounds, right: Bounds): Bounds {
  // Zero times an infinite bound is zero.
  const corner = (a: number, b: number): number => left[a] * right[b] || 0;
  const corners = [corner(0, 0), corner(0, 1), corner(1, 0), corner(1, 1)];
  return [Math.min(...corners), Math.max(...corners)];
}

function boundsOfSum(terms: readonly Term[]): Bounds {
  let low = 0;
  let high = 0;
  for (const { coefficient, factors } of terms) {
    let bounds: Bounds = [coefficient, coefficient];
    for (const factor of factors) bounds = multiplyBounds(bounds, factor.bounds);
    low += bounds[0];
    high += bounds[1];
  }
  return [low, high];
}

export function boundsOf(dim: Dim): Bounds {
  return typeof dim === 'number' ? [dim, dim] : dim.bounds;
}

/** A named size that is known only at run time. It is never negative. */
export function symbol(name: string): SymbolicDim {
  const text = /^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name).replaceAll('-', '\\u002d');
  return fromAtom({ op: 'symbol', name, text, bounds: [0, Infinity] });
}

/** The single atom that `dim` consists of, if it is nothing more. */
export function atomOf(dim: Dim): Atom | undefined {
  const terms = termsOf(dim);
  const isBare = terms.length === 1 && terms[0].coefficient === 1 && terms[0].factors.length === 1;
  return isBare ? terms[0].factors[0] : undefined;
}

/** The name of `dim`, if it is a bare symbol. */
export function symbolName(dim: Dim): string | undefined {
  const atom = atomOf(dim);
  return atom?.op === 'symbol' ? atom.name : undefined;
}

export function isDim(value: unknown): value is Dim {
  return Number.isInteger(value) || value instanceof SymbolicDim;
}

/** Whether the two are the same expression, and so equal in every run. */
export function sameDim(left: Dim, right: Dim): boolean {
  return left === right || (typeof left !== 'number' && typeof right !== 'number' && left.text === right.text);
}

export function sameShape(left: Shape, right: Shape): boolean {
  return left.length === right.length && left.every((size, axis) => sameDim(size, right[axis]));
}

export function isStaticShape(shape: Shape): shape is readonly number[] {
  return shape.every((size) => typeof size === 'number');
}
