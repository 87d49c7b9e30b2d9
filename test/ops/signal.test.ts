// Fourier transforms and audio features.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Tensor } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { compileOp, numbers, SEEDED } from './compile-op.ts';

/** The definition of the transform, term by term. */
function slowTransform(real: number[], imag: number[], height: number, width: number, sign: number) {
  const bins = real.map((_, bin) => {
    const angles = real.map((_, at) => {
      const down = (Math.floor(bin / width) * Math.floor(at / width)) / height;
      return sign * 2 * Math.PI * (down + ((bin % width) * (at % width)) / width);
    });
    return [
      angles.reduce((sum, angle, at) => sum + real[at] * Math.cos(angle) - imag[at] * Math.sin(angle), 0),
      angles.reduce((sum, angle, at) => sum + real[at] * Math.sin(angle) + imag[at] * Math.cos(angle), 0),
    ];
  });
  return [bins.map((bin) => bin[0]), bins.map((bin) => bin[1])];
}

function expectClose(actual: Tensor, expected: number[], tolerance: number) {
  expect(actual.data.length).toBe(expected.length);
  expect(Math.max(...numbers(actual).map((value, at) => Math.abs(value - expected[at])))).toBeLessThan(tolerance);
}

const wave = (count: number, step: number) =>
  Array.from({ length: count }, (_, at) => Math.fround(Math.sin(at * at * step)));

describeBackends('signals', (backend) => {
  it('transforms any height and width with one program', async () => {
    const type = ['float64', 'height', 'width'] as const;
    using run = await compileOp(backend, { inputReal: type, inputImag: type }, (graph, { inputReal, inputImag }) =>
      graph.createFFT2d({ inputReal, inputImag, inverse: true }),
    );
    const property = fc.property(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 33 }), (height, width) => {
      const [real, imag] = [wave(height * width, 0.7), wave(height * width, 1.3)];
      const [inputReal, inputImag] = [real, imag].map((part) => new Tensor('float64', part, [height, width]));
      const expected = slowTransform(real, imag, height, width, 1);
      for (const [part, result] of run({ inputReal, inputImag }).entries()) expectClose(result, expected[part], 1e-10);
    });
    fc.assert(property, { ...SEEDED, numRuns: 15 });
  });

  it.each([
    [8, 16],
    [3, 101],
  ])('transforms %i by %i real values', async (height, width) => {
    using run = await compileOp(backend, { input: ['float32', 1, height, width] }, (graph, { input }) =>
      graph.createRFFT2d({ input }),
    );
    const real = wave(height * width, 0.3);
    const expected = slowTransform(
      real,
      real.map(() => 0),
      height,
      width,
      -1,
    );
    for (const [part, result] of run({ input: new Tensor('float32', real, [1, height, width]) }).entries()) {
      expectClose(
        result,
        expected[part].filter((_, at) => at % width <= width / 2),
        2e-5,
      );
    }
  });

  it('has as many windows as fit in the signal', async () => {
    using run = await compileOp(backend, { input: ['float32', 'samples'] }, (graph, { input }) =>
      graph.createAudioSpectrogram({ input, windowSize: 6, windowStride: 3 }),
    );
    // A Hann window of 6 adds up to 3.
    for (const [samples, windows] of [
      [2, 0],
      [6, 1],
      [14, 3],
    ]) {
      const [result] = run({ input: new Tensor('float32', new Float32Array(samples).fill(2)) });
      expect(result.dims).toEqual([windows, 5]);
      expect(numbers(result).filter((_, at) => at % 5 === 0)).toEqual(new Array(windows).fill(6));
    }
  });

  it('gives the cepstral coefficients that TensorFlow gives for a rising spectrum', async () => {
    using run = await compileOp(backend, { spectrogram: ['float32', 1, 513] }, (graph, { spectrogram }) =>
      graph.createMFCC({ spectrogram, sampleRate: 22050, numCoefficients: 5 }),
    );
    const spectrogram = new Tensor(
      'float32',
      Float32Array.from({ length: 513 }, (_, bin) => bin + 1),
      [1, 513],
    );
    expectClose(run({ spectrogram })[0], [29.13970072, -6.41568601, -0.61903012, -0.96778652, -0.26819878], 1e-4);
  });
});
