// The pipeline from a graph, or from instructions, to a program on the chosen backend.
import { GraphFunction } from '../graph/function.ts';
import { type GraphPass, LOWER, OPTIMIZING_PASSES } from '../graph/optimize.ts';
import { Quantizer } from '../graph/quantization/apply-profile.ts';
import { expandInstructions } from '../ir/expand.ts';
import { generateInstructions } from '../ir/from-graph.ts';
import type { IRFunction } from '../ir/function.ts';
import { verified } from '../ir/verify.ts';
import type { Settings } from './options.ts';
import { Program } from './program.ts';
import { namedType, Signature } from './signature.ts';
import { perform, type Steps } from './steps.ts';

/** Sees the function after each pass. */
export type PassObserver = (pass: string, fn: GraphFunction | IRFunction) => void;

export class Compiler {
  readonly settings: Settings;
  /** How many programs have been compiled so far. */
  compilations = 0;

  constructor(settings: Settings) {
    this.settings = settings;
  }

  /** The verified instructions that the backend gets. The passes change a graph, but not a function of instructions. */
  finalInstructions(source: GraphFunction | IRFunction, observe?: PassObserver): IRFunction {
    const { backend, optimize, pack } = this.settings;
    let fn =
      source instanceof GraphFunction
        ? this.toInstructions(source, observe)
        : expandInstructions(verified(source), pack);
    observe?.('instructions', fn);
    for (const pass of optimize ? backend.instructionPasses : []) {
      fn = pass.run(fn);
      observe?.(pass.name, fn);
    }
    return verified(fn);
  }

  /** Runs the graph passes, which change `graph`. */
  toInstructions(graph: GraphFunction, observe?: PassObserver): IRFunction {
    const { backend, optimize, pack, quantization } = this.settings;
    const quantizing: GraphPass[] = quantization
      ? [...OPTIMIZING_PASSES, { name: 'quantize', run: () => new Quantizer(graph, quantization).apply() }]
      : [];
    for (const pass of optimize ? [...quantizing, ...OPTIMIZING_PASSES, ...backend.graphPasses] : [LOWER]) {
      pass.run(graph, pack);
      observe?.(pass.name, graph);
    }
    return generateInstructions(graph);
  }

  *compile(source: GraphFunction | IRFunction): Steps<Program> {
    // One options object for all of a model's programs lets them share threads and weights.
    const options = this.settings;
    const fn = this.finalInstructions(source);
    const executable = yield* perform({
      now: () => options.backend.compileSync(fn, options),
      later: () => options.backend.compile(fn, options),
    });
    this.compilations++;
    return new Program(
      new Signature(source.inputs.map(namedType), [...fn.guards.values()]),
      source.outputs.map(namedType),
      executable,
    );
  }
}
