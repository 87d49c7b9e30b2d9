// The formula of Resize. Positions are worked out in float32, so ties fall as they do in ONNX Runtime.
import { convert } from '../formula/build.ts';
import type { Formula, Scalar } from '../formula/formula.ts';
import { type Dim, type Shape, sameDim } from '../symbolic/polynomial.ts';
import type { Operand } from '../tensor-type.ts';
import { encode, read, readStored } from './access.ts';
import * as dim from './dim.ts';
import {
  type AxisSampler,
  cubicWeight,
  encodeNearest,
  type InterpolationName,
  linearSample,
  sampleAxes,
  sumAround,
} from './interpolation.ts';
import * as scalar from './scalar.ts';
import { abs, add, cast, ceil, clamp, div, floor, ge, gt, le, max, min, mul, select, sub } from './scalar.ts';

export type AlignmentName =
  'halfPixel' | 'halfPixelSymmetric' | 'halfPixelOrFirst' | 'halfPixelUnshifted' | 'corners' | 'asymmetric' | 'crop';

export interface Resizing {
  readonly sizes: Shape;
  readonly scales: readonly number[];
  readonly interpolation: InterpolationName;
  readonly alignment: AlignmentName;
  readonly rounding: 'halfDown' | 'halfUp' | 'down' | 'up';
  readonly cubicCoefficient: number;
  readonly excludeOutside: boolean;
  readonly antialias: boolean;
  readonly cropStarts: readonly number[];
  readonly cropEnds: readonly number[];
  readonly outsideValue: number;
}

const ROUNDINGS: Readonly<Record<Resizing['rounding'], (position: Formula) => Formula>> = {
  halfDown: (position) => ceil(sub(position, 0.5)),
  halfUp: (position) => floor(add(position, 0.5)),
  down: floor,
  up: ceil,
};

const float = (value: Scalar): Formula => cast(value, 'float32');

class ResizedAxis {
  readonly #resizing: Resizing;
  readonly #axis: number;
  readonly #coordinate: Scalar;
  readonly #from: Dim;
  readonly #to: Dim;

  constructor(resizing: Resizing, axis: number, coordinate: Scalar, from: Dim) {
    this.#resizing = resizing;
    this.#axis = axis;
    this.#coordinate = coordinate;
    this.#from = from;
    this.#to = resizing.sizes[axis];
  }

  get isUnchanged(): boolean {
    const { alignment, cropStarts, cropEnds } = this.#resizing;
    return (
      this.#wholeScale === 1 && (alignment !== 'crop' || (cropStarts[this.#axis] === 0 && cropEnds[this.#axis] === 1))
    );
  }

