// The two sequential steps that every lengths and sparse op is lowered to. Each is one pass on one thread.
import type { SegmentsInst, TallyInst } from '../../../../generated/index.ts';
import { LENGTHS_PROBLEMS } from '../../../core/index.ts';
import { checkedIndex } from '../formula/checked-index.ts';
import { defineStep } from '../host/step.ts';
import { index } from '../loop/index.ts';
import type { CompiledKernel, CompiledKernels } from './compiled-kernel.ts';
import { Elements } from './elements.ts';

const allOnes = 0xff;

const segments: CompiledKernel<SegmentsInst> = {
  problems: LENGTHS_PROBLEMS,
  steps: (instruction, context) => [
    defineStep(context.target, 'segments', (builder) => {
      const [lengths, starts, owners, ranks] = [
        instruction.lengths,
        instruction.starts,
        instruction.owners,
        instruction.ranks,
      ].map((buffer) => new Elements(builder, context, buffer).start);
      const [count, total] = [instruction.lengths.type.size, instruction.total].map((size) =>
        builder.argument(context.size(size)),
      );
      builder.tasks(1, 1, () => {
        const sum = builder.variable(0);
        builder.repeat(count, (segment) => {
          const [start, length] = [sum.get(), builder.load(lengths.at(segment)).to('i64')];
          builder.if(total.sub(start).to('i64').ltUnsigned(length), () => builder.fail(1, segment, length));
          builder.store(starts.at(segment), start.to('i32'));
          builder.repeat(instruction.perItem ? length : 0, (rank) => {
            builder.store(owners.at(start.add(rank)), segment.to('i32'));
            builder.store(ranks.at(start.add(rank)), rank.to('i32'));
          });
          sum.set(start.add(index(length)));
        });
        const end = sum.get();
        builder.store(starts.at(count), end.to('i32'));
        if (instruction.exact) builder.if(end.ne(total), () => builder.fail(2, end, total));
        else if (instruction.perItem) {
          builder.fill(owners.at(end), allOnes, total.sub(end));
          builder.fill(ranks.at(end), 0, total.sub(end));
        }
      });
    }),
  ],
};

const tally: CompiledKernel<TallyInst> = {
  steps: (instruction, context) => [
    defineStep(context.target, 'tally', (builder) => {
      const [keys, ranks, counts, last] = [
        instruction.keys,
        instruction.ranks,
        instruction.counts,
        instruction.last,
      ].map((buffer) => new Elements(builder, context, buffer).start);
      const groups = instruction.groups && new Elements(builder, context, instruction.groups).start;
      const [items, keyCount, groupCount] = [
        instruction.keys.type.size,
        instruction.keyCount,
        instruction.groupCount,
      ].map((size) => builder.argument(context.size(size)));
      builder.tasks(1, 1, () => {
        builder.fill(counts, 0, groupCount.mul(keyCount));
        builder.fill(last, allOnes, groupCount.mul(keyCount));
        builder.repeat(items, (item) => {
          const group = checkedIndex(builder, groups ? builder.load(groups.at(item)) : index(0), groupCount);
          const cell = group.mul(keyCount).add(checkedIndex(builder, builder.load(keys.at(item)), keyCount));
          const rank = builder.load(counts.at(cell));
          builder.store(ranks.at(item), rank);
          builder.store(counts.at(cell), rank.add(1));
          builder.store(last.at(cell), item.to('i32'));
        });
      });
    }),
  ],
};

export const segmentKernels: CompiledKernels = { Segments: segments, Tally: tally };
