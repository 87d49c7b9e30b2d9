// The built-in definitions, loaded once for all the tests that go through them.
import { Generator } from '../../generator/generate.ts';
import { BUILTIN_PROJECT } from '../../generator/project.ts';

export const { catalogue } = new Generator(BUILTIN_PROJECT).load();
