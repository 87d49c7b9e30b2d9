// The value of a symbolic dimension, once its symbols are known.
import { OpsmithError } from '../errors.ts';
import { type Atom, type Bindings, type Dim, termsOf } from './polynomial.ts';

function evaluateAtom(atom: Atom, bindings: Bindings): number {
  if (atom.op === 'symbol') {
    const value = bindings.get(atom.name);
    if (value === undefined) throw new OpsmithError(`No input gives the size of the dimension "${atom.name}".`);
    return value;
  }
  const first = evaluateDim(atom.args[0], bindings);
  if (atom.op === 'isZero') return Number(first === 0);
  if (atom.op === 'nonNegative') return Number(first >= 0);
  const second = evaluateDim(atom.args[1], bindings);
  if (atom.op === 'floorDiv') return second === 0 ? 0 : Math.floor(first / second);
  return Math[atom.op](first, second);
}

export function evaluateDim(dim: Dim, bindings: Bindings): number {
  if (typeof dim === 'number') return dim;
  let sum = 0;
  for (const term of dim.terms) {
    let product = term.coefficient;
    for (const factor of term.factors) product *= evaluateAtom(factor, bindings);
    sum += product;
  }
  return sum;
}

/** The names of the symbols in `dim`, with repeats. */
export function symbolsIn(dim: Dim): string[] {
  return termsOf(dim)
    .flatMap((term) => term.factors)
    .flatMap((atom) => (atom.op === 'symbol' ? [atom.name] : atom.args.flatMap(symbolsIn)));
}

/** A typical value for a symbol, for choices that must be made before any run. */
const NOMINAL_SIZE = 64;

/** A guess at `dim`, good enough to rank buffers or loops by size. */
export function estimateDim(dim: Dim): number {
  if (typeof dim === 'number') return dim;
  const estimate = (): number => evaluateDim(dim, new Map(symbolsIn(dim).map((name) => [name, NOMINAL_SIZE])));
  return dim.remember('at', NOMINAL_SIZE, estimate) as number;
}
