// Passes that let buffers share memory, so that copies go away and less memory passes through the caches.
import { ConcatInst, CopyInst, TensorViewInst } from '../../../generated/index.ts';
import { type Instruction, joinStarts, sameElement, type TensorBuffer } from '../../core/index.ts';
import { mayOverwrite } from '../aliasing.ts';
import type { IRFunction } from '../function.ts';
import { MemorySharing } from './memory-sharing.ts';

/** Whether the two sides of a copy at `position` are never needed with different contents after it. */
function neverDiffer(memory: MemorySharing, dest: TensorBuffer, src: TensorBuffer, position: number): boolean {
  const staysSame = memory.usageOf(dest).lastWrite === position && memory.usageOf(src).lastWrite < position;
  return staysSame || memory.diesAt(src, position);
}

/** This is also what makes a scatter update its input in place, when nothing else needs that. */
export function copiesAsViews(fn: IRFunction): IRFunction {
  const memory = new MemorySharing(fn);
  return memory.rewrite((instruction, position) => {
    if (!(instruction instanceof CopyInst)) return [instruction];
    const { dest, src } = instruction;
    const mayShare = memory.usageOf(dest).first === position && neverDiffer(memory, dest, src, position);
    // Either the destination is read where the source lies, or the source is computed where the copy would put it.
    return mayShare && (memory.tryMove(dest, src) || memory.tryMove(src, dest)) ? [] : [instruction];
  });
}

function hasContiguousParts({ dest, inputs, axis }: ConcatInst): boolean {
  const areSameElements = inputs.every(({ type }) => sameElement(type.element, dest.type.element));
  return areSameElements && dest.dims.slice(0, axis).every((size) => size === 1);
}

/** The parts of a concatenation are computed in its result, or else copied there. */
export function concatenationsAsViews(fn: IRFunction): IRFunction {
  const memory = new MemorySharing(fn);
  return memory.rewrite((instruction, position) => {
    if (!(instruction instanceof ConcatInst) || !hasContiguousParts(instruction)) return [instruction];
    const { name, dest, inputs, axis } = instruction;
    if (memory.usageOf(dest).first !== position) return [instruction];
    const starts = joinStarts(inputs, axis);
    const copies = inputs.flatMap((src, part) => {
      const offsets = dest.dims.map((_, along) => (along === axis ? starts[part] : 0));
      const view = new TensorViewInst({ name: `${name}_part`, src: dest, ty: src.type, offsets });
      const isInPlace = neverDiffer(memory, view, src, position) && memory.tryMove(src, view);
      return isInPlace ? [] : [new CopyInst({ name, dest: view, src })];
    });
    return copies.length < inputs.length ? copies : [instruction];
  });
}

/** An operand that dies here, and that the instruction may overwrite in every field in which it reads that memory. */
function overwritable(
  memory: MemorySharing,
  instruction: Instruction,
  position: number,
): [TensorBuffer, TensorBuffer] | undefined {
  const operands = instruction.operandEntries();
  const written = operands.find(([{ direction }]) => direction === 'out');
  if (written === undefined || instruction.info.inPlace === undefined) return undefined;
  const [, dest] = written;
  const src = instruction.reads.find((read) => {
    const sharers = operands.filter(([, other]) => memory.usageOf(other) === memory.usageOf(read));
    const isSafe = sharers.every((entry) => entry[1] === read && mayOverwrite(instruction, written, entry));
    return isSafe && memory.diesAt(read, position) && memory.canMove(dest, read);
  });
  return src && memory.usageOf(dest).first === position ? [dest, src] : undefined;
}

/** Writes results over inputs that are no longer needed. */
export function updateInPlace(fn: IRFunction): IRFunction {
  const memory = new MemorySharing(fn);
  return memory.rewrite((instruction, position) => {
    const pair = overwritable(memory, instruction, position);
    if (pair) memory.move(...pair);
    return [instruction];
  });
}
