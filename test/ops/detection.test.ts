// The ops of object detectors, on random boxes and on bad ones.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Tensor } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { compileOp, numbers, SEEDED } from './compile-op.ts';

const box = fc.record({ start: fc.nat(8), length: fc.integer({ min: 1, max: 6 }), score: fc.nat(5) });
type Box = typeof box extends fc.Arbitrary<infer Item> ? Item : never;

/** The boxes are all one unit high, so their overlap is that of two ranges. */
function overlapsByOverHalf(left: Box, right: Box) {
  const shared = Math.min(left.start + left.length, right.start + right.length) - Math.max(left.start, right.start);
  return 2 * shared > left.length + right.length - shared;
}

describeBackends('detection', (backend) => {
  it('picks exactly the boxes that no better pick overlaps', async () => {
    const inputs = { boxes: ['float32', 2, 'count', 4], scores: ['float32', 2, 1, 'count'] } as const;
    using run = await compileOp(backend, inputs, (graph, { boxes, scores }) =>
      graph.createNonMaxSuppression({
        boxes,
        scores,
        maxOutputBoxesPerClass: 2 ** 63,
        iouThreshold: 0.5,
        scoreThreshold: 0,
      }),
    );
    const property = fc.property(fc.array(fc.tuple(box, box), { maxLength: 20 }), (pairs) => {
      const images = [0, 1].map((image) => pairs.map((pair) => pair[image]));
      const [indices, count] = run({
        boxes: new Tensor(
          'float32',
          images.flat().flatMap(({ start, length }) => [1, start, 0, start + length]),
          [2, pairs.length, 4],
        ),
        scores: new Tensor(
          'float32',
          images.flat().map(({ score }) => score),
          [2, 1, pairs.length],
        ),
      }).map(numbers);
      const expected = images.flatMap((boxes, image) => {
        const picks: Box[] = [];
        for (const candidate of boxes.toSorted((a, b) => b.score - a.score)) {
          if (candidate.score > 0 && !picks.some((pick) => overlapsByOverHalf(pick, candidate))) picks.push(candidate);
        }
        return picks.flatMap((pick) => [image, 0, boxes.indexOf(pick)]);
      });
      expect(indices.slice(0, 3 * count[0])).toEqual(expected);
    });
    fc.assert(property, SEEDED);
  });

  it('refuses a region in an image that is not there, or too large to sample', async () => {
    using run = await compileOp(
      backend,
      { featureMap: ['float32', 1, 2, 2, 1], boxes: ['float32', 1, 5] },
      (graph, values) => graph.createROIAlign({ name: 'align', ...values } as never),
    );
    const featureMap = Tensor.zeros('float32', [1, 2, 2, 1]);
    for (const row of [
      [1, 0, 0, 1, 1],
      [0, 0, 0, 1e9, 1e9],
    ]) {
      expect(() => run({ featureMap, boxes: new Tensor('float32', row, [1, 5]) })).toThrow('ROIAlign "align": index');
    }
  });
});
