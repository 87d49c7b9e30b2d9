// Cameras store a picture as the sensor saw it, and say in its Exif data how to turn it.
import readExif from 'exif-reader';
import type { Picture } from './resampling.ts';

/** Exif's orientations, by what they do to the stored rows and columns. */
const [REVERSED_COLUMNS, REVERSED_ROWS, TRANSPOSED] = [
  [2, 3, 7, 8],
  [3, 4, 6, 7],
  [5, 6, 7, 8],
];

function orientationIn(exif: Uint8Array): number {
  try {
    return readExif(Buffer.from(exif)).Image?.Orientation ?? 1;
  } catch {
    // Viewers, too, show a picture as it is stored when its Exif data is damaged.
    return 1;
  }
}

/** The picture as a viewer shows it. `exif` starts with its byte order. */
export function upright(picture: Picture, exif: Uint8Array): Picture {
  const orientation = orientationIn(exif);
  const [reversesColumns, reversesRows, transposes] = [REVERSED_COLUMNS, REVERSED_ROWS, TRANSPOSED].map((list) =>
    list.includes(orientation),
  );
  if (!reversesColumns && !reversesRows && !transposes) return picture;
  const { width, height } = picture;
  const data = new Uint8Array(picture.data.length);
  for (let row = 0, from = 0; row < height; row++) {
    const down = reversesRows ? height - 1 - row : row;
    for (let column = 0; column < width; column++) {
      const across = reversesColumns ? width - 1 - column : column;
      const to = 4 * (transposes ? across * height + down : down * width + across);
      for (let channel = 0; channel < 4; channel++) data[to + channel] = picture.data[from++];
    }
  }
  return transposes ? { width: height, height: width, data } : { width, height, data };
}
