// Kernels that write a part of a tensor and leave the rest alone.
import type { InsertTensorInst, ScatterDataInst } from '../../../../generated/index.ts';
import { product } from '../../../core/index.ts';
import { checkedIndex } from '../formula/checked-index.ts';
import { binary } from '../formula/operations.ts';
import { defineStep } from '../host/step.ts';
import { index } from '../loop/index.ts';
import type { CompiledKernel, CompiledKernels } from './compiled-kernel.ts';
import { unravel } from './dense/operands.ts';
import { copyElements, Elements } from './elements.ts';

/** Slices may land on each other, so threads share out their columns and each goes through all slices in order. */
const columnsPerTask = 512;

const scatterData: CompiledKernel<ScatterDataInst> = {
  steps: (instruction, context) => [
    defineStep(context.target, 'scatter', (builder) => {
      const reduction = instruction.cumulative ? 'add' : instruction.reduction;
      const [data, indices, slices] = [instruction.data, instruction.indices, instruction.slices].map(
        (buffer) => new Elements(builder, context, buffer),
      );
      const depth = instruction.indices.dims.at(-1) as number;
      const sizes = instruction.data.dims.slice(0, depth).map((size) => builder.argument(context.size(size)));
      const count = builder.argument(context.size(product(instruction.indices.dims.slice(0, -1))));
      const length = builder.size(context.size(product(instruction.data.dims.slice(depth))));
      const strips = length.ceilDiv(columnsPerTask).atLeast(1);
      const cost = count.mul(length.atMost(columnsPerTask).ceilDiv(context.target.lanes).add(4));

      builder.tasks(strips, cost, (strip) => {
        const first = strip.mul(columnsPerTask);
        const columns = strips.known === 1 ? length : length.sub(first).atMost(columnsPerTask);
        builder.repeat(count, (slice) => {
          const row = sizes.reduce(
            (before, size, axis) =>
              before
                .mul(size)
                .add(checkedIndex(builder, indices.get(slice.mul(depth).add(axis)), size, { isSigned: true })),
            index(0),
          );
          const [to, from] = [row, slice].map((start) => start.mul(length).add(first));
          if (reduction === 'none') return copyElements(builder, data.start.at(to), slices.start.at(from), columns);
          data.forEachSpan(columns, (column, span) => {
            const [old, given] = [data.get(to.add(column), span), slices.get(from.add(column), span)];
            data.set(to.add(column), binary(builder, reduction, data.kind, old, given), span);
          });
        });
      });
    }),
  ],
};

/** Unlike its formula, it takes time for the inserted elements only. */
const insertTensor: CompiledKernel<InsertTensorInst> = {
  steps: ({ dest, src, offsets, count, axis }, context) => [
    defineStep(context.target, 'insert', (builder) => {
      const [to, from] = [dest, src].map((buffer) => new Elements(builder, context, buffer).start);
      const [sizes, destSizes, starts] = [src.dims, dest.dims, offsets].map((shape) =>
        shape.map((size) => builder.size(context.size(size))),
      );
      const length = sizes[sizes.length - 1];
      const rows = builder.size(context.size(product(src.dims.slice(0, -1))));
      builder.tasks(rows.mul(count), length.ceilDiv(context.target.lanes).add(10), (task) => {
        const [row, copy] = [task.divUnsigned(count), task.remUnsigned(count)];
        const at = [...unravel(row, sizes.slice(0, -1)).slice(0, sizes.length - 1), index(0)];
        const position = at
          .with(axis, at[axis].add(copy.mul(sizes[axis])))
          .reduce(
            (before, coordinate, along) => before.mul(destSizes[along]).add(coordinate).add(starts[along]),
            index(0),
          );
        copyElements(builder, to.at(position), from.at(row.mul(length)), length);
      });
    }),
  ],
};

export const scatterKernels: CompiledKernels = { ScatterData: scatterData, InsertTensor: insertTensor };
