# Moves of data that do nothing, and those that follow one another. A rule applies only if its replacement has the
# type of what it matched, so `replace: x` needs no condition on shapes.
rules:
  idleReshape:
    match: "Reshape(x, { dims, layout: _ })"
    replace: x
    examples:
      - { x: { dims: [2, 3] }, dims: [2, 3] }

  reshapeOfReshape:
    match: "Reshape(Reshape(x, { dims: between, layout: _ }), { dims, layout: _ })"
    replace: Reshape(x, { dims })
    examples:
      - { x: { dims: [2, 3] }, between: [6], dims: [3, 2] }

  idleTranspose:
    match: "Transpose(x, { shuffle, layout: _ })"
    when: shuffle.every((axis, position) => axis === position)
    replace: x
    examples:
      - { x: { dims: [3, 3] }, shuffle: [0, 1] }

  transposeOfTranspose:
    match: "Transpose(Transpose(x, { shuffle: first, layout: _ }), { shuffle: second, layout: _ })"
    replace: "Transpose(x, { shuffle: pick(first, second) })"
    examples:
      - { x: { dims: [3, 3, 3] }, first: [1, 2, 0], second: [0, 2, 1] }

  idleSlice:
    doc: With steps of 1, a slice as large as its input can only be all of it.
    match: Slice(x, { start, sizes, steps })
    when: steps.every((step) => step === 1)
    replace: x
    examples:
      - { x: { dims: [2, 3] }, start: [0, 0], sizes: [2, 3], steps: [1, 1] }

  idleBroadcast:
    match: Broadcast(x, { targetDim })
    replace: x
    examples:
      - { x: { dims: [2, 3] }, targetDim: [2, 3] }

  idleConcat:
    match: Concat([x], { dim })
    replace: x
    examples:
      - { dim: 0 }

  idleConversion:
    match: ConvertTo(x, { to })
    replace: x
    examples:
      - { to: float32 }
