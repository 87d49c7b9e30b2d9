// A compiled training step, with the state that it keeps in the backend's memory.
import type { Executable } from '../../backends/backend.ts';
import { type Guard, OpsmithError, Tensor, type TensorType } from '../../core/index.ts';
import { type Runner, type TensorInfo, tensorInfo } from '../model.ts';
import { requireMatch, Signature } from '../signature.ts';
import type { Steps } from '../steps.ts';
import { checkSettings } from './optimizers.ts';
import type { StepGraph } from './step-graph.ts';

export class StepRunner implements Runner {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  /** In the order in which the program has them. */
  readonly stateTypes: ReadonlyMap<string, TensorType>;
  steps = 0;
  learningRate: number;
  /** Of the last step. */
  loss = Number.NaN;
  readonly #executable: Executable;
  readonly #signature: Signature;
  /** State that the backend has yet to be given. */
  #pending: readonly Tensor[] | undefined;
  #isDisposed = false;

  constructor(step: StepGraph, executable: Executable, guards: readonly Guard[], learningRate: number) {
    this.inputs = step.inputs.map(tensorInfo);
    this.outputs = step.outputs.map(tensorInfo);
    this.learningRate = learningRate;
    this.#executable = executable;
    this.#signature = new Signature(step.inputs, guards);
    this.stateTypes = new Map([...step.state].map(([name, { type }]) => [name, type]));
    this.#pending = [...step.state.values()];
  }

  /** A copy. */
  get state(): Map<string, Tensor> {
    if (this.#isDisposed) throw new OpsmithError('The trainer has been disposed, and its weights are gone.');
    const tensors = this.#pending?.map((tensor) => tensor.clone()) ?? this.#executable.state();
    return new Map([...this.stateTypes.keys()].map((name, position) => [name, tensors[position]]));
  }

  set state(tensors: ReadonlyMap<string, Tensor>) {
    this.#pending = [...this.stateTypes.keys()].map((name) => tensors.get(name) as Tensor);
  }

  *run(feeds: readonly (Tensor | undefined)[]): Steps<Tensor[]> {
    const inputs = feeds as readonly Tensor[];
    const bindings = requireMatch(this.#signature.match(inputs));
    const empty = this.inputs.find(
      ({ dims }, position) => inputs[position].dims[0] === 0 && typeof dims?.[0] === 'string',
    );
    if (empty) throw new OpsmithError(`Input ${JSON.stringify(empty.name)}: a batch must have at least one example.`);
    checkSettings({ learningRate: this.learningRate });
    const settings = [new Tensor('float32', [this.learningRate], []), new Tensor('float64', [this.steps + 1], [])];
    const [loss, ...outputs] = this.#executable.run([...inputs, ...settings, ...(this.#pending ?? [])], bindings);
    this.#pending = undefined;
    this.steps++;
    this.loss = Number(loss.toArray()[0]);
    return outputs;
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#executable.dispose();
  }
}
