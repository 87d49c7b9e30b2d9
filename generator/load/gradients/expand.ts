// Expands `gradientOf` and `adjointOf` into whole definitions, from that of the forward op that they name.
import { adjointKind } from '../../../runtime/core/index.ts';
import { type Diagnostics, suggestion } from '../../diagnostics.ts';
import { Definition } from '../inherit.ts';
import { type Defs, type Entry, reporterOf } from '../read-defs.ts';
import type { OpDef } from '../schema.ts';
import type { Path, Reporter } from '../source.ts';
import { adjointInputs, expandAdjoint } from './adjoint.ts';
import { Forward } from './forward.ts';
import { expandGradient, withFullNames } from './grad-node.ts';

/** Reports what is wrong with an entry that is to be derived from `forward`. */
function check({ name, def }: Entry<OpDef>, key: string, forward: Forward, reporter: Reporter): void {
  const wanted = def.gradientOf === undefined ? adjointKind(`${forward.name}Grad`) : `${forward.name}Grad`;
  if (name !== wanted) reporter.report([key], `it must be named ${wanted}.`);
  if (forward.results.length === 0 || forward.inputs.some((input) => forward.inputHas(input, 'variadic')))
    reporter.report([key], `${forward.name} must have a result, and no variadic input.`);
  const expectAmong = (known: readonly string[], noun: string, field: string, path: Path): void => {
    if (!known.includes(field))
      reporter.report(path, `${forward.name} has no ${noun} "${field}".${suggestion(field, known)}`, 'key');
  };
  const operands = adjointInputs(forward, { op: forward.name });
  for (const input of Object.keys(def.gradients ?? {}))
    expectAmong(forward.inputs, 'input', input, ['gradients', input]);
  for (const input of def.adjointOf?.for ?? []) expectAmong(forward.inputs, 'input', input, [key, 'for']);
  for (const field of def.adjointOf?.without ?? []) expectAmong(operands, 'operand', field, [key, 'without']);
}

/** Gives an op that is derived from another a first base, which holds all that follows from that one. */
function expand(entry: Entry<OpDef>, forwardName: string, defs: Defs, diagnostics: Diagnostics): void {
  const { adjointOf } = entry.def;
  const key = adjointOf === undefined ? 'gradientOf' : 'adjointOf';
  const reporter = reporterOf(entry, diagnostics);
  const reportedBefore = diagnostics.count;
  const forwardEntry = defs.ops.get(forwardName);
  const forward = forwardEntry && new Forward(new Definition(forwardEntry, defs, diagnostics));
  if (forward) check(entry, key, forward, reporter);
  else reporter.report([key], `unknown op "${forwardName}".${suggestion(forwardName, defs.ops.keys())}`);
  if (forward === undefined || diagnostics.count > reportedBefore) {
    // What is left of it would only give more reports of the same mistake.
    defs.ops.delete(entry.name);
    return;
  }
  const adjoint = defs.ops.get(adjointKind(entry.name));
  const own = adjointOf ? entry.def : withFullNames(entry.def, forward);
  const def = adjointOf ? expandAdjoint(own, adjointOf, forward) : expandGradient(own, forward, adjoint);
  const base = `derivedFor${entry.name}`;
  defs.bases.set(base, { ...entry, name: base, def, path: [...entry.path, key] });
  defs.ops.set(entry.name, { ...entry, def: { ...own, extends: [base, own.extends ?? []].flat() } });
}

export function expandGradients(defs: Defs, diagnostics: Diagnostics): void {
  for (const entry of [...defs.ops.values()]) {
    const { gradientOf, adjointOf, gradients } = entry.def;
    if (gradients !== undefined && gradientOf === undefined)
      reporterOf(entry, diagnostics).report(['gradients'], '"gradients" needs "gradientOf".');
    const forwardName = adjointOf?.op ?? gradientOf;
    if (forwardName !== undefined) expand(entry, forwardName, defs, diagnostics);
  }
}
