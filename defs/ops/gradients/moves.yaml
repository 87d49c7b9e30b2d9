# Gradients of ops that move or add up elements, where they have no formula or a simpler gradient than it would give.
ops:
  Unbroadcast:
    doc: Sums over the axes along which a tensor of shape `dims` would broadcast to the input.
    inputs: { input: float }
    members: { dims: "dim[]" }
    let:
      added: input.rank - dims.length
      axes: range(input.rank).filter((axis) => axis < added || !isSame(dims[axis - added], input.dims[axis]) && isSame(dims[axis - added], 1))
    constraints:
      - that: broadcastsTo(dims, input.dims)
        message: dims ${dims} do not broadcast to the input ${input}
    results:
      result: { element: input.element, dims: dims }
    lower: "Reshape(axes.length === 0 ? input : BatchedReduceAdd(input, { axes }), { dims })"
    examples:
      - { input: [[[1, 2], [3, 4]], [[10, 20], [30, 40]]], dims: [2, 1], result: [[33], [77]] }
    rejects:
      - { input: [1, 2], dims: [3], error: "dims [3] do not broadcast to the input float32[2]" }

  ReshapeGrad:
    gradientOf: Reshape
    gradients: { input: "Reshape(resultGrad, { dims: input.dims })" }
    examples:
      - { input: [1, 2], dims: [2, 1], result: [[1], [2]], resultGrad: [[3], [4]], inputGrad: [3, 4] }

  TransposeGrad:
    gradientOf: Transpose
    gradients: { input: "Transpose(resultGrad, { shuffle: inversePermutation(shuffle) })" }
    examples:
      - { input: [[1, 2]], shuffle: [1, 0], result: [[1], [2]], resultGrad: [[3], [4]], inputGrad: [[3, 4]] }

  CumSumGrad:
    gradientOf: CumSum
    gradients: { input: "CumSum(resultGrad, { dim, exclusive, reverse: !reverse })" }
    examples:
      - { input: [1, 2, 3], result: [1, 3, 6], resultGrad: [1, 10, 100], inputGrad: [111, 110, 100] }

  TopKGrad:
    gradientOf: TopK
    examples:
      - input: [1, 5, 3]
        k: 2
        values: [5, 3]
        indices: { kind: int64, values: [1, 2] }
        valuesGrad: [10, 20]
        indicesGrad: { kind: int64, values: [0, 0] }
        inputGrad: [0, 10, 20]

  ScatterDataGrad:
    gradientOf: ScatterData
    doc: The gradients of a scatter that adds, or that writes each place at most once.
    let:
      adds: cumulative || reduction === 'add'
    constraints:
      - that: reduction === 'none' || reduction === 'add'
        message: reduction is ${reduction}, but only none and add have a gradient
    gradients:
      data: "adds ? resultGrad : ScatterData(resultGrad, indices, Splat({ ty: slices.type, value: 0 }))"
      slices: GatherND(resultGrad, indices)
    examples:
      - {
          data: [1, 2, 3],
          indices: [[1]],
          slices: [9],
          result: [1, 9, 3],
          resultGrad: [4, 5, 6],
          dataGrad: [4, 0, 6],
          slicesGrad: [5],
        }
