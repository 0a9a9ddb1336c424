// Decides whether Athena gives the known figures from the twins of the stack's tables.

import { randomUUID } from "node:crypto";
import { AthenaClient, type QueryExecution } from "@aws-sdk/client-athena";
import { AthenaBill } from "../../adapters/aws/athena-bill.js";
import { resultRows, runQuery } from "../../adapters/aws/athena-query.js";
import { deployedPolicy } from "../../adapters/aws/deployment.js";
import { tableForMessages } from "../../adapters/aws/report-table.js";
import { s3Client } from "../../adapters/aws/s3-store.js";
import { allRows } from "../../adapters/sql/aws-source.js";
import { sqlName, sqlString } from "../../adapters/sql/text.js";
import { sortedBy } from "../../core/collections.js";
import { amountOf, formatUsd, fromDollars, type Money, sumBy } from "../../core/money.js";
import { listed } from "../../core/words.js";
import { billGroupOf } from "../../domain/bill/aws/rows.js";
import { billScope } from "../../domain/bill/aws/scope.js";
import { type Deployment, twinOf } from "../../store/deployment.js";
import { type Check, ok, problem, REPORT_IT, warning } from "../check.js";
import { SAMPLE_CHARGES, SAMPLE_HOURS, SAMPLE_MONTH, SAMPLE_PRICES } from "../sample.js";

export const MEND_PROJECTION =
  "The table's partition projection does not lead to its files. If the table was edited, as a crawler does, restore " +
  `its previous version in Glue. ${REPORT_IT}`;

/** The sample's first version, asked for three times: afresh, by the same run, and by another. */
export async function probeKnownFile(sample: Deployment): Promise<Check[]> {
  const identity = randomUUID();
  const first = await sampleTotal(sample, identity);
  const known = totalCheck(
    "known-file",
    "A known file under the report's projection",
    first.total,
    SAMPLE_PRICES.draft,
  );
  if (known.status !== "ok") return [known];

  const [retry, repeat] = [await sampleTotal(sample, identity), await sampleTotal(sample, randomUUID())];
  if (retry.execution?.QueryExecutionId !== first.execution?.QueryExecutionId || repeat.total !== first.total) {
    return [known, problem("query-reuse", "A repeat of the query did not give its first result.", REPORT_IT)];
  }
  if (repeat.execution?.Statistics?.ResultReuseInformation?.ReusedPreviousResult) {
    return [known, ok("query-reuse", "A retry joins its query, and a later run reads its result at no cost.")];
  }
  const mend = "Nothing: the figures are right, and each daily run pays for its own scans.";
  return [known, warning("query-reuse", "A retry joins its query, but Athena did not reuse the result.", mend)];
}

export async function probeChangedFile(sample: Deployment): Promise<Check[]> {
  const { total } = await sampleTotal(sample, randomUUID());
  return [totalCheck("changed-file", "Once rewritten, the file", total, SAMPLE_PRICES.final)];
}

export async function probeLedgerTable({ region, bill: { database, workGroup } }: Deployment): Promise<Check[]> {
  const [identity, table] = [randomUUID(), twinOf("ledger")];
  const where = `month = ${sqlString(SAMPLE_MONTH)} AND ${sqlString(identity)} <> ''`;
  const sql = `SELECT team, sum(cost) AS cost FROM ${sqlName(table)} WHERE ${where} GROUP BY team`;
  const place = tableForMessages({ database, table });
  const result = await runQuery(new AthenaClient({ region }), { sql, identity, workGroup, database, place });
  const rows = await allRows(resultRows(s3Client(region), result));
  const charges = rows.map(({ team, cost }): [string, Money] => [team ?? "", amountOf(cost ?? "0")]);
  const mend = rows.length === 0 ? MEND_PROJECTION : REPORT_IT;
  return [chargesCheck("ledger-table", "The ledger table's sum", charges, mend)];
}

/** Whether each team has what it is known to owe for the sample. */
export function chargesCheck(code: string, subject: string, charges: [string, Money][], mend: string): Check {
  const inWords = (some: [string, Money][]): string =>
    listed(sortedBy(some, ([team]) => team).map(([team, amount]) => `${team} ${formatUsd(amount)}`)) || "nothing";
  const [found, known] = [inWords(charges), inWords(Object.entries(SAMPLE_CHARGES))];
  return found === known
    ? ok(code, `${subject} is the known one: ${known}.`)
    : problem(code, `${subject} is ${found}, and should be ${known}.`, mend);
}

function totalCheck(code: string, subject: string, total: Money, price: number): Check {
  const known = fromDollars(price * SAMPLE_HOURS.length);
  if (total === known) return ok(code, `${subject} gives its total, ${formatUsd(known)}.`);
  const found = total === 0n ? "no rows" : formatUsd(total);
  const message = `${subject} gives ${found}, and should give ${formatUsd(known)}.`;
  return problem(code, message, total === 0n ? MEND_PROJECTION : REPORT_IT);
}

async function sampleTotal(
  sample: Deployment,
  identity: string,
): Promise<{ total: Money; execution?: QueryExecution }> {
  const executions: QueryExecution[] = [];
  const onResult = (execution: QueryExecution): void => void executions.push(execution);
  const bill = new AthenaBill(sample.bill, { region: sample.region, identity, onResult });
  const rows = await allRows(bill.query("overview", billScope(deployedPolicy(sample), SAMPLE_MONTH)));
  return { total: sumBy(rows.map(billGroupOf), (group) => group.cost), execution: executions[0] };
}
