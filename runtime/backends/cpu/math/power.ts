// Powers and remainders. What float32 cannot do accurately enough is computed in float64, lane by lane.
import { constant, defineFunction, type FunctionBuilder, type Value } from '../loop/index.ts';
import { scaleTwice } from './exponential.ts';
import { decompose } from './logarithm.ts';
import { callPerLane, corrected } from './per-lane.ts';
import { double, flipSignBy, polynomial, precisionOf, single } from './precision.ts';

/** `base` to an unsigned 64-bit power, by squaring. */
function repeatedProduct(builder: FunctionBuilder, base: Value, exponent: Value): Value {
  const [product, square, rest] = [constant(base.type, 1), base, exponent].map((start) => builder.variable(start));
  builder.while(
    () => rest.get().ne(0),
    () => {
      builder.if(rest.get().and(1).ne(0), () => product.set(product.get().mul(square.get())));
      square.set(square.get().mul(square.get()));
      rest.set(rest.get().shrUnsigned(1));
    },
  );
  return product.get();
}

/** On 64-bit integers, wrapping. A negative exponent truncates the true quotient. */
export function integerPower(builder: FunctionBuilder, base: Value, exponent: Value, isSigned: boolean): Value {
  const power = repeatedProduct(builder, base, exponent);
  return isSigned ? exponent.lt(0).and(base.abs().ne(1)).select(0, power) : power;
}

/** 2^(y * log2(x)) for a positive, finite x. The product of y and the exponent of x is exact, in two parts. */
function powerOfPositive(x: Value, y: Value): Value {
  const { exponent, logOfRest } = decompose(x);
  const bounded = y.atLeast(-(2 ** 70)).atMost(2 ** 70);
  const high = bounded
    .bitcast('i64')
    .and(-1n << 26n)
    .bitcast('f64');
  const [large, small] = [
    high.mul(exponent),
    bounded.sub(high).mul(exponent).add(bounded.mul(logOfRest).mul(Math.LOG2E)),
  ];
  const whole = large.add(small).nearest().atLeast(-1100).atMost(1100);
  const rest = large.sub(whole).add(small).atLeast(-1).atMost(1).mul(Math.LN2);
  return scaleTwice(polynomial(rest, double.exp), whole.to('i64').add(2 * double.bias));
}

/** Whole exponents up to this are multiplied out, which is exact wherever the result can be. */
const largestMultipliedExponent = 16;

function doublePower(builder: FunctionBuilder, x: Value, y: Value): Value {
  const [size, isWhole] = [x.abs(), y.trunc().eq(y)];
  builder.if(
    y
      .eq(0)
      .or(x.eq(1))
      .or(size.eq(1).and(y.abs().eq(Infinity))),
    () => builder.return(constant('f64', 1)),
  );
  builder.if(x.ne(x).or(y.ne(y)), () => builder.return(x.add(y)));
  builder.if(isWhole.and(y.gt(0)).and(y.le(largestMultipliedExponent)), () =>
    builder.return(repeatedProduct(builder, x, y.to('i64'))),
  );
  const isOdd = isWhole.and(y.mul(0.5).trunc().ne(y.mul(0.5)));
  const signed = (magnitude: Value): Value => isOdd.select(flipSignBy(magnitude, x), magnitude);
  builder.if(size.eq(0).or(size.eq(Infinity)), () =>
    builder.return(signed(y.gt(0).select(size, constant('f64', 1).div(size)))),
  );
  builder.if(x.lt(0).and(isWhole.not()), () => builder.return(constant('f64', NaN)));
  builder.if(y.eq(0.5), () => builder.return(x.sqrt()));
  return signed(powerOfPositive(size, y));
}

/** Up to these sizes of the exponent, and of its product with the logarithm of a significand, float32 is accurate. */
const [largestQuickExponent, largestQuickLogarithm] = [64, 1];

/** The same method in float32, and the lanes where it holds. Whole exponents are left out, to keep their results exact. */
function quickPower(x: Value, y: Value): { power: Value; holds: Value } {
  const { exponent, logOfRest } = decompose(x);
  const high = y
    .bitcast('i32')
    .and(-1 << 12)
    .bitcast('f32');
  const [large, small] = [high.mul(exponent), y.sub(high).mul(exponent)];
  const logarithm = y.mul(logOfRest);
  const whole = logarithm.fma(Math.LOG2E, large.add(small)).nearest();
  const rest = large.sub(whole).add(small).fma(Math.LN2, logarithm);
  const field = whole
    .atLeast(-160)
    .atMost(160)
    .to('i32')
    .add(2 * single.bias);
  const power = scaleTwice(polynomial(rest, [1, ...single.expm1]), field);
  const suitsBase = x.ge(0).and(x.lt(Infinity)).and(logarithm.abs().le(largestQuickLogarithm));
  return {
    power: x.eq(0).select(y.gt(0).select(constant('f32', 0), Infinity), power),
    holds: suitsBase.and(y.trunc().ne(y)).and(y.abs().le(largestQuickExponent)),
  };
}

export function floatPower(builder: FunctionBuilder, base: Value, exponent: Value): Value {
  // Unlike a square root, the power is positive at -0 and at -Infinity.
  if (exponent.known === 0.5) return base.eq(-Infinity).select(base, base.sqrt()).abs();
  const inverse = constant(base.type, 1).div(base);
  if (exponent.known === -1) return inverse;
  if (exponent.known === -2) return inverse.mul(inverse);
  const exact = defineFunction(builder.target, 'power', ['f64', 'f64'], doublePower);
  const exactly = (): Value => callPerLane(builder, exact, [base, exponent]);
  if (precisionOf(base) === double || Number.isInteger(exponent.known)) return exactly();
  const { power, holds } = quickPower(base, exponent);
  return corrected(builder, power, holds.not(), exactly);
}

/** Long division in binary, in which every subtraction is exact. */
function doubleRemainder(builder: FunctionBuilder, x: Value, y: Value): Value {
  const [dividend, divisor] = [x.abs(), y.abs()];
  builder.if(dividend.lt(Infinity).and(divisor.gt(0)).not(), () => builder.return(constant('f64', NaN)));
  const [rest, multiple] = [dividend, divisor].map((start) => builder.variable(start));
  builder.while(
    () => multiple.get().mul(2).le(dividend),
    () => multiple.set(multiple.get().mul(2)),
  );
  builder.while(
    () => rest.get().ge(divisor),
    () => {
      builder.if(rest.get().ge(multiple.get()), () => rest.set(rest.get().sub(multiple.get())));
      multiple.set(multiple.get().mul(0.5));
    },
  );
  return flipSignBy(rest.get(), x);
}

export function floatRemainder(builder: FunctionBuilder, left: Value, right: Value): Value {
  return callPerLane(builder, defineFunction(builder.target, 'remainder', ['f64', 'f64'], doubleRemainder), [
    left,
    right,
  ]);
}
