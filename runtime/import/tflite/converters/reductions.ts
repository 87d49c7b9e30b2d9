// Operators that look along axes: reductions, searches and normalisations.
import type { GraphBuilder } from '../../../../generated/index.ts';
import { constantLike, type Value, type ValueLike } from '../../../core/index.ts';
import { reshape } from '../../../graph/values.ts';
import type { Converter, Converters, OperatorContext } from '../converter.ts';

/** A shorter vector is divided by this and not by its length. */
const LEAST_LENGTH = 1e-6;

function reduction(
  create: keyof GraphBuilder & `create${`BatchedReduce${string}` | 'ReduceAll' | 'ReduceAny'}`,
): Converter {
  return (op) => op.graph[create]({ batch: op.input(0), axes: [...new Set(op.axes(1))], keepDims: op.options.flag(0) });
}

/** The first input, and the axis that the second names. */
function alongGivenAxis(op: OperatorContext): { input: Value; axis: number } {
  const input = op.input(0);
  return { input, axis: op.axis(op.scalar(1), input.dims.length) };
}

function l2Normalization({ graph }: OperatorContext, input: Value): ValueLike {
  const squares = graph.createBatchedReduceSumSquare({ batch: input, axes: [input.dims.length - 1], keepDims: true });
  const length = graph.createMax({ lhs: graph.createSqrt({ input: squares }), rhs: constantLike(input, LEAST_LENGTH) });
  return graph.createDiv({ lhs: input, rhs: length });
}

export const REDUCTIONS: Converters = {
  MEAN: reduction('createBatchedReduceMean'),
  SUM: reduction('createBatchedReduceAdd'),
  REDUCE_PROD: reduction('createBatchedReduceProd'),
  REDUCE_MAX: reduction('createBatchedReduceMax'),
  REDUCE_MIN: reduction('createBatchedReduceMin'),
  REDUCE_ALL: reduction('createReduceAll'),
  REDUCE_ANY: reduction('createReduceAny'),
  ARG_MAX: (op) => op.graph.createArgMax(alongGivenAxis(op)),
  ARG_MIN: (op) => op.graph.createArgMin(alongGivenAxis(op)),
  TOPK_V2: (op) => op.graph.createTopK({ input: op.stored(0), k: op.dims(1, 1)[0] }).resultValues,
  CUMSUM(op) {
    const { input, axis } = alongGivenAxis(op);
    return op.graph.createCumSum({ input, dim: axis, exclusive: op.options.flag(0), reverse: op.options.flag(1) });
  },
  SOFTMAX(op) {
    const [input, beta] = [op.input(0), op.options.float(0)];
    return op.graph.createSoftMax({ input: beta === 1 ? input : op.math.mul(input, beta) });
  },
  L2_NORMALIZATION: (op) => l2Normalization(op, op.input(0)),
  LOCAL_RESPONSE_NORMALIZATION(op) {
    const [halfWindowSize, k, beta] = [op.options.int(0), op.options.float(1), op.options.float(3)];
    // TFLite's alpha multiplies the sum of the squares, and ours their mean.
    const alpha = op.options.float(2) * (2 * halfWindowSize + 1);
    return op.graph.createLocalResponseNormalization({ input: op.input(0), halfWindowSize, k, alpha, beta });
  },
  NON_MAX_SUPPRESSION_V4(op) {
    const { indices, numberOfSelectedIndices } = op.graph.createNonMaxSuppression({
      boxes: op.input(0),
      scores: op.input(1),
      maxOutputBoxesPerClass: op.scalar(2),
      iouThreshold: op.scalar(3),
      scoreThreshold: op.scalar(4),
      isTFVersion4: true,
    });
    return [indices, reshape(op.graph, numberOfSelectedIndices, [])];
  },
};
