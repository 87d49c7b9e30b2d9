// A model of the time that a nest takes, by which fusion judges whether inlining pays.
import { estimateDim } from '../../../core/index.ts';
import type { Target } from '../loop/index.ts';
import { sizeOf, typicalExtent } from './cost.ts';
import { type Expression, type Load, strideOf, type Variable } from './expression.ts';
import { laneReduction } from './lanes.ts';
import { iterationsOf, type Nest } from './nest.ts';
import { isHarmless } from './ranges.ts';
import { rowFormOf } from './row-form.ts';
import { transposedAxis } from './transposed.ts';
import { isShuffledStride } from './vector-load.ts';

/** A loop around some code. */
interface Loop {
  readonly variables: readonly Variable[];
  readonly turns: number;
  readonly onLanes: boolean;
}

function totalTurns(loops: readonly Loop[]): number {
  return loops.reduce((total, { turns }) => total * turns, 1);
}

/** The loops that repeat a node. A fold of the nest's axes alone gets a nest of its own before any other repeats it. */
function loopsAround(node: Expression, loops: readonly Loop[], { axes }: Nest): Loop[] {
  const matters = (loop: Loop): boolean => loop.variables.some((variable) => node.free.has(variable));
  const isExtracted = node.op === 'fold' && [...node.free].every((axis) => axes.includes(axis)) && isHarmless(node);
  return isExtracted ? loops.filter(matters) : loops.slice(0, loops.findLastIndex(matters) + 1);
}

/** In instructions. A stored element is also what makes a later step's load slow, so it counts for much. */
const [loadTime, elementStoreTime, turningTime, rowTime, stepTime] = [2, 1.5, 6, 4, 100];

/** Scalar work inside a loop on vectors is shared by about this many of them. */
const typicalCopies = 4;

/** How long a nest takes at typical sizes, counting each node only as often as the loops it depends on repeat it. */
export function estimatedTime(target: Target, nest: Nest): number {
  const form = nest.axes.length > 0 ? rowFormOf(target, nest) : undefined;
  const isTiled = !form?.narrowAxis && transposedAxis(nest) !== undefined;
  const inside = (loops: readonly Loop[], variables: readonly Variable[], onLanes: boolean): Loop[] => {
    const extent = estimateDim(variables[0].extent ?? typicalExtent);
    return [...loops, { variables, turns: onLanes ? Math.ceil(extent / target.lanes) : extent, onLanes }];
  };
  const timeOfLoad = (load: Load, loops: readonly Loop[]): number => {
    const lanes = loops.findLast((loop) => loop.onLanes);
    const stride = lanes ? strideOf(load.args[0], lanes.variables[0]) : 0;
    if (stride === 0 || stride === 1) return loadTime;
    if (isTiled) return turningTime;
    return loadTime * (isShuffledStride(stride) ? Math.abs(stride) + 1 : 2 * target.lanes);
  };
  const seen = new Set<Expression>();
  const timeOf = (node: Expression, around: readonly Loop[]): number => {
    if (seen.has(node)) return 0;
    seen.add(node);
    const loops = loopsAround(node, around, nest);
    let inner = loops;
    if (node.op === 'fold') {
      const isReduced =
        !loops.some((loop) => loop.onLanes && node.free.has(loop.variables[0])) && laneReduction(node) !== undefined;
      for (const counter of node.counters)
        inner = inside(inner, [counter, node.accumulator], isReduced && counter === node.counters.at(-1));
    }
    const isIndexDivision = node.op === 'div' && node.kind === 'index';
    const own = node.op === 'load' ? timeOfLoad(node, loops) : isIndexDivision ? 8 : sizeOf([node]);
    const isShared = loops.some((loop) => loop.onLanes && !loop.variables.some((variable) => node.free.has(variable)));
    const turns = totalTurns(loops) / (isShared ? typicalCopies : 1);
    return node.args.reduce((total, arg) => total + timeOf(arg, inner), own * turns);
  };
  const laneAxis = isTiled || form?.use ? form?.axis : undefined;
  const loops = nest.axes.reduce<Loop[]>((outer, axis) => inside(outer, [axis], axis === laneAxis), []);
  const storeTime = loadTime * totalTurns(loops) + elementStoreTime * estimateDim(iterationsOf(nest.axes));
  return (
    stepTime + rowTime * totalTurns(loops.slice(0, form?.narrowAxis ? -2 : -1)) + timeOf(nest.value, loops) + storeTime
  );
}
