// Finding values: among boundaries, and in tensors.
import type { Formula, Scalar } from '../formula/formula.ts';
import type { Operand } from '../tensor-type.ts';
import { flatIndex, fold, read } from './access.ts';
import { add, cast, eq, gt, le, lt, ne, or, select, shl, sub } from './scalar.ts';

/** How many of the ascending `boundaries` are less than `value`. */
export function bucketOf(value: Scalar, boundaries: readonly number[]): Formula {
  const among = (first: number, last: number): Formula => {
    if (first === last) return cast(first, 'int32');
    const middle = (first + last) >> 1;
    return select(gt(value, boundaries[middle]), among(middle + 1, last), among(first, middle));
  };
  return among(0, boundaries.length);
}

/** The last position in the ascending vector `sorted` whose element is at most `value`, or else 0. */
export function lastAtMost(sorted: Operand, value: Scalar): Formula {
  const [size] = sorted.dims;
  const bits = typeof size === 'number' ? Math.ceil(Math.log2(Math.max(size, 1))) : 31;
  return fold([bits], 0n, (low, [step]) => {
    const probe = add(low, shl(1n, sub(bits - 1, step)));
    return select(lt(probe, size), select(le(read(sorted, [probe]), value), probe, low), low);
  });
}

/** Whether `value` is where a minimum or a maximum of `extreme` came from. Any NaN makes that NaN. */
export function isSameOrNaN(value: Scalar, extreme: Scalar): Formula {
  return or(eq(value, extreme), ne(value, value));
}

/** The row-major position of `at` if the element there is `wanted` or NaN, and otherwise the size of `source`. */
export function positionIfSame(source: Operand, at: readonly Scalar[], wanted: Scalar): Formula {
  return select(isSameOrNaN(read(source, at), wanted), flatIndex(at, source.dims), source.type.size);
}
