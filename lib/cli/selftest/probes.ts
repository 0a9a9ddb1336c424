// The points that the stack's probes try under its roles, and the comparison of its tables with their twins.

import { GetTableCommand, GlueClient } from "@aws-sdk/client-glue";
import * as z from "zod";
import { differences } from "../../adapters/aws/data-exports.js";
import { type Check, checkSchema, examinePoint, ok, problem } from "../../checks/check.js";
import { MEND_PROJECTION } from "../../checks/probes/twins.js";
import { listed } from "../../core/words.js";
import { twinOf } from "../../store/deployment.js";
import { SELFTEST_PREFIX } from "../../store/layout.js";
import { invoke, type Session } from "./session.js";

const probed = z.object({ checks: z.array(checkSchema), totals: z.unknown().optional() });

export async function probeTwin(
  session: Session,
  point: "known-file" | "changed-file" | "ledger-table",
): Promise<Check[]> {
  return (await invoke(session, "probe-bill", { point, asOf: session.asOf }, probed)).checks;
}

export function probeStore(session: Session): Promise<Check[]> {
  return examinePoint("store", async () => (await invoke(session, "probe-store", {}, probed)).checks);
}

/** The real report and EC2, then Cost Explorer. */
export async function probeBills(session: Session): Promise<Check[]> {
  const { asOf } = session;
  let totals: unknown;
  const report = await examinePoint("queries", async () => {
    const found = await invoke(session, "probe-bill", { point: "queries", asOf }, probed);
    totals = found.totals;
    return found.checks;
  });
  const tieOut = async (): Promise<Check[]> => (await invoke(session, "probe-cost", { asOf, totals }, probed)).checks;
  return [...report, ...(await examinePoint("cost-explorer", tieOut))];
}

/** What is proved on a twin holds for its table only while the two are defined alike. */
export async function checkTables({ deployment: { region, bill }, resources }: Session): Promise<Check[]> {
  const glue = new GlueClient({ region });
  const definitionOf = async (Name: string): Promise<object> => {
    const { Table: table } = await glue.send(new GetTableCommand({ DatabaseName: resources.database, Name }));
    const { Location, InputFormat, SerdeInfo, Columns = [] } = table?.StorageDescriptor ?? {};
    const projection = Object.entries(table?.Parameters ?? {}).filter(([key]) => /^(projection|storage)\./.test(key));
    const columns = [...Columns, ...(table?.PartitionKeys ?? [])].map(({ Name, Type }) => [`column ${Name}`, Type]);
    const settings = [
      ["location", Location],
      ["format", `${InputFormat} ${SerdeInfo?.SerializationLibrary}`],
    ];
    const all = [...projection, ...settings, ...columns];
    return Object.fromEntries(all.map(([key, value]) => [key, value?.replace(`/${SELFTEST_PREFIX}`, "/")]));
  };
  const tables = bill.ownExport ? (["report", "ledger"] as const) : (["ledger"] as const);
  const faults: Check[] = [];
  for (const table of tables) {
    const changed = differences(await definitionOf(table), await definitionOf(twinOf(table)));
    const message = `The table ${resources.database}.${table} differs from its twin in ${listed(changed, 6)}.`;
    if (changed.length > 0) faults.push(problem("tables", message, MEND_PROJECTION));
  }
  return faults.length > 0 ? faults : [ok("tables", "The stack's tables are defined as the twins that were tried.")];
}
