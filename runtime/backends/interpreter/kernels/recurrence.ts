// The reference kernel of Recurrence: one item of the batch at a time.
import type { RecurrenceInst } from '../../../../generated/index.ts';
import { indexError, type KernelContext, type TensorBuffer } from '../../../core/index.ts';
import { recurrentStep, type Source } from '../../recurrent-unit.ts';
import { Evaluator } from '../evaluator.ts';

export function recurrenceKernel(instruction: RecurrenceInst, context: KernelContext): void {
  const dataOf = (buffer: TensorBuffer | undefined): Float64Array =>
    buffer ? (context.tensor(buffer).data as Float64Array) : new Float64Array();
  const [steps, batch, units] = context.tensor(instruction.outputs).dims;
  const [gates] = context.tensor(instruction.weights).dims;
  const [outputs, weights] = [dataOf(instruction.outputs).fill(0), dataOf(instruction.weights)];
  dataOf(instruction.lastHidden).set(dataOf(instruction.hidden));
  dataOf(instruction.lastCell).set(dataOf(instruction.cell));
  const part = (buffer: TensorBuffer, position: number, length: number): Float64Array =>
    dataOf(buffer).subarray(position * length, (position + 1) * length);

  const { phases, reads } = recurrentStep(instruction);
  // The formulas read only variables, so the first serves to tell the evaluator which subtrees are shared.
  const [[, value]] = phases[0].updates;
  const evaluator = new Evaluator({ dest: instruction.outputs, at: [], value }, context, instruction.place);
  const timesRow = (state: Float64Array, row: number): number =>
    state.reduce((sum, item, column) => sum + item * weights[row * units + column], 0);
  const advance = (rows: Readonly<Record<Source, Float64Array>>): void => {
    for (const { multiplied, gates: multipliedGates, updates } of phases) {
      for (const gate of multipliedGates) {
        for (let row = gate * units; row < (gate + 1) * units; row++)
          rows.products[row] = timesRow(rows[multiplied], row);
      }
      for (let unit = 0; unit < units; unit++) {
        for (const [variable, { source, row }] of reads)
          evaluator.cell(variable).value = rows[source][row * units + unit];
        evaluator.tick();
        for (const [state, formula] of updates) rows[state][unit] = Number(evaluator.compile(formula)());
      }
    }
  };

  const shared = {
    products: new Float64Array(gates * units),
    resetHidden: new Float64Array(units),
    peepholes: dataOf(instruction.peepholes),
    resetBias: dataOf(instruction.resetBias),
  };
  for (let item = 0; item < batch; item++) {
    const length = instruction.lengths ? dataOf(instruction.lengths)[item] : steps;
    if (length < 0 || length > steps) throw indexError(instruction.place, length, steps + 1);
    const [hidden, cell] = [part(instruction.lastHidden, item, units), part(instruction.lastCell, item, units)];
    for (let step = 0; step < length; step++) {
      const position = (instruction.reverse ? length - 1 - step : step) * batch + item;
      advance({ ...shared, hidden, cell, projected: part(instruction.projected, position, gates * units) });
      outputs.set(hidden, position * units);
    }
  }
}
