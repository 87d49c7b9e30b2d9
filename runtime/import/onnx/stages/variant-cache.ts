// Bounds how many compiled variants a model keeps. The one that has gone unused longest makes room.
import type { Variant } from './variant.ts';

const MOST_VARIANTS = 64;

export class VariantCache {
  readonly #entries = new Map<Variant, { readonly forget: () => void; lastUse: number }>();
  #clock = 0;
  #isDisposed = false;

  /** `forget` is called when the variant goes. */
  add(variant: Variant, forget: () => void): void {
    if (this.#entries.size >= MOST_VARIANTS) {
      const [oldest] = [...this.#entries].reduce((best, other) => (other[1].lastUse < best[1].lastUse ? other : best));
      this.#remove(oldest);
    }
    this.#entries.set(variant, { forget, lastUse: this.#clock++ });
    // A compilation may end after the model was disposed.
    if (this.#isDisposed) this.#remove(variant);
  }

  touch(variant: Variant): void {
    const entry = this.#entries.get(variant);
    if (entry !== undefined) entry.lastUse = this.#clock++;
  }

  dispose(): void {
    this.#isDisposed = true;
    for (const variant of this.#entries.keys()) this.#remove(variant);
  }

  #remove(variant: Variant): void {
    this.#entries.get(variant)?.forget();
    this.#entries.delete(variant);
    variant.dispose();
  }
}
