// From the tile's sums to a layer's result: offsets are taken off, and the exact sum is scaled and rounded.

import { isQuantized, offsetOf, ROUNDING_SHIFT, storedRange, type TensorBuffer } from '../../../../core/index.ts';
import type { Argument, StepBuilder } from '../../host/step.ts';
import type { Value } from '../../loop/index.ts';
import type { StepContext } from '../compiled-kernel.ts';
import type { Columns, Finish } from '../dense/result-writer.ts';
import { fixedInputOffset, greatestSum, type IntegerLayer, inputOffset, isSingle, memoryKindIn } from './layer.ts';
import type { IntegerWeights } from './weights.ts';

export const unchanged: Finish = () => () => (sums) => sums;

/** One finish after another. */
export function chain(first: Finish, second: Finish): Finish {
  return (builder) => {
    const stages = [first(builder), second(builder)];
    return (columns) => {
      const [before, after] = stages.map((stage) => stage(columns));
      return (sums, row) => after(before(sums, row), row);
    };
  };
}

/** Takes `zero * Σ w` off the sums. `shift` is what staging added to the inputs. */
export function removeInputOffset(
  context: StepContext,
  layer: IntegerLayer,
  weights: IntegerWeights,
  shift: number,
): Finish {
  const fixed = fixedInputOffset(context, layer);
  if (fixed === -shift) return unchanged;
  return (builder) => {
    const totals = builder.pointer(weights.totals(fixed === undefined ? 1 : fixed + shift), 'i32');
    return (columns) => {
      const loaded = columns.load(totals);
      const timesOffset = (row?: Value): Value[] => {
        const zero = inputOffset(builder, context, layer, row).add(shift);
        return loaded.map((total) => total.mul(zero));
      };
      const isShared = layer.inputOffsets && isSingle(layer.inputOffsets);
      const shared = fixed !== undefined ? loaded : isShared ? timesOffset() : undefined;
      return (sums, row) => (shared ?? timesOffset(row)).map((excess, vector) => sums[vector].sub(excess));
    };
  };
}

/** Takes `residue * Σ x` off the sums. `inputSums` is [rows, groups]. */
export function removeResidues(weights: IntegerWeights, inputSums: Argument, groups: number): Finish {
  return (builder) => {
    const residues = builder.pointer(weights.packedResidues() as Argument, 'i32');
    const start = builder.pointer(inputSums, 'i32');
    return (columns) => {
      const loaded = columns.load(residues);
      const group = groups === 1 ? 0 : columns.first.divUnsigned(weights.panels.columns as number);
      return (sums, row) => {
        const inputSum = builder.load(start.at(row.mul(groups).add(group)));
        return sums.map((sum, vector) => sum.sub(loaded[vector].mul(inputSum)));
      };
    };
  };
}

/** Loads floats that have one value for each column, or one for all. */
function columnFloats(
  builder: StepBuilder,
  context: StepContext,
  buffer: TensorBuffer,
): (columns: Columns) => (vector: number) => Value {
  const start = builder.pointer(context.address(buffer), 'f32');
  return (columns) => {
    const loaded = isSingle(buffer) ? [builder.load(start)] : columns.load(start);
    return (vector) => loaded[vector] ?? loaded[0];
  };
}

/** The greatest magnitude in a constant, or infinity for what is only known at run time. */
function greatestIn(context: StepContext, buffer: TensorBuffer | undefined, absent: number): number {
  const data = buffer ? (context.constant(buffer)?.data as Float32Array | undefined) : [absent];
  return data ? [...data].reduce((greatest, value) => Math.max(greatest, Math.abs(value)), 0) : Infinity;
}

/** Whether no number of steps is so far below zero that adding the rounding shift leaves it negative. */
function staysAboveShift(context: StepContext, layer: IntegerLayer): boolean {
  const steps = greatestSum(context, layer) * greatestIn(context, layer.scales, 1) + greatestIn(context, layer.bias, 0);
  return steps < ROUNDING_SHIFT.value / 2;
}

/** Rounds numbers of steps to stored values. The offset and the bounds are arguments, so that layers share code. */
function rounder(
  builder: StepBuilder,
  context: StepContext,
  layer: IntegerLayer,
): (steps: Value, columns: Columns) => Value {
  const { element } = layer.dest.type;
  const [offset, whole] = [offsetOf(element), storedRange(element)];
  const bounds = layer.bounds ?? whole;
  const [low, high] = bounds.map((end) => builder.argument(end - offset).to('f32'));
  const excess = builder.argument(ROUNDING_SHIFT.bits - offset).to('i32');
  const [reachesBottom, reachesTop] = [
    bounds[0] === whole[0] && staysAboveShift(context, layer),
    bounds[1] === whole[1],
  ];
  const mayBeNaN = ![layer.scales, layer.bias].every((buffer) => Number.isFinite(greatestIn(context, buffer, 0)));
  return (steps, { saturatesTo }) => {
    // The bits of a positive float grow with it, so a store that saturates can do the clamping.
    const saturates = saturatesTo === memoryKindIn(layer.dest);
    const raised = saturates && reachesBottom ? steps : steps.atLeast(low);
    const bounded = saturates && reachesTop ? raised : raised.atMost(high);
    // NaN is stored as the offset, where such a store would take its bits for a large number.
    const number = mayBeNaN ? bounded.eq(bounded).select(bounded, 0) : bounded;
    return number.add(ROUNDING_SHIFT.value).bitcast('i32').sub(excess);
  };
}

/** From exact sums, as integers or as floats, to what the layer stores. */
export function requantize(context: StepContext, layer: IntegerLayer): Finish {
  const { dest } = layer;
  if (dest.type.kind === 'int32') return () => () => (sums) => sums.map((sum) => sum.to('i32'));
  return (builder) => {
    const [scalesOf, biasOf] = [layer.scales, layer.bias].map(
      (buffer) => buffer && columnFloats(builder, context, buffer),
    );
    const round = isQuantized(dest.type.element) ? rounder(builder, context, layer) : undefined;
    return (columns) => {
      const [scale, bias] = [scalesOf?.(columns), biasOf?.(columns)];
      return (sums) =>
        sums.map((sum, vector) => {
          // Not a fused multiply-add, so that every backend gives the same bytes.
          const scaled = scale ? sum.to('f32').mul(scale(vector)) : sum.to('f32');
          const value = bias ? scaled.add(bias(vector)) : scaled;
          return round?.(value, columns) ?? value;
        });
    };
  };
}
