import type { Catalog } from "../core/catalog.js";
import { Refusal } from "../core/errors.js";
import { type Day, isMonth, type Month } from "../core/time.js";
import { parsePolicy } from "../domain/policy/parse.js";
import type { Policy } from "../domain/policy/schema.js";
import type { MonthBill } from "../domain/statement/facts.js";
import type { Carry } from "../domain/statement/rules/restatement.js";
import type { Statement } from "../domain/statement/statement.js";
import type { CostGroup } from "../domain/statement/tie-out.js";
import type { Units } from "../domain/statement/units.js";
import type { ObjectStore } from "../pipeline/ports.js";
import { type FileRef, getDocument, MissingFile } from "./files.js";

/** A day's listing of nodes, and the hash of what it was made from. */
export interface ScanFile {
  readonly day: Day;
  readonly key: string;
  readonly scan: FileRef;
}

/** A day's inputs and outputs. */
export interface DayFiles {
  readonly day: Day;
  /** A hash of all that the outputs depend on. */
  readonly key: string;
  /** A hash of the names and versions of the day's export files. */
  readonly exports: string;
  /** A `DaySlice`, and the `PackedRows` of storage, transfer and overhead. */
  readonly slice: FileRef;
  readonly related: FileRef;
  readonly ledger: FileRef;
  readonly lines: number;
  /** A `DaySummary` and a `DayActivity`. */
  readonly summary: FileRef;
  readonly activity: FileRef;
}

export interface StoredPolicy {
  readonly source: string;
  readonly catalog: Catalog;
}

/** One reconcile of one month, whole. Neither it nor any file that it names ever changes. */
export interface Run {
  readonly month: Month;
  /** Counts the month's commits. */
  readonly generation: number;
  /** The gpuledger that wrote it. */
  readonly version: string;
  readonly statement: Statement;
  readonly policy: StoredPolicy;
  readonly billVersion: string | null;
  readonly bill: MonthBill | null;
  readonly units: readonly Units[];
  readonly costExplorer: readonly CostGroup[] | null;
  readonly carries: readonly Carry[];
  readonly scans: readonly ScanFile[];
  readonly days: readonly DayFiles[];
  /** The ledger lines of the month-level rules. */
  readonly transfers: FileRef;
}

/** The run that a pointer names now. */
export interface CurrentRun {
  readonly run: Run;
  /** Where the run's own document is. */
  readonly key: string;
  readonly etag: string;
  /** The keys of the Parquet files that the pointer lists. */
  readonly listed: readonly string[];
}

/** The month's one mutable object, which is also Athena's symlink list and so must be alone in its folder. */
export function manifestKey(month: Month): string {
  return `ledger/month=${month}/manifest`;
}

/** Once a month is closed, later reconciles of it move this pointer instead. */
export function restatementKey(month: Month): string {
  return `restatements/month=${month}/manifest`;
}

export function runsPrefix(month: Month): string {
  return `runs/${month}/`;
}

/** A run's document lies beside its transfers file, so a list of Parquet files is enough to find it. */
export function runKeyBeside(transfersKey: string): string {
  return transfersKey.replace(/[^/]+$/, "run.json.gz");
}

export function manifestOf(run: Run, store: ObjectStore): string {
  const files = [...run.days.filter((day) => day.lines > 0).map((day) => day.ledger), run.transfers];
  return files.map((file) => `${store.linkPrefix}${file.key}\n`).join("");
}

export function filesOfDay(day: DayFiles): FileRef[] {
  return [day.slice, day.related, day.ledger, day.summary, day.activity];
}

export function filesOf(run: Run): FileRef[] {
  return [...run.scans.map((each) => each.scan), ...run.days.flatMap(filesOfDay), run.transfers];
}

export function policyOf({ policy }: { readonly policy: StoredPolicy }): Policy {
  return parsePolicy(policy.source, "the stored policy", policy.catalog);
}

/** The month's ledger and statement as readers see them. Undefined if it has not been reconciled. */
export function currentRun(store: ObjectStore, month: Month): Promise<CurrentRun | undefined> {
  return runAt(store, manifestKey(month), month);
}

/** The latest reconcile of a closed month. */
export function restatedRun(store: ObjectStore, month: Month): Promise<CurrentRun | undefined> {
  return runAt(store, restatementKey(month), month);
}

/** Oldest first. */
export async function reconciledMonths(store: ObjectStore): Promise<Month[]> {
  const manifests = await store.list("ledger/");
  return manifests.flatMap(({ key }) => /^ledger\/month=(.+)\/manifest$/.exec(key)?.[1] ?? []).filter(isMonth);
}

async function runAt(store: ObjectStore, pointer: string, month: Month): Promise<CurrentRun | undefined> {
  for (let seen: string | undefined; ; ) {
    const manifest = await store.get(pointer);
    if (!manifest) return undefined;
    // Whatever stands before the key is dropped, so that a copied or moved store still opens.
    const listed = new TextDecoder()
      .decode(manifest.body)
      .split(/\r?\n/)
      .filter(Boolean)
      .map((line) => line.slice(Math.max(0, line.lastIndexOf(runsPrefix(month)))));
    const transfers = listed.at(-1);
    if (!transfers?.startsWith(runsPrefix(month)) || !transfers.endsWith("/transfers.parquet")) {
      throw new Refusal(
        `${store.locate(pointer)} is damaged: it does not end in a run's transfers.parquet. Restore it from a backup.`,
      );
    }
    try {
      const key = runKeyBeside(transfers);
      return { run: await getDocument<Run>(store, key), key, etag: manifest.etag, listed };
    } catch (error) {
      // Later commits may have cleaned the run up between the two reads.
      if (!(error instanceof MissingFile) || seen === manifest.etag) throw error;
      seen = manifest.etag;
    }
  }
}
