// The interpreter: the backend that the others are checked against.
import {
  type Bindings,
  evaluateDim,
  type KernelContext,
  type OpPack,
  OpsmithError,
  Tensor,
  type TensorBuffer,
} from '../../core/index.ts';
import { ArenaPlan } from '../../ir/arena.ts';
import { activationLifetimes, isExecuted, placeOf, type RootBuffer } from '../../ir/buffers.ts';
import type { IRFunction } from '../../ir/function.ts';
import { SHARING_PASSES, TIDYING_PASSES } from '../../ir/optimize.ts';
import type { Backend, Executable } from '../backend.ts';
import { executeInParts } from './execute.ts';

const SLICE_MILLISECONDS = 2;

class InterpretedFunction implements Executable {
  readonly #fn: IRFunction;
  readonly #pack: OpPack;
  readonly #activations: readonly RootBuffer[];
  readonly #plan: ArenaPlan;
  #state: readonly Tensor[] = [];
  #isDisposed = false;

  constructor(fn: IRFunction, pack: OpPack) {
    const lifetimes = activationLifetimes(fn.instructions);
    this.#fn = fn;
    this.#pack = pack;
    this.#activations = [...lifetimes.keys()];
    this.#plan = new ArenaPlan([...lifetimes].map(([{ type }, lifetime]) => ({ bytes: type.byteSize, ...lifetime })));
  }

  run(inputs: readonly Tensor[], bindings: Bindings): Tensor[] {
    for (const slices = this.slices(inputs, bindings); ; ) {
      const { done, value } = slices.next();
      if (done) return value;
    }
  }

  *slices(inputs: readonly Tensor[], bindings: Bindings): Generator<void, Tensor[]> {
    const isComplete = inputs.length === this.#fn.inputs.length;
    const memory = this.#allocate(isComplete ? inputs : [...inputs, ...this.#state], bindings);
    const context: KernelContext = {
      size: (size) => evaluateDim(size, bindings),
      tensor: (buffer: TensorBuffer) => {
        const { root, offset } = placeOf(buffer);
        const bytes = memory.get(root) as Uint8Array;
        const start = bytes.byteOffset + evaluateDim(offset, bindings);
        return Tensor.view(buffer.type.element, buffer.type.resolve(bindings), bytes.buffer, start);
      },
    };
    let deadline = performance.now() + SLICE_MILLISECONDS;
    for (const instruction of this.#fn.instructions.filter(isExecuted)) {
      for (const _ of executeInParts(instruction, context, this.#pack)) {
        if (performance.now() < deadline) continue;
        yield;
        if (this.#isDisposed) throw new OpsmithError('The program has been disposed, and cannot run.');
        deadline = performance.now() + SLICE_MILLISECONDS;
      }
    }
    const outputs = this.#fn.outputs.map(context.tensor);
    this.#state = outputs.splice(outputs.length - this.#fn.stateCount);
    return outputs;
  }

  state(): Tensor[] {
    return this.#state.map((tensor) => tensor.clone());
  }

  dispose(): void {
    this.#isDisposed = true;
  }

  #allocate(inputs: readonly Tensor[], bindings: Bindings): Map<RootBuffer, Uint8Array> {
    const { offsets, bytes } = this.#plan.layout(bindings);
    const arena = new Uint8Array(bytes);
    const memory = new Map<RootBuffer, Uint8Array>(
      this.#activations.map((activation, position) => [activation, arena.subarray(offsets[position])]),
    );
    for (const weight of this.#fn.weights) {
      memory.set(weight, weight.tensor?.bytes ?? new Uint8Array(evaluateDim(weight.type.byteSize, bindings)));
    }
    for (const [position, input] of this.#fn.inputs.entries()) memory.get(input)?.set(inputs[position].bytes);
    return memory;
  }
}

export const interpreter: Backend = {
  name: 'interpreter',
  graphPasses: [],
  instructionPasses: [...TIDYING_PASSES, ...SHARING_PASSES],
  compile: async (fn, { pack }) => new InterpretedFunction(fn, pack),
  compileSync: (fn, { pack }) => new InterpretedFunction(fn, pack),
};
