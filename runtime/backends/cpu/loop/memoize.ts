// Many steps call the same functions. Building each only once keeps loading a model fast.

import type { LoopFunction } from './ir.ts';
import type { Target } from './target.ts';

/** Remembers what a pure `define` gave for each target and options, which must be plain data. */
export function memoize<Options>(
  define: (target: Target, options: Options) => LoopFunction,
): (target: Target, options: Options) => LoopFunction {
  const built = new Map<string, LoopFunction>();
  return (target, options) => {
    const key = `${target.name} ${JSON.stringify(options)}`;
    if (!built.has(key)) built.set(key, define(target, options));
    return built.get(key) as LoopFunction;
  };
}
