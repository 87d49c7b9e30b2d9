// Shows how long work is getting on, on standard error.

/** On a terminal it draws a bar, and otherwise it prints a line now and then. */
export async function withProgress<Result>(
  title: string,
  total: number,
  unit: string,
  work: (progress: { onProgress(done: number): void }) => Promise<Result>,
): Promise<Result> {
  const { SingleBar } = await import('cli-progress');
  const bar = new SingleBar({ format: `${title} {bar} {value}/{total} ${unit}`, noTTYOutput: true, barsize: 30 });
  bar.start(total, 0);
  try {
    return await work({ onProgress: (done) => bar.update(done) });
  } finally {
    bar.stop();
  }
}
