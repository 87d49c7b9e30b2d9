// Lets tasks share work that comes in rounds, each of which needs all of the one before.
//
// A task takes its own part of a round and then any that is left, so it only ever waits for a part that is under way.
// A task that runs alone does everything, and one that comes late finds nothing to do.
import { cacheLineBytes } from '../host/layout.ts';
import { type FunctionBuilder, index, type Operand, type Pointer, type Value } from '../loop/index.ts';

/** Each counter has a cache line. After these two comes, for each part, the next round in which it is to be taken. */
const counters = { round: 0, finishedParts: 1, firstPart: 2 };

export function roundsBytes(mostParts: number): number {
  return (counters.firstPart + mostParts) * cacheLineBytes;
}

export class Rounds {
  readonly #builder: FunctionBuilder;
  readonly #memory: Pointer;
  readonly #parts: Value;

  /** `memory` has `roundsBytes`, which an earlier step has cleared. */
  constructor(builder: FunctionBuilder, memory: Pointer, parts: Value) {
    this.#builder = builder;
    this.#memory = memory.as('u8');
    this.#parts = parts;
  }

  /** How many rounds are over. */
  completed(): Value {
    return this.#builder.atomic('atomicLoad', this.#counter(counters.round)).to('index');
  }

  /** Returns once the round is over. Whoever ends its last part runs `finish`. */
  join(round: Value, ownPart: Value, runPart: (part: Value) => void, finish: () => void): void {
    const [builder, parts] = [this.#builder, this.#parts];
    const [current, next] = [round.to('i32'), round.add(1).to('i32')];
    builder.repeat(parts, (turn) => {
      const part = ownPart.add(turn).remUnsigned(parts);
      const claim = this.#counter(part.add(counters.firstPart));
      builder.if(builder.atomic('atomicCompareExchange', claim, current, next).eq(current), () => {
        runPart(part);
        const finished = builder.atomic('atomicAdd', this.#counter(counters.finishedParts), 1).add(1);
        builder.if(finished.eq(next.mul(parts.to('i32'))), () => {
          finish();
          builder.atomicStore(this.#counter(counters.round), next);
        });
      });
    });
    builder.while(
      () => this.completed().le(round),
      () => builder.pause(),
    );
  }

  #counter(place: Operand): Pointer {
    return this.#memory.at(index(place).mul(cacheLineBytes));
  }
}
