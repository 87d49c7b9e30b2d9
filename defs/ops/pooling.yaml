bases:
  pooling:
    extends: overWindows
    members:
      ceilMode:
        type: bool
        doc: Keeps a last window that hangs over the padding, if it starts before the padding does.
        default: false
    results:
      result: { dims: "inLayout(input.dims[0], counts, channels, layout)" }

  maxPooling:
    extends: pooling
    types: { T: numeric }
    let:
      greatest: >-
        fold(kernels, -Infinity, (best, tap) => max(best, isTapInside(place, tap, sizes, op)
          ? input[inLayout(at[0], tapPosition(place, tap, op), channel, layout)]
          : -Infinity))

ops:
  MaxPool:
    doc: The greatest value of each window, and where it is. Where nothing uses `argmax`, it becomes a WindowMax.
    extends: [maxPooling, givingIndices]
    let:
      none: input.size
      first: >-
        fold(kernels, none, (earliest, tap) => min(earliest, isTapInside(place, tap, sizes, op)
          ? positionIfSame(input, inLayout(at[0], tapPosition(place, tap, op), channel, layout), greatest)
          : none))
    results:
      argmax:
        doc: The row-major position in the input of the window's first greatest value, or -1 if it is all padding.
        element: indexElement
        dims: inLayout(input.dims[0], counts, channels, layout)
    members:
      indexElement: { type: element, fromResult: argmax.element }
    index:
      result: greatest
      argmax: "first === none ? -1 : first"
    instruction: { name: MaxPoolWithArgmax }
    examples:
      - input: [[[1, 8], [5, 8], [3, .nan]]]
        kernels: [2]
        pads: [1, 0]
        result: [[[1, 8], [5, 8], [5, .nan]]]
        argmax: [[[0, 1], [2, 1], [2, 5]]]
      - { input: [[[1, 5, 3]]], kernels: [2], layout: NCHW, result: [[[5, 5]]] }

  WindowMax:
    doc: Max pooling that gives only the values. Padding is never the greatest.
    extends: maxPooling
    index: greatest
    instruction: { name: MaxPool }
    examples:
      - { input: [[[-1], [-5], [-3], [-2]]], kernels: [2], strides: [2], pads: [1, 1], result: [[[-1], [-3], [-2]]] }
    rejects:
      - { input: [[[1]]], kernels: [2], error: "a window of kernels [2] does not fit the input float32[1,1,1]" }
      - { input: [[[1]]], kernels: [5000001], pads: [2500000, 2500000], error: over the limit of 4194304 elements }

  AvgPool:
    doc: The mean of each window.
    extends: pooling
    members:
      countIncludePads: { type: bool, doc: Counts the padding as zeros., default: true }
    let:
      sum: >-
        sumOver(kernels, (tap) => isTapInside(place, tap, sizes, op)
          ? input[inLayout(at[0], tapPosition(place, tap, op), channel, layout)]
          : 0)
      # What hangs over the padding in ceil mode is never counted.
      counted: "{ kernels, strides, dilation, ceilMode, pads: countIncludePads ? pads.map(() => 0) : pads }"
      countedSizes: "countIncludePads ? paddedSizes(sizes, op) : sizes"
      count: >-
        ceilMode || counted.pads.some((pad) => pad > 0)
          ? sumOver(kernels, (tap) => cast(isTapInside(place, tap, countedSizes, counted), 'float32'))
          : product(kernels)
    index: sum / count
    examples:
      - { input: [[[2], [4], [6]]], kernels: [2], pads: [1, 0], result: [[[1], [3], [5]]] }
      - { input: [[[2], [4], [6]]], kernels: [2], pads: [1, 0], countIncludePads: false, result: [[[2], [3], [5]]] }
      - { input: [[[2], [4], [6]]], kernels: [2], strides: [2], ceilMode: true, result: [[[3], [6]]] }

  AdaptiveAvgPool:
    doc: Averages over as many evenly spread windows as `sizes` asks for. The channels come last.
    extends: requantizing
    inputs: { input: real }
    members:
      sizes: { type: "dim[]", doc: The result's spatial sizes., fromResult: "result.dims.slice(1, -1)" }
    let:
      usualElement: input.element
      starts: sizes.map((size, axis) => quotient(at[axis + 1] * input.dims[axis + 1], size))
      extents: >-
        sizes.map((size, axis) => quotient((at[axis + 1] + 1) * input.dims[axis + 1] + size - 1, size) - starts[axis])
      sum: sumOver(extents, (tap) => input[[at[0], ...starts.map((start, axis) => start + tap[axis]), at.at(-1)]])
    constraints:
      - that: input.rank === sizes.length + 2
        message: sizes ${sizes} needs an input of rank ${sizes.length + 2}, but it is ${input}
    results:
      result: { dims: "[input.dims[0], ...sizes, input.dims.at(-1)]" }
    index: sum / extents.reduce((count, extent) => count * extent, 1)
    examples:
      - { input: [[[1], [2], [3], [4], [8]]], sizes: [2], result: [[[2], [5]]] }
      - { input: [[[[1], [2]], [[3], [6]]]], sizes: [1, 3], result: [[[[2], [3], [4]]]] }
    rejects:
      - { input: [[1]], sizes: [1], error: "sizes [1] needs an input of rank 3, but it is float32[1,1]" }

  LpPool:
    doc: The `p`-norm of each window.
    extends: pooling
    members:
      p: { type: uint, default: 2, min: 1 }
    index: >-
      sumOver(kernels, (tap) => isTapInside(place, tap, sizes, op)
        ? abs(input[inLayout(at[0], tapPosition(place, tap, op), channel, layout)]) ** p
        : 0) ** (1 / p)
    examples:
      - { input: [[[3], [-4], [-2]]], kernels: [2], strides: [2], ceilMode: true, result: [[[5], [2]]] }

  Col2Im:
    doc: Adds windows that are laid out as columns back into images, whose channels come first.
    extends: window
    inputs:
      input: { type: [float, integer], doc: "Of shape [batch, channels * elements of a window, windows]." }
    members:
      sizes: { type: "dim[]", doc: The spatial sizes of an image., fromResult: result.dims.slice(2) }
    let:
      counts: windowCounts(sizes, op)
      taps: product(kernels)
      place: at.slice(2)
    constraints:
      - that: "[sizes.length, strides.length, dilation.length].every((length) => length === kernels.length)"
        message: sizes ${sizes}, strides ${strides} and dilation ${dilation} must be as long as kernels ${kernels}
      - that: pads.length === 2 * kernels.length && counts.every((count) => count >= 1)
        message: a window of kernels ${kernels} does not fit sizes ${sizes} with pads ${pads}
      - that: input.rank === 3 && (mod(input.dims[1], taps) === 0 && input.dims[2] === product(counts))
        message: the input ${input} does not hold ${product(counts)} windows of ${taps} elements
    results:
      result: { element: input.element, dims: "[input.dims[0], floorDiv(input.dims[1], taps), ...sizes]" }
    index: >-
      sumOver(kernels, (tap) => hasTapSource(place, tap, counts, op)
        ? input[[at[0], at[1] * taps + flatIndex(tap, kernels), flatIndex(tapSource(place, tap, op), counts)]]
        : 0)
    examples:
      - { input: [[[1, 2], [10, 20]]], sizes: [3], kernels: [2], result: [[[1, 12, 20]]] }
    rejects:
      - { input: [[[1], [10]]], sizes: [3], kernels: [2], error: "does not hold 2 windows of 2 elements" }

  MaxRoiPool:
    doc: The greatest value in each bin of each box, or 0 for an empty bin. The channels come first.
    types: { T: float }
    inputs:
      input: T
      boxes: { type: T, doc: "Rows of image, x1, y1, x2, y2. Both corners belong to the box." }
    members:
      pooledShape: { type: "uint[]", min: 1 }
      spatialScale: { type: float, doc: Turns the boxes' coordinates into the input's., default: 1 }
    let:
      scaled: "[2, 1, 4, 3].map((column) => boxes[[at[0], column]] * spatialScale)"
      corners: "scaled.map((value) => trunc(value + (value < 0 ? -0.5 : 0.5)))"
      bins: pooledShape.map((count, axis) => max(corners[axis + 2] - corners[axis] + 1, 1) / count)
      starts: >-
        bins.map((bin, axis) => clampedIndex(floor(at[axis + 2] * bin) + corners[axis], input.dims[axis + 2] + 1))
      extents: >-
        bins.map((bin, axis) =>
          clampedIndex(ceil((at[axis + 2] + 1) * bin) + corners[axis], input.dims[axis + 2] + 1) - starts[axis])
      image: checkedIndex(boxes[[at[0], 0]], input.dims[0])
    constraints:
      - that: input.rank === 4 && boxes.rank === 2 && boxes.dims[1] === 5 && pooledShape.length === 2
        message: the input ${input} must have four axes, boxes ${boxes} five columns and pooledShape two sizes
    results:
      result: { element: input.element, dims: "[boxes.dims[0], input.dims[1], ...pooledShape]" }
    index: >-
      extents[0] > 0 && extents[1] > 0
        ? fold(extents, -Infinity, (best, tap) => max(best, input[[image, at[1], starts[0] + tap[0], starts[1] + tap[1]]]))
        : 0
    onnx: MaxRoiPool
    examples:
      - input: [[[[1, 2, 3], [-4, -5, -6]]]]
        boxes: [[0, 0, 0, 2, 1], [0, 1, 1, 4, 1]]
        pooledShape: [1, 2]
        result: [[[[2, 3]]], [[[-5, 0]]]]
    rejects:
      - { input: [[1]], boxes: [[0, 0, 0, 0, 0]], pooledShape: [1, 1], error: "must have four axes" }
