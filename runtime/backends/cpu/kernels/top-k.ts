// The k best of each line, kept in a heap whose root is the worst of them: O(n log k), and most elements cost one
// comparison.
import type { TopKInst } from '../../../../generated/index.ts';
import { product } from '../../../core/index.ts';
import { defineStep, type StepBuilder } from '../host/step.ts';
import { memoryKinds, type Value } from '../loop/index.ts';
import type { CompiledKernel, CompiledKernels } from './compiled-kernel.ts';
import { Elements, type Span } from './elements.ts';
import { Heap } from './heap.ts';
import { blockLength, CandidateFilter } from './top-k-filter.ts';

interface Line {
  readonly heap: Heap;
  readonly length: Value;
  readonly k: Value;
  elementAt(step: Value, span?: Span): Value;
}

/** Offers the heap those elements of a contiguous line of floats that may be among the best. Returns how far it came. */
function offerBlocks(builder: StepBuilder, { heap, length, k, elementAt }: Line, smallest: boolean): Value {
  const filter = new CandidateFilter(builder, (step) => elementAt(step, { isVector: true }), smallest);
  const bound = filter.bound(length, k);
  const worst = builder.variable(elementAt(heap.rootPosition()));
  const end = length.sub(length.sub(k).remUnsigned(blockLength));
  builder.for(k, end, blockLength, (start) =>
    filter.forEachCandidate(start, worst.get(), bound, (step) => {
      heap.offer(k, elementAt(step), step);
      worst.set(elementAt(heap.rootPosition()));
    }),
  );
  return end;
}

const topK: CompiledKernel<TopKInst> = {
  steps: (instruction, context) => [
    defineStep(context.target, 'topk', (builder) => {
      const { axis, smallest } = instruction;
      const { dims } = instruction.input;
      const [input, values, indices, scratch] = (['input', 'values', 'indices', 'scratch'] as const).map(
        (field) => new Elements(builder, context, instruction[field]),
      );
      const [outer, length, k] = [product(dims.slice(0, axis)), dims[axis], instruction.k].map((size) =>
        builder.argument(context.size(size)),
      );
      const inner = builder.size(context.size(product(dims.slice(axis + 1))));
      const order = { kind: input.kind, root: smallest ? 'greatest' : 'least', ties: 'latest' } as const;

      builder.tasks(outer.mul(inner).mul(k.atMost(1)), length.add(k.mul(40)), (line) => {
        const placeOf = (size: Value, step: Value): Value =>
          line.divUnsigned(inner).mul(size).mul(inner).add(line.remUnsigned(inner)).add(step.mul(inner));
        const elementAt = (step: Value, span?: Span): Value => input.get(placeOf(length, step), span);
        const heap = new Heap(builder, scratch.start.at(line.mul(k).mul(2)), order);
        builder.repeat(k, (step) => heap.put(step, elementAt(step), step));
        heap.arrange(k);
        const hasBlocks = inner.known === 1 && input.kind === 'float32';
        const rest = hasBlocks ? offerBlocks(builder, { heap, length, k, elementAt }, smallest) : k;
        builder.for(rest, length, 1, (step) => heap.offer(k, elementAt(step), step));
        // The worst comes out first, so the results fill from their end.
        builder.repeat(k, (turn) => {
          const [last, step] = [k.sub(1).sub(turn), heap.rootPosition()];
          builder.store(values.start.at(placeOf(k, last)), builder.load(input.start.at(placeOf(length, step))));
          indices.set(placeOf(k, last), step.to(memoryKinds[indices.start.element].type));
          heap.removeRoot(last);
        });
      });
    }),
  ],
};

export const topKKernels: CompiledKernels = { TopK: topK };
