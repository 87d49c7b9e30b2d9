// Reading tensors and looping inside a formula.
import { bytesPerElement, type ElementType, integerRange, isFloatKind, kindOf, storageKind } from '../element-kind.ts';
import { convert, toFormula } from '../formula/build.ts';
import { type Formula, formulaNodes, type Scalar, variable } from '../formula/formula.ts';
import { isHalfKind } from '../half.ts';
import type { Shape } from '../symbolic/polynomial.ts';
import type { Operand } from '../tensor-type.ts';
import type { Int } from './lists.ts';
import { add, bitcast, cast, clamp, div, lt, mul, quotient, rem, roundEven, select, sub } from './scalar.ts';

/** `value` as a coordinate. The run fails, naming the op, unless 0 <= value < size. */
export function checkedIndex(value: Scalar, size: Scalar): Formula {
  return { op: 'check', kind: 'index', args: [convert(value, 'int64'), convert(size, 'index')] };
}

/** Like `checkedIndex`, but a negative value counts from the end. */
export function signedIndex(value: Scalar, size: Scalar): Formula {
  const index = convert(value, 'int64');
  const fromEnd = add(index, size);
  return checkedIndex(select(lt(index, 0), select(lt(fromEnd, 0), index, fromEnd), index), size);
}

/** The coordinate below `size` that is nearest to the whole number `value`. */
export function clampedIndex(value: Scalar, size: Scalar): Formula {
  const formula = toFormula(value);
  const whole = formula.kind === 'index' ? formula : convert(formula, 'int64');
  return convert(clamp(whole, 0, sub(convert(size, 'index'), 1)), 'index');
}

/** An element as it is stored. A coordinate that is not made of coordinates and sizes alone is checked. */
export function readStored(source: Operand, at: readonly Scalar[]): Formula {
  if (at.length !== source.dims.length) throw new TypeError(`${source.type} is read with ${at.length} coordinates.`);
  const args = at.map(toFormula).map((coordinate, axis) => {
    const isTrusted = coordinate.weak || coordinate.kind === 'index';
    return isTrusted ? convert(coordinate, 'index') : checkedIndex(coordinate, source.dims[axis]);
  });
  return { op: 'load', kind: storageKind(source.type.kind), source, args };
}

/** The number that a stored element stands for: quantised kinds and 16-bit floats become float32. */
export function decode(stored: Scalar, element: ElementType): Formula {
  if (typeof element === 'string') return isHalfKind(element) ? cast(stored, 'float32') : toFormula(stored);
  // Taking the offset off a 32-bit integer could wrap around.
  const centered = sub(cast(stored, element.kind === 'qint32' ? 'float32' : 'int32'), element.offset);
  return mul(cast(centered, 'float32'), element.scale);
}

/** The stored form of a number. Quantising rounds ties to even and saturates. */
export function encode(value: Scalar, element: ElementType): Formula {
  if (typeof element === 'string') return cast(value, element);
  return roundSteps(div(cast(value, 'float32'), element.scale), element.offset, element);
}

/** Adding this to a small float32 rounds it to even, and leaves the integer in the low bits. */
export const ROUNDING_SHIFT = { value: 1.5 * 2 ** 23, bits: 0x4b400000 } as const;

/**
 * The bits of a shifted number. A NaN that was read may have any low bits, so it goes to a power of two on either
 * side of all such numbers, and is then stored as the offset.
 */
function withoutPayload(shifted: Formula): Formula {
  const bits = bitcast(shifted, 'int32');
  const readsFloats = formulaNodes(shifted).some(({ op, kind }) => op === 'load' && isFloatKind(kind));
  return readsFloats ? clamp(bits, 0x4b000000, 0x4b800000) : bits;
}

