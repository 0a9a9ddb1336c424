import { mapLimited } from "../core/collections.js";
import { invariant } from "../core/errors.js";
import { type Day, daysOf, type Month } from "../core/time.js";

/** Reads several sources' days in step. */
export async function* byDay<T>(month: Month, streams: readonly AsyncIterable<T>[]): AsyncGenerator<[Day, T[]]> {
  const iterators = streams.map((stream) => stream[Symbol.asyncIterator]());
  try {
    for (const day of daysOf(month)) {
      const items = await mapLimited(iterators, 1, async (iterator): Promise<T> => {
        const { done, value } = await iterator.next();
        invariant(!done, `a bill source ended before ${day}`);
        return value;
      });
      yield [day, items];
    }
  } finally {
    await Promise.all(iterators.map((iterator) => iterator.return?.()));
  }
}
