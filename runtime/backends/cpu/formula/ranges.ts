// What can be proved about index expressions from the extents of their variables.
import { boundsOf, bytesPerElement, type Dim, dim, type StorageKind, sameDim } from '../../../core/index.ts';
import { dimOf, type Expression, type Load } from './expression.ts';

/** The least and the greatest value, where known. */
type Range = readonly [Dim | undefined, Dim | undefined];

export function isAtMost(left: Dim | undefined, right: Dim | undefined): boolean {
  if (typeof left === 'number' && typeof right === 'number') return left <= right;
  return left !== undefined && right !== undefined && boundsOf(dim.sub(right, left))[0] >= 0;
}

/** `dividend / divisor`, if that is whole in every run. */
export function exactQuotient(dividend: Dim, divisor: Dim): Dim | undefined {
  if (typeof dividend === 'number') {
    if (dividend === 0) return 0;
    return typeof divisor === 'number' && dividend % divisor === 0 ? dividend / divisor : undefined;
  }
  const quotient = dim.floorDiv(dividend, divisor);
  return sameDim(dim.mul(quotient, divisor), dividend) ? quotient : undefined;
}

function addScaled(total: Dim | undefined, bound: Dim | undefined, coefficient: Dim): Dim | undefined {
  return total === undefined || bound === undefined ? undefined : dim.add(total, dim.mul(bound, coefficient));
}

export function rangeOfSum(terms: Iterable<readonly [Expression, Dim]>, constant: Dim): Range {
  let [low, high]: Range = [constant, constant];
  for (const [term, coefficient] of terms) {
    const [least, greatest] = boundsOf(coefficient);
    if (least < 0 && greatest > 0) return [undefined, undefined];
    const range = rangeOf(term);
    low = addScaled(low, range[least < 0 ? 1 : 0], coefficient);
    high = addScaled(high, range[least < 0 ? 0 : 1], coefficient);
  }
  return [low, high];
}

function below(size: Dim | undefined): Range {
  return [0, size === undefined ? undefined : dim.sub(size, 1)];
}

/** A minimum is at most what either side is at most, and at least the lesser of what both are at least. */
function rangeOfExtreme(op: 'min' | 'max', [left, right]: readonly Expression[]): Range {
  const [[leftLow, leftHigh], [rightLow, rightHigh]] = [rangeOf(left), rangeOf(right)];
  const ordered = (a: Dim | undefined, b: Dim | undefined): Range =>
    isAtMost(a, b) ? [a, b] : isAtMost(b, a) ? [b, a] : [undefined, undefined];
  const [lows, highs] = [ordered(leftLow, rightLow), ordered(leftHigh, rightHigh)];
  return op === 'min' ? [lows[0], highs[0] ?? rightHigh ?? leftHigh] : [lows[1] ?? rightLow ?? leftLow, highs[1]];
}

const ranges = new WeakMap<Expression, Range>();

export function rangeOf(node: Expression): Range {
  if (!ranges.has(node)) ranges.set(node, computeRange(node));
  return ranges.get(node) as Range;
}

function computeRange(node: Expression): Range {
  switch (node.op) {
    case 'affine':
      return rangeOfSum(
        node.args.map((arg, position) => [arg, node.coefficients[position]]),
        node.constant,
      );
    case 'variable':
      return node.extent === undefined ? [undefined, undefined] : below(node.extent);
    case 'check':
      return below(dimOf(node.args[1]));
    case 'min':
    case 'max':
      return rangeOfExtreme(node.op, node.args);
    case 'div': {
      const [[low, high], divisor] = [rangeOf(node.args[0]), dimOf(node.args[1])];
      if (!isAtMost(0, low) || divisor === undefined || !isAtMost(0, divisor)) return [undefined, undefined];
      return [0, high === undefined ? undefined : dim.floorDiv(high, divisor)];
    }
    default:
      return [undefined, undefined];
  }
}

/** Whether a load stays inside its memory for every value of its variables, whichever branch it is in. */
function isAlwaysInBounds(load: Load): boolean {
  const [low, high] = rangeOf(load.args[0]);
  if (high === undefined || !isAtMost(0, low)) return false;
  return isAtMost(dim.mul(dim.add(high, 1), bytesPerElement(load.kind as StorageKind)), load.memory.bytes);
}

const harmless = new WeakMap<Expression, boolean>();

/** Whether computing an expression where it is not needed can neither fault nor fail. */
export function isHarmless(node: Expression): boolean {
  let result = harmless.get(node);
  if (result === undefined) {
    result = node.op !== 'check' && node.args.every(isHarmless) && (node.op !== 'load' || isAlwaysInBounds(node));
    if (node.op === 'fold') result &&= node.args.slice(2).every((extent) => dimOf(extent) !== undefined);
    harmless.set(node, result);
  }
  return result;
}
