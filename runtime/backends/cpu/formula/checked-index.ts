// Checks an index that comes from data.
import type { StepBuilder } from '../host/step.ts';
import type { Value } from '../loop/index.ts';
import { type Check, dimOf, type Expression } from './expression.ts';

export interface IndexCheck {
  /** The failure to report. */
  readonly code?: number;
  /** Whether a negative index counts from the end. */
  readonly isSigned?: boolean;
}

/** `given` as an index below `size`. A usual one costs a single comparison. */
export function checkedIndex(
  builder: StepBuilder,
  given: Value,
  size: Value,
  { code = 1, isSigned = false }: IndexCheck = {},
): Value {
  const [wide, limit] = [given.to('i64'), size.to('i64')];
  const checked = builder.variable(wide);
  builder.if(limit.leUnsigned(wide), () => {
    if (!isSigned) return builder.fail(code, wide, limit);
    const fromEnd = wide.add(limit);
    builder.if(limit.leUnsigned(fromEnd), () => builder.fail(code, wide, limit));
    checked.set(fromEnd);
  });
  return checked.get().to('index');
}

/** The index that `select` replaces only if it is negative. */
function testedForSign({ op, args: [test] }: Expression): Expression | undefined {
  const bound = op === 'select' && test.op === 'lt' ? test.args[1] : undefined;
  return bound?.op === 'literal' && Number(bound.value) === 0 ? test.args[0] : undefined;
}

/** Recognises the check of `given < 0 ? (given + size < 0 ? given : given + size) : given`, and returns `given`. */
export function signedIndexOf({ args: [value, size] }: Check): Expression | undefined {
  const given = testedForSign(value);
  if (given === undefined || value.args[2] !== given) return undefined;
  const negative = value.args[1];
  const fromEnd = testedForSign(negative);
  if (fromEnd?.op !== 'add' || negative.args[1] !== given || negative.args[2] !== fromEnd) return undefined;
  const [start, added] = fromEnd.args;
  const isSize =
    added.op === 'literal' ? Number(added.value) === dimOf(size) : added.op === 'cast' && added.args[0] === size;
  return start === given && isSize ? given : undefined;
}
