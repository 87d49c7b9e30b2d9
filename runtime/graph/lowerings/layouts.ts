// Brings windowed and sampling ops into the one form that the tuned kernels take: channels last.
import {
  type AvgPoolNode,
  type ChannelwiseQuantizedConvolutionNode,
  type Convolution3DNode,
  ConvolutionNode,
  type GraphBuilder,
  type GridSampleNode,
  type MaxPoolNode,
  WindowMaxNode,
} from '../../../generated/index.ts';
import { estimateDim, isChannelsFirst, product, type Value } from '../../core/index.ts';
import { channelsFirst, channelsLast } from '../values.ts';

export function withChannelsLast(
  node: ConvolutionNode | ChannelwiseQuantizedConvolutionNode | AvgPoolNode | WindowMaxNode,
  graph: GraphBuilder,
): Value[] | undefined {
  if (node.layout === 'NHWC') return undefined;
  if (!isChannelsFirst(node.layout)) return [graph.add(node.clone({ layout: 'NHWC' })).result];
  const moved = node.withInputs((input) => (input.dims.length > 1 ? channelsLast(graph, input) : input), {
    layout: 'NHWC',
  });
  return [channelsFirst(graph, graph.add(moved).result)];
}

export const lowerConvolution = withChannelsLast;
export const lowerAvgPool = withChannelsLast;
export const lowerWindowMax = withChannelsLast;

/** With fewer channels, or more pixels for each point, moving the channels costs more than it saves. */
const FEWEST_SAMPLED_CHANNELS = 8;
const MOST_PIXELS_PER_POINT = 4;

/** With the channels last, a point's position and weights are found once, and its neighbours are whole vectors. */
export function lowerGridSample(node: GridSampleNode, graph: GraphBuilder): Value[] | undefined {
  const { input, layout, result } = node;
  if (!isChannelsFirst(layout) || estimateDim(input.dims[1]) < FEWEST_SAMPLED_CHANNELS) return undefined;
  const [pixels, points] = [input, result].map(({ dims }) => estimateDim(product(dims.slice(2))));
  if (pixels > MOST_PIXELS_PER_POINT * points) return undefined;
  const moved = node.clone({ input: channelsLast(graph, input), layout: 'NHWC' });
  return [channelsFirst(graph, graph.add(moved).result)];
}

export function lowerConvolution3D(node: Convolution3DNode, graph: GraphBuilder): Value[] {
  const { name, input, filter, bias, kernels } = node;
  return [graph.add(new ConvolutionNode({ ...node.memberValues(), name, input, filter, bias, kernels })).result];
}

export function lowerMaxPool(node: MaxPoolNode, graph: GraphBuilder): Value[] | undefined {
  if (node.argmax.users.size > 0) return undefined;
  const { name, input, kernels, strides, pads, dilation, layout, ceilMode, resultElement } = node;
  const window = { kernels, strides, pads, dilation, ceilMode };
  return [graph.add(new WindowMaxNode({ name, input, ...window, layout, resultElement })).result];
}
