// The chain rule: the derivative of a formula with respect to one of the loads or folds that it is made of.
import { isFloatKind } from '../../element-kind.ts';
import { OpsmithError } from '../../errors.ts';
import {
  add,
  cos,
  div,
  eq,
  exp,
  gt,
  log,
  lt,
  mul,
  neg,
  or,
  pow,
  rsqrt,
  select,
  sin,
  sub,
  trunc,
} from '../../functions/scalar.ts';
import { arithmeticKind, convert, literal } from '../build.ts';
import type { FloatFunction, Formula, Scalar, UnaryOp } from '../formula.ts';

/** Says what in a formula has no derivative. The caller knows which op it belongs to. */
export class NotDifferentiable extends OpsmithError {}

/** The slope of each function at `x`, where it has the value `y`. */
const SLOPES: Record<FloatFunction | 'neg' | 'abs', (x: Formula, y: Formula) => Scalar> = {
  neg: () => -1,
  abs: (x) => select(gt(x, 0), 1, select(lt(x, 0), -1, 0)),
  sqrt: (_, y) => div(0.5, y),
  rsqrt: (x, y) => div(mul(y, -0.5), x),
  exp: (_, y) => y,
  expm1: (x) => exp(x),
  log: (x) => div(1, x),
  log2: (x) => div(Math.LOG2E, x),
  log1p: (x) => div(1, add(x, 1)),
  tanh: (_, y) => sub(1, mul(y, y)),
  erf: (x) => mul(exp(neg(mul(x, x))), 2 / Math.sqrt(Math.PI)),
  sigmoid: (_, y) => mul(y, sub(1, y)),
  sin: (x) => cos(x),
  cos: (x) => neg(sin(x)),
  tan: (_, y) => add(1, mul(y, y)),
  asin: (x) => rsqrt(sub(1, mul(x, x))),
  acos: (x) => neg(rsqrt(sub(1, mul(x, x)))),
  atan: (x) => div(1, add(1, mul(x, x))),
};

/** Undefined stands for zero. */
type Derivative = Formula | undefined;

/** `left * right`, without a multiplication by 1. */
export function times(left: Formula, right: Formula): Formula {
  if (left.op === 'literal' && left.value === 1) return right;
  return right.op === 'literal' && right.value === 1 ? left : mul(left, right);
}

/** The slopes along each argument, which are only built for arguments that need them. */
function slopesOf(formula: Formula): readonly (() => Scalar)[] {
  const [a, b] = formula.args;
  switch (formula.op) {
    case 'add':
      return [() => 1, () => 1];
    case 'sub':
      return [() => 1, () => -1];
    case 'mul':
      return [() => b, () => a];
    case 'div':
      return [() => div(1, b), () => neg(div(formula, b))];
    case 'rem':
      return [() => 1, () => neg(trunc(div(a, b)))];
    case 'pow':
      return [() => select(eq(b, 0), 0, mul(b, pow(a, sub(b, 1)))), () => select(eq(a, 0), 0, mul(formula, log(a)))];
    default:
      return Object.hasOwn(SLOPES, formula.op) ? [() => SLOPES[formula.op as UnaryOp & 'neg'](a, formula)] : [];
  }
}

function chain(formula: Formula, of: (arg: Formula) => Derivative): Derivative {
  const { op, args } = formula;
  const kind = arithmeticKind(formula.kind);
  const either = (condition: () => Formula, [whenTrue, whenFalse]: readonly Derivative[]): Derivative =>
    (whenTrue ?? whenFalse) && select(condition(), whenTrue ?? 0, whenFalse ?? 0);
  if (op === 'select') return either(() => args[0], args.slice(1).map(of));
  // A tie goes to the second argument, so `max(input, 0)` is flat at 0.
  if (op === 'max' || op === 'min') return either(() => (op === 'max' ? gt : lt)(args[0], args[1]), args.map(of));
  if (op === 'cast') {
    const inner = of(args[0]);
    return inner && convert(inner, kind);
  }
  const terms = slopesOf(formula).flatMap((slope, position) => {
    const inner = of(args[position]);
    return inner ? [times(inner, convert(slope(), kind))] : [];
  });
  return terms.length === 0 ? undefined : terms.reduce(add);
}

/** The derivative of `root` with respect to a value that stands at each of `places`. Other loads and folds are held fixed. */
export function derivative(root: Formula, places: ReadonlySet<Formula>): Derivative {
  const done = new Map<Formula, Derivative>();
  const derive = (formula: Formula): Derivative => {
    if (places.has(formula)) return literal(arithmeticKind(formula.kind), 1);
    if (formula.op === 'load' || formula.op === 'fold') return undefined;
    const inner = formula.args.map(of);
    if (formula.op === 'bitcast' && inner[0]) throw new NotDifferentiable('its formula reads the bits of a float');
    return isFloatKind(formula.kind) ? chain(formula, of) : undefined;
  };
  const of = (formula: Formula): Derivative => {
    if (!done.has(formula)) done.set(formula, derive(formula));
    return done.get(formula);
  };
  return of(root);
}

/** The condition under which `root` evaluates one of `places`. Its own loads are guarded as they are in `root`. */
export function reaches(root: Formula, places: ReadonlySet<Formula>): Formula {
  const [never, always] = [literal('bool', 0), literal('bool', 1)];
  const done = new Map<Formula, Formula>();
  const find = (formula: Formula): Formula => {
    if (places.has(formula)) return always;
    if (formula.op === 'load' || formula.op === 'fold') return never;
    const inner = formula.args.map(of);
    const [inCondition, whenTrue, whenFalse] = inner;
    const isBranched = formula.op === 'select' && whenTrue !== whenFalse;
    const ways = isBranched ? [inCondition, select(formula.args[0], whenTrue, whenFalse)] : inner;
    if (ways.includes(always)) return always;
    return [...new Set(ways)]
      .filter((way) => way !== never)
      .reduce((all, way) => (all === never ? way : or(all, way)), never);
  };
  const of = (formula: Formula): Formula => {
    if (!done.has(formula)) done.set(formula, find(formula));
    return done.get(formula) as Formula;
  };
  return of(root);
}
