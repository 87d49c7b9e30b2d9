// Graphs and instructions print as text and parse back; ops compare and hash by their structure.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { addExample } from '../../runtime/api/examples.ts';
import { ELEMENT_KINDS, evaluateDim, isQuantizedKind } from '../../runtime/core/index.ts';
import {
  ClipNode,
  Constant,
  compile,
  differentiate,
  dim,
  GraphFunction,
  IRBuilder,
  OpsmithError,
  Placeholder,
  parseGraph,
  parseInstructions,
  printGraph,
  printInstructions,
  structuralHash,
  structurallyEqual,
  symbol,
  Tensor,
  TensorType,
  visit,
} from '../../runtime/index.ts';
import { addInstructionExample, ops } from '../ops/definitions.ts';

const SEEDED = { seed: 1, numRuns: 200 };
const [GRAPH, INSTRUCTIONS] = Array.from(
  readFileSync('docs/text-format.md', 'utf8').matchAll(/```text\n(.*?)```/gs),
  (match) => match[1],
);

const sameType = (left, right) => left.type.equals(right.type);

function expectSameOps(parsed, original) {
  expect(parsed.length).toBe(original.length);
  expect(original.filter((op, at) => !structurallyEqual(op, parsed[at], sameType)).map((op) => op.place)).toEqual([]);
}

