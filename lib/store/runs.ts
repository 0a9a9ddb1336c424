// Storing a run, and finding the one that a month's pointer names.

import { sha256 } from "../core/hash.js";
import type { Month } from "../core/time.js";
import { VERSION } from "../core/version.js";
import type { LedgerLine } from "../domain/ledger/line.js";
import { ChangedFile, type FileRef, MissingFile, UnreadableFile } from "./files.js";
import {
  attemptFolder,
  manifestKey,
  type RunRef,
  restatementKey,
  runKeyBeside,
  runsPrefix,
  transfersSuffix,
} from "./layout.js";
import type { ObjectStore } from "./object-store.js";
import { LedgerWriter } from "./parquet.js";
import { type DayFiles, RUN, type Run, runHash } from "./schemas/run.js";

/** The run that a pointer names now. */
export interface CurrentRun {
  readonly run: Run;
  /** Where the run's own document is. */
  readonly key: string;
  readonly etag: string;
  /** The pointer's lines as they stand. */
  readonly links: readonly string[];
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

export function filesOfDay(day: DayFiles): FileRef[] {
  return [day.slice, day.related, day.ledger, day.summary, day.activity];
}

export function filesOf(run: Run): FileRef[] {
  return [...run.scans.map((each) => each.scan), ...run.days.flatMap(filesOfDay), run.transfers];
}

/** The month's ledger and statement as readers see them. Undefined if it has not been reconciled. */
export function currentRun(store: ObjectStore, month: Month): Promise<CurrentRun | undefined> {
  return runAt(store, manifestKey(month), month);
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
      throw new UnreadableFile(store.locate(pointer), "is damaged: it does not end in a run's transfers.parquet");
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
