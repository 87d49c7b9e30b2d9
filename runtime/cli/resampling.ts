// Brings a picture to the size that a model wants.

/** Red, green, blue and alpha bytes, row by row. */
export interface Picture {
  readonly width: number;
  readonly height: number;
  readonly data: ArrayLike<number>;
}

/** The old pixels that make up a new one: `weights` for those from `first` on. */
interface Taps {
  readonly first: number;
  readonly weights: readonly number[];
}

/** For each of `to` pixels, the pixels among `from` under a triangle filter, which widens when shrinking. */
function filterTaps(from: number, to: number): Taps[] {
  const radius = Math.max(from / to, 1);
  return Array.from({ length: to }, (_, pixel) => {
    const centre = ((pixel + 0.5) * from) / to - 0.5;
    const first = Math.max(Math.floor(centre - radius) + 1, 0);
    const length = Math.min(Math.ceil(centre + radius), from) - first;
    const weights = Array.from({ length }, (_, tap) => 1 - Math.abs(first + tap - centre) / radius);
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    return { first, weights: weights.map((weight) => weight / total) };
  });
}

/** Mixes rows of the picture, on white, into one `line` of red, green and blue from 0 to 1. */
function mixRows({ width, data }: Picture, { first, weights }: Taps, line: Float64Array): void {
  line.fill(1);
  for (const [tap, weight] of weights.entries()) {
    for (let x = 0, pixel = 4 * (first + tap) * width; x < width; x++, pixel += 4) {
      const cover = (data[pixel + 3] * weight) / (255 * 255);
      for (let channel = 0; channel < 3; channel++) line[3 * x + channel] -= (255 - data[pixel + channel]) * cover;
    }
  }
}

/** The picture at another size, on white, as planes of red, green and blue from 0 to 1. */
export function colourPlanes(picture: Picture, width: number, height: number): Float32Array {
  const planes = new Float32Array(3 * height * width);
  const line = new Float64Array(3 * picture.width);
  const columns = filterTaps(picture.width, width);
  for (const [y, rows] of filterTaps(picture.height, height).entries()) {
    mixRows(picture, rows, line);
    for (let channel = 0; channel < 3; channel++) {
      for (let x = 0; x < width; x++) {
        const { first, weights } = columns[x];
        let shade = 0;
        for (let tap = 0; tap < weights.length; tap++) shade += line[3 * (first + tap) + channel] * weights[tap];
        // Rounding may take black just below 0.
        planes[(channel * height + y) * width + x] = Math.max(shade, 0);
      }
    }
  }
  return planes;
}
