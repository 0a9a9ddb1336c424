import * as z from "zod";
import { groupBy, present } from "../core/collections.js";
import { Format, unlessUnreadable } from "./files.js";
import { documentKeys, documentsFolder, packedCopyKey, pdfKey, tableOfKey } from "./layout.js";
import { keysUnder, type ObjectStore } from "./object-store.js";
import { each, fileRef, listOf, month, number, text, textOrNull } from "./schemas/fields.js";
import type { Run } from "./schemas/run.js";

const keys = z.array(text).readonly();

/** The store keys of one reader's documents. */
export const documentSet = z.object({
  page: text,
  /** Null until the index is `complete`. */
  pdf: textOrNull,
  /**
   * The tables that go with the page. Finance: the charges by team, and the journal in chargeback mode. Platform: idle
   * by pool and day. A team: its ledger lines, as one `.csv` or, when they are many, as `.csv.gz` parts.
   */
  csv: keys,
  /** A compressed copy of a team's one `.csv`, where that may be too large for a mail. */
  packedCsv: text.optional(),
});
export type DocumentSet = z.infer<typeof documentSet>;

/** Where a month's documents are. It is stored beside them. */
const documentIndex = z.object({
  format: z.literal(1),
  month,
  status: z.enum(["provisional", "closed"]),
  /** Of the run that the documents show. */
  generation: number,
  /** Whether the PDFs and the ledger lines are there too. */
  complete: z.boolean(),
  statement: text,
  ...each(documentSet, "finance", "platform", "rules"),
  teams: listOf({ team: text, ...documentSet.shape }),
  /** Null in showback mode. Where it comes in several files, this is the first, and finance has all. */
  journal: textOrNull,
  /** Every line of the month, in as many parts as it takes. */
  ...each(keys, "ledger", "focus"),
  /** For an auditor, once the month is closed. */
  evidence: text.optional(),
});
export type DocumentIndex = z.infer<typeof documentIndex>;

const INDEX = new Format(documentIndex, { format: 1, layout: "indented" });

/** Written last, so it shows that a close has stored its documents and queued its mail. */
export const RECEIPT = new Format(z.object({ month, documents: z.array(fileRef) }), {
  format: 1,
  layout: "indented",
  mend: "Restore it, or delete it and close the month again.",
});

/** Of the evidence file, only the hashes that the other documents were written with. */
export const EVIDENCE_HASHES = new Format(z.object({ documents: z.array(fileRef) }), { format: 1 });

/** The index of a run's pages and small tables. */
export function pagesIndex({ statement, generation }: Run, journalFiles: number): DocumentIndex {
  const { month, status, teams } = statement;
  const key = documentKeys(statement);
  const journals = Array.from({ length: journalFiles }, (_, part) => key.journal(part));
  const set = (page: string, ...csv: string[]): DocumentSet => ({ page, pdf: null, csv });
  return {
    ...{ format: 1, month, status, generation, complete: false, statement: key.statement },
    finance: set(key.page("finance"), key.charges, ...journals),
    platform: set(key.page("platform"), key.idle),
    rules: set(key.page("rules")),
    teams: teams.map(({ name }) => ({ team: name, ...set(key.teamPage(name)) })),
    ...{ journal: journals[0] ?? null, ledger: [], focus: [] },
  };
}

/** The index of all a run's documents, but for the evidence. @param written Their keys, with each table's parts in order. */
export function completeIndex(run: Run, written: readonly string[]): DocumentIndex {
  const keys = documentKeys(run.statement);
  const tables = groupBy(written, tableOfKey);
  let journalFiles = 0;
  while (written.includes(keys.journal(journalFiles))) journalFiles++;
  const pages = pagesIndex(run, journalFiles);
  const withPdf = <T extends DocumentSet>(set: T): T => ({ ...set, pdf: pdfKey(set.page) });
  const linesOf = (team: string): Pick<DocumentSet, "csv" | "packedCsv"> => {
    const [files, packedCsv] = [tables.get(keys.teamLines(team)) ?? [], packedCopyKey(keys.teamLines(team))];
    const csv = files.filter((key) => key !== packedCsv);
    return csv.length < files.length ? { csv, packedCsv } : { csv };
  };
  return {
    ...pages,
    complete: true,
    finance: withPdf(pages.finance),
    platform: withPdf(pages.platform),
    rules: withPdf(pages.rules),
    teams: pages.teams.map((set) => ({ ...withPdf(set), ...linesOf(set.team) })),
    ledger: tables.get(keys.ledger) ?? [],
    focus: tables.get(keys.focus) ?? [],
  };
}

export async function putIndex(store: ObjectStore, index: DocumentIndex): Promise<DocumentIndex> {
  await store.put(documentKeys(index).index, INDEX.encode(index));
  return index;
}

/** An index that is damaged or of another run counts as none: the documents can always be made again. */
export async function storedIndex(
  store: ObjectStore,
  { statement, generation }: Run,
): Promise<DocumentIndex | undefined> {
  const index = (await INDEX.find(store, documentKeys(statement).index).catch(unlessUnreadable))?.value;
  return index?.generation === generation ? index : undefined;
}

/** The index, if all of this run's documents are in the store. */
export async function storedDocuments(store: ObjectStore, run: Run): Promise<DocumentIndex | undefined> {
  const index = await storedIndex(store, run);
  if (!index?.complete) return undefined;
  const stored = new Set(await keysUnder(store, documentsFolder(index)));
  return keysOf(index).every((key) => stored.has(key)) ? index : undefined;
}

export function keysOf(index: DocumentIndex): string[] {
  const sets = [index.finance, index.platform, index.rules, ...index.teams];
  const documents = sets.flatMap(({ page, pdf, csv, packedCsv }) => present([page, pdf, ...csv, packedCsv]));
  return [index.statement, ...documents, ...index.ledger, ...index.focus, ...present([index.evidence])];
}
