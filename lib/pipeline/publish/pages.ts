import { mapLimited } from "../../core/collections.js";
import { jsonWithAmounts } from "../../core/money.js";
import { financePage } from "../../render/documents/finance.js";
import type { MonthView } from "../../render/documents/month-view.js";
import { platformPage } from "../../render/documents/platform.js";
import { rulesPage } from "../../render/documents/rules.js";
import { teamPage } from "../../render/documents/team.js";
import { renderHtml } from "../../render/page/html.js";
import type { Page } from "../../render/page/page.js";
import { journalFiles } from "../../render/tables/journal.js";
import { chargesCsv, idleCsv } from "../../render/tables/summaries.js";
import {
  type DocumentIndex,
  type DocumentSet,
  keysOf,
  pagesIndex,
  putIndex,
  storedDocuments,
  storedIndex,
} from "../../store/documents.js";
import { MissingFile, unlessUnreadable } from "../../store/files.js";
import { documentKeys, documentsFolder, OPTIONAL_DOCUMENT, pdfKey } from "../../store/layout.js";
import { keysUnder, type ObjectStore } from "../../store/object-store.js";
import { currentRun } from "../../store/runs.js";
import type { Run } from "../../store/schemas/run.js";
import { statementJson } from "../../store/schemas/statement.js";
import { writeSummary } from "../costs/summarize.js";
import { withEvidence } from "./evidence.js";
import { writeLedgerTables } from "./ledger-tables.js";
import { readMonthView } from "./month-view.js";
import { completeDocuments } from "./published.js";

/**
 * Writes the documents that are quick to make: the HTML pages, the statement as JSON, the small tables and the journal.
 * If the run has been superseded, it writes those of the month's current run instead.
 */
export function writePages(store: ObjectStore, run: Run): Promise<DocumentIndex> {
  return whileCurrent(store, run, async (current) => {
    return (await storedDocuments(store, current)) ?? putPages(store, current, await readMonthView(store, current));
  });
}

/**
 * Writes all that `writePages` does, and the PDFs, the ledger lines as CSV and the FOCUS export. Of a closed month,
 * both write only what is missing.
 */
export function writeDocuments(store: ObjectStore, run: Run): Promise<DocumentIndex> {
  return whileCurrent(store, run, (current) => putDocuments(store, current));
}

async function putDocuments(store: ObjectStore, current: Run): Promise<DocumentIndex> {
  const view = await readMonthView(store, current);
  const pages = await putPages(store, current, view);
  // Loading the PDF library takes longer than making all the pages.
  const { renderPdf } = await import("../../render/page/pdf.js");
  for (const { key, page } of pagesOf(view)) await store.put(pdfKey(key), await renderPdf(page()));
  const { ledger, focus, teams } = await writeLedgerTables(store, current);
  const withPdf = <T extends DocumentSet>(set: T): T => ({ ...set, pdf: pdfKey(set.page) });
  const index = {
    ...pages,
    complete: true,
    finance: withPdf(pages.finance),
    platform: withPdf(pages.platform),
    rules: withPdf(pages.rules),
    teams: pages.teams.map((set) => ({ ...withPdf(set), csv: teams.get(set.team) ?? [] })),
    ledger,
    focus,
  };
  return putIndex(
    store,
    current.statement.closed ? await withEvidence(store, current, index, view.rulesVersion) : index,
  );
}

/** Whoever writes last looks again afterwards, so a slow writer cannot leave an older run's documents in place. */
async function whileCurrent(
  store: ObjectStore,
  asked: Run,
  write: (run: Run) => Promise<DocumentIndex>,
): Promise<DocumentIndex> {
  const latest = async (): Promise<Run> => (await currentRun(store, asked.month))?.run ?? asked;
  let missed: string | undefined;
  for (let run = await latest(); ; ) {
    const writing = run.statement.status === "closed" ? completeDocuments(store, run, putDocuments) : write(run);
    const written = await writing.catch((error: unknown) => {
      if (error instanceof MissingFile) return error;
      throw error;
    });
    const now = await latest();
    if (now.generation !== run.generation) {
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
    if (run.statement.status === "closed") {
      const provisional = await keysUnder(store, documentsFolder({ month: run.month, status: "provisional" }));
      if (provisional.length > 0) await store.delete(provisional);
    }
    return written;
  }
}

async function putPages(store: ObjectStore, run: Run, view: MonthView): Promise<DocumentIndex> {
  const { statement, pools } = view;
  const journals = view.journal ? journalFiles(view.journal) : [];
  const keys = documentKeys(statement);
  const index = pagesIndex(run, journals.length);
  // Listed before the index is read: a run's PDFs and lines follow its index, so none of these can be this run's.
  const before = await keysUnder(store, documentsFolder(statement));
  const known = await storedIndex(store, run);
  const files = [
    ...pagesOf(view).map(({ key, page }) => ({ key, body: () => renderHtml(page()) })),
    { key: keys.statement, body: () => `${jsonWithAmounts(statementJson(statement))}\n` },
    { key: keys.charges, body: () => chargesCsv(statement) },
    { key: keys.idle, body: () => idleCsv(pools) },
    ...journals.map((csv, part) => ({ key: keys.journal(part), body: () => csv })),
  ];
  await mapLimited(files, 8, ({ key, body }) => store.put(key, body()));
  if (known) return index;
  const kept = new Set(keysOf(index));
  await store.delete(before.filter((key) => !kept.has(key) && OPTIONAL_DOCUMENT.test(key)));
  return putIndex(store, index);
}

/** Each is made only when it is needed, so that they are not all in memory at once. */
function pagesOf(view: MonthView): { key: string; page: () => Page }[] {
  const keys = documentKeys(view.statement);
  return [
    { key: keys.page("finance"), page: () => financePage(view) },
    { key: keys.page("platform"), page: () => platformPage(view) },
    { key: keys.page("rules"), page: () => rulesPage(view) },
    ...view.statement.teams.map((team) => ({ key: keys.teamPage(team.name), page: () => teamPage(view, team) })),
  ];
}
