// Turns a TFLite file into a graph.

import { bindSymbols, requireMatch } from '../../api/signature.ts';
import {
  Constant,
  type Dim,
  type ElementType,
  isQuantized,
  type Node,
  type OpPack,
  OpsmithError,
  sameElement,
  storageOf,
  symbol,
  Tensor,
  TensorType,
  toValue,
  type Value,
} from '../../core/index.ts';
import { checkTensorSize } from '../../core/limits.ts';
import { GraphFunction } from '../../graph/function.ts';
import { reinterpret } from '../../graph/quantization/stored-values.ts';
import { SymbolicValues } from '../../graph/symbolic-values.ts';
import { alongAxis, convertTo } from '../../graph/values.ts';
import { NameTable } from '../../names.ts';
import { type ImportOptions, refuseUnknownConstant } from '../options.ts';
import { Problems } from '../problems.ts';
import { type Converter, OperatorContext, type Scope } from './converter.ts';
import { converterOf, TAKING_COMPLEX } from './converters/index.ts';
import { readModel, type TfliteModel, type TfliteOperator } from './read/read-model.ts';
import { damaged } from './read/table.ts';
import type { TfliteTensor } from './read/tensors.ts';

/** Gives the size of a free axis of an input, from its name and the size in the file. */
type SizeOf = (name: string, stored: number) => Dim;

/** Operators have no names, so each goes by its first output's. */
function describe({ kind, outputs }: TfliteOperator): string {
  return `${kind} ${JSON.stringify(outputs[0]?.name ?? '')}`;
}

function findProblems({ operators }: TfliteModel, pack: OpPack, problems: Problems): void {
  for (const operator of operators) {
    const { kind, isCustom, inputs, outputs } = operator;
    const place = JSON.stringify(outputs[0]?.name ?? '');
    if (converterOf(operator, pack) === undefined) {
      problems.add(isCustom ? `the custom operator ${JSON.stringify(kind)}` : `the operator ${kind}`, place);
    } else if ([...inputs, ...outputs].some((tensor) => tensor?.isComplex) && !TAKING_COMPLEX.includes(kind)) {
      problems.add(`complex numbers in ${kind}`, place);
    }
  }
}

class Importer implements Scope {
  readonly graph = new GraphFunction();
  readonly known = new SymbolicValues();
  readonly #values = new Map<TfliteTensor, Value>();
  readonly #pack: OpPack;

  constructor(pack: OpPack) {
    this.#pack = pack;
  }

  import(
    { inputs, outputs, operators }: TfliteModel,
    sizeOf: SizeOf,
    constants: ReadonlyMap<string, Tensor>,
  ): GraphFunction {
    const [inputNames, outputNames] = [new NameTable(), new NameTable()];
    for (const tensor of inputs) {
      const name = inputNames.claim(tensor.name || 'input');
      const dims = tensor.dims.map((size, axis) => {
        if (!tensor.freeAxes.includes(axis)) return size;
        return sizeOf(axis === 0 ? 'batch' : `${name}_${axis}`, size);
      });
      const type = new TensorType(tensor.element, dims);
      const held = constants.get(name);
      if (held) requireMatch(bindSymbols([{ name, type }], [held]));
      const input = held ? new Constant(held.clone(), name) : this.graph.createInput(name, type);
      this.#values.set(tensor, this.#withChannelScales(input, tensor));
    }
    for (const name of constants.keys()) if (!inputNames.has(name)) refuseUnknownConstant(name);
    for (const operator of operators) this.#convert(operator);
    for (const tensor of outputs)
      this.graph.createOutput(outputNames.claim(tensor.name || 'output'), this.valueOf(tensor));
    return this.graph;
  }

  valueOf(tensor: TfliteTensor): Value {
    let value = this.#values.get(tensor);
    if (value === undefined) {
      const contents =
        tensor.contents ?? damaged(`the tensor ${JSON.stringify(tensor.name)} is read before it is written`);
      value = this.#withChannelScales(new Constant(contents, tensor.name), tensor);
      this.#values.set(tensor, value);
    }
    return value;
  }

  #withChannelScales(input: Value, { channels }: TfliteTensor): Value {
    if (channels === undefined) return input;
    const spread = (element: ElementType, values: readonly number[]): Value =>
      alongAxis(this.graph, new Constant(new Tensor(element, values)), channels.axis, input.dims.length);
    const [scale, offset] = [spread('float32', channels.scales), spread(input.type.element, channels.offsets)];
    return this.graph.createDequantizeLinear({ input, scale, offset }).result;
  }

  #asDeclared(input: Value, { element: to }: TfliteTensor): Value {
    const { element } = input.type;
    if (sameElement(element, to)) return input;
    if (isQuantized(element) && isQuantized(to)) return this.graph.createRescaleQuantized({ input, to }).result;
    if (storageOf(element) === storageOf(to)) return reinterpret(this.graph, input, to);
    return isQuantized(to) ? this.graph.createQuantize({ input, to }).result : convertTo(this.graph, input, to);
  }

  #convert(operator: TfliteOperator): void {
    const op: OperatorContext = new OperatorContext(this, operator, describe(operator));
    const setOrigin = (node: Node): void => {
      node.origin = op.place;
    };
    const convert = (): void => {
      if (operator.outputs.length === 0) op.fail('it has no outputs');
      const results = [(converterOf(operator, this.#pack) as Converter)(op)].flat().map(toValue);
      if (results.length !== operator.outputs.length)
        op.fail(`it gives ${results.length} outputs, not ${operator.outputs.length}`);
      for (const [position, tensor] of operator.outputs.entries()) {
        const { type } = results[position];
        checkTensorSize(type.kind, type.dims);
        if (tensor.channels) op.fail('only constants and inputs can have a scale for each channel');
        this.#values.set(tensor, this.#asDeclared(results[position], tensor));
      }
    };
    try {
      this.graph.observing(setOrigin, convert);
    } catch (cause) {
      throw cause instanceof OpsmithError ? new OpsmithError(`${op.place}: ${cause.message}`, { cause }) : cause;
    }
  }
}

/**
 * Takes `bytes` over. The sizes that the file leaves free become symbols, unless `dims` fixes them.
 * If some operator needs them fixed, they are those that the file was saved with.
 */
export function importTflite(
  bytes: Uint8Array,
  pack: OpPack,
  { dims = {}, constants = {} }: ImportOptions = {},
): GraphFunction {
  const problems = new Problems();
  const model = readModel(bytes, problems);
  findProblems(model, pack, problems);
  problems.throwIfAny();
  const importWith = (otherwise: SizeOf): GraphFunction => {
    const sizeOf: SizeOf = (name, stored) => (Object.hasOwn(dims, name) ? dims[name] : otherwise(name, stored));
    return new Importer(pack).import(model, sizeOf, new Map(Object.entries(constants)));
  };
  try {
    return importWith(symbol);
  } catch (error) {
    if (!(error instanceof OpsmithError) || model.inputs.every(({ freeAxes }) => freeAxes.length === 0)) throw error;
    return importWith((_, stored) => stored);
  }
}
