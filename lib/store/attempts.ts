// What the stages of one attempt at a month leave for each other.

import * as z from "zod";
import { sha256 } from "../core/hash.js";
import type { Day } from "../core/time.js";
import { type FileRef, Format, MissingFile, UnreadableFile } from "./files.js";
import { type DayFileName, dayFileKey, type RunRef, stageOutputKey } from "./layout.js";
import { type ObjectStore, Superseded } from "./object-store.js";
import { monthBill } from "./schemas/bills.js";
import { dayScan } from "./schemas/day.js";
import { day, fileRef, listOf, month, number, text, textOrNull } from "./schemas/fields.js";
import { storedPolicy } from "./schemas/policy.js";
import { billMonths, dayFiles, outcomeCosts, scanFile, silences, units } from "./schemas/run.js";

export const runRefSchema = z.object({ month, generation: z.int().positive(), token: text.regex(/^[a-z0-9]{8,32}$/) });

const bills = z.array(monthBill).readonly();
const [scans, days] = [z.array(scanFile).readonly(), z.array(dayFiles).readonly()];

/** What `begin` found. */
const attempt = z.object({
  ...{ asOf: number, policy: storedPolicy, billVersion: textOrNull, bills, units, clusters: z.array(text) },
  /** What it will commit to: a pointer, as it was before any input was read. */
  base: z.object({ pointer: text, etag: textOrNull }),
  /** The hash of each day's export files. */
  exports: listOf({ day, hash: text, hasNodes: z.boolean() }),
  /** With rate cards: each cluster's last listing before the month, and whether any has exported since the month. */
  listedBefore: z.array(dayScan).readonly(),
  hasLaterExports: z.boolean(),
  billMonths,
  /** What the base run holds that may serve again. */
  knownScans: scans,
  knownDays: days,
  /** Only if all the base run's days are intact. */
  knownPlan: z.object({ planKey: text.optional(), bills, outcomes: outcomeCosts }).optional(),
});
export type Attempt = z.infer<typeof attempt>;

/** What `plan` decided. The bills' invoices now include their storage, transfer and overhead. */
const plan = z.object({
  bills,
  scans,
  silences,
  planKey: text.optional(),
  /** The base run's, if all its days are kept. */
  outcomes: outcomeCosts,
  kept: days,
  toAllocate: listOf({ day, slice: fileRef, related: fileRef }),
});

/** The files of one attempt: each stage's output, and what it works out for each day. */
export function attemptFiles(store: ObjectStore, ref: RunRef) {
  const output = <T>(name: string, schema: z.ZodType<T, object>) => {
    const [key, format] = [stageOutputKey(ref, name), new Format(schema, { format: 2, layout: "gzip" })];
    return {
      write: (value: T) => store.put(key, format.encode(value)),
      /** One that cannot be read, as after an upgrade in the middle of a run, is made again by a new attempt. */
      read: () => unlessSuperseded(() => format.read(store, key), UnreadableFile),
    };
  };
  return {
    begun: output("attempt", attempt),
    scanned: (of: Day) => output(`scan-${of}`, scanFile),
    planned: output("plan", plan),
    allocated: (of: Day) => output(`day-${of}`, dayFiles),
    settled: output("settled", z.object({ key: text })),
    async putDayFile(of: Day, name: DayFileName, bytes: Uint8Array): Promise<FileRef> {
      const hash = sha256(bytes);
      const key = dayFileKey(ref, of, name, hash);
      await store.put(key, bytes);
      return { key, sha256: hash };
    },
  };
}
export type AttemptFiles = ReturnType<typeof attemptFiles>;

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
