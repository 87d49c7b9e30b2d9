# Moving between real numbers and quantised ones, and tables over quantised values.
enums:
  LUTOperator:
    doc: The function that a lookup table stands for.
    values: [none, relu, clip, tanh, sigmoid, leakyRelu, exp]

kinds:
  # Quantised kinds with few enough values for a table.
  tabulated: [qint8, quint8, qint16]

bases:
  quantizing:
    extends: converting
    constraints:
      - that: isQuantized(to)
        message: to ${to} is not a quantised type
    compute: encode(input, to)

  # Ops whose scales and offsets are tensors, which broadcast to the input.
  linearlyQuantized:
    extends: elementwise
    constraints:
      - that: broadcastsTo(scale.dims, input.dims) && broadcastsTo(offset.dims, input.dims)
        message: the scale ${scale} and the offset ${offset} do not broadcast to the input ${input}
    results:
      result: { dims: input.dims }

ops:
  Quantize:
    doc: Rounds to the nearest value of a quantised type, ties to even, and saturates.
    extends: quantizing
    inputs: { input: float }
    examples:
      - input: [0, 0.25, 0.75, -1, 1000, -.inf]
        to: { kind: qint8, scale: 0.5, offset: 3 }
        result: [3, 3, 5, 1, 127, -128]
    rejects:
      - { input: [1], to: int8, error: "to int8 is not a quantised type" }

  RescaleQuantized:
    doc: The same numbers in another quantised type, rounded and saturated.
    extends: quantizing
    inputs: { input: quantized }
    examples:
      - input: { kind: qint8, scale: 0.5, offset: 1, values: [-128, 1, 6, 127] }
        to: { kind: quint8, scale: 0.25, offset: 10 }
        result: [0, 10, 20, 255]
    rejects:
      - { input: [1], to: float32, error: "to float32 is not a quantised type" }

  Dequantize:
    doc: The numbers that a quantised tensor, or a fused row-wise table, stands for.
    extends: converting
    inputs: { input: [quantized, fused] }
    members:
      to: { type: element, default: "'float32'" }
    constraints:
      - that: isFloat(to)
        message: to ${to} is not a float type
      - that: isQuantized(input.element) || (input.rank === 2 && input.dims[1] >= fusedTrailerBytes(input.element))
        message: the input ${input} must be a matrix whose rows end in their scale and offset
    results:
      result: { dims: "isQuantized(input.element) ? input.dims : [input.dims[0], fusedColumns(input)]" }
    index: "isQuantized(input.element) ? input[at] : readFused(input, at[0], at[1])"
    examples:
      # The row ends in the float16 pair (0.5, 1).
      - { input: { kind: quint8FusedHalf, values: [[4, 200, 0, 56, 0, 60]] }, result: [[3, 101]] }
      - { input: { kind: quint8, scale: 0.5, offset: 128, values: [0, 128, 255] }, result: [-64, 0, 63.5] }
    rejects:
      - { input: [1], to: int32, error: "to int32 is not a float type" }

  Reinterpret:
    doc: The same stored integers with another scale and offset, or with none.
    extends: converting
    inputs: { input: [integer, quantized] }
    constraints:
      - that: storageOf(to) === storageOf(input.element)
        message: to ${to} is not stored as the input ${input} is
    index: readStored(input, at)
    instruction:
      inPlace: [[result, input]]
    examples:
      - { input: { kind: int8, values: [-3, 4] }, to: { kind: qint8, scale: 2, offset: 1 }, result: [-3, 4] }
    rejects:
      - { input: { kind: int8, values: [1] }, to: uint8, error: "to uint8 is not stored as the input int8[1] is" }

  QuantizeLinear:
    doc: Quantises with scales and offsets that are tensors, to the offset's kind.
    extends: linearlyQuantized
    inputs: { input: float, scale: float, offset: integer }
    results:
      result: { element: offset.element }
    compute: quantizeWith(input, scale, offset, offset.element)
    examples:
      - input: [[1, 3], [-1, 900]]
        scale: [1, 2]
        offset: { kind: uint8, values: 10 }
        result: [[11, 12], [9, 255]]
    rejects:
      - { input: [1], scale: [1, 2], offset: 0, error: "the scale float32[2] and the offset int64[] do not broadcast" }

  DequantizeLinear:
    doc: Dequantises with scales and offsets that are tensors, to the scale's kind.
    extends: linearlyQuantized
    types: { T: integer }
    inputs: { input: T, scale: float, offset: T }
    results:
      result: { element: scale.element }
    compute: cast(cast(input, 'int32') - cast(offset, 'int32'), 'float32') * scale
    examples:
      - input: { kind: uint8, values: [[0, 3], [255, 10]] }
        scale: [[1], [0.5]]
        offset: { kind: uint8, values: 10 }
        result: [[-10, -7], [122.5, 0]]
    rejects:
      - { input: [1], scale: 1, offset: [0, 0], error: "the offset int64[2] do not broadcast to the input int64[1]" }

  ChooseQuantization:
    doc: The scale and the offset with which a byte covers a range, widened to include zero.
    extends: elementwise
    inputs: { least: float32, greatest: float32 }
    members:
      isSymmetric: { type: bool, doc: "Chooses int8 with an offset of 0, and otherwise uint8.", default: false }
    constraints:
      - that: least.dims === greatest.dims
        message: least ${least} and greatest ${greatest} differ in shape
    results:
      scale: least.type
      offset: { element: "isSymmetric ? 'int8' : 'uint8'", dims: least.dims }
    compute:
      scale: byteScale(min(least, 0), max(greatest, 0), isSymmetric)
      offset: byteOffsetFor(min(least, 0), byteScale(min(least, 0), max(greatest, 0), isSymmetric), isSymmetric)
    examples:
      - { least: [-10, 5, 0], greatest: [500, 255, 0], scale: [2, 1, 1], offset: [5, 0, 0] }
      - { least: [-256, -1], greatest: [1, 254], isSymmetric: true, scale: [2, 2], offset: [0, 0] }
    rejects:
      - { least: [0], greatest: [1, 2], error: "least float32[1] and greatest float32[2] differ in shape" }

  IntLookupTable:
    doc: Replaces each stored value by its entry in a table.
    traits: [dataParallel]
    inputs:
      input: tabulated
      mapping: { type: quantized, doc: "The result for each stored value, from the least up." }
    constraints:
      - that: mapping.dims === [valueCount(input.element)]
        message: the mapping ${mapping} must list each of the ${valueCount(input.element)} values of the input ${input}
    results:
      result: { element: mapping.element, dims: input.dims }
    index: readStored(mapping, [tablePosition(input, at)])
    rejects:
      - { input: [1], mapping: [1, 2], error: "the mapping qint8(1,0)[2] must list each of the 256 values" }

  LookupTable:
    doc: A piecewise linear function of a quantised input.
    extends: requantizing
    traits: [dataParallel]
    inputs:
      input: tabulated
      table: { type: real, doc: "The slope and the intercept of each piece, as a matrix with two columns." }
      tableIdx:
        type: integer
        doc: Cuts the input's stored range into as many equal parts as it has elements, and names the piece for each.
    members:
      operator: { type: LUTOperator, doc: A label for what the table approximates. It has no effect., default: none }
      operatorArgs: { type: "float[]", default: [] }
    let:
      usualElement: input.element
      part: quotient(tablePosition(input, at), floorDiv(valueCount(input.element), tableIdx.size))
      piece: tableIdx[[part]]
    constraints:
      - that: table.rank === 2 && table.dims[1] === 2
        message: the table ${table} must have two columns
      - that: tableIdx.rank === 1 && tableIdx.size > 0 && mod(valueCount(input.element), tableIdx.size) === 0
        message: the length of tableIdx ${tableIdx} must divide ${valueCount(input.element)}
    results:
      result: { dims: input.dims }
    index: table[[piece, 0]] * input[at] + table[[piece, 1]]
    examples:
      - input: { kind: qint8, values: [-100, -2, 0, 20] }
        table: [[2, 1], [0.5, 0]]
        tableIdx: [1, 0]
        result: [-50, -1, 1, 41]
    rejects:
      - { input: [1], table: [[1]], tableIdx: [0], error: "the table float32[1,1] must have two columns" }
      - { input: [1], table: [[1, 0]], tableIdx: [0, 0, 0], error: "the length of tableIdx int64[3] must divide 256" }

  QuantizationProfile:
    doc: Adds the finite elements of a tensor to a histogram, whose range grows to hold them.
    traits: [sideEffects]
    inputs:
      input: float32
      histogram: { type: float32, doc: Counts in bins of equal width. All zero at first., overwritten: true }
      computationInfo: { type: float32, doc: The least and the greatest value so far., overwritten: true }
    members:
      profiledNodeName: { type: string, default: "" }
      profiledOutputNumber: { type: uint, default: 0 }
    constraints:
      - that: histogram.rank === 1 && histogram.size > 0
        message: the histogram ${histogram} must be a vector with at least one bin
      - that: computationInfo.dims === [2]
        message: computationInfo ${computationInfo} must hold two numbers
    instruction:
      rename: { input: inputTensor }
    rejects:
      - { input: [1], histogram: [[0]], computationInfo: [0, 0], error: "the histogram float32[1,1] must be a vector" }
      - { input: [1], histogram: [0], computationInfo: [0], error: "computationInfo float32[1] must hold two numbers" }
