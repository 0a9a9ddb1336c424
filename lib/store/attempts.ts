import * as z from "zod";
import type { Day, Instant } from "../core/time.js";
import type { PricedTerm } from "../domain/bill/aws/blocks.js";
import type { MonthBill } from "../domain/statement/facts.js";
import type { Units } from "../domain/statement/units.js";
import type { ObjectStore } from "../pipeline/ports.js";
import { encode, type FileRef, getDocument, MissingFile } from "./files.js";
import { type DayFiles, runsPrefix, type ScanFile, type StoredPolicy } from "./runs.js";

/** Names one attempt at a month. It is all that passes between stages; the data is in the store. */
export const runRefSchema = z.object({
  month: z.string().regex(/^\d{4}-\d\d$/),
  generation: z.int().positive(),
  token: z.string().regex(/^[a-z0-9]{8,32}$/),
});
export type RunRef = z.infer<typeof runRefSchema>;

/** Another run was committed first, or AWS rewrote the report meanwhile. Begin again. */
export class Superseded extends Error {
  override readonly name = "Superseded";
}

/** What an attempt commits to: a pointer, as it was before any input was read. */
export interface Base {
  readonly pointer: string;
  readonly etag: string | null;
}

/** What `begin` found. */
export interface Attempt {
  readonly asOf: Instant;
  readonly base: Base;
  readonly policy: StoredPolicy;
  readonly billVersion: string | null;
  readonly bill: Omit<MonthBill, "invoices" | "terms"> | null;
  readonly terms: readonly PricedTerm[];
  readonly units: readonly Units[];
  readonly clusters: readonly string[];
  /** The hash of each day's export files. */
  readonly exports: readonly { readonly day: Day; readonly hash: string; readonly hasNodes: boolean }[];
  /** What the base run holds that may serve again. */
  readonly knownScans: readonly ScanFile[];
  readonly knownDays: readonly DayFiles[];
}

/** What `plan` decided. */
export interface Plan {
  readonly bill: MonthBill | null;
  readonly scans: readonly ScanFile[];
  readonly kept: readonly DayFiles[];
  readonly toAllocate: readonly { readonly day: Day; readonly slice: FileRef; readonly related: FileRef }[];
}

/** The notes that stages leave for each other, by name. */
interface StageOutputs {
  attempt: Attempt;
  plan: Plan;
  settled: { readonly key: string };
  [scan: `scan-${string}`]: ScanFile;
  [day: `day-${string}`]: DayFiles;
}

export function attemptFolder({ month, generation, token }: RunRef): string {
  return `${runsPrefix(month)}${String(generation).padStart(6, "0")}-${token}/`;
}

export function generationOfKey(key: string): number {
  return Number(/^runs\/[^/]+\/(\d+)-/.exec(key)?.[1] ?? Number.POSITIVE_INFINITY);
}

export async function writeStageOutput<N extends keyof StageOutputs>(
  store: ObjectStore,
  run: RunRef,
  name: N,
  note: StageOutputs[N],
): Promise<void> {
  await store.put(`${attemptFolder(run)}work/${name}.json.gz`, encode(note));
}

export function readStageOutput<N extends keyof StageOutputs>(
  store: ObjectStore,
  run: RunRef,
  name: N,
): Promise<StageOutputs[N]> {
  return getDocument(store, `${attemptFolder(run)}work/${name}.json.gz`);
}

/** The run that commits first removes its rivals' files, and that is how a rival learns that it has lost. */
export async function unlessSuperseded<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof MissingFile ? new Superseded(error.message, { cause: error }) : error;
  }
}