/** Rounds a number of steps, ties to even, adds `offset`, and saturates at `bounds` or at the ends of `element`. */
export function roundSteps(steps: Scalar, offset: Scalar, element: ElementType, bounds?: readonly Int[]): Formula {
  const kind = kindOf(element);
  const zero = cast(offset, 'float32');
  const [low, high] = (bounds ?? integerRange(kind)).map(Number);
  if (bytesPerElement(kind) > 2) return cast(clamp(add(roundEven(steps), zero), low, high), element);
  // This takes half the instructions of a saturating conversion.
  const shifted = add(clamp(cast(steps, 'float32'), sub(low, zero), sub(high, zero)), ROUNDING_SHIFT.value);
  return cast(sub(withoutPayload(shifted), sub(ROUNDING_SHIFT.bits, cast(offset, 'int32'))), element);
}

/** What `source[at]` means in a definition. */
export function read(source: Operand, at: readonly Scalar[]): Formula {
  return decode(readStored(source, at), source.type.element);
}

/** The coordinates in `dims` that broadcasting pairs with `at`: aligned at the last axis, 0 along axes of size 1. */
export function broadcastIndex(at: readonly Scalar[], dims: Shape): Scalar[] {
  return dims.map((size, axis) => (size === 1 ? 0 : at[at.length - dims.length + axis]));
}

export function readBroadcast(source: Operand, at: readonly Scalar[]): Formula {
  return read(source, broadcastIndex(at, source.dims));
}

/** The row-major position of `at` in `dims`. */
export function flatIndex(at: readonly Scalar[], dims: readonly Scalar[]): Formula {
  return dims.reduce<Formula>((position, size, axis) => add(mul(position, size), at[axis]), convert(0, 'index'));
}

/** The coordinates of a row-major position in `dims`. */
export function unflatIndex(position: Scalar, dims: Shape): Formula[] {
  const at: Formula[] = [];
  let rest = toFormula(position);
  for (let axis = dims.length - 1; axis >= 0; axis--) {
    at[axis] = axis === 0 ? rest : rem(rest, dims[axis]);
    rest = quotient(rest, dims[axis]);
  }
  return at;
}

/** An extent from data, kept within what every target's indices can hold. */
function loopExtent(extent: Scalar): Formula {
  const formula = toFormula(extent);
  return formula.weak || formula.kind === 'index' ? convert(formula, 'index') : clampedIndex(formula, 2 ** 31 - 1);
}

/** Runs `step` for each coordinate below `extents`. The accumulator takes the kind that `step` gives. */
export function fold(
  extents: readonly Scalar[],
  start: Scalar,
  step: (accumulator: Formula, counters: readonly Formula[]) => Scalar,
): Formula {
  const counters = extents.map(() => variable('index'));
  const first = toFormula(step(toFormula(start), counters));
  if (extents.length === 0) return first;
  const { kind } = first;
  const accumulator = variable(kind);
  const args = [convert(start, kind), convert(step(accumulator, counters), kind), ...extents.map(loopExtent)];
  return { op: 'fold', kind, accumulator, counters, args };
}

/** The sum of `term` over each coordinate below `extents`. */
export function sumOver(extents: readonly Scalar[], term: (counters: readonly Formula[]) => Scalar): Formula {
  return fold(extents, 0, (total, counters) => add(total, term(counters)));
}

/**
 * Folds over `axes` of a tensor of shape `dims`, for the result element `at`, which may keep the reduced axes or not.
 * `step` gets the whole coordinate in `dims`.
 */
export function foldAxes(
  dims: Shape,
  axes: readonly Int[],
  at: readonly Scalar[],
  start: Scalar,
  step: (accumulator: Formula, position: readonly Formula[]) => Scalar,
): Formula {
  const reduced = axes.toSorted((a, b) => a - b);
  const kept = at.length === dims.length ? at.filter((_, axis) => !axes.includes(axis)) : at;
  const extents = reduced.map((axis) => dims[axis]);
  return fold(extents, start, (accumulator, counters) => {
    const position = kept.map((coordinate) => convert(coordinate, 'index'));
    for (const [place, axis] of reduced.entries()) position.splice(axis, 0, counters[place]);
    return step(accumulator, position);
  });
}
