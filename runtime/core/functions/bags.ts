// Bags of embedding rows.
import type { Formula, Scalar } from '../formula/formula.ts';
import type { Operand } from '../tensor-type.ts';
import { checkedIndex, read, sumOver } from './access.ts';
import * as dim from './dim.ts';
import { add, lt, mul, select, sub } from './scalar.ts';

/** Bag `n` holds the `indices` from `offsets[n]` up to the next offset, or else up to the end. */
export interface Bags {
  readonly indices: Operand;
  readonly offsets: Operand;
  readonly weights?: Operand;
}

function bagStart({ indices, offsets }: Bags, bag: Scalar): Formula {
  return checkedIndex(read(offsets, [bag]), dim.add(indices.dims[0], 1));
}

/** The run fails where offsets fall, or leave the indices. */
export function bagLength(bags: Bags, bag: Scalar): Formula {
  const [count, next] = [bags.indices.dims[0], add(bag, 1)];
  const end = select(lt(next, bags.offsets.dims[0]), bagStart(bags, next), count);
  return checkedIndex(sub(end, bagStart(bags, bag)), dim.add(count, 1));
}

/** The weighted sum of `entry` over the indices in one bag. */
export function sumOverBag(bags: Bags, bag: Scalar, entry: (index: Formula) => Scalar): Formula {
  const start = bagStart(bags, bag);
  return sumOver([bagLength(bags, bag)], ([place]) => {
    const position = [add(start, place)];
    const value = entry(read(bags.indices, position));
    return bags.weights === undefined ? value : mul(value, read(bags.weights, position));
  });
}
