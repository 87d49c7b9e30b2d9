// RNN, GRU and LSTM. Each direction is a FullyConnected over all steps, and then a Recurrence.

import type { RecurrenceNode, RecurrentActivation, RecurrentUnit } from '../../../../generated/index.ts';
import { type Dim, dim, range, shapesEqual, type Value } from '../../../core/index.ts';
import { sliceAxis } from '../../../graph/arithmetic.ts';
import { convertTo, reshape, transpose, widened } from '../../../graph/values.ts';
import { withLength } from '../../padding.ts';
import { stack, withoutAxes } from '../../shapes.ts';
import type { Attributes } from '../attributes.ts';
import type { Converter, Converters, NodeContext } from '../converter.ts';

interface Layer {
  readonly gates: number;
  readonly activations: readonly RecurrentActivation[];
  readonly attributes: readonly string[];
  unit(node: Attributes): RecurrentUnit;
}

interface Activations {
  readonly activations: RecurrentActivation[];
  readonly alphas: number[];
  readonly betas: number[];
}

/** The defaults of the parameters that each activation takes. */
const PARAMETERS: Readonly<Record<RecurrentActivation, readonly number[]>> = {
  sigmoid: [],
  tanh: [],
  relu: [],
  affine: [1, 0],
  leakyRelu: [0.01],
  thresholdedRelu: [1],
  scaledTanh: [1, 1],
  hardSigmoid: [0.2, 0.5],
  elu: [1],
  softsign: [],
  softplus: [],
};

/** For each direction, whether it goes backwards. */
function directionsOf(node: Attributes): readonly boolean[] {
  return node.mapped('direction', { forward: [false], reverse: [true], bidirectional: [false, true] });
}

function activationsOf(node: Attributes, layer: Layer): Activations[] {
  const directions = directionsOf(node);
  const names = node.strings(
    'activations',
    directions.flatMap(() => layer.activations),
  );
  const each = layer.activations.length;
  // The specification's own default for an RNN names two, whatever the direction.
  if (names.length !== directions.length * each && names.length !== 2 * each)
    node.fail(`it needs ${directions.length * each} activations, but has ${names.length}`);
  const [alphas, betas] = ['activation_alpha', 'activation_beta'].map((name) => [...node.floats(name, [])]);
  return directions.map((_, direction) => {
    const activations = names.slice(direction * each, (direction + 1) * each).map((name) => {
      const found = Object.keys(PARAMETERS).find((known) => known.toLowerCase() === name.toLowerCase());
      return (found as RecurrentActivation | undefined) ?? node.fail(`the activation "${name}" is not supported`);
    });
    const consume = (given: number[], which: number): number[] =>
      activations.map((name) => (which < PARAMETERS[name].length ? (given.shift() ?? PARAMETERS[name][which]) : 0));
    return { activations, alphas: consume(alphas, 0), betas: consume(betas, 1) };
  });
}

/** The float inputs, with the steps and the directions before the batch, in a kind that Recurrence takes. */
function floatInputs(node: NodeContext, layer: Layer, count: number): (Value | undefined)[] {
  const { graph } = node;
  const inputs = [0, 1, 2, 3, 5, 6, 7].map((position) => {
    const given = node.optionalInput(position);
    const input = given && widened(graph, given);
    return input && node.flag('layout') && [0, 5, 6].includes(position) ? transpose(graph, input, [1, 0, 2]) : input;
  });
  const [steps, batch, features] = inputs[0]?.dims ?? [];
  const units = node.has('hidden_size') ? node.int('hidden_size') : (node.input(2).dims.at(-1) ?? 0);
  const width = dim.mul(units, layer.gates);
  const shapes = {
    X: [steps ?? 0, batch ?? 0, features ?? 0],
    W: [count, width, features],
    R: [count, width, units],
    B: [count, dim.mul(width, 2)],
    initial_h: [count, batch, units],
    initial_c: [count, batch, units],
    P: [count, dim.mul(units, 3)],
  };
  for (const [position, [name, shape]] of Object.entries(shapes).entries()) {
    const input = inputs[position] ?? (position < 3 ? node.input(position) : undefined);
    if (input) node.require(shapesEqual(input.dims, shape), `${name} is ${input.type}, but must be [${shape}]`);
  }
  return inputs;
}

