// Gradients for callers who build their own training step.
import { type OpPack, toValue, type Value, type ValueLike } from '../../core/index.ts';
import { backpropagate } from '../../graph/autodiff/differentiate.ts';
import type { GraphFunction } from '../../graph/function.ts';
import { zerosLike } from '../../graph/values.ts';
import { mergePacks } from '../options.ts';

export interface DifferentiateOptions {
  /** If it has several elements, their sum is differentiated. */
  readonly loss: ValueLike;
  /** Any float values of the function. What lies only on the way to others is left alone. */
  readonly weights: readonly ValueLike[];
  /** Your own ops, from `opsmith gen`. */
  readonly packs?: readonly OpPack[];
}

/** Adds the backward pass to `fn`, and gives the gradient of the loss with respect to each weight. */
export function differentiate(fn: GraphFunction, { loss, weights, packs }: DifferentiateOptions): Value[] {
  const values = weights.map(toValue);
  return backpropagate(fn, toValue(loss), values, mergePacks(packs)).map(
    (gradient, position) => gradient ?? zerosLike(fn, values[position]),
  );
}
