// Reads a PNG or JPEG file as the input of an image model.
import { decode as decodeJpeg } from 'jpeg-js';
import { PNG } from 'pngjs';
import type { TensorInfo } from '../api/model.ts';
import { type ElementType, isFloatKind, kindOf, OpsmithError, Tensor } from '../core/index.ts';
import { type Sizes, sizeOf } from './arguments.ts';
import { upright } from './orientation.ts';
import { colourPlanes, type Picture } from './resampling.ts';

export function decodePicture(bytes: Buffer, path: string): Picture {
  try {
    if (bytes[0] !== 0xff) return PNG.sync.read(bytes);
    const picture: Picture & { exifBuffer?: Uint8Array } = decodeJpeg(bytes);
    // The decoder leaves the second zero of Exif's signature in.
    return picture.exifBuffer ? upright(picture, picture.exifBuffer.subarray(1)) : picture;
  } catch (cause) {
    throw new OpsmithError(`${path} is not a PNG or JPEG picture: ${(cause as Error).message}`, { cause });
  }
}

function greyOf(planes: Float32Array): Float32Array {
  const area = planes.length / 3;
  return planes.subarray(0, area).map((red, pixel) => (red + planes[area + pixel] + planes[2 * area + pixel]) / 3);
}

function interleaved(planes: Float32Array): Float32Array {
  const area = planes.length / 3;
  return planes.map((_, position) => planes[(position % 3) * area + Math.floor(position / 3)]);
}

/** Floats go from 0 to 1, and integers from 0 to 255. An axis that the model leaves open takes the picture's size. */
export function pictureTensor(
  picture: Picture,
  { element, dims = [1, 3, 'height', 'width'] }: TensorInfo & { element: ElementType },
  sizes: Sizes,
): Tensor {
  const isChannelsFirst = dims[1] === 3 || dims[1] === 1;
  const [channels, ...spatial] = isChannelsFirst ? dims.slice(1) : [dims[3], dims[1], dims[2]];
  if (dims.length !== 4 || (channels !== 1 && channels !== 3))
    throw new OpsmithError(`A picture does not suit the shape [${dims}].`);
  const height = sizeOf(spatial[0], sizes) ?? picture.height;
  const width = sizeOf(spatial[1], sizes) ?? Math.max(Math.round((picture.width * height) / picture.height), 1);
  const planes = colourPlanes(picture, width, height);
  const shades = channels === 1 ? greyOf(planes) : isChannelsFirst ? planes : interleaved(planes);
  const shape = isChannelsFirst ? [1, channels, height, width] : [1, height, width, channels];
  if (element === 'float32') return new Tensor(element, shades, shape);
  const values = isFloatKind(kindOf(element)) ? shades : shades.map((shade) => Math.round(shade * 255));
  return new Tensor(element, Array.from(values), shape);
}
