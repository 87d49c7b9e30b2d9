// The losses of classifiers.

import { range, type Value } from '../../../core/index.ts';
import { convertTo, reshape, widened } from '../../../graph/values.ts';
import { withNewAxis } from '../../shapes.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';

function reductionOf(node: Attributes): 'mean' | 'sum' | 'none' {
  return node.choice('reduction', ['mean', 'sum', 'none']);
}

function likelihoodLoss(node: NodeContext, logarithms: Value): Value {
  const { graph, math } = node;
  const given = convertTo(graph, node.input(1), 'int64');
  const ignored = node.has('ignore_index') ? math.equal(given, node.int('ignore_index')) : undefined;
  const counted = (value: Value): Value => (ignored ? math.replace(value, ignored, 0) : value);
  const labels = counted(given);
  const picked = graph.createGatherElements({
    data: logarithms,
    indices: withNewAxis(graph, labels, 1),
    dim: 1,
  });
  const classWeights = node.optionalInput(2);
  const weights = classWeights
    ? graph.createGather({ data: widened(graph, classWeights), indices: labels }).result
    : graph.createSplat({ ty: logarithms.type.withDims(labels.dims), value: 1 }).result;
  const losses = counted(math.mul(reshape(graph, graph.createNeg({ input: picked }).result, labels.dims), weights));
  const total = (value: Value): Value => reshape(graph, math.sum(value, range(value.dims.length)), []);
  const reduced = {
    none: () => losses,
    sum: () => total(losses),
    mean: () => math.div(total(losses), total(counted(weights))),
  }[reductionOf(node)]();
  return convertTo(graph, reduced, node.input(0).type.element);
}

const attributes = ['ignore_index', 'reduction'];

export const LOSSES: Converters = {
  NegativeLogLikelihoodLoss: {
    attributes,
    check: reductionOf,
    convert: (node) => likelihoodLoss(node, widened(node.graph, node.input(0))),
  },
  SoftmaxCrossEntropyLoss: {
    attributes,
    check: reductionOf,
    convert(node) {
      const { result } = node.graph.createLogSoftMax({ input: widened(node.graph, node.input(0)), axis: 1 });
      return [likelihoodLoss(node, result), convertTo(node.graph, result, node.input(0).type.element)];
    },
  },
};
