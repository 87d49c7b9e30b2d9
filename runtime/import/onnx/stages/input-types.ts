// Chooses the types that a stage is compiled for: as symbolic as the model allows, and more static when that fails.
import { type Dim, type ElementType, symbol, symbolName, Tensor, TensorType } from '../../../core/index.ts';
import type { Carried } from '../carried.ts';
import type { Wire } from '../model.ts';
import type { InputType } from './trace.ts';

/** What is known in advance of an input. A string is a symbol, which axes of other inputs may share. */
export interface Hint {
  readonly element?: ElementType;
  readonly dims?: readonly (number | string)[];
}

export function hintFromDeclaration({ name, declared }: Wire): Hint {
  return { element: declared?.element, dims: declared?.dims?.map((size, axis) => size ?? `${name}_${axis}`) };
}

/** Each expression becomes a symbol of its own, so that the next stage can read it off its inputs. */
export function hintFromType({ element, dims }: TensorType): Hint {
  return { element, dims: dims.map((size) => (typeof size === 'number' ? size : (symbolName(size) ?? size.text))) };
}

function typeFromHint({ element, dims }: Hint): TensorType | undefined {
  return element && dims && new TensorType(element, dims);
}

/**
 * From the most general to the least. A symbol never broadcasts and rarely suits an empty tensor, so the second
 * level fixes sizes of 0 and 1. It also keeps apart axes that share a name but not a size.
 */
export const GENERALITIES = ['declared', 'ordinarySizes', 'static'] as const;
export type Generality = (typeof GENERALITIES)[number];

export class InputTypes {
  readonly #hints: readonly Hint[];
  /** For inputs with no hint, the shape seen first. An axis is symbolic once it has had another size. */
  readonly #seen = new Map<string, (number | string)[]>();

  constructor(hints: readonly Hint[]) {
    this.#hints = hints;
  }

  /** The types, if the hints alone give them all. */
  get declared(): TensorType[] | undefined {
    const types = this.#hints.map(typeFromHint);
    return types.every((type) => type !== undefined) ? types : undefined;
  }

  /** Types that `inputs` have. The symbols in `fixed` are replaced by their values. */
  choose(inputs: readonly Carried<Tensor>[], generality: Generality, fixed: ReadonlySet<string>): InputType[] {
    return inputs.map((tensor, position) => {
      if (!(tensor instanceof Tensor)) return tensor && 'sequence';
      const hinted = this.#hints[position].dims;
      const pattern =
        hinted?.length === tensor.dims.length ? hinted : this.#generalize(`input${position}`, tensor.dims);
      const dims = tensor.dims.map((size, axis): Dim => {
        const name = generality === 'ordinarySizes' ? `${pattern[axis]}_${size}` : pattern[axis];
        const isStatic =
          typeof pattern[axis] === 'number' || generality === 'static' || (generality === 'ordinarySizes' && size <= 1);
        return isStatic || fixed.has(String(name)) ? size : symbol(String(name));
      });
      return new TensorType(tensor.element, dims);
    });
  }

  #generalize(name: string, dims: readonly number[]): readonly (number | string)[] {
    const key = `${name}_${dims.length}`;
    const pattern = (this.#seen.get(key) ?? dims).map((before, axis) =>
      before === dims[axis] ? before : `${key}_${axis}`,
    );
    this.#seen.set(key, pattern);
    return pattern;
  }
}
