import { type Command, Option } from "commander";
import { addCommand, type CommonOptions } from "../../adapters/command-line.js";
import { present } from "../../core/collections.js";
import { InputError } from "../../core/errors.js";
import { formatUsd } from "../../core/money.js";
import { formatMonth, type Month } from "../../core/time.js";
import { lastMonthOf, monthPeriod, periodNamed, periodTitle } from "../../domain/costs/period.js";
import { fiscalYearStartsOf } from "../../domain/costs/summaries.js";
import { writeDocuments } from "../../pipeline/publish/pages.js";
import { writePeriodDocuments } from "../../pipeline/publish/period-documents.js";
import { missingSentences } from "../../render/coverage.js";
import type { DocumentIndex } from "../../store/documents.js";
import type { ObjectStore } from "../../store/object-store.js";
import { monthOption, openStoredMonth, openStores, storesOption } from "../open-month.js";
import { print } from "../print.js";
import { withTaskThreads } from "../threads/threads.js";

interface ReportOptions extends CommonOptions {
  readonly store: [string, ...string[]];
  readonly month?: Month;
  readonly period?: string;
}

export function register(program: Command): void {
  addCommand(program, "report", "write a month's, a quarter's or a year's statements, without closing anything")
    .addOption(monthOption("a reconciled month, open or closed").makeOptionMandatory(false))
    .addOption(
      new Option("--period <period>", "2026-Q4, 2026, FY2027-Q1, ytd, or a month of all deployments").conflicts(
        "month",
      ),
    )
    .addOption(storesOption())
    .action(async (options: ReportOptions) => {
      const { month } = options;
      if (month === undefined || options.store.length > 1) return reportPeriod(options);
      const { store, run } = await openStoredMonth({ month, store: options.store[0] });
      const index = await withTaskThreads(store, (runTasks) => writeDocuments(store, run, runTasks));
      print(options, index, () => listing(index, store));
    });
}

async function reportPeriod(options: ReportOptions): Promise<void> {
  const name = options.period ?? options.month;
  if (name === undefined) throw new InputError("report", "it needs a month or a period.", "Give --month or --period.");
  const { store, summaries } = await openStores(options.store);
  const asked = periodNamed(name, options.asOf, fiscalYearStartsOf(summaries));
  if (/^\d+d$/.test(asked.name)) {
    throw new InputError("--period", "a statement is of whole months.", "For some days, use `gpuledger costs`.");
  }
  const period = { ...asked, until: monthPeriod(lastMonthOf(asked)).until };
  const { index, statement } = await writePeriodDocuments(store, summaries, period);
  const missing = missingSentences(statement.missing, summaries);
  print(options, { ...index, total: statement.total, missing: statement.missing }, () =>
    [
      `Wrote the ${index.status} statement of ${periodTitle(period)}: ${formatUsd(statement.total)}. Each page has a PDF beside it.`,
      ...missing,
      ...row(store, "Finance", [index.finance.page]),
      ...row(
        store,
        "Teams",
        index.teams.map(({ page }) => page),
      ),
      ...row(store, "Journal", present([index.journal])),
    ].join("\n"),
  );
}

function row(store: ObjectStore, title: string, [first, ...more]: readonly string[]): string[] {
  const parts = more.length > 0 ? ` and ${more.length} more` : "";
  return first === undefined ? [] : [`  ${title.padEnd(10)}${store.locate(first)}${parts}`];
}

function listing(index: DocumentIndex, store: ObjectStore): string {
  const teamPages = index.teams.map(({ page }) => page);
  return [
    index.status === "closed"
      ? `${formatMonth(index.month)} is closed, so its documents stay as they were published. Each page has a PDF beside it.`
      : `Wrote the provisional documents for ${formatMonth(index.month)}. Each page has a PDF beside it.`,
    ...row(store, "Finance", [index.finance.page]),
    ...row(store, "Platform", [index.platform.page]),
    ...row(store, "Teams", teamPages),
    ...row(store, "Rules", [index.rules.page]),
    ...row(store, "Journal", present([index.journal])),
    ...row(store, "Ledger", index.ledger),
    ...row(store, "FOCUS", index.focus),
    ...row(store, "Evidence", present([index.evidence])),
  ].join("\n");
}
