bases:
  alongAxis:
    extends: [requantizing, onAxis]
    types: { T: real }
    inputs: { input: T }
    members:
      axis: { type: uint, doc: The last axis by default., default: "max(input.rank - 1, 0)" }
    let: { usualElement: input.element }
    results:
      result: { dims: input.dims }

  softMax:
    extends: alongAxis
    inputs:
      selected: { type: indices, doc: The expected classes. Only the gradient reads them., optional: true }
    let:
      greatest: foldAxes(input.dims, [axis], at, -Infinity, (best, position) => max(best, input[position]))
      sum: foldAxes(input.dims, [axis], at, 0, (partial, position) => partial + exp(input[position] - greatest))

  # Normalises over `axis` and every axis after it.
  layerNorm:
    extends: alongAxis
    inputs: { scale: real }
    members:
      epsilon: { type: float, default: 1.0e-5 }
    let:
      axes: range(input.rank).slice(axis)
      count: product(input.dims.slice(axis))
    constraints:
      - that: broadcastsTo(scale.dims, input.dims)
        message: the scale ${scale} does not broadcast to the input ${input}

  perChannel:
    members:
      channelIdx: { type: uint, doc: The axis of the channels., default: 1 }
    constraints:
      - that: channelIdx < input.rank
        message: channelIdx ${channelIdx} is not an axis of the input ${input}

