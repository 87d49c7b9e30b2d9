// Einsum, as matrix products of one operand after another.

import type { GraphBuilder } from '../../../../generated/index.ts';
import { type Dim, dim, omit, product, range, type Value } from '../../../core/index.ts';
import { reshape, transpose } from '../../../graph/values.ts';
import { withoutAxes } from '../../shapes.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';
import { matMul } from './matmul.ts';

/** A tensor with a label for each axis. The axes of an ellipsis have numbers, which count from its end. */
interface Labelled {
  readonly value: Value;
  readonly labels: readonly string[];
}

const TERM = /^[a-zA-Z]*(\.\.\.)?[a-zA-Z]*$/;

function parseEquation(node: Attributes): { terms: string[]; output?: string } {
  const [inputs, output, ...rest] = node.string('equation').replaceAll(' ', '').split('->');
  const terms = inputs.split(',');
  if (rest.length > 0 || ![...terms, output ?? ''].every((term) => TERM.test(term)))
    node.fail(`"${node.string('equation')}" is not an equation`);
  return { terms, output };
}

function labelsOf(term: string, ellipsisRank: number): string[] {
  const [before, after] = term.split('...');
  return after === undefined ? [...before] : [...before, ...range(ellipsisRank).map(String).reverse(), ...after];
}

function sizeOf({ value, labels }: Labelled, label: string): Dim {
  return value.dims[labels.indexOf(label)] ?? 1;
}

/** Puts the axes in the order of `groups`, and merges each group into one. */
function arranged(graph: GraphBuilder, operand: Labelled, groups: readonly (readonly string[])[]): Value {
  const shuffle = groups
    .flat()
    .map((label) => operand.labels.indexOf(label))
    .filter((axis) => axis >= 0);
  const sizes = groups.map((group) => product(group.map((label) => sizeOf(operand, label))));
  return reshape(graph, transpose(graph, operand.value, shuffle), sizes);
}

/** Drops the axes of size 1, which broadcast, and takes the diagonal wherever a label repeats. */
function simplified(node: NodeContext, given: Labelled): Labelled {
  const { graph } = node;
  const ones = range(given.labels.length).filter((axis) => given.value.dims[axis] === 1);
  const [value, labels] = [withoutAxes(graph, given.value, ones), omit(given.labels, ones)];
  const second = labels.findIndex((label, axis) => labels.indexOf(label) < axis);
  if (second < 0) return { value, labels };
  const pair = [labels.indexOf(labels[second]), second];
  const size = value.dims[second];
  node.require(dim.eq(value.dims[pair[0]], size), `the axes "${labels[second]}" of ${given.value.type} differ in size`);
  const moved = transpose(graph, value, [...omit(range(labels.length), pair), ...pair]);
  const data = reshape(graph, moved, [...omit(value.dims, pair), dim.mul(size, size)]);
  const indices = node.math.mul(node.math.counter(size, 'int32'), node.math.size(dim.add(size, 1), 'int32'));
  const diagonal = graph.createGather({ data, indices, batchDims: labels.length - 2 }).result;
  return simplified(node, { value: diagonal, labels: [...omit(labels, pair), labels[second]] });
}

/** Sums along the labels that are not `needed`. */
function summed(graph: GraphBuilder, operand: Labelled, needed: readonly string[]): Labelled {
  const axes = range(operand.labels.length).filter((axis) => !needed.includes(operand.labels[axis]));
  if (axes.length === 0) return operand;
  return {
    value: graph.createBatchedReduceAdd({ batch: operand.value, axes }).result,
    labels: omit(operand.labels, axes),
  };
}

function contracted(node: NodeContext, first: Labelled, second: Labelled, needed: readonly string[]): Labelled {
  const { graph } = node;
  const left = summed(graph, first, [...needed, ...second.labels]);
  const right = summed(graph, second, [...needed, ...first.labels]);
  const shared = left.labels.filter((label) => right.labels.includes(label));
  for (const label of shared)
    node.require(dim.eq(sizeOf(left, label), sizeOf(right, label)), `the axes "${label}" differ in size`);
  const batch = shared.filter((label) => needed.includes(label));
  const depth = shared.filter((label) => !needed.includes(label));
  const [rows, columns] = [left, right].map(({ labels }) => labels.filter((label) => !shared.includes(label)));
  const leading = batch.map((label) => [label]);
  const lhs = arranged(graph, left, [...leading, rows, depth]);
  const rhs = arranged(graph, right, [...leading, depth, columns]);
  const result = depth.length === 0 ? node.math.mul(lhs, rhs) : matMul(graph, lhs, rhs);
  const labels = [...batch, ...rows, ...columns];
  const sizes = labels.map((label) => sizeOf(columns.includes(label) ? right : left, label));
  return { labels, value: reshape(graph, result, sizes) };
}

function einsum(node: NodeContext): Value {
  const { terms, output } = parseEquation(node);
  if (terms.length !== node.inputs.length)
    node.fail(`the equation has ${terms.length} terms for ${node.inputs.length} inputs`);
  const given = node.inputs.map((value, position) => {
    const labels = labelsOf(terms[position], value.dims.length - terms[position].replace('...', '').length);
    return labels.length === value.dims.length
      ? { value, labels }
      : node.fail(`"${terms[position]}" does not suit ${value.type}`);
  });
  const all = given.flatMap(({ labels }) => labels);
  const ellipsisRank = new Set(all.filter((label) => /\d/.test(label))).size;
  const singles = all.filter((label) => !/\d/.test(label) && all.indexOf(label) === all.lastIndexOf(label));
  const wanted = labelsOf(output ?? `...${singles.sort().join('')}`, ellipsisRank);
  if (new Set(wanted).size !== wanted.length || !wanted.every((label) => all.includes(label)))
    node.fail(`the output "${output}" repeats a label, or has one that no input has`);

  const [first, ...rest] = given.map((operand) => simplified(node, operand));
  const whole = rest.reduce(
    (before, operand, position) =>
      contracted(node, before, operand, [...wanted, ...rest.slice(position + 1).flatMap(({ labels }) => labels)]),
    first,
  );
  const groups = wanted.map((label) => [label]);
  return arranged(node.graph, summed(node.graph, whole, wanted), groups);
}

export const EINSUM: Converters = { Einsum: { attributes: ['equation'], check: parseEquation, convert: einsum } };
