// The float32 matrix products and convolutions, and which method each layer gets.

import type {
  BatchMatMulInst,
  ConvolutionInst,
  FullyConnectedInst,
  MatMulInst,
} from '../../../../../generated/index.ts';
import type { Instruction } from '../../../../core/index.ts';
import type { CompiledKernel, CompiledKernels } from '../compiled-kernel.ts';
import { blockedConvolutionKernel } from './blocked-convolution.ts';
import { depthwiseStep, depthwiseStepsWithPacking, hasDepthwiseShape, hasSmallGroups } from './depthwise.ts';
import { directConvolutionSteps } from './direct-convolution.ts';
import { expansionSource, suitsExpansion } from './expansion.ts';
import { isFewDotProducts, type MatrixProduct, matrixProductFlops, matrixProductSteps } from './matmul.ts';
import { areFloat32 } from './operands.ts';
import { convolutionFlops, convolutionOf } from './window.ts';
import { floatWinogradOperands, winogradStep } from './winograd.ts';
import { winogradTileFor } from './winograd-choice.ts';

function matrixProductKernel<I extends Instruction>(operandsOf: (instruction: I) => MatrixProduct): CompiledKernel<I> {
  return {
    accepts: (instruction) => {
      const { lhs, rhs, bias, dest } = operandsOf(instruction);
      return areFloat32(lhs, rhs, bias, dest) && !isFewDotProducts(operandsOf(instruction));
    },
    isRepeatable: true,
    fusibleResult: (instruction) => operandsOf(instruction).dest,
    flops: (instruction) => matrixProductFlops(operandsOf(instruction)),
    steps: (instruction, context) => matrixProductSteps(context, operandsOf(instruction)),
  };
}

const convolutionKernel: CompiledKernel<ConvolutionInst> = {
  accepts: ({ src, filter, bias, dest, layout, fusedActivation, kernels }) =>
    areFloat32(src, filter, bias, dest) &&
    layout === 'NHWC' &&
    fusedActivation === 'none' &&
    kernels.length > 0 &&
    [src, dest].every(({ dims }) => typeof dims.at(-1) === 'number'),
  isRepeatable: true,
  fusibleResult: ({ dest }) => dest,
  inlinedOperand: (instruction, producer, context) =>
    producer.kind === 'Convolution' &&
    hasSmallGroups(context, convolutionOf(instruction)) &&
    suitsExpansion(context, convolutionOf(producer as ConvolutionInst))
      ? instruction.src
      : undefined,
  flops: convolutionFlops,
  steps: (instruction, context) => {
    const convolution = convolutionOf(instruction);
    const { producer } = context;
    if (producer) {
      const source = expansionSource(context, convolutionOf(producer.instruction as ConvolutionInst), producer);
      return [depthwiseStep(context, convolution, undefined, source)];
    }
    if (hasSmallGroups(context, convolution)) return [depthwiseStep(context, convolution)];
    if (hasDepthwiseShape(convolution)) return depthwiseStepsWithPacking(context, convolution);
    const tile = winogradTileFor(context, convolution);
    return tile
      ? [winogradStep(context, convolution, floatWinogradOperands(context, convolution, tile))]
      : directConvolutionSteps(context, convolution);
  },
};

export const denseKernels: CompiledKernels = {
  MatMul: matrixProductKernel((instruction: MatMulInst) => instruction),
  BatchMatMul: matrixProductKernel((instruction: BatchMatMulInst) => instruction),
  FullyConnected: matrixProductKernel(({ src, weights, bias, dest }: FullyConnectedInst) => ({
    lhs: src,
    rhs: weights,
    bias,
    dest,
  })),
  Convolution: convolutionKernel,
  CPUConvDKKC8: blockedConvolutionKernel,
};
