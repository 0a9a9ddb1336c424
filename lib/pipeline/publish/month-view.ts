import { at, mapLimited, present } from "../../core/collections.js";
import { hashOf } from "../../core/hash.js";
import { addMonths } from "../../core/time.js";
import { poolMonths } from "../../domain/activity/pool-months.js";
import { monthPeriod } from "../../domain/costs/period.js";
import { aliasesOf } from "../../domain/policy/ownership.js";
import { type Policy, settingsOf } from "../../domain/policy/schema.js";
import { correctionsOf } from "../../domain/statement/rules/corrections.js";
import type { MonthView } from "../../render/documents/month-view.js";
import { journalFor } from "../../render/tables/journal.js";
import { unlessUnreadable } from "../../store/files.js";
import { yearBefore } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { SUMMARY } from "../../store/schemas/day.js";
import type { Run } from "../../store/schemas/run.js";
import { deploymentOf } from "../costs/read.js";
import { writeSummary } from "../costs/summarize.js";
import { readPageReview } from "../inspect/advise.js";
import { readCostView } from "./cost-view.js";

/** Reads what the pages show from summaries and the days' activity. It stores the month's summary if that is missing. */
export async function readMonthView(store: ObjectStore, run: Run): Promise<MonthView> {
  const { month, statement, policy } = run;
  const earlier = await yearBefore(store, month);
  const review = await readPageReview(store, run, earlier);
  await writeSummary(store, run, review);
  const days = await mapLimited(run.days, 8, (day) => SUMMARY.read(store, day.summary));
  // A month before whose files are damaged is not compared with, and holds up no later month's pages.
  const readable = await mapLimited(earlier, 1, async (other) => {
    if (other.month !== addMonths(month, -1)) return other;
    return writeSummary(store, other).then(() => other, unlessUnreadable);
  });
  const own = deploymentOf(store, [...present(readable), run]);
  const toCome = await at(own.months, own.months.length - 1).open(async ({ summary }) => summary.toCome);
  const source = { statement, policy, toCome, deployment: statement.deployment };
  return {
    ...(await readCostView([own], monthPeriod(month))),
    ...{ review, statement, policy, days, store: own.store, rulesVersion: rulesVersion(policy) },
    corrections: correctionsOf(run),
    pools: poolMonths(statement, days),
    journal: statement.mode === "chargeback" ? journalFor([source], statement.status !== "closed") : undefined,
  };
}

/** A new address, reader, budget, alert or settled dispute is no change to the rules that were signed. */
export function rulesVersion(policy: Policy): string {
  const {
    alerts,
    advice,
    finance,
    corrections,
    acceptRestatements,
    labels,
    teams,
    statements,
    deployment,
    hub,
    portalUrl,
    include,
    ...rules
  } = settingsOf(policy);
  return hashOf([rules, aliasesOf(policy), statements.disputes, ...include.toSorted()]).slice(0, 8);
}