ops:
  SoftMax:
    doc: Turns scores along one axis into probabilities.
    extends: softMax
    index: exp(input[at] - greatest) / sum
    examples:
      - { input: [[0, 1], [1000, 1000]], result: [[0.26894142, 0.7310586], [0.5, 0.5]] }
      - { input: [[0, 3], [1, 3]], axis: 0, result: [[0.26894142, 0.5], [0.7310586, 0.5]] }
    rejects:
      - { input: [1], axis: 1, error: "axis 1 is not an axis of the input float32[1]" }

  LogSoftMax:
    doc: The logarithm of SoftMax, without its underflow.
    extends: softMax
    index: input[at] - greatest - log(sum)
    tflite: LOG_SOFTMAX
    examples:
      - { input: [[0, 1], [0, 200]], result: [[-1.3132617, -0.3132617], [-200, 0]] }

  LayerNormalization:
    doc: Brings the axes from `axis` on to mean 0 and variance 1, then scales and shifts.
    extends: layerNorm
    inputs:
      bias: { type: real, optional: true }
    let:
      mean: foldAxes(input.dims, axes, at, 0, (partial, position) => partial + input[position]) / count
      variance: >-
        foldAxes(input.dims, axes, at, 0, (partial, position) =>
          partial + (input[position] - mean) * (input[position] - mean)) / count
      scaled: (input[at] - mean) * rsqrt(variance + epsilon) * readBroadcast(scale, at)
    constraints:
      - that: bias === undefined || broadcastsTo(bias.dims, input.dims)
        message: the bias ${bias} does not broadcast to the input ${input}
    index: "bias === undefined ? scaled : scaled + readBroadcast(bias, at)"
    examples:
      - { input: [[1, 3], [0, 8]], scale: [2, 3], bias: [10, 20], epsilon: 0, result: [[8, 23], [8, 23]] }
    rejects:
      - { input: [[1, 3]], scale: [1, 2, 3], error: "the scale float32[3] does not broadcast" }

  RMSNormalization:
    doc: Divides the axes from `axis` on by their root mean square, then scales.
    extends: layerNorm
    let:
      meanSquare: >-
        foldAxes(input.dims, axes, at, 0, (partial, position) => partial + input[position] * input[position]) / count
    index: input[at] * rsqrt(meanSquare + epsilon) * readBroadcast(scale, at)
    examples:
      - { input: [[1, 7]], scale: [1, 2], epsilon: 0, result: [[0.2, 2.8]] }

  BatchNormalization:
    doc: Normalises each channel with a given mean and variance, then scales and shifts it.
    extends: perChannel
    types: { T: float }
    inputs: { input: real, scale: T, bias: T, mean: T, var: T }
    members:
      epsilon: { type: float, default: 1.0e-5 }
      momentum: { type: float, doc: How much of the running statistics a training step keeps., default: 0.9 }
    let:
      channel: "[at[channelIdx]]"
    constraints:
      - that: "[scale, bias, mean, var].every((values) => values.dims === [input.dims[channelIdx]])"
        message: >-
          scale ${scale}, bias ${bias}, mean ${mean} and var ${var} must each have
          an element for each channel of ${input}
    results: { result: input.type }
    index: (input[at] - mean[channel]) * (scale[channel] / sqrt(var[channel] + epsilon)) + bias[channel]
    examples:
      - input: [[3, 10]]
        scale: [2, 1]
        bias: [1, 0]
        mean: [1, 4]
        var: [4, 9]
        epsilon: 0
        result: [[3, 2]]
    rejects:
      - { input: [[3, 10]], scale: [2], bias: [1], mean: [1], var: [4], error: "an element for each channel" }

  InstanceNormalization:
    doc: Brings each channel of each item of a batch to mean 0 and variance 1, then scales and shifts it.
    extends: perChannel
    types: { T: float }
    inputs: { input: real, scale: T, bias: T }
    members:
      channelIdx: { type: uint, min: 1 }
      epsilon: { type: float, default: 1.0e-5 }
    constraints:
      - that: scale.dims === [input.dims[channelIdx]] && bias.dims === scale.dims
        message: scale ${scale} and bias ${bias} must each have an element for each channel of ${input}
    results: { result: input.type }
    instruction: false
    onnx: { op: InstanceNormalization, attributes: { epsilon: epsilon } }
    examples:
      - { input: [[[1, 3], [10, 0]]], scale: [2, 3], bias: [10, 20], epsilon: 0, result: [[[8, 12], [23, 17]]] }
    rejects:
      - { input: [[[1]]], scale: [1, 2], bias: [1], error: "scale float32[2] and bias float32[1] must each have" }

  MeanVarNormalization:
    doc: Moves a running mean and variance of each channel towards those of the input.
    extends: perChannel
    types: { T: float }
    inputs: { input: T, mean: T, var: T }
    members:
      momentum: { type: float, doc: The weight of the input's statistics., default: 0.9 }
    let:
      axes: omit(range(input.rank), [channelIdx])
      centre: "BatchedReduceMean(input, { axes, keepDims: true })"
      centred: input - centre
    constraints:
      - that: mean.dims === [input.dims[channelIdx]] && var.dims === mean.dims
        message: mean ${mean} and var ${var} must each have an element for each channel of ${input}
    results: { newMean: mean.type, newVar: var.type }
    lower: >-
      [Reshape(centre, { dims: mean.dims }) * momentum + mean * (1 - momentum),
        BatchedReduceMean(centred * centred, { axes }) * momentum + var * (1 - momentum)]
    examples:
      - { input: [[1, 0], [3, 8]], mean: [6, 0], var: [5, 0], momentum: 0.25, newMean: [5, 1], newVar: [4, 4] }
    rejects:
      - { input: [[1]], mean: [1, 2], var: [1], error: "mean float32[2] and var float32[1] must each have" }

  LocalResponseNormalization:
    doc: Divides each element by a power of the mean square of its neighbouring channels.
    extends: perChannel
    inputs: { input: float }
    members:
      halfWindowSize: { type: uint, doc: How many channels before each one count., default: 2 }
      windowSize: { type: uint, doc: How many channels count in all., default: 2 * halfWindowSize + 1, min: 1 }
      alpha: { type: float, default: 1.0e-4 }
      beta: { type: float, default: 0.75 }
      k: { type: float, default: 2 }
      channelIdx: { type: uint, doc: The axis of the channels. The last by default., default: "max(input.rank - 1, 0)" }
    let:
      first: at[channelIdx] - halfWindowSize
      squares: >-
        sumOver([windowSize], (tap) => isInside([first + tap[0]], [input.dims[channelIdx]])
          ? input[replaceAt(at, channelIdx, first + tap[0])] * input[replaceAt(at, channelIdx, first + tap[0])]
          : 0)
      base: k + squares * (alpha / windowSize)
    results:
      result: input.type
      scale: { type: input.type, doc: "What is raised to the power `beta`, which the gradient needs." }
    index:
      result: "input[at] * (beta === 0.75 ? rsqrt(base * sqrt(base)) : base ** -beta)"
      scale: base
    examples:
      - {
          input: [[1, 2, 3]],
          halfWindowSize: 1,
          alpha: 3,
          beta: 1,
          k: 1,
          result: [[0.16666667, 0.13333333, 0.21428571]],
          scale: [[6, 15, 14]],
        }
      - {
          input: [[3], [1]],
          channelIdx: 0,
          halfWindowSize: 0,
          windowSize: 2,
          alpha: 2,
          k: 6,
          result: [[0.375], [0.23236808]],
        }
    rejects:
      - { input: [1], channelIdx: 1, error: "channelIdx 1 is not an axis of the input float32[1]" }
