// The documents of a quarter or a year, of several deployments, or both. They are made from summaries alone.
import { at, mapLimited, present } from "../../core/collections.js";
import { jsonWithAmounts } from "../../core/money.js";
import { addMonths, type Instant, monthOf } from "../../core/time.js";
import { listed } from "../../core/words.js";
import { figuresOf, requireMonths } from "../../domain/costs/answer.js";
import { costsOf, is } from "../../domain/costs/costs.js";
import { lastMonthOf, monthsOf, type Period, periodsEndingWith } from "../../domain/costs/period.js";
import { type PeriodStatement, periodStatement } from "../../domain/costs/period-statement.js";
import { withoutOverlaps } from "../../domain/costs/same-dollar.js";
import { coverageOf, fiscalYearStartsOf, monthsWithin } from "../../domain/costs/summaries.js";
import { periodFinancePage } from "../../render/documents/period-finance.js";
import type { PeriodView } from "../../render/documents/period-frame.js";
import { periodTeamPage } from "../../render/documents/period-team.js";
import { renderHtml } from "../../render/page/html.js";
import type { Page } from "../../render/page/page.js";
import { costsCsv } from "../../render/tables/costs.js";
import { type JournalSource, journalFiles, journalFor } from "../../render/tables/journal.js";
import { periodChargesCsv } from "../../render/tables/summaries.js";
import type { DocumentSet } from "../../store/documents.js";
import { unlessUnreadable } from "../../store/files.js";
import { documentKeysIn, OPTIONAL_DOCUMENT, pdfKey, periodFolder } from "../../store/layout.js";
import { keysUnder, type ObjectStore } from "../../store/object-store.js";
import { PERIOD_INDEX, type PeriodIndex } from "../../store/periods.js";
import { issuedBefore, journalSources } from "../costs/journal.js";
import type { StoredSummaries } from "../costs/read.js";
import { readCostView } from "./cost-view.js";
import { hashesOf } from "./published.js";

/**
 * @param period Of whole months.
 * @param wasPosted Picks the months whose journal has gone to finance on its own, and must not be booked again.
 */
export async function readPeriodView(
  summaries: StoredSummaries,
  period: Period,
  wasPosted = (_: JournalSource) => false,
): Promise<PeriodView> {
  requireMonths(summaries, period);
  const view = await readCostView(withoutOverlaps(summaries), period);
  const statement = periodStatement(view.summaries, period);
  const months = monthsWithin(summaries, period);
  const last = months.at(-1)?.statement.month;
  const { policy } = at(
    months.filter((each) => each.statement.month === last),
    0,
  );
  const sources = monthsOf(period).length === 1 ? await journalSources(summaries, lastMonthOf(period)) : [];
  const charged = sources.filter((source) => source.statement.mode === "chargeback");
  const toPost = charged.filter((source) => !wasPosted(source));
  const posted = charged.filter(wasPosted).map(({ name }) => name);
  const journal = journalFor(toPost, statement.status !== "closed");
  const journalNotes = present([
    posted.length > 0 && `It leaves out ${listed(posted)}, whose own journal went out when that closed.`,
    summaries.length > 1 && issuedBefore(toPost),
    toPost.length > 0 && !journal && "There is none, since the month has no exchange rate yet.",
  ]);
  return { ...view, statement, policy, journal, journalNotes };
}

/** Writes all but the index, which it returns. */
export async function putPeriodDocuments(
  store: ObjectStore,
  summaries: StoredSummaries,
  view: PeriodView,
  folder: string,
): Promise<PeriodIndex> {
  const { statement, period } = view;
  const keys = documentKeysIn(folder);
  const before = await keysUnder(store, folder);
  const written: string[] = [];
  const put = async (key: string, body: string | Uint8Array): Promise<string> => {
    await store.put(key, body);
    written.push(key);
    return key;
  };
  const { renderPdf } = await import("../../render/page/pdf.js");
  const putSet = async (key: string, page: Page, ...csv: string[]): Promise<DocumentSet> => {
    return { page: await put(key, renderHtml(page)), pdf: await put(pdfKey(key), await renderPdf(page)), csv };
  };
  const files = view.journal ? journalFiles(view.journal) : [];
  const journals = await mapLimited([...files.entries()], 1, ([part, csv]) => put(keys.journal(part), csv));
  const charges = await put(keys.charges, periodChargesCsv(statement));
  const finance = await putSet(keys.page("finance"), periodFinancePage(view), charges, ...journals);
  const teams = await mapLimited(statement.teams, 1, async (team) => {
    const costs = await put(keys.teamCosts(team.name), teamCostsCsv(view, team.name));
    return { team: team.name, ...(await putSet(keys.teamPage(team.name), periodTeamPage(view, team), costs)) };
  });
  await put(keys.statement, `${jsonWithAmounts(statement)}\n`);
  await store.delete(before.filter((key) => !written.includes(key) && OPTIONAL_DOCUMENT.test(key)));
  return {
    ...{ format: 1, period: period.name, status: statement.status, folder, statement: keys.statement, finance, teams },
    journal: journals[0] ?? null,
    runs: monthsWithin(summaries, period).map(({ deployment, run }) => ({ deployment: deployment.name, run })),
    documents: await hashesOf(store, written),
  };
}

function teamCostsCsv({ summaries, period }: PeriodView, team: string): string {
  const by = ["deployment", "month", "kind", "account", "cluster", "instanceType", "namespace", "workload"] as const;
  const { rows } = costsOf(summaries, { period, by, where: is("team", team) });
  return costsCsv({
    by,
    isOfModels: false,
    rows: rows.map((row) => ({ key: row.key, cost: row.cost, ...figuresOf([row]) })),
  });
}

export async function putPeriodIndex(store: ObjectStore, index: PeriodIndex): Promise<PeriodIndex> {
  await store.put(documentKeysIn(index.folder).index, PERIOD_INDEX.encode(index));
  return index;
}

export async function writePeriodDocuments(
  store: ObjectStore,
  summaries: StoredSummaries,
  period: Period,
): Promise<{ index: PeriodIndex; statement: PeriodStatement }> {
  const view = await readPeriodView(summaries, period);
  const index = await putPeriodDocuments(store, summaries, view, periodFolder(period.name));
  return { index: await putPeriodIndex(store, index), statement: view.statement };
}

/** Writes the statement of the latest quarter, and of a year that ended with it, once all their months are closed. */
export async function writeEndedPeriods(store: ObjectStore, summaries: StoredSummaries, asOf: Instant): Promise<void> {
  const months = [-1, -2, -3].map((count) => addMonths(monthOf(asOf), count));
  for (const period of months.flatMap((month) => periodsEndingWith(month, fiscalYearStartsOf(summaries)))) {
    if (coverageOf(summaries, period).provisional || monthsWithin(summaries, period).length === 0) continue;
    const stored = await PERIOD_INDEX.find(store, documentKeysIn(periodFolder(period.name)).index).catch(
      unlessUnreadable,
    );
    if (stored?.value.status !== "closed") await writePeriodDocuments(store, summaries, period);
  }
}
