// `adjointOf`: the op behind a gradient instruction.
import { expressionText } from '../../expression/parse.ts';
import type { Entry } from '../read-defs.ts';
import type { ExpressionDef, OpDef } from '../schema.ts';
import { derivedRejects, type Forward, gradientName, mapEntries } from './forward.ts';

type Adjoint = NonNullable<OpDef['adjointOf']>;

function renamed(expression: ExpressionDef, from: string, to: string): string {
  return expressionText(expression).replace(new RegExp(`(?<![.\\w'])${from}\\b`, 'g'), to);
}

export function adjointInputs(forward: Forward, { without = [] }: Adjoint): string[] {
  const names = [...forward.inputs, ...forward.results, ...forward.results.map(gradientName)];
  return names.filter((name) => !without.includes(name));
}

/** The op behind a gradient instruction. It reads only what it needs, and gives only the gradients that exist. */
export function expandAdjoint(own: OpDef, adjoint: Adjoint, forward: Forward): OpDef {
  const { def } = forward;
  const [result] = forward.results;
  const resultGrad = gradientName(result);
  const kept = adjointInputs(forward, adjoint);
  const targets = adjoint.for ?? forward.inputs;
  const unread = targets.filter((input) => !kept.includes(input));
  const resultOf = (name: string): string => name.replace(/Grad$/, '');
  const inputs = kept.map((name) => [name, def.inputs?.[name] ?? forward.resultInput(resultOf(name))] as const);
  const isOptional = (name: string): boolean => Object.hasOwn(own.inputs ?? {}, name);

  const element = typeof def.index === 'object' && !Array.isArray(def.index) ? def.index[result] : def.index;
  const formulas = targets.map((input) => [
    gradientName(input),
    `gradientAt(${input}, at, ${resultGrad}, resultAt, ${renamed(element ?? 0, 'at', 'resultAt')})`,
  ]);
  const members = mapEntries(def.members, (name, member) => {
    if (typeof member === 'string' || member.fromResult === undefined) return [name, member];
    return [
      name,
      { ...member, fromResult: renamed(member.fromResult, result, kept.includes(result) ? result : resultGrad) },
    ];
  });
  const typeMembers = unread.map((input) => [
    `${input}Type`,
    { type: 'type', doc: `The type of \`${input}\`.`, fromResult: `${gradientName(input)}.type` },
  ]);
  const typeOf = (input: string): string =>
    unread.includes(input) ? `${input}Type` : forward.gradientType(input, resultGrad);
  const usualNames = { [resultGrad]: 'destGrad', ...(targets.includes('input') && { inputGrad: 'srcGrad' }) };
  return {
    doc: `The work of ${forward.name}Grad, as one instruction.`,
    types: def.types,
    inputs: Object.fromEntries(inputs),
    members: { ...members, ...Object.fromEntries(typeMembers) },
    let: {
      ...mapEntries(def.let, (name, expression) => [name, renamed(expression, 'at', 'resultAt')]),
      ...Object.fromEntries(unread.map((input) => [input, `standIn(${input}Type)`])),
      resultAt: `anyCoordinates(${resultGrad})`,
    },
    constraints: [
      ...(def.constraints ?? []),
      ...kept
        .filter((name) => !forward.inputs.includes(name))
        .map((name) => forward.resultConstraint(name, resultOf(name), isOptional(name))),
    ],
    results: Object.fromEntries(targets.map((input) => [gradientName(input), typeOf(input)])),
    index: own.compute === undefined && element !== undefined ? Object.fromEntries(formulas) : undefined,
    instruction: { name: `${forward.name}Grad`, rename: usualNames },
    rejects: derivedRejects(own.examples ?? [], resultGrad, targets.map(gradientName)),
  };
}

/** The expression for each gradient that an adjoint gives, and the `let` that they share. */
export function callAdjoint({ name, def }: Entry<OpDef>, forward: Forward): Pick<OpDef, 'let' | 'gradients'> {
  const adjoint = def.adjointOf as Adjoint;
  const kept = adjointInputs(forward, adjoint);
  const targets = adjoint.for ?? forward.inputs;
  const types = targets.filter((input) => !kept.includes(input)).map((input) => `${input}Type: ${input}.type`);
  const fields = [...kept, ...Object.keys(forward.def.members ?? {}), ...types];
  const pick = (input: string): string => (targets.length === 1 ? 'adjoint' : `adjoint.${gradientName(input)}`);
  return {
    let: { adjoint: `${name}({ ${fields.join(', ')} })` },
    gradients: Object.fromEntries(targets.map((input) => [input, pick(input)])),
  };
}
