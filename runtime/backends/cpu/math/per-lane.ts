// Applies a float64 function to float32 scalars and vectors.
import { type FunctionBuilder, isVector, type LoopFunction, laneType, times, type Value } from '../loop/index.ts';

/** Calls `callee` once per lane. The first operand gives the result its precision. */
export function callPerLane(builder: FunctionBuilder, callee: LoopFunction, operands: readonly Value[]): Value {
  const call = (scalars: readonly Value[]): Value => {
    const widened = scalars.map((scalar) => (scalar.type === 'f32' ? scalar.to('f64') : scalar));
    return builder.evaluate(callee, widened).to(laneType(operands[0].type));
  };
  if (!operands.some((operand) => isVector(operand.type))) return call(operands);
  const results = times(builder.target.lanes, (lane) =>
    call(operands.map((operand) => (isVector(operand.type) ? operand.lane(lane) : operand))),
  );
  return results.reduce((vector, result, lane) => vector.withLane(lane, result), results[0].splat());
}

/** `quick`, but for the lanes where it `fails`. `slow` runs only if there are any. */
export function corrected(builder: FunctionBuilder, quick: Value, fails: Value, slow: () => Value): Value {
  const result = builder.variable(quick);
  builder.if(fails.anyLane(), () => result.set(fails.select(slow(), quick)));
  return result.get();
}
