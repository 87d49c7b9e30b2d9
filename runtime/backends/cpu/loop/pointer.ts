// A typed address. The builder loads and stores through it.

import { type MemoryKind, memoryKinds } from './types.ts';
import { index, type Operand, type Value } from './value.ts';

export class Pointer {
  /** @param address In bytes, of type `index`. */
  constructor(
    readonly address: Value,
    readonly element: MemoryKind,
  ) {}

  /** The pointer `elements` further on. A constant part of the distance costs no instruction. */
  at(elements: Operand): Pointer {
    const { bytes } = memoryKinds[this.element];
    const distance = typeof elements === 'number' ? elements * bytes : index(elements).mul(bytes);
    return distance === 0 ? this : new Pointer(this.address.add(distance), this.element);
  }

  /** The same address, read as another kind of element. */
  as(element: MemoryKind): Pointer {
    return new Pointer(this.address, element);
  }
}