function oneDirection(
  node: NodeContext,
  layer: Layer,
  inputs: readonly (Value | undefined)[],
  direction: number,
): RecurrenceNode {
  const { graph } = node;
  const input = inputs[0] as Value;
  const [inputWeights, weights, biases, hidden, cell, peepholes] = inputs
    .slice(1)
    .map((all) => all && withoutAxes(graph, sliceAxis(graph, all, 0, direction, 1), [0]));
  const [width, units] = (weights as Value).dims;
  const unit = layer.unit(node);
  const part = (values: Value, first: Dim, size: Dim): Value => sliceAxis(graph, values, 0, first, size);
  // The input's and the state's biases are added up, but for one that the reset gate multiplies.
  const merged = unit === 'gruLinear' ? dim.sub(width, units) : width;
  const mergedBias = (both: Value): Value =>
    node.math.add(part(both, 0, width), withLength(graph, part(both, width, merged), 0, width));
  const state = (given: Value | undefined): Value =>
    given ?? graph.createSplat({ ty: input.type.withDims([input.dims[1], units]), value: 0 }).result;
  return graph.createRecurrence({
    projected: graph.createFullyConnected({
      input,
      weights: transpose(graph, inputWeights as Value, [1, 0]),
      bias: biases && mergedBias(biases),
    }),
    weights: reshape(graph, weights as Value, [layer.gates, units, units]),
    hidden: state(hidden),
    cell: unit === 'lstm' ? state(cell) : undefined,
    lengths: node.optionalInput(4),
    peepholes,
    resetBias: biases && unit === 'gruLinear' ? part(biases, dim.add(width, merged), units) : undefined,
    unit,
    reverse: directionsOf(node)[direction],
    ...activationsOf(node, layer)[direction],
    clip: node.float('clip', Infinity),
    coupled: node.flag('input_forget'),
  });
}

function recurrent(layer: Layer): Converter {
  return {
    attributes: [
      ...['activations', 'activation_alpha', 'activation_beta', 'clip', 'direction', 'hidden_size', 'layout'],
      // Before opset 7, this says only whether the first output is asked for.
      'output_sequence',
      ...layer.attributes,
    ],
    check: (node) => activationsOf(node, layer),
    convert(node) {
      const { graph } = node;
      const count = directionsOf(node).length;
      const inputs = floatInputs(node, layer, count);
      const runs = range(count).map((direction) => oneDirection(node, layer, inputs, direction));
      const joined = (result: 'outputs' | 'lastHidden' | 'lastCell', axis: number, batchFirst: number[]): Value => {
        const parts = runs.map((run) => run[result]);
        const whole = stack(graph, parts, axis);
        const laidOut = node.flag('layout') ? transpose(graph, whole, batchFirst) : whole;
        return convertTo(graph, laidOut, node.input(0).type.element);
      };
      return [joined('outputs', 1, [2, 0, 1, 3]), joined('lastHidden', 0, [1, 0, 2]), joined('lastCell', 0, [1, 0, 2])];
    },
  };
}

export const RECURRENT: Converters = {
  GRU: recurrent({
    gates: 3,
    activations: ['sigmoid', 'tanh'],
    attributes: ['linear_before_reset'],
    unit: (node) => (node.flag('linear_before_reset') ? 'gruLinear' : 'gru'),
  }),
  LSTM: recurrent({
    gates: 4,
    activations: ['sigmoid', 'tanh', 'tanh'],
    attributes: ['input_forget'],
    unit: () => 'lstm',
  }),
  RNN: recurrent({ gates: 1, activations: ['tanh'], attributes: [], unit: () => 'rnn' }),
};
