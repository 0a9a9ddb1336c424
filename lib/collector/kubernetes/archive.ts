import * as z from "zod";
import { entry, keyOf } from "../../core/collections.js";
import type { Instant, Interval } from "../../core/time.js";
import { type Version, VersionHistory } from "../version-history.js";

const identitySchema = z.object({
  metadata: z.object({ uid: z.string().optional(), namespace: z.string().optional(), name: z.string() }),
});

/** Every object of one kind that has existed since the last hour was written, with its versions. */
export class Archive<T> {
  readonly #objects = new Map<string, VersionHistory<T>>();

  /** @param read Keeps what matters of an object, or nothing. */
  constructor(private readonly read: (object: unknown) => T | undefined) {}

  /** @returns The object's identity. */
  seen(object: unknown, now: Instant): string {
    const identity = identityOf(object);
    const value = this.read(object);
    if (value !== undefined) entry(this.#objects, identity, () => new VersionHistory<T>()).record(now, value);
    return identity;
  }

  deleted(object: unknown, now: Instant): void {
    const history = this.#objects.get(this.seen(object, now));
    if (history) history.end = Math.min(history.end, now);
  }

  /** After a new list: whatever it did not include was deleted while nobody was listening. */
  keepOnly(identities: ReadonlySet<string>, now: Instant): void {
    for (const [identity, history] of this.#objects) {
      if (!identities.has(identity)) history.end = Math.min(history.end, now);
    }
  }

  histories(): VersionHistory<T>[] {
    return [...this.#objects.values()];
  }

  /** The versions that were current at some time in the interval, if only for an instant. */
  versionsIn({ start, end }: Interval): Version<T>[] {
    const isWithin = (span: Interval): boolean => span.start < end && (span.end > start || span.start >= start);
    return this.histories().flatMap((history) => history.versions().filter(isWithin));
  }

  forgetBefore(instant: Instant): void {
    for (const [identity, history] of this.#objects) {
      if (history.end <= instant) this.#objects.delete(identity);
      else history.forgetBefore(instant);
    }
  }
}

/** Names are reused, and uids are not. */
function identityOf(object: unknown): string {
  const { uid, namespace, name } = identitySchema.parse(object).metadata;
  return uid ?? keyOf(namespace, name);
}
