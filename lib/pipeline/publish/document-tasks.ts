// Divides the writing of a month's documents into tasks, which can run side by side and in any process. Each records
// what it has written, so that after a failure only the tasks without a record run again.

import { range } from "d3-array";
import * as z from "zod";
import { mapLimited, total } from "../../core/collections.js";
import { sha256 } from "../../core/hash.js";
import { draftKey, removeDrafts, TASK_RECORD } from "../../store/drafts.js";
import { type FileRef, UnreadableFile, unlessUnreadable } from "../../store/files.js";
import { documentKeys, documentsFolder, draftsFolder, tableOfKey } from "../../store/layout.js";
import { openMonth } from "../../store/months.js";
import { keysUnder, type ObjectStore, withWrites } from "../../store/object-store.js";
import { month } from "../../store/schemas/fields.js";
import type { Run } from "../../store/schemas/run.js";
import { newToken } from "../reconcile/reconcile.js";
import { batchesOf, draftLines, joinTables, tableGroupsOf } from "./ledger-tables.js";
import { pageGroupCount, putPageGroup } from "./month-pages.js";
import { publishedOf } from "./published.js";

export const documentTask = z.object({
  month,
  generation: z.int(),
  /** A group of pages, a batch of days whose lines are drafted, or a group of tables that is joined from the drafts. */
  kind: z.enum(["pages", "lines", "tables"]),
  part: z.int().nonnegative(),
});
export type DocumentTask = z.infer<typeof documentTask>;

/** Has `runDocumentTask` called for each of the tasks, in any order and anywhere. */
export type TaskRunner = (tasks: readonly DocumentTask[]) => Promise<void>;

/** Those of a month that is too small to be worth sharing out: one each of pages and lines, and three of tables. */
const FEWEST_TASKS = 5;

const TASK_COUNTS: Record<DocumentTask["kind"], (run: Run) => number> = {
  pages: pageGroupCount,
  lines: (run) => batchesOf(run).length,
  tables: (run) => tableGroupsOf(run).length,
};

function tasksOf(run: Run, kind: DocumentTask["kind"]): DocumentTask[] {
  return range(TASK_COUNTS[kind](run)).map((part) => ({ month: run.month, generation: run.generation, kind, part }));
}

const recordKey = (run: Run, { kind, part }: DocumentTask): string => draftKey(run, `${kind}-${part}.json.gz`);

const foldersOf = ({ statement }: Run): string[] => [draftsFolder(statement), documentsFolder(statement)];

async function storedKeys(store: ObjectStore, run: Run): Promise<Set<string>> {
  return new Set((await mapLimited(foldersOf(run), 1, (folder) => keysUnder(store, folder))).flat());
}

/** The files that some tasks have written, and the tasks that have yet to run or have lost a file. */
async function progressOf(store: ObjectStore, run: Run, kind: DocumentTask["kind"], stored: ReadonlySet<string>) {
  const tasks = tasksOf(run, kind);
  const written = await mapLimited(tasks, 8, async (task) => {
    const key = recordKey(run, task);
    const record = stored.has(key) ? await TASK_RECORD.find(store, key).catch(unlessUnreadable) : undefined;
    return record?.value.files.every((file) => stored.has(file.key)) ? record.value.files : undefined;
  });
  return { files: written.flatMap((files) => files ?? []), left: tasks.filter((_, index) => !written[index]) };
}

/**
 * Runs the tasks that are due next. Call it until it returns the files that were written, each with the hash that it was written with.
 *
 * @param runTasks Is used only if the month is large.
 */
export async function advanceDocuments(
  store: ObjectStore,
  run: Run,
  runTasks: TaskRunner | undefined,
): Promise<FileRef[] | undefined> {
  const stored = await storedKeys(store, run);
  const progress = (kind: DocumentTask["kind"]) => progressOf(store, run, kind, stored);
  const [pages, tables] = [await progress("pages"), await progress("tables")];
  if (pages.left.length + tables.left.length === 0) return [...pages.files, ...tables.files];
  const lines = tables.left.length > 0 ? (await progress("lines")).left : [];
  // The first group of pages stores the month's summary, which the others then only read.
  const first = pages.left.filter(({ part }) => part === 0);
  const due = [...(first.length > 0 ? first : pages.left), ...(lines.length > 0 ? lines : tables.left)];
  const isLarge = total(Object.values(TASK_COUNTS), (count) => count(run)) > FEWEST_TASKS;
  await (isLarge && runTasks ? runTasks(due) : mapLimited(due, 1, (task) => runDocumentTask(store, task)));
  return undefined;
}

/** It does nothing for a run that is no longer its month's current one. */
export async function runDocumentTask(store: ObjectStore, task: DocumentTask): Promise<void> {
  const ifCurrent = async (): Promise<Run | undefined> => {
    const run = await openMonth(store, task.month);
    return run.generation === task.generation ? run : undefined;
  };
  const run = await ifCurrent();
  if (!run) return;
  const failure = await write(store, run, task).catch((error: unknown) => {
    if (error instanceof UnreadableFile) return error;
    throw error;
  });
  if (!(await ifCurrent())) {
    // It may have written over documents of the newer run, which must therefore be written again.
    await removeDrafts(store, run.statement);
    await store.delete([documentKeys(run.statement).index]);
  } else if (failure?.place.startsWith(store.locate(draftKey(run, "")))) {
    // A draft is damaged, or another writer has finished and removed them all.
    await removeDrafts(store, run.statement);
  } else if (failure) {
    throw failure;
  }
}

async function write(store: ObjectStore, run: Run, task: DocumentTask): Promise<undefined> {
  const { kind, part } = task;
  const drafts = kind === "tables" ? await progressOf(store, run, "lines", await storedKeys(store, run)) : undefined;
  if (drafts?.left.length) return;
  const published = await publishedOf(store, run);
  const files = new Map<string, FileRef>();
  const put: ObjectStore["put"] = async (key, body, condition) => {
    if (!foldersOf(run).some((folder) => key.startsWith(folder))) return store.put(key, body, condition);
    const kept = published?.get(tableOfKey(key));
    for (const file of kept ?? [{ key, sha256: sha256(body) }]) files.set(file.key, file);
    return kept !== undefined || store.put(key, body, condition);
  };
  const recording = withWrites(store, { put });
  // Should the drafts be removed while this task runs, its record then lacks a file, and does not count.
  await recording.put(draftKey(run, `begun-${newToken()}`), JSON.stringify(task));
  if (kind === "pages") await putPageGroup(recording, run, part);
  if (kind === "lines") await draftLines(recording, run, part);
  if (drafts) await joinTables(recording, run, part, drafts.files);
  await store.put(recordKey(run, task), TASK_RECORD.encode({ files: [...files.values()] }));
}
