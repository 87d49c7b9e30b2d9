// How each op runs on each backend and where models can bring it from, found by reading the runtime's source.
import { ts } from 'ts-morph';
import { parseTypeScript } from '../expression/parse.ts';
import { CODE_FILE, readFiles } from '../files.ts';
import { Memo } from '../memo.ts';
import type { Project } from '../project.ts';
import type { OpModel } from './catalogue.ts';
import type { HandWritten } from './hand-written.ts';
import { qualifiedName } from './mappings.ts';

export interface Support {
  readonly interpreter: string;
  /** The native and wasm backends, which compile the same kernels. */
  readonly compiled: string;
  readonly onnx: string;
  readonly tflite: string;
}

const COMPILED_KERNELS = 'runtime/backends/cpu/kernels';
const IMPORTERS = 'runtime/import';

/** The keys of the tables of compiled kernels in a file. Each is the kind of an instruction. */
export function compiledKernelKeys(file: ts.SourceFile): ts.PropertyName[] {
  return file.statements
    .filter(ts.isVariableStatement)
    .flatMap((statement) => statement.declarationList.declarations)
    .filter(({ type }) => type?.getText() === 'CompiledKernels')
    .flatMap(({ initializer }) =>
      initializer && ts.isObjectLiteralExpression(initializer) ? initializer.properties : [],
    )
    .flatMap((property) => property.name ?? []);
}

/** The ops that an importer makes, in lower case: by a creator, by a class, or by a helper of the same name. */
function opsMadeIn(root: string, folder: string): Set<string> {
  const source = readFiles(root, folder, CODE_FILE).map(({ text }) => text);
  const uses = source.join('\n').matchAll(/\bcreate([A-Z]\w*)|\b([A-Z]\w*)Node\b|\b(\w+)\((?:\w+\.)?graph,/g);
  return new Set(Array.from(uses, (match) => (match[1] ?? match[2] ?? match[3]).toLowerCase()));
}

export class SupportFinder {
  readonly #project: Project;
  readonly #kernelKinds = new Memo<string[]>();

  constructor(project: Project) {
    this.#project = project;
  }

  /** Reads the source as it is now. A pack has neither compiled kernels nor converters. */
  survey({ kernels, lowerings }: HandWritten): (op: OpModel) => Support {
    const { root, isPack } = this.#project;
    const compiled = new Set(isPack ? [] : this.#compiledKinds());
    const [onnx, tflite] = ['onnx', 'tflite'].map((format) =>
      isPack ? new Set() : opsMadeIn(root, `${IMPORTERS}/${format}`),
    );
    const [referenced, lowered] = [kernels, lowerings].map((pieces) => new Set(pieces.map(({ kind }) => kind)));

    const runsAs = (op: OpModel): Pick<Support, 'interpreter' | 'compiled'> => {
      const { name, traits, node, instruction, semantics } = op;
      if (traits.includes('structural')) return { interpreter: 'structural', compiled: 'structural' };
      const hasKernel = instruction && (semantics.formulas.length > 0 || referenced.has(instruction.kind));
      if (!hasKernel) return { interpreter: 'lowered', compiled: 'lowered' };
      const orLowered = node?.lowering || lowered.has(name) ? ', or lowered' : '';
      const fallback = semantics.formulas.length > 0 ? 'formula' : 'reference only';
      return {
        interpreter: (referenced.has(instruction.kind) ? 'reference kernel' : 'formula') + orLowered,
        compiled: (compiled.has(instruction.kind) ? 'compiled kernel' : fallback) + orLowered,
      };
    };
    return (op) => {
      const converted = (made: ReadonlySet<unknown>): string[] =>
        made.has(op.name.toLowerCase()) ? ['by converters'] : [];
      const mapped = op.onnx.map(qualifiedName);
      return {
        ...runsAs(op),
        onnx: [...new Set(mapped), ...converted(onnx)].join(', '),
        tflite: [...op.tflite.map(({ op: name }) => name), ...converted(tflite)].join(', '),
      };
    };
  }

  #compiledKinds(): string[] {
    const kindsIn = (text: string): string[] => compiledKernelKeys(parseTypeScript(text)).map((key) => key.getText());
    return readFiles(this.#project.root, COMPILED_KERNELS, CODE_FILE)
      .filter(({ text }) => text.includes(': CompiledKernels'))
      .flatMap(({ file, text }) => this.#kernelKinds.get(file, text, () => kindsIn(text)));
  }
}
