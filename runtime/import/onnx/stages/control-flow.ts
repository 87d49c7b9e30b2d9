// ONNX's loops. Each runs between two stages, and calls a compiled body once for each iteration.

import type { RunContext } from '../../../api/program.ts';
import { type Steps, yielder } from '../../../api/steps.ts';
import { SteadyTensor } from '../../../backends/cpu/program/steady-inputs.ts';
import { insertAt, range, Tensor } from '../../../core/index.ts';
import { Attributes } from '../attributes.ts';
import { type Carried, Sequence } from '../carried.ts';
import type { OnnxGraph, OnnxNode, Wire } from '../model.ts';
import { join, slicer, tensorIn } from './host-tensors.ts';

export type Values = readonly Carried<Tensor>[];

export interface Subgraph {
  /** What `run` takes after the graph's own inputs. */
  readonly captures: readonly Wire[];
  run(values: Values, run: RunContext): Steps<Values>;
}

interface LoopCall {
  readonly node: Attributes;
  readonly body: OnnxGraph;
  readonly inputs: Values;
  iterate(inputs: Values): Steps<Values>;
}

/** The scan outputs, which follow the first `skipped` outputs of the body. */
function stackOutputs(
  { body, node }: LoopCall,
  iterations: readonly Values[],
  skipped: number,
  axes: readonly number[] = [],
  reversed: readonly number[] = [],
): Tensor[] {
  return body.outputs.slice(skipped).map((wire, position) => {
    const slices = iterations.map((outputs) => tensorIn(outputs[position], node));
    // With no iterations, the type is what the model declares for one.
    const dims = slices[0]?.dims ?? wire.declared?.dims?.map((size) => (typeof size === 'number' ? size : 0)) ?? [];
    const axis = node.axis(axes[position] ?? 0, dims.length + 1);
    if (slices.length === 0) return Tensor.zeros(wire.declared?.element ?? 'float32', insertAt(dims, axis, 0));
    return join(reversed[position] ? slices.reverse() : slices, axis, true);
  });
}

function* loop(call: LoopCall): Steps<Values> {
  const [limit, condition, ...initial] = call.inputs;
  const first = (value: Carried<Tensor>): number => Number(tensorIn(value, call.node).data[0]);
  const count = limit === undefined ? Infinity : first(limit);
  const iterations: Values[] = [];
  const skipped = 1 + initial.length;
  let carried = initial;
  let goesOn = condition ?? new Tensor('bool', [true], []);
  for (let iteration = 0; iteration < count && (condition === undefined || first(goesOn)); iteration++) {
    const outputs = yield* call.iterate([new Tensor('int64', [iteration], []), goesOn, ...carried]);
    goesOn = tensorIn(outputs[0], call.node);
    carried = outputs.slice(1, skipped);
    if (outputs.length > skipped) iterations.push(outputs.slice(skipped));
  }
  return [...carried, ...stackOutputs(call, iterations, skipped)];
}

function* scan(call: LoopCall): Steps<Values> {
  const { node, inputs } = call;
  const stateCount = inputs.length - node.int('num_scan_inputs');
  if (stateCount < 0 || stateCount >= inputs.length) node.fail(`num_scan_inputs must be from 1 to ${inputs.length}`);
  const scanned = inputs.slice(stateCount).map((input) => tensorIn(input, node));
  const axes = scanned.map((tensor, position) =>
    node.axis(node.ints('scan_input_axes', [])[position] ?? 0, tensor.dims.length),
  );
  const reversed = node.ints(node.opset < 9 ? 'directions' : 'scan_input_directions', []);
  const lengths = scanned.map((tensor, position) => tensor.dims[axes[position]]);
  if (lengths.some((length) => length !== lengths[0]))
    node.fail(`the scanned inputs have different lengths, ${lengths.join(', ')}`);

  const slicers = scanned.map((tensor, position) => slicer(tensor, axes[position]));
  const iterations: Values[] = [];
  let state = inputs.slice(0, stateCount);
  for (let step = 0; step < lengths[0]; step++) {
    const slices = slicers.map((sliceAt, position) => sliceAt(reversed[position] ? lengths[0] - 1 - step : step));
    const outputs = yield* call.iterate([...state, ...slices]);
    state = outputs.slice(0, stateCount);
    iterations.push(outputs.slice(stateCount));
  }
  const [outputAxes, outputsReversed] = [node.ints('scan_output_axes', []), node.ints('scan_output_directions', [])];
  return [...state, ...stackOutputs(call, iterations, stateCount, outputAxes, outputsReversed)];
}

