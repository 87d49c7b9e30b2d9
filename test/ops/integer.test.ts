// Fixed-point rescaling and table look-ups.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Tensor } from '../../runtime/index.ts';
import { describeBackends } from '../support/backends.ts';
import { compileOp, numbers, SEEDED } from './compile-op.ts';

/** Division by 2^bits, to the nearest, with halves going up. */
function roundedShift(value: bigint, bits: number): bigint {
  return (2n * value + 2n ** BigInt(bits)) >> BigInt(bits + 1);
}

describeBackends('integer ops', (backend) => {
  it.each([false, true])('rescales exactly, with doubleRound %s', async (doubleRound) => {
    const inputs = { input: ['int32', 'count'], multiplier: ['int32', 'count'], shift: ['int8', 'count'] } as const;
    using run = await compileOp(backend, inputs, (graph, values) =>
      graph.createRescale({ ...values, to: 'int16', outputZeroPoint: 7, doubleRound } as never),
    );
    // A multiplier of 2^30 makes ties common.
    const multiplier = fc.oneof(fc.constant(2 ** 30), fc.nat());
    const channel = fc.tuple(
      fc.integer({ min: -(2 ** 20), max: 2 ** 20 }),
      multiplier,
      fc.integer({ min: 22, max: 62 }),
    );
    const property = fc.property(fc.array(channel, { maxLength: 40, size: 'max' }), (channels) => {
      const expected = channels.map(([value, factor, shift]) => {
        const product = BigInt(value) * BigInt(factor);
        const scaled =
          doubleRound && shift > 31
            ? roundedShift(product + (value < 0 ? -(2n ** 30n) : 2n ** 30n), shift)
            : roundedShift(product, shift);
        return Math.min(Math.max(Number(scaled) + 7, -32768), 32767);
      });
      const [input, factors, shifts] = [0, 1, 2].map((field) => channels.map((item) => item[field]));
      const feeds = { input: new Tensor('int32', input), multiplier: new Tensor('int32', factors) };
      expect(numbers(run({ ...feeds, shift: new Tensor('int8', shifts) })[0])).toEqual(expected);
    });
    fc.assert(property, SEEDED);
  });

  it('looks int8 up from the least value on', async () => {
    using run = await compileOp(backend, { input: ['int8', 3], table: ['int8', 256] }, (graph, { input, table }) =>
      graph.createTable({ input, table }),
    );
    const table = new Tensor(
      'int8',
      Int8Array.from({ length: 256 }, (_, at) => 127 - at),
    );
    expect(numbers(run({ input: new Tensor('int8', [-128, 0, 127]), table })[0])).toEqual([127, -1, -128]);
  });

  it('interpolates int16 with seven bits of fraction', async () => {
    using run = await compileOp(backend, { input: ['int16', 4], table: ['int16', 513] }, (graph, { input, table }) =>
      graph.createTable({ input, table }),
    );
    const table = new Tensor(
      'int16',
      Int16Array.from({ length: 513 }, (_, at) => (at % 2 === 0 ? -32768 : 32767)),
    );
    const [result] = run({ input: new Tensor('int16', [-32768, 64, 128, 32767]), table });
    expect(result.kind).toBe('int32');
    expect(numbers(result)).toEqual([-32768 * 128, -64, 32767 * 128, 32767 - 127 * 32768]);
  });
});
