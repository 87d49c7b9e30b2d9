// The 8-bit convolutions and fully connected layers. They are the float kernels, with other arithmetic.

import type { IntegerConvolutionInst, IntegerFullyConnectedInst } from '../../../../../generated/index.ts';
import { type Dim, product, sameDim, type Tensor, WeightVar } from '../../../../core/index.ts';
import type { Step } from '../../host/step.ts';
import { index } from '../../loop/index.ts';
import type { CompiledKernel, CompiledKernels, FusedResult, StepContext } from '../compiled-kernel.ts';
import { depthwiseStep, isDepthwise } from '../dense/depthwise.ts';
import { runTapsOf, windowProductStep } from '../dense/direct-convolution.ts';
import { padInput, stageWhole } from '../dense/padding.ts';
import { type Product, productStep } from '../dense/product.ts';
import { type Convolution, channelsOf, convolutionFlops, convolutionOf } from '../dense/window.ts';
import { depthwiseArithmetic } from './depthwise.ts';
import { chain, removeInputOffset, removeResidues, requantize, unchanged } from './finish.ts';
import { type IntegerLayer, isSingle, weightOffsetsOf } from './layer.ts';
import { integerStaging } from './staging.ts';
import { IntegerWeights, type WeightShape } from './weights.ts';
import { winogradSteps } from './winograd.ts';

type Operands = Pick<Product, 'weights' | 'panels' | 'sums' | 'finish' | 'result'>;

function rowsOf({ dest }: IntegerLayer): Dim {
  return product(dest.dims.slice(0, -1));
}

function canCompile({ src, weights, weightOffsets, dest }: IntegerLayer): boolean {
  const areConstant = [weights, weightOffsets ?? weights].every(
    (buffer) => buffer instanceof WeightVar && buffer.isConstant,
  );
  const haveElements = [src, weights, dest].every(
    ({ type, dims }) => type.size !== 0 && typeof dims.at(-1) === 'number',
  );
  return areConstant && haveElements && dest.type.kind !== 'qint32';
}

/** The layer's product, and before it one that sums the inputs, if the weights' offsets call for that. */
function productSteps(
  context: StepContext,
  layer: IntegerLayer,
  shape: WeightShape,
  multiply: (operands: Operands, depth: number) => Step,
): Step[] {
  const tensor = context.constant(layer.weights) as Tensor;
  const weights = new IntegerWeights(context.target, tensor, weightOffsetsOf(context, layer), shape);
  const steps: Step[] = [];
  let exact = removeInputOffset(context, layer, weights, integerStaging(context, layer).shift);
  if (weights.residues) {
    const address = context.temporary(product([rowsOf(layer), shape.groups, Int32Array.BYTES_PER_ELEMENT]));
    const result: FusedResult = {
      address,
      element: 'i32',
      rowStride: shape.groups,
      epilogueCost: 0,
      epilogue: () => (sums) => [...sums],
    };
    steps.push(multiply({ ...weights.ones(), sums: 'i32', finish: unchanged, result }, weights.depth));
    exact = chain(exact, removeResidues(weights, address, shape.groups));
  }
  const finish = chain(exact, requantize(context, layer));
  const operands: Operands = {
    weights: weights.packed(),
    panels: weights.panels,
    sums: 'i32',
    finish,
    result: context.result(),
  };
  return [...steps, multiply(operands, weights.depth)];
}

function convolutionSteps(context: StepContext, layer: IntegerLayer, convolution: Convolution): Step[] {
  const { filter, group, axes } = convolution;
  const taps = axes.reduce((all, { kernel }) => all * kernel, 1);
  const depthwise =
    isDepthwise(context, convolution) && depthwiseArithmetic(context, layer, axes[axes.length - 1], taps);
  if (depthwise) return [depthwiseStep(context, convolution, depthwise)];

  const transformed = winogradSteps(context, layer, convolution);
  if (transformed) return transformed;

  const input = padInput(context, convolution, integerStaging(context, layer));
  const runTaps = runTapsOf(convolution);
  const shape = { groups: group, segments: taps / runTaps, run: runTaps * channelsOf(filter), isTransposed: false };
  const multiply = (operands: Operands): Step => windowProductStep(context, convolution, { ...operands, input });
  return [...input.steps, ...productSteps(context, layer, shape, multiply)];
}

function fullyConnectedSteps(context: StepContext, layer: IntegerLayer): Step[] {
  const staging = integerStaging(context, layer);
  const input = stageWhole(context, layer.src, staging);
  const run = channelsOf(layer.src);
  const multiply = (operands: Operands, depth: number): Step =>
    productStep(context, {
      ...operands,
      name: 'matmul',
      batches: 1,
      rows: rowsOf(layer),
      segments: 1,
      depth,
      geometry: (builder, size) => {
        const [start, rowLength] = [builder.pointer(input.address, staging.to), size(run)];
        return {
          forEachRow: (_, first, end, visit) =>
            builder.for(first, end, 1, (row) => visit(start.at(row.mul(rowLength)))),
          weightMatrix: () => index(0),
          resultRow: (_, row) => row,
        };
      },
    });
  return [
    ...input.steps,
    ...productSteps(context, layer, { groups: 1, segments: 1, run, isTransposed: true }, multiply),
  ];
}

function convolutionLayer(instruction: IntegerConvolutionInst): IntegerLayer {
  const { src, filter, dest, bias, scales, inputOffsets, weightOffsets, bounds } = instruction;
  return { src, weights: filter, dest, bias, scales, inputOffsets, weightOffsets, bounds };
}

const convolutionKernel: CompiledKernel<IntegerConvolutionInst> = {
  accepts: (instruction) =>
    instruction.layout === 'NHWC' && instruction.kernels.length > 0 && canCompile(convolutionLayer(instruction)),
  fusibleResult: ({ dest }) => dest,
  flops: convolutionFlops,
  steps: (instruction, context) => convolutionSteps(context, convolutionLayer(instruction), convolutionOf(instruction)),
};

const fullyConnectedKernel: CompiledKernel<IntegerFullyConnectedInst> = {
  accepts: (layer) => {
    const offsets = layer.inputOffsets;
    return canCompile(layer) && (!offsets || isSingle(offsets) || sameDim(offsets.type.size, rowsOf(layer)));
  },
  fusibleResult: ({ dest }) => dest,
  flops: ({ dest, weights }) => product([2, dest.type.size, weights.dims[0]]),
  steps: (layer, context) => fullyConnectedSteps(context, layer),
};

export const integerKernels: CompiledKernels = {
  IntegerConvolution: convolutionKernel,
  IntegerFullyConnected: fullyConnectedKernel,
};
