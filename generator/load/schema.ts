// The shape of a defs file. docs/defs.md explains it, and editors show the descriptions.
import { z } from 'zod';
import { TRAITS } from '../../runtime/core/index.ts';
import { suggestion } from '../diagnostics.ts';

const DEFS_VERSION = 1;

/** An object with no other keys. The message for unknown keys has a line for each. */
function mapping<Shape extends z.core.$ZodLooseShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  const unknownKey = (key: string): string =>
    `unknown key ${JSON.stringify(key)}.${suggestion(key, known) || ` Use one of ${known.join(', ')}.`}`;
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? issue.keys.map(unknownKey).join('\n') : undefined),
  });
}

export const TYPE_NAME = /^[A-Z][A-Za-z0-9]*$/;
export const FIELD_NAME = /^[a-z][A-Za-z0-9]*$/;

const typeName = z.string().regex(TYPE_NAME, 'must be letters and digits, starting with a capital');
const fieldName = z.string().regex(FIELD_NAME, 'must be letters and digits, starting in lower case');
const doc = z.string().optional().describe('Goes into doc comments and the op reference.');
const nonFinite = z.custom<number>((value) => typeof value === 'number');
const literal = z.union([z.string(), z.number(), z.boolean(), nonFinite]);
const oneOrMore = z.union([z.string(), z.array(z.string()).min(1)]);

/** A YAML number, boolean or list stands for the expression that is spelled the same. */
const expression = z.union([literal, z.array(literal)]).meta({ id: 'expression' });
const perResult = z.union([expression, z.record(fieldName, expression)]);

const input = mapping({
  type: oneOrMore.describe('A kind, a set of kinds, a list of those, or a variable from `types`.'),
  doc,
  optional: z.boolean().optional().describe('May be left out.'),
  variadic: z.boolean().optional().describe('A list of tensors.'),
  overwritten: z.boolean().optional().describe('The op writes to it.'),
});

const member = mapping({
  type: z.string().describe('bool, int, uint, float, string, dim, element, type or an enum. Add [] for a list.'),
  doc,
  default: expression.optional().describe('May use the inputs and the members before it.'),
  optional: z.boolean().optional().describe('May be undefined.'),
  min: z.number().optional(),
  max: z.number().optional(),
  fromResult: expression
    .optional()
    .describe('How the instruction, which has no such member, reads it from its results.'),
});

const result = mapping({
  doc,
  element: expression.optional().describe('The element type.'),
  dims: expression.optional().describe('The shape.'),
  type: expression.optional().describe('The whole type, in place of `element` and `dims`.'),
  variadic: z.boolean().optional().describe('A list of tensors.'),
});

const instruction = mapping({
  name: typeName.optional().describe("The op's name by default."),
  rename: z.record(fieldName, fieldName).optional().describe("The instruction's name for each of these fields."),
  updates: z
    .record(fieldName, fieldName)
    .optional()
    .describe('For each of these results, the input that it starts as.'),
  scratch: z.record(fieldName, expression).optional().describe('The type of each scratch operand.'),
  inPlace: z
    .array(z.tuple([fieldName, fieldName]))
    .optional()
    .describe('Pairs of a result and an input that may share memory.'),
});

const onnx = mapping({
  op: z.string(),
  domain: z.string().optional(),
  since: z.int().optional().describe('The first opset in which the op has this form.'),
  until: z.int().optional().describe('The last such opset.'),
  inputs: z.array(fieldName).optional().describe('Our name for each ONNX input, in order.'),
  attributes: z
    .record(z.string(), fieldName)
    .optional()
    .describe('The member that each attribute sets. By default, the one with its name.'),
  members: z
    .record(fieldName, expression)
    .optional()
    .describe('Members that are fixed, or whose default differs in ONNX.'),
});

const tflite = mapping({
  op: z.string().describe('The name of a builtin or a custom operator.'),
  inputs: z.array(fieldName).optional().describe('Our name for each TFLite input, in order.'),
  members: z.record(fieldName, expression).optional().describe('Members that are fixed.'),
});

const example = z.record(z.string(), z.unknown());

