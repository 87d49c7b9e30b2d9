// Sequences and optionals. Their structure is known while importing, so these ops only rearrange values.

import { Constant, insertAt, omit, repeat, Tensor, type ValueLike } from '../../../core/index.ts';
import { stack, withoutAxes } from '../../shapes.ts';
import { splitAxis } from '../../slices.ts';
import { Sequence } from '../carried.ts';
import type { Converters, NodeContext } from '../converter.ts';

/** The position that input `input` names, counted from the front. It may be as high as `most`. */
function positionIn(node: NodeContext, input: number, most: number): number {
  const { length } = node.sequence(0);
  const [given] = node.numbers(input) ?? [most];
  const position = given < 0 ? given + length : given;
  return position >= 0 && position <= most
    ? position
    : node.fail(`position ${given} is out of range for a sequence of ${length}`);
}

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

function concatFromSequence(node: NodeContext): ValueLike {
  const items = node.sequence(0);
  if (items.length === 0) node.fail('the sequence is empty');
  const isStack = node.flag('new_axis');
  const axis = node.axis(node.int('axis'), items[0].dims.length + Number(isStack));
  return isStack ? stack(node.graph, items, axis) : node.graph.createConcat({ inputs: items, dim: axis });
}

export const SEQUENCES: Converters = {
  ConcatFromSequence: { attributes: ['axis', 'new_axis'], convert: concatFromSequence },
  Optional: { attributes: ['type'], convert: (node) => node.carried[0] },
  OptionalGetElement: { convert: (node) => node.carried[0] ?? node.fail('the optional is empty') },
  OptionalHasElement: { convert: (node) => new Constant(new Tensor('bool', [node.carried[0] !== undefined], [])) },
  SequenceAt: { convert: (node) => node.sequence(0)[positionIn(node, 1, node.sequence(0).length - 1)] },
  SequenceConstruct: { convert: (node) => new Sequence(node.inputs) },
  SequenceEmpty: { attributes: ['dtype'], convert: () => new Sequence([]) },
  SequenceErase: {
    convert: (node) => new Sequence(omit(node.sequence(0), [positionIn(node, 1, node.sequence(0).length - 1)])),
  },
  SequenceInsert: {
    convert: (node) =>
      new Sequence(insertAt(node.sequence(0), positionIn(node, 2, node.sequence(0).length), node.input(1))),
  },
  SequenceLength: { convert: (node) => new Constant(new Tensor('int64', [node.sequence(0).length], [])) },
  SplitToSequence: { attributes: ['axis', 'keepdims'], convert: splitToSequence },
};