/** In opset 8, every input and output of Scan has a batch axis in front. */
function* batchedScan(call: LoopCall): Steps<Values> {
  const [lengths, ...batched] = call.inputs;
  if (lengths !== undefined) call.node.fail('sequence_lens is not supported');
  const tensors = batched.map((input) => tensorIn(input, call.node));
  const batches: Values[] = [];
  for (const batch of range(tensors[0]?.dims[0] ?? 0))
    batches.push(yield* scan({ ...call, inputs: tensors.map((tensor) => slicer(tensor, 0)(batch)) }));
  return stackOutputs(call, batches, 0);
}

function* sequenceMap({ node, body, inputs, iterate }: LoopCall): Steps<Values> {
  const count = inputs[0] instanceof Sequence ? inputs[0].length : node.fail('input 0 must be a sequence');
  if (inputs.some((input) => input instanceof Sequence && input.length !== count))
    node.fail('the sequences have different lengths');
  const iterations: Values[] = [];
  for (const position of range(count))
    iterations.push(yield* iterate(inputs.map((input) => (input instanceof Sequence ? input.at(position) : input))));
  return body.outputs.map(
    (_, position) => new Sequence(iterations.map((outputs) => tensorIn(outputs[position], node))),
  );
}

const LOOPS = new Map<string, (call: LoopCall) => Steps<Values>>([
  ['Loop', loop],
  ['Scan', (call) => (call.node.opset < 9 ? batchedScan(call) : scan(call))],
  ['SequenceMap', sequenceMap],
]);

/** `If` needs no step of its own: the branch that is taken is traced in its place. */
export const CONTROL_FLOW_ATTRIBUTES: ReadonlyMap<string, readonly string[]> = new Map([
  ['If', ['then_branch', 'else_branch']],
  ['Loop', ['body']],
  [
    'Scan',
    [
      'body',
      'num_scan_inputs',
      'directions',
      'scan_input_axes',
      'scan_input_directions',
      'scan_output_axes',
      'scan_output_directions',
    ],
  ],
  ['SequenceMap', ['body']],
]);

export function isLoop({ domain, op }: OnnxNode): boolean {
  return domain === '' && LOOPS.has(op);
}

/** Gives a function that runs the loop, from a way to read what it takes and what its body captures. */
export function prepareLoop(
  onnxNode: OnnxNode,
  compile: (graph: OnnxGraph) => Subgraph,
): (read: (wire: Wire | undefined) => Carried<Tensor>, run: RunContext) => Steps<Values> {
  const node = new Attributes(onnxNode);
  const body = node.subgraph('body');
  const subgraph = compile(body);
  const runLoop = LOOPS.get(onnxNode.op) as (call: LoopCall) => Steps<Values>;
  return (read, run) => {
    const captured = subgraph.captures
      .map(read)
      .map((value) => (value instanceof Tensor ? SteadyTensor.of(value) : value));
    const breathe = yielder(run.signal);
    function* iterate(inputs: Values): Steps<Values> {
      if (inputs.length !== body.inputs.length)
        node.fail(`its body takes ${body.inputs.length} inputs, but is given ${inputs.length}`);
      yield* breathe();
      return yield* subgraph.run([...inputs, ...captured], run);
    }
    return runLoop({ node, body, inputs: onnxNode.inputs.map(read), iterate });
  };
}
