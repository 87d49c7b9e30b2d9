# The few steps that the lengths, sparse and detection ops are lowered to.
ops:
  Segments:
    doc: Cuts `total` items into consecutive segments of the given lengths. The run fails if they do not fit.
    inputs:
      lengths: { type: indices, doc: "Of any shape, taken in order." }
    members:
      total: dim
      exact: { type: bool, doc: Otherwise items may be left over at the end., default: true }
      perItem: { type: bool, doc: Otherwise `owners` and `ranks` are empty., default: true }
    constraints:
      - that: total >= 0 && total < 2147483648
        message: total is ${total}, but must be from 0 to 2^31 - 1
    results:
      starts:
        { doc: "Where each segment begins, then where the last ends.", element: "'int32'", dims: "[lengths.size + 1]" }
      owners:
        doc: "The segment of each item, or -1 if it is left over."
        element: "'int32'"
        dims: "[perItem ? total : 0]"
      ranks: { doc: "The place of each item in its segment, or 0.", element: "'int32'", dims: "[perItem ? total : 0]" }
    examples:
      - { lengths: [2, 0, 1], total: 3, starts: [0, 2, 2, 3], owners: [0, 0, 2], ranks: [0, 1, 0] }
      - { lengths: { kind: int32, values: [2] }, total: 3, exact: false, owners: [0, 0, -1], ranks: [0, 1, 0] }
    rejects:
      - { lengths: [1], total: -1, error: "total is -1, but must be from 0" }

  Tally:
    doc: Sorts items into the cells of a [groupCount, keyCount] table, in one pass.
    inputs:
      keys: indices
      groups: { type: indices, doc: 0 for every item where it is left out., optional: true }
    members:
      keyCount: dim
      groupCount: { type: dim, default: 1 }
    constraints:
      - that: keys.rank === 1 && (groups === undefined || groups.dims === keys.dims)
        message: keys ${keys} must be a vector, and groups ${groups} as long
    results:
      ranks: { doc: How many earlier items are in each item's cell., element: "'int32'", dims: keys.dims }
      counts: { doc: How many items each cell has., element: "'int32'", dims: "[groupCount, keyCount]" }
      last: { doc: "The last item in each cell, or -1.", element: "'int32'", dims: "[groupCount, keyCount]" }
    examples:
      - { keys: [2, 0, 2], keyCount: 3, ranks: [0, 0, 1], counts: [[1, 0, 2]], last: [[1, -1, 2]] }
      - { keys: [1, 1], groups: [1, 0], keyCount: 2, groupCount: 2, ranks: [0, 0], last: [[-1, 1], [-1, 0]] }
    rejects:
      - { keys: [1], groups: [0, 0], keyCount: 2, error: "keys int64[1] must be a vector, and groups int64[2] as long" }

  GatherWhere:
    doc: Picks rows of `data` where `present` is true, and fills the others.
    types: { T: [numeric, bool] }
    inputs:
      data: T
      positions: indices
      present: { type: bool, doc: "By default, where the position is not negative.", optional: true }
      fill: { type: T, doc: One row. It takes the place of `fillValue`., optional: true }
    members:
      fillValue: { type: float, default: 0 }
    let:
      item: at.slice(0, positions.rank)
      inRow: at.slice(positions.rank)
    constraints:
      - that: data.rank >= 1 && (fill === undefined || fill.dims === data.dims.slice(1))
        message: the data ${data} must have rows, of the shape of fill ${fill}
      - that: present === undefined || present.dims === positions.dims
        message: present ${present} must have the shape of positions ${positions}
    results:
      result: { element: data.element, dims: "[...positions.dims, ...data.dims.slice(1)]" }
    index: >-
      (present === undefined ? positions[item] >= 0 : present[item])
        ? readStored(data, [positions[item], ...inRow])
        : encode(fill === undefined ? fillValue : fill[inRow], data.element)
    examples:
      - { data: [[1, 2], [3, 4]], positions: [1, -1], fill: [8, 9], result: [[3, 4], [8, 9]] }
      - { data: [5, 6], positions: [7, 1], present: [false, true], fillValue: 2, result: [2, 6] }
    rejects:
      - { data: [[1, 2]], positions: [0], fill: [1], error: "must have rows, of the shape of fill float32[1]" }
      - { data: [1], positions: [0], present: true, error: "present bool[] must have the shape of positions int64[1]" }

  FindSorted:
    doc: The position of each value in an ascending vector, or the vector's length where it is not there.
    types: { T: indices }
    inputs: { sorted: T, values: T }
    let:
      count: sorted.dims[0]
      found: lastAtMost(sorted, values[at])
    constraints:
      - that: sorted.rank === 1
        message: sorted ${sorted} must be a vector
    results:
      result: { element: "'int64'", dims: values.dims }
    index: "found < count ? (sorted[[found]] === values[at] ? found : count) : count"
    examples:
      - { sorted: [-3, 4, 9], values: [9, -3, 5, 4, -7], result: [2, 0, 3, 1, 3] }
    rejects:
      - { sorted: 1, values: [1], error: "sorted int64[] must be a vector" }
