// com.microsoft's MatMulNBits. Its weights are unpacked to float32 once, while the model is imported.

import { Constant, Tensor, type Value } from '../../../core/index.ts';
import { checkTensorSize } from '../../../core/limits.ts';
import { convertTo } from '../../../graph/values.ts';
import { packedNumber } from '../../nibbles.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';

interface Packing {
  readonly depth: number;
  readonly columns: number;
  readonly bits: number;
  readonly blockSize: number;
}

function packingOf(node: Attributes): Packing {
  const [depth, columns, bits, blockSize] = [node.int('K'), node.int('N'), node.int('bits', 4), node.int('block_size')];
  if (![2, 4, 8].includes(bits) || blockSize < 8 || blockSize % 8 !== 0)
    node.fail(`blocks of ${blockSize} weights of ${bits} bits are not supported`);
  if (node.hasInput(4)) node.fail('the input g_idx is not supported');
  checkTensorSize('float32', [depth, columns]);
  return { depth, columns, bits, blockSize };
}

function unpackWeights(node: NodeContext): Tensor {
  const { depth, columns, bits, blockSize } = packingOf(node);
  const blocks = Math.ceil(depth / blockSize);
  const sized = (position: number, perColumn: number): Tensor => {
    const tensor = node.known.constant(node.input(position));
    return tensor.data.length === columns * perColumn
      ? tensor
      : node.fail(`input ${position} is ${tensor}, but must have ${perColumn} elements for each of ${columns} columns`);
  };
  if (node.input(1).type.kind !== 'uint8') node.fail(`the weights ${node.input(1).type} must be uint8`);
  const bytes = sized(1, (blocks * blockSize * bits) / 8).data as Uint8Array;
  const scales = sized(2, blocks).toArray() as number[];
  const offsetBytes = Math.ceil((blocks * bits) / 8);
  const offsetKind = node.optionalInput(3)?.type.kind;
  const packedOffsets = offsetKind === 'uint8' ? (sized(3, offsetBytes).data as Uint8Array) : undefined;
  const plainOffsets = offsetKind && !packedOffsets ? (sized(3, blocks).toArray() as number[]) : undefined;

  const weights = new Float32Array(depth * columns);
  for (let block = 0; block < blocks; block++) {
    const [first, end] = [block * blockSize, Math.min((block + 1) * blockSize, depth)];
    for (let column = 0; column < columns; column++) {
      const scale = scales[column * blocks + block];
      const offset = packedOffsets
        ? packedNumber(packedOffsets, (column * offsetBytes * 8) / bits + block, bits)
        : (plainOffsets?.[column * blocks + block] ?? 2 ** (bits - 1));
      const start = column * blocks * blockSize;
      for (let row = first; row < end; row++)
        weights[row * columns + column] = (packedNumber(bytes, start + row, bits) - offset) * scale;
    }
  }
  return new Tensor('float32', weights, [depth, columns]);
}

function matMulNBits(node: NodeContext): Value {
  const { graph } = node;
  const input = convertTo(graph, node.input(0), 'float32');
  const weights = new Constant(unpackWeights(node), node.input(1).name);
  const bias = node.optionalInput(5);
  const { result } = graph.createFullyConnected({ input, weights, bias: bias && convertTo(graph, bias, 'float32') });
  return convertTo(graph, result, node.input(0).type.element);
}

export const PACKED_WEIGHTS: Converters = {
  // `accuracy_level` is the least that will do, and float32 is the most.
  'com.microsoft.MatMulNBits': {
    attributes: ['K', 'N', 'accuracy_level', 'bits', 'block_size'],
    check: packingOf,
    convert: matMulNBits,
  },
};
