// The ops that take a sequence. They work alike on values while importing, and on tensors during a run.
import { omit, Tensor } from '../../core/index.ts';

import type { Attributes } from './attributes.ts';
import { Sequence } from './carried.ts';

/** A node whose first input is a sequence. */
export interface SequenceCall<Item> {
  readonly node: Attributes;
  readonly sequence: Sequence<Item>;
  item(input: number): Item;
  /** The contents of an optional input. */
  numbers(input: number): readonly number[] | undefined;
  constant(tensor: Tensor): Item;
  /** Along `axis`, which with `isStack` is a new one. */
  join(items: Item[], axis: number, isStack: boolean): Item;
}

export type SequenceOp = <Item extends { readonly dims: readonly unknown[] }>(
  call: SequenceCall<Item>,
) => Item | Sequence<Item>;

/** The position that input `input` names, counted from the front. It may be as high as `most`. */
function positionIn({ node, sequence, numbers }: SequenceCall<unknown>, input: number, most: number): number {
  const [given] = numbers(input) ?? [most];
  const position = given < 0 ? given + sequence.length : given;
  return position >= 0 && position <= most
    ? position
    : node.fail(`position ${given} is out of range for a sequence of ${sequence.length}`);
}

export const SEQUENCE_OPS = {
  ConcatFromSequence({ node, sequence, join }) {
    if (sequence.length === 0) node.fail('the sequence is empty');
    const isStack = node.flag('new_axis');
    return join(sequence.items, node.axis(node.int('axis'), sequence.at(0).dims.length + Number(isStack)), isStack);
  },
  SequenceAt: (call) => call.sequence.at(positionIn(call, 1, call.sequence.length - 1)),
  SequenceErase: (call) => new Sequence(omit(call.sequence.items, [positionIn(call, 1, call.sequence.length - 1)])),
  SequenceInsert: (call) => call.sequence.with(positionIn(call, 2, call.sequence.length), call.item(1)),
  SequenceLength: ({ sequence, constant }) => constant(new Tensor('int64', [sequence.length], [])),
} satisfies Record<string, SequenceOp>;
