// The custom operators that ship with TFLite and MediaPipe.

import { toReference } from 'flatbuffers/js/flexbuffers.js';
import { dim, range, type Value } from '../../../core/index.ts';
import { sliceAxis } from '../../../graph/arithmetic.ts';
import { convertTo, reshape } from '../../../graph/values.ts';
import { samePadding } from '../../padding.ts';
import { stack, withNewAxis } from '../../shapes.ts';
import type { Converters, OperatorContext } from '../converter.ts';
import { elementsIn } from '../read/table.ts';
import { convolveTransposed, kernelsOf } from './layers.ts';

/** More than any recording has, and few enough for a node each. */
const MOST_CHANNELS = 64;
const MEDIAPIPE_SAME = 1;

/** A number or a truth from the FlexBuffer map of options. The library throws if the key is missing or the map broken. */
function option(op: OperatorContext, key: string, fallback?: number): number {
  try {
    const item = toReference(op.operator.customOptions.slice().buffer).get(key as never);
    return Number(item.floatValue() ?? item.intValue() ?? item.boolValue());
  } catch {
    return fallback ?? op.fail(`its option ${key} is missing or damaged`);
  }
}

function detectionPostProcess(op: OperatorContext): Value[] {
  const [boxes, scores, anchors] = [0, 1, 2].map((position) => op.input(position));
  const { detectionBoxes, detectionClasses, detectionScores, numDetections } =
    op.graph.createTFLiteDetectionPostProcess({
      boxes,
      scores,
      anchors,
      numClasses: option(op, 'num_classes'),
      maxDetections: option(op, 'max_detections'),
      maxClassesPerDetection: option(op, 'max_classes_per_detection', 1),
      maxDetectionsPerClass: option(op, 'detections_per_class', 100),
      iouThreshold: option(op, 'nms_iou_threshold'),
      scoreThreshold: option(op, 'nms_score_threshold'),
      xScale: option(op, 'x_scale'),
      yScale: option(op, 'y_scale'),
      hScale: option(op, 'h_scale'),
      wScale: option(op, 'w_scale'),
      regularNMS: option(op, 'use_regular_nms', 0) !== 0,
    });
  const batched = [detectionBoxes, detectionClasses, detectionScores].map((rows) => withNewAxis(op.graph, rows, 0));
  return [...batched, numDetections].map((result) => convertTo(op.graph, result, 'float32'));
}

function audioSpectrogram(op: OperatorContext): Value {
  const { graph } = op;
  const input = op.input(0, 2);
  const channels = Number(input.dims[1]);
  if (!(channels <= MOST_CHANNELS))
    op.fail(`its input is ${input.type}, but must have at most ${MOST_CHANNELS} channels`);
  const spectrograms = range(channels).map((channel) => {
    const { spectrogram } = graph.createAudioSpectrogram({
      input: sliceAxis(graph, input, 1, channel, 1),
      windowSize: option(op, 'window_size'),
      windowStride: option(op, 'stride'),
      magnitudeSquared: option(op, 'magnitude_squared', 0) !== 0,
    });
    return spectrogram;
  });
  return stack(graph, spectrograms, 0);
}

function mfcc(op: OperatorContext): Value {
  const input = op.input(0, 3);
  const [channels, windows, bins] = input.dims;
  const { coefficients } = op.graph.createMFCC({
    spectrogram: reshape(op.graph, input, [dim.mul(channels, windows), bins]),
    rate: op.input(1),
    lowerFrequency: option(op, 'lower_frequency_limit'),
    upperFrequency: option(op, 'upper_frequency_limit'),
    filterBankCount: option(op, 'filterbank_channel_count'),
    numCoefficients: option(op, 'dct_coefficient_count'),
  });
  return reshape(op.graph, coefficients, [channels, windows, coefficients.dims[1]]);
}

/** Its options are no map but three int32: the padding, and the strides along the width and the height. */
function transposedConvolutionWithBias(op: OperatorContext): Value {
  const { customOptions } = op.operator;
  if (customOptions.length < 12) op.fail(`its options take 12 bytes, but there are ${customOptions.length}`);
  const [padding, ...given] = elementsIn(customOptions.subarray(0, 12), 'int32') as Int32Array;
  const [input, filter, strides] = [op.input(0, 4), op.input(1, 4), given.reverse()];
  const cuts = kernelsOf(op, filter).map((kernel, axis) =>
    padding === MEDIAPIPE_SAME ? samePadding(input.dims[axis + 1], kernel, strides[axis]) : 0,
  );
  return convolveTransposed(op, { input, filter, bias: op.optionalInput(2) }, strides, cuts);
}

export const CUSTOM_CONVERTERS: Converters = {
  TFLite_Detection_PostProcess: detectionPostProcess,
  AudioSpectrogram: audioSpectrogram,
  Mfcc: mfcc,
  Convolution2DTransposeBias: transposedConvolutionWithBias,
};
