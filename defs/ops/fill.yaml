bases:
  # Ops that make a tensor from no input.
  filling:
    members:
      ty: { type: type, doc: The type of the result., fromResult: result.type }
    results: { result: ty }

ops:
  Splat:
    doc: A tensor with one value everywhere.
    extends: filling
    members: { value: float }
    index: value
    examples:
      - { ty: { kind: int32, dims: [2, 1] }, value: 7, result: [[7], [7]] }

  Iota:
    doc: Counts from 0 in row-major order.
    extends: filling
    index: encode(flatIndex(at, ty.dims), ty.element)
    examples:
      - { ty: { kind: int64, dims: [2, 2] }, result: [[0, 1], [2, 3]] }

  DimValues:
    doc: A tensor of dimensions, which may be symbolic.
    extends: filling
    members: { values: "dim[]" }
    constraints:
      - that: ty.size === values.length
        message: values ${values} does not fill ${ty}
    index: encode(values[flatIndex(at, ty.dims)], ty.element)
    examples:
      - { ty: { kind: int64, dims: [3] }, values: [4, -1, 6], result: [4, -1, 6] }
    rejects:
      - { ty: { kind: int64, dims: [3] }, values: [4], error: "values [4] does not fill int64[3]" }

  Touch:
    doc: A tensor for InsertTensor to fill. It holds zeros, so that nothing of an earlier run can show through.
    extends: filling
    index: encode(0, ty.element)
    examples:
      - { ty: { kind: int32, dims: [2] }, result: [0, 0] }

  GaussianFill:
    doc: Normally distributed numbers in the shape of the input. One seed always gives the same ones.
    inputs: { input: any }
    members:
      mean: { type: float, default: 0 }
      scale: { type: float, doc: The standard deviation., default: 1, min: 0 }
      seed: { type: float, default: 0 }
      to:
        type: element
        default: "isFloat(input.element) ? input.element : storageOf('float32')"
        fromResult: result.element
    constraints:
      - that: isFloat(to)
        message: to is ${to}, but must be a kind of float
    results:
      result: { element: to, dims: input.dims }
    index: normalNoise(seed, flatIndex(at, input.dims)) * scale + mean
    instruction:
      rename: { input: input }
    examples:
      - { input: [0, 0], mean: 3, scale: 0, result: [3, 3] }
    rejects:
      - { input: [0], to: int8, error: "to is int8, but must be a kind of float" }
