// Decides whether the real report can be read, and whether it holds what gpuledger takes it to hold.

import { randomUUID } from "node:crypto";
import { AthenaBill, ReportBeingWritten } from "../../adapters/aws/athena-bill.js";
import { QueryStillRunning } from "../../adapters/aws/athena-query.js";
import { deployedPolicy } from "../../adapters/aws/deployment.js";
import { listFiles } from "../../adapters/aws/report-files.js";
import { s3Client } from "../../adapters/aws/s3-store.js";
import { allRows, awsSource } from "../../adapters/sql/aws-source.js";
import { messageOf } from "../../core/errors.js";
import { sumBy } from "../../core/money.js";
import { addMonths, type Instant, monthOf } from "../../core/time.js";
import { billedTermHours } from "../../domain/bill/aws/blocks.js";
import type { KnownTerm } from "../../domain/bill/aws/purchases.js";
import { QUERY_NAMES } from "../../domain/bill/aws/queries.js";
import { billScope } from "../../domain/bill/aws/scope.js";
import { MonthNotInBill } from "../../domain/bill/summary.js";
import type { Deployment } from "../../store/deployment.js";
import { Superseded } from "../../store/object-store.js";
import { type Check, examineAsRole, ok, problem, warning } from "../check.js";
import { checkAwsCost, checkBlockHours, checkInvoices } from "./bill-figures.js";
import type { ReportTotals } from "./cost-explorer.js";
import { checkColumns } from "./parquet-columns.js";
import { MEND_PROJECTION } from "./twins.js";

/** The caller holds a silent connection open meanwhile, and some networks cut one after six minutes. */
const WAIT_MILLISECONDS = 4 * 60_000;
const MEND_EXISTING =
  "Check `bill.location` and `bill.partitions`, and that the table's partitions, or its partition projection, " +
  "point at the report's files.";

/** Tries last month, which has had time to settle, or else the latest that the report holds. */
export async function probeReport(
  deployment: Deployment,
  asOf: Instant,
  knownTerms: KnownTerm[],
): Promise<{ checks: Check[]; totals?: ReportTotals }> {
  const { bill: settings, region } = deployment;
  const policy = deployedPolicy(deployment);
  const waitUntil = Date.now() + WAIT_MILLISECONDS;
  const bill = new AthenaBill(settings, { region, identity: randomUUID(), waitUntil });
  const misplaced = (fault: string): Check[] => [
    problem("queries", `Athena finds ${fault} in ${bill.place}.`, settings.ownExport ? MEND_PROJECTION : MEND_EXISTING),
  ];
  let totals: ReportTotals | undefined;

  async function beforeDelivery(): Promise<Check[]> {
    const isAwaited =
      settings.ownExport && (await listFiles(s3Client(region), `${settings.location}data/`)).length === 0;
    if (!isAwaited) return misplaced(`none of the files under ${settings.location}`);
    const month = monthOf(asOf);
    for (const name of QUERY_NAMES) await bill.rehearse(name, billScope(policy, month), { billing_period: month });
    return [ok("queries", `All ${QUERY_NAMES.length} queries run on ${bill.place}, which has no rows yet.`)];
  }

  async function probe(): Promise<Check[]> {
    const held = (await bill.months()).filter((month) => month <= monthOf(asOf));
    const month = held.find((each) => each === addMonths(monthOf(asOf), -1)) ?? held.at(-1);
    if (month === undefined) return beforeDelivery();
    const scope = billScope(policy, month);
    const summary = await awsSource(bill, knownTerms).summary({ month, policy, asOf }, []);
    // One row shows that the result can be read.
    for (const name of QUERY_NAMES) for await (const _ of bill.query(name, scope)) break;

    const blockHours = billedTermHours(month, summary);
    const figures = await allRows(bill.query("aws-figures", scope));
    totals = { ...summary, month, blockCost: sumBy(blockHours, (hour) => hour.cost) };
    return [
      ok("queries", `All ${QUERY_NAMES.length} queries run on ${bill.place}, for ${month}.`),
      ...(await examineAsRole("report-columns", async () =>
        checkColumns(await bill.table(), await bill.files([month]), settings.ownExport),
      )),
      checkAwsCost(month, figures),
      checkBlockHours(month, blockHours, figures),
      checkInvoices({ month, asOf, policy }, summary.final),
    ];
  }

  const checks = await examineAsRole("queries", () =>
    probe().catch((error: unknown) => {
      if (error instanceof MonthNotInBill) return misplaced("no rows in the report's files");
      if (![QueryStillRunning, ReportBeingWritten, Superseded].some((passing) => error instanceof passing)) throw error;
      return [warning("queries", messageOf(error), "Run selftest again. Athena reuses what has finished by then.")];
    }),
  );
  return { checks, totals };
}
