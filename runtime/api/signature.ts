// Matches the tensors of a run against the types that a program was compiled for, and finds the symbols' values.
import {
  type Bindings,
  evaluateDim,
  type Guard,
  OpsmithError,
  sameElement,
  symbolName,
  type Tensor,
  type TensorType,
} from '../core/index.ts';

export interface NamedType {
  readonly name: string;
  readonly type: TensorType;
}

/** A copy, which keeps neither the value nor its graph alive. */
export function namedType({ name, type }: NamedType): NamedType {
  return { name, type };
}

/** Why some tensors do not suit a program. */
export class Mismatch {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

/** For when there is no other program to try, so that a mismatch is the caller's error. */
export function requireMatch(outcome: Bindings | Mismatch): Bindings {
  if (outcome instanceof Mismatch) throw new OpsmithError(outcome.message);
  return outcome;
}

const NO_BINDINGS: Bindings = new Map();

/** `known` holds symbols whose values come from elsewhere than the shapes. */
export function bindSymbols(
  inputs: readonly NamedType[],
  tensors: readonly Tensor[],
  known = NO_BINDINGS,
): Bindings | Mismatch {
  const bindings = new Map(known);
  for (const [position, { type }] of inputs.entries()) {
    for (const [axis, size] of type.dims.entries()) {
      const name = symbolName(size);
      if (name !== undefined && !bindings.has(name)) bindings.set(name, tensors[position].dims[axis] ?? 0);
    }
  }
  for (const [position, { name, type }] of inputs.entries()) {
    const { element, dims } = tensors[position];
    const fits =
      dims.length === type.rank && type.dims.every((size, axis) => evaluateDim(size, bindings) === dims[axis]);
    if (fits && sameElement(element, type.element)) continue;
    const resolved = type.withDims(type.resolve(bindings));
    const here = fits || dims.length !== type.rank || resolved.equals(type) ? '' : `, here ${resolved},`;
    return new Mismatch(`Input ${JSON.stringify(name)}: expected ${type}${here || ','} but got ${tensors[position]}.`);
  }
  return bindings;
}

export function brokenGuard(guards: Iterable<Guard>, bindings: Bindings): Mismatch | undefined {
  for (const { condition, message } of guards) {
    if (evaluateDim(condition, bindings) !== 0) continue;
    return new Mismatch(`${message} Here ${[...bindings].map(([name, value]) => `${name} is ${value}`).join(', ')}.`);
  }
  return undefined;
}

export class Signature {
  readonly inputs: readonly NamedType[];
  readonly guards: readonly Guard[];
  /** Most runs have the shapes of the one before. */
  #last: { readonly dims: readonly (readonly number[])[]; readonly bindings: Bindings } | undefined;

  constructor(inputs: readonly NamedType[], guards: readonly Guard[]) {
    this.inputs = inputs;
    this.guards = guards;
  }

  /** Gives the same object again while the shapes, and the symbols in `known`, stay the same. */
  match(tensors: readonly Tensor[], known = NO_BINDINGS): Bindings | Mismatch {
    if (this.#last !== undefined && this.#isRepeat(tensors, this.#last.dims)) {
      const { bindings } = this.#last;
      if (known.size === 0 || [...known].every(([name, value]) => bindings.get(name) === value)) return bindings;
    }
    const bindings = bindSymbols(this.inputs, tensors, known);
    if (bindings instanceof Mismatch) return bindings;
    const broken = brokenGuard(this.guards, bindings);
    if (broken !== undefined) return broken;
    this.#last = { dims: tensors.map((tensor) => [...tensor.dims]), bindings };
    return bindings;
  }

  #isRepeat(tensors: readonly Tensor[], lastDims: readonly (readonly number[])[]): boolean {
    for (let position = 0; position < lastDims.length; position++) {
      const { element, dims } = tensors[position];
      const last = lastDims[position];
      if (dims.length !== last.length || !sameElement(element, this.inputs[position].type.element)) return false;
      for (let axis = 0; axis < last.length; axis++) if (dims[axis] !== last[axis]) return false;
    }
    return true;
  }
}
