# What families of ops have in common. An op names its bases in `extends`.
bases:
  elementwise:
    traits: [dataParallel, elementwise]

  unaryFloat:
    extends: elementwise
    types: { T: float }
    inputs: { input: T }
    results: { result: input.type }

  # For ops whose quantised result may have its own scale and offset. `usualElement` is what it is otherwise.
  requantizing:
    members:
      resultElement:
        type: element
        doc: The scale and offset of a quantised result. The first input's by default.
        optional: true
        fromResult: result.element
    constraints:
      - that: resultElement === undefined || sameKind(resultElement, usualElement)
        message: the result's element type ${resultElement} is not of the input's kind, ${usualElement}
    results:
      result: { element: resultElement ?? usualElement }

  unary:
    extends: [elementwise, requantizing]
    types: { T: real }
    inputs: { input: T }
    let: { usualElement: input.element }
    results:
      result: { dims: input.dims }

  converting:
    extends: elementwise
    members:
      to: { type: element, doc: The result's element type., fromResult: result.element }
    results:
      result: { element: to, dims: input.dims }

  broadcasting:
    extends: elementwise
    types: { T: numeric }
    inputs: { lhs: T, rhs: T }
    constraints:
      - that: broadcastable([lhs.dims, rhs.dims])
        message: lhs ${lhs} and rhs ${rhs} do not broadcast to one shape
    results:
      result: { dims: "broadcastShape([lhs.dims, rhs.dims])" }

  binary:
    extends: [broadcasting, requantizing]
    let: { usualElement: lhs.element }

  comparison:
    extends: broadcasting
    types: { T: [numeric, bool] }
    results:
      result: { element: "'bool'" }

  logical:
    extends: comparison
    types: { T: bool }
    traits: [commutative]

  # The fields and the result of an op that reduces `batch`.
  overAxes:
    types: { T: numeric }
    inputs: { batch: T }
    members:
      axes: { type: "uint[]", doc: The axes to reduce. }
      keepDims: { type: bool, doc: Keeps the reduced axes with size 1., default: false }
    constraints:
      - that: areAxes(axes, batch.rank)
        message: axes ${axes} are not distinct axes of ${batch}
    results:
      result: { element: batch.element, dims: "reducedShape(batch.dims, axes, keepDims)" }

  reduction:
    extends: overAxes
    traits: [reduction]
    reduce: { axes: axes }

  # For a reduction that takes one `axis`, or any `axes`. Name it before `reduction`.
  oneAxis:
    members:
      axis: { type: uint, doc: The axis to reduce where `axes` is left out., default: 0 }
      axes: { type: "uint[]", default: [axis] }

  # For an op whose member `axis` is one of `input`.
  onAxis:
    constraints:
      - that: axis < input.rank
        message: axis ${axis} is not an axis of the input ${input}

  window:
    members:
      kernels: { type: "uint[]", doc: The window's size along each spatial axis., min: 1 }
      strides: { type: "uint[]", default: "repeat(1, kernels.length)", min: 1 }
      pads:
        type: uint[]
        doc: The padding before each spatial axis, then after each.
        default: repeat(0, 2 * kernels.length)
      dilation: { type: "uint[]", default: "repeat(1, kernels.length)", min: 1 }

  # Ops that slide a window over `input`.
  windowed:
    extends: window
    constraints:
      - that: input.rank === kernels.length + 2
        message: kernels ${kernels} needs an input of rank ${kernels.length + 2}, but it is ${input}
      - that: strides.length === kernels.length && dilation.length === kernels.length
        message: strides ${strides} and dilation ${dilation} must be as long as kernels ${kernels}
      - that: pads.length === 2 * kernels.length
        message: pads ${pads} must be twice as long as kernels ${kernels}
      # Padding takes no memory, so no limit on tensors keeps a window of it from taking hours.
      - that: product(kernels) <= paddedWindowLimit() || product(kernels) <= input.size
        message: kernels ${kernels} is larger than the input ${input} and over the limit of ${paddedWindowLimit()} elements
