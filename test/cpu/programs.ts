// Builds small instruction functions from formulas, and holds the CPU backends against the interpreter on them.

import fc from 'fast-check';
import { describe, expect } from 'vitest';
import type { Backend, BackendOptions } from '../../runtime/backends/backend.ts';
import { native } from '../../runtime/backends/cpu/native.ts';
import { wasm } from '../../runtime/backends/cpu/wasm.ts';
import { interpreter } from '../../runtime/backends/interpreter/index.ts';
import { builtinPack } from '../../runtime/builtin-pack.generated.ts';
import {
  assign,
  type Bindings,
  type Dim,
  type ElementType,
  elementCount,
  type Formula,
  Instruction,
  isFloatKind,
  type OpInfo,
  type Scalar,
  type StorageKind,
  Tensor,
  type TensorBuffer,
  TensorType,
} from '../../runtime/core/index.ts';
import { IRBuilder } from '../../runtime/ir/builder.ts';
import type { IRFunction } from '../../runtime/ir/function.ts';
import { hasCompiler } from '../support/backends.ts';

type Element = (at: readonly Formula[]) => Scalar;

const info: OpInfo = {
  kind: 'Formula',
  operands: [
    { name: 'dest', direction: 'out' },
    { name: 'sources', direction: 'in', variadic: true },
  ],
  members: [],
  traits: [],
};

class FormulaInst extends Instruction {
  readonly kind = 'Formula';

  constructor(
    args: { name?: string; dest: TensorBuffer; sources: TensorBuffer[] },
    readonly element: Element,
  ) {
    super(info, args);
  }

  override assignments() {
    return [assign(this.operandNamed('dest'), this.element)];
  }
}

export class Program extends IRBuilder {
  readonly #choices = new Map<TensorBuffer, Choices>();

  /** Its elements are drawn from `choices`. By default they are small, and spread evenly. */
  input(kind: StorageKind, dims: (Dim | string)[], choices?: Choices): TensorBuffer {
    const buffer = this.createWeightVar('input', new TensorType(kind, dims), 'input');
    this.#choices.set(buffer, choices);
    return buffer;
  }

  constant(kind: StorageKind, dims: number[]): TensorBuffer {
    const count = elementCount(dims);
    return this.createConstant('constant', new Tensor(kind, spread(kind, count, count), dims));
  }

  output(element: ElementType, dims: readonly (Dim | string)[]): TensorBuffer {
    return this.createWeightVar('output', new TensorType(element, dims), 'output');
  }

  temporary(dims: readonly (Dim | string)[], element: ElementType = 'float32'): TensorBuffer {
    return this.createActivation('temporary', new TensorType(element, dims));
  }

  /** `sources` lists every buffer that `element` reads. */
  compute(dest: TensorBuffer, sources: TensorBuffer[], element: Element, name?: string): TensorBuffer {
    this.add(new FormulaInst({ name, dest, sources }, element));
    return dest;
  }

  choicesOf(input: TensorBuffer): Choices {
    return this.#choices.get(input);
  }
}

type Choices = readonly (number | bigint)[] | undefined;

function inputsFor(fn: IRFunction, bindings: Bindings, program?: Program): Tensor[] {
  return fn.inputs.map((input, seed) => {
    const [dims, choices] = [input.type.resolve(bindings), program?.choicesOf(input)];
    const values = choices
      ? fc.sample(fc.constantFrom(...choices), { numRuns: elementCount(dims), seed, unbiased: true })
      : spread(input.type.kind as StorageKind, elementCount(dims), seed);
    return new Tensor(input.type.element, values, dims);
  });
}

export function spread(kind: StorageKind, count: number, seed: number): number[] {
  return Array.from({ length: count }, (_, position) => {
    const unit = ((Math.imul(position + 1, position * 40503 + seed * 7919 + 2654435761) >>> 8) % 2001) / 1000 - 1;
    if (isFloatKind(kind)) return 2 * unit;
    return kind === 'bool' ? Number(unit > 0) : Math.round(kind.startsWith('u') ? 9 * Math.abs(unit) : 9 * unit);
  });
}

function isClose(actual: number | bigint, expected: number | bigint, relative: number, absolute: number): boolean {
  if (typeof expected === 'bigint' || !Number.isFinite(expected)) return Object.is(actual, expected);
  return Math.abs((actual as number) - expected) <= absolute + relative * Math.abs(expected);
}

export interface Comparison {
  /** The symbols' values, run by run. */
  readonly runs?: Record<string, number>[];
  readonly relative?: number;
  readonly absolute?: number;
}

function expectClose(
  result: Tensor,
  reference: Tensor,
  { relative = 1e-5, absolute = 1e-5 }: Comparison,
  label: string,
): void {
  const [actual, expected] = [result.toArray(), reference.toArray()];
  const [scale, floor] = isFloatKind(reference.kind) ? [relative, absolute] : [0, 0];
  const wrong = expected.findIndex((value, place) => !isClose(actual[place], value, scale, floor));
  expect(result.dims).toEqual(reference.dims);
  expect(actual[wrong], `${label}: ${reference} at ${wrong}`).toBe(expected[wrong]);
}

/** A backend under test. Its comparisons return the kinds of instruction in each step. */
class Subject {
  constructor(
    readonly backend: Backend,
    readonly options: BackendOptions,
  ) {}

  readonly compare = (program: Program, comparison?: Comparison) =>
    this.compareFunctions(program.finish(), program.function, comparison, program);

  /** Runs `fn` on this backend, and `reference` on the interpreter. */
  readonly compareFunctions = async (
    fn: IRFunction,
    reference: IRFunction,
    comparison: Comparison = {},
    program?: Program,
  ) => {
    const runs = (comparison.runs ?? [{}]).map((run) => new Map(Object.entries(run)));
    const [subject, oracle] = [
      await this.backend.compile(fn, this.options),
      interpreter.compileSync(reference, this.options),
    ];
    try {
      for (const bindings of runs) {
        const inputs = inputsFor(fn, bindings, program);
        const results = subject.run(inputs, bindings);
        for (const [position, expected] of oracle.run(inputs, bindings).entries()) {
          expectClose(results[position], expected, comparison, `${fn.outputs[position].name} with ${[...bindings]}`);
        }
      }
      return subject.profile?.(inputsFor(fn, runs[0], program), runs[0]).map((step) => step.ops) ?? [];
    } finally {
      subject.dispose();
    }
  };
}

/** Declares a suite for each CPU backend and number of threads. */
export function describeCpuBackends(suite: (subject: Subject) => void, threadCounts = [2]): void {
  for (const backend of [wasm, native]) {
    for (const threads of threadCounts) {
      const subject = new Subject(backend, { pack: builtinPack, threads });
      describe.skipIf(backend === native && !hasCompiler)(`${backend.name}, ${threads} threads`, () => suite(subject));
    }
  }
}
