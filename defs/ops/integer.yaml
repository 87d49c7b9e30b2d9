# Integer arithmetic as TOSA defines it, exact to the bit.
bases:
  integerBinary:
    extends: broadcasting
    types: { T: integer }
    results:
      result: { element: lhs.element }

  truthReduction:
    extends: overAxes
    inputs: { batch: bool }

ops:
  LogicalLeftShift:
    doc: Shifts `lhs` left by `rhs` bits. A count that is negative, or not below the width, gives 0.
    extends: integerBinary
    compute: lhs << rhs
    examples:
      - lhs: { kind: int8, values: [1, 3, -1, 1] }
        rhs: { kind: int8, values: [7, 2, 1, 8] }
        result: [-128, 12, -2, 0]
    rejects:
      - { lhs: [1, 2], rhs: [1, 2, 3], error: "lhs int64[2] and rhs int64[3] do not broadcast" }

  LogicalRightShift:
    doc: Shifts `lhs` right by `rhs` bits, bringing in zeros even where it is signed.
    extends: integerBinary
    compute: asUnsigned(lhs) >> asUnsigned(rhs)
    examples:
      - lhs: { kind: int8, values: [-128, 12, -1, -1] }
        rhs: { kind: int8, values: [7, 2, 1, 8] }
        result: [1, 3, 127, 0]
      - { lhs: [-1], rhs: 1, result: ["9223372036854775807"] }

  ArithmeticRightShift:
    doc: Shifts `lhs` right by `rhs` bits, bringing in copies of the top bit.
    extends: integerBinary
    members:
      round: { type: bool, doc: "Adds the last bit that was shifted out, so that halves round up.", default: false }
    let:
      value: asSigned(lhs[broadcastIndex(at, lhs.dims)])
      count: asSigned(rhs[broadcastIndex(at, rhs.dims)])
    compute: "round ? (value >> count) + (count > 0 ? (value >> (count - 1)) & 1 : 0) : value >> count"
    examples:
      - { lhs: [-7, 7, -1], rhs: [1, 1, 70], result: [-4, 3, -1] }
      - { lhs: [-7, 7, 5, 5], rhs: [1, 1, 2, 0], round: true, result: [-3, 4, 1, 5] }

  CountLeadingZeros:
    doc: The number of zero bits above the highest one.
    extends: elementwise
    inputs: { input: integer }
    results: { result: input.type }
    compute: clz(input)
    examples:
      - { input: { kind: int32, values: [0, 1, 65536, -1] }, result: [32, 31, 15, 0] }
      - { input: { kind: uint8, values: [0, 1, 200] }, result: [8, 7, 0] }
    rejects:
      - { input: { kind: float32, values: [1] }, error: "input is float32[1], but its elements must be one of int8" }

  CeilDiv:
    doc: Divides and rounds up. Division by zero gives 0.
    extends: integerBinary
    compute: "lhs / rhs + (lhs % rhs !== 0 && (lhs < 0) === (rhs < 0) ? 1 : 0)"
    examples:
      - { lhs: [7, -7, 7, -7, 6, 1], rhs: [2, 2, -2, -2, 3, 0], result: [4, -3, -3, 4, 2, 0] }

  MulShift:
    doc: Multiplies into an int32, and shifts the whole product right with halves rounded up.
    extends: broadcasting
    types: { T: [int8, int16, int32] }
    members:
      shift: { type: uint, default: 0, max: 63 }
    results:
      result: { element: "'int32'" }
    compute: applyScale(lhs, rhs, shift, false)
    examples:
      - { lhs: [127, -128], rhs: [127, 127], result: [16129, -16256] }
      - lhs: { kind: int32, values: [1073741824, 3, -3] }
        rhs: { kind: int32, values: [1073741824, 1073741824, 1073741824] }
        shift: 31
        result: [536870912, 2, -1]
    rejects:
      - { lhs: [1], rhs: [1], shift: 64, error: "shift is 64, but must be at most 63" }

  Rescale:
    doc: >-
      Computes `(input - inputZeroPoint) * multiplier / 2^shift + outputZeroPoint` in integers,
      rounding halves up and saturating.
    extends: converting
    inputs:
      input: { type: [int8, uint8, int16, uint16, int32, int64], doc: An int64 holds up to 48 bits. }
      multiplier: { type: [int32, int16], doc: "One value, or one for each channel of the last axis." }
      shift: { type: int8, doc: Shaped like `multiplier`. Above 63 the product counts as 0. }
    members:
      to: { type: element, doc: An integer kind of up to 32 bits. }
      inputZeroPoint: { type: int, default: 0 }
      outputZeroPoint: { type: int, default: 0 }
      doubleRound:
        type: bool
        doc: Where `shift` is above 31, first moves the product 2^30 away from zero, which rounds it at bit 31.
        default: false
    constraints:
      - that: isInteger(to) && tensorType(to, []).byteSize <= 4
        message: to is ${to}, but must be an integer kind of up to 32 bits
      - that: broadcastsTo(multiplier.dims, input.dims) && broadcastsTo(shift.dims, input.dims)
        message: multiplier ${multiplier} and shift ${shift} must broadcast to the input ${input}
    compute: >-
      saturate(applyScale(cast(input, 'int64') - inputZeroPoint, multiplier, shift, doubleRound) + outputZeroPoint, to)
    examples:
      - input: { kind: int32, values: [[11, 11], [-2, 1000]] }
        multiplier: [1073741824, 1610612736]
        shift: [31, 31]
        to: int8
        inputZeroPoint: 1
        outputZeroPoint: -3
        result: [[2, 5], [-4, 127]]
      # A quarter of 1 is 0, unless it is first rounded from a half to 1.
      - { input: [1, -2, 6], multiplier: 1073741824, shift: 32, to: int16, result: [0, 0, 2] }
      - { input: [1, -2, 6], multiplier: 1073741824, shift: 32, to: int16, doubleRound: true, result: [1, -1, 2] }
      - { input: [-5, 5], multiplier: 1, shift: 64, to: uint8, outputZeroPoint: 128, result: [128, 128] }
    rejects:
      - { input: [1], multiplier: 1, shift: 1, to: float32, error: "to is float32, but must be an integer kind" }
      - { input: [1], multiplier: [1, 2], shift: 1, to: int8, error: "multiplier int32[2] and shift int8[] must" }

  NegateWithZeroPoints:
    doc: Negates integers that stand for their distance from a zero point. It saturates unless both zero points are 0.
    extends: elementwise
    inputs: { input: [int8, int16, int32] }
    members:
      inputZeroPoint: { type: int, default: 0 }
      outputZeroPoint: { type: int, default: 0 }
    results: { result: input.type }
    compute: >-
      inputZeroPoint === 0 && outputZeroPoint === 0
        ? -input
        : saturate(inputZeroPoint + outputZeroPoint - cast(input, 'int64'), input.element)
    examples:
      - { input: [-128, 0, 127], inputZeroPoint: 5, outputZeroPoint: -2, result: [127, 3, -124] }
      - { input: [-128, 5], result: [-128, -5] }
    rejects:
      - { input: [1], inputZeroPoint: 0.5, error: "inputZeroPoint is 0.5, but must be a whole number" }

  RoundToInteger:
    doc: Converts floats to the nearest integer, ties to even. It saturates, and NaN becomes 0.
    extends: converting
    inputs: { input: float }
    constraints:
      - that: isInteger(to)
        message: to is ${to}, but must be an integer kind
    compute: cast(roundEven(input), to)
    examples:
      - { input: [0.5, 1.5, -2.5, 127.5, -.inf, .nan], to: int8, result: [0, 2, -2, 127, -128, 0] }
      - { input: [2147483648, -3.0e+9], to: int32, result: [2147483647, -2147483648] }
    rejects:
      - { input: [1], to: float16, error: "to is float16, but must be an integer kind" }

  ReduceAll:
    doc: Whether every value along the axes is true.
    extends: truthReduction
    lower: BatchedReduceMin(batch, { axes, keepDims })
    examples:
      - { batch: [[true, true], [true, false]], axes: [1], result: [true, false] }
      - { batch: { dims: [1, 0] }, axes: [1], result: [true] }
    rejects:
      - { batch: [true], axes: [1], error: "axes [1] are not distinct axes of bool[1]" }

  ReduceAny:
    doc: Whether any value along the axes is true.
    extends: truthReduction
    lower: BatchedReduceMax(batch, { axes, keepDims })
    examples:
      - { batch: [[false, false], [true, false]], axes: [1], result: [false, true] }
      - { batch: { dims: [1, 0] }, axes: [1], result: [false] }

  Table:
    doc: >-
      Looks integers up, from the least value on. An int8 picks one of 256 entries. An int16 picks two of 513 with its
      top nine bits and interpolates with the other seven, which gives an int32 with seven bits of fraction.
    types: { T: [int8, int16] }
    inputs: { input: T, table: T }
    let:
      isNarrow: input.element === 'int8'
      entries: "isNarrow ? 256 : 513"
      position: "cast(input[at], 'int32') + (isNarrow ? 128 : 32768)"
      base: cast(table[[position >> 7]], 'int32')
    constraints:
      - that: table.dims === [entries]
        message: the table ${table} must have ${entries} entries for the input ${input}
    results:
      result: { element: "isNarrow ? input.element : 'int32'", dims: input.dims }
    index: "isNarrow ? table[[position]] : base * 128 + (table[[(position >> 7) + 1]] - base) * (position & 127)"
    rejects:
      - { input: [1], table: [1, 2], error: "the table int8[2] must have 256 entries for the input int8[1]" }

  RationalResize:
    doc: >-
      Resizes NHWC images by exact fractions. Result coordinate `y` reads at `(y * denominator + offset) / numerator`,
      clamped to the image. Integers widen, int8 to int32 and int16 to int64, when they are interpolated,
      and come out multiplied by both numerators.
    inputs: { input: [float, int8, int16] }
    members:
      numerators: { type: "uint[]", doc: For the height and the width., min: 1, max: 2048 }
      denominators: { type: "uint[]", min: 1, max: 32768 }
      offsets: { type: "int[]", default: [0, 0], min: -32768, max: 32768 }
      borders: { type: "int[]", doc: "How far past the last pixel to go, in the unit of `offsets`.", default: [0, 0] }
      bilinear: { type: bool, doc: "Otherwise the nearest pixel is taken, halves rounded up.", default: false }
    let:
      sizes: input.dims.slice(1, 3)
      scaled: sizes.map((_, axis) => cast(at[axis + 1], 'int64') * denominators[axis] + offsets[axis])
      whole: scaled.map((position, axis) => floorDiv(position, numerators[axis]))
      parts: scaled.map((position, axis) => position - whole[axis] * numerators[axis])
      nearest: >-
        sizes.map((size, axis) => clampedIndex(whole[axis] + (2 * parts[axis] >= numerators[axis] ? 1 : 0), size))
      isExact: isInteger(input.element)
      # For each axis, the weights of the pixel before and the pixel after.
      weights: >-
        parts.map((part, axis) => [numerators[axis] - part, part].map((weight) =>
          isExact ? weight : cast(weight, 'float64') / numerators[axis]))
      corners: >-
        [0, 1].map((down) => [0, 1].map((right) => weights[0][down] * weights[1][right] *
          input[[at[0], clampedIndex(whole[0] + down, sizes[0]), clampedIndex(whole[1] + right, sizes[1]), at[3]]]))
    constraints:
      - that: input.rank === 4 && sizes.every((size) => size >= 1)
        message: the input ${input} must be a batch of images, [batch, height, width, channels], that have pixels
      - that: "[numerators, denominators, offsets, borders].every((pair) => pair.length === 2)"
        message: >-
          numerators ${numerators}, denominators ${denominators}, offsets ${offsets} and borders ${borders}
          must each have two items
    results:
      result:
        element: "!bilinear || !isExact ? input.element : input.element === 'int8' ? 'int32' : 'int64'"
        dims: >-
          [input.dims[0], ...sizes.map((size, axis) =>
            floorDiv((size - 1) * numerators[axis] - offsets[axis] + borders[axis], denominators[axis]) + 1),
            input.dims[3]]
    index: >-
      bilinear
        ? corners[0][0] + corners[0][1] + corners[1][0] + corners[1][1]
        : input[[at[0], ...nearest, at[3]]]
    examples:
      - { input: [[[[1], [5]]]], numerators: [1, 2], denominators: [1, 1], result: [[[[1], [5], [5]]]] }
      - input: [[[[0], [8]]]]
        numerators: [1, 4]
        denominators: [1, 2]
        offsets: [0, -1]
        borders: [0, 1]
        bilinear: true
        result: [[[[0], [2], [6], [8]]]]
      - input: { kind: int8, values: [[[[1], [-3]], [[5], [127]]]] }
        numerators: [2, 2]
        denominators: [1, 2]
        bilinear: true
        result: [[[[4], [-12]], [[12], [248]], [[20], [508]]]]
    rejects:
      - { input: [[1]], numerators: [1, 1], denominators: [1, 1], error: "the input float32[1,1] must be a batch" }
