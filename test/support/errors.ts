// Unexpected errors, in a form short enough for a report.

/** The message and the innermost calls. */
export function briefStack(error: unknown): string {
  return String((error as Error).stack)
    .split('\n', 7)
    .join('\n');
}
