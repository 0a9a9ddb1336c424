import type { Command } from "commander";
import { formatMonth } from "../../core/time.js";
import { writeDocuments } from "../../pipeline/publish/pages.js";
import type { DocumentIndex } from "../../store/documents.js";
import type { ObjectStore } from "../../store/object-store.js";
import { addMonthCommand, openStoredMonth, type StoredMonthOptions } from "../open-month.js";
import { print } from "../print.js";

export function register(program: Command): void {
  const description = "write a month's statements as HTML, PDF, CSV and FOCUS, without closing it";
  const monthHelp = "a reconciled month, open or closed";
  addMonthCommand(program, "report", description, monthHelp).action(async (options: StoredMonthOptions) => {
    const { store, run } = await openStoredMonth(options);
    const index = await writeDocuments(store, run);
    print(options, index, () => listing(index, store));
  });
}

function listing(index: DocumentIndex, store: ObjectStore): string {
  const row = (title: string, [first, ...more]: readonly string[]): string[] => {
    const parts = more.length > 0 ? ` and ${more.length} more` : "";
    return first === undefined ? [] : [`  ${title.padEnd(10)}${store.locate(first)}${parts}`];
  };
  const teamPages = index.teams.map(({ page }) => page);
  return [
    index.status === "closed"
      ? `${formatMonth(index.month)} is closed, so its documents stay as they were published. Each page has a PDF beside it.`
      : `Wrote the provisional documents for ${formatMonth(index.month)}. Each page has a PDF beside it.`,
    ...row("Finance", [index.finance.page]),
    ...row("Platform", [index.platform.page]),
    ...row("Teams", teamPages),
    ...row("Rules", [index.rules.page]),
    ...row("Journal", index.journal === null ? [] : [index.journal]),
    ...row("Ledger", index.ledger),
    ...row("FOCUS", index.focus),
  ].join("\n");
}