const op = mapping({
  doc,
  extends: oneOrMore.optional().describe('Bases, whose keys this definition starts from.'),
  types: z
    .record(typeName, oneOrMore)
    .optional()
    .describe('Variables for element kinds. Inputs that share one have the same kind.'),
  inputs: z
    .record(fieldName, z.union([oneOrMore, input]))
    .optional()
    .describe('The tensors that it reads.'),
  members: z
    .record(fieldName, z.union([z.string(), member]))
    .optional()
    .describe('Settings that are fixed when the op is made.'),
  let: z.record(fieldName, expression).optional().describe('Named expressions, for the others to use.'),
  constraints: z
    .array(mapping({ that: z.string(), message: z.string() }))
    .optional()
    .describe('Checked in order, so each may rely on those before it.'),
  results: z
    .record(fieldName, z.union([z.string(), result]))
    .optional()
    .describe('The type of each tensor that it gives.'),
  traits: z.array(z.enum(TRAITS)).optional(),
  compute: perResult.optional().describe("A map: each input's name stands for one of its elements, broadcast."),
  index: perResult.optional().describe('An index map: the result element at the coordinates `at`.'),
  reduce: mapping({
    axes: expression.optional(),
    start: expression.optional(),
    step: expression.optional(),
    finish: expression.optional(),
  })
    .optional()
    .describe('A reduction: `step` takes `accumulator` over `axes`, from `start`.'),
  lower: expression.optional().describe('The same results from other ops.'),
  gradientOf: typeName.optional().describe('Makes this the Grad node of that op, with fields derived from it.'),
  gradients: z
    .record(fieldName, expression)
    .optional()
    .describe("With `gradientOf`: each input's gradient, from other ops."),
  adjointOf: mapping({
    op: typeName,
    without: z.array(fieldName).optional().describe('The inputs, results and gradients that it does not read.'),
    for: z.array(fieldName).optional().describe('The inputs whose gradients it gives. By default all.'),
  })
    .optional()
    .describe("Makes this the op behind a gradient instruction, with formulas derived from the forward op's `index`."),
  node: z.boolean().optional().describe('False for an op that is only an instruction.'),
  instruction: z
    .union([z.literal(false), instruction])
    .optional()
    .describe('False for an op that is only a node.'),
  onnx: z
    .union([z.string(), onnx, z.array(z.union([z.string(), onnx]))])
    .optional()
    .describe('The ONNX ops that import as this one.'),
  tflite: z
    .union([z.string(), tflite, z.array(z.union([z.string(), tflite]))])
    .optional()
    .describe('The TFLite operators that import as this one. Their options are not read.'),
  examples: z.array(example).optional().describe('Arguments and expected results, which tests run on every backend.'),
  rejects: z
    .array(z.looseObject({ error: z.string() }))
    .optional()
    .describe('Arguments that the verifier must refuse, with part of its message.'),
}).meta({ id: 'op' });

const rule = mapping({
  doc,
  match: oneOrMore.describe('A pattern, or several of which any may match.'),
  where: z.record(fieldName, oneOrMore).optional().describe('Named patterns, for the others to use.'),
  when: z.string().optional().describe('A condition on what was captured.'),
  replace: z.string().describe('What takes the place of the matched value.'),
  examples: z.array(example).optional().describe('Values for what is captured, on which tests run both sides.'),
});

export const defsFileSchema = mapping({
  version: z.literal(DEFS_VERSION).optional(),
  kinds: z.record(fieldName, z.array(z.string()).min(1)).optional(),
  enums: z.record(typeName, mapping({ doc, values: z.array(z.string()).min(1) })).optional(),
  bases: z.record(fieldName, op).optional(),
  ops: z.record(typeName, op).optional(),
  rules: z.record(fieldName, rule).optional(),
});

/** For editors. To them .nan and .inf are numbers like any other. */
export function jsonSchema(): object {
  return z.toJSONSchema(defsFileSchema, {
    target: 'draft-7',
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema: converted }) => {
      if (zodSchema === nonFinite) converted.type = 'number';
    },
  });
}

export type DefsFile = z.infer<typeof defsFileSchema>;
export type OpDef = z.infer<typeof op>;
export type EnumDef = NonNullable<DefsFile['enums']>[string];
export type RuleDef = z.infer<typeof rule>;
export type InstructionDef = z.infer<typeof instruction>;
export type OnnxDef = z.infer<typeof onnx>;
export type ExpressionDef = z.infer<typeof expression>;

/** A result as its definition has it, where a bare expression is short for its `type`. */
export function writtenResult({ results = {} }: OpDef, name: string): z.infer<typeof result> {
  const written = results[name] ?? {};
  return typeof written === 'string' ? { type: written } : written;
}
