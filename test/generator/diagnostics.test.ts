// Every mistake in a definition is reported against the YAML. In each case, » stands where the report must point.
import { describe, expect, it } from 'vitest';
import { DefinitionError } from '../../generator/diagnostics.ts';
import { load, opFile } from './support.ts';

function errorOf(text: string): DefinitionError {
  try {
    load(text);
  } catch (error) {
    if (error instanceof DefinitionError) return error;
    throw error;
  }
  throw new Error('The definitions were accepted.');
}

function reports(cases: Record<string, string>) {
  it.each(Object.entries(cases))('%s', (message, marked) => {
    const found = errorOf(marked.replace('»', '')).diagnostics.map(({ location, message }) => ({
      message,
      text: `${location.text.slice(0, location.offset)}»${location.text.slice(location.offset)}`,
    }));
    expect(found).toEqual([{ message: expect.stringContaining(message), text: marked }]);
  });
}

const map = (...lines: string[]) => opFile('extends: unaryFloat', 'compute: input', ...lines);
const computing = (formula: string, ...lines: string[]) =>
  opFile('extends: unaryFloat', `compute: ${formula}`, ...lines);
const requiring = (that: string) => map('constraints:', `  - that: ${that}`, '    message: no');
const lowering = (lower: string) => opFile('extends: unaryFloat', `lower: ${lower}`);
const rule = (...lines: string[]) => opFile(...lines).replace('ops:\n  Test', 'rules:\n  test');
const flowOp = (more = '') => `{ extends: unaryFloat, compute: input${more} }`;

describe('the YAML', () => {
  reports({
    'needs quotes': 'ops:\n  Test:\n    compute: »a ? b : c\n',
    'already in the mapping': map('»compute: input'),
    'a key must be a name': map('let: { »[a, b]: 1 }'),
    'not a list or a mapping': 'ops:\n  Test:\n    compute: {»{ input }}\n',
    'needs an anchor &missing': map('members: »*missing'),
    'unknown key "member". Did you mean "members"?': map('»member: {}'),
    'unknown key "deflaut". Did you mean "default"?': map('members: { a: { type: int, »deflaut: 1 } }'),
    'unknown key "zzzzzzz". Use one of version': '»zzzzzzz: 1\n',
    'traits must be a list': map('traits: »elementwise'),
    'Did you mean "commutative"?': map('traits: [»comutative]'),
    'constraints.0.message is missing': map('constraints:', '  - »{ that: "true" }'),
    'must be text or a list': opFile('extends: »3'),
    'needs more items': 'enums: { Mode: { values: »[] } }\n',
    'the name "softClip" must be letters and digits, starting with a capital': 'ops: { »softClip: {} }\n',
    'must be 1': 'version: »2\n',
  });
});

describe('names', () => {
  reports({
    'already defined at defs/few-ops.yaml:3': `ops: { »Add: ${flowOp()} }\n`,
    'unknown base "unaryFlaot". Did you mean "unaryFloat"?': opFile('extends: »unaryFlaot', 'compute: input'),
    'extends itself: a -> b -> a': `bases: { a: { extends: b }, b: { extends: »a } }\nops: { Test: { extends: a } }\n`,
    'unknown element kind "flaot". Did you mean "float"?': map('types: { T: »flaot }'),
    'unknown member type "itn". Did you mean "int"?': map('members: { a: »itn }'),
    '"clone" is a property of every node': map('members: { »clone: int }'),
    '"reads" is a property of every instruction': map('members: { »reads: int }'),
    '"input" is already an input': map('members: { »input: int }'),
    '"a" is already a member': computing('a', 'members: { a: int }', 'let: { »a: 1 }'),
    '"at" has its own meaning': map('members: { »at: int }'),
    'two fields named "src"': map('members: { »src: int }'),
    'ElementAddInst collides with that of Add': map('instruction: { »name: ElementAdd }'),
    'collides with that of AB': `ops: { AB: ${flowOp()}, »Ab: ${flowOp()} }\n`,
    'AddNode collides with that of Add': 'enums: { »AddNode: { values: [a] } }\n',
    'generated code already uses this name': 'enums: { »Value: { values: [a] } }\n',
    '"a" is there twice': 'enums: { Mode: { values: [a, »a] } }\n',
    'the runtime already uses this name': 'kinds: { »element: [int8] }\n',
    'unknown element kind "int9"': 'kinds: { small: [»int9] }\n',
    'contains itself': 'kinds: { small: [int8, »small] }\n',
    'nothing uses "spare"': map('let: { »spare: 1 }'),
  });
});

