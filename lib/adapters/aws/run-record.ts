import * as z from "zod";
import type { Instant } from "../../core/time.js";
import type { ObjectStore } from "../../pipeline/ports.js";
import { readRecord } from "../../store/records.js";
import { HOST_PREFIX } from "./deployment.js";

export const LAST_RUN_KEY = `${HOST_PREFIX}last-run.json`;
export const FIRST_WAIT_KEY = `${HOST_PREFIX}first-wait.json`;

const lastRunSchema = z.object({
  format: z.literal(1),
  at: z.number(),
  execution: z.string(),
  reconciled: z.array(z.string()),
  /** Each is a sentence that starts with its month, where it has one. */
  waiting: z.array(z.string()),
  failures: z.array(z.string()),
});

/** How the latest execution went, for `doctor` and the alarm's mail. */
export type LastRun = z.infer<typeof lastRunSchema>;

export async function readLastRun(store: ObjectStore): Promise<LastRun | undefined> {
  return (await readRecord(store, LAST_RUN_KEY, lastRunSchema))?.value;
}

/** When a run first found the bill missing, which is now if none has before. */
export async function firstWait(store: ObjectStore, now: Instant): Promise<Instant> {
  await store.put(FIRST_WAIT_KEY, JSON.stringify({ format: 1, at: now }), { ifAbsent: true });
  return (await readRecord(store, FIRST_WAIT_KEY, z.object({ format: z.literal(1), at: z.number() })))?.value.at ?? now;
}
