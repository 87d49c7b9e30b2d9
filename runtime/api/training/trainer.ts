// Trains the constants of a function. Each step is one call into one compiled program.
import type { BackendName } from '../../backends/backend.ts';
import { OpsmithError, type Tensor, toValue, Value, type ValueLike } from '../../core/index.ts';
import type { GraphFunction } from '../../graph/function.ts';
import { joinBytes } from '../bytes.ts';
import { Compiler } from '../compiler.ts';
import { Model, type NamedTensors, type TensorInfo } from '../model.ts';
import { type ModelOptions, resolveOptions } from '../options.ts';
import { readBinaryFile, replaceFile } from '../platform.ts';
import { runLater } from '../steps.ts';
import { type Checkpoint, checkFits, decodeCheckpoint, encodeCheckpoint } from './checkpoint.ts';
import { type Frozen, Network } from './network.ts';
import type { Optimizer } from './optimizers.ts';
import { buildStepGraph } from './step-graph.ts';
import { StepRunner } from './step-runner.ts';

export interface TrainerOptions extends Omit<ModelOptions, 'quantization'> {
  /** A value of the function with one element, or the name of such an output. */
  readonly loss: ValueLike | string;
  readonly optimizer: Optimizer;
  /** The weights that stay as they are. Freezing a batch normalisation's mean makes it go by its stored statistics. */
  readonly frozen?: Frozen;
}

export interface StepResult {
  /** Before the update. */
  readonly loss: number;
  /** The function's outputs for this batch, before the update. */
  readonly outputs: Record<string, Tensor>;
}

export class Trainer implements Disposable {
  readonly #network: Network;
  readonly #optimizer: string;
  readonly #runner: StepRunner;
  readonly #model: Model;

  constructor(network: Network, optimizer: string, runner: StepRunner, compiler: Compiler) {
    this.#network = network;
    this.#optimizer = optimizer;
    this.#runner = runner;
    this.#model = new Model(runner, compiler);
  }

  get backend(): BackendName {
    return this.#model.backend;
  }

  /** What `step` takes. */
  get inputs(): readonly TensorInfo[] {
    return this.#model.inputs;
  }

  /** How many steps have been taken, those before a restored checkpoint included. */
  get steps(): number {
    return this.#runner.steps;
  }

  /** May be changed between steps, with no new compilation. */
  get learningRate(): number {
    return this.#runner.learningRate;
  }

  set learningRate(rate: number) {
    this.#runner.learningRate = rate;
  }

  /** Learns from one batch. A batch that is refused changes nothing. */
  step(feeds: NamedTensors): StepResult {
    const outputs = this.#model.runSync(feeds);
    return { loss: this.#runner.loss, outputs };
  }

  /** Copies of the weights that are being trained, and of the running statistics. */
  weights(): Record<string, Tensor> {
    const { state } = this.#runner;
    return Object.fromEntries([...this.#network.learnt.values()].map((name) => [name, state.get(name) as Tensor]));
  }

  /** The function with the weights as they are now, to compile or quantise. By default it has every output but the loss. */
  toInference(outputs?: readonly string[]): GraphFunction {
    const { loss, outputs: values } = this.#network;
    const names = outputs ?? [...values.keys()].filter((name) => values.get(name) !== loss);
    if (names.length === 0)
      throw new OpsmithError('The function has no output but the loss. Add one with createOutput.');
    return this.#network.withTensors(this.weights(), names);
  }

  /** The bytes of a checkpoint, as things stand at the call. */
  async checkpoint(): Promise<Uint8Array> {
    return joinBytes(await encodeCheckpoint(this.#current()));
  }

  /** Writes a checkpoint. The file is replaced whole or not at all. */
  async save(path: string): Promise<void> {
    await replaceFile(path, await encodeCheckpoint(this.#current()));
  }

  /** Goes on from a checkpoint's path or bytes. One that is refused changes nothing. */
  async restore(source: string | Uint8Array): Promise<void> {
    const place = typeof source === 'string' ? `The checkpoint ${source}` : 'The checkpoint';
    const bytes = typeof source === 'string' ? await readBinaryFile(source) : new Uint8Array(source);
    const found = await decodeCheckpoint(bytes, place);
    checkFits(found, this.#optimizer, this.#runner.stateTypes, place);
    this.#runner.state = found.tensors;
    this.#runner.steps = found.steps;
    this.#runner.learningRate = found.learningRate;
  }

  /** Gives the memory and the threads back. */
  dispose(): void {
    this.#model.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #current(): Checkpoint {
    const { state, steps, learningRate } = this.#runner;
    return { tensors: state, optimizer: this.#optimizer, steps, learningRate };
  }
}

function lossOf(fn: GraphFunction, given: ValueLike | string): Value {
  const loss = typeof given === 'string' ? fn.outputValue(given) : toValue(given);
  if (!(loss instanceof Value) || loss.producer === undefined || !fn.nodes.has(loss.producer))
    throw new OpsmithError('loss must be a value that the function computes, or the name of one of its outputs.');
  if (loss.type.size === 1) return loss;
  throw new OpsmithError(`The loss is ${loss.type}, but must have one element. Average it with BatchedReduceMean.`);
}

/** Compiles the training step of `fn`, which is left as it is. */
export async function createTrainer(fn: GraphFunction, options: TrainerOptions): Promise<Trainer> {
  const { optimizer, frozen = [] } = options;
  if (typeof optimizer?.update !== 'function') throw new OpsmithError('optimizer is missing. Use sgd() or adam().');
  const compiler = new Compiler(resolveOptions({ ...options, quantization: undefined }));
  const network = new Network(fn, lossOf(fn, options.loss), frozen);
  const step = buildStepGraph(network, optimizer, compiler.settings.pack);
  const instructions = compiler.toInstructions(step.graph);
  instructions.stateCount = step.state.size;
  const { executable } = await runLater(compiler.compile(instructions));
  const runner = new StepRunner(step, executable, [...instructions.guards.values()], optimizer.learningRate);
  return new Trainer(network, optimizer.name, runner, compiler);
}
