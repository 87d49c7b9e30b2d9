// Seeded random numbers, for initial weights and for the order of examples.
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';
import { elementCount, OpsmithError, Tensor } from '../../core/index.ts';

/** The same seed gives the same numbers on every machine. */
export class Random {
  readonly #generator: ReturnType<typeof mersenne>;

  constructor(seed: number) {
    if (!Number.isInteger(seed) || seed < 0 || seed >= 2 ** 32)
      throw new OpsmithError(`The seed is ${seed}, but must be a whole number from 0 to ${2 ** 32 - 1}.`);
    this.#generator = mersenne(seed);
  }

  /** Float32 values spread evenly from `low` to `high`. */
  uniform(dims: readonly number[], low = 0, high = 1): Tensor<Float32Array> {
    const data = new Float32Array(elementCount(dims));
    for (let position = 0; position < data.length; position++)
      data[position] = low + (high - low) * uniformFloat64(this.#generator);
    return new Tensor('float32', data, dims);
  }

  /** He's initial weights, for a layer before a Relu in which each result is a sum over `fanIn` inputs. */
  he(dims: readonly number[], fanIn: number): Tensor<Float32Array> {
    return this.#withVariance(dims, 2 / fanIn);
  }

  /** Glorot's initial weights, for a layer before a Tanh or a SoftMax. */
  glorot(dims: readonly number[], fanIn: number, fanOut: number): Tensor<Float32Array> {
    return this.#withVariance(dims, 2 / (fanIn + fanOut));
  }

  /** The whole numbers below `count`, shuffled. */
  permutation(count: number): Int32Array {
    const order = new Int32Array(count);
    for (let next = 0; next < count; next++) {
      const place = uniformInt(this.#generator, 0, next);
      order[next] = order[place];
      order[place] = next;
    }
    return order;
  }

  #withVariance(dims: readonly number[], variance: number): Tensor<Float32Array> {
    if (!(variance > 0 && variance < Infinity))
      throw new OpsmithError('A fan-in or fan-out must be a positive number.');
    const limit = Math.sqrt(3 * variance);
    return this.uniform(dims, -limit, limit);
  }
}
