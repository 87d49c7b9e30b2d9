// Resize, and Upsample, which came before it.
import type { ResizeNode } from '../../../../generated/index.ts';
import { type Dim, range, repeat, scaledSize, type Value, type ValueLike } from '../../../core/index.ts';
import type { Attributes } from '../attributes.ts';
import type { Converters, NodeContext } from '../converter.ts';

type Extents = { readonly sizes: Dim[]; readonly scales: number[] };
type Settings = Omit<ConstructorParameters<typeof ResizeNode>[0], 'input' | 'sizes'>;

function settingsOf(node: Attributes): Settings {
  return {
    interpolation: node.choice('mode', ['nearest', 'linear', 'cubic']),
    alignment: node.mapped('coordinate_transformation_mode', {
      half_pixel: 'halfPixel',
      half_pixel_symmetric: 'halfPixelSymmetric',
      pytorch_half_pixel: 'halfPixelOrFirst',
      tf_half_pixel_for_nn: 'halfPixelUnshifted',
      align_corners: 'corners',
      asymmetric: 'asymmetric',
      tf_crop_and_resize: 'crop',
    }),
    rounding: node.mapped('nearest_mode', {
      round_prefer_floor: 'halfDown',
      round_prefer_ceil: 'halfUp',
      floor: 'down',
      ceil: 'up',
    }),
    cubicCoefficient: node.float('cubic_coeff_a', -0.75),
    excludeOutside: node.flag('exclude_outside'),
    antialias: node.flag('antialias'),
    outsideValue: node.float('extrapolation_value', 0),
  };
}

function aspectPolicy(node: Attributes): 'stretch' | 'not_larger' | 'not_smaller' {
  return node.choice('keep_aspect_ratio_policy', ['stretch', 'not_larger', 'not_smaller']);
}

function fromScales(node: NodeContext, input: Value, scales: number[]): Extents {
  if (scales.length !== input.dims.length || !scales.every((scale) => scale > 0 && scale < Infinity))
    node.fail(`the scales [${scales}] must be positive, and one for each axis of ${input.type}`);
  return { scales, sizes: input.dims.map((size, axis) => scaledSize(size, scales[axis])) };
}

function fromSizes(node: NodeContext, input: Value, axes: readonly number[]): Extents {
  const wanted = node.known.dims(node.input(3));
  const sizes = node.spread('sizes', wanted, axes, input.dims);
  if (aspectPolicy(node) === 'stretch') return { sizes, scales: repeat(0, sizes.length) };
  const own = axes.map((axis) => node.known.number(input.dims[axis]));
  const ratios = wanted.map((size, position) => node.known.number(size) / own[position]);
  const scale = aspectPolicy(node) === 'not_larger' ? Math.min(...ratios) : Math.max(...ratios);
  const scaled = own.map((size) => Math.round(size * scale));
  return {
    sizes: node.spread('sizes', scaled, axes, input.dims),
    scales: sizes.map((_, axis) => (axes.includes(axis) ? scale : 1)),
  };
}

/** Before opset 11, the first elements are aligned, and the nearest is the later one only where an axis shrinks. */
function legacyResize(node: NodeContext): ValueLike {
  const given = node.has('scales') ? node.floats('scales') : node.numbers(1);
  const scales = given ?? [1, 1, node.float('height_scale'), node.float('width_scale')];
  const interpolation = legacyInterpolation(node);
  const resized = (input: Value, factors: readonly number[], rounding: 'up' | 'down'): Value =>
    factors.every((factor) => factor === 1)
      ? input
      : node.graph.createResize({
          input,
          ...fromScales(node, input, [...factors]),
          interpolation,
          alignment: 'asymmetric',
          rounding,
        }).result;
  const shrinking = scales.map((scale) => Math.min(scale, 1));
  const growing = scales.map((scale) => Math.max(scale, 1));
  return resized(resized(node.input(0), shrinking, 'up'), growing, 'down');
}

function legacyInterpolation(node: Attributes): 'nearest' | 'linear' {
  return node.mapped('mode', { nearest: 'nearest', linear: 'linear', bilinear: 'linear' });
}

function resize(node: NodeContext): ValueLike {
  if (node.opset < 11) return legacyResize(node);
  const input = node.input(0);
  const rank = input.dims.length;
  const axes = node.axesAttribute(rank, range(rank));
  // Opsets 11 and 12 mark what is left out with an empty tensor.
  const [hasRegion, hasScales, hasSizes] = [1, 2, 3].map(
    (position) => (node.optionalInput(position)?.type.size ?? 0) !== 0,
  );
  if (hasScales === hasSizes) node.fail('it needs either scales or sizes');
  const extents = hasScales
    ? fromScales(node, input, node.spread('scales', node.numbers(2) ?? [], axes, repeat(1, rank)))
    : fromSizes(node, input, axes);
  const settings = settingsOf(node);
  if (settings.alignment !== 'crop' || !hasRegion) return node.graph.createResize({ input, ...settings, ...extents });
  const region = node.numbers(1) ?? [];
  const cropStarts = node.spread('roi', region.slice(0, axes.length), axes, repeat(0, rank));
  const cropEnds = node.spread('roi', region.slice(axes.length), axes, repeat(1, rank));
  return node.graph.createResize({ input, ...settings, ...extents, cropStarts, cropEnds });
}

export const RESIZE: Converters = {
  Resize: {
    attributes: [
      ...['mode', 'coordinate_transformation_mode', 'nearest_mode', 'cubic_coeff_a', 'exclude_outside'],
      ...['antialias', 'extrapolation_value', 'axes', 'keep_aspect_ratio_policy'],
    ],
    check: (node) => (node.opset < 11 ? legacyInterpolation(node) : [settingsOf(node), aspectPolicy(node)]),
    convert: resize,
  },
  Upsample: {
    attributes: ['mode', 'scales', 'height_scale', 'width_scale'],
    check: legacyInterpolation,
    convert: legacyResize,
  },
};
