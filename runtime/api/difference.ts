// Compares tensors within the project's tolerances.
import { halvesAsFloats, isFloatKind, isHalfKind, type Tensor } from '../core/index.ts';

/** How `actual` departs from `expected`, or undefined if it does not. Types, shapes and integers must be exact. */
export function difference(
  actual: Tensor,
  expected: Tensor,
  tolerance = isHalfKind(expected.kind) ? [1e-3, 1e-2] : [1e-5, 1e-3],
): string | undefined {
  if (!actual.type.equals(expected.type)) return `expected ${expected}, but got ${actual}`;
  const [got, wanted] = [actual.toArray(), expected.toArray()];
  const isFloat = isFloatKind(expected.kind);
  // Sums that cancel carry the error of their largest terms.
  const largest = wanted.reduce<number>(
    (most, value) => (Math.abs(Number(value)) < 1e6 ? Math.max(most, Math.abs(Number(value))) : most),
    0,
  );
  const fixed = Math.max(tolerance[0], 1e-7 * largest);
  const isClose = (a: number, b: number): boolean =>
    Number.isFinite(b) && Math.abs(a - b) <= fixed + tolerance[1] * Math.abs(b);
  const position = wanted.findIndex(
    (value, at) => !Object.is(got[at], value) && !(isFloat && isClose(Number(got[at]), Number(value))),
  );
  return position < 0
    ? undefined
    : `element ${position} of ${expected} is ${got[position]}, but should be ${wanted[position]}`;
}

/** Like `toArray`, but with no copy unless the elements have to be decoded. */
export function valuesOf({ kind, data }: Tensor): ArrayLike<number | bigint> {
  return isHalfKind(kind) ? halvesAsFloats(kind, data as Uint16Array) : data;
}

/** Gathers the L2 norm of a difference, over that of the expected values. */
export class RelativeError {
  #difference = 0;
  #expected = 0;

  /** Both are sums of squares. */
  add(difference: number, expected: number): this {
    this.#difference += difference;
    this.#expected += expected;
    return this;
  }

  /** NaN and infinities that both have count as no difference. */
  compare(actual: ArrayLike<number | bigint>, expected: ArrayLike<number | bigint>): this {
    let [difference, norm] = [0, 0];
    for (let position = 0; position < expected.length; position++) {
      const got = Number(actual[position]);
      const wanted = Number(expected[position]);
      if (!Number.isFinite(wanted) && Object.is(got, wanted)) continue;
      difference += (got - wanted) ** 2;
      norm += wanted ** 2;
    }
    return this.add(difference, norm);
  }

  get value(): number {
    return this.#difference === 0 ? 0 : Math.sqrt(this.#difference / this.#expected);
  }
}

export function relativeError(actual: ArrayLike<number | bigint>, expected: ArrayLike<number | bigint>): number {
  return new RelativeError().compare(actual, expected).value;
}
