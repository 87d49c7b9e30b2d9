# Looking rows up in tables, and adding them up in bags.
enums:
  LengthsMode:
    doc: A hint about the lengths of the bags. It never changes the result.
    values: [variable, allOne]
  SplitEmbeddingPoolingMode:
    values: [sum, mean]
  SplitEmbeddingSparseType:
    doc: The precision of a split embedding table, in the order of the codes in `weightsTys`.
    values: [float32, float16, int8, int4, int2]

bases:
  bagged:
    inputs: { indices: indices }
    members:
      lengthsMode: { type: LengthsMode, default: variable }
      avgLength: { type: float, doc: A hint with no effect., default: .nan }
    let:
      rowDims: data.dims.slice(1)
    constraints:
      - that: data.rank >= 1 && indices.rank === 1
        message: the data ${data} must have rows, and indices ${indices} must be a vector

  weighted:
    inputs:
      weights: { type: real, doc: One factor for each index., optional: true }
    constraints:
      - that: weights === undefined || weights.dims === indices.dims
        message: weights ${weights} must have the shape of indices ${indices}

  byOffsets:
    extends: [bagged, weighted]
    inputs:
      offsets: { type: indices, doc: Where in `indices` each bag begins. They may not fall. }
    members:
      hasEndOffset: { type: bool, doc: The last offset only ends the last bag., default: false }
    constraints:
      - that: offsets.rank === 1
        message: offsets ${offsets} must be a vector
    results:
      result: { dims: "[hasEndOffset ? offsets.dims[0] - 1 : offsets.dims[0], ...rowDims]" }

  byLengths:
    extends: bagged
    inputs:
      lengths: { type: indices, doc: How many of the indices each bag takes. They must add up to all of them. }
    let:
      starts: "Segments(lengths, { total: indices.size, perItem: false }).starts"
    constraints:
      - that: lengths.rank === 1
        message: lengths ${lengths} must be a vector
    results:
      result: { dims: "[lengths.dims[0], ...rowDims]" }
    instruction: {}

  plainTable:
    extends: requantizing
    inputs: { data: real }
    let: { usualElement: data.element }

  packedTable:
    members:
      useFP16Accumulation: { type: bool, doc: Has no effect. Sums are always kept in float32., default: false }

  fusedTable:
    extends: packedTable
    inputs:
      data: { type: fused, doc: Rows of bytes that end in their scale and offset. See `quantizeFusedRows`. }
    members:
      resultElement:
        type: element
        doc: By default the kind of the rows' scales.
        optional: true
        fromResult: result.element
    let:
      rowDims: "[fusedColumns(data)]"
    constraints:
      - that: data.rank === 2 && data.dims[1] >= fusedTrailerBytes(data.element)
        message: the data ${data} must be a matrix whose rows end in ${fusedTrailerBytes(data.element)} bytes of scale and offset
    results:
      result: { element: resultElement ?? fusedScaleKind(data.element) }

  rowwiseTable:
    extends: packedTable
    types: { S: float }
    inputs:
      data: { type: [uint8, quint8], doc: "A stored value stands for `value * scale + offset`, with those of its row." }
      scales: S
    results:
      result: { element: scales.element }

  splitTables:
    inputs:
      devWeights: { type: uint8, doc: The tables whose placement is 0 or 3. Rows are padded to 16 bytes. }
      uvmWeights: { type: uint8, doc: The other tables. }
      weightsPlacements: integer
      weightsOffsets: { type: integer, doc: The byte at which each table begins. }
      weightsTys:
        type: integer
        doc: "Codes of SplitEmbeddingSparseType. A row of integers opens with a float16 scale and offset."
      dimOffsets: { type: indices, doc: "The result column at which each table begins, then `totalDims`." }
      indices: indices
      offsets: { type: indices, doc: "Where each bag begins, table by table, then where the last ends." }
    members:
      totalDims: uint
      poolingMode: { type: SplitEmbeddingPoolingMode, default: sum }
      outputDType: { type: SplitEmbeddingSparseType, default: float32 }
    let:
      tableCount: dimOffsets.size - 1
      batch: floorDiv(offsets.size - 1, tableCount)
      table: checkedIndex(lastAtMost(dimOffsets, at[1]), tableCount)
      bag: table * batch + at[0]
    constraints:
      - that: "[devWeights, uvmWeights, dimOffsets, indices, offsets].every((vector) => vector.rank === 1)"
        message: >-
          devWeights ${devWeights}, uvmWeights ${uvmWeights}, dimOffsets ${dimOffsets}, indices ${indices}
          and offsets ${offsets} must be vectors
      - that: tableCount >= 1 && [weightsPlacements, weightsOffsets, weightsTys].every((each) => each.dims === [tableCount])
        message: >-
          weightsPlacements ${weightsPlacements}, weightsOffsets ${weightsOffsets} and weightsTys ${weightsTys}
          must have an item for each of the ${tableCount} tables
      - that: batch * tableCount + 1 === offsets.size
        message: offsets ${offsets} must have the same number of bags for each of the ${tableCount} tables, and an end
      - that: outputDType === 'float32' || outputDType === 'float16'
        message: outputDType is ${outputDType}, but must be float32 or float16
    results:
      result: { element: "outputDType === 'float16' ? 'float16' : 'float32'", dims: "[batch, totalDims]" }
    index: >-
      sumOverBag(bags, bag, (row) => readSplitTable(op, table, row, at[1]))
        / (poolingMode === 'mean' ? max(bagLength(bags, bag), 1) : 1)

