// What the stages of one attempt at a month leave for each other.

import * as z from "zod";
import type { Day } from "../core/time.js";
import { Format, MissingFile, UnreadableFile } from "./files.js";
import { type RunRef, stageOutputKey } from "./layout.js";
import { type ObjectStore, Superseded } from "./object-store.js";
import { monthBill } from "./schemas/bills.js";
import { day, fileRef, listOf, month, number, text, textOrNull } from "./schemas/fields.js";
import { storedPolicy } from "./schemas/policy.js";
import { dayFiles, scanFile, units } from "./schemas/run.js";

export const runRefSchema = z.object({ month, generation: z.int().positive(), token: text.regex(/^[a-z0-9]{8,32}$/) });

const FORMAT = { format: 2, layout: "gzip" } as const;
const bills = z.array(monthBill).readonly();
const [scans, days] = [z.array(scanFile).readonly(), z.array(dayFiles).readonly()];

/** What `begin` found. */
const attempt = z.object({
  ...{ asOf: number, policy: storedPolicy, billVersion: textOrNull, bills, units, clusters: z.array(text) },
  /** What it will commit to: a pointer, as it was before any input was read. */
  base: z.object({ pointer: text, etag: textOrNull }),
  /** The hash of each day's export files. */
  exports: listOf({ day, hash: text, hasNodes: z.boolean() }),
  /** What the base run holds that may serve again. */
  knownScans: scans,
  knownDays: days,
});
export type Attempt = z.infer<typeof attempt>;

/** What `plan` decided. The bills' invoices now include their storage, transfer and overhead. */
const plan = z.object({ bills, scans, kept: days, toAllocate: listOf({ day, slice: fileRef, related: fileRef }) });

export interface StageOutput<T> {
  readonly name: string;
  readonly format: Format<T>;
}

export const BEGUN = { name: "attempt", format: new Format(attempt, FORMAT) };
export const PLANNED = { name: "plan", format: new Format(plan, FORMAT) };
export const SETTLED = { name: "settled", format: new Format(z.object({ key: text }), FORMAT) };
export const scanned = (of: Day) => ({ name: `scan-${of}`, format: new Format(scanFile, FORMAT) });
export const allocated = (of: Day) => ({ name: `day-${of}`, format: new Format(dayFiles, FORMAT) });

export async function writeStageOutput<T>(
  store: ObjectStore,
  ref: RunRef,
  { name, format }: StageOutput<T>,
  value: T,
): Promise<void> {
  await store.put(stageOutputKey(ref, name), format.encode(value));
}

/** One that cannot be read, as after an upgrade in the middle of a run, is made again by a new attempt. */
export function readStageOutput<T>(store: ObjectStore, ref: RunRef, { name, format }: StageOutput<T>): Promise<T> {
  return unlessSuperseded(() => format.read(store, stageOutputKey(ref, name)), UnreadableFile);
}

/** The run that commits first removes its rivals' files, and that is how a rival learns that it has lost. */
export async function unlessSuperseded<T>(
  work: () => Promise<T>,
  sign: typeof UnreadableFile = MissingFile,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof sign ? new Superseded(error.message, { cause: error }) : error;
  }
}
