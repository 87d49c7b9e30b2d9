// Reads and writes the elements of any buffer as the numbers that they stand for, for kernels that serve every kind.
import {
  bytesPerElement,
  type ElementType,
  isFloatKind,
  isHalfKind,
  type StorageKind,
  storageKind,
  type TensorBuffer,
} from '../../../core/index.ts';
import { cast, memoryKindOf } from '../formula/operations.ts';
import { forEachGroup } from '../formula/vector-loop.ts';
import type { StepBuilder } from '../host/step.ts';
import { hasVectorType, memoryKinds, type Operand, type Pointer, type Value } from '../loop/index.ts';
import type { StepContext } from './compiled-kernel.ts';

/** One element, or a vector of consecutive ones of which perhaps only `count` matter. */
export interface Span {
  readonly isVector: boolean;
  readonly count?: Value;
}

const single: Span = { isVector: false };

export function loadSpan(builder: StepBuilder, pointer: Pointer, { isVector, count }: Span): Value {
  return isVector ? builder.loadVector(pointer, count) : builder.load(pointer);
}

/** `stored - offset` as a float. For 32 bits it goes by halves, since the whole could wrap around. */
function stepsFrom({ kind, offset }: Exclude<ElementType, string>, stored: Value): Value {
  if (kind !== 'qint32') return stored.sub(offset).to('f32');
  const [high, low] = [stored.shr(16).sub(offset >> 16), stored.and(0xffff).sub(offset & 0xffff)];
  return high.to('f32').mul(0x10000).add(low.to('f32'));
}

export class Elements {
  /** The kind in which arithmetic on them is done: float32 for quantised kinds and 16-bit floats. */
  readonly kind: StorageKind;
  /** The first element, as it is stored. */
  readonly start: Pointer;
  readonly #builder: StepBuilder;
  readonly #element: ElementType;
  readonly #stored: StorageKind;

  constructor(builder: StepBuilder, context: StepContext, buffer: TensorBuffer) {
    this.#builder = builder;
    this.#element = buffer.type.element;
    this.#stored = storageKind(buffer.type.kind);
    this.kind = typeof this.#element !== 'string' || isHalfKind(this.#stored) ? 'float32' : this.#stored;
    this.start = builder.pointer(context.address(buffer), memoryKindOf[this.#stored]);
  }

  get(position: Operand, span = single): Value {
    const stored = loadSpan(this.#builder, this.start.at(position), span);
    if (typeof this.#element !== 'string') return stepsFrom(this.#element, stored).mul(this.#element.scale);
    if (this.kind === 'bool') return stored.ne(0);
    return this.kind === this.#stored ? stored : cast(this.#stored, this.kind, stored);
  }

  set(position: Operand, value: Value, span = single): void {
    const element = this.#element;
    const number = typeof element === 'string' ? value : value.div(element.scale).nearest().add(element.offset);
    const stored = this.kind === this.#stored ? number : cast(this.kind, this.#stored, number);
    this.#builder.store(this.start.at(position), stored.to(memoryKinds[this.start.element].type), span.count);
  }

  /** Covers the positions below `length`, with vectors if there are any of this kind. */
  forEachSpan(length: Value, visit: (position: Value, span: Span) => void): void {
    if (length.known === 1 || !hasVectorType(memoryKinds[this.start.element].type)) {
      this.#builder.repeat(length, (position) => visit(position, single));
    } else {
      forEachGroup(this.#builder, 0, length, 1, ({ start, count }) => visit(start, { isVector: true, count }));
    }
  }
}

/** Copies consecutive elements, without a call for a single one. */
export function copyElements(builder: StepBuilder, to: Pointer, from: Pointer, length: Value): void {
  if (length.known === 1) builder.store(to, builder.load(from));
  else builder.copy(to, from, length);
}

/** A signed integer with the order of `value`, as wide as it is. The two zeros are equal, and NaN is the greatest. */
export function orderedKey(kind: StorageKind, value: Value): Value {
  const [type, width] = bytesPerElement(kind) > 4 ? (['i64', 64] as const) : (['i32', 32] as const);
  const signBit = 1n << BigInt(width - 1);
  if (kind === 'uint32' || kind === 'uint64') return value.xor(signBit);
  if (!isFloatKind(kind)) return value.to(type);
  // Arithmetic on the sign, since a branch on it could not be predicted.
  const bits = value.bitcast(type);
  const sign = bits.shr(width - 1);
  const signed = bits
    .and(signBit - 1n)
    .xor(sign)
    .sub(sign);
  return value.ne(value).select(signBit - 1n, signed);
}
