import type { Command } from "commander";
import { tellUser } from "../../adapters/command-line.js";
import { hashOf } from "../../core/hash.js";
import { formatUsd, minus } from "../../core/money.js";
import type { Month } from "../../core/time.js";
import { isBillAlone } from "../../domain/costs/first-look.js";
import { readMonthView } from "../../pipeline/publish/month-view.js";
import { writePages } from "../../pipeline/publish/pages.js";
import { restatementCause } from "../../pipeline/reconcile/other-months.js";
import { firstLookText } from "../../render/first-look.js";
import { renderTerminal } from "../../render/terminal.js";
import type { DocumentIndex } from "../../store/documents.js";
import type { ObjectStore } from "../../store/object-store.js";
import { currentRun } from "../../store/runs.js";
import type { Run } from "../../store/schemas/run.js";
import { statementJson } from "../../store/schemas/statement.js";
import { print } from "../print.js";
import { addReconcileCommand, type ReconcileOptions, reconcileLocally } from "../reconciling.js";

export function register(program: Command): void {
  addReconcileCommand(program, "reconcile", "build or refresh a month's ledger and statement").action(
    async (options: ReconcileOptions) => {
      const { run, store } = await reconcileLocally(options);
      const current = (await currentRun(store, options.month))?.run;
      const closed =
        current?.statement.status === "closed" && current.generation < run.generation ? current : undefined;
      if (closed && options.policy) tellUser(frozenPolicyNote(options.month));
      const { statement } = closed ?? run;
      const ending = closed ? restatementNote(closed, run) : pagesNote(await writePages(store, run), store);
      const look = !closed && isBillAlone(statement) ? firstLookText(await readMonthView(store, run)) : undefined;
      print(options, statementJson(statement), (style) => `${renderTerminal(statement, style, look)}\n${ending}`);
    },
  );
}

function pagesNote({ finance }: DocumentIndex, store: ObjectStore): string {
  return `Open ${store.locate(finance.page)}\nBeside it are platform.html, rules.html and each team's statement.`;
}

function frozenPolicyNote(month: Month): string {
  return (
    `warning: ${month} is closed, so it keeps the policy that it closed with, and --policy is not applied to it.\n` +
    "`gpuledger compare` shows the month under another policy."
  );
}

function restatementNote(closed: Run, latest: Run): string {
  const totals = ({ statement }: Run): string => hashOf(statement.teams.map(({ name, total }) => [name, total]));
  if (totals(closed) === totals(latest)) return "This month is closed, and its inputs still give the same figures.";
  const change = minus(latest.statement.total, closed.statement.total);
  return (
    `This month is closed, so the statement above stands. Its inputs now give ${formatUsd(latest.statement.total)} ` +
    `(${change < 0n ? "" : "+"}${formatUsd(change)}): ${restatementCause(closed, latest)}.\n` +
    (latest.lacking?.length
      ? `Nothing is carried from these inputs, unless the next month's policy has \`acceptRestatements: [${closed.month}]\`.`
      : "The next open month carries what has not been carried yet, as an adjustment.")
  );
}
