import {
  completeIndex,
  type DocumentIndex,
  keysOf,
  putIndex,
  storedDocuments,
  storedIndex,
} from "../../store/documents.js";
import { draftKey, removeDrafts } from "../../store/drafts.js";
import { type FileRef, MissingFile, unlessUnreadable } from "../../store/files.js";
import { documentKeys, documentsFolder, receiptKey, tableOfKey } from "../../store/layout.js";
import { keysUnder, type ObjectStore } from "../../store/object-store.js";
import { currentRun } from "../../store/runs.js";
import type { Run } from "../../store/schemas/run.js";
import { writeSummary } from "../costs/summarize.js";
import { advanceDocuments, type TaskRunner } from "./document-tasks.js";
import { evidenceOf } from "./evidence.js";
import { putPages } from "./month-pages.js";
import { hashesOf, publishedOf, receiptFor } from "./published.js";

/**
 * Writes the documents that are quick to make: the HTML pages, the statement as JSON, the small tables and the journal.
 * If the run has been superseded, it writes those of the month's current run instead.
 */
export function writePages(store: ObjectStore, run: Run, runTasks?: TaskRunner): Promise<DocumentIndex> {
  return whileCurrent(store, run, async (current) => {
    if (current.statement.closed) return advance(store, current, runTasks);
    return (await storedDocuments(store, current)) ?? putPages(store, current);
  });
}

/**
 * Writes all that `writePages` does, and the PDFs, the ledger lines as CSV and the FOCUS export. Of a closed month,
 * both write only what is missing.
 */
export function writeDocuments(store: ObjectStore, run: Run, runTasks?: TaskRunner): Promise<DocumentIndex> {
  return whileCurrent(store, run, (current) => advance(store, current, runTasks));
}

/** Takes the documents one step further. Once they are all there, it returns their index. */
async function advance(store: ObjectStore, run: Run, runTasks?: TaskRunner): Promise<DocumentIndex | undefined> {
  if (run.statement.closed) {
    const stored = await storedDocuments(store, run);
    if (stored && (await keysUnder(store, draftKey(run, ""))).length === 0) return stored;
  } else if (!(await storedIndex(store, run))) {
    // Until a run has an index, whoever writes its pages takes any PDFs and lines for an older run's, and removes them.
    await putPages(store, run);
  }
  const written = await advanceDocuments(store, run, runTasks);
  if (!written) return undefined;
  const index = completeIndex(
    run,
    written.map(({ key }) => key),
  );
  const whole = await putIndex(store, run.statement.closed ? await seal(store, run, index, written) : index);
  await removeDrafts(store, run.statement);
  return whole;
}

/** Adds a closed month's evidence file. If documents were lost after the close, it brings the receipt up to date. */
async function seal(
  store: ObjectStore,
  run: Run,
  documents: DocumentIndex,
  written: FileRef[],
): Promise<DocumentIndex> {
  // Another build may have cut a table into more parts.
  const [keys, tables] = [new Set(keysOf(documents)), new Set(keysOf(documents).map(tableOfKey))];
  const stored = await keysUnder(store, documentsFolder(run.statement));
  await store.delete(stored.filter((key) => tables.has(tableOfKey(key)) && !keys.has(key)));

  const index = { ...documents, evidence: documentKeys(run.statement).evidence };
  const published = await publishedOf(store, run);
  const evidence = published?.get(index.evidence);
  if (!evidence)
    await store.put(index.evidence, await evidenceOf(store, run, await hashesOf(store, [...keys], written)));
  if (published)
    await store.put(receiptKey(run.month), await receiptFor(store, index, [...written, ...(evidence ?? [])]));
  return index;
}

/**
 * Whoever writes last looks again afterwards, so a slow writer cannot leave an older run's documents in place.
 *
 * @param write Is called until it returns the index.
 */
async function whileCurrent(
  store: ObjectStore,
  asked: Run,
  write: (run: Run) => Promise<DocumentIndex | undefined>,
): Promise<DocumentIndex> {
  const latest = async (): Promise<Run> => (await currentRun(store, asked.month))?.run ?? asked;
  let missed: string | undefined;
  for (let run = await latest(); ; ) {
    const written = await write(run).catch((error: unknown) => {
      if (error instanceof MissingFile) return error;
      throw error;
    });
    const now = await latest();
    if (now.generation !== run.generation || !written) {
      run = now;
      continue;
    }
    if (written instanceof MissingFile) {
      // Advice also reads the month before, which may have moved on instead. Only a file missed twice is lost.
      if (written.message === missed) throw written;
      missed = written.message;
      continue;
    }
    // A month that an earlier version closed has its documents already, and no summary.
    await writeSummary(store, run).catch(unlessUnreadable);
    if (run.statement.closed) await removeLeftovers(store, run);
    return written;
  }
}

/** A closed month needs neither provisional documents nor drafts, which a slow or dying writer can leave behind. */
async function removeLeftovers(store: ObjectStore, { month, statement }: Run): Promise<void> {
  const open = { month, status: "provisional" } as const;
  const provisional = await keysUnder(store, documentsFolder(open));
  if (provisional.length > 0) await store.delete(provisional);
  for (const of of [open, statement]) await removeDrafts(store, of);
}
