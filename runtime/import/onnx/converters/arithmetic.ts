// Ops on two or more tensors that broadcast. From opset 7 on, most are renamings that defs/ maps.
import type { GraphBuilder } from '../../../../generated/index.ts';
import {
  broadcastsTo,
  type ElementType,
  isFloat,
  isHalfKind,
  repeat,
  shapesEqual,
  type Value,
} from '../../../core/index.ts';
import { alongAxis, convertTo, reshape, widened } from '../../../graph/values.ts';
import type { Attributes } from '../attributes.ts';
import type { Converter, Converters, NodeContext } from '../converter.ts';

type Pair = { readonly lhs: Value; readonly rhs: Value };
type Combine = (graph: GraphBuilder, operands: Pair) => { readonly result: Value };

/** Before opset 7, only the second input broadcasts: if asked to, and with its axes from `axis` on. */
function operandsOf(node: NodeContext): Pair {
  const [lhs, given] = [node.input(0), node.input(1)];
  if (node.opset >= 7) return { lhs, rhs: given };
  const after = node.has('axis') ? lhs.dims.length - node.axisOf(lhs) - given.dims.length : 0;
  const rhs = reshape(node.graph, given, given.type.size === 1 ? [] : [...given.dims, ...repeat(1, after)]);
  const fits = node.flag('broadcast')
    ? after >= 0 && broadcastsTo(rhs.dims, lhs.dims)
    : shapesEqual(given.dims, lhs.dims);
  node.require(fits, `${given.type} does not fit ${lhs.type}`);
  return { lhs, rhs };
}

function binary(combine: Combine): Converter {
  return { attributes: ['axis', 'broadcast'], convert: (node) => combine(node.graph, operandsOf(node)).result };
}

function variadic(combine: Combine): Converter {
  return {
    convert: (node) =>
      node.inputs.slice(1).reduce((lhs, rhs) => combine(node.graph, { lhs, rhs }).result, node.input(0)),
  };
}

function powerElement(base: Value, exponent: Value): ElementType {
  if (isHalfKind(base.type.kind)) return 'float32';
  return isFloat(exponent.type.element) && !isFloat(base.type.element) ? 'float64' : base.type.element;
}

/** The exponent may be of another type. The result has the base's. */
const pow: Combine = (graph, { lhs, rhs }) => {
  const working = powerElement(lhs, rhs);
  const power = graph.createPow({ lhs: convertTo(graph, lhs, working), rhs: convertTo(graph, rhs, working) });
  return { result: convertTo(graph, power.result, lhs.type.element) };
};

function mean(node: NodeContext): Value {
  const { graph, math } = node;
  const sum = node.inputs
    .slice(1)
    .reduce((lhs, rhs) => math.add(lhs, widened(graph, rhs)), widened(graph, node.input(0)));
  return convertTo(graph, math.div(sum, node.inputs.length), node.input(0).type.element);
}

/** Before opset 7, a vector of slopes has one for each channel. */
function legacyPRelu(node: NodeContext): Value {
  const [input, given] = [node.input(0), node.input(1)];
  const rank = input.dims.length;
  const slope = given.dims.length === 1 && rank > 1 ? alongAxis(node.graph, given, 1, rank) : given;
  return node.graph.createPRelu({ input, slope }).result;
}

function shiftsLeft(node: Attributes): boolean {
  return node.mapped('direction', { LEFT: true, RIGHT: false });
}

export const ARITHMETIC: Converters = {
  Add: binary((graph, operands) => graph.createAdd(operands)),
  And: binary((graph, operands) => graph.createAnd(operands)),
  BitShift: {
    attributes: ['direction'],
    check: (node) => [node.string('direction'), shiftsLeft(node)],
    convert: (node) =>
      shiftsLeft(node)
        ? node.graph.createLogicalLeftShift(operandsOf(node))
        : node.graph.createLogicalRightShift(operandsOf(node)),
  },
  Div: binary((graph, operands) => graph.createDiv(operands)),
  Equal: binary((graph, operands) => graph.createCmpEQ(operands)),
  Greater: binary((graph, { lhs, rhs }) => graph.createCmpLT({ lhs: rhs, rhs: lhs })),
  Less: binary((graph, operands) => graph.createCmpLT(operands)),
  Max: variadic((graph, operands) => graph.createMax(operands)),
  Mean: { convert: mean },
  Min: variadic((graph, operands) => graph.createMin(operands)),
  Mul: binary((graph, operands) => graph.createMul(operands)),
  Or: binary((graph, operands) => graph.createOr(operands)),
  Pow: binary(pow),
  PRelu: { convert: legacyPRelu },
  Sub: binary((graph, operands) => graph.createSub(operands)),
  Sum: variadic((graph, operands) => graph.createAdd(operands)),
  Xor: binary((graph, operands) => graph.createXor(operands)),
};
