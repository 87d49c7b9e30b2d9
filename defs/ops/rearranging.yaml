bases:
  rearrangingAxis:
    extends: [rearranging, onAxis]
    members: { axis: uint }

ops:
  Pad:
    doc: Extends each axis at both ends.
    extends: rearranging
    types: { T: [numeric, bool] }
    inputs:
      input: T
      fill: { type: T, doc: One element that takes the place of `value`., optional: true }
    members:
      mode: { type: PaddingMode, default: constant }
      pads: { type: "dim[]", doc: "The amount before each axis, then after each. A negative one crops." }
      value: { type: float, doc: What the mode `constant` pads with., default: 0 }
    let:
      sizes: input.dims.map((size, axis) => size + pads[axis] + pads[axis + input.rank])
      source: readStored(input, paddingSource(at, input.dims, pads, mode))
      padding: "fill === undefined ? encode(value, input.element) : readStored(fill, repeat(0, fill.rank))"
    constraints:
      - that: pads.length === 2 * input.rank
        message: pads ${pads} must have two items for each axis of the input ${input}
      - that: fill === undefined || (fill.element === input.element && fill.size === 1)
        message: fill ${fill} must be one element like those of the input ${input}
      - that: mode === 'constant' || croppedSizes(input.dims, pads).every((kept, axis) => kept >= 1 || sizes[axis] === 0)
        message: pads ${pads} leave nothing of the input ${input} for mode ${mode} to repeat
    results:
      result: { dims: sizes }
    index: "mode === 'constant' ? (isUnpadded(at, input.dims, pads) ? source : padding) : source"
    examples:
      - { input: [[1, 2], [3, 4]], pads: [1, -1, 0, 1], value: 9, result: [[9, 9], [2, 9], [4, 9]] }
      - { input: [1, 2], fill: 7, pads: [0, 1], result: [1, 2, 7] }
      - { input: [1, 2, 3], pads: [2, 1], mode: reflect, result: [3, 2, 1, 2, 3, 2] }
      - { input: [1, 2, 3], pads: [5, 0], mode: reflect, result: [2, 1, 2, 3, 2, 1, 2, 3] }
      - { input: [1, 2, 3], pads: [2, -1], mode: edge, result: [1, 1, 1, 2] }
      - { input: [1, 2, 3], pads: [-1, 3], mode: wrap, result: [2, 3, 2, 3, 2] }
      - { input: { kind: qint8, scale: 0.5, offset: 3, values: [8] }, pads: [1, 0], result: [3, 8] }
    rejects:
      - { input: [1], pads: [1], error: "pads [1] must have two items for each axis of the input float32[1]" }
      - { input: [1], pads: [-1, 1], mode: edge, error: "pads [-1,1] leave nothing of the input float32[1]" }

  Tile:
    doc: Repeats the input `count` times along an axis.
    extends: rearrangingAxis
    members: { count: dim }
    results:
      result: { dims: "replaceAt(input.dims, axis, input.dims[axis] * count)" }
    lower: >-
      Reshape(
        Broadcast(Reshape(input, { dims: insertAt(input.dims, axis, 1) }), { targetDim: insertAt(input.dims, axis, count) }),
        { dims: replaceAt(input.dims, axis, input.dims[axis] * count) })
    examples:
      - { input: [[1, 2], [3, 4]], count: 2, axis: 1, result: [[1, 2, 1, 2], [3, 4, 3, 4]] }
    rejects:
      - { input: [1], count: 2, axis: 1, error: "axis 1 is not an axis of the input float32[1]" }

  Flip:
    doc: Reverses the order along an axis.
    extends: rearrangingAxis
    results:
      result: { dims: input.dims }
    index: readStored(input, replaceAt(at, axis, input.dims[axis] - 1 - at[axis]))
    examples:
      - { input: [[1, 2, 3], [4, 5, 6]], axis: 1, result: [[3, 2, 1], [6, 5, 4]] }

  InsertTensor:
    doc: Writes `small` over a part of `big`.
    types: { T: any }
    inputs: { big: T, small: T }
    members:
      start: { type: "dim[]", doc: Where the first element goes. }
      count: { type: uint, doc: Writes this many copies side by side along `axis`., default: 1 }
      axis: { type: uint, default: 0 }
    let:
      covered: "small.dims.map((size, along) => along === axis ? size * count : size)"
      within: at.map((coordinate, along) => coordinate - start[along])
      source: "count > 1 ? replaceAt(within, axis, within[axis] % small.dims[axis]) : within"
    constraints:
      - that: small.rank === big.rank && small.element === big.element
        message: small ${small} must have the rank and the element type of big ${big}
      - that: start.length === big.rank && axis < big.rank
        message: start ${start} and axis ${axis} do not suit the axes of ${big}
      - that: big.dims.every((size, along) => start[along] >= 0 && start[along] + covered[along] <= size)
        message: count ${count} of ${small} from start ${start} do not fit in ${big}
    results: { result: big.type }
    index: "isInside(within, covered) ? readStored(small, source) : readStored(big, at)"
    instruction:
      rename: { small: src, start: offsets }
      updates: { result: big }
    examples:
      - { big: [[1, 2, 3], [4, 5, 6]], small: [[8], [9]], start: [0, 1], result: [[1, 8, 3], [4, 9, 6]] }
      - { big: [0, 0, 0, 0, 0, 0], small: [1, 2], start: [1], count: 2, result: [0, 1, 2, 1, 2, 0] }
    rejects:
      - {
          big: [0, 0],
          small: [1, 2],
          start: [1],
          error: "count 1 of float32[2] from start [1] do not fit in float32[2]",
        }

  SpaceToDepth:
    doc: Moves square blocks of pixels into the channels, which are then ordered by row, column and old channel.
    extends: rearranging
    members:
      blockSize: { type: uint, min: 1 }
      layout: { type: ConvolutionLayout, default: NHWC }
    let:
      sizes: spatialPart(input.dims, layout)
      channels: channelPart(input.dims, layout)
      blocks: sizes.map((size) => floorDiv(size, blockSize))
      dims: inLayout(input.dims[0], blocks, channels * blockSize * blockSize, layout)
      inBlock: unflatIndex(channelPart(at, layout), [blockSize, blockSize, channels])
      pixel: spatialPart(at, layout).map((block, axis) => block * blockSize + inBlock[axis])
      split: inLayout(input.dims[0], [blocks[0], blockSize, blocks[1], blockSize], channels, layout)
      shuffle: "isChannelsFirst(layout) ? [0, 3, 5, 1, 2, 4] : [0, 1, 3, 2, 4, 5]"
    constraints:
      - that: input.rank === 4 && sizes.every((size) => mod(size, blockSize) === 0)
        message: the input ${input} is not a batch of images whose sides blockSize ${blockSize} divides
    results:
      result: { dims: dims }
    index: readStored(input, inLayout(at[0], pixel, inBlock[2], layout))
    lower: "Reshape(Transpose(Reshape(input, { dims: split }), { shuffle }), { dims })"
    instruction: {}
    onnx: { op: SpaceToDepth, attributes: { blocksize: blockSize }, members: { layout: NCHW } }
    examples:
      - {
          input: [[[[1], [2], [3], [4]], [[5], [6], [7], [8]]]],
          blockSize: 2,
          result: [[[[1, 2, 5, 6], [3, 4, 7, 8]]]],
        }
      - input: [[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]]
        blockSize: 2
        layout: NCHW
        result: { dims: [1, 8, 1, 1], values: [1, 5, 2, 6, 3, 7, 4, 8] }
    rejects:
      - { input: [[[[1]]]], blockSize: 2, error: "float32[1,1,1,1] is not a batch of images whose sides blockSize 2" }

  ChannelShuffle:
    doc: Splits an axis into `group` runs and interleaves them.
    extends: rearranging
    members:
      group: { type: uint, min: 1 }
      kernel: { type: uint, doc: The axis to shuffle. }
    let:
      split: "[product(input.dims.slice(0, kernel)), group, floorDiv(input.dims[kernel], group), product(input.dims.slice(kernel + 1))]"
    constraints:
      - that: kernel < input.rank && mod(input.dims[kernel], group) === 0
        message: kernel ${kernel} is not an axis of the input ${input} that group ${group} divides
    results:
      result: { dims: input.dims }
    lower: "Reshape(Transpose(Reshape(input, { dims: split }), { shuffle: [0, 2, 1, 3] }), { dims: input.dims })"
    examples:
      - { input: [[1, 2, 3, 4, 5, 6]], group: 2, kernel: 1, result: [[1, 4, 2, 5, 3, 6]] }
    rejects:
      - { input: [1, 2, 3], group: 2, kernel: 0, error: "kernel 0 is not an axis of the input float32[3] that group 2" }

enums:
  PaddingMode:
    doc: "What padding holds: one value, a mirror image about the last element, that element, or the other end."
    values: [constant, reflect, edge, wrap]
