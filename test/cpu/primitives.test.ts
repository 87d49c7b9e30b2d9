import { test } from 'vitest';
import {
  type BinaryOp,
  binary,
  bytesPerElement,
  convert,
  type Formula,
  isFloatKind,
  readStored,
  type StorageKind,
  scalar,
  Tensor,
  TensorType,
  type UnaryOp,
  unary,
} from '../../runtime/core/index.ts';
import { edgeValues } from '../support/edge-values.ts';
import { FUNCTIONS } from './math-accuracy.ts';
import { describeCpuBackends, Program } from './programs.ts';

const INTEGERS: StorageKind[] = ['int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'];
const KINDS: StorageKind[] = [...INTEGERS, 'bool', 'float16', 'bfloat16', 'float32', 'float64'];
const ARITHMETIC: BinaryOp[] = ['add', 'sub', 'mul', 'div', 'rem', 'pow', 'min', 'max', 'lt', 'le', 'eq', 'ne'];

/** Adds an output for `make` of each pair of a kind's edge values. */
function pairwise(program: Program, kind: StorageKind) {
  const tensor = new Tensor(kind, edgeValues(kind));
  const values = program.createConstant('values', tensor);
  return (name: string, make: (row: Formula, column: Formula) => Formula, rank = 2) => {
    const element = (at: readonly Formula[]) => make(readStored(values, [at[0]]), readStored(values, [at[rank - 1]]));
    const { kind: resultKind } = element([convert(0, 'index'), convert(0, 'index')]);
    const type = new TensorType(resultKind as StorageKind, Array(rank).fill(tensor.dims[0]));
    program.compute(program.createWeightVar(name, type, 'output'), [values], element);
  };
}

describeCpuBackends(({ compare }) => {
  test.each<StorageKind>([...INTEGERS, 'bool', 'float32', 'float64'])('arithmetic on %s', async (kind) => {
    const program = new Program();
    const add = pairwise(program, kind);
    const isFloat = isFloatKind(kind);
    const bitwise: BinaryOp[] = isFloat ? [] : ['and', 'or', 'xor', 'shl', 'shr'];
    for (const op of [...ARITHMETIC, ...bitwise]) add(op, (row, column) => binary(op, column, row));
    if (!isFloat) add('shlByLane', (row, column) => binary('shl', row, column));
    const unaries: UnaryOp[] = isFloat ? [...FUNCTIONS, 'sqrt', 'floor', 'ceil', 'trunc', 'roundEven'] : ['not', 'clz'];
    for (const op of [...unaries, 'neg', 'abs'] as const) add(op, (value) => unary(op, value), 1);
    if (isFloat)
      for (const power of [0.5, -1, -2, 2, 3, 1.7, -0.5]) add('powOfConstant', (value) => scalar.pow(value, power), 1);
    await compare(
      program,
      kind === 'float64' ? { relative: 1e-13, absolute: 1e-322 } : { relative: 5e-7, absolute: 6e-45 },
    );
  });

  test('powers of float32 are within 4 ULP', async () => {
    const program = new Program();
    const bases = program.input(
      'float32',
      [401],
      Array.from({ length: 2000 }, (_, step) => 2 ** (step / 7.3 - 148)),
    );
    const exponents = program.constant('float32', [50]);
    for (const scale of [0.37, 2.9, 31]) {
      program.compute(program.output('float32', [50, 401]), [bases, exponents], ([row, column]) =>
        scalar.pow(readStored(bases, [column]), scalar.mul(readStored(exponents, [row]), scale)),
      );
    }
    await compare(program, { relative: 4 * 2 ** -24, absolute: 6e-45 });
  });

  test.each(KINDS)('casts from %s', async (from) => {
    const program = new Program();
    const add = pairwise(program, from);
    for (const to of KINDS) add(to, (value) => convert(value, to), 1);
    const sameWidth = INTEGERS.filter((kind) => bytesPerElement(kind) === bytesPerElement(from));
    for (const to of sameWidth)
      add(`bits_${to}`, (value) => scalar.select(scalar.eq(value, value), scalar.bitcast(value, to), 0), 1);
    await compare(program, { relative: 0, absolute: 0 });
  });
});
