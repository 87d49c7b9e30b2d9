// Seeded choices, and the sizes, element types and values that tend to show faults.
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import {
  type ElementKind,
  type ElementType,
  elementCount,
  integerRange,
  isBigIntKind,
  isFloatKind,
  isQuantizedKind,
  kindOf,
  storageKind,
  Tensor,
} from '../../runtime/core/index.ts';
import { edgeValues } from '../support/edge-values.ts';

const SMALL_SIZES = [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9];
const LONG_SIZES = [8, 11, 12, 13, 15, 16, 16, 17, 24, 31, 32, 32, 33, 40, 48, 49, 63, 64, 65, 96, 97, 128, 130];

export class Dice {
  readonly #generator;

  constructor(seed: number) {
    this.#generator = xoroshiro128plus(Math.imul(seed, 0x9e3779b1));
    // Nearby seeds start alike.
    for (let skipped = 0; skipped < 8; skipped++) this.unit();
  }

  /** From 0 up to 1. */
  unit(): number {
    return (this.#generator.next() >>> 0) / 2 ** 32;
  }

  signed(): number {
    return 2 * this.unit() - 1;
  }

  chance(probability: number): boolean {
    return this.unit() < probability;
  }

  int(least: number, most: number): number {
    return least + Math.floor(this.unit() * (most - least + 1));
  }

  below(limit: number): number {
    return this.int(0, Math.max(limit - 1, 0));
  }

  pick<const T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]);
  }

  smallSize(): number {
    return this.chance(0.015) ? 0 : this.pick(SMALL_SIZES);
  }

  /** Often a whole number of vectors, or one off. */
  longSize(): number {
    return this.chance(0.35) ? this.smallSize() : this.pick(LONG_SIZES);
  }

  element(kind: ElementKind): ElementType {
    if (!isQuantizedKind(kind)) return kind;
    const offset = kind === 'quint8' ? this.pick([0, 128, 128, 37, 255]) : this.pick([0, 0, 0, -128, 5, -19]);
    return { kind, scale: this.pick([1, 0.5, 0.0625, 0.013, 0.037, 0.11]), offset };
  }

  /** `edgeShare` of the elements are extremes, such as NaN or the greatest integer. */
  tensor(element: ElementType, dims: readonly number[], edgeShare = 0, scale = 2): Tensor {
    const kind = kindOf(element);
    const ordinary = this.#ordinaryValues(kind, scale);
    // Sums of huge floats can overflow in any order, so most tensors go without them.
    const isTame = isFloatKind(kind) && this.chance(0.8);
    const edges = edgeValues(storageKind(kind)).filter(
      (value) => !(isTame && Math.abs(Number(value)) > 1e3 && Number.isFinite(value)),
    );
    const values = Array.from({ length: elementCount(dims) }, () => {
      const value = edgeShare > 0 && this.chance(edgeShare) ? this.pick(edges) : ordinary();
      return isBigIntKind(kind) ? value : Number(value);
    });
    return new Tensor(element, values, dims);
  }

  #ordinaryValues(kind: ElementKind, scale: number): () => number {
    if (kind === 'bool') return () => this.int(0, 1);
    if (isFloatKind(kind)) {
      const style = this.unit();
      if (style < 0.1) return () => (this.int(-4, 4) * scale) / 4;
      return style < 0.3 ? () => this.unit() * scale : () => this.signed() * scale;
    }
    const reach = isQuantizedKind(kind) || this.chance(0.2) ? 255 : 9;
    const [least, most] = integerRange(kind).map(Number);
    return () => this.int(Math.max(least, -reach), Math.min(most, reach));
  }
}
