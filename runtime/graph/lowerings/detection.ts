// A single-shot detector's last step, from arithmetic, TopK and NonMaxSuppression.
import type { GraphBuilder, TFLiteDetectionPostProcessNode } from '../../../generated/index.ts';
import { Constant, constantLike, type Dim, dim, Tensor, type Value } from '../../core/index.ts';
import { arithmetic, iota, sliceAxis } from '../arithmetic.ts';
import { convertTo, reshape, transpose } from '../values.ts';

type Detector = TFLiteDetectionPostProcessNode;

/** Rows of the results, some of which may be unused. `boxes` holds box numbers. */
interface Detections {
  readonly boxes: Value;
  readonly classes: Value;
  readonly scores: Value;
  readonly present: Value;
  readonly count: Value;
}

/** The greatest float32 below `value`, for turning "at least" into "above". */
function justBelow(value: number): number {
  const float = Float32Array.of(value === 0 ? -0 : value);
  new Int32Array(float.buffer)[0] += float[0] > 0 ? -1 : 1;
  return value === -Infinity ? value : float[0];
}

function decodeBoxes(graph: GraphBuilder, { boxes, anchors, yScale, xScale, hScale, wScale }: Detector): Value {
  const { add, sub, mul, div } = arithmetic(graph);
  const encoded = reshape(graph, boxes, boxes.dims.slice(1));
  const [moves, growths] = [
    [yScale, xScale],
    [hScale, wScale],
  ].map((scales, pair) => div(sliceAxis(graph, encoded, 1, 2 * pair, 2), new Constant(new Tensor('float32', scales))));
  const [anchorCentres, anchorSizes] = [0, 2].map((column) => sliceAxis(graph, anchors, 1, column, 2));
  const centres = add(mul(moves, anchorSizes), anchorCentres);
  const halves = mul(mul(graph.createExp({ input: growths }).result, anchorSizes), 0.5);
  return graph.createConcat({ inputs: [sub(centres, halves), add(centres, halves)], dim: 1 }).result;
}

/** For each of `rows`, whether it is among the first `count`. */
function areAmongFirst(graph: GraphBuilder, rows: Dim, count: Value): Value {
  return graph.createCmpLT({ lhs: iota(graph, 'int64', rows), rhs: count }).result;
}

/** Suppresses by each box's best score, and gives each box that is left its best classes. */
function detectByBestScore(graph: GraphBuilder, node: Detector, boxes: Value, scores: Value): Detections {
  const { maxDetections, maxClassesPerDetection: perBox, numClasses, iouThreshold } = node;
  const { indices, numberOfSelectedIndices: count } = graph.createNonMaxSuppression({
    boxes,
    scores: graph.createBatchedReduceMax({ batch: scores, axes: [1] }),
    isTFVersion4: true,
    maxOutputBoxesPerClass: maxDetections,
    iouThreshold,
    scoreThreshold: justBelow(node.scoreThreshold),
  });
  const k = Math.min(perBox, numClasses);
  const best = graph.createTopK({ input: graph.createGather({ data: scores, indices }), k });
  const flat = (input: Value): Value => reshape(graph, input, [maxDetections * perBox]);
  const padded = (input: Value): Value => flat(graph.createPad({ input, pads: [0, 0, 0, perBox - k] }).result);
  const repeated = (input: Value): Value =>
    padded(graph.createBroadcast({ input, targetDim: [maxDetections, k], axis: 0 }).result);
  const present = repeated(areAmongFirst(graph, maxDetections, count));
  return { boxes: repeated(indices), classes: padded(best.indices), scores: padded(best.values), present, count };
}

/** Suppresses within each class, and then keeps the best of all classes. */
function detectByClass(graph: GraphBuilder, node: Detector, boxes: Value, scores: Value): Detections {
  const { maxDetections, iouThreshold } = node;
  const byClass = transpose(graph, reshape(graph, scores, [1, ...scores.dims]), [0, 2, 1]);
  const { indices, numberOfSelectedIndices: picks } = graph.createNonMaxSuppression({
    boxes: reshape(graph, boxes, [1, ...boxes.dims]),
    scores: byClass,
    maxOutputBoxesPerClass: Math.min(node.maxDetectionsPerClass, maxDetections),
    iouThreshold,
    scoreThreshold: justBelow(node.scoreThreshold),
  });
  const pickScores = graph.createSelect({
    cond: areAmongFirst(graph, indices.dims[0], picks),
    lhs: graph.createGatherND({ data: byClass, indices }),
    rhs: constantLike(scores, -Infinity),
  });
  const k = dim.min(indices.dims[0], maxDetections);
  const best = graph.createTopK({ input: pickScores, k });
  const rows = graph.createGather({ data: indices, indices: best.indices }).result;
  const [rowCount] = node.detectionScores.dims;
  const padded = (input: Value): Value => graph.createPad({ input, pads: [0, dim.sub(rowCount, k)] }).result;
  const column = (position: number): Value => padded(reshape(graph, sliceAxis(graph, rows, 1, position, 1), [k]));
  const count = graph.createMin({ lhs: picks, rhs: constantLike(picks, maxDetections) }).result;
  const present = areAmongFirst(graph, rowCount, count);
  return { boxes: column(2), classes: column(1), scores: padded(best.values), present, count };
}

export function lowerTFLiteDetectionPostProcess(node: TFLiteDetectionPostProcessNode, graph: GraphBuilder): Value[] {
  const { numClasses } = node;
  const [, boxCount, allClasses] = node.scores.dims;
  const withBackground = reshape(graph, node.scores, [boxCount, allClasses]);
  const classScores = sliceAxis(graph, withBackground, 1, dim.sub(allClasses, numClasses), numClasses);
  const decoded = decodeBoxes(graph, node);
  const detect = node.regularNMS ? detectByClass : detectByBestScore;
  const { boxes, classes, scores, present, count } = detect(graph, node, decoded, classScores);
  const orZero = (lhs: Value): Value => graph.createSelect({ cond: present, lhs, rhs: constantLike(lhs, 0) }).result;
  return [
    graph.createGatherWhere({ data: decoded, positions: boxes, present }).result,
    convertTo(graph, orZero(classes), 'int32'),
    orZero(scores),
    convertTo(graph, count, 'int32'),
  ];
}
