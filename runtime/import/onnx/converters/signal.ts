// Fourier transforms, and the windows and filter banks that go with them. The last axis holds a number's parts.

import { Constant, type Dim, dim, range, type StorageKind, Tensor, type Value } from '../../../core/index.ts';
import { checkTensorSize } from '../../../core/limits.ts';
import { sliceAxis } from '../../../graph/arithmetic.ts';
import { alongAxis, convertTo, widened } from '../../../graph/values.ts';
import { withLength } from '../../padding.ts';
import { withNewAxis } from '../../shapes.ts';
import type { Attributes } from '../attributes.ts';
import type { Converter, Converters, NodeContext } from '../converter.ts';

interface Transform {
  readonly axis: number;
  readonly length: Dim;
  readonly inverse: boolean;
  readonly onesided: boolean;
}

/** A real signal's inverse transform is the real part of that of half its spectrum, with the mirrored bins doubled. */
function doubledBins(node: NodeContext, input: Value, axis: number, length: Dim): Value {
  const { graph, math } = node;
  const bins = withLength(graph, input, axis, dim.add(dim.floorDiv(length, 2), 1));
  const twice = math.mul(math.counter(bins.dims[axis], 'int64', axis, bins.dims.length), 2);
  const isOwnMirror = graph.createOr({ lhs: math.equal(twice, 0), rhs: math.equal(twice, math.size(length, 'int64')) });
  return math.replace(math.mul(bins, 2), isOwnMirror.result, bins);
}

function transformed(node: NodeContext, given: Value, { axis, length, inverse, onesided }: Transform): Value {
  const { graph, math } = node;
  const last = given.dims.length - 1;
  const partCount = node.known.number(given.dims[last]);
  if (axis >= last || (partCount !== 1 && partCount !== 2))
    node.fail(`${given.type} is not a real or complex signal along axis ${axis}`);
  if (onesided && !inverse && partCount === 2) node.fail('a complex signal has no one-sided spectrum');
  node.require(dim.ge(length, 1), 'the transform has no length');
  const wide = widened(graph, given);
  const input = withLength(graph, onesided && inverse ? doubledBins(node, wide, axis, length) : wide, axis, length);
  const [inputReal, inputImag] = range(partCount).map((part) => sliceAxis(graph, input, last, part, 1));
  const { outputReal, outputImag } = graph.createFFT({ inputReal, inputImag, axis, inverse });
  const whole =
    onesided && inverse ? outputReal : graph.createConcat({ inputs: [outputReal, outputImag], dim: last }).result;
  const scaled = inverse ? math.div(whole, math.size(length, whole.type.element)) : whole;
  const kept = onesided && !inverse ? sliceAxis(graph, scaled, axis, 0, dim.add(dim.floorDiv(length, 2), 1)) : scaled;
  return convertTo(graph, kept, given.type.element);
}

function dft(node: NodeContext): Value {
  const input = node.input(0);
  const axis = node.opset < 20 ? node.axisOf(input, 1) : node.axis(node.numbers(2)?.[0] ?? -2, input.dims.length);
  const [inverse, onesided] = [node.flag('inverse'), node.flag('onesided')];
  const usual = inverse && onesided ? dim.mul(dim.sub(input.dims[axis], 1), 2) : input.dims[axis];
  return transformed(node, input, { axis, length: node.optionalInput(1) ? node.size(1) : usual, inverse, onesided });
}

function stft(node: NodeContext): Value {
  const { graph, math } = node;
  const [given, window] = [node.input(0), node.optionalInput(2)];
  const signal = given.dims.length === 2 ? withNewAxis(graph, given, 2) : given;
  if (signal.dims.length !== 3) node.fail(`the signal ${given.type} must have three axes`);
  const step = node.size(1);
  const length = node.optionalInput(3) ? node.size(3) : (window?.type.size ?? signal.dims[1]);
  node.require(
    dim.and(dim.ge(step, 1), dim.le(length, signal.dims[1])),
    `frames of ${length}, ${step} apart, do not fit ${signal.type}`,
  );
  const count = dim.add(dim.floorDiv(dim.sub(signal.dims[1], length), step), 1);
  const indices = math.add(
    math.mul(math.counter(count, 'int32', 0, 2), math.size(step, 'int32')),
    math.counter(length, 'int32'),
  );
  const frames = math.mul(
    graph.createGather({ data: signal, indices, batchDims: 1 }).result,
    window && alongAxis(graph, window, 2, 4),
  );
  return transformed(node, frames, { axis: 2, length, inverse: false, onesided: node.flag('onesided', true) });
}

function outputKind(node: Attributes): StorageKind {
  return node.kind('output_datatype', 'float32');
}

/** `weights` are those of the cosines of 0, 1, 2, ... turns over the window. */
function cosineWindow(weights: readonly number[]): Converter {
  return {
    attributes: ['output_datatype', 'periodic'],
    check: outputKind,
    convert(node) {
      const { graph, math } = node;
      const size = node.size(0);
      const period = node.flag('periodic', true) ? size : dim.sub(size, 1);
      const turns = math.div(math.counter(size, 'float64'), math.size(period, 'float64'));
      const terms = weights.map((weight, harmonic) =>
        math.mul(graph.createCos({ input: math.mul(turns, 2 * Math.PI * harmonic) }).result, weight),
      );
      return convertTo(graph, terms.reduce(math.add), outputKind(node));
    },
  };
}

/** Triangles whose corners are evenly spaced in mels, and then rounded down to whole bins. */
function melWeightMatrix(node: NodeContext): Value {
  const [bands, length, sampleRate, lowest, highest] = range(5).map((position) => node.scalar(position));
  const bins = Math.floor(length / 2) + 1;
  checkTensorSize('float64', [bins, bands]);
  const [low, high] = [lowest, highest].map((hertz) => Math.log1p(hertz / 700));
  const corner = (position: number): number =>
    Math.floor(((length + 1) * 700 * Math.expm1(low + (position * (high - low)) / (bands + 2))) / sampleRate);
  const weights = Float64Array.from({ length: bins * bands }, (_, position) => {
    const [bin, band] = [Math.floor(position / bands), position % bands];
    const peak = corner(band + 1);
    const foot = corner(bin < peak ? band : band + 2);
    return bin === peak ? 1 : Math.max(1 - Math.abs(bin - peak) / Math.abs(foot - peak), 0);
  });
  return convertTo(node.graph, new Constant(new Tensor('float64', weights, [bins, bands])), outputKind(node));
}

export const SIGNAL: Converters = {
  BlackmanWindow: cosineWindow([0.42, -0.5, 0.08]),
  DFT: { attributes: ['axis', 'inverse', 'onesided'], convert: dft },
  HammingWindow: cosineWindow([25 / 46, -21 / 46]),
  HannWindow: cosineWindow([0.5, -0.5]),
  MelWeightMatrix: { attributes: ['output_datatype'], check: outputKind, convert: melWeightMatrix },
  STFT: { attributes: ['onesided'], convert: stft },
};
