// Normalisations as plain arithmetic, which folds into the layer before it or fuses with its neighbours.
import type { BatchNormalizationNode, GraphBuilder, InstanceNormalizationNode } from '../../../generated/index.ts';
import { omit, range, type Value } from '../../core/index.ts';
import { arithmetic } from '../arithmetic.ts';
import { alongAxis, convertTo } from '../values.ts';

export function lowerBatchNormalization(node: BatchNormalizationNode, graph: GraphBuilder): Value[] | undefined {
  const { input, scale, bias, mean, channelIdx, epsilon } = node;
  if (input.type.kind !== 'float32') return undefined;
  const { add, sub, mul, div, sqrt } = arithmetic(graph);
  const factor = div(scale, sqrt(add(node.var, epsilon)));
  const shift = sub(bias, mul(mean, factor));
  const perChannel = (values: Value): Value =>
    alongAxis(graph, convertTo(graph, values, 'float32'), channelIdx, input.dims.length);
  return [add(mul(input, perChannel(factor)), perChannel(shift))];
}

export function lowerInstanceNormalization(node: InstanceNormalizationNode, graph: GraphBuilder): Value[] {
  const rank = node.input.dims.length;
  // Squares overflow the 16-bit floats.
  const wide = node.input.type.kind === 'float64' ? 'float64' : 'float32';
  const axes = omit(range(rank), [0, node.channelIdx]);
  const { add, sub, mul, div, sqrt, mean } = arithmetic(graph);
  const perChannel = (values: Value): Value => alongAxis(graph, convertTo(graph, values, wide), node.channelIdx, rank);

  const input = convertTo(graph, node.input, wide);
  const centred = sub(input, mean(input, axes));
  const deviation = sqrt(add(mean(mul(centred, centred), axes), node.epsilon));
  const shifted = add(mul(centred, div(perChannel(node.scale), deviation)), perChannel(node.bias));
  return [convertTo(graph, shifted, node.result.type.element)];
}
