import { mapLimited } from "../../core/collections.js";
import { financePage } from "../../render/documents/finance.js";
import type { MonthView } from "../../render/documents/month-view.js";
import { platformPage } from "../../render/documents/platform.js";
import { rulesPage } from "../../render/documents/rules.js";
import { teamPage } from "../../render/documents/team.js";
import { renderHtml } from "../../render/page/html.js";
import { renderMailHtml } from "../../render/page/mail-html.js";
import type { Page } from "../../render/page/page.js";
import { journalCsv } from "../../render/tables/journal.js";
import { chargesCsv, idleCsv } from "../../render/tables/summaries.js";
import {
  type DocumentIndex,
  type DocumentSet,
  documentsFolder,
  keysOf,
  teamFolder,
} from "../../store/document-index.js";
import { MissingFile } from "../../store/files.js";
import { currentRun, type Run } from "../../store/runs.js";
import type { Audience } from "../mail/notifier.js";
import type { ObjectStore } from "../ports.js";
import { writeLedgerTables } from "./ledger-tables.js";
import { readMonthView } from "./month-view.js";

/**
 * Writes the documents that are quick to make: the HTML pages, the statement as JSON, the small tables and the journal.
 * If the run has been superseded, it writes those of the month's current run instead.
 */
export function writePages(store: ObjectStore, run: Run): Promise<DocumentIndex> {
  return whileCurrent(store, run, async (current) => {
    return (await storedDocuments(store, current)) ?? putPages(store, current, await readMonthView(store, current));
  });
}

/** Writes all that `writePages` does, and the PDFs, the ledger lines as CSV and the FOCUS export. */
export function writeDocuments(store: ObjectStore, run: Run): Promise<DocumentIndex> {
  return whileCurrent(store, run, async (current) => {
    const view = await readMonthView(store, current);
    const pages = await putPages(store, current, view);
    // Loading the PDF library takes longer than making all the pages.
    const { renderPdf } = await import("../../render/page/pdf.js");
    for (const { key, page } of pagesOf(view)) await store.put(pdfKey(key), await renderPdf(page()));
    const { ledger, focus, teams } = await writeLedgerTables(store, current);
    const withPdf = <T extends DocumentSet>(set: T): T => ({ ...set, pdf: pdfKey(set.page) });
    return putIndex(store, {
      ...pages,
      complete: true,
      finance: withPdf(pages.finance),
      platform: withPdf(pages.platform),
      rules: withPdf(pages.rules),
      teams: pages.teams.map((set) => ({ ...withPdf(set), csv: teams.get(set.team) ?? [] })),
      ledger,
      focus,
    });
  });
}

/** The index, if all of this run's documents are in the store. */
export async function storedDocuments(store: ObjectStore, run: Run): Promise<DocumentIndex | undefined> {
  const index = await storedIndex(store, run);
  if (!index?.complete) return undefined;
  const keys = new Set((await store.list(documentsFolder(run.statement))).map(({ key }) => key));
  return keysOf(index).every((key) => keys.has(key)) ? index : undefined;
}

