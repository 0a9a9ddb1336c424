// Storing a run, and finding the one that a month's pointer names.

import { at, present, total } from "../core/collections.js";
import { sha256 } from "../core/hash.js";
import type { Month } from "../core/time.js";
import { VERSION } from "../core/version.js";
import type { LedgerLine } from "../domain/ledger/line.js";
import { ChangedFile, type FileRef, MissingFile, UnreadableFile, unlessUnreadable } from "./files.js";
import {
  attemptFolder,
  manifestKey,
  type RunRef,
  receiptKey,
  restatementKey,
  runKeyBeside,
  runsPrefix,
  transfersSuffix,
} from "./layout.js";
import { keysUnder, type ObjectStore, replace } from "./object-store.js";
import { LedgerWriter } from "./parquet.js";
import { type DayFiles, RUN, type Run, runHash } from "./schemas/run.js";

/** The run that a pointer names now. */
export interface CurrentRun {
  readonly run: Run;
  /** Where the run's own document is. */
  readonly key: string;
  /** Null if the pointer is lost. */
  readonly etag: string | null;
  /** The pointer's lines as they stand. */
  readonly links: readonly string[];
  /** Set for a closed month whose manifest is lost, or names another run. */
  readonly isAstray?: true;
}

/** A run that is worked out and not yet stored. */
export interface Settled extends Omit<Run, "transfers" | "version" | "generation"> {
  readonly transfers: readonly LedgerLine[];
}

/** Stores a run in a folder named by its content, so that a late repeat of the stage cannot change it. */
export async function putRun(store: ObjectStore, ref: RunRef, settled: Settled): Promise<Run> {
  const writer = new LedgerWriter();
  writer.add(settled.transfers);
  const transfers = writer.finish();
  const unnamed = { ...settled, generation: ref.generation, version: VERSION, transfers: { key: "", sha256: "" } };
  const key = attemptFolder(ref) + transfersSuffix(runHash(RUN.toJson(unnamed)));
  const run = { ...unnamed, transfers: { key, sha256: sha256(transfers) } };
  await store.put(key, transfers);
  await store.put(runKeyBeside(key), RUN.encode(run));
  return run;
}

/** The keys of the Parquet files that hold its lines, which its pointer lists. */
export function ledgerKeys(run: Run): string[] {
  return [...run.days.filter((day) => day.lines > 0).map((day) => day.ledger.key), run.transfers.key];
}

export function manifestOf(run: Run, store: ObjectStore): string {
  return ledgerKeys(run)
    .map((key) => `${store.linkPrefix}${key}\n`)
    .join("");
}

/** Drops whatever stands before the key in a pointer's line, so that a copied or moved store still opens. */
export function keyOfLink(link: string, month: Month): string {
  return link.slice(Math.max(0, link.lastIndexOf(runsPrefix(month))));
}

/** Days in order, and at least one batch of them. A batch ends once it has so many lines. */
export function inBatches(days: readonly DayFiles[], linesABatch: number): DayFiles[][] {
  const batches: DayFiles[][] = [[]];
  for (const day of days) {
    const last = at(batches, batches.length - 1);
    if (total(last, ({ lines }) => lines) < linesABatch) last.push(day);
    else batches.push([day]);
  }
  return batches;
}

export function filesOfDay(day: DayFiles): FileRef[] {
  return present([day.slice, day.related, day.ledger, day.summary, day.activity, day.costs, day.outcomes]);
}

export function filesOf(run: Run): FileRef[] {
  return [...run.scans.map((each) => each.scan), ...run.days.flatMap(filesOfDay), run.transfers];
}

/**
 * The month's ledger and statement as readers see them. Undefined if it has not been reconciled. A month with a
 * close's receipt is closed, whatever its manifest says.
 */
export async function currentRun(store: ObjectStore, month: Month): Promise<CurrentRun | undefined> {
  const named = await runAt(store, manifestKey(month), month);
  if (named?.run.statement.status === "closed" || !(await store.get(receiptKey(month)))) return named;
  const keys = (await keysUnder(store, runsPrefix(month))).filter((key) => key === runKeyBeside(key));
  for (const key of keys.toReversed()) {
    const run = await RUN.read(store, key).catch(unlessUnreadable);
    if (run?.statement.status === "closed") return { run, key, etag: named?.etag ?? null, links: [], isAstray: true };
  }
  const problem = `does not name a closed run, though ${store.locate(receiptKey(month))} shows that ${month} was closed`;
  const mend = `Restore it and ${runsPrefix(month)} from a backup or from the bucket's earlier versions.`;
  throw new UnreadableFile(store.locate(manifestKey(month)), problem, mend);
}

/** Makes a closed month's manifest name its run again, as Athena needs it to. */
export async function restoreManifest(store: ObjectStore, { run, etag, isAstray }: CurrentRun): Promise<void> {
  if (isAstray) await replace(store, manifestKey(run.month), manifestOf(run, store), etag);
}

/** The latest reconcile of a closed month. */
export function restatedRun(store: ObjectStore, month: Month): Promise<CurrentRun | undefined> {
  return runAt(store, restatementKey(month), month);
}

async function runAt(store: ObjectStore, pointer: string, month: Month): Promise<CurrentRun | undefined> {
  for (let seen: string | undefined; ; ) {
    const manifest = await store.get(pointer);
    if (!manifest) return undefined;
    const links = new TextDecoder().decode(manifest.body).split(/\r?\n/).filter(Boolean);
    const transfers = keyOfLink(links.at(-1) ?? "", month);
    if (!transfers.startsWith(runsPrefix(month)) || !transfers.endsWith(transfersSuffix(""))) {
      const mend = "Restore it, or delete it and reconcile the month again. A closed month stays closed.";
      throw new UnreadableFile(store.locate(pointer), "is damaged: it does not end in a run's transfers.parquet", mend);
    }
    try {
      const key = runKeyBeside(transfers);
      const run = await RUN.read(store, key);
      // Another run's document is intact in itself, but does not belong in this folder.
      if (run.transfers.key !== transfers) throw new ChangedFile(store.locate(key));
      return { run, key, etag: manifest.etag, links };
    } catch (error) {
      // Later commits may have cleaned the run up between the two reads.
      if (!(error instanceof MissingFile) || seen === manifest.etag) throw error;
      seen = manifest.etag;
    }
  }
}
