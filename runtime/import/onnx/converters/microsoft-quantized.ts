// The ops of the domain com.microsoft that stand between QLinearConv and QLinearMatMul in quantised models.
// Each is a float op between conversions. Every quantised input is followed by its scale and its offset.
import { range, toValue, type Value, type ValueLike } from '../../../core/index.ts';
import { transpose } from '../../../graph/values.ts';
import type { Converter, Converters, NodeContext } from '../converter.ts';
import { POOLING } from './pooling.ts';
import { dequantizedBias, dequantizedInput, QUANTIZATION, withParameters } from './quantization.ts';
import { REDUCTIONS } from './reductions.ts';

function quantizedResult(node: NodeContext, result: ValueLike, scalePosition: number): ValueLike {
  return node.graph.createQuantizeLinear(withParameters(node, toValue(result), scalePosition, 1));
}

/** An op on `count` quantised inputs, after which come the result's scale and offset. */
function between(
  count: number,
  convert: (node: NodeContext, inputs: Value[]) => ValueLike,
  attributes: readonly string[] = [],
): Converter {
  return {
    attributes,
    convert(node) {
      const inputs = range(count).map((input) => dequantizedInput(node, 3 * input, 1));
      return quantizedResult(node, convert(node, inputs), 3 * count);
    },
  };
}

/** The quantised form of a standard op on one image. */
function onImage({ attributes = [], convert }: Converter): Converter {
  return {
    ...between(1, (node, inputs) => convert(node.withInputs(inputs)) as ValueLike, [...attributes, 'channels_last']),
    check(node) {
      if (node.flag('channels_last')) node.fail('channels_last is not supported');
    },
  };
}

function concat(node: NodeContext): ValueLike {
  const inputs = range((node.carried.length - 2) / 3).map((input) => dequantizedInput(node, 2 + 3 * input, 1));
  return quantizedResult(node, node.graph.createConcat({ inputs, dim: node.axisOf(node.input(2)) }), 0);
}

function gemm(node: NodeContext): ValueLike {
  const { graph, math } = node;
  const [input, weights] = ['transA', 'transB'].map((name, operand) => {
    const matrix = dequantizedInput(node, 3 * operand, node.flag(name) ? 0 : 1);
    return transpose(graph, matrix, node.flag(name) ? [1, 0] : [0, 1]);
  });
  const sum = math.add(graph.createFullyConnected({ input, weights }).result, dequantizedBias(node, 6));
  const result = node.float('alpha', 1) === 1 ? sum : math.mul(sum, node.float('alpha'));
  return node.optionalInput(7) ? quantizedResult(node, result, 7) : result;
}

export const MICROSOFT_QUANTIZED: Converters = {
  'com.microsoft.DequantizeLinear': QUANTIZATION.DequantizeLinear,
  'com.microsoft.QGemm': { attributes: ['alpha', 'transA', 'transB'], convert: gemm },
  'com.microsoft.QLinearAdd': between(2, ({ math }, [lhs, rhs]) => math.add(lhs, rhs)),
  'com.microsoft.QLinearAveragePool': onImage(POOLING.AveragePool),
  'com.microsoft.QLinearConcat': { attributes: ['axis'], convert: concat },
  'com.microsoft.QLinearGlobalAveragePool': onImage(REDUCTIONS.GlobalAveragePool),
  'com.microsoft.QLinearLeakyRelu': between(
    1,
    (node, [input]) => node.graph.createLeakyRelu({ input, alpha: node.float('alpha', 0.01) }),
    ['alpha'],
  ),
  'com.microsoft.QLinearMul': between(2, ({ math }, [lhs, rhs]) => math.mul(lhs, rhs)),
  'com.microsoft.QLinearSigmoid': between(1, ({ graph }, [input]) => graph.createSigmoid({ input })),
  'com.microsoft.QuantizeLinear': QUANTIZATION.QuantizeLinear,
};
