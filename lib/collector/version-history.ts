import { isDeepStrictEqual } from "node:util";
import type { Instant, Interval } from "../core/time.js";

/** A version of an object, for as long as it was the current one. */
export type Version<T> = Interval & { readonly value: T };

/** The versions of one object. */
export class VersionHistory<T> {
  /** When it was deleted, if it was. */
  end: Instant = Number.POSITIVE_INFINITY;
  #versions: { readonly from: Instant; readonly value: T }[] = [];

  /** Calls come in time order. */
  record(from: Instant, value: T): void {
    if (!isDeepStrictEqual(this.latest, value)) this.#versions.push({ from, value });
  }

  get latest(): T | undefined {
    return this.#versions.at(-1)?.value;
  }

  /** The oldest version also stands for the time before it was seen. */
  at(instant: Instant): T | undefined {
    return (this.#versions.findLast(({ from }) => from <= instant) ?? this.#versions[0])?.value;
  }

  changes(): Instant[] {
    return this.#versions.slice(1).map(({ from }) => from);
  }

  versions(): Version<T>[] {
    return this.#versions.map(({ from, value }, index) => ({
      start: from,
      end: this.#versions[index + 1]?.from ?? this.end,
      value,
    }));
  }

  forgetBefore(instant: Instant): void {
    const current = this.#versions.findLastIndex(({ from }) => from <= instant);
    if (current > 0) this.#versions = this.#versions.slice(current);
  }
}
