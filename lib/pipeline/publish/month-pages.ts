// A month's pages and small tables.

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
import { type DocumentIndex, keysOf, pagesIndex, putIndex, storedIndex } from "../../store/documents.js";
import { documentKeys, documentsFolder, OPTIONAL_DOCUMENT, pdfKey } from "../../store/layout.js";
import { keysUnder, type ObjectStore } from "../../store/object-store.js";
import type { Run } from "../../store/schemas/run.js";
import { statementJson } from "../../store/schemas/statement.js";
import { readMonthView } from "./month-view.js";
import { SIZES } from "./sizes.js";

/** Those of finance, the platform and the rules. */
const SHARED_PAGES = 3;

export function pageGroupCount({ statement }: Run): number {
  return Math.ceil((SHARED_PAGES + statement.teams.length) / SIZES.pagesATask);
}

/** Writes every page as HTML, the small tables, and an index of them. */
export async function putPages(store: ObjectStore, run: Run): Promise<DocumentIndex> {
  const view = await readMonthView(store, run);
  // Listed before the index is read: a run's PDFs and lines follow its index, so none of these can be this run's.
  const before = await keysUnder(store, documentsFolder(run.statement));
  const known = await storedIndex(store, run);
  await mapLimited(pagesOf(view), 8, ({ key, page }) => store.put(key, renderHtml(page())));
  const index = pagesIndex(run, await putSmallTables(store, view));
  if (known) return index;
  const kept = new Set(keysOf(index));
  await store.delete(before.filter((key) => !kept.has(key) && OPTIONAL_DOCUMENT.test(key)));
  return putIndex(store, index);
}

/** Writes one group of the pages, as HTML and as PDF. The first group has the small tables too. */
export async function putPageGroup(store: ObjectStore, run: Run, group: number): Promise<void> {
  const view = await readMonthView(store, run);
  if (group === 0) await putSmallTables(store, view);
  // Loading the PDF library takes longer than making all the pages.
  const { renderPdf } = await import("../../render/page/pdf.js");
  await mapLimited(pagesOf(view).slice(group * SIZES.pagesATask, (group + 1) * SIZES.pagesATask), 2, async (each) => {
    const page = each.page();
    await store.put(each.key, renderHtml(page));
    await store.put(pdfKey(each.key), await renderPdf(page));
  });
}

/** Returns how many files the journal has. */
async function putSmallTables(store: ObjectStore, { statement, pools, journal }: MonthView): Promise<number> {
  const journals = journal ? journalFiles(journal) : [];
  const keys = documentKeys(statement);
  const files = [
    { key: keys.statement, body: `${jsonWithAmounts(statementJson(statement))}\n` },
    { key: keys.charges, body: chargesCsv(statement) },
    { key: keys.idle, body: idleCsv(pools) },
    ...journals.map((body, part) => ({ key: keys.journal(part), body })),
  ];
  await mapLimited(files, 8, ({ key, body }) => store.put(key, body));
  return journals.length;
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
