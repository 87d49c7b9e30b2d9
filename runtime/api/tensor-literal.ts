// Tensors as JSON and YAML hold them: nested lists, or an object that also gives the shape and the kind.
import { type ElementKind, type ElementType, type ElementValue, isQuantizedKind, OpsmithError } from '../core/index.ts';
import { LIMITS } from '../core/limits.ts';

/** A tensor in full. Nested lists alone stand for `values`. */
export interface TensorLiteral {
  readonly kind?: ElementKind;
  readonly scale?: number;
  readonly offset?: number;
  readonly dims?: readonly number[];
  readonly values?: unknown;
}

export function elementOf({ kind, scale = 1, offset = 0 }: TensorLiteral): ElementType | undefined {
  return kind !== undefined && isQuantizedKind(kind) ? { kind, scale, offset } : kind;
}

/** Strings stand for what JSON has no number for: integers beyond 2^53, NaN and the infinities. */
function elementValue(written: unknown): ElementValue | undefined {
  if (typeof written === 'number' || typeof written === 'boolean') return written;
  if (typeof written !== 'string') return undefined;
  if (/^-?\d+$/.test(written)) return BigInt(written);
  return /^(NaN|-?Infinity)$/.test(written) ? Number(written) : undefined;
}

function readLists(lists: unknown): { values: ElementValue[]; dims: number[] } {
  const dims: number[] = [];
  for (let list = lists; Array.isArray(list); list = list[0]) dims.push(list.length);
  if (dims.length > LIMITS.rank) throw new OpsmithError(`Its lists are nested more than ${LIMITS.rank} deep.`);
  const values: ElementValue[] = [];
  const place: number[] = [];
  const fail = (problem: string): never => {
    throw new OpsmithError(`${place.length > 0 ? `The item at [${place}]` : 'It'} ${problem}.`);
  };
  const read = (item: unknown): void => {
    const size = dims[place.length];
    if (size === undefined) {
      values.push(elementValue(item) ?? fail(`is ${JSON.stringify(item).slice(0, 40)}, and not a number`));
      return;
    }
    const list = Array.isArray(item) && item.length === size ? item : fail(`is not a list of ${size}, as the first is`);
    for (let position = 0; position < size; position++) {
      place.push(position);
      read(list[position]);
      place.pop();
    }
  };
  read(lists);
  return { values, dims };
}

export function readLiteral(written: unknown): {
  element?: ElementType;
  values: ElementValue[];
  dims: readonly number[];
} {
  const isInFull = typeof written === 'object' && written !== null && !Array.isArray(written);
  const literal: TensorLiteral = isInFull ? written : { values: written };
  if (literal.values === undefined && literal.dims === undefined)
    throw new OpsmithError('It is neither nested lists, nor an object with "dims" and "values".');
  const { values, dims } = readLists(literal.values === undefined ? [] : literal.values);
  if (literal.dims !== undefined && !Array.isArray(literal.dims)) throw new OpsmithError('"dims" is not a list.');
  return { element: elementOf(literal), values, dims: literal.dims ?? dims };
}