  get isInside(): Formula {
    const position = this.#position();
    return scalar.and(ge(position, 0), le(position, float(dim.sub(this.#from, 1))));
  }

  get #wholeScale(): number | undefined {
    const scale = this.#resizing.scales[this.#axis] || dim.floorDiv(this.#to, this.#from);
    if (sameDim(this.#to, this.#from) && [0, 1].includes(this.#resizing.scales[this.#axis])) return 1;
    const isWhole =
      typeof scale === 'number' && Number.isInteger(scale) && sameDim(dim.mul(this.#from, scale), this.#to);
    return isWhole ? scale : undefined;
  }

  get #scale(): Formula {
    const known = this.#resizing.scales[this.#axis] || this.#wholeScale;
    return known ? float(known) : div(float(this.#to), float(this.#from));
  }

  #position(): Formula {
    const { alignment, cropStarts, cropEnds } = this.#resizing;
    const coordinate = float(this.#coordinate);
    const [last, steps] = [float(dim.sub(this.#from, 1)), float(dim.max(dim.sub(this.#to, 1), 1))];
    const centre = div(add(coordinate, 0.5), this.#scale);
    switch (alignment) {
      case 'halfPixel':
        return sub(centre, 0.5);
      case 'halfPixelSymmetric': {
        const filled = div(float(this.#to), mul(this.#scale, float(this.#from)));
        return sub(add(mul(mul(float(this.#from), 0.5), sub(1, filled)), centre), 0.5);
      }
      case 'halfPixelOrFirst':
        return select(gt(this.#to, 1), sub(centre, 0.5), 0);
      case 'halfPixelUnshifted':
        return centre;
      case 'corners':
        return div(mul(coordinate, last), steps);
      case 'asymmetric':
        return div(coordinate, this.#scale);
      case 'crop': {
        const [start, end] = [float(cropStarts[this.#axis]), float(cropEnds[this.#axis])];
        const spread = add(mul(start, last), div(mul(mul(coordinate, sub(end, start)), last), steps));
        return select(gt(this.#to, 1), spread, mul(mul(add(start, end), 0.5), last));
      }
    }
  }

  #clamped(whole: Scalar): Formula {
    return clamp(convert(whole, 'index'), 0, dim.sub(this.#from, 1));
  }

  /** Where each element is simply repeated, the coordinate needs no floats, and the compiler can see through it. */
  get #repeats(): boolean {
    const { alignment, rounding } = this.#resizing;
    if (alignment === 'asymmetric' || alignment === 'halfPixelUnshifted') return rounding === 'down';
    return alignment.startsWith('halfPixel') && rounding.startsWith('half');
  }

  get nearest(): Scalar {
    if (this.isUnchanged) return this.#coordinate;
    if (this.#wholeScale && this.#repeats) return scalar.quotient(this.#coordinate, this.#wholeScale);
    return this.#clamped(ROUNDINGS[this.#resizing.rounding](this.#position()));
  }

  readonly sample: AxisSampler = (elementAt) => {
    if (this.isUnchanged) return elementAt(this.#coordinate);
    const { interpolation, antialias, excludeOutside, cubicCoefficient } = this.#resizing;
    const wholeAt = (whole: Formula): Formula => elementAt(this.#clamped(whole));
    const position = this.#position();
    if (interpolation === 'linear' && !antialias) return linearSample(position, wholeAt);

    const radius = interpolation === 'cubic' ? 2 : 1;
    const narrowing = antialias ? min(this.#scale, 1) : float(1);
    const reach = convert(ceil(div(radius, narrowing)), 'index');
    const weightOf = (whole: Formula): Formula => {
      const offset = mul(sub(whole, position), narrowing);
      const weight = interpolation === 'cubic' ? cubicWeight(offset, cubicCoefficient) : max(sub(1, abs(offset)), 0);
      return excludeOutside ? select(scalar.and(ge(whole, 0), scalar.lt(whole, float(this.#from))), weight, 0) : weight;
    };
    const sum = sumAround(position, reach, (whole) => mul(wholeAt(whole), weightOf(whole)));
    return antialias || excludeOutside ? div(sum, sumAround(position, reach, weightOf)) : sum;
  };
}

/** The stored element at `at` of `source` resized. */
export function resizedElement(source: Operand, at: readonly Scalar[], resizing: Resizing): Formula {
  const { element } = source.type;
  const axes = at.map((coordinate, axis) => new ResizedAxis(resizing, axis, coordinate, source.dims[axis]));
  const changed = axes.filter((axis) => !axis.isUnchanged);
  const picked = (): Formula => {
    const nearest = axes.map((axis) => axis.nearest);
    return readStored(source, nearest);
  };
  const interpolated = (): Formula => {
    const samplers = axes.map((axis) => axis.sample);
    const sampled = sampleAxes(samplers, (position) => read(source, position));
    return encodeNearest(sampled, element);
  };
  const value = resizing.interpolation === 'nearest' || changed.length === 0 ? picked() : interpolated();
  if (resizing.alignment !== 'crop') return value;
  return select(scalar.all(changed.map((axis) => axis.isInside)), value, encode(resizing.outsideValue, element));
}
