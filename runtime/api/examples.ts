// Builds the `examples` and `rejects` of definitions into functions that can be run.
import {
  type ElementType,
  type MemberInfo,
  type Node,
  type OperandInfo,
  type OperationClass,
  Tensor,
  TensorType,
} from '../core/index.ts';
import type { GraphFunction } from '../graph/function.ts';
import { elementOf, readLiteral, type TensorLiteral } from './tensor-literal.ts';

export type Example = Readonly<Record<string, unknown>>;

export function exampleTensor(written: unknown, usualElement: ElementType): Tensor {
  const { element = usualElement, values, dims } = readLiteral(written);
  return new Tensor(element, values, dims);
}

/** float32 where the operand allows it, then int64, and otherwise its first kind. */
function usualElement({ kinds = ['float32'] }: OperandInfo): ElementType {
  return elementOf({
    kind: (['float32', 'int64'] as const).find((kind) => kinds.includes(kind)) ?? kinds[0],
  }) as ElementType;
}

export function exampleMember(info: MemberInfo, written: unknown): unknown {
  if (typeof written !== 'object' || Array.isArray(written)) return written;
  const literal = written as TensorLiteral;
  const element = elementOf(literal) ?? 'float32';
  return info.type === 'type' ? new TensorType(element, literal.dims ?? []) : element;
}

/** The arguments of an example. `place` turns each input tensor into an operand. */
export function exampleArguments<T>(
  { operands, members }: OperationClass<unknown>['info'],
  example: Example,
  place: (name: string, tensor: Tensor, field: OperandInfo) => T,
): Record<string, unknown> {
  const given = <Field extends { name: string }>(fields: readonly Field[]): Field[] =>
    fields.filter(({ name }) => Object.hasOwn(example, name));
  const inputs = given(operands.filter(({ direction }) => direction === 'in' || direction === 'inOut')).map((field) => {
    const operand = (written: unknown, suffix: number | ''): T =>
      place(`${field.name}${suffix}`, exampleTensor(written, usualElement(field)), field);
    return [
      field.name,
      field.variadic ? (example[field.name] as unknown[]).map(operand) : operand(example[field.name], ''),
    ];
  });
  return Object.fromEntries([
    ...inputs,
    ...given(members).map((info) => [info.name, exampleMember(info, example[info.name])]),
  ]);
}

export interface BuiltExample {
  readonly feeds: Record<string, Tensor>;
  readonly expected: Record<string, Tensor>;
}

/** Adds an example to `graph`, with inputs and outputs whose names begin with `prefix`. */
export function addExample(
  graph: GraphFunction,
  nodeClass: OperationClass<Node>,
  example: Example,
  prefix = '',
): BuiltExample {
  const { feeds, expected }: BuiltExample = { feeds: {}, expected: {} };
  const args = exampleArguments(nodeClass.info, example, (name, tensor) => {
    feeds[prefix + name] = tensor;
    return graph.createInput(prefix + name, tensor.type);
  });
  const node = graph.add(new nodeClass(args as never));
  for (const { name, direction, variadic } of node.info.operands) {
    if (direction !== 'out' || !Object.hasOwn(example, name)) continue;
    for (const [position, result] of node.operandsNamed(name).entries()) {
      const output = `${prefix}${name}${variadic ? position : ''}`;
      graph.createOutput(output, result);
      expected[output] = exampleTensor(
        variadic ? (example[name] as unknown[])[position] : example[name],
        result.type.element,
      );
    }
  }
  return { feeds, expected };
}
