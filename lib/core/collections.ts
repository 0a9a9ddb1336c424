import { invariant } from "./errors.js";

/** The value under `key`, made on first use. */
export function entry<K, V>(map: Map<K, V>, key: K, make: (key: K) => V): V {
  let value = map.get(key);
  if (value === undefined) {
    value = make(key);
    map.set(key, value);
  }
  return value;
}

/** Remembers a function's results, for keys that repeat. */
export function remembered<K, V>(make: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    if (known.size > 50_000) known.clear();
    return entry(known, key, make);
  };
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  let lastKey: K | undefined;
  let group: [T, ...T[]] | undefined;
  for (const item of items) {
    const key = keyOf(item);
    // Neighbours often share a key, and comparing it is cheaper than hashing it.
    if (key !== lastKey) group = groups.get(key);
    lastKey = key;
    if (group) {
      group.push(item);
    } else {
      group = [item];
      groups.set(key, group);
    }
  }
  return groups;
}

/** Joins names into one map key. The separator is a control character, which input readers never let through. */
export function keyOf(...parts: readonly (string | number | boolean | null | undefined)[]): string {
  return parts.join("\u001f");
}

/**
 * Running totals by several names, of which the most telling should come last. A lookup asks only for the names in which
 * known totals differ, and then compares the others. That is much cheaper than joining the names into a new key.
 */
export class TotalsByName<V> {
  /** In the order that they were first asked for. */
  readonly values: V[] = [];
  readonly #root: Fork<V> = { place: 0, next: new Map() };

  of(names: readonly unknown[], make: () => V): V {
    let fork = this.#root;
    let name: unknown = null;
    let found = fork.next.get(name);
    while (found?.next) {
      fork = found;
      name = names[fork.place];
      found = fork.next.get(name);
    }
    let place = names.length - 1;
    while (found && place >= 0 && found.names[place] === names[place]) place--;
    if (found && place < 0) return found.value;
    const made = { names, value: make() };
    this.values.push(made.value);
    fork.next.set(
      name,
      found ? { place, next: new Map().set(found.names[place], found).set(names[place], made) } : made,
    );
    return made.value;
  }
}

/** Tells totals apart by their name at one place. */
interface Fork<V> {
  readonly place: number;
  readonly next: Map<
    unknown,
    Fork<V> | { readonly names: readonly unknown[]; readonly value: V; readonly next?: never }
  >;
}

/** Orders text by code unit, so that results do not depend on the machine's locale. */
export function compareText(a: string, b: string): number {
  return a === b ? 0 : a < b ? -1 : 1;
}

export function sortedBy<T>(items: Iterable<T>, textOf: (item: T) => string): T[] {
  return Array.from(items, (item) => ({ item, text: textOf(item) }))
    .sort((a, b) => compareText(a.text, b.text))
    .map(({ item }) => item);
}

/** The groups of `groupBy`, in the order of their keys. */
export function sortedGroups<T, K extends string | null>(
  items: Iterable<T>,
  keyOf: (item: T) => K,
): [K, [T, ...T[]]][] {
  return sortedBy(groupBy(items, keyOf), ([key]) => key ?? "");
}

/** Leaves out the items that do not apply, which are written as `condition && item`. */
export function present<T>(items: readonly (T | false | null | undefined)[]): T[] {
  return items.filter((item): item is T => item !== false && item !== null && item !== undefined);
}

export function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function mapValues<K extends string, V, R>(
  record: Readonly<Record<K, V>>,
  map: (value: V, key: K) => R,
): Record<K, R> {
  const entries = Object.entries<V>(record).map(([key, value]) => [key, map(value, key as K)]);
  return Object.fromEntries(entries);
}

/** Largest first; ties keep their order. */
export function largestFirst<T>(items: Iterable<T>, sizeOf: (item: T) => number | bigint): T[] {
  return Array.from(items, (item) => ({ item, size: sizeOf(item) }))
    .sort((a, b) => (a.size > b.size ? -1 : a.size < b.size ? 1 : 0))
    .map(({ item }) => item);
}

/** Adds up quantities. Money has its own `sumBy`. */
export function total<T>(items: Iterable<T>, quantityOf: (item: T) => number): number {
  let result = 0;
  for (const item of items) result += quantityOf(item);
  return result;
}

/** A ratio with nothing under it is null. */
export function ratio(above: number, below: number): number | null {
  return below === 0 ? null : above / below;
}

/** The item at an index that the caller knows to be in range. */
export function at<T>(items: ArrayLike<T>, index: number): T {
  const item = items[index];
  if (item === undefined) invariant(false, `no item at ${index} of ${items.length}`);
  return item;
}

/** Pairs the items of two lists of the same length. */
export function zip<A, B>(first: readonly A[], second: readonly B[]): [A, B][] {
  return first.map((item, index) => [item, at(second, index)]);
}

/** A record's own value. Keys come from users, and `constructor` is a fine name for a team. */
export function own<V>(record: Readonly<Record<string, V>>, key: string): V | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Maps with at most `limit` calls in flight. After a failure it starts no more, and waits for those running. */
export async function mapLimited<T, R>(items: readonly T[], limit: number, map: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const failures: unknown[] = [];
  const queue = items.entries();
  const lane = async (): Promise<void> => {
    for (const [index, item] of queue) {
      if (failures.length > 0) return;
      try {
        results[index] = await map(item);
      } catch (error) {
        failures.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, lane));
  if (failures.length > 0) throw failures[0];
  return results;
}
