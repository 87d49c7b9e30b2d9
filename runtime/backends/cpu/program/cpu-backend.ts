// A backend over one kind of host: plans a function for the host's target, and loads it.
import type { IRFunction } from '../../../ir/function.ts';
import { TIDYING_PASSES } from '../../../ir/optimize.ts';
import type { Backend, BackendName, BackendOptions, Executable, SavedProgram } from '../../backend.ts';
import { CPU_GRAPH_PASSES } from '../graph-passes.ts';
import type { BuiltProgram, Host } from '../host/host.ts';
import { CpuExecutable } from './executable.ts';
import { makeImage, type ProgramImage, referenceStepsOf, stepsOfImage } from './image.ts';
import { type ProgramPlan, planProgram } from './plan.ts';

interface Lease {
  readonly host: Host;
  release(): void;
}

function planFor({ target, threads }: Host, fn: IRFunction, { pack }: BackendOptions): ProgramPlan {
  return planProgram(fn, { pack, target, threads });
}

/** A function of its own, so that what it returns keeps neither the plan nor the weights' sources alive. */
function saverOf(program: BuiltProgram, image: ProgramImage, data: readonly (() => Uint8Array)[]): Executable['save'] {
  return () => ({ image, code: program.storedUnits(), data });
}

function executableOf({ host, release }: Lease, program: BuiltProgram, { steps, layout }: ProgramPlan): Executable {
  const executable: Executable = new CpuExecutable(host, program, layout, release);
  if (referenceStepsOf(layout).length > 0) return executable;
  const numbered = steps.map((step, position) => ({ ...step, kernel: program.kernels[position] }));
  const { image, data } = makeImage(host.target.name, numbered, layout);
  executable.save = saverOf(
    program,
    image,
    data.map((piece) => host.readerOf(piece)),
  );
  return executable;
}

/** Functions that are compiled with the same options object share one host, and so its threads and constants. */
export class CpuBackend implements Backend {
  readonly name: BackendName;
  readonly graphPasses = CPU_GRAPH_PASSES;
  /** Fusion does its own sharing, once it knows which buffers are left. */
  readonly instructionPasses = TIDYING_PASSES;
  readonly #createHost: (threads: number) => Host;
  readonly #hosts = new WeakMap<BackendOptions, { readonly host: Host; users: number }>();

  constructor(name: BackendName, createHost: (threads: number) => Host) {
    this.name = name;
    this.#createHost = createHost;
  }

  async compile(fn: IRFunction, options: BackendOptions): Promise<Executable> {
    const lease = this.#lease(options);
    try {
      const plan = planFor(lease.host, fn, options);
      return executableOf(lease, await lease.host.build(plan.steps), plan);
    } catch (error) {
      lease.release();
      throw error;
    }
  }

  compileSync(fn: IRFunction, options: BackendOptions): Executable {
    return this.#withLease(options, (lease) => {
      const plan = planFor(lease.host, fn, options);
      return executableOf(lease, lease.host.buildSync(plan.steps), plan);
    });
  }

  restore(
    { image, code }: SavedProgram,
    fill: (place: number, bytes: Uint8Array) => void,
    options: BackendOptions,
  ): Executable {
    return this.#withLease(options, ({ host, release }) => {
      if (image.target !== host.target.name)
        throw new Error(`The program is for ${image.target}, not ${host.target.name}.`);
      return new CpuExecutable(host, host.restore(stepsOfImage(image, fill), code), image.layout, release);
    });
  }

  #withLease(options: BackendOptions, create: (lease: Lease) => Executable): Executable {
    const lease = this.#lease(options);
    try {
      return create(lease);
    } catch (error) {
      lease.release();
      throw error;
    }
  }

  #lease(options: BackendOptions): Lease {
    const shared = this.#hosts.get(options) ?? { host: this.#createHost(options.threads), users: 0 };
    this.#hosts.set(options, shared);
    shared.users++;
    const release = (): void => {
      if (--shared.users > 0) return;
      this.#hosts.delete(options);
      shared.host.dispose();
    };
    return { host: shared.host, release };
  }
}
