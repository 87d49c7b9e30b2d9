// The fast Fourier transform of rows whose length is a power of two, which need not be known before the run.
import type { PowerOfTwoFFTInst } from '../../../../generated/index.ts';
import { dim } from '../../../core/index.ts';
import { defineStep } from '../host/step.ts';
import type { FunctionBuilder, Pointer, Value } from '../loop/index.ts';
import type { CompiledKernel, CompiledKernels } from './compiled-kernel.ts';

/** The real and the imaginary parts. */
type Parts = readonly Pointer[];

/** Puts each of `count` elements where the bits of its position, read backwards, say. The rest become zero. */
function copyBitReversed(builder: FunctionBuilder, to: Parts, from: Parts, count: Value, length: Value): void {
  for (const part of to) builder.fill(part, 0, length);
  const reversed = builder.variable(0);
  builder.repeat(count, (position) => {
    for (const [part, source] of from.entries()) {
      builder.store(to[part].at(reversed.get()), builder.load(source.at(position)));
    }
    // Adds one at the top bit, carrying downwards.
    const bit = builder.variable(length);
    builder.doWhile(() => {
      bit.set(bit.get().shr(1));
      reversed.set(reversed.get().xor(bit.get()));
      return reversed.get().and(bit.get()).eq(0).and(bit.get().ne(0));
    });
  });
}

/** Joins neighbouring transforms of length `half` into transforms of twice that length. */
function joinPairs(builder: FunctionBuilder, row: Parts, roots: Parts, half: Value, length: Value): void {
  const stride = length.div(half).shr(1);
  builder.for(0, length, half.mul(2), (first) =>
    builder.repeat(half, (k) => {
      const [even, odd] = [first.add(k), first.add(k).add(half)];
      const [cosine, sine] = roots.map((table) => builder.load(table.at(k.mul(stride))));
      const [real, imag] = row.map((part) => builder.load(part.at(odd)));
      const turned = [real.mul(cosine).add(imag.mul(sine)), imag.mul(cosine).sub(real.mul(sine))];
      for (const [position, part] of row.entries()) {
        const kept = builder.load(part.at(even));
        builder.store(part.at(even), kept.add(turned[position]));
        builder.store(part.at(odd), kept.sub(turned[position]));
      }
    }),
  );
}

/** For lengths of about a thousand, which is all that the estimates below need. */
const operationsPerElement = 50;

const powerOfTwoFFT: CompiledKernel<PowerOfTwoFFTInst> = {
  flops: ({ outputReal }) => dim.mul(outputReal.type.size, operationsPerElement),
  steps: ({ inputReal, inputImag, outputReal, outputImag, cosines, sines }, context) => [
    defineStep(context.target, 'fourier', (builder) => {
      const [input, output, roots] = [
        [inputReal, inputImag],
        [outputReal, outputImag],
        [cosines, sines],
      ].map((pair) => pair.map((buffer) => builder.pointer(context.address(buffer), 'f64')));
      const [rows, count, length] = [...inputReal.dims, outputReal.dims[1]].map((size) =>
        builder.argument(context.size(size)),
      );
      builder.tasks(rows, length.mul(operationsPerElement), (task) => {
        const row = output.map((part) => part.at(task.mul(length)));
        const given = input.map((part) => part.at(task.mul(count)));
        copyBitReversed(builder, row, given, count, length);
        const half = builder.variable(1);
        builder.while(
          () => half.get().lt(length),
          () => {
            joinPairs(builder, row, roots, half.get(), length);
            half.set(half.get().mul(2));
          },
        );
      });
    }),
  ],
};

export const fourierKernels: CompiledKernels = { PowerOfTwoFFT: powerOfTwoFFT };
