// Sine, cosine, tangent and their inverses.
import { constant, defineFunction, type FunctionBuilder, times, type Value } from '../loop/index.ts';
import { callPerLane, corrected } from './per-lane.ts';
import { double, flipSignBy, polynomial, precisionOf } from './precision.ts';
import { quarterTurns } from './quarter-turns.ts';

type Circular = 'sin' | 'cos' | 'tan';

/** Half of pi in parts, all but the last so short that their products with up to 2^13 are exact in float32. */
const halfPiParts = [1.5703125, 4.837512969970703e-4, 7.549533620476723e-8, 2.5632829192545614e-12, 6.123234e-17];

/** Float32 angles beyond this take the slow, exact way. */
const largestQuickAngle = 12000;

/** x times a polynomial in x² that starts with 1. Adding x last keeps the error near half a unit. */
function oddSeries(x: Value, coefficients: readonly number[]): Value {
  const square = x.mul(x);
  return polynomial(square, coefficients.slice(1)).fma(square.mul(x), x);
}

/** The function of `turns` quarter turns plus `rest`. */
function fromQuadrant(name: Circular, turns: Value, rest: Value): Value {
  const precision = precisionOf(rest);
  const [sine, cosine] = [oddSeries(rest, precision.sin), polynomial(rest.mul(rest), precision.cos)];
  const quadrant = name === 'cos' ? turns.add(1) : turns;
  const isOdd = quadrant.and(1).ne(0);
  if (name === 'tan') return isOdd.select(cosine.neg(), sine).div(isOdd.select(sine, cosine));
  const magnitude = isOdd.select(cosine, sine);
  return quadrant.and(2).ne(0).select(magnitude.neg(), magnitude);
}

function exactCircular(name: Circular, builder: FunctionBuilder, angle: Value): Value {
  builder.if(angle.lt(Infinity).not(), () => builder.return(angle.mul(0)));
  const isSmall = angle.le(Math.PI / 4);
  const { turns, rest } = quarterTurns(angle);
  return fromQuadrant(name, isSmall.select(0, turns), isSmall.select(angle, rest));
}

function circularOfPositive(builder: FunctionBuilder, name: Circular, angle: Value): Value {
  const exact = defineFunction(builder.target, name, ['f64'], (inner, wide) => exactCircular(name, inner, wide));
  if (precisionOf(angle) === double) return callPerLane(builder, exact, [angle]);
  const roundingShift = 1.5 * 2 ** 23;
  const shifted = angle.fma(2 / Math.PI, roundingShift);
  const turns = shifted.sub(roundingShift);
  const rest = halfPiParts.reduce((left, part) => turns.fma(-part, left), angle);
  const quick = fromQuadrant(name, shifted.bitcast('i32'), rest);
  return corrected(builder, quick, angle.gt(largestQuickAngle), () => callPerLane(builder, exact, [angle]));
}

export function circular(builder: FunctionBuilder, name: Circular, x: Value): Value {
  const result = circularOfPositive(builder, name, x.abs());
  return name === 'cos' ? result : flipSignBy(result, x);
}

/** atan(x) / x in x²: in float32 for x up to 1, and in float64 up to the tangent of an eighth of pi. */
const singleArcTangent = [
  1, -0.33333153, 0.19993769, -0.14211024, 0.10665893, -0.075519934, 0.043209426, -0.01636652, 0.0029203598,
];
const doubleArcTangent = times(21, (power) => (-1) ** power / (2 * power + 1));

function arcTangentUpToOne(x: Value): Value {
  if (precisionOf(x) !== double) return oddSeries(x, singleArcTangent);
  const isLarge = x.gt(Math.SQRT2 - 1);
  const angle = oddSeries(isLarge.select(x.sub(1).div(x.add(1)), x), doubleArcTangent);
  return isLarge.select(angle.add(Math.PI / 4), angle);
}

/** The angle of a right triangle with these sides, which are not negative. */
function angleOf(opposite: Value, adjacent: Value): Value {
  const isSteep = opposite.gt(adjacent);
  const angle = arcTangentUpToOne(isSteep.select(adjacent, opposite).div(isSteep.select(opposite, adjacent)));
  return isSteep.select(constant(angle.type, Math.PI / 2).sub(angle), angle);
}

export function atan(x: Value): Value {
  return flipSignBy(angleOf(x.abs(), constant(x.type, 1)), x);
}

function otherSide(x: Value): Value {
  return constant(x.type, 1).sub(x).mul(x.add(1)).sqrt();
}

export function asin(x: Value): Value {
  return flipSignBy(angleOf(x.abs(), otherSide(x)), x);
}

export function acos(x: Value): Value {
  const angle = angleOf(otherSide(x), x.abs());
  return x.lt(0).select(constant(x.type, Math.PI).sub(angle), angle);
}
