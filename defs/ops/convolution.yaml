bases:
  # A windowed op on a batch of images, whose channels come first or last.
  onImages:
    extends: [windowed, requantizing]
    types: { T: real }
    inputs: { input: T }
    members:
      layout: { type: ConvolutionLayout, default: NHWC }
    let:
      usualElement: input.element
      sizes: spatialPart(input.dims, layout)
      channels: channelPart(input.dims, layout)
      place: spatialPart(at, layout)
      channel: channelPart(at, layout)

  # One whose result has an element for each place where the window fits.
  overWindows:
    extends: onImages
    let:
      counts: windowCounts(sizes, op)
    constraints:
      - that: counts.every((count) => count >= 1)
        message: a window of kernels ${kernels} does not fit the input ${input} with pads ${pads}

  # The shapes of a convolution of `input` by `filter`, with an optional `bias`.
  convolving:
    extends: overWindows
    types: { T: numeric }
    inputs:
      filter:
        type: numeric
        doc: One filter per output channel, each laid out like one image of the input's channels in a group.
      bias: { type: numeric, optional: true }
    members:
      group: { type: uint, doc: Splits the channels into this many separate convolutions., default: 1, min: 1 }
    let:
      filters: filter.dims[0]
      depth: channelPart(filter.dims, layout)
      firstChannel: "group === 1 ? 0 : quotient(channel, floorDiv(filters, group)) * depth"
    constraints:
      - that: filter.rank === input.rank && spatialPart(filter.dims, layout) === kernels
        message: the filter ${filter} does not have the size of kernels ${kernels}
      - that: mod(channels, group) === 0 && mod(filters, group) === 0
        message: group ${group} must divide the ${channels} input channels and the ${filters} filters
      - that: depth * group === channels
        message: >-
          the filter has ${depth} input channels, but the input ${input} with group ${group}
          needs ${floorDiv(channels, group)}
      - that: bias === undefined || bias.dims === [filters]
        message: the bias ${bias} must have an element for each of the ${filters} filters
    results:
      result: { dims: "inLayout(input.dims[0], counts, filters, layout)" }

  activating:
    members:
      fusedActivation: { type: FusedActivation, default: none }
      fusedActivationArgs: { type: "float[]", default: [] }
    constraints:
      - that: fusedActivationArgs.length === activationArgumentCount(fusedActivation)
        message: >-
          fusedActivation ${fusedActivation} takes ${activationArgumentCount(fusedActivation)} arguments,
          but fusedActivationArgs is ${fusedActivationArgs}

  plainConvolution:
    extends: [convolving, activating]
    let:
      dot: >-
        sumOver(kernels, (tap) => isTapInside(place, tap, sizes, op)
          ? sumOver([depth], (k) =>
              input[inLayout(at[0], tapPosition(place, tap, op), firstChannel + k[0], layout)] *
              filter[inLayout(channel, tap, k[0], layout)])
          : 0)
    index: "activate(bias === undefined ? dot : dot + bias[[channel]], fusedActivation, fusedActivationArgs)"

