// Arranges an interpolation so that its costly parts happen where the tensor is small.
import { ResizeNode, TransposeNode } from '../../../generated/index.ts';
import { estimateDim, range, sameDim, type Value } from '../../core/index.ts';
import { type Rewrite, rewriteOf } from '../rewrite.ts';
import { soleProducerOf, transpose } from '../values.ts';
import { RESIZE_MEMBERS_PER_AXIS, reorderedMembers } from './sink-transposes.ts';

/** With less, interpolating along the last axis costs more than the smaller transpose saves. */
const LEAST_GROWTH = 9;

/** For a transpose that sank through an enlargement and met nothing to cancel, as at the end of a segmentation. */
export const transposeBeforeEnlarging: Rewrite = rewriteOf(TransposeNode, ({ input, shuffle }, graph) => {
  const resize = soleProducerOf(input, ResizeNode);
  if (resize?.interpolation !== 'linear' || input.type.kind !== 'float32') return undefined;
  if (estimateDim(input.type.size) < LEAST_GROWTH * estimateDim(resize.input.type.size)) return undefined;
  const changes = reorderedMembers(resize, RESIZE_MEMBERS_PER_AXIS, shuffle);
  return graph.add(resize.clone({ ...changes, input: transpose(graph, resize.input, shuffle) })).result;
});

/** Takes the last axis apart. Its elements are fetched one by one, so that pass goes where the tensor is smaller. */
export const separateResize: Rewrite = rewriteOf(ResizeNode, (node, graph) => {
  const { input, sizes, scales, interpolation } = node;
  const changed = range(sizes.length).filter((axis) => !sameDim(sizes[axis], input.dims[axis]));
  const last = changed[changed.length - 1];
  const shrinks = estimateDim(node.result.type.size) < estimateDim(input.type.size);
  const gains = interpolation === 'cubic' || node.antialias || (last === sizes.length - 1 && !shrinks);
  const isSeparable = interpolation !== 'nearest' && input.type.kind === 'float32' && node.alignment !== 'crop';
  if (changed.length < 2 || !isSeparable || !gains) return undefined;

  const along = (source: Value, isChosen: (axis: number) => boolean): Value =>
    graph.add(
      node.clone({
        input: source,
        sizes: sizes.map((size, axis) => (isChosen(axis) ? size : source.dims[axis])),
        scales: scales.map((scale, axis) => (isChosen(axis) ? scale : 1)),
      }),
    ).result;
  const passes = [(axis: number): boolean => axis === last, (axis: number): boolean => axis !== last];
  return (shrinks ? passes.reverse() : passes).reduce(along, input);
});
