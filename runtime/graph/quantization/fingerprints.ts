// Which entry of a profile belongs to each layer.
import { Constant, OpsmithError, type Value } from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';
import { findLayers, type Layer } from './layers.ts';
import type { LayerProfile, QuantizationProfile } from './profile.ts';
import { isSelecting } from './selecting.ts';

export interface ProfiledLayer extends Layer {
  readonly profile: LayerProfile;
}

/** FNV-1a, a word at a time, with a rotation that lets the high bits reach the low ones. */
function mix(hash: number, words: ArrayLike<number>): number {
  let mixed = hash;
  for (let at = 0; at < words.length; at++) {
    mixed = Math.imul(mixed ^ words[at], 0x01000193);
    mixed = (mixed << 13) | (mixed >>> 19);
  }
  return mixed;
}

/** The op that computes the numbers in `value`. Reshapes come and go with the sizes that a model is compiled for. */
function sourceOf(value: Value): string {
  let node = value.producer;
  while (node !== undefined && isSelecting(node)) node = node.inputValues[0].producer;
  return node?.kind ?? 'input';
}

function hashOf({ node, input }: Layer): string {
  const description = JSON.stringify([node.kind, node.memberValues(), sourceOf(input)]);
  const constants = node.inputValues.flatMap((value) =>
    value instanceof Constant && value.type.kind === 'float32' ? [value.tensor.bytes] : [],
  );
  const hash = constants
    .map(({ buffer, byteOffset, length }) => new Int32Array(buffer, byteOffset, length >> 2))
    .reduce(mix, mix(0x811c9dc5, new TextEncoder().encode(description)));
  return (hash >>> 0).toString(16).padStart(8, '0');
}

/** Layers that share their weights are told apart by their order. */
export function fingerprintsOf(layers: readonly Layer[]): string[] {
  const counts = new Map<string, number>();
  return layers.map(hashOf).map((hash) => {
    counts.set(hash, (counts.get(hash) ?? 0) + 1);
    return `${hash}/${counts.get(hash)}`;
  });
}

/** Refuses a profile whose layers are not exactly those of `graph`. */
export function matchProfile(graph: GraphFunction, profile: QuantizationProfile): ProfiledLayer[] {
  const layers = findLayers(graph);
  const entries = new Map(profile.layers.map((entry) => [entry.fingerprint, entry]));
  const refuse = (problem: string): never => {
    throw new OpsmithError(`The quantisation profile was made for another model: ${problem}. Calibrate this one.`);
  };
  if (entries.size !== layers.length) refuse(`it has ${entries.size} layers, but the model has ${layers.length}`);
  return fingerprintsOf(layers).map((fingerprint, position) => {
    const layer = layers[position];
    return { ...layer, profile: entries.get(fingerprint) ?? refuse(`none of its layers is ${layer.node.place}`) };
  });
}
