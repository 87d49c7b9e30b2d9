// ONNX's loops. Each runs between two stages, and calls a compiled body once for each iteration.
import type { RunContext } from '../../../api/program.ts';
import { type Steps, yielder } from '../../../api/steps.ts';
import { range, Tensor } from '../../../core/index.ts';
import { Attributes } from '../attributes.ts';
import { type Carried, Sequence } from '../carried.ts';
import { type OnnxGraph, type OnnxNode, type Wire, withPlace } from '../model.ts';
import { stackSlices, takeSlice } from './host-tensors.ts';

type Values = readonly Carried<Tensor>[];

/** Takes what the stage before it hands on, and gives the node's outputs. */
export type HostStep = (values: Values, run: RunContext) => Steps<Values>;

export interface Subgraph {
  /** What `run` takes after the graph's own inputs. */
  readonly captures: readonly Wire[];
  readonly run: HostStep;
}

interface LoopCall {
  readonly node: Attributes;
  readonly body: OnnxGraph;
  readonly inputs: Values;
  iterate(inputs: Values): Steps<Values>;
}

function tensorsIn(values: Values, node: Attributes): Tensor[] {
  return values.map((value) =>
    value instanceof Tensor ? value : node.fail('a tensor is needed where a sequence or nothing is given'),
  );
}

/** What each iteration gave at one `position`. */
function outputsAt(iterations: readonly Values[], position: number, node: Attributes): Tensor[] {
  const values = iterations.map((outputs) => outputs[position]);
  return tensorsIn(values, node);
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
    const slices = outputsAt(iterations, position, node);
    return stackSlices(node, reversed[position] ? slices.reverse() : slices, axes[position] ?? 0, wire.declared);
  });
}

function* loop(call: LoopCall): Steps<Values> {
  const [limit, condition, ...initial] = call.inputs;
  const first = (value: Carried<Tensor>): number => Number(tensorsIn([value], call.node)[0].data[0]);
  const count = limit === undefined ? Infinity : first(limit);
  const iterations: Values[] = [];
  let carried = initial;
  let goesOn = condition ?? new Tensor('bool', [true], []);
  for (let iteration = 0; iteration < count && (condition === undefined || first(goesOn)); iteration++) {
    const [nextCondition, ...outputs] = yield* call.iterate([new Tensor('int64', [iteration], []), goesOn, ...carried]);
    [goesOn] = tensorsIn([nextCondition], call.node);
    carried = outputs.slice(0, initial.length);
    if (outputs.length > initial.length) iterations.push(outputs.slice(initial.length));
  }
  return [...carried, ...stackOutputs(call, iterations, 1 + initial.length)];
}

function* scan(call: LoopCall): Steps<Values> {
  const { node, inputs } = call;
  const stateCount = inputs.length - node.int('num_scan_inputs');
  if (stateCount < 0 || stateCount >= inputs.length) node.fail(`num_scan_inputs must be from 1 to ${inputs.length}`);
  const scanned = tensorsIn(inputs.slice(stateCount), node);
  const axes = scanned.map((tensor, position) =>
    node.axis(node.ints('scan_input_axes', [])[position] ?? 0, tensor.dims.length),
  );
  const reversed = node.ints(node.opset < 9 ? 'directions' : 'scan_input_directions', []);
  const lengths = scanned.map((tensor, position) => tensor.dims[axes[position]]);
  if (lengths.some((length) => length !== lengths[0]))
    node.fail(`the scanned inputs have different lengths, ${lengths.join(', ')}`);

  const iterations: Values[] = [];
  let state = inputs.slice(0, stateCount);
  for (let step = 0; step < lengths[0]; step++) {
    const slices = scanned.map((tensor, position) =>
      takeSlice(tensor, axes[position], reversed[position] ? lengths[0] - 1 - step : step),
    );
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
  const tensors = tensorsIn(batched, call.node);
  const batches: Values[] = [];
  for (const batch of range(tensors[0]?.dims[0] ?? 0))
    batches.push(yield* scan({ ...call, inputs: tensors.map((tensor) => takeSlice(tensor, 0, batch)) }));
  return stackOutputs(call, batches, 0);
}

function* sequenceMap({ node, body, inputs, iterate }: LoopCall): Steps<Values> {
  const count = inputs[0] instanceof Sequence ? inputs[0].items.length : node.fail('input 0 must be a sequence');
  if (inputs.some((input) => input instanceof Sequence && input.items.length !== count))
    node.fail('the sequences have different lengths');
  const iterations: Values[] = [];
  for (const position of range(count))
    iterations.push(yield* iterate(inputs.map((input) => (input instanceof Sequence ? input.items[position] : input))));
  return body.outputs.map((_, position) => new Sequence(outputsAt(iterations, position, node)));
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

export function isRunByHost({ domain, op }: OnnxNode): boolean {
  return domain === '' && LOOPS.has(op);
}

/** `wires` names the values that the step will be given. */
export function prepareHostStep(
  onnxNode: OnnxNode,
  wires: readonly Wire[],
  constants: ReadonlyMap<Wire, Tensor>,
  compile: (graph: OnnxGraph) => Subgraph,
): HostStep {
  const node = new Attributes(onnxNode);
  const body = node.subgraph('body');
  const subgraph = compile(body);
  const runLoop = LOOPS.get(onnxNode.op) as (call: LoopCall) => Steps<Values>;
  return function* (values, run) {
    const read = (wire: Wire | undefined): Carried<Tensor> =>
      wire && (wires.includes(wire) ? values[wires.indexOf(wire)] : (constants.get(wire) ?? wire.initializer));
    const captured = subgraph.captures.map(read);
    const breathe = yielder(run.signal);
    function* iterate(inputs: Values): Steps<Values> {
      if (inputs.length !== body.inputs.length)
        node.fail(`its body takes ${body.inputs.length} inputs, but is given ${inputs.length}`);
      yield* breathe();
      return yield* subgraph.run([...inputs, ...captured], run);
    }
    try {
      const outputs = yield* runLoop({ node, body, inputs: onnxNode.inputs.map(read), iterate });
      node.checkOutputCount(outputs.length);
      return onnxNode.outputs.map((_, position) => outputs[position]);
    } catch (error) {
      throw withPlace(error, onnxNode);
    }
  };
}
