// The hand-written converters, by family. Ops that are only renamed are mapped in defs/ and need none.

import type { Converters } from '../converter.ts';
import { ARITHMETIC } from './arithmetic.ts';
import { ATTENTION } from './attention.ts';
import { CONVOLUTION } from './convolution.ts';
import { DETECTION } from './detection.ts';
import { EINSUM } from './einsum.ts';
import { ELEMENTWISE } from './elementwise.ts';
import { GENERATORS } from './generators.ts';
import { INDEXING } from './indexing.ts';
import { LOSSES } from './losses.ts';
import { MATMUL } from './matmul.ts';
import { MICROSOFT } from './microsoft.ts';
import { MICROSOFT_ATTENTION } from './microsoft-attention.ts';
import { MICROSOFT_QUANTIZED } from './microsoft-quantized.ts';
import { NORMALIZATION } from './normalization.ts';
import { PACKED_WEIGHTS } from './packed-weights.ts';
import { PADDING } from './padding.ts';
import { POOLING } from './pooling.ts';
import { QUANTIZATION } from './quantization.ts';
import { RECURRENT } from './recurrent.ts';
import { REDUCTIONS } from './reductions.ts';
import { RESHAPING } from './reshaping.ts';
import { RESIZE } from './resize.ts';
import { ROTARY } from './rotary.ts';
import { SAMPLING } from './sampling.ts';
import { SEARCH } from './search.ts';
import { SEQUENCES } from './sequences.ts';
import { SIGNAL } from './signal.ts';
import { SLICING } from './slicing.ts';
import { STATE_SPACE } from './state-space.ts';

export const CONVERTERS: Converters = {
  ...ARITHMETIC,
  ...ATTENTION,
  ...CONVOLUTION,
  ...DETECTION,
  ...EINSUM,
  ...ELEMENTWISE,
  ...GENERATORS,
  ...INDEXING,
  ...LOSSES,
  ...MATMUL,
  ...MICROSOFT,
  ...MICROSOFT_ATTENTION,
  ...MICROSOFT_QUANTIZED,
  ...NORMALIZATION,
  ...PACKED_WEIGHTS,
  ...PADDING,
  ...POOLING,
  ...QUANTIZATION,
  ...RECURRENT,
  ...REDUCTIONS,
  ...RESHAPING,
  ...RESIZE,
  ...ROTARY,
  ...SAMPLING,
  ...SEARCH,
  ...SEQUENCES,
  ...SIGNAL,
  ...SLICING,
  ...STATE_SPACE,
};
