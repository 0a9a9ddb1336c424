import { sortedBy } from "../../core/collections.js";
import { plus } from "../../core/money.js";
import { type Day, startOf } from "../../core/time.js";
import type { LedgerLine } from "../ledger/line.js";
import { addLine } from "../ledger/use.js";
import type { Policy } from "../policy/schema.js";
import { bookingAt } from "../policy/teams.js";
import { workloadOf } from "../usage/workload.js";
import { CostSums, type CostTable, costTable, FIELDS } from "./table.js";

/** All that is read of a line. */
export const RECORDED_FIELDS: readonly (keyof LedgerLine)[] = [
  ...(["team", "kind", "cost", "gpuSeconds", "account", "cluster", "pool", "instanceType", "purchaseOption"] as const),
  ...([
    "namespace",
    "pod",
    "workload",
    "labels",
    "utilization",
    "smActive",
    "memoryUsedMib",
    "memoryTotalMib",
  ] as const),
];

/** Adds a day's ledger lines up by workload and by where they ran. */
export class CostRecorder {
  readonly #sums = new CostSums(FIELDS.filter((field) => field !== "costCenter" && field !== "unit"));

  constructor(private readonly day: Day) {}

  add(lines: readonly LedgerLine[]): void {
    const { day } = this;
    for (const line of lines) {
      const { account, cluster, pool, instanceType, purchaseOption, kind, team, namespace, labels } = line;
      const provider = purchaseOption === "rate-card" ? "owned" : "aws";
      const workload = line.pod === null ? null : workloadOf(line);
      const key = {
        day,
        provider,
        account,
        cluster,
        pool,
        instanceType,
        purchaseOption,
        kind,
        team,
        namespace,
        labels,
        workload,
      };
      const row = this.#sums.of(key);
      row.cost = plus(row.cost, line.cost);
      if (kind === "gpu") addLine(row.use, line);
      else row.use.otherSeconds += line.gpuSeconds;
    }
  }

  /** A workload's rows are kept together, so that a question about one unpacks little of the stored table. */
  finish(): CostTable {
    return costTable(sortedBy(this.#sums.rows, ({ key }) => key.workload ?? ""));
  }
}

/** A day's table is stored without cost centers and units, so that it serves again when those change. */
export function withBookings(table: CostTable, day: Day, policy: Policy): CostTable {
  return {
    ...table,
    column(field) {
      if (field !== "costCenter" && field !== "unit") return table.column(field);
      const teams = table.column("team");
      return (
        teams && { ...teams, values: teams.values.map((team) => bookingAt(policy, team ?? "", startOf(day))[field]) }
      );
    },
  };
}
