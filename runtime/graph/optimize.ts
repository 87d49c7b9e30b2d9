// The graph passes, in the order in which they run.
import type { OpPack } from '../core/index.ts';
import type { GraphFunction } from './function.ts';
import { recognizeAttention } from './passes/attention.ts';
import { mergeCommonSubexpressions } from './passes/common-subexpressions.ts';
import { foldAffine } from './passes/fold-affine.ts';
import { foldConstants } from './passes/fold-constants.ts';
import { FOLD_PADDING } from './passes/fold-padding.ts';
import { lowerNode } from './passes/lower.ts';
import { transposeAsReshape, transposeInMatMul } from './passes/reshapes.ts';
import { applyRules, applyRulesAfterLowering } from './passes/rules.ts';
import { separateResize, transposeBeforeEnlarging } from './passes/separate-resize.ts';
import { SINK_TRANSPOSES } from './passes/sink-transposes.ts';
import { transposedAsConvolution } from './passes/transposed-convolution.ts';
import { widenHalves } from './passes/widen-halves.ts';
import { FOLD_CONVERSIONS } from './quantization/fold-conversions.ts';
import { FIND_INTEGER_LAYERS } from './quantization/integer-layers.ts';
import { applyRewrites, type Rewrite } from './rewrite.ts';

export interface GraphPass {
  readonly name: string;
  run(graph: GraphFunction, pack: OpPack): void;
}

export const TIDY: readonly Rewrite[] = [foldConstants, applyRulesAfterLowering];

export function rewritePass(name: string, rewrites: readonly Rewrite[]): GraphPass {
  return { name, run: (graph, pack) => applyRewrites(graph, rewrites, pack) };
}

/** A pass over a tidy graph that leaves it tidy. */
function tidyPass(name: string, rewrites: readonly Rewrite[]): GraphPass {
  return { name, run: (graph, pack) => applyRewrites(graph, rewrites, pack, TIDY) };
}

/** The only pass that a graph needs in order to run. */
export const LOWER: GraphPass = rewritePass('lower', [lowerNode]);

export const OPTIMIZING_PASSES: readonly GraphPass[] = [
  { name: 'widen-halves', run: widenHalves },
  rewritePass('rules', [applyRules]),
  LOWER,
  rewritePass('fold-padding', FOLD_PADDING),
  rewritePass('integer-layers', [applyRulesAfterLowering, ...FIND_INTEGER_LAYERS]),
  tidyPass('fold-constants', [foldConstants]),
  tidyPass('transposed-convolutions', [transposedAsConvolution]),
  { name: 'common-subexpressions', run: mergeCommonSubexpressions },
  rewritePass('rules', TIDY),
  tidyPass('sink-transposes', SINK_TRANSPOSES),
  tidyPass('fold-conversions', FOLD_CONVERSIONS),
  tidyPass('absorb-transposes', [transposeAsReshape, transposeInMatMul]),
  rewritePass('separate-resizes', [transposeBeforeEnlarging, separateResize]),
  tidyPass('recognize-attention', [recognizeAttention]),
  tidyPass('fold-affine', [foldAffine]),
  { name: 'common-subexpressions', run: mergeCommonSubexpressions },
];
