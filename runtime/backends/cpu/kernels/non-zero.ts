// Lists the coordinates of the elements that are not zero.
import type { NonZeroInst } from '../../../../generated/index.ts';
import { defineStep } from '../host/step.ts';
import { index, memoryKinds } from '../loop/index.ts';
import type { CompiledKernel, CompiledKernels } from './compiled-kernel.ts';
import { unravel } from './dense/operands.ts';
import { Elements } from './elements.ts';

const nonZero: CompiledKernel<NonZeroInst> = {
  steps: ({ dest, cond }, context) => [
    defineStep(context.target, 'nonzero', (builder) => {
      const [coordinates, values] = [dest, cond].map((buffer) => new Elements(builder, context, buffer));
      const sizes = cond.dims.map((size) => builder.size(context.size(size)));
      const [count, room] = [cond, dest].map(({ type }) => builder.argument(context.size(type.size)));
      const { type } = memoryKinds[coordinates.start.element];
      builder.tasks(1, count, () => {
        const written = builder.variable(0);
        const position = builder.variable(0);
        // Every position is written at the start of the next row, and only some are kept: no branch follows the data.
        builder.while(
          () => position.get().lt(count).and(written.get().lt(room)),
          () => {
            coordinates.set(written.get(), position.get().to(type));
            written.set(written.get().add(values.get(position.get()).to('bool').to('index').mul(sizes.length)));
            position.set(position.get().add(1));
          },
        );
        builder.for(0, sizes.length > 1 ? written.get() : 0, sizes.length, (row) => {
          for (const [axis, coordinate] of unravel(index(coordinates.get(row)), sizes).entries())
            coordinates.set(row.add(axis), coordinate.to(type));
        });
        // Every byte of -1 is 0xff.
        builder.fill(coordinates.start.at(written.get()), 0xff, room.sub(written.get()));
      });
    }),
  ],
};

export const nonZeroKernels: CompiledKernels = { NonZero: nonZero };