describe('members, results and traits', () => {
  reports({
    'the default of "a" is 0, but must be at least 1': map('members: { a: { type: int, min: 1, default: »0 } }'),
    'is -1, but must be a whole number that is not negative': map('members: { a: { type: "uint[]", default: »[-1] } }'),
    '"1.5" is float, but int is needed': map('members: { a: { type: int, default: »1.5 } }'),
    "but 'slow' | 'medium' is needed": map('members: { a: { type: Speed, default: »fast } }'),
    'above its max': map('members: { a: { type: int, min: »2, max: 1 } }'),
    'cannot have "min" or "max"': map('members: { »a: { type: bool, min: 1 } }'),
    'needs "element" and "dims", or "type"': opFile('results: { »result: { dims: [] } }', 'index: 0'),
    'the trait commutative needs exactly two inputs': map('traits: [»commutative]'),
    'the trait reduction needs a member "axes"': map('traits: [»reduction]'),
    'the trait definesBuffer needs a member "ty"': map('traits: [»definesBuffer]'),
  });
});

describe('expressions', () => {
  reports({
    'this is not an expression': computing('»input +'),
    'this must be a single expression': computing('»input); (input'),
    'unknown name "inptu". Did you mean "input"?': computing('1 + »inptu'),
    'unknown function "tahn". Did you mean': computing('»tahn(input)'),
    'but is given (scalar, int)': computing('»tanh(input, 1)'),
    'tensor has no "dim". Did you mean "dims"?': computing('input.»dim[0]'),
    'lists have no method "find"': computing('input.dims.»find((size) => true)'),
    'indexOf takes no such argument': computing('input.dims.indexOf(1, »2)'),
    'at needs another argument': computing('input.dims.»at()'),
    'an arrow function of up to 2 parameters': computing('input.dims.map(»3)[0]'),
    'only functions and list methods can be called': computing('»input.size.toFixed(1)'),
    'is not a list or a tensor': computing('»input.rank[0]'),
    'only a list can be spread': computing('total([»...input.rank])'),
    'this mixes int and element': computing('total(»[1, input.element])'),
    'For dimensions use floorDiv': requiring('input.size »/ 2 === 1'),
    '"!" does not apply to int': requiring('true && »!input.rank'),
    'a int cannot choose between': requiring(">-\n          input.rank »? 'a' : 'b'"),
    "does not apply to 'medium' and 'slow'": computing(
      `"a === 'slow' ? 1 : a »=== 'slow' ? 2 : 3"`,
      'members: { a: Speed }',
    ),
    'here it compares 1 with 2': requiring('input.rank === 1 && input.rank »!== 2'),
    'here it compares 3 with -1': requiring('input.rank !== 0 && (3 !== input.rank || input.rank »=== -1)'),
    'here it compares 1 or 2 with 3': computing(
      '"a »=== 3 ? 0 : input"',
      'members: { flag: bool }',
      'let: { a: "flag ? 1 : 2" }',
    ),
    '"===" does not apply to optional int[] and int[]. Compare it with undefined first': computing(
      '"a »=== [1] ? 0 : input"',
      'members: { a: { type: "int[]", optional: true } }',
    ),
    'is int, but condition is needed': requiring('»input.rank'),
    'Compare it with undefined first': computing('»a', 'members: { a: { type: int, optional: true } }'),
    'not part of the expression language': computing('»input.rank++'),
    '"a" is defined in terms of itself': computing('a', 'let: { a: »a + 1 }'),
    'may hold only `name: value` pairs': lowering('Relu(input, { »...op })'),
    'Clip has no "mni". Did you mean "min"?': lowering('"Clip(input, { »mni: 0 })"'),
    'Add needs "rhs"': lowering('»Add(input)'),
    'Relu takes 1 inputs': lowering('Relu(input, »2)'),
    'is given "input" twice': lowering('"Relu(input, { »input: input })"'),
  });
});

describe('formulas, instructions and imports', () => {
  reports({
    'has both "compute" and "index"': map('»index: 0'),
    'reduce needs "step"': opFile('extends: reduction', '»reduce: { start: 0 }'),
    'needs exactly one result': opFile('extends: unaryFloat', 'results: { other: input.type }', '»compute: input'),
    'has nothing for the result "result"': opFile('extends: unaryFloat', '»compute: {}'),
    'unknown result "other"': computing('{ result: input, »other: input }'),
    'cannot give the variadic result': opFile('results: { parts: { type: [], variadic: true } }', '»index: 0'),
    '"inptu" is not one of result, input': map('instruction: { rename: { »inptu: from } }'),
    '"output" is not one of result': map('instruction: { inPlace: [[»output, input]] }'),
    'may read "input" only at "at"': opFile(
      'extends: unaryFloat',
      'index: input[at.toReversed()]',
      'instruction: { »updates: { result: input } }',
    ),
    '"updates" pairs single tensors': map(
      'inputs: { other: { type: T, optional: true } }',
      'instruction: { updates: { result: »other } }',
    ),
    'neither a node nor an instruction': map('»node: false', 'instruction: false'),
    '"onnx" needs a node': map('node: false', '»onnx: Test'),
    'kernels/test.ts must have "export function testKernel(instruction: TestInst, context: KernelContext): void"':
      'ops: { »Test: { extends: unaryFloat } }\n',
    'lowerings/test.ts must have "export function lowerTest(node: TestNode, graph: GraphBuilder): Value[]"':
      'ops: { »Test: { extends: unaryFloat, instruction: false } }\n',
    'unknown name "alpah". Did you mean "alpha"?': map(
      'members: { alpha: float }',
      'onnx: { op: Test, attributes: { a: »alpah } }',
    ),
    'nothing in ONNX\'s Test gives "a"': map('members: { a: int }', 'onnx: »{ op: Test, attributes: {} }'),
    "ONNX's Relu is already mapped to Relu": map('onnx: »Relu'),
  });
});

