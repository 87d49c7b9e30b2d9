// QuantizationProfile: widens a histogram to a tensor's range, and counts the tensor's finite elements into it.
import type { QuantizationProfileInst } from '../../../../generated/index.ts';
import { dim } from '../../../core/index.ts';
import { defineStep, type StepBuilder } from '../host/step.ts';
import { constant, type Pointer, reduceLanes, type Value } from '../loop/index.ts';
import type { CompiledKernel, CompiledKernels } from './compiled-kernel.ts';

/** The least and the greatest finite element. With none, the least is above the greatest. */
function finiteRange(builder: StepBuilder, input: Pointer, size: Value): [Value, Value] {
  const { target } = builder;
  const [least, greatest] = [Infinity, -Infinity].map((start) => builder.variable(constant('vf32', start)));
  const include = (values: Value): void => {
    const isCounted = values.abs().lt(Infinity);
    least.set(least.get().atMost(isCounted.select(values, Infinity)));
    greatest.set(greatest.get().atLeast(isCounted.select(values, -Infinity)));
  };
  const whole = size.sub(size.rem(target.lanes));
  builder.for(0, whole, target.lanes, (position) => include(builder.loadVector(input.at(position))));
  builder.for(whole, size, 1, (position) => include(builder.load(input.at(position)).splat()));
  return [
    reduceLanes(target, least.get(), (left, right) => left.atMost(right)),
    reduceLanes(target, greatest.get(), (left, right) => left.atLeast(right)),
  ];
}

const quantizationProfile: CompiledKernel<QuantizationProfileInst> = {
  steps: ({ inputTensor, histogram, computationInfo }, context) => [
    defineStep(context.target, 'quantization_profile', (builder) => {
      const [input, stored, range] = [inputTensor, histogram, computationInfo].map((buffer) =>
        builder.pointer(context.address(buffer), 'f32'),
      );
      const size = builder.argument(context.size(inputTensor.type.size));
      const bins = builder.size(context.size(histogram.type.size));
      const counts = builder.pointer(
        context.temporary(dim.mul(histogram.type.size, Float64Array.BYTES_PER_ELEMENT)),
        'f64',
      );
      const binAt = (position: Value): Value => position.to('index').atLeast(0).atMost(bins.sub(1));
      const addTo = (bin: Value, amount: Value | number): void =>
        builder.store(counts.at(bin), builder.load(counts.at(bin)).add(amount));

      builder.tasks(1, 1, () => {
        const [newLeast, newGreatest] = finiteRange(builder, input, size);
        builder.if(newLeast.le(newGreatest), () => {
          const isFirst = builder.variable(constant('bool', 1));
          builder.repeat(bins, (bin) => isFirst.set(isFirst.get().and(builder.load(stored.at(bin)).eq(0))));
          const [oldLeast, oldGreatest] = [0, 1].map((end) =>
            isFirst
              .get()
              .select(newLeast, builder.load(range.at(end)))
              .to('f64'),
          );
          const least = oldLeast.atMost(newLeast.to('f64'));
          const greatest = oldGreatest.atLeast(newGreatest.to('f64'));
          const binsPerUnit = greatest.gt(least).select(bins.to('f64').div(greatest.sub(least)), 0);

          builder.fill(counts, 0, bins);
          // An old bin is no wider than a new one, so it is shared between two at most.
          const oldWidth = oldGreatest.sub(oldLeast).mul(binsPerUnit).div(bins.to('f64'));
          builder.repeat(bins, (bin) => {
            const count = builder.load(stored.at(bin)).to('f64');
            const start = oldLeast.sub(least).mul(binsPerUnit).add(bin.to('f64').mul(oldWidth));
            const overhang = start.add(oldWidth).sub(binAt(start).add(1).to('f64'));
            const moved = overhang.gt(0).select(count.mul(overhang).div(oldWidth), 0);
            addTo(binAt(start), count.sub(moved));
            addTo(binAt(start.add(1)), moved);
          });
          builder.repeat(size, (position) => {
            const value = builder.load(input.at(position)).to('f64');
            builder.if(value.abs().lt(Infinity), () => addTo(binAt(value.sub(least).mul(binsPerUnit)), 1));
          });
          builder.repeat(bins, (bin) => builder.store(stored.at(bin), builder.load(counts.at(bin)).to('f32')));
          builder.store(range, least.to('f32'));
          builder.store(range.at(1), greatest.to('f32'));
        });
      });
    }),
  ],
};

export const profileKernels: CompiledKernels = { QuantizationProfile: quantizationProfile };
