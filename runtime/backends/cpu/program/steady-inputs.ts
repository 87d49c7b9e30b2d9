// Inputs that stay the same over many runs, as what a loop's body captures does, are copied into the host only once.
import { Tensor } from '../../../core/index.ts';
import type { Allocation, Host } from '../host/host.ts';
import { guardBytes } from '../host/layout.ts';

/** A tensor that nobody changes while it is in use. */
export class SteadyTensor extends Tensor {
  static of(tensor: Tensor): SteadyTensor {
    return tensor instanceof SteadyTensor ? tensor : new SteadyTensor(tensor.element, tensor.data, tensor.dims);
  }
}

/** The copies for one program, by the input's position. */
export class SteadyInputs {
  readonly #host: Pick<Host, 'allocate'>;
  readonly #copies = new Map<number, { readonly sources: WeakSet<Tensor>; readonly allocation: Allocation }>();

  constructor(host: Pick<Host, 'allocate'>) {
    this.#host = host;
  }

  /** Where the copy of `tensor` lies. Making one may allocate. */
  addressOf(tensor: SteadyTensor, position: number): number {
    const last = this.#copies.get(position);
    if (last?.sources.has(tensor)) return last.allocation.address + guardBytes;
    const bytes = tensor.data.byteLength + 2 * guardBytes;
    const isRoomy = last !== undefined && last.allocation.byteLength >= bytes;
    const allocation = isRoomy ? last.allocation : this.#host.allocate(bytes);
    if (!isRoomy) last?.allocation.free();
    allocation.bytes().set(tensor.bytes, guardBytes);
    this.#copies.set(position, { sources: new WeakSet([tensor]), allocation });
    return allocation.address + guardBytes;
  }

  dispose(): void {
    for (const { allocation } of this.#copies.values()) allocation.free();
  }
}
