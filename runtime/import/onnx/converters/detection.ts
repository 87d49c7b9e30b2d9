// The ops of object detectors.
import type { Value } from '../../../core/index.ts';
import { sliceAxis } from '../../../graph/arithmetic.ts';
import { channelsFirst, channelsLast } from '../../../graph/values.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';

/** Models write "no limit" as the largest int64. */
const MOST_BOXES = 2 ** 31 - 1;

/** The values of ROIAlign's `mode`. */
const ROI_MODES = { avg: 0, max: 2 };

function nonMaxSuppression(node: NodeContext): Value {
  const [most = 0, iouThreshold, scoreThreshold] = [2, 3, 4].map((position) => node.numbers(position)?.[0]);
  const [indices, count] = node.intermediates(
    2,
    () =>
      node.graph.createNonMaxSuppression({
        boxes: node.input(0),
        scores: node.input(1),
        centerPointBox: node.int('center_point_box', 0),
        maxOutputBoxesPerClass: Math.min(Math.max(most, 0), MOST_BOXES),
        iouThreshold,
        scoreThreshold,
      }).resultValues,
  );
  return sliceAxis(node.graph, indices, 0, 0, node.known.dims(count)[0]);
}

function roiSettings(node: Attributes): { mode: number; aligned: boolean } {
  const aligned = node.mapped('coordinate_transformation_mode', { half_pixel: true, output_half_pixel: false });
  return { mode: node.mapped('mode', ROI_MODES), aligned: aligned && node.opset >= 16 };
}

function roiAlign(node: NodeContext): Value {
  const { result } = node.graph.createROIAlign({
    featureMap: channelsLast(node.graph, node.input(0, 4)),
    boxes: node.input(1),
    batchIndices: node.input(2),
    ...roiSettings(node),
    outputHeight: node.int('output_height', 1),
    outputWidth: node.int('output_width', 1),
    samplingRatio: node.int('sampling_ratio', 0),
    spatialScale: node.float('spatial_scale', 1),
  });
  return channelsFirst(node.graph, result);
}

export const DETECTION: Converters = {
  NonMaxSuppression: { attributes: ['center_point_box'], convert: nonMaxSuppression },
  RoiAlign: {
    attributes: [
      'coordinate_transformation_mode',
      'mode',
      'output_height',
      'output_width',
      'sampling_ratio',
      'spatial_scale',
    ],
    check: roiSettings,
    convert: roiAlign,
  },
};
