ops:
  Add:
    doc: Adds two tensors. Integers wrap.
    extends: binary
    traits: [commutative]
    compute: lhs + rhs
    instruction: { name: ElementAdd }
    onnx: { op: Add, since: 7 }
    examples:
      - { lhs: [[1, 2], [3, 4]], rhs: [10, 20], result: [[11, 22], [13, 24]] }
      - lhs: { kind: int8, values: [127, -5] }
        rhs: { kind: int8, values: [1, 2] }
        result: [-128, -3]
    rejects:
      - { lhs: [1, 2], rhs: [1, 2, 3], error: "lhs float32[2] and rhs float32[3] do not broadcast" }

  Sub:
    doc: Subtracts `rhs` from `lhs`. Integers wrap.
    extends: binary
    compute: lhs - rhs
    instruction: { name: ElementSub }
    onnx: { op: Sub, since: 7 }
    examples:
      - { lhs: [5, 1], rhs: 2, result: [3, -1] }

  Mul:
    doc: Multiplies two tensors element by element. Integers wrap.
    extends: binary
    traits: [commutative]
    compute: lhs * rhs
    instruction: { name: ElementMul }
    onnx: { op: Mul, since: 7 }
    examples:
      - { lhs: [[1], [2]], rhs: [3, 4], result: [[3, 4], [6, 8]] }

  Div:
    doc: Divides `lhs` by `rhs`. Integers divide towards zero, and by zero give 0.
    extends: binary
    compute: lhs / rhs
    instruction: { name: ElementDiv }
    onnx: { op: Div, since: 7 }
    examples:
      - { lhs: [1, -3, 1], rhs: [4, 2, 0], result: [0.25, -1.5, .inf] }
      - lhs: { kind: int32, values: [7, -7, 5] }
        rhs: { kind: int32, values: [2, 2, 0] }
        result: [3, -3, 0]

  Pow:
    doc: Raises `lhs` to the power `rhs`.
    extends: binary
    compute: lhs ** rhs
    instruction: { name: ElementPow }
    tflite: POW
    examples:
      - { lhs: [2, 9, -2], rhs: [10, 0.5, 3], result: [1024, 3, -8] }

  Max:
    doc: The greater of each pair, or NaN if either is NaN.
    extends: binary
    traits: [commutative]
    compute: max(lhs, rhs)
    instruction: { name: ElementMax }
    tflite: MAXIMUM
    examples:
      - { lhs: [1, 5, .nan, 0], rhs: [2, 3, 0, .nan], result: [2, 5, .nan, .nan] }

  Min:
    doc: The lesser of each pair, or NaN if either is NaN.
    extends: binary
    traits: [commutative]
    compute: min(lhs, rhs)
    instruction: { name: ElementMin }
    tflite: MINIMUM
    examples:
      - { lhs: [1, 5, .nan, 0], rhs: [2, 3, 0, .nan], result: [1, 3, .nan, .nan] }

  Neg:
    doc: Changes the sign.
    extends: unary
    types: { T: numeric }
    compute: -input
    instruction: { name: ElementNeg }
    onnx: Neg
    tflite: NEG
    examples:
      - { input: [1, -2], result: [-1, 2] }

  Abs:
    doc: The absolute value.
    extends: unary
    types: { T: numeric }
    compute: abs(input)
    instruction: { name: ElementAbs }
    onnx: Abs
    tflite: ABS
    examples:
      - { input: [1, -2], result: [1, 2] }

  ConvertTo:
    doc: >-
      Converts to another element type. Floats become integers by truncating and saturating, with NaN as 0;
      integers wrap; anything but zero is true.
    extends: converting
    inputs: { input: [numeric, bool] }
    compute: encode(input, to)
    instruction:
      rename: { result: result, input: input }
    examples:
      - { input: [1.9, -1.9, 3.0e+9, .nan], to: int32, result: [1, -1, 2147483647, 0] }
      - { input: [0, -0.5], to: bool, result: [false, true] }
      - { input: [2049, 65520], to: float16, result: [2048, .inf] }

  BitCast:
    doc: Reads the same bits as another element type of the same width.
    extends: converting
    inputs: { input: plain }
    constraints:
      - that: "!isQuantized(to) && tensorType(to, []).byteSize === tensorType(input.element, []).byteSize"
        message: to ${to} is not as wide as the elements of the input ${input}
    index: bitcast(readStored(input, at), to)
    onnx: { op: BitCast, attributes: { to: to } }
    examples:
      - { input: [1, -2], to: int32, result: [1065353216, -1073741824] }
    rejects:
      - { input: [1], to: int8, error: "to int8 is not as wide" }
