// What one step of a Recurrence computes for one unit, as formulas that its reference and compiled kernels share.
import type { RecurrenceInst, RecurrentActivation } from '../../generated/index.ts';
import { type Formula, range, type StorageKind, scalar, type Variable, variable } from '../core/index.ts';

const { abs, add, clamp, div, exp, expm1, log1p, lt, max, mul, neg, select, sigmoid, sub, tanh } = scalar;

/** The state that a step changes. `resetHidden` is the hidden state of a `gru` after its reset gate. */
export type State = 'hidden' | 'cell' | 'resetHidden';

/** Rows of one element per unit. `products` are those of the weights; these and `projected` have a row per gate. */
export type Source = State | 'projected' | 'products' | 'peepholes' | 'resetBias';

/** Multiplies a state by the weights of some gates, and then updates each unit on its own. */
export interface Phase {
  readonly multiplied: State;
  readonly gates: readonly number[];
  /** All are computed before any is stored. */
  readonly updates: readonly (readonly [State, Formula])[];
}

export interface RecurrentStep {
  readonly phases: readonly Phase[];
  /** What each variable of the formulas stands for. */
  readonly reads: ReadonlyMap<Variable, { readonly source: Source; readonly row: number }>;
}

const ACTIVATIONS: Readonly<Record<RecurrentActivation, (x: Formula, alpha: number, beta: number) => Formula>> = {
  sigmoid,
  tanh,
  relu: (x) => max(x, 0),
  affine: (x, alpha, beta) => add(mul(x, alpha), beta),
  leakyRelu: (x, alpha) => select(lt(x, 0), mul(x, alpha), x),
  thresholdedRelu: (x, alpha) => select(lt(x, alpha), 0, x),
  scaledTanh: (x, alpha, beta) => mul(tanh(mul(x, beta)), alpha),
  hardSigmoid: (x, alpha, beta) => clamp(add(mul(x, alpha), beta), 0, 1),
  elu: (x, alpha) => select(lt(x, 0), mul(expm1(x), alpha), x),
  softsign: (x) => div(x, add(abs(x), 1)),
  softplus: (x) => add(max(x, 0), log1p(exp(neg(abs(x))))),
};

export function recurrentStep(instruction: RecurrenceInst): RecurrentStep {
  const { unit, activations, alphas, betas, clip, coupled, peepholes, resetBias } = instruction;
  const reads = new Map<Variable, { source: Source; row: number }>();
  const read = (source: Source, row = 0): Formula => {
    const value = variable(instruction.hidden.type.kind as StorageKind);
    reads.set(value, { source, row });
    return value;
  };
  const activate = (which: number, x: Formula): Formula =>
    ACTIVATIONS[activations[which]](x, alphas[which], betas[which]);
  const gate = (which: number, x: Formula): Formula => activate(which, clip === Infinity ? x : clamp(x, -clip, clip));
  const sum = (row: number): Formula => add(read('projected', row), read('products', row));

  if (unit === 'rnn')
    return { reads, phases: [{ multiplied: 'hidden', gates: [0], updates: [['hidden', gate(0, sum(0))]] }] };
  if (unit === 'lstm') {
    const peeping = (row: number, cell: Formula): Formula =>
      gate(0, peepholes ? add(sum(row), mul(read('peepholes', row), cell)) : sum(row));
    const before = read('cell');
    const input = peeping(0, before);
    const cell = add(mul(coupled ? sub(1, input) : peeping(2, before), before), mul(input, gate(1, sum(3))));
    const hidden = mul(peeping(1, cell), activate(2, cell));
    const updates: Phase['updates'] = [
      ['cell', cell],
      ['hidden', hidden],
    ];
    return { reads, phases: [{ multiplied: 'hidden', gates: range(4), updates }] };
  }

  const [before, update, reset] = [read('hidden'), gate(0, sum(0)), gate(0, sum(1))];
  const towards = (candidate: Formula): Phase['updates'] => [
    ['hidden', add(mul(sub(1, update), gate(1, candidate)), mul(update, before))],
  ];
  if (unit === 'gru') {
    const resetting: Phase = { multiplied: 'hidden', gates: [0, 1], updates: [['resetHidden', mul(reset, before)]] };
    return { reads, phases: [resetting, { multiplied: 'resetHidden', gates: [2], updates: towards(sum(2)) }] };
  }
  const product = resetBias ? add(read('products', 2), read('resetBias')) : read('products', 2);
  const updates = towards(add(read('projected', 2), mul(reset, product)));
  return { reads, phases: [{ multiplied: 'hidden', gates: range(3), updates }] };
}
