// Reverse-mode differentiation of a graph.
import { NotDifferentiable } from '../../core/formula/gradient/derivative.ts';
import { isFloat, isQuantized, type Node, type OpPack, OpsmithError, type Value } from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';
import { lowerNode } from '../passes/lower.ts';
import { replacementValues } from '../rewrite.ts';
import { addGradients, formulaGradients, type Gradients } from './formula-gradients.ts';
import { addGradientNode, gradientClassOf } from './gradient-nodes.ts';

/** Whether a value can change smoothly. Integers and truth values end a path, and pass back nothing. */
function isReal({ type }: Value): boolean {
  return isFloat(type.element) || isQuantized(type.element);
}

class Backpropagation {
  readonly #graph: GraphFunction;
  readonly #pack: OpPack;
  /** The values that depend on a weight. */
  readonly #active: Set<Value>;

  constructor(graph: GraphFunction, pack: OpPack, weights: readonly Value[]) {
    this.#graph = graph;
    this.#pack = pack;
    this.#active = new Set(weights);
  }

  /** Passes `seeds` back through `nodes`, which are in order. Gives the gradients that reach the values they read. */
  run(
    nodes: readonly Node[],
    seeds: readonly (readonly [Value, Value | undefined])[],
    explain: (node: Node, cause: NotDifferentiable) => Error,
  ): Map<Value, Value | undefined> {
    const isActive = (value: Value): boolean => this.#active.has(value);
    const involved = nodes.filter((node) => {
      if (!node.inputValues.some(isActive)) return false;
      for (const result of node.resultValues.filter(isReal)) this.#active.add(result);
      return true;
    });
    const gradients = new Map<Value, Value | undefined>();
    const accumulate = (value: Value, gradient: Value | undefined): void => {
      if (isActive(value)) gradients.set(value, addGradients(this.#graph, gradients.get(value), gradient));
    };
    for (const [value, gradient] of seeds) accumulate(value, gradient);
    for (const node of involved.toReversed()) {
      const resultGradients = node.resultValues.map((result) => gradients.get(result));
      if (resultGradients.every((gradient) => gradient === undefined)) continue;
      try {
        const inputGradients = this.#through(node, resultGradients);
        for (const [position, input] of node.inputValues.entries()) accumulate(input, inputGradients[position]);
      } catch (cause) {
        throw cause instanceof NotDifferentiable ? explain(node, cause) : cause;
      }
    }
    return gradients;
  }

  #through(node: Node, resultGradients: Gradients): Gradients {
    if ([...node.inputValues, ...node.resultValues].some(({ type }) => isQuantized(type.element)))
      throw new NotDifferentiable('it works on quantised values');
    const gradientClass = gradientClassOf(node, this.#pack);
    if (gradientClass) return addGradientNode(this.#graph, node, gradientClass, resultGradients);
    return this.#throughLowering(node, resultGradients) ?? this.#throughFormula(node, resultGradients);
  }

  /** The lowered nodes repeat the forward pass, until the optimiser merges the two. */
  #throughLowering(node: Node, resultGradients: Gradients): Gradients | undefined {
    const parts: Node[] = [];
    const lowered = this.#graph.observing(
      (part) => parts.push(part),
      () => lowerNode(node, this.#graph, this.#pack),
    );
    if (lowered === undefined) return undefined;
    const results = replacementValues(lowered);
    const gradients = this.run(
      parts,
      results.map((result, position) => [result, resultGradients[position]]),
      (part, cause) => new NotDifferentiable(`it is lowered to ${part.kind}, which has none`, { cause }),
    );
    // A value that is several inputs has one total.
    return node.inputValues.map((input) => {
      const gradient = gradients.get(input);
      gradients.delete(input);
      return gradient;
    });
  }

  #throughFormula(node: Node, resultGradients: Gradients): Gradients {
    if (node.assignments() === undefined) throw new NotDifferentiable('it has no formula, lowering or Grad node');
    const pass = { node, name: `${node.name}_grad`, results: node.resultValues, resultGradients };
    return formulaGradients(this.#graph, pass, (input) => this.#active.has(input));
  }
}

function noGradient({ place, kind }: Node, cause: NotDifferentiable): OpsmithError {
  return new OpsmithError(
    `${place} has no gradient: ${cause.message}. Freeze the weights before it, or define ${kind}Grad.`,
    { cause },
  );
}

/** Adds to `graph` the gradient of the sum of `loss` with respect to each of `weights`: undefined if it has no effect. */
export function backpropagate(graph: GraphFunction, loss: Value, weights: readonly Value[], pack: OpPack): Gradients {
  const wrong = [loss, ...weights].find(({ type }) => !isFloat(type.element));
  if (wrong) throw new OpsmithError(`"${wrong.name}" is ${wrong.type}, but only floats have gradients.`);
  if (loss.producer && !graph.nodes.has(loss.producer))
    throw new OpsmithError(`The loss comes from ${loss.producer.place}, which is not in this function.`);
  const forward = graph.orderedNodes(loss.producer ? [loss.producer] : []);
  const ones = graph.createSplat({ ty: loss.type, value: 1 }).result;
  const gradients = new Backpropagation(graph, pack, weights).run(forward, [[loss, ones]], noGradient);
  return weights.map((weight) => gradients.get(weight));
}