describe('examples', () => {
  const example = (fields: string) => map('members: { a: { type: uint, default: 1 } }', `examples: [${fields}]`);
  reports({
    'unknown name "b"': example('{ input: 1, result: 1, »b: 1 }'),
    'this example lacks "input"': example('»{ result: 1 }'),
    'this example expects nothing': example('»{ input: 1 }'),
    'in lists of equal length': example('{ input: »[[1], [2, 3]], result: 1 }'),
    'NaN is .nan': example('{ input: »[NaN], result: 1 }'),
    'the unknown kind "flaot32". Did you mean "float32"?': example('{ input: »{ kind: flaot32 }, result: 1 }'),
    'the unknown key "value". Did you mean "values"?': example('{ input: »{ value: 1 }, result: 1 }'),
    'do not fill dims [3]': example('{ input: »{ values: [1], dims: [3] }, result: 1 }'),
    '"a" must be a whole number': example('{ input: 1, a: »-1, result: 1 }'),
    '"a" must not be a list': example('{ input: 1, a: »[1], result: 1 }'),
    'must be a list of tensors': map(
      'inputs: { more: { type: T, variadic: true } }',
      'examples: [{ input: 1, more: »1, result: 1 }]',
    ),
  });
});

describe('rules', () => {
  reports({
    'unknown op "Sigmiod". Did you mean "Sigmoid"?': rule('match: »Sigmiod(x)', 'replace: x'),
    'a pattern needs an op here': rule('match: »x', 'replace: x'),
    'Add needs "rhs". Write _': rule('match: »Add(x)', 'replace: x'),
    '"x" is tensor in one place and float in another': rule('match: "Clip(x, { min: »x })"', 'replace: x'),
    '"true" is bool, but float is needed': rule('match: "Clip(x, { min: »true })"', 'replace: x'),
    'a name or a fixed float is needed': rule('match: "Clip(x, { min: »low + 1 })"', 'replace: x'),
    'number takes one name': rule('match: x + »number(a, b)', 'replace: x'),
    '"result" cannot be captured': rule('match: Relu(»result)', 'replace: x'),
    '"a" is defined in terms of itself': rule('match: Relu(a)', 'where: { a: Tanh(»a) }', 'replace: a'),
    'nothing uses "a"': rule('match: Relu(x)', 'where: { »a: Tanh(x) }', 'replace: x'),
    'unknown name "y"': rule('match: [x + y, Relu(x)]', 'replace: »y'),
    '"n" is float, but tensor is needed': rule('match: x + number(n)', 'replace: »n'),
    '"x" is tensor, but condition is needed': rule('match: Relu(x)', 'when: »x', 'replace: x'),
    'unknown name "z"': rule('match: Relu(x)', 'replace: x', 'examples: [{ »z: 1 }]'),
    'needs an op with one result': `${opFile('traits: [structural]', 'inputs: { input: any }')}${rule('match: »Test(x)', 'replace: x')}`,
  });
});

describe('gradients', () => {
  const derived = (name: string, def: string) => `ops:\n  ${name}: ${def}\n`;
  reports({
    'unknown op "Tahn". Did you mean "Tanh"?': derived('TanhGrad', '{ gradientOf: »Tahn }'),
    'it must be named TanhGrad': derived('Slope', '{ gradientOf: »Tanh }'),
    'it must be named TanhAdjoint': derived('Slope', '{ adjointOf: »{ op: Tanh } }'),
    'Tanh has no input "x"': derived('TanhGrad', '{ gradientOf: Tanh, gradients: { »x: resultGrad } }'),
    'Did you mean "resultGrad"?': derived('TanhGrad', '{ gradientOf: Tanh, gradients: { input: »resultGrd } }'),
    '"gradients" needs "gradientOf"': map('gradients: »{ input: input }'),
  });
});

it('reports all mistakes in one run, in order, with their places and frames', () => {
  const { message } = errorOf(
    `${computing('tahn(input)', 'dco: x')}  Other: { traits: 3 }\n  Third: ${flowOp(', let: { a: 1 }')}\n`,
  );
  expect(message.match(/^defs.*? {2}\w+/gm)).toEqual([
    'defs/test.yaml:4:14  Test',
    'defs/test.yaml:5:5  Test',
    'defs/test.yaml:6:20  Other',
    'defs/test.yaml:7:56  Third',
  ]);
  expect(message).toContain('> 4 |     compute: tahn(input)\n    |              ^');
  expect(message).toContain('Found 4 mistakes.');
});

it('reports a mistake in a base once', () => {
  const text =
    'bases: { bad: { extends: unaryFloat, compute: nothing } }\nops: { A: { extends: bad }, B: { extends: bad } }\n';
  expect(errorOf(text).diagnostics).toHaveLength(1);
});
