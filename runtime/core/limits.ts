// The limits on what a model may ask for. docs/limits.md lists them.
import { bytesPerElement, type ElementKind } from './element-kind.ts';
import { OpsmithError } from './errors.ts';
import type { Shape } from './symbolic/polynomial.ts';

export const LIMITS = {
  /** Keeps every index and byte offset within a signed 32-bit integer. */
  tensorBytes: 2 ** 31 - 1,
  /** The most that Protocol Buffers and FlatBuffers can hold. */
  fileBytes: 2 ** 31 - 1,
  rank: 32,
  /** Of a list that is built an item at a time while compiling: axes, taps, parts of a split. */
  listItems: 2 ** 22,
  /** The elements of a window that has more than its whole input. */
  paddedWindow: 2 ** 22,
  /** After local functions are inlined. */
  nodes: 1_000_000,
  /** Of subgraphs and local functions, together. */
  nesting: 64,
} as const;

/** Which limit a tensor is past, if any. Empty and symbolic axes count as if they had one element. */
export function limitPassed(kind: ElementKind, dims: Shape): string | undefined {
  if (dims.length > LIMITS.rank) return `has ${dims.length} axes, and the limit is ${LIMITS.rank}`;
  let bytes = bytesPerElement(kind);
  for (const size of dims) {
    if (typeof size !== 'number') continue;
    if (size < 0) return 'has a negative size';
    bytes *= Math.max(size, 1);
  }
  return bytes > LIMITS.tensorBytes ? 'is over the limit of 2 GiB for one tensor' : undefined;
}

export function checkTensorSize(kind: ElementKind, dims: Shape): void {
  const problem = limitPassed(kind, dims);
  if (problem !== undefined) throw new OpsmithError(`${kind}[${dims.slice(0, LIMITS.rank + 1)}] ${problem}.`);
}