ops:
  Convolution:
    doc: Slides filters over a batch of images, with any number of spatial axes.
    extends: plainConvolution
    examples:
      - input: [[[[1], [2], [3]], [[4], [5], [6]]]]
        filter: [[[[1], [10]], [[100], [1000]]]]
        bias: [0.5]
        kernels: [2, 2]
        pads: [0, 1, 0, 0]
        result: [[[[4010.5], [5421.5], [6532.5]]]]
      - input: [[[[1, 2]], [[3, 4]]]]
        filter: [[[[2]]], [[[-1]]]]
        kernels: [1, 1]
        group: 2
        layout: NCHW
        fusedActivation: relu
        result: [[[[2, 4]], [[0, 0]]]]
    rejects:
      - input: [[[[1, 2]]]]
        filter: [[[[1]]]]
        kernels: [1, 1]
        error: "the filter has 1 input channels, but the input float32[1,1,1,2] with group 1 needs 2"

  Convolution3D:
    doc: A Convolution with three spatial axes.
    extends: plainConvolution
    members:
      layout: { default: NTHWC, type: ConvolutionLayout }
    constraints:
      - that: kernels.length === 3
        message: kernels ${kernels} must have three sizes
    examples:
      - input: { dims: [1, 3, 1, 2, 1], values: [1, 2, 3, 4, 5, 6] }
        filter: { dims: [1, 2, 1, 1, 1], values: [1, 10] }
        bias: [0.5]
        kernels: [2, 1, 1]
        result: { dims: [1, 2, 1, 2, 1], values: [31.5, 42.5, 53.5, 64.5] }
    rejects:
      - { input: [[[1]]], filter: [[[1]]], kernels: [1], error: "kernels [1] must have three sizes" }

  ConvTranspose:
    doc: >-
      Adds a copy of the filters, scaled by each input element, to the result. It is the gradient of a convolution
      with the same window, so `strides` spread the copies out and `pads` are cut from the result.
    extends: onImages
    inputs:
      filter: { type: real, doc: "One filter per output channel of a group, each laid out like one input image." }
      bias: { type: real, optional: true }
    members:
      group: { type: uint, default: 1, min: 1 }
      outputPadding:
        type: uint[]
        doc: Added to the end of each spatial axis of the result.
        default: repeat(0, kernels.length)
    let:
      filters: filter.dims[0] * group
      depth: floorDiv(channels, group)
      firstChannel: "group === 1 ? 0 : quotient(channel, filter.dims[0]) * depth"
      row: "group === 1 ? channel : channel % filter.dims[0]"
      dot: >-
        sumOver(kernels, (tap) => hasTapSource(place, tap, sizes, op)
          ? sumOver([depth], (k) =>
              input[inLayout(at[0], tapSource(place, tap, op), firstChannel + k[0], layout)] *
              filter[inLayout(row, tap, firstChannel + k[0], layout)])
          : 0)
    constraints:
      - that: filter.rank === input.rank && filter.dims.slice(1) === inLayout(0, kernels, channels, layout).slice(1)
        message: the filter ${filter} must have the size of kernels ${kernels} and the channels of the input ${input}
      - that: mod(channels, group) === 0
        message: group ${group} must divide the ${channels} input channels
      - that: bias === undefined || bias.dims === [filters]
        message: the bias ${bias} must have an element for each of the ${filters} output channels
      - that: outputPadding.length === kernels.length
        message: outputPadding ${outputPadding} must be as long as kernels ${kernels}
      - that: sizes.every((size, axis) => size >= 1 && spreadSizes(sizes, op)[axis] + outputPadding[axis] >= 1)
        message: the images of the input ${input} are empty, or pads ${pads} cut all of the result
    results:
      result:
        dims: >-
          inLayout(input.dims[0], spreadSizes(sizes, op).map((size, axis) => size + outputPadding[axis]), filters, layout)
    index: "bias === undefined ? dot : dot + bias[[channel]]"
    examples:
      - input: [[[1], [2]]]
        filter: [[[1], [10], [100]]]
        bias: [0.5]
        kernels: [3]
        strides: [2]
        result: [[[1.5], [10.5], [102.5], [20.5], [200.5]]]
      - input: [[[1, 2], [3, 4]]]
        filter: [[[1, 10], [2, 20]]]
        kernels: [2]
        dilation: [2]
        pads: [1, 0]
        outputPadding: [1]
        group: 2
        layout: NCHW
        result: [[[2, 10, 20, 0], [8, 60, 80, 0]]]
    rejects:
      - { input: [[[1, 2]]], filter: [[[1]]], kernels: [1], error: "the filter float32[1,1,1] must have the size of" }
      - { input: [[[1]]], filter: [[[1], [1]]], kernels: [2], pads: [1, 1], error: "pads [1,1] cut all of the result" }
