// Operators that work element by element. Those that only have another name are mapped in defs/.
import { repeat, storageOf, type Value } from '../../../core/index.ts';
import { reinterpret } from '../../../graph/quantization/stored-values.ts';
import { convertTo, reshape } from '../../../graph/values.ts';
import type { Converter, Converters, OperatorContext } from '../converter.ts';

function activated(operator: 'add' | 'sub' | 'mul' | 'div'): Converter {
  return (op) => op.activate(op.math[operator](op.input(0), op.input(1)), 0);
}

function squared(op: OperatorContext, value: Value): Value {
  return op.math.mul(value, value);
}

export const ELEMENTWISE: Converters = {
  ADD: activated('add'),
  SUB: activated('sub'),
  MUL: activated('mul'),
  DIV: activated('div'),
  SQUARE: (op) => squared(op, op.input(0)),
  SQUARED_DIFFERENCE: (op) => squared(op, op.math.sub(op.input(0), op.input(1))),
  ADD_N: (op) => op.inputPositions.slice(1).reduce((sum, next) => op.math.add(sum, op.input(next)), op.input(0)),
  LEAKY_RELU: (op) => op.graph.createLeakyRelu({ input: op.input(0), alpha: op.options.float(0) }),
  GELU: (op) => op.graph.createGelu({ input: op.input(0), approximate: op.options.flag(0) ? 'tanh' : 'none' }),
  SELECT(op) {
    const [cond, lhs, rhs] = [0, 1, 2].map((position) => op.input(position));
    // A vector of conditions picks whole rows.
    const spare = repeat(1, lhs.dims.length - cond.dims.length);
    return op.graph.createSelect({ cond: reshape(op.graph, cond, [...cond.dims, ...spare]), lhs, rhs });
  },
  CAST(op) {
    const input = op.stored(0);
    return convertTo(
      op.graph,
      reinterpret(op.graph, input, storageOf(input.type.element)),
      storageOf(op.resultElement),
    );
  },
  // For these, the declared type of the result says it all.
  QUANTIZE: (op) => op.stored(0),
  DEQUANTIZE: (op) => op.input(0),
  DENSIFY: (op) => op.stored(0),
};