/** Makes each reader's summary as HTML that mail programs can show. A team that is not on the statement has none. */
export async function mailBodies(store: ObjectStore, run: Run): Promise<(audience: Audience) => string | undefined> {
  const view = await readMonthView(store, run);
  return (audience) => {
    if (audience.kind !== "team")
      return renderMailHtml((audience.kind === "finance" ? financePage : platformPage)(view));
    const team = run.statement.teams.find(({ name }) => name === audience.team);
    return team && renderMailHtml(teamPage(view, team));
  };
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
    const written = await write(run).catch((error: unknown) => {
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
    if (run.statement.status === "closed") {
      const showback = await store.list(documentsFolder({ month: run.month, status: "provisional" }));
      await store.delete(showback.map(({ key }) => key));
    }
    return written;
  }
}

async function putPages(store: ObjectStore, run: Run, view: MonthView): Promise<DocumentIndex> {
  const { statement, policy, pools } = view;
  const folder = documentsFolder(statement);
  const index = pagesIndex(run);
  // Listed before the index is read: a run's PDFs and lines follow its index, so none of these can be this run's.
  const before = await store.list(folder);
  const known = await storedIndex(store, run);
  const files = [
    ...pagesOf(view).map(({ key, page }) => ({ key, body: () => renderHtml(page()) })),
    { key: index.statement, body: () => `${JSON.stringify(statement, null, 2)}\n` },
    { key: `${folder}charges.csv`, body: () => chargesCsv(statement) },
    { key: `${folder}idle.csv`, body: () => idleCsv(pools) },
    ...(index.journal === null ? [] : [{ key: index.journal, body: () => journalCsv(statement, policy) }]),
  ];
  await mapLimited(files, 8, ({ key, body }) => store.put(key, body()));
  if (known) return index;
  const kept = new Set([...keysOf(index), indexKey(statement)]);
  await store.delete(before.flatMap(({ key }) => (!kept.has(key) && OURS.test(key.slice(folder.length)) ? [key] : [])));
  return putIndex(store, index);
}

/** What a person has saved in the folder, such as the signed rules, is never removed from it. */
const OURS =
  /^(teams\/[^/]+\/(statement\.(html|pdf)|lines(-\d+)?\.csv(\.gz)?)|(finance|platform|rules)\.pdf|(journal|ledger|focus)(-\d+)?\.csv(\.gz)?)$/;

function pagesIndex({ statement, generation }: Run): DocumentIndex {
  const folder = documentsFolder(statement);
  const journal = statement.mode === "chargeback" ? `${folder}journal.csv` : null;
  const set = (page: string, ...csv: string[]): DocumentSet => ({ page, pdf: null, csv });
  return {
    format: 1,
    month: statement.month,
    status: statement.status,
    generation,
    complete: false,
    statement: `${folder}statement.json`,
    finance: set(`${folder}finance.html`, `${folder}charges.csv`, ...(journal === null ? [] : [journal])),
    platform: set(`${folder}platform.html`, `${folder}idle.csv`),
    rules: set(`${folder}rules.html`),
    teams: statement.teams.map(({ name }) => ({ team: name, ...set(`${teamFolder(statement, name)}statement.html`) })),
    journal,
    ledger: [],
    focus: [],
  };
}

/** Each is made only when it is needed, so that they are not all in memory at once. */
function pagesOf(view: MonthView): { key: string; page: () => Page }[] {
  const { statement } = view;
  const folder = documentsFolder(statement);
  return [
    { key: `${folder}finance.html`, page: () => financePage(view) },
    { key: `${folder}platform.html`, page: () => platformPage(view) },
    { key: `${folder}rules.html`, page: () => rulesPage(view) },
    ...statement.teams.map((team) => ({
      key: `${teamFolder(statement, team.name)}statement.html`,
      page: () => teamPage(view, team),
    })),
  ];
}

const pdfKey = (pageKey: string): string => pageKey.replace(/html$/, "pdf");
const indexKey = (of: Pick<DocumentIndex, "month" | "status">): string => `${documentsFolder(of)}index.json`;

async function putIndex(store: ObjectStore, index: DocumentIndex): Promise<DocumentIndex> {
  await store.put(indexKey(index), `${JSON.stringify(index, null, 2)}\n`);
  return index;
}

/** An index that is damaged or of another run counts as none: the documents can always be made again. */
async function storedIndex(store: ObjectStore, { statement, generation }: Run): Promise<DocumentIndex | undefined> {
  const stored = await store.get(indexKey(statement));
  try {
    const index: DocumentIndex = JSON.parse(new TextDecoder().decode(stored?.body));
    return index.format === 1 && index.generation === generation ? index : undefined;
  } catch {
    return undefined;
  }
}
