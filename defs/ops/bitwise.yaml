bases:
  bitwise:
    extends: integerBinary
    types: { T: [integer, bool] }
    traits: [commutative]

ops:
  BitwiseAnd:
    doc: The bits that are set in both.
    extends: bitwise
    compute: lhs & rhs
    instruction: { name: ElementBitwiseAnd }
    onnx: BitwiseAnd
    examples:
      - { lhs: [12, -1], rhs: 10, result: [8, 10] }

  BitwiseOr:
    doc: The bits that are set in either.
    extends: bitwise
    compute: lhs | rhs
    instruction: { name: ElementBitwiseOr }
    onnx: BitwiseOr
    examples:
      - { lhs: [12, -1], rhs: 10, result: [14, -1] }

  BitwiseXor:
    doc: The bits that differ.
    extends: bitwise
    compute: lhs ^ rhs
    instruction: { name: ElementBitwiseXor }
    onnx: BitwiseXor
    tflite: BITWISE_XOR
    examples:
      - { lhs: [12, -1], rhs: 10, result: [6, -11] }

  BitwiseNot:
    doc: Flips every bit.
    extends: elementwise
    inputs: { input: [integer, bool] }
    results: { result: input.type }
    compute: ~input
    instruction: { name: ElementBitwiseNot }
    onnx: BitwiseNot
    examples:
      - { input: [0, 5], result: [-1, -6] }
      - { input: { kind: uint8, values: [0, 5] }, result: [255, 250] }
