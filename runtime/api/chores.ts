// Work that nobody waits for. It is done bit by bit between other events, and at the latest on exit. Node.js only.

/** Yields after each bit. One that throws is given up. */
export type Chore = Generator<void, void>;

/** Time for a model's first runs to go ahead undisturbed. */
const DELAY_MILLISECONDS = 1000;

const chores = new Map<string, Chore>();

/** Does nothing while another chore has that name. It does not keep the process alive. */
export function startChore(name: string, chore: Chore): void {
  if (chores.has(name)) return;
  if (chores.size === 0) process.on('exit', finishAll);
  chores.set(name, chore);
  advanceAfter(name, DELAY_MILLISECONDS);
}

/** Does all that is left of a chore, if any. */
export function finishChore(name: string): void {
  while (advance(name));
}

function finishAll(): void {
  for (const name of chores.keys()) finishChore(name);
}

function advanceAfter(name: string, milliseconds: number): void {
  setTimeout(() => advance(name) && advanceAfter(name, 0), milliseconds).unref();
}

/** Returns whether there is more to do. */
function advance(name: string): boolean {
  try {
    if (chores.get(name)?.next().done === false) return true;
  } catch {
    // Nobody waits for it, so there is nobody to tell.
  }
  chores.delete(name);
  if (chores.size === 0) process.off('exit', finishAll);
  return false;
}
