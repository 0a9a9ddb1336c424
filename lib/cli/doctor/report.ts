// Decides whether the report is fit to reconcile: exact, recent and tagged.

import { allOf } from "../../adapters/all-of.js";
import type { ReportEngine } from "../../adapters/sql/aws-source.js";
import { type Check, ok, problem, warning } from "../../checks/check.js";
import { formatMinute, HOUR, type Instant, monthOf } from "../../core/time.js";
import { EXACT_REPORT, endOf, overviewOf } from "../../domain/bill/aws/overview.js";
import type { BillScope } from "../../domain/bill/aws/queries.js";
import { billGroupOf } from "../../domain/bill/aws/rows.js";
import { billScope } from "../../domain/bill/aws/scope.js";
import type { Policy } from "../../domain/policy/schema.js";
import { coarseness } from "../../domain/statement/findings/bill.js";

const STALE_SECONDS = 48 * HOUR;

/** Reads the latest month with the queries, and by the rules, of a reconcile. */
export async function checkReport(bill: ReportEngine, policy: Policy, asOf: Instant): Promise<Check[]> {
  const month = (await bill.months()).findLast((each) => each <= monthOf(asOf));
  const scope = month === undefined ? undefined : billScope(policy, month);
  const groups = scope ? (await allOf(bill.query("overview", scope))).map(billGroupOf) : [];
  if (!scope || groups.length === 0) {
    const mend = "Check that the report is being delivered, and that the table's partitions point at its files.";
    return [problem("report", `${bill.place} gives no rows for ${month ?? "any month so far"}.`, mend)];
  }
  const { machinesUntil, instanceRows } = overviewOf(groups, bill.place);
  const coarse = coarseness(instanceRows);
  const until = machinesUntil ?? Math.max(...groups.map(endOf));
  return [
    machinesUntil === null
      ? warning("report", `The report has no EC2 instance hours in ${month}.`, "Check which accounts are covered.")
      : coarse
        ? warning("report", coarse, EXACT_REPORT)
        : ok("report", `The report is hourly and has resource ids (${month}).`),
    freshness(until, asOf),
    ...(groups.some((group) => group.inScope && group.role === "instance") ? [await clusterTag(bill, scope)] : []),
  ];
}

function freshness(until: Instant, asOf: Instant): Check {
  const reaches = `The report reaches ${formatMinute(until)}`;
  if (asOf - until <= STALE_SECONDS) return ok("report-freshness", `${reaches}.`);
  const mend = "Check the export's status in the Billing console, and that the table has the newest partition.";
  return problem("report-freshness", `${reaches}, which is ${Math.floor((asOf - until) / HOUR)} hours ago.`, mend);
}

async function clusterTag(bill: ReportEngine, scope: BillScope): Promise<Check> {
  for await (const row of bill.query("gpu-rows", scope)) {
    if (row.role === "instance" && row.cluster_tag)
      return ok("cluster-tag", "GPU instances carry their cluster's tag.");
  }
  return warning(
    "cluster-tag",
    "No GPU instance carries aws:eks:cluster-name in the report, so one that no export lists belongs to no cluster.",
    "In the payer account, activate it under Billing, Cost allocation tags, AWS generated. It can take a day to show.",
  );
}
