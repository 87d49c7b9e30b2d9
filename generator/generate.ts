// The generator's pipeline: load, model, check, render.
import { join } from 'node:path';
import { OpsmithError } from '../runtime/core/errors.ts';
import { checkCatalogue } from './check/catalogue.ts';
import { type ReservedNames, reservedNames } from './check/reserved.ts';
import { Diagnostics } from './diagnostics.ts';
import { Library } from './expression/library.ts';
import { CODE_FILE, DEFS_FILE, readFiles, type TextFile } from './files.ts';
import { expandGradients } from './load/gradients/expand.ts';
import { collectDefs } from './load/read-defs.ts';
import { SourceFile } from './load/source.ts';
import { type CheckedFile, checkFile } from './load/validate.ts';
import { Memo } from './memo.ts';
import { buildCatalogue, type Catalogue, type OpModel } from './model/catalogue.ts';
import { findHandWritten, type HandWritten } from './model/hand-written.ts';
import { BUILTIN_PROJECT, PACKAGE_ROOT, type Project } from './project.ts';
import { Renderer } from './render/render.ts';

export interface LoadedProject {
  readonly catalogue: Catalogue;
  readonly handWritten: HandWritten;
  readonly library: Library;
}

/** Runs the pipeline on one project. A later run redoes little for the files that have not changed. */
export class Generator {
  readonly project: Project;
  readonly #reserved: ReservedNames = reservedNames(readFiles(PACKAGE_ROOT, 'runtime/core', CODE_FILE));
  readonly #imported: readonly CheckedFile[];
  readonly #checked = new Memo<CheckedFile>();
  readonly #libraries = new Memo<Library>();
  readonly #ops = new Memo<OpModel>();
  #renderer: Renderer | undefined;

  constructor(project: Project) {
    this.project = project;
    const imported = project.isPack ? readFiles(PACKAGE_ROOT, BUILTIN_PROJECT.defs, DEFS_FILE) : [];
    this.#imported = imported.map(({ file, text }) => checkFile(new SourceFile(`opsmith/${file}`, text)));
  }

  readDefs(): TextFile[] {
    const { root, defs } = this.project;
    const files = readFiles(root, defs, DEFS_FILE);
    if (files.length > 0) return files;
    throw new OpsmithError(
      `${join(root, defs)} is not a folder of .yaml files. Start an op with "opsmith gen new <Name>".`,
    );
  }

  /** The model of the definitions in `files`, however wrong they are. */
  model(files: readonly TextFile[], diagnostics: Diagnostics, library = this.#library()): Catalogue {
    const check = ({ file, text }: TextFile): CheckedFile =>
      this.#checked.get(file, text, () => checkFile(new SourceFile(file, text)));
    const defs = collectDefs(files.map(check), this.#imported, diagnostics);
    expandGradients(defs, diagnostics);
    const catalogue = buildCatalogue(defs, library, diagnostics, this.#ops);
    checkCatalogue(catalogue, defs, this.#reserved, diagnostics);
    return catalogue;
  }

  /** Throws a `DefinitionError` with every mistake found. `unsaved` is code that is about to be written. */
  load(files: readonly TextFile[] = this.readDefs(), unsaved: readonly TextFile[] = []): LoadedProject {
    const diagnostics = new Diagnostics();
    const library = this.#library();
    const catalogue = this.model(files, diagnostics, library);
    const handWritten = findHandWritten(catalogue.ops, this.project, unsaved);
    diagnostics.throwIfAny();
    return { catalogue, handWritten, library };
  }

  /** The text of every generated file, by its path in the project. Nothing is written. */
  render(loaded: LoadedProject = this.load()): Map<string, string> {
    this.#renderer ??= new Renderer(this.project);
    return this.#renderer.render(loaded);
  }

  #library(): Library {
    const builtIn = readFiles(PACKAGE_ROOT, BUILTIN_PROJECT.functions, CODE_FILE);
    const own = this.project.isPack ? readFiles(this.project.root, this.project.functions, CODE_FILE) : [];
    return this.#libraries.get('', JSON.stringify([builtIn, own]), () => new Library(builtIn, own));
  }
}
