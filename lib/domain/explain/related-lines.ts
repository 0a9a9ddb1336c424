// Explains a line of storage, transfer or overhead.

import { sumBy } from "../../core/money.js";
import type { LedgerLine } from "../ledger/line.js";
import { netBillRows, type Working } from "./bill-rows.js";
import { secondsOf } from "./node-hour.js";
import { gpuTime, type HourFacts, partOf, step, usd } from "./steps.js";

export function relatedWorking({ related, lines }: HourFacts, line: LedgerLine): Working {
  const rows = related.filter(
    (row) =>
      row.kind === line.kind &&
      row.usageType === line.detail &&
      row.resource === line.resourceId &&
      (row.resource !== null || (row.account === line.account && row.cluster === line.cluster)),
  );
  const billed = sumBy(rows, (row) => row.costs.cost);
  const billRows = rows.map((row) => netBillRows(row, row.costs.cost));
  const held = lines.filter((each) => each.kind === "gpu" && each.resourceId === line.resourceId);
  const byHolders = rows.length === 1 && line.namespace !== null && line.ownerSource === null;
  if (!byHolders) return { billRows, steps: [partOf("Charge", billed, line.cost, "From the bill rows above.")] };
  const own = held.filter(({ team, namespace }) => team === line.team && namespace === line.namespace);
  const [part, whole] = [gpuTime(secondsOf(own)), gpuTime(secondsOf(held))];
  const note = "A node's storage and transfer are shared among its holders by card time.";
  return { billRows, steps: [step("Charge", [usd(billed), ["*", part], ["/", whole]], usd(line.cost), note)] };
}
