// `gradientOf`: the Grad node of a forward op.
import { gradientFieldNames } from '../../../runtime/core/index.ts';
import { expressionText } from '../../expression/parse.ts';
import type { Entry } from '../read-defs.ts';
import type { OpDef } from '../schema.ts';
import { callAdjoint } from './adjoint.ts';
import { derivedRejects, type Forward, gradientName, mapEntries } from './forward.ts';

const { original, incoming, outgoing } = gradientFieldNames;

/** The short names of a Grad node's inputs, each with the full one. */
function resultAliases({ results }: Forward): [string, string][] {
  return results.flatMap((result): [string, string][] => [
    [result, original(result)],
    [gradientName(result), incoming(result)],
  ]);
}

export function withFullNames(own: OpDef, forward: Forward): OpDef {
  const gradients = forward.inputs.map((input) => [gradientName(input), outgoing(input)] as const);
  const names = new Map([...resultAliases(forward), ...gradients]);
  const examples = own.examples?.map((example) =>
    mapEntries(example, (name, value) => [names.get(name) ?? name, value]),
  );
  return { ...own, examples };
}

/** A Grad node: the forward op's inputs, results and their gradients go in, and a gradient per input comes out. */
export function expandGradient(own: OpDef, forward: Forward, adjoint: Entry<OpDef> | undefined): OpDef {
  const { def, inputs, results } = forward;
  const firstGradient = incoming(results[0]);
  const viaAdjoint = adjoint?.def.adjointOf && own.gradients === undefined ? callAdjoint(adjoint, forward) : undefined;
  const gradients = own.gradients ?? viaAdjoint?.gradients;
  const lowered = inputs.map((input) => {
    const written = gradients?.[input];
    if (written === undefined) return `Splat({ ty: ${forward.gradientType(input, firstGradient)}, value: 0 })`;
    if (viaAdjoint || !forward.inputHas(input, 'optional')) return expressionText(written);
    const empty = `Splat({ ty: tensorType(${firstGradient}.element, [0]), value: 0 })`;
    return `${input} === undefined ? ${empty} : (${expressionText(written)})`;
  });
  return {
    doc: `The gradients of the inputs of ${forward.name}, given those of its results.`,
    traits: def.traits?.filter((trait) => trait === 'dataParallel'),
    types: def.types,
    inputs: {
      ...def.inputs,
      ...Object.fromEntries(
        results.flatMap((result) =>
          [original(result), incoming(result)].map((name) => [name, forward.resultInput(result)]),
        ),
      ),
    },
    members: mapEntries(def.members, (name, member) => [
      name,
      typeof member === 'string' ? member : { ...member, fromResult: undefined },
    ]),
    let: { ...def.let, ...Object.fromEntries(resultAliases(forward)), ...viaAdjoint?.let },
    constraints: [
      ...(def.constraints ?? []),
      ...results.flatMap((result) =>
        [original(result), incoming(result)].map((name) => forward.resultConstraint(name, result)),
      ),
    ],
    results: Object.fromEntries(inputs.map((input) => [outgoing(input), forward.gradientType(input, firstGradient)])),
    lower: gradients && (lowered.length === 1 ? lowered[0] : lowered),
    instruction: false,
    rejects: derivedRejects(own.examples ?? [], firstGradient, inputs.map(outgoing)),
  };
}
