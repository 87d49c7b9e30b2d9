// A model inside an ahead-of-time bundle. It runs on the same scheduler and arena as one from `loadModel`.
import { type NamedType, requireMatch, Signature } from '../../api/signature.ts';
import type { CodeUnit, Engine } from '../../backends/cpu/host/engine.ts';
import { alignUp } from '../../backends/cpu/host/layout.ts';
import { Machine } from '../../backends/cpu/host/machine.ts';
import { CpuExecutable } from '../../backends/cpu/program/executable.ts';
import { type ProgramImage, stepsOfImage } from '../../backends/cpu/program/image.ts';
import { type Guard, OpsmithError, Tensor, type TensorData } from '../../core/index.ts';

/** All of a bundle but its code and its weights. */
export interface Manifest {
  readonly inputs: readonly NamedType[];
  readonly outputs: readonly NamedType[];
  readonly guards: readonly Guard[];
  readonly image: ProgramImage;
  /** The code has the program's kernels, and then the scheduler's functions. */
  readonly kernelCount: number;
  readonly functionCount: number;
  /** The default, and for WebAssembly 1 means that the memory is not shared. */
  readonly threads: number;
  readonly weightBytes: number;
}

type Feeds = Readonly<Record<string, { readonly data: TensorData; readonly dims: readonly number[] }>>;
type Results = Record<string, Tensor>;

/** Fills `bytes` from the weight file, from `offset` on. */
export type ReadWeights = (bytes: Uint8Array, offset: number) => void;

/** Where each piece of constant data begins in the weight file, and then where the file ends. */
export function weightOffsets({ dataSizes }: ProgramImage): number[] {
  const offsets = [0];
  for (const [place, size] of dataSizes.entries()) offsets.push(offsets[place] + alignUp(size));
  return offsets;
}

export class BundledModel {
  readonly threads: number;
  readonly #manifest: Manifest;
  readonly #signature: Signature;
  readonly #executable: CpuExecutable;

  constructor(manifest: Manifest, engine: Engine<unknown>, handle: unknown, readWeights: ReadWeights, threads: number) {
    const { image, kernelCount, functionCount } = manifest;
    const unit: CodeUnit<unknown> = { handle, places: Array.from({ length: functionCount }, (_, place) => place) };
    const code = engine.load([unit]);
    const machine = new Machine(engine, threads, code.addresses.slice(kernelCount));
    const offsets = weightOffsets(image);
    const program = machine.assemble(
      stepsOfImage(image, (place, bytes) => readWeights(bytes, offsets[place])),
      { ...code, unload: () => {} },
    );
    this.threads = threads;
    this.#manifest = manifest;
    this.#signature = new Signature(manifest.inputs, manifest.guards);
    // The scheduler is part of the code, so the threads must stop before it is unloaded.
    this.#executable = new CpuExecutable(machine, program, image.layout, () => {
      machine.dispose();
      code.unload();
    });
  }

  run(feeds: Feeds): Results {
    const tensors = this.#manifest.inputs.map(({ name, type }) => {
      try {
        return new Tensor(type.element, feeds[name].data, feeds[name].dims);
      } catch (cause) {
        const problem =
          cause instanceof OpsmithError
            ? `is wrong. ${cause.message}`
            : 'is missing, or is not of the form { data, dims }.';
        throw new OpsmithError(`Input ${JSON.stringify(name)} ${problem}`);
      }
    });
    const bindings = requireMatch(this.#signature.match(tensors));
    const outputs = this.#executable.run(tensors, bindings);
    return Object.fromEntries(this.#manifest.outputs.map(({ name }, position) => [name, outputs[position]]));
  }

  dispose(): void {
    this.#executable.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
