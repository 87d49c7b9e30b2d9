bases:
  # For ops with a result that holds positions. The op says which result `indexElement` comes from.
  givingIndices:
    members:
      indexElement: { type: element, doc: "The kind of the positions: int64 or int32.", default: "'int64'" }
    constraints:
      - that: indexElement === 'int64' || indexElement === 'int32'
        message: indexElement is ${indexElement}, but must be int64 or int32

  argExtreme:
    extends: givingIndices
    inputs: { input: [numeric, bool] }
    members:
      axis: { type: uint, default: 0 }
      keepDims: { type: bool, doc: Keeps the searched axis with size 1., default: false }
      selectLast: { type: bool, doc: Gives the last of equal extremes instead of the first., default: false }
      indexElement: { type: element, fromResult: result.element }
    constraints:
      - that: axis < input.rank && input.dims[axis] >= 1
        message: axis ${axis} is not an axis with elements of the input ${input}
    results:
      result: { element: indexElement, dims: "reducedShape(input.dims, [axis], keepDims)" }
    # Two plain reductions, unlike one that carries a position along, run on vectors.
    index: >-
      foldAxes(input.dims, [axis], at, selectLast ? 0 : input.dims[axis], (found, position) => selectLast
        ? max(found, isSameOrNaN(input[position], extreme) ? position[axis] : 0)
        : min(found, isSameOrNaN(input[position], extreme) ? position[axis] : input.dims[axis]))
    rejects:
      - { input: [1], axis: 1, error: "axis 1 is not an axis with elements of the input float32[1]" }
      - { input: [1], indexElement: int8, error: "indexElement is int8, but must be int64 or int32" }

ops:
  ArgMax:
    doc: Where along an axis the greatest value is. NaN counts as the greatest.
    extends: argExtreme
    let:
      extreme: foldAxes(input.dims, [axis], at, -Infinity, (best, position) => max(best, input[position]))
    examples:
      - { input: [[1, 7, 7], [.nan, 9, .nan]], axis: 1, result: [1, 0] }
      - { input: [[1, 7, 7], [.nan, 9, .nan]], axis: 1, selectLast: true, keepDims: true, result: [[2], [2]] }
      - { input: { kind: int8, values: [[1, 7], [3, -2]] }, indexElement: int32, result: [1, 0] }

  ArgMin:
    doc: Where along an axis the least value is. NaN counts as the least.
    extends: argExtreme
    let:
      extreme: foldAxes(input.dims, [axis], at, Infinity, (best, position) => min(best, input[position]))
    examples:
      - { input: [[4, 2, 2], [1, .nan, 0]], axis: 1, result: [1, 1] }
      - { input: [[4, 2], [4, 3]], selectLast: true, result: [1, 0] }

  TopK:
    doc: The `k` greatest values along an axis, greatest first. Equal values keep their order, and NaN is the greatest.
    extends: [givingIndices, onAxis]
    inputs: { input: numeric }
    members:
      k: dim
      axis: { type: uint, doc: The last axis by default., default: "max(input.rank - 1, 0)" }
      smallest: { type: bool, doc: "Takes the least values instead, least first.", default: false }
      indexElement: { type: element, fromResult: indices.element }
    let:
      dims: replaceAt(input.dims, axis, k)
    constraints:
      - that: k >= 0 && k <= input.dims[axis]
        message: k is ${k}, but axis ${axis} of the input ${input} has ${input.dims[axis]} elements
    results:
      values: { element: input.element, dims: dims }
      indices: { element: indexElement, dims: dims }
    instruction:
      rename: { input: input }
      scratch:
        scratch: tensorType('int64', [product(dims), 2])
    examples:
      - {
          input: [[3, 9, 3, 5], [0, .nan, -1, 2]],
          k: 3,
          values: [[9, 5, 3], [.nan, 2, 0]],
          indices: [[1, 3, 0], [1, 3, 0]],
        }
      - input: { kind: int64, values: [[4, -1], [2, -1], [3, -7]] }
        k: 2
        axis: 0
        smallest: true
        values: [[2, -7], [3, -1]]
        indices: [[1, 2], [2, 0]]
    rejects:
      - { input: [1, 2], k: 3, error: "k is 3, but axis 0 of the input float32[2] has 2 elements" }

  NonZero:
    doc: The coordinates of the elements that are not zero, a row for each, in row-major order.
    extends: givingIndices
    traits: [dataParallel]
    inputs: { cond: plain }
    members:
      count:
        type: dim
        doc: The number of rows. Further elements are left out, and spare rows hold -1.
        default: cond.size
        fromResult: result.dims[0]
      indexElement: { type: element, fromResult: result.element }
    results:
      result: { element: indexElement, dims: "[count, cond.rank]" }
    examples:
      - { cond: { kind: bool, values: [false, true, true] }, result: [[1], [2], [-1]] }
      - { cond: [[0, 2], [.nan, -0.0], [1, 0]], count: 2, result: [[0, 1], [1, 0]] }

  Unique:
    doc: Finds the distinct slices along an axis. All NaNs are alike. `firsts` and `counts` end in zeros.
    extends: onAxis
    inputs: { input: plain }
    members:
      axis: { type: uint, default: 0 }
      sorted: { type: bool, doc: Numbers them in ascending order instead of as they come., default: true }
    let:
      list: tensorType('int64', [input.dims[axis]])
    results:
      firsts: { type: list, doc: Where each distinct slice first occurs. }
      inverse: { type: list, doc: Which distinct slice each slice is. }
      counts: { type: list, doc: How often each occurs. }
      count: { element: "'int64'", dims: [1], doc: How many there are. }
    examples:
      - { input: [2, 1, 1, 3], firsts: [1, 0, 3, 0], inverse: [1, 0, 0, 2], counts: [2, 1, 1, 0], count: [3] }
      - { input: [[5, 4, 5], [1, 1, 1]], axis: 1, sorted: false, firsts: [0, 1, 0], inverse: [0, 1, 0], count: [2] }
    rejects:
      - { input: [1], axis: 1, error: "axis 1 is not an axis" }
