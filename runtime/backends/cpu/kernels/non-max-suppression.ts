// Takes boxes from a heap, best first, and holds each against whole vectors of those already picked.
import type { NonMaxSuppressionInst } from '../../../../generated/index.ts';
import { dim } from '../../../core/index.ts';
import { defineStep } from '../host/step.ts';
import { constant, type FunctionBuilder, laneNumbers, type Pointer, type Value } from '../loop/index.ts';
import type { CompiledKernel, CompiledKernels } from './compiled-kernel.ts';
import { Heap } from './heap.ts';

/** The two ends of a box along each axis, least first. */
type Extents = readonly (readonly [Value, Value])[];

/** The boxes and scores of one image and class, and room for the search. */
interface Search {
  readonly boxes: Pointer;
  readonly scores: Pointer;
  readonly count: Value;
  /** An `i64` for each box. */
  readonly candidates: Pointer;
  /** A row of `count` floats for each of the four ends of the picked boxes. */
  readonly picked: Pointer;
}

function loadExtents(builder: FunctionBuilder, box: Pointer, isCentred: boolean): Extents {
  return [0, 1].map((axis) => {
    const [first, second] = [builder.load(box.at(axis)), builder.load(box.at(axis + 2))];
    return isCentred
      ? [first.sub(second.mul(0.5)), first.add(second.mul(0.5))]
      : [first.min(second), first.max(second)];
  });
}

function areaOf(extents: Extents): Value {
  const [height, width] = extents.map(([low, high]) => high.sub(low).atLeast(0));
  return height.mul(width);
}

/** A NaN in either box reaches the result through that box's own area. */
function overlap(left: Extents, right: Extents): Value {
  const shared = areaOf(left.map(([low, high], axis) => [low.atLeast(right[axis][0]), high.atMost(right[axis][1])]));
  return shared.div(areaOf(left).add(areaOf(right)).sub(shared));
}

function forEachPick(
  builder: FunctionBuilder,
  { centerPointBox, iouThreshold, scoreThreshold, maxOutputBoxesPerClass }: NonMaxSuppressionInst,
  { boxes, scores, count, candidates, picked }: Search,
  visit: (box: Value) => void,
): void {
  const heap = new Heap(builder, candidates, { kind: 'float32', root: 'greatest', ties: 'earliest' });
  const [remaining, picks] = [0, 0].map((start) => builder.variable(start));
  const pickedEnd = (end: number, pick: Value): Pointer => picked.at(count.mul(end)).at(pick);
  const isSuppressed = (extents: Extents): Value => {
    const [found, first] = [constant('bool', 0), 0].map((start) => builder.variable(start));
    builder.while(
      () => found.get().not().and(first.get().lt(picks.get())),
      () => {
        const load = (end: number): Value => builder.loadVector(pickedEnd(end, first.get()));
        const others: Extents = [0, 2].map((end) => [load(end), load(end + 1)]);
        const isPick = laneNumbers.lt(picks.get().sub(first.get()).to('i32'));
        found.set(overlap(others, extents).gt(iouThreshold).and(isPick).anyLane());
        first.set(first.get().add(builder.target.lanes));
      },
    );
    return found.get();
  };

  builder.repeat(count, (box) => {
    const score = builder.load(scores.at(box));
    builder.if(scoreThreshold === -Infinity ? score.eq(score) : score.gt(scoreThreshold), () => {
      heap.put(remaining.get(), score, box);
      remaining.set(remaining.get().add(1));
    });
  });
  heap.arrange(remaining.get());
  const mostPicks = Math.min(maxOutputBoxesPerClass, 2 ** 31 - 1);
  builder.while(
    () => remaining.get().gt(0).and(picks.get().lt(mostPicks)),
    () => {
      const box = heap.rootPosition();
      remaining.set(remaining.get().sub(1));
      heap.removeRoot(remaining.get());
      const extents = loadExtents(builder, boxes.at(box.mul(4)), centerPointBox === 1);
      builder.if(isSuppressed(extents).not(), () => {
        for (const [end, value] of extents.flat().entries()) builder.store(pickedEnd(end, picks.get()), value);
        picks.set(picks.get().add(1));
        visit(box);
      });
    },
  );
}

const nonMaxSuppression: CompiledKernel<NonMaxSuppressionInst> = {
  steps: (instruction, context) => [
    defineStep(context.target, 'suppress', (builder) => {
      const { isTFVersion4 } = instruction;
      const dims = isTFVersion4 ? [1, 1, ...instruction.scores.dims] : instruction.scores.dims;
      const [images, classes, count, indexCount] = [...dims, instruction.indices.type.size].map((size) =>
        builder.argument(context.size(size)),
      );
      const [boxes, scores] = [instruction.boxes, instruction.scores].map((buffer) =>
        builder.pointer(context.address(buffer), 'f32'),
      );
      const [indices, selected] = [instruction.indices, instruction.numberOfSelectedIndices].map((buffer) =>
        builder.pointer(context.address(buffer), 'i64'),
      );
      const candidates = builder.pointer(context.temporary(dim.mul(dims[2], BigInt64Array.BYTES_PER_ELEMENT)), 'i64');
      const picked = builder.pointer(context.temporary(dim.mul(dims[2], 4 * Float32Array.BYTES_PER_ELEMENT)), 'f32');
      builder.tasks(1, 1, () => {
        builder.fill(indices, 0, indexCount);
        const rows = builder.variable(0);
        builder.repeat(images.mul(classes), (list) => {
          const [image, category] = [list.div(classes), list.rem(classes)];
          const search = {
            boxes: boxes.at(image.mul(count).mul(4)),
            scores: scores.at(list.mul(count)),
            count,
            candidates,
            picked,
          };
          forEachPick(builder, instruction, search, (box) => {
            const row = isTFVersion4 ? [box] : [image, category, box];
            for (const [column, value] of row.entries()) {
              builder.store(indices.at(rows.get().mul(row.length).add(column)), value.to('i64'));
            }
            rows.set(rows.get().add(1));
          });
        });
        builder.store(selected, rows.get().to('i64'));
      });
    }),
  ],
};

export const suppressionKernels: CompiledKernels = { NonMaxSuppression: nonMaxSuppression };
