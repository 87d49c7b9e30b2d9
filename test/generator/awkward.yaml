# Definitions that are right, but are easy to turn into TypeScript that is wrong.
enums:
  Gear: { values: [low, high] }

ops:
  Keywords:
    extends: unaryFloat
    members: { var: float, default: float, graph: float, show: float, scalar: float, range: int, args: int }
    let: { inputElement: var * default, new: graph + show }
    compute: input * inputElement + new + scalar + range + args

  OptionalBias:
    extends: unaryFloat
    inputs:
      bias: { type: T, optional: true }
      shift: { type: T, optional: true }
    compute: "(bias === undefined ? input : input + bias * bias.rank) + (shift ?? 0)"

  Shadowing:
    extends: reduction
    members: { position: int }
    let: { reduced: position + 1 }
    reduce: { start: reduced, step: accumulator + batch + reduced, finish: accumulator * reduced }

  Literals:
    extends: unaryFloat
    members: { gear: Gear, flag: bool }
    let:
      nothing: []
      wide: "['float32', 'float64']"
      fixed: 1
      usual: "'low'"
      pair: "{ kind: 'int32', size: 2 }"
    constraints:
      - { that: total(nothing) === 0 && wide.includes('float32') && !wide.some((kind) => isInteger(kind)), message: a }
      - { that: fixed !== 2 && isInteger(pair.kind), message: b }
      - { that: "gear === usual || flag", message: c }
      - { that: "fixed === 1 && [2].every((fixed) => fixed === 2)", message: d }
    compute: input

  Parts:
    members: { shapes: "type[]" }
    results:
      parts: { type: shapes, variadic: true }
    lower: "shapes.map((ty) => Splat({ ty, value: 0 }))"

  ScratchOnly:
    node: false
    traits: [structural]
    inputs: { input: any }
    instruction:
      scratch: { room: input.type }

  Chained:
    extends: unaryFloat
    inputs:
      others: { type: T, variadic: true }
    lower: others.reduce((sum, other) => sum + other, Tanh(input) * 2)
