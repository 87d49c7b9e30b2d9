// Weights whose elements are not read or computed until someone asks. Packing only borrows them, so a model's
// weights pass from its file to the backend's memory one at a time, and are never all held twice.
import { bytesPerElement, type ElementType, kindOf } from './element-kind.ts';
import { elementCount, Tensor } from './tensor.ts';

/** Smaller tensors are not worth deferring. */
export const DEFERRED_BYTES = 2 ** 16;

/** Bounds both the recursion and the work that is repeated for each reader. */
const MOST_STEPS = 12;

interface Recipe {
  /** Writes every byte. */
  readonly fill: (bytes: Uint8Array) => void;
  /** How many recipes run for it, itself included. */
  readonly steps: number;
}

/** Tensors of the same bytes share one. */
interface Contents {
  state: Recipe | Uint8Array;
}

const contentsOf = new WeakMap<Tensor, Contents>();

export function byteLengthOf({ element, dims }: Tensor): number {
  return elementCount(dims) * bytesPerElement(kindOf(element));
}

function recipeOf(tensor: Tensor): Recipe | undefined {
  const state = contentsOf.get(tensor)?.state;
  return state instanceof Uint8Array ? undefined : state;
}

function viewOf({ element, dims }: Pick<Tensor, 'element' | 'dims'>, bytes: Uint8Array): Tensor {
  return Tensor.view(element, dims, bytes.buffer, bytes.byteOffset);
}

function tensorOver(element: ElementType, dims: readonly number[], contents: Contents): Tensor {
  const tensor: Tensor = Object.assign(Object.create(Tensor.prototype), { element, dims });
  let data: Tensor['data'] | undefined;
  const get = (): Tensor['data'] => {
    if (!(contents.state instanceof Uint8Array)) {
      const bytes = new Uint8Array(byteLengthOf(tensor));
      contents.state.fill(bytes);
      contents.state = bytes;
    }
    data ??= viewOf(tensor, contents.state).data;
    return data;
  };
  contentsOf.set(tensor, contents);
  return Object.defineProperty(tensor, 'data', { get, enumerable: true });
}

/** A tensor that `fill` writes whenever it is borrowed, or once and for all when its `data` is first read. */
export function deferredTensor(element: ElementType, dims: readonly number[], fill: Recipe['fill']): Tensor {
  return tensorOver(element, dims, { state: { fill, steps: 1 } });
}

/** A tensor that `compute` makes from others. It starts as zeros, and may be deferred. */
export function derivedTensor(
  element: ElementType,
  dims: readonly number[],
  sources: readonly Tensor[],
  compute: (result: Tensor, sources: readonly Tensor[]) => void,
): Tensor {
  const steps = sources.reduce((sum, source) => sum + (recipeOf(source)?.steps ?? 0), 1);
  const fill = (bytes: Uint8Array): void => borrow(sources, (held) => compute(viewOf(result, bytes.fill(0)), held));
  const result = tensorOver(element, dims, { state: { fill, steps } });
  const sourceBytes = sources.reduce((sum, source) => sum + byteLengthOf(source), 0);
  if (byteLengthOf(result) >= Math.max(DEFERRED_BYTES, sourceBytes / 4) && steps <= MOST_STEPS) return result;
  // The sources are kept, since many small parts may be cut from them.
  const computed = Tensor.zeros(element, dims);
  compute(computed, sources);
  return computed;
}

/** The same bytes as another type, still deferred if they were. */
export function reinterpreted(tensor: Tensor, element: ElementType, dims: readonly number[]): Tensor {
  const contents = recipeOf(tensor) && contentsOf.get(tensor);
  return contents ? tensorOver(element, dims, contents) : viewOf({ element, dims }, tensor.bytes);
}

/** A tensor that no longer depends on a file or on other tensors. */
export function settled(tensor: Tensor): Tensor {
  return contentsOf.has(tensor) ? viewOf(tensor, tensor.bytes) : tensor;
}

/** Writes a tensor's bytes, without keeping them if they are deferred. */
export function copyBytes(tensor: Tensor, destination: Uint8Array): void {
  const recipe = recipeOf(tensor);
  if (recipe) recipe.fill(destination.subarray(0, byteLengthOf(tensor)));
  else destination.set(tensor.bytes);
}

/** Fresh memory costs more in page faults than filling it does, so loans reuse it until it is collected. */
const spareBuffers: WeakRef<ArrayBuffer>[] = [];
const SMALLEST_SPARE_BYTES = 2 ** 24;

/** The tensors that `use` gets last only until it returns. */
export function borrow<Result>(tensors: readonly Tensor[], use: (held: readonly Tensor[]) => Result): Result {
  const taken: ArrayBuffer[] = [];
  const held = tensors.map((tensor) => {
    if (recipeOf(tensor) === undefined) return tensor;
    const [length, spare] = [byteLengthOf(tensor), spareBuffers.pop()?.deref()];
    const buffer =
      spare && spare.byteLength >= length ? spare : new ArrayBuffer(Math.max(length, SMALLEST_SPARE_BYTES));
    taken.push(buffer);
    copyBytes(tensor, new Uint8Array(buffer));
    return viewOf(tensor, new Uint8Array(buffer));
  });
  const result = use(held);
  for (const buffer of taken.reverse()) spareBuffers.push(new WeakRef(buffer));
  return result;
}