ops:
  Embedding:
    doc: The row of `weights` for each index.
    inputs: { weights: numeric, indices: indices }
    members:
      padIdx: { type: int, doc: An index that gives zeros., default: -1 }
      scale: { type: bool, doc: A hint for training with no effect., default: false }
      sparse: { type: bool, doc: A hint for training with no effect., default: false }
    let:
      row: indices[at.slice(0, -1)]
    constraints:
      - that: weights.rank === 2
        message: weights ${weights} must be a matrix
    results:
      result: { element: weights.element, dims: "[...indices.dims, weights.dims[1]]" }
    index: "row === padIdx ? encode(0, weights.element) : readStored(weights, [row, at.at(-1)])"
    examples:
      - { weights: [[1, 2], [3, 4], [5, 6]], indices: [[2, 1, 0]], padIdx: 1, result: [[[5, 6], [0, 0], [1, 2]]] }
    rejects:
      - { weights: [1], indices: [0], error: "weights float32[1] must be a matrix" }

  EmbeddingBag:
    doc: For each bag of indices, the weighted sum of their rows.
    extends: [plainTable, byOffsets]
    index: sumOverBag(op, at[0], (row) => data[[row, ...at.slice(1)]])
    examples:
      - {
          data: [[1, 2], [3, 4]],
          weights: [1, 10, 2],
          indices: [0, 1, 1],
          offsets: [0, 2, 2],
          result: [[31, 42], [0, 0], [6, 8]],
        }
      - { data: [1, 3], indices: [0, 1, 1], offsets: [0, 2], hasEndOffset: true, result: [4] }
    rejects:
      - { data: [1], indices: 0, offsets: [0], error: "indices int64[] must be a vector" }
      - {
          data: [1],
          weights: [1, 2],
          indices: [0],
          offsets: [0],
          error: "weights float32[2] must have the shape of indices",
        }
      - { data: [1], indices: [0], offsets: 0, error: "offsets int64[] must be a vector" }

  EmbeddingBagByteRowwiseOffsets:
    doc: EmbeddingBag on a fused row-wise quantised table.
    extends: [byOffsets, fusedTable]
    index: sumOverBag(op, at[0], (row) => readFused(data, row, at[1]))
    examples:
      # The rows end in the float32 pairs (0.5, 1) and (2, -2).
      - data: { kind: quint8Fused, values: [[2, 255, 0, 0, 0, 63, 0, 0, 128, 63], [1, 3, 0, 0, 0, 64, 0, 0, 0, 192]] }
        weights: [2, 1, 3]
        indices: [0, 1, 1]
        offsets: [0, 2]
        result: [[4, 261], [0, 12]]
    rejects:
      - { data: [[1, 2]], indices: [0], offsets: [0], error: "rows end in 8 bytes of scale and offset" }

  RowwiseQuantizedEmbeddingBag:
    doc: EmbeddingBag on a table of bytes with a scale and an offset for each row.
    extends: [rowwiseTable, byOffsets]
    inputs: { rowOffsets: S }
    constraints:
      - that: scales.dims === [data.dims[0]] && rowOffsets.dims === scales.dims
        message: scales ${scales} and rowOffsets ${rowOffsets} must have an item for each row of ${data}
    index: >-
      sumOverBag(op, at[0], (row) => readStored(data, [row, ...at.slice(1)]) * scales[[row]] + rowOffsets[[row]])
    examples:
      - {
          data: [[2, 255], [1, 3]],
          scales: [0.5, 2],
          rowOffsets: [1, -2],
          indices: [0, 1],
          offsets: [0],
          result: [[2, 132.5]],
        }
    rejects:
      - {
          data: [1],
          scales: [1, 2],
          rowOffsets: [1],
          indices: [0],
          offsets: [0],
          error: "an item for each row of uint8[1]",
        }

  SparseLengthsSum:
    doc: For each run of indices, the sum of their rows.
    extends: [plainTable, byLengths]
    lower: "EmbeddingBag({ data, indices, offsets: starts, hasEndOffset: true, resultElement })"
    examples:
      - { data: [[1, 2], [3, 4], [5, 6]], indices: [2, 0, 1], lengths: [2, 0, 1], result: [[6, 8], [0, 0], [3, 4]] }
      - data: { kind: qint8, scale: 0.5, offset: 1, values: [3, 9] }
        indices: [0, 1]
        lengths: [2]
        resultElement: { kind: qint8, scale: 0.25, offset: -4 }
        result: [16]
    rejects:
      - { data: [1], indices: [0], lengths: 1, error: "lengths int64[] must be a vector" }

  SparseLengthsWeightedSum:
    doc: For each run of indices, the weighted sum of their rows.
    extends: [plainTable, byLengths, weighted]
    inputs:
      weights: { optional: false, type: real }
    lower: "EmbeddingBag({ data, weights, indices, offsets: starts, hasEndOffset: true, resultElement })"
    examples:
      - { data: [2, -0.5, 13], weights: [3, 1, 2], indices: [1, 0, 2], lengths: [2, 0, 1], result: [0.5, 0, 26] }

  RowwiseQuantizedSparseLengthsWeightedSum:
    doc: SparseLengthsWeightedSum on a table of bytes with a scale and an offset for each row.
    extends: [rowwiseTable, byLengths, weighted]
    inputs: { offsets: S }
    constraints:
      - that: scales.dims === [data.dims[0]] && offsets.dims === scales.dims
        message: scales ${scales} and offsets ${offsets} must have an item for each row of ${data}
    lower: >-
      RowwiseQuantizedEmbeddingBag({ data, scales, rowOffsets: offsets, weights, indices, offsets: starts, hasEndOffset: true })
    examples:
      - data: [[2, 255], [1, 3]]
        scales: [0.5, 2]
        offsets: [1, -2]
        weights: [2, 1, 3]
        indices: [0, 1, 1]
        lengths: [2, 1]
        result: [[4, 261], [0, 12]]
    rejects:
      - {
          data: [1],
          scales: [1],
          offsets: [1, 2],
          indices: [0],
          lengths: [1],
          error: "offsets float32[2] must have an item",
        }

  FusedRowwiseQuantizedSparseLengthsSum:
    doc: SparseLengthsSum on a fused row-wise quantised table.
    extends: [byLengths, fusedTable]
    lower: "EmbeddingBagByteRowwiseOffsets({ data, indices, offsets: starts, hasEndOffset: true, resultElement })"
    examples:
      # The values 1, 2, 15 and 0, then the float16 pair (0.5, 1).
      - data: { kind: quint4FusedHalf, values: [[33, 15, 0, 56, 0, 60]] }
        indices: [0, 0]
        lengths: [2]
        result: [[3, 4, 17, 2]]

  FusedRowwiseQuantizedSparseLengthsWeightedSum:
    doc: SparseLengthsWeightedSum on a fused row-wise quantised table.
    extends: [byLengths, weighted, fusedTable]
    lower: "EmbeddingBagByteRowwiseOffsets({ data, weights, indices, offsets: starts, hasEndOffset: true, resultElement })"
    examples:
      - data: { kind: quint8FusedHalf, values: [[4, 200, 0, 56, 0, 60]] }
        weights: [2, -1]
        indices: [0, 0]
        lengths: [1, 1]
        resultElement: float32
        result: [[6, 202], [-3, -101]]

  BatchedUnaryEmbeddingsBags:
    doc: Sums bags in tables whose rows are single numbers. The result is [tasks, batch, tables].
    inputs:
      weights: { type: float, doc: "[tasks, rows, 1], with the rows of all tables end to end." }
      tableOffsets: { type: indices, doc: "The row at which each table begins, then where the last ends." }
      offsets: { type: indices, doc: "Where each bag begins, table by table, then where the last ends." }
      indices: indices
    let:
      tableCount: tableOffsets.size - 1
      batch: floorDiv(offsets.size - 1, tableCount)
      firstRow: tableOffsets[[at[2]]]
      rowCount: checkedIndex(tableOffsets[[at[2] + 1]] - firstRow, weights.dims[1] + 1)
    constraints:
      - that: weights.rank === 3 && weights.dims[2] === 1
        message: weights ${weights} must be [tasks, rows, 1]
      - that: "[tableOffsets, offsets, indices].every((vector) => vector.rank === 1)"
        message: tableOffsets ${tableOffsets}, offsets ${offsets} and indices ${indices} must be vectors
      - that: tableCount >= 1 && batch * tableCount + 1 === offsets.size
        message: offsets ${offsets} must have the same number of bags for each of the ${tableCount} tables, and an end
    results:
      result: { element: weights.element, dims: "[weights.dims[0], batch, tableCount]" }
    index: >-
      sumOverBag({ indices, offsets }, at[2] * batch + at[1], (row) =>
        weights[[at[0], firstRow + checkedIndex(row, rowCount), 0]])
    examples:
      - weights: [[[1], [2], [10], [20]]]
        tableOffsets: [0, 2, 4]
        offsets: [0, 2, 3, 3, 5]
        indices: [0, 1, 1, 1, 1]
        result: [[[3, 0], [2, 40]]]
    rejects:
      - { weights: [1], tableOffsets: [0, 1], offsets: [0, 1], indices: [0], error: "must be [tasks, rows, 1]" }
      - { weights: [[[1]]], tableOffsets: [0, 1, 1], offsets: [0, 1], indices: [0], error: "each of the 2 tables" }

  IntNBitSplitEmbeddingBags:
    doc: Pools bags in many tables of mixed precision, and lays the results side by side.
    extends: splitTables
    let:
      bags: "{ indices, offsets }"
    examples:
      # A float32 table with the row [1, -2], and an int4 table with [1, 2] and [15, 0], each at (0.5, 1).
      - devWeights: [0, 0, 128, 63, 0, 0, 0, 192]
        uvmWeights: [0, 56, 0, 60, 33, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 56, 0, 60, 15]
        weightsPlacements: [3, 1]
        weightsOffsets: [0, 0]
        weightsTys: [0, 3]
        dimOffsets: [0, 2, 4]
        indices: [0, 0, 1]
        offsets: [0, 1, 1, 1, 3]
        totalDims: 4
        poolingMode: mean
        result: [[1, -2, 0, 0], [0, 0, 5, 1.5]]
    rejects:
      - devWeights: [0]
        uvmWeights: [0]
        weightsPlacements: [3]
        weightsOffsets: [0]
        weightsTys: [0, 0]
        dimOffsets: [0, 1]
        indices: [0]
        offsets: [0, 1]
        totalDims: 1
        error: "weightsTys int64[2] must have an item for each of the 1 tables"

  IntNBitSplitEmbeddingWeightedBags:
    doc: IntNBitSplitEmbeddingBags with a factor for each index.
    extends: splitTables
    inputs: { indiceWeight: float }
    let:
      bags: "{ indices, offsets, weights: indiceWeight }"
    constraints:
      - that: indiceWeight.dims === indices.dims
        message: indiceWeight ${indiceWeight} must have the shape of indices ${indices}
    examples:
      # A float16 table with the row [2], an int8 table with [200] and an int2 table with [2, 3], both at (0.5, 1).
      - devWeights: [0, 64, 0, 56, 0, 60, 200, 0, 56, 0, 60, 14]
        uvmWeights: [0]
        weightsPlacements: [3, 3, 0]
        weightsOffsets: [0, 2, 7]
        weightsTys: [1, 2, 4]
        dimOffsets: [0, 1, 2, 4]
        indices: [0, 0, 0]
        offsets: [0, 1, 2, 3]
        indiceWeight: [3, 2, -2]
        totalDims: 4
        outputDType: float16
        result: [[6, 202, -4, -5]]
    rejects:
      - devWeights: [0]
        uvmWeights: [0]
        weightsPlacements: [3]
        weightsOffsets: [0]
        weightsTys: [0]
        dimOffsets: [0, 1]
        indices: [0]
        offsets: [0, 1]
        indiceWeight: [1, 2]
        totalDims: 1
        error: "indiceWeight float32[2] must have the shape of indices int64[1]"

  BatchedPairwiseDotProduct:
    doc: The dot product of each input with each earlier one, in the order (1, 0), (2, 0), (2, 1) and so on.
    types: { T: float }
    inputs:
      inputs: { type: T, doc: "Each is [batch, vectorSize].", variadic: true }
    members:
      numInputs: { type: uint, default: inputs.length }
      vectorSize: { type: dim, default: "inputs.length > 0 && inputs[0].rank === 2 ? inputs[0].dims[1] : 0" }
    constraints:
      - that: areVectorBatches(inputs, numInputs, vectorSize)
        message: inputs ${inputs} must be ${numInputs} matrices of one shape, [batch, ${vectorSize}]
    results:
      result: { element: "inputs[0].element", dims: "[inputs[0].dims[0], floorDiv(numInputs * (numInputs - 1), 2)]" }
    examples:
      - { inputs: [[[1, 2]], [[3, 4]], [[5, 6]], [[0, 1]]], result: [[11, 17, 39, 2, 4, 6]] }
    rejects:
      - { inputs: [[[1, 2]], [[3]]], error: "must be 2 matrices of one shape, [batch, 2]" }

  BatchedPairwiseDotProductGrad:
    doc: The gradient of BatchedPairwiseDotProduct for each of its inputs.
    types: { T: float }
    inputs:
      outputGrad: T
      originalInputs: { type: T, variadic: true }
    members:
      numInputs: { type: uint, default: originalInputs.length }
      vectorSize:
        type: dim
        default: "originalInputs.length > 0 && originalInputs[0].rank === 2 ? originalInputs[0].dims[1] : 0"
    constraints:
      - that: areVectorBatches(originalInputs, numInputs, vectorSize)
        message: originalInputs ${originalInputs} must be ${numInputs} matrices of one shape, [batch, ${vectorSize}]
      - that: outputGrad.dims === [originalInputs[0].dims[0], floorDiv(numInputs * (numInputs - 1), 2)]
        message: outputGrad ${outputGrad} must have a column for each pair of the ${numInputs} inputs
    results:
      inputGrads: { type: originalInputs.map((input) => input.type), variadic: true }
    instruction:
      rename: { outputGrad: destGrad }
    examples:
      - outputGrad: [[1, 10, 100]]
        originalInputs: [[[1, 2]], [[3, 4]], [[5, 6]]]
        inputGrads: [[[53, 64]], [[501, 602]], [[310, 420]]]
    rejects:
      - { outputGrad: [[1, 2]], originalInputs: [[[1]], [[3]]], error: "a column for each pair of the 2 inputs" }
