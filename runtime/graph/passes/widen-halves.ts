// Makes a graph of 16-bit floats compute in float32, which the tuned kernels and the later rewrites take.
// Values are rounded only where they leave the graph, or where it converts them itself.
import { ConvertToNode, GatherNode } from '../../../generated/index.ts';
import { derivedTensor } from '../../core/deferred.ts';
import {
  Constant,
  type HalfKind,
  halvesAsFloats,
  isHalfKind,
  type Node,
  type OpPack,
  type Value,
} from '../../core/index.ts';
import type { GraphFunction } from '../function.ts';
import { applyRewrites, type Rewrite } from '../rewrite.ts';
import { convertTo, widened } from '../values.ts';

const isHalf = (value: Value): boolean => isHalfKind(value.type.kind);

function canWiden(node: Node): boolean {
  if (!node.inputValues.some(isHalf) || node.hasTrait('sideEffects')) return false;
  // A table is cheaper to keep as it is, and to convert row by row.
  if (node instanceof GatherNode && node.data.producer === undefined) return false;
  const members = node.memberValues();
  const namesType = node.info.members.some(
    ({ name, type }) => (type === 'element' || type === 'type') && members[name] !== undefined,
  );
  const takesFloats = [...node.operandEntries('in')].every(
    ([{ kinds }, value]) => !isHalf(value) || (kinds?.includes('float32') ?? true),
  );
  return takesFloats && (!namesType || node instanceof ConvertToNode);
}

export function widenHalves(graph: GraphFunction, pack: OpPack): void {
  /** The float32 form of each value that has one. */
  const wideForms = new Map<Value, Value>();
  const wideForm = (value: Value): Value => {
    if (!isHalf(value) || wideForms.has(value)) return wideForms.get(value) ?? value;
    if (!(value instanceof Constant)) return widened(graph, value);
    const floats = derivedTensor('float32', value.tensor.dims, [value.tensor], (result, [{ kind, data }]) =>
      (result.data as Float32Array).set(halvesAsFloats(kind as HalfKind, data as Uint16Array)),
    );
    const wide = new Constant(floats, value.name);
    wideForms.set(value, wide);
    return wide;
  };
  const widen: Rewrite = (node) => {
    if (!canWiden(node)) return undefined;
    if (node instanceof ConvertToNode)
      return wideForms.has(node.input) ? convertTo(graph, wideForm(node.input), node.to) : undefined;
    return graph.add(node.withInputs(wideForm)).resultValues.map((wide, position) => {
      const narrow = convertTo(graph, wide, node.resultValues[position].type.element);
      if (narrow !== wide) wideForms.set(narrow, wide);
      return narrow;
    });
  };
  if ([...graph.nodes].some(canWiden)) applyRewrites(graph, [widen], pack);
}
