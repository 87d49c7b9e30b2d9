// What a node and its instruction share: constraints, result types, scratch types and formulas.
import { objectBlock } from '../expression/code.ts';
import { messageText } from '../expression/parse.ts';
import { CONDITION, DIM, ELEMENT, listOf, TENSOR_TYPE } from '../expression/types.ts';
import { writtenResult } from '../load/schema.ts';
import { Body, type FunctionBody, type OpContext } from './body.ts';
import type { TensorField } from './fields.ts';
import { buildFormulas, type FormulaModel } from './formulas.ts';

export interface SemanticsModel {
  readonly constraints?: FunctionBody;
  readonly resultTypes?: FunctionBody;
  readonly scratchTypes?: FunctionBody;
  readonly formulas: readonly FormulaModel[];
}

function buildConstraints(context: OpContext): FunctionBody | undefined {
  const constraints = context.definition.def.constraints ?? [];
  const body = new Body(context);
  for (const [position, { that, message }] of constraints.entries()) {
    const condition = body.compile({ def: that, path: ['constraints', position, 'that'] }, CONDITION);
    const problem = body.compile({ def: messageText(message), path: ['constraints', position, 'message'] });
    body.statements.push(`verify.that(${condition.text}, () => ${problem.text});`);
  }
  return constraints.length > 0 ? body.finish() : undefined;
}

function resultType({ definition }: OpContext, { name, variadic }: TensorField, body: Body): string {
  const path = ['results', name];
  const { type, element, dims } = writtenResult(definition.def, name);
  if (type !== undefined)
    return body.compile({ def: type, path: [...path, 'type'] }, variadic ? listOf(TENSOR_TYPE) : TENSOR_TYPE).text;
  if (element === undefined || dims === undefined || variadic) {
    definition.report(path, `the result "${name}" needs ${variadic ? '' : '"element" and "dims", or '}"type".`, 'key');
    return 'undefined';
  }
  const elementCode = body.compile({ def: element, path: [...path, 'element'] }, ELEMENT);
  const dimsCode = body.compile({ def: dims, path: [...path, 'dims'] }, listOf(DIM));
  return `new TensorType(${elementCode.text}, ${dimsCode.text})`;
}

function buildResultTypes(context: OpContext): FunctionBody | undefined {
  const body = new Body(context);
  const entries = context.fields.results.map((result) => [result.name, resultType(context, result, body)] as const);
  return entries.length > 0 ? body.finish(`return ${objectBlock(entries)};`) : undefined;
}

function buildScratchTypes(context: OpContext): FunctionBody | undefined {
  const body = new Body(context);
  const entries = Object.entries((context.definition.def.instruction || undefined)?.scratch ?? {}).map(
    ([name, def]) => [name, body.compile({ def, path: ['instruction', 'scratch', name] }, TENSOR_TYPE).text] as const,
  );
  return entries.length > 0 ? body.finish(`return ${objectBlock(entries)};`) : undefined;
}

export function buildSemantics(context: OpContext): SemanticsModel {
  return {
    constraints: buildConstraints(context),
    resultTypes: buildResultTypes(context),
    scratchTypes: buildScratchTypes(context),
    formulas: buildFormulas(context),
  };
}
