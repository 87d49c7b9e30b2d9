// Keeps track of when each piece of memory is used, while a pass moves activations into other buffers.
import { AllocActivationInst } from '../../../generated/index.ts';
import { bytesPerElement, type Instruction, sameDim, type TensorBuffer } from '../../core/index.ts';
import { isExecuted, rootOf } from '../buffers.ts';
import type { IRFunction } from '../function.ts';
import { relayout } from './relayout.ts';

/** The positions, among the executed instructions, at which some memory is used. */
export interface Usage {
  readonly root: TensorBuffer;
  first: number;
  last: number;
  lastWrite: number;
  /** The size of the widest element that it is accessed as. */
  alignment: number;
}

export class MemorySharing {
  readonly #fn: IRFunction;
  readonly #executed: readonly Instruction[];
  /** A root that has moved has the usage of its new home. */
  readonly #usages = new Map<TensorBuffer, Usage>();
  readonly #homes = new Map<TensorBuffer, TensorBuffer>();
  /** The roots that others have moved into. They stay where they are. */
  readonly #hosts = new Set<TensorBuffer>();

  constructor(fn: IRFunction) {
    this.#fn = fn;
    this.#executed = fn.instructions.filter(isExecuted);
    for (const [position, instruction] of this.#executed.entries()) {
      for (const [{ direction }, buffer] of instruction.operandEntries()) {
        const root = rootOf(buffer);
        const usage = this.#usages.get(root) ?? { root, first: position, last: position, lastWrite: -1, alignment: 1 };
        usage.last = position;
        if (direction !== 'in') usage.lastWrite = position;
        usage.alignment = Math.max(usage.alignment, bytesPerElement(buffer.type.kind));
        this.#usages.set(root, usage);
      }
    }
  }

  usageOf(buffer: TensorBuffer): Usage {
    return this.#usages.get(rootOf(buffer)) as Usage;
  }

  /** Whether the memory of `buffer` belongs to an activation that nothing uses after `position`. */
  diesAt(buffer: TensorBuffer, position: number): boolean {
    const { root, last } = this.usageOf(buffer);
    return root instanceof AllocActivationInst && last === position;
  }

  /** Whether `buffer` is a whole activation that could live in `home`. Their lifetimes are for the caller to judge. */
  canMove(buffer: TensorBuffer, home: TensorBuffer): boolean {
    const { root, alignment } = this.usageOf(buffer);
    const isFree = root instanceof AllocActivationInst && !this.#hosts.has(root) && root !== this.usageOf(home).root;
    return isFree && sameDim(root.type.byteSize, buffer.type.byteSize) && alignment <= bytesPerElement(home.type.kind);
  }

  move(buffer: TensorBuffer, home: TensorBuffer): void {
    const [guest, host] = [this.usageOf(buffer), this.usageOf(home)];
    host.first = Math.min(host.first, guest.first);
    host.last = Math.max(host.last, guest.last);
    host.lastWrite = Math.max(host.lastWrite, guest.lastWrite);
    // Going straight to the root keeps a long run of updates from becoming a long chain of views.
    this.#homes.set(guest.root, sameDim(home.type.byteSize, host.root.type.byteSize) ? host.root : home);
    this.#usages.set(guest.root, host);
    this.#hosts.add(host.root);
  }

  /** Moves `buffer` if `canMove` allows it, and says whether it did. */
  tryMove(buffer: TensorBuffer, home: TensorBuffer): boolean {
    const canMove = this.canMove(buffer, home);
    if (canMove) this.move(buffer, home);
    return canMove;
  }

  /** Offers each executed instruction in turn to `replace`, which may move buffers. */
  rewrite(replace: (instruction: Instruction, position: number) => readonly Instruction[]): IRFunction {
    const instructions = this.#executed.flatMap(replace);
    return this.#homes.size === 0 ? this.#fn : relayout(this.#fn, instructions, this.#homes);
  }
}
