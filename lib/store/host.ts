// What a deployment's functions remember between runs.

import * as z from "zod";
import type { Instant } from "../core/time.js";
import { Format } from "./files.js";
import { FIRST_WAIT_KEY, LAST_RUN_KEY } from "./layout.js";
import type { ObjectStore } from "./object-store.js";
import { each, number, text } from "./schemas/fields.js";

const seenTerm = z.object({
  ...each(text, "id", "instanceType"),
  ...each(number, "instances", "start", "end"),
  account: text.optional(),
  /** Of a training plan's block. The plan's name does not tell it from a namesake in another account or region. */
  arn: text.optional(),
});
export type SeenTerm = z.infer<typeof seenTerm>;

/** Every term that EC2 or SageMaker has ever shown, and what kept the last reading from seeing more. */
const seenBlocks = z.object({
  terms: z.array(seenTerm),
  problems: z.array(text),
  /** SageMaker's. Absent if it was not asked. */
  planProblems: z.array(text).optional(),
});
export type SeenBlocks = z.infer<typeof seenBlocks>;
export const BLOCKS = new Format(seenBlocks, { format: 1 });

/** Cost Explorer's latest answer for a month. `pages` is null when it had no data. */
export const COST_EXPLORER_ANSWER = new Format(
  z.object({ at: number, accounts: text, pages: z.array(z.unknown()).nullable() }),
  { format: 1, mend: "Delete it, and Cost Explorer is asked again." },
);

/** How the latest execution went, for `doctor` and the alarm's mail. Each entry starts with its month, if it has one. */
const lastRun = z.object({
  format: z.literal(1),
  at: number,
  execution: text,
  ...each(z.array(text), "reconciled", "waiting", "failures"),
});
export type LastRun = z.infer<typeof lastRun>;
export const LAST_RUN = new Format(lastRun, { format: 1, mend: "Delete it: the next run writes it again." });

export async function readLastRun(store: ObjectStore): Promise<LastRun | undefined> {
  return (await LAST_RUN.find(store, LAST_RUN_KEY))?.value;
}

const FIRST_WAIT = new Format(z.object({ at: number }), { format: 1, mend: "Delete it: the wait then starts afresh." });

/** When a run first found the bill missing, which is now if none has before. */
export async function firstWait(store: ObjectStore, now: Instant): Promise<Instant> {
  await store.put(FIRST_WAIT_KEY, FIRST_WAIT.encode({ at: now }), { ifAbsent: true });
  return (await FIRST_WAIT.read(store, FIRST_WAIT_KEY)).at;
}
