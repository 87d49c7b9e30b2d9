// What an application may fix while a model of any format is imported.
import { OpsmithError, type Tensor } from '../core/index.ts';

export interface ImportOptions {
  /** Sizes, by the names of their symbols. */
  readonly dims?: Readonly<Record<string, number>>;
  /** Inputs that are held constant, by their names. */
  readonly constants?: Readonly<Record<string, Tensor>>;
}

export function refuseUnknownConstant(name: string): never {
  throw new OpsmithError(`The model has no input ${JSON.stringify(name)} to hold constant.`);
}
