// One training step as one function: the forward pass, the backward pass and the update.
import type { BatchNormalizationNode } from '../../../generated/index.ts';
import {
  type Node,
  type OpPack,
  OpsmithError,
  Placeholder,
  Tensor,
  TensorType,
  type Value,
  type ValueLike,
} from '../../core/index.ts';
import { backpropagate } from '../../graph/autodiff/differentiate.ts';
import { gradientClassOf } from '../../graph/autodiff/gradient-nodes.ts';
import { GraphFunction } from '../../graph/function.ts';
import { TIDY } from '../../graph/optimize.ts';
import { lowerNode } from '../../graph/passes/lower.ts';
import { SINK_TRANSPOSES } from '../../graph/passes/sink-transposes.ts';
import { applyRewrites, type Rewrite } from '../../graph/rewrite.ts';
import { type NamedType, namedType } from '../signature.ts';
import { normalizeByBatch } from './batch-statistics.ts';
import type { Network } from './network.ts';
import type { Optimizer } from './optimizers.ts';

export interface StepGraph {
  /** Takes `inputs`, the learning rate, the step's number and the state. Gives the loss, `outputs` and the next state. */
  readonly graph: GraphFunction;
  readonly inputs: readonly NamedType[];
  readonly outputs: readonly NamedType[];
  /** What the state starts as, by name, in order. */
  readonly state: ReadonlyMap<string, Tensor>;
}

/** An op that is only its lowering, but has a Grad node, would lose that by being lowered. */
const lowerUnlessGradientDiffers: Rewrite = (node, graph, pack) =>
  node.toInstruction === undefined && gradientClassOf(node, pack) ? undefined : lowerNode(node, graph, pack);

class StepBuilder {
  readonly graph = new GraphFunction('train');
  /** The placeholders of the state whose next value has been saved, in that order. */
  readonly saved: Placeholder[] = [];
  /** What each placeholder of the state starts as. */
  readonly initial = new Map<Placeholder, Tensor>();

  state(name: string, tensor: Tensor): Placeholder {
    const placeholder = new Placeholder(name, tensor.type);
    this.initial.set(placeholder, tensor);
    return placeholder;
  }

  save(current: Placeholder, next: ValueLike): void {
    const { type } = this.graph.createOutput(`next ${current.name}`, next);
    if (!type.equals(current.type))
      throw new OpsmithError(`The optimiser turns "${current.name}", ${current.type}, into ${type}.`);
    this.saved.push(current);
  }

  /** Copies the network, and saves its results. Gives the inputs that they need. */
  forward(network: Network): Placeholder[] {
    const { graph } = this;
    const statistics: [Value, Value][] = [];
    const add = (node: Node, original: Node): readonly Value[] => {
      if (!network.normalizations.has(original)) return graph.add(node).resultValues;
      const normalization = node as BatchNormalizationNode;
      const next = normalizeByBatch(graph, normalization);
      statistics.push([normalization.mean, next.mean], [normalization.var, next.var]);
      return [next.result];
    };
    const roots = [network.loss, ...network.outputs.values()];
    const { values, inputs } = network.copyInto(graph, roots, {
      learnt: (name, tensor) => this.state(name, tensor),
      add,
    });
    // The loss comes first, so that a bad index stops the step before anything has been updated.
    for (const [position, value] of values.entries()) graph.createOutput(`result ${position}`, value);
    for (const [current, next] of statistics) this.save(current, next);
    return inputs;
  }
}

export function buildStepGraph(network: Network, optimizer: Optimizer, pack: OpPack): StepGraph {
  const builder = new StepBuilder();
  const { graph } = builder;
  const inputs = builder.forward(network);
  // The backward pass mirrors the forward one, so that is brought to channels-last order first.
  applyRewrites(graph, [lowerUnlessGradientDiffers], pack);
  applyRewrites(graph, [...TIDY, ...SINK_TRANSPOSES], pack);

  const statistics = new Set(builder.saved);
  const weights = [...builder.initial.keys()].filter((placeholder) => !statistics.has(placeholder));
  const gradients = backpropagate(graph, graph.outputValue('result 0'), weights, pack);
  if (gradients.every((gradient) => gradient === undefined))
    throw new OpsmithError(
      'The loss depends on no weight. Weights are float32 constants with at least one axis that are not frozen.',
    );

  const learningRate = new Placeholder('learning rate', new TensorType('float32', []));
  const step = new Placeholder('step', new TensorType('float64', []));
  for (const [position, weight] of weights.entries()) {
    const state = (name: string, update: (previous: Value) => ValueLike): ValueLike => {
      const current = builder.state(`${weight.name}:${name}`, Tensor.zeros('float32', weight.dims as number[]));
      const next = update(current);
      builder.save(current, next);
      return next;
    };
    const gradient = gradients[position];
    builder.save(weight, gradient ? optimizer.update({ graph, weight, gradient, learningRate, step, state }) : weight);
  }
  graph.declareInputs([...inputs, learningRate, step, ...builder.saved]);
  return {
    graph,
    inputs: inputs.map(namedType),
    outputs: [...network.outputs].map(([name, { type }]) => ({ name, type })),
    state: new Map(builder.saved.map((current) => [current.name, builder.initial.get(current) as Tensor])),
  };
}
