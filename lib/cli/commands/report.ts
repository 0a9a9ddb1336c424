import type { Command } from "commander";
import { openStore } from "../../adapters/open-store.js";
import { InputError } from "../../core/errors.js";
import { formatMonth, type Month } from "../../core/time.js";
import type { ObjectStore } from "../../pipeline/ports.js";
import { writeDocuments } from "../../pipeline/publish/pages.js";
import type { DocumentIndex } from "../../store/document-index.js";
import { currentRun, reconciledMonths } from "../../store/runs.js";
import { requireFolder } from "../locations.js";
import { addCommand, type CommonOptions, monthArgument, print } from "../options.js";

interface ReportOptions extends CommonOptions {
  readonly month: Month;
  readonly store: string;
}

export function register(program: Command): void {
  addCommand(program, "report", "write a month's statements as HTML, PDF, CSV and FOCUS, without closing it")
    .requiredOption("--month <YYYY-MM>", "a reconciled month, open or closed", monthArgument)
    .requiredOption("--store <dir>", "where the ledger is kept: a folder or an s3:// URL")
    .action(async (options: ReportOptions) => {
      await requireFolder(options.store, "--store");
      const store = await openStore(options.store);
      const current = await currentRun(store, options.month);
      if (!current) {
        const months = await reconciledMonths(store);
        const problem = `it has no ledger for ${options.month}. It holds ${months.join(", ") || "no month"}.`;
        throw new InputError(options.store, problem, "Reconcile the month first, or check --month and --store.");
      }
      const index = await writeDocuments(store, current.run);
      print(options, index, () => listing(index, store));
    });
}

function listing(index: DocumentIndex, store: ObjectStore): string {
  const row = (title: string, [first, ...more]: readonly string[]): string[] => {
    const parts = more.length > 0 ? ` and ${more.length} more` : "";
    return first === undefined ? [] : [`  ${title.padEnd(10)}${store.locate(first)}${parts}`];
  };
  return [
    `Wrote the ${index.status} documents for ${formatMonth(index.month)}. Each page has a PDF beside it.`,
    ...row("Finance", [index.finance.page]),
    ...row("Platform", [index.platform.page]),
    ...row(
      "Teams",
      index.teams.map(({ page }) => page),
    ),
    ...row("Rules", [index.rules.page]),
    ...row("Journal", index.journal === null ? [] : [index.journal]),
    ...row("Ledger", index.ledger),
    ...row("FOCUS", index.focus),
  ].join("\n");
}
