// SoftMax along the last axis. Unlike its formula, it takes each exponential only once.
import type { SoftMaxInst } from '../../../../generated/index.ts';
import { dim } from '../../../core/index.ts';
import { coordinateTasks } from '../formula/axis-loops.ts';
import { defineStep } from '../host/step.ts';
import { constant, index } from '../loop/index.ts';
import type { CompiledKernel, CompiledKernels } from './compiled-kernel.ts';
import { forEachVector, greatestOf, storeExponentials } from './softmax-rows.ts';

const instructionsPerVector = 24;

/** The formula does better on rows this short, with one row in each lane. */
const longestInterleavedRow = 4;

const softMax: CompiledKernel<SoftMaxInst> = {
  accepts: ({ dest, src, axis }) =>
    axis === src.dims.length - 1 &&
    dim.le(src.dims[axis], longestInterleavedRow) !== true &&
    [src, dest].every(({ type }) => type.kind === 'float32'),
  isRepeatable: true,
  rowOperands: ({ dest, src }) => [dest, src],
  flops: ({ src }) => dim.mul(src.type.size, 5),
  steps: ({ dest, src, axis }, context) => [
    defineStep(context.target, 'softmax', (builder) => {
      const [destRows, srcRows] = [dest, src].map((buffer) => context.rows(builder, buffer));
      const length = builder.size(context.size(src.dims[axis]));
      const extents = src.dims.slice(0, axis).map((size) => builder.argument(context.size(size)));
      const cost = length.ceilDiv(context.target.lanes).mul(instructionsPerVector).add(40);
      coordinateTasks(builder, axis === 0 ? [index(1)] : extents, cost, (outer, first, end) =>
        builder.for(first, end, 1, (last) => {
          const at = [...outer, last].slice(0, axis);
          const [from, to] = [srcRows(at), destRows(at)];
          const greatest = greatestOf(builder, from, length, constant('f32', -Infinity));
          const factor = constant('f32', 1).div(storeExponentials(builder, to, from, length, greatest));
          forEachVector(builder, to, length, 4, 0, (vector, _, position, count) =>
            builder.store(to.at(position), vector.mul(factor), count),
          );
        }),
      );
    }),
  ],
};

export const softMaxKernels: CompiledKernels = { SoftMax: softMax };
