// The rewrite rules in defs/rules/: both sides of each give the same, and each leaves alone what it must.
import { describe, expect, it } from 'vitest';
import { checkRule } from '../../runtime/api/rule-examples.ts';
import { builtinPack } from '../../runtime/builtin-pack.generated.ts';
import { constantLike, pattern, type Rule } from '../../runtime/core/index.ts';
import { OPTIMIZING_PASSES } from '../../runtime/graph/optimize.ts';
import {
  AddNode,
  ClipNode,
  Constant,
  GraphFunction,
  PowNode,
  SqrtNode,
  Tensor,
  TensorType,
} from '../../runtime/index.ts';
import { catalogue } from '../support/catalogue.ts';

const { rules } = catalogue;
const ON_INTERPRETER = { backend: 'interpreter' } as const;

describe('both sides agree', () => {
  it.each(builtinPack.rules)('$name', async (rule) => {
    const { examples } = rules.find(({ name }) => name === rule.name).def;
    expect(await checkRule(rule, examples, ON_INTERPRETER)).toEqual([]);
  });

  it('unless a rule forgets -0 or -Infinity', async () => {
    const x = pattern.capture('x');
    const addZero: Rule = {
      name: 'addZero',
      patterns: [pattern.op(AddNode, { lhs: x, rhs: pattern.equal(0) })],
      replace: ({ x }) => x,
    };
    const root: Rule = {
      name: 'root',
      patterns: [pattern.op(PowNode, { lhs: x, rhs: pattern.equal(0.5) })],
      replace: ({ x }, graph) => graph.add(new SqrtNode({ input: x })).result,
    };
    expect(await checkRule(addZero, undefined, ON_INTERPRETER)).toEqual([expect.stringContaining('the other sign')]);
    expect(await checkRule(root, undefined, ON_INTERPRETER)).toEqual([expect.stringContaining('should be Infinity')]);
  });
});

/** The kinds of the nodes that are left of what `build` makes. */
function optimized(build, type = new TensorType('float32', ['batch', 4]), pack = builtinPack) {
  const graph = new GraphFunction();
  const x = graph.createInput('x', type);
  const binary = (kind) => (lhs, rhs) =>
    graph[`create${kind}`]({ lhs, rhs: typeof rhs === 'number' ? constantLike(x, rhs) : rhs }).result;
  const [add, sub, mul, div, pow] = ['Add', 'Sub', 'Mul', 'Div', 'Pow'].map(binary);
  const mean = (batch, axes = [1]) => graph.createBatchedReduceMean({ batch, axes, keepDims: true });
  graph.createOutput('y', build({ graph, x, add, sub, mul, div, pow, mean }));
  for (const pass of OPTIMIZING_PASSES) pass.run(graph, pack);
  return graph
    .orderedNodes()
    .map(({ kind }) => kind)
    .slice(0, -1);
}

const vector = (...values) => new Constant(new Tensor('float32', values));

describe('recognition', () => {
  it('finds layer norm, with its scale and bias', () => {
    const kinds = optimized(({ graph, x, add, sub, mul, div, pow, mean }) => {
      const centred = sub(x, mean(x));
      const deviation = graph.createSqrt({ input: add(mean(pow(centred, 2)), 1e-5) });
      return add(vector(4, 3, 2, 1), mul(div(centred, deviation), vector(1, 2, 3, 4)));
    });
    expect(kinds).toEqual(['LayerNormalization']);
  });

  it('finds RMS norm through a reciprocal, and with the scale first', () => {
    const kinds = optimized(({ graph, x, add, mul, div, pow, mean }) => {
      const root = graph.createSqrt({ input: add(mean(pow(x, 2)), 1e-6) });
      return mul(vector(1, 2, 3, 4), mul(x, div(constantLike(x, 1), root)));
    });
    expect(kinds).toEqual(['RMSNormalization']);
  });

  it('finds the tanh form of GELU from a power', () => {
    const kinds = optimized(({ graph, x, add, mul, pow }) => {
      const input = mul(add(x, mul(pow(x, 3), 0.044715)), 0.7978845);
      return mul(mul(x, 0.5), add(graph.createTanh({ input }), 1));
    });
    expect(kinds).toEqual(['Gelu']);
  });
});

describe('a rule leaves alone', () => {
  it('a float plus 0, but not an integer', () => {
    expect(optimized(({ x, add }) => add(x, 0))).toEqual(['Add']);
    expect(optimized(({ x, add }) => add(x, 0), new TensorType('int32', [4]))).toEqual([]);
  });

  it('a product with ones that broadcasts', () => {
    expect(optimized(({ x, mul }) => mul(x, vector(1, 1, 1, 1)))).toEqual([]);
    expect(optimized(({ x, mul }) => mul(x, vector(1, 1, 1, 1)), new TensorType('float32', [4, 1]))).toEqual(['Mul']);
  });

  it('a constant that is only nearly the number, or only in part', () => {
    expect(optimized(({ x, mul }) => mul(x, 1 + 2 ** -23))).toEqual(['Mul']);
    expect(optimized(({ x, mul }) => mul(x, vector(1, 1, 1, 2)))).toEqual(['Mul']);
  });

  it('operands in the wrong order, where the op is not commutative', () => {
    expect(optimized(({ x, sub }) => sub(constantLike(x, 0), x))).toEqual(['Sub']);
  });

  it('a repeated name with two values', () => {
    const kinds = optimized(({ graph, x, mul }) =>
      mul(x, graph.createSigmoid({ input: graph.createExp({ input: x }) })),
    );
    expect(kinds).toEqual(['Exp', 'Sigmoid', 'Mul']);
  });

  it('a member that the pattern does not mention, unless it has its default', () => {
    const idleClip: Rule = {
      name: 'idleClip',
      patterns: [pattern.op(ClipNode, { input: pattern.capture('x') })],
      replace: ({ x }) => x,
    };
    const clipped = (min) =>
      optimized(({ graph, x }) => graph.createClip({ input: x, min }), undefined, {
        ...builtinPack,
        rules: [idleClip],
      });
    expect([clipped(0), clipped(-Infinity)]).toEqual([['Clip'], []]);
  });

  it('a slice of everything that goes backwards', () => {
    const backwards = ({ graph, x }) => graph.createSlice({ input: x, start: [3], sizes: [4], steps: [-1] });
    expect(optimized(backwards, new TensorType('float32', [4]))).toEqual(['Slice']);
  });

  it('a mean over an axis that is not the last', () => {
    const kinds = optimized(({ graph, x, add, mul, div, mean }) =>
      div(x, graph.createSqrt({ input: add(mean(mul(x, x), [0]), 1) })),
    );
    expect(kinds).toContain('BatchedReduceMean');
  });
});

it('stops rules that never settle', () => {
  const swap: Rule = {
    name: 'swap',
    patterns: [pattern.op(AddNode, { lhs: pattern.capture('a'), rhs: pattern.capture('b') })],
    replace: ({ a, b }, graph) => graph.add(new AddNode({ lhs: b, rhs: a })).result,
  };
  expect(() => optimized(({ x, add }) => add(x, 2), undefined, { ...builtinPack, rules: [swap] })).toThrow(
    'never settle',
  );
});
