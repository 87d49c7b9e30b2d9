bases:
  # Ops that only move elements. They read them as stored, so quantised values stay exact.
  rearranging:
    inputs: { input: any }
    results:
      result: { element: input.element }

ops:
  Reshape:
    doc: The same elements, in the same order, under another shape. It costs nothing at run time.
    extends: rearranging
    traits: [structural]
    members:
      dims: dim[]
      layout: { type: string, doc: A label for the result's axes. It has no effect., default: "" }
    constraints:
      - that: product(dims) === input.size
        message: the input ${input} has ${input.size} elements, but dims ${dims} has ${product(dims)}
    results:
      result: { dims: dims }
    instruction: false
    examples:
      - { input: [1, 2, 3, 4], dims: [2, 2], result: [[1, 2], [3, 4]] }
    rejects:
      - { input: [1, 2, 3], dims: [2, 2], error: "has 3 elements, but dims [2,2] has 4" }

  Transpose:
    doc: Reorders the axes.
    extends: rearranging
    members:
      shuffle: { type: "uint[]", doc: "For each axis of the result, the axis of the input that it is." }
      layout: { type: string, doc: A label for the result's axes. It has no effect., default: "" }
    constraints:
      - that: isPermutation(shuffle, input.rank)
        message: shuffle ${shuffle} is not a permutation of the axes of ${input}
    results:
      result: { dims: "pick(input.dims, shuffle)" }
    index: readStored(input, pick(at, inversePermutation(shuffle)))
    examples:
      - { input: [[1, 2, 3], [4, 5, 6]], shuffle: [1, 0], result: [[1, 4], [2, 5], [3, 6]] }
    rejects:
      - { input: [[1]], shuffle: [0, 0], error: "shuffle [0,0] is not a permutation" }

  Slice:
    doc: Takes evenly spaced elements along each axis.
    extends: rearranging
    members:
      start: { type: "dim[]", doc: The coordinates of the first element. }
      sizes: { type: "dim[]", doc: The shape of the result., fromResult: result.dims }
      steps: { type: "int[]", doc: A negative step goes backwards., default: "repeat(1, start.length)" }
    let:
      last: start.map((first, axis) => first + (sizes[axis] - 1) * steps[axis])
      isWhole: input.dims.map((size, axis) => isSame(start[axis], 0) && steps[axis] === 1 && isSame(sizes[axis], size))
    constraints:
      - that: "[start.length, sizes.length, steps.length].every((length) => length === input.rank)"
        message: start ${start}, sizes ${sizes} and steps ${steps} must each have an item per axis of ${input}
      - that: >-
          input.dims.every((size, axis) => isWhole[axis] || sizes[axis] === 0 ||
            (start[axis] >= 0 && start[axis] < size && last[axis] >= 0 && last[axis] < size))
        message: the slice from start ${start} to ${last} leaves the input ${input}
    results:
      result: { dims: sizes }
    index: readStored(input, at.map((coordinate, axis) => start[axis] + coordinate * steps[axis]))
    instruction:
      name: ExtractTensor
      rename: { start: offsets }
    examples:
      - { input: [[1, 2, 3], [4, 5, 6]], start: [1, 1], sizes: [1, 2], result: [[5, 6]] }
      - { input: [1, 2, 3, 4, 5], start: [4], sizes: [3], steps: [-2], result: [5, 3, 1] }
    rejects:
      - { input: [1, 2], start: [1], sizes: [2], error: "the slice from start [1] to [2] leaves the input float32[2]" }

  Broadcast:
    doc: Repeats the input along axes of size 1, and along new axes.
    extends: rearranging
    members:
      targetDim: { type: "dim[]", doc: The shape of the result. }
      axis:
        type: uint
        doc: The axis of the result that the input's first axis becomes.
        default: max(targetDim.length - input.rank, 0)
    let:
      end: axis + input.rank
    constraints:
      - that: end <= targetDim.length && broadcastsTo(input.dims, targetDim.slice(axis, end))
        message: the input ${input} does not broadcast to targetDim ${targetDim} at axis ${axis}
    results:
      result: { dims: targetDim }
    index: readStored(input, broadcastIndex(at.slice(axis, end), input.dims))
    examples:
      - { input: [1, 2], targetDim: [2, 3], axis: 0, result: [[1, 1, 1], [2, 2, 2]] }
    rejects:
      - { input: [1, 2], targetDim: [2, 3], error: "does not broadcast to targetDim [2,3] at axis 1" }

  Concat:
    doc: Joins tensors along one axis.
    types: { T: any }
    inputs:
      inputs: { type: T, variadic: true }
    members:
      dim: { type: uint, doc: The axis to join along. }
    let:
      first: inputs[0]
    constraints:
      - that: inputs.length > 0 && dim < inputs[0].rank
        message: dim ${dim} is not an axis of the inputs ${inputs}
      - that: inputs.every((input) => input.rank === first.rank && omit(input.dims, [dim]) === omit(first.dims, [dim]))
        message: the inputs ${inputs} differ outside dim ${dim}
    results:
      result:
        element: first.element
        dims: >-
          first.dims.map((_, axis) => axis === dim
            ? total(inputs.map((input) => input.dims[axis]))
            : simplestDim(inputs.map((input) => input.dims[axis])))
    index: joinedElement(inputs, dim, at)
    instruction:
      rename: { dim: axis }
    examples:
      - { inputs: [[[1], [2]], [[3, 4], [5, 6]]], dim: 1, result: [[1, 3, 4], [2, 5, 6]] }
    rejects:
      - { inputs: [[[1]], [[3], [5]]], dim: 1, error: "differ outside dim 1" }

  Gather:
    doc: Picks slices of `data` along one axis. A negative index counts from the end.
    inputs: { data: any, indices: integer }
    members:
      batchDims: { type: uint, doc: "The axis to pick along, which is the number of axes before it.", default: 0 }
    let:
      after: batchDims + indices.rank
    constraints:
      - that: batchDims < data.rank
        message: batchDims ${batchDims} is not an axis of the data ${data}
    results:
      result:
        element: data.element
        dims: "[...data.dims.slice(0, batchDims), ...indices.dims, ...data.dims.slice(batchDims + 1)]"
    index: >-
      readStored(data, [
        ...at.slice(0, batchDims),
        signedIndex(indices[at.slice(batchDims, after)], data.dims[batchDims]),
        ...at.slice(after)])
    examples:
      - { data: [[1, 2], [3, 4], [5, 6]], indices: [2, -3], result: [[5, 6], [1, 2]] }
      - { data: [[1, 2], [3, 4]], indices: 1, batchDims: 1, result: [2, 4] }
    rejects:
      - { data: [1], indices: [0], batchDims: 1, error: "batchDims 1 is not an axis of the data float32[1]" }
