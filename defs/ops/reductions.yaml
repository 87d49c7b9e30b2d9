bases:
  cumulative:
    inputs: { input: [float, integer] }
    members:
      dim: { type: int, doc: The axis. A negative one counts from the end., default: 0 }
      exclusive: { type: bool, doc: Leaves each element out of its own total., default: false }
      reverse: { type: bool, doc: Begins at the end., default: false }
    constraints:
      - that: dim >= -input.rank && dim < input.rank
        message: dim ${dim} is not an axis of the input ${input}
    results: { result: input.type }
    instruction:
      rename: { input: input }
      inPlace: [[result, input]]

ops:
  BatchedReduceAdd:
    doc: Sums along axes.
    extends: [oneAxis, reduction]
    reduce: { start: 0, step: accumulator + batch }
    examples:
      - { batch: [[1, 2], [3, 4]], axis: 0, result: [4, 6] }
      - { batch: [[1, 2], [3, 4]], axes: [0, 1], keepDims: true, result: [[10]] }
    rejects:
      - { batch: [1, 2], axis: 1, error: "axes [1] are not distinct axes of float32[2]" }

  BatchedReduceProd:
    doc: Multiplies along axes.
    extends: [oneAxis, reduction]
    reduce: { start: 1, step: accumulator * batch }
    examples:
      - { batch: [[1, 2], [3, 4]], axis: 1, result: [2, 12] }

  BatchedReduceMean:
    doc: Averages along axes.
    extends: reduction
    reduce: { start: 0, step: accumulator + batch, finish: accumulator / count }
    examples:
      - { batch: [[1, 2], [3, 6]], axes: [1], result: [1.5, 4.5] }

  BatchedReduceMax:
    doc: The greatest value along axes, or NaN if there is one.
    extends: reduction
    types: { T: [numeric, bool] }
    reduce: { start: -.inf, step: "max(accumulator, batch)" }
    examples:
      - { batch: [[-1, -2], [3, .nan]], axes: [1], result: [-1, .nan] }

  BatchedReduceMin:
    doc: The least value along axes, or NaN if there is one.
    extends: reduction
    types: { T: [numeric, bool] }
    reduce: { start: .inf, step: "min(accumulator, batch)" }
    examples:
      - { batch: [[1, 2], [3, .nan]], axes: [0], result: [1, .nan] }

  BatchedReduceSumSquare:
    doc: Sums the squares along axes.
    extends: [oneAxis, reduction]
    reduce: { start: 0, step: accumulator + batch * batch }
    examples:
      - { batch: [[1, 2], [3, -4]], axis: 1, result: [5, 25] }

  VectorNorm:
    doc: The `p`-norm along an axis.
    extends: onAxis
    inputs: { input: float }
    members:
      axis: uint
      p: { type: uint, default: 2, min: 1 }
    results:
      result: { element: input.element, dims: "omit(input.dims, [axis])" }
    reduce:
      axes: [axis]
      start: 0
      step: "accumulator + (p === 2 ? input * input : p === 1 ? abs(input) : abs(input) ** p)"
      finish: "p === 2 ? sqrt(accumulator) : p === 1 ? accumulator : accumulator ** (1 / p)"
    examples:
      - { input: [[3, -4], [5, 12]], axis: 1, result: [5, 13] }
      - { input: [3, -4, 5], axis: 0, p: 3, result: 6 }
    rejects:
      - { input: [1], axis: 1, error: "axis 1 is not an axis of the input float32[1]" }

  CumSum:
    doc: Running totals along an axis. Integers wrap.
    extends: cumulative
    traits: [dataParallel]
    examples:
      - { input: [[1, 2], [3, 4], [5, 6]], result: [[1, 2], [4, 6], [9, 12]] }
      - { input: [[1, 2, 3]], dim: -1, exclusive: true, reverse: true, result: [[5, 3, 0]] }
      - { input: { kind: int64, values: ["9007199254740992", 1] }, result: ["9007199254740992", "9007199254740993"] }
      - { input: { kind: float16, values: [2048, 1, 1] }, result: [2048, 2048, 2050] }
    rejects:
      - { input: [1], dim: -2, error: "dim -2 is not an axis of the input float32[1]" }

  CumProd:
    doc: Running products along an axis. Integers wrap.
    extends: cumulative
    examples:
      - { input: [2, 3, 4], result: [2, 6, 24] }
      - { input: [[2, 5], [3, 7]], exclusive: true, reverse: true, result: [[3, 7], [1, 1]] }
