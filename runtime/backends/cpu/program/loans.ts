// Native code can work on large inputs and outputs where they lie, which spares copying them to and from the arena.
// Either host can work on its own copy of a steady input.
import { Tensor } from '../../../core/index.ts';
import type { Host } from '../host/host.ts';
import type { ProgramLayout } from './plan.ts';
import { type SteadyInputs, SteadyTensor } from './steady-inputs.ts';

/** Below this, a copy costs less than pointing the program elsewhere. */
const smallestLoanBytes = 16384;

/** Setting the table takes about as long for each entry as copying this many bytes. */
const bytesPerTableEntry = 512;

/** An input or output, and the entries of the table that point into it, with their offsets from its start. */
interface Loan {
  readonly position: number;
  readonly bytes: number;
  readonly entries: readonly (readonly [slot: number, offset: number])[];
}

/** The tensors of one run that stand in for blocks of the arena, by position, and the table that points at them. */
export interface Lent {
  readonly inputs: readonly (Tensor | undefined)[];
  readonly outputs: readonly (Tensor | undefined)[];
  readonly table: readonly number[];
}

/** What a run may use where it lies. */
export interface Lending {
  readonly inputs: boolean;
  readonly outputs: boolean;
}

/** It may allocate. */
export type Lender = (inputs: readonly Tensor[], lending: Lending) => Lent;

/** A program's arena and table for one set of shapes. */
export interface ArenaView {
  readonly table: readonly number[];
  readonly blockAddress: (block: number) => number;
  readonly inputs: readonly ArrayBufferView[];
  readonly outputs: readonly Tensor[];
}

/** Gives a way to lend tensors to each run, unless that would not pay. */
export function planLoans(
  { addressOf, outputBuffer }: Pick<Host, 'addressOf' | 'outputBuffer'>,
  steady: SteadyInputs,
  layout: ProgramLayout,
  view: ArenaView,
): Lender | undefined {
  let savedBytes = 0;
  const loansOf = (placements: ProgramLayout['inputs'], sizes: readonly number[]): Loan[] =>
    placements.flatMap(({ storage }, position) => {
      if (sizes[position] < smallestLoanBytes || !layout.lendableBlocks.includes(storage as number)) return [];
      savedBytes += sizes[position];
      const slots = [...layout.table.keys()].filter((slot) => layout.table[slot].block === storage);
      const start = view.blockAddress(storage as number);
      return {
        position,
        bytes: sizes[position],
        entries: slots.map((slot) => [slot, view.table[slot] - start] as const),
      };
    });
  const inputLoans = loansOf(
    layout.inputs,
    view.inputs.map((data) => data.byteLength),
  );
  const outputLoans = loansOf(
    addressOf ? layout.outputs : [],
    view.outputs.map(({ data }) => data.byteLength),
  );
  if (savedBytes <= bytesPerTableEntry * view.table.length) return undefined;

  return (inputs, lending) => {
    const table = [...view.table];
    const lend = (
      loans: readonly Loan[],
      tensorAt: (position: number) => Tensor | undefined,
    ): (Tensor | undefined)[] => {
      const lent: (Tensor | undefined)[] = [];
      for (const { position, bytes, entries } of loans) {
        const tensor = tensorAt(position);
        // A tensor whose buffer was transferred away has no bytes left.
        if (tensor?.data.byteLength !== bytes) continue;
        const address = tensor instanceof SteadyTensor ? steady.addressOf(tensor, position) : addressOf?.(tensor.data);
        if (address === undefined) continue;
        for (const [slot, offset] of entries) table[slot] = address + offset;
        lent[position] = tensor;
      }
      return lent;
    };
    const fresh = (position: number): Tensor | undefined => {
      const { element, dims, data } = view.outputs[position];
      return outputBuffer && Tensor.view(element, [...dims], outputBuffer(data.byteLength), 0);
    };
    return {
      inputs: lend(inputLoans, (position) =>
        lending.inputs || inputs[position] instanceof SteadyTensor ? inputs[position] : undefined,
      ),
      outputs: lend(lending.outputs ? outputLoans : [], fresh),
      table,
    };
  };
}
