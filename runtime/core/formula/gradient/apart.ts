// A formula that is differentiated by one operand must not take another field for it, even if both hold one tensor.
import { type Operand, TensorType } from '../../tensor-type.ts';
import { toFormula } from '../build.ts';
import { type Formula, type Scalar, transformFormula } from '../formula.ts';

type Element<Fields> = (fields: Fields, at: readonly Formula[]) => Scalar;

/** Builds `element` on a stand-in for each operand field, and then puts the operands back. */
export function withOperandsApart<Fields extends object>(element: Element<Fields>): Element<Fields> {
  return (fields, at) => {
    const standIns = new Map<PropertyKey, Operand>();
    const originals = new Map<Operand, Operand>();
    const get = (_: Fields, field: PropertyKey): unknown => {
      const value = Reflect.get(fields, field) as Operand | undefined;
      if (!(value?.type instanceof TensorType)) return value;
      const standIn = standIns.get(field) ?? { name: value.name, type: value.type, dims: value.dims };
      standIns.set(field, standIn);
      originals.set(standIn, value);
      return standIn;
    };
    return transformFormula(toFormula(element(new Proxy(fields, { get }), at)), (formula) =>
      formula.op === 'load' ? { ...formula, source: originals.get(formula.source) ?? formula.source } : undefined,
    );
  };
}