describe('the text form', () => {
  it('reads, runs and prints the graph of the manual', async () => {
    const graph = parseGraph(GRAPH);
    expect(printGraph(graph)).toBe(GRAPH);
    using model = await compile(graph, { backend: 'interpreter' });
    expect(model.runSync({ x: new Tensor('float32', [1, 2], [1, 2]) }).y.toArray()).toEqual([1.5, 1]);
  });

  it('reads, runs and prints the instructions of the manual', async () => {
    const fn = parseInstructions(INSTRUCTIONS);
    expect(printInstructions(fn)).toBe(INSTRUCTIONS);
    using model = await compile(fn, { backend: 'interpreter' });
    expect(model.runSync({ x: new Tensor('float32', [1, -2, 3, 0]) }).y.toArray()).toEqual([2, 0, 6, 0]);
  });

  it('keeps which inputs and outputs are state', () => {
    const withState = (count) => INSTRUCTIONS.replace('(%y)\n', `(%y)\n  state ${count}\n`);
    expect(printInstructions(parseInstructions(withState(1)))).toBe(withState(1));
    expect(() => parseInstructions(withState(2))).toThrow('are not pairs');
  });

  it('keeps every example of every node', () => {
    const graph = new GraphFunction();
    for (const { name, nodeClass, examples } of ops.filter((op) => op.nodeClass)) {
      for (const example of examples) addExample(graph, nodeClass, example, `${name} `);
    }
    const parsed = parseGraph(printGraph(graph));
    expect(printGraph(parsed)).toBe(printGraph(graph));
    expectSameOps(parsed.orderedNodes(), graph.orderedNodes());
    expect(parsed.inputs.map(({ name }) => name)).toEqual(graph.inputs.map(({ name }) => name));
  });

  it('keeps every example of every instruction', () => {
    const builder = new IRBuilder();
    for (const op of ops.filter(({ instructionClass }) => instructionClass)) {
      for (const example of op.examples) addInstructionExample(builder, op, example, op.name);
    }
    const fn = builder.finish();
    const parsed = parseInstructions(printInstructions(fn));
    expect(printInstructions(parsed)).toBe(printInstructions(fn));
    expectSameOps(parsed.instructions, fn.instructions);
  });

  it('keeps any name, number and symbolic shape', () => {
    const name = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('x', 'min', 'function', 'a-b', '#'));
    const { size } = fc.letrec((tie) => ({
      size: fc.oneof(
        { maxDepth: 3 },
        fc.oneof(fc.constantFrom('n', 'min', 'a-b "c"').map(symbol), fc.integer({ min: 1, max: 9 })),
        fc
          .tuple(fc.constantFrom('add', 'sub', 'mul', 'floorDiv', 'mod', 'min', 'max'), tie('size'), tie('size'))
          .map(([op, left, right]) => dim[op](left, right)),
      ),
    }));
    const bindings = new Map([
      ['n', 7],
      ['min', 3],
      ['a-b "c"', 12],
    ]);
    const property = fc.property(name, name, size, fc.double(), (inputName, nodeName, length, min) => {
      const graph = new GraphFunction(nodeName);
      const input = graph.createInput(inputName, new TensorType('float32', [dim.max(length, 0), 'k']));
      const other = graph.createInput('other', new TensorType('float32', ['m']));
      const clip = graph.createClip({ name: nodeName, input, min });
      graph.createOutput(inputName, graph.createAdd({ lhs: clip, rhs: other }));
      const parsed = parseGraph(printGraph(graph));
      expect(printGraph(parsed)).toBe(printGraph(graph));
      expect([parsed.name, parsed.inputs[0].name, parsed.outputs[0].name]).toEqual([nodeName, inputName, inputName]);
      expect(parsed.orderedNodes()[0].min).toBe(min);
      expect(evaluateDim(parsed.inputs[0].dims[0], bindings)).toBe(evaluateDim(input.dims[0], bindings));
      expect([...parsed.guards.keys()]).toEqual([...graph.guards.keys()]);
    });
    fc.assert(property, { ...SEEDED, numRuns: 2000 });
  });

  it('keeps the data of constants of every kind', () => {
    const kinds = fc.constantFrom(...ELEMENT_KINDS);
    const property = fc.property(
      kinds,
      fc.nat(60),
      fc.uint8Array({ minLength: 480, maxLength: 480 }),
      (kind, count, bytes) => {
        const element = isQuantizedKind(kind) ? { kind, scale: 1e-7, offset: -3 } : kind;
        const tensor = Tensor.view(
          element,
          [count],
          bytes.map((byte) => (kind === 'bool' ? byte & 1 : byte)).buffer,
          0,
        );
        const graph = new GraphFunction();
        graph.createOutput('y', new Constant(tensor));
        const { input } = parseGraph(printGraph(graph)).orderedNodes()[0];
        expect([input.tensor.element, input.tensor.toArray()]).toEqual([element, tensor.toArray()]);
      },
    );
    fc.assert(property, SEEDED);
  });

  it.each([
    ['graph 1', 'graph 2', 'Line 1, column 15: this is version 2'],
    ['lhs: %x', 'lhs: %z', 'Line 6, column 19: %z is not defined'],
    ['Add(', 'Plus(', 'Line 6, column 10: unknown op "Plus"'],
    ['lhs:', 'left:', 'Add has no "left"'],
    ['%save', '%add', '%add is already defined'],
    ['[0.5, -1]', '[0.5]', 'does not fit 1 elements'],
    ['[0.5, -1]', '...', 'was left out'],
    ['[0.5, -1]', 'base64 "AAAA"', 'not the size of float32[2]'],
    ['float32[2] = [0.5, -1]', 'int8[2] = [1, 200]', '200 is not a whole number from -128 to 127'],
    ['float32[2] = [0.5, -1]', 'float32[3] = [1, 2, 3]', 'Line 6, column 10: Add "add": lhs float32[batch,2] and rhs'],
    ['-> float32[batch,2]', '-> float32[1,2]', 'the op gives float32[batch,2]'],
    [/%save.*/, '', 'nothing is saved to the output "y"'],
  ])('says where it goes wrong with %s as %s', (from, to, message) => {
    expect(() => parseGraph(GRAPH.replace(from, to))).toThrow(message);
  });

  it('says why a differentiated graph does not parse', () => {
    const graph = new GraphFunction();
    const input = graph.createInput('x', new TensorType('float32', [2]));
    const [gradient] = differentiate(graph, { loss: graph.createSin({ input }), weights: [input] });
    graph.createOutput('gradient', gradient);
    expect(() => parseGraph(printGraph(graph))).toThrow('Print the graph before it is differentiated');
  });

  it('refuses damaged text with an error of its own', () => {
    const property = fc.property(
      fc.nat(GRAPH.length),
      fc.nat(6),
      fc.constantFrom('', '-', '"', '%', '(', '[', '1e9', ','),
      (at, cut, put) => {
        try {
          parseGraph(GRAPH.slice(0, at) + put + GRAPH.slice(at + cut));
        } catch (error) {
          expect(error).toBeInstanceOf(OpsmithError);
        }
      },
    );
    fc.assert(property, { ...SEEDED, numRuns: 2000 });
  });
});

describe('structure', () => {
  const input = new Placeholder('x', new TensorType('float32', [2]));
  const clip = new ClipNode({ name: 'first', input, min: 0, max: Number.NaN });

  it('ignores names, and takes NaN as equal to itself', () => {
    const twin = clip.clone({ name: 'second' });
    expect(structurallyEqual(clip, twin)).toBe(true);
    expect(structuralHash(twin)).toBe(structuralHash(clip));
  });

  it.each([{ min: -0 }, { max: 1 }, { input: new Placeholder('y', input.type) }])(
    'tells apart change %#',
    (changes) => {
      expect(structurallyEqual(clip, clip.clone(changes))).toBe(false);
      expect(structuralHash(clip.clone(changes))).not.toBe(structuralHash(clip));
    },
  );

  it('visits by kind', () => {
    expect(visit(clip, { Add: () => -1, Clip: (node) => node.min })).toBe(0);
    expect(() => visit(clip, {})).toThrow('Clip "first": the visitor has no function');
  });
});
