// Reads the input of a softmax as a scaled and masked matrix product.
import { AddNode, BatchMatMulNode, DivNode, MulNode, ReshapeNode, SelectNode } from '../../../generated/index.ts';
import { constantLike, type Shape, sameShape, type Value } from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';
import { reshape, scalarOf, soleProducerOf, withRank } from '../values.ts';

export interface Scaled {
  readonly value: Value;
  readonly scale: number;
}

/** `(keep ? product * scale : 0) + mask`, where `keep` and `mask` broadcast. */
export interface Scores {
  readonly product: BatchMatMulNode;
  readonly scale: number;
  readonly keep?: Value;
  readonly mask?: Value;
}

/** Factors further from 1 are left where they are, since moving them could change what overflows. */
function isModerate(factor: number): boolean {
  return Math.abs(factor) >= 2 ** -16 && Math.abs(factor) <= 2 ** 16;
}

/** Steps back through a multiplication or division by a constant, if there is one. */
export function unscaled(scaled: Value): Scaled {
  const node = soleProducerOf(scaled, MulNode) ?? soleProducerOf(scaled, DivNode);
  if (node === undefined) return { value: scaled, scale: 1 };
  const [value, factor] =
    node instanceof MulNode && scalarOf(node.rhs) === undefined ? [node.rhs, node.lhs] : [node.lhs, node.rhs];
  const constant = scalarOf(factor) ?? 0;
  if (!isModerate(constant) || !sameShape(value.dims, scaled.dims)) return { value: scaled, scale: 1 };
  return { value, scale: node instanceof MulNode ? constant : 1 / constant };
}

/** A mask for scores whose leading axes are `from`, as one for the same scores under the leading axes `to`. */
function regrouped(graph: GraphFunction, mask: Value | undefined, from: Shape, to: Shape): Value | undefined {
  if (mask === undefined || sameShape(from, to)) return mask;
  const input = withRank(graph, mask, from.length + 2);
  const matrix = input.dims.slice(-2);
  return reshape(graph, graph.createBroadcast({ input, targetDim: [...from, ...matrix] }).result, [...to, ...matrix]);
}

/** Exporters put only a few ops between the product and the softmax. */
const LONGEST_CHAIN = 6;

export function scoresOf(graph: GraphFunction, value: Value, steps = 0): Scores | undefined {
  const node = value.users.size === 1 && steps < LONGEST_CHAIN ? value.producer : undefined;
  const behind = (input: Value): Scores | undefined =>
    sameShape(input.dims, value.dims) ? scoresOf(graph, input, steps + 1) : undefined;
  if (node instanceof BatchMatMulNode) return { product: node, scale: 1 };

  if (node instanceof AddNode) {
    const left = behind(node.lhs);
    const [scores, added] = left ? [left, node.rhs] : [behind(node.rhs), node.lhs];
    return (
      scores && { ...scores, mask: scores.mask ? graph.createAdd({ lhs: scores.mask, rhs: added }).result : added }
    );
  }
  if (node instanceof SelectNode) {
    const left = behind(node.lhs);
    const [scores, fill] = left ? [left, node.rhs] : [behind(node.rhs), node.lhs];
    if (scores === undefined) return undefined;
    const cond = left ? node.cond : graph.createNot({ input: node.cond }).result;
    const mask = graph.createSelect({ cond, lhs: scores.mask ?? constantLike(fill, 0), rhs: fill }).result;
    return { ...scores, mask, keep: scores.keep ? graph.createAnd({ lhs: scores.keep, rhs: cond }).result : cond };
  }
  if (node instanceof ReshapeNode && sameShape(node.input.dims.slice(-2), value.dims.slice(-2))) {
    const scores = scoresOf(graph, node.input, steps + 1);
    const [keep, mask] = [scores?.keep, scores?.mask].map((part) =>
      regrouped(graph, part, node.input.dims.slice(0, -2), value.dims.slice(0, -2)),
    );
    return scores && { ...scores, keep, mask };
  }
  const { value: before, scale } = unscaled(value);
  const scores = node && before !== value ? behind(before) : undefined;
  return scores && scores.mask === undefined ? { ...scores, scale: scores.scale * scale } : undefined;
}
