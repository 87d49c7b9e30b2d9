// Sequences and optionals. Where their structure is known while importing, these ops only rearrange values.
import { Constant, repeat, Tensor, toValue, type Value } from '../../../core/index.ts';
import { stack, withoutAxes } from '../../shapes.ts';
import { splitAxis } from '../../slices.ts';
import { Sequence } from '../carried.ts';
import type { Converter, Converters, NodeContext } from '../converter.ts';
import { SEQUENCE_OPS, type SequenceOp } from '../sequence-ops.ts';

function splitToSequence(node: NodeContext): Sequence {
  const input = node.input(0);
  const axis = node.axisOf(input, 0);
  const split = node.optionalInput(1);
  if (split?.dims.length === 1) return new Sequence(splitAxis(node, input, axis, node.known.dims(split)));
  const [each] = node.numbers(1) ?? [1];
  if (each < 1) node.fail(`split is ${each}, but must be positive`);
  const size = node.known.number(input.dims[axis]);
  const parts = splitAxis(node, input, axis, [
    ...repeat(each, Math.floor(size / each)),
    ...(size % each ? [size % each] : []),
  ]);
  const keepsAxis = split !== undefined || node.flag('keepdims', true);
  return new Sequence(keepsAxis ? parts : parts.map((part) => withoutAxes(node.graph, part, [axis])));
}

function onValues(op: SequenceOp): Converter['convert'] {
  return (node) =>
    op<Value>({
      node,
      sequence: node.sequence(0),
      item: (input) => node.input(input),
      numbers: (input) => node.numbers(input),
      constant: (tensor) => new Constant(tensor),
      join: (inputs, axis, isStack) =>
        toValue(isStack ? stack(node.graph, inputs, axis) : node.graph.createConcat({ inputs, dim: axis })),
    });
}

export const SEQUENCES: Converters = {
  ConcatFromSequence: { attributes: ['axis', 'new_axis'], convert: onValues(SEQUENCE_OPS.ConcatFromSequence) },
  Optional: { attributes: ['type'], convert: (node) => node.carried[0] },
  OptionalGetElement: { convert: (node) => node.carried[0] ?? node.fail('the optional is empty') },
  OptionalHasElement: { convert: (node) => new Constant(new Tensor('bool', [node.carried[0] !== undefined], [])) },
  SequenceAt: { convert: onValues(SEQUENCE_OPS.SequenceAt) },
  SequenceConstruct: { convert: (node) => new Sequence(node.inputs) },
  SequenceEmpty: { attributes: ['dtype'], convert: () => new Sequence([]) },
  SequenceErase: { convert: onValues(SEQUENCE_OPS.SequenceErase) },
  SequenceInsert: { convert: onValues(SEQUENCE_OPS.SequenceInsert) },
  SequenceLength: { convert: onValues(SEQUENCE_OPS.SequenceLength) },
  SplitToSequence: { attributes: ['axis', 'keepdims'], convert: splitToSequence },
};
