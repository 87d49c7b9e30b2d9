// Quantises an optimised float graph. It only puts conversions around the layers: the usual passes then make
// integer layers of them, as they do for a model that comes quantised.
import { AddNode, ConvolutionNode } from '../../../generated/index.ts';
import type { Node, Value } from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';
import { matchProfile, type ProfiledLayer } from './fingerprints.ts';
import { keptInFloat } from './layers.ts';
import { activationBefore, lookUpActivation } from './lookup-tables.ts';
import {
  type QuantizationProfile,
  type QuantizationSettings,
  resolveSettings,
  type TensorStatistics,
} from './profile.ts';
import { elementFor } from './ranges.ts';
import { dequantize } from './stored-values.ts';
import { lookupInQuantizedTable, roundedWeights } from './weights.ts';

export class Quantizer {
  /** The layers that are not kept in float. */
  readonly layers: readonly ProfiledLayer[];
  readonly #graph: GraphFunction;
  readonly #settings: QuantizationSettings;
  readonly #kept: ReadonlySet<Node>;
  readonly #byResult: Map<Value, ProfiledLayer>;
  /** For each float value, the same after quantising and dequantising. */
  readonly #rounded = new Map<Value, Value>();

  constructor(graph: GraphFunction, profile: QuantizationProfile) {
    const layers = matchProfile(graph, profile);
    const names = new Map(layers.map((layer) => [layer.node, layer.profile.name]));
    this.#graph = graph;
    this.#settings = resolveSettings(profile.settings);
    this.#kept = keptInFloat(graph, this.#settings.keepFloat, names);
    this.layers = layers.filter(({ node }) => !this.#kept.has(node));
    this.#byResult = new Map(this.layers.map((layer) => [layer.result, layer]));
  }

  /** Adds the layer on its rounded input and weights, and leaves the float one in place. */
  addQuantized(layer: ProfiledLayer): Value {
    const input = this.#round(layer.input, layer.profile.input);
    const weights = roundedWeights(this.#graph, layer.weights, layer.outputAxis, this.#settings);
    const operands = new Map<Value, Value>([
      [layer.input, input],
      [layer.weights, weights],
    ]);
    return this.#graph.add(layer.node.withInputs((value) => operands.get(value) ?? value)).resultValues[0];
  }

  apply(): void {
    const graph = this.#graph;
    const nodes = graph.orderedNodes().filter((node) => !this.#kept.has(node));
    const shortcuts = this.#shortcuts();
    const replacements = this.layers.map((layer) => [layer, this.addQuantized(layer)] as const);
    for (const { result, profile } of shortcuts) this.#round(result, profile.result);

    // Images are large, so whatever else reads one takes the bytes too, and the floats need never be stored.
    const images = this.layers.flatMap(({ node, input }) => (node instanceof ConvolutionNode ? [input] : []));
    const shared = new Set([...images.filter((image) => image.producer), ...shortcuts.map(({ result }) => result)]);
    for (const node of nodes.filter((candidate) => !candidate.hasTrait('sideEffects'))) {
      for (const input of node.inputValues.filter((value) => shared.has(value)))
        graph.replaceUses(input, this.#rounded.get(input) as Value, [node]);
    }
    for (const [layer, result] of replacements) graph.replaceUses(layer.result, result);
    for (const node of this.#settings.embeddings ? nodes : []) {
      const lookup = lookupInQuantizedTable(graph, node, this.#settings);
      if (lookup) graph.replaceUses(node.resultValues[0], lookup);
    }
    graph.removeDeadNodes();
  }

  /** Of two convolutions that are added, the later can do the adding, but the earlier has to store its result. */
  #shortcuts(): ProfiledLayer[] {
    const seen = new Set<Value>();
    return this.layers.flatMap(({ node, result }) => {
      const [sum] = result.users;
      if (!(node instanceof ConvolutionNode) || result.users.size > 1 || !(sum instanceof AddNode)) return [];
      const other = sum.lhs === result ? sum.rhs : sum.lhs;
      const isSecond = seen.has(other);
      seen.add(result);
      return isSecond ? [this.#byResult.get(other) as ProfiledLayer] : [];
    });
  }

  #round(value: Value, statistics: TensorStatistics): Value {
    const rounded = this.#rounded.get(value) ?? dequantize(this.#graph, this.#quantize(value, statistics));
    this.#rounded.set(value, rounded);
    return rounded;
  }

  #quantize(input: Value, statistics: TensorStatistics): Value {
    const to = elementFor(statistics, this.#settings);
    const activation = this.#settings.lookupTables ? activationBefore(input) : undefined;
    const source = activation && this.#byResult.get(activation.source);
    if (source === undefined || activation === undefined || activation.nodes.some((node) => this.#kept.has(node)))
      return this.#graph.createQuantize({ input, to }).result;
    return lookUpActivation(this.#graph, activation, elementFor(source.profile.result, this.#settings), to);
  }
}
