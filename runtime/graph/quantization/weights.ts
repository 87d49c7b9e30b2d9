// Quantises constant weights and embedding tables. They get no offset, which the integer kernels are fastest without.
import { EmbeddingBagNode, EmbeddingNode, GatherNode, type GraphBuilder } from '../../../generated/index.ts';
import { Constant, elementCount, type Node, OpsmithError, storedRange, Tensor, type Value } from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';
import { quantizeFusedRows } from '../rowwise-tables.ts';
import type { QuantizationSettings } from './profile.ts';
import { scaleFor } from './ranges.ts';
import { withFirstInput } from './selecting.ts';
import { scalarConstant } from './stored-values.ts';

type Scheme = Pick<QuantizationSettings, 'schema' | 'precision' | 'perChannel'>;

interface QuantizedWeights {
  readonly input: Value;
  readonly scale: Value;
  readonly offset: Value;
}

function largestMagnitude(data: Float32Array, start: number, end: number, least: number): number {
  let largest = least;
  for (let at = start; at < end; at++) largest = Math.max(largest, Math.abs(data[at]));
  return largest;
}

function roundRun(to: Int8Array | Int16Array, from: Float32Array, start: number, end: number, factor: number): void {
  for (let at = start; at < end; at++) to[at] = Math.floor(from[at] * factor + 0.5);
}

function quantizeWeights({ tensor, name }: Constant, axis: number, scheme: Scheme): QuantizedWeights {
  const { precision, perChannel } = scheme;
  const data = tensor.data as Float32Array;
  const [channels, run] = perChannel
    ? [tensor.dims[axis], elementCount(tensor.dims.slice(axis + 1))]
    : [1, data.length];
  const forEachRun = (visit: (start: number, channel: number) => void): void => {
    for (let start = 0, count = 0; start < data.length; start += run) visit(start, count++ % channels);
  };
  const extents = new Float32Array(channels);
  forEachRun((start, channel) => {
    extents[channel] = largestMagnitude(data, start, start + run, extents[channel]);
  });
  if (!extents.every(Number.isFinite))
    throw new OpsmithError(`The weights "${name}" are not all finite. Name their layer in keepFloat.`);
  const scales = extents.map((extent) => scaleFor(extent, storedRange(precision)[1], scheme));
  const stored = Tensor.zeros(precision, tensor.dims);
  forEachRun((start, channel) => roundRun(stored.data as Int8Array, data, start, start + run, 1 / scales[channel]));
  const scaleDims = tensor.dims.map((_, other) => (other === axis ? channels : 1));
  return {
    input: new Constant(stored, name),
    scale: new Constant(new Tensor('float32', scales, scaleDims), `${name}.scale`),
    offset: scalarConstant(precision, 0),
  };
}

/** What the weights come to once quantised, as a value that an integer layer can be made from. */
export function roundedWeights(graph: GraphBuilder, weights: Constant, outputAxis: number, scheme: Scheme): Value {
  return graph.createDequantizeLinear(quantizeWeights(weights, outputAxis, scheme)).result;
}

/** Narrower rows save little beside their scales, and are more often a function's table than an embedding. */
const FEWEST_TABLE_COLUMNS = 8;

/** The same lookup in a table of bytes with a scale for each row, if `node` looks up rows of a constant. */
export function lookupInQuantizedTable(
  graph: GraphFunction,
  node: Node,
  settings: QuantizationSettings,
): Value | undefined {
  const [table] = node.inputValues;
  const isTable = table instanceof Constant && table.type.kind === 'float32' && table.dims.length === 2;
  if (!isTable || table.tensor.dims[1] < FEWEST_TABLE_COLUMNS || table.users.size > 1) return undefined;
  const isLookup = node instanceof EmbeddingNode || (node instanceof GatherNode && node.batchDims === 0);
  if (!(isLookup || node instanceof EmbeddingBagNode) || !(table.tensor.data as Float32Array).every(Number.isFinite))
    return undefined;
  if (node instanceof EmbeddingBagNode) {
    const { name, indices, offsets, weights, hasEndOffset } = node;
    const data = new Constant(quantizeFusedRows(table.tensor), table.name);
    return graph.createEmbeddingBagByteRowwiseOffsets({ name, data, indices, offsets, weights, hasEndOffset }).result;
  }
  const rows = quantizeWeights(table, 0, { ...settings, perChannel: true });
  const [input, scale] = [rows.input, rows.scale].map((part) => withFirstInput(graph, node, part));
  return graph.createDequantizeLinear({ input, scale, offset: rows.offset }).result;
}
