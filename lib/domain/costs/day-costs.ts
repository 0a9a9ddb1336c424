import { sortedBy, TotalsByName } from "../../core/collections.js";
import { plus, toDollars } from "../../core/money.js";
import { type Day, startOf } from "../../core/time.js";
import { type LedgerLine, providerOf } from "../ledger/line.js";
import { type PodOutcomes, podId } from "../ledger/outcomes.js";
import { addLine, neuronSecondsOf } from "../ledger/use.js";
import type { Policy } from "../policy/schema.js";
import { bookingAt } from "../policy/teams.js";
import { workloadOf } from "../usage/workload.js";
import { type CostTable, costTable, FIELDS, type Field, mappedColumn, noQuantities, type PodCostRow } from "./table.js";
import { summedBy } from "./table-sums.js";

/** All that is read of a line. */
export const RECORDED_FIELDS: readonly (keyof LedgerLine)[] = [
  ...(["team", "kind", "cost", "gpuSeconds", "account", "cluster", "pool", "instanceType", "purchaseOption"] as const),
  ...(["namespace", "pod", "podUid", "workload", "user", "queue", "labels"] as const),
  ...(["utilization", "smActive", "memoryUsedMib", "memoryTotalMib", "model", "tokenKind", "tokens"] as const),
  "provider",
];

/**
 * Adds a day's ledger lines up by pod and by where they ran. The table has no cost center, unit or outcome, so that it
 * serves again when the policy or a later day changes them.
 */
export class CostRecorder {
  readonly #rows = new TotalsByName<PodCostRow>();

  constructor(private readonly day: Day) {}

  get size(): number {
    return this.#rows.values.length;
  }

  add(lines: readonly LedgerLine[]): void {
    for (const line of lines) {
      const { kind } = line;
      const row = this.#rowOf(line);
      row.cost = plus(row.cost, line.cost);
      if (kind === "gpu") addLine(row.use, line);
      else {
        row.use.otherSeconds += line.gpuSeconds;
        row.use.otherNeuronSeconds += neuronSecondsOf(line);
      }
      if (line.tokens === null) continue;
      row.use.tokens += line.tokens;
      row.use.tokenDollars += toDollars(line.cost);
    }
  }

  /** A workload's rows are kept together, so that a question about one unpacks little of the stored table. */
  finish(): CostTable {
    return costTable(sortedBy(this.#rows.values, ({ key }) => key.workload ?? ""));
  }

  #rowOf(line: LedgerLine): PodCostRow {
    const { account, cluster, pool, instanceType, purchaseOption, model, tokenKind, kind, team } = line;
    const { namespace, queue, user, labels, pod, podUid } = line;
    const [day, provider, workload] = [this.day, providerOf(line), pod === null ? null : workloadOf(line)];
    const key = {
      day,
      provider,
      account,
      model,
      tokenKind,
      purchaseOption,
      instanceType,
      pool,
      cluster,
      kind,
      team,
      namespace,
      queue,
      user,
      labels,
      workload,
      podUid,
      pod,
    };
    return this.#rows.of(Object.values(key), () => {
      // A pod's id is a hash, so it is worked out once for its row.
      key.pod = pod === null ? null : podId(line);
      return { key, cost: 0n, use: noQuantities() };
    });
  }
}

/** A day's table as a summary keeps it: by outcome, and no longer by pod. */
export function byOutcome(table: CostTable, outcomes: PodOutcomes): CostTable {
  return summedBy(withOutcomes(table, outcomes), FIELDS);
}

export function withOutcomes(table: CostTable, outcomes: PodOutcomes): CostTable {
  return withColumn(table, "outcome", "pod", (pod) => outcomes.get(pod) ?? null);
}

export function withBookings(table: CostTable, day: Day, policy: Policy): CostTable {
  const bookingOf = (team: string) => bookingAt(policy, team, startOf(day));
  const withCenters = withColumn(table, "costCenter", "team", (team) => bookingOf(team).costCenter);
  return withColumn(withCenters, "unit", "team", (team) => bookingOf(team).unit);
}

/** The table with a column that is worked out from another. */
function withColumn(table: CostTable, added: Field, from: string, read: (value: string) => string | null): CostTable {
  return {
    ...table,
    column(field) {
      if (field !== added) return table.column(field);
      const source = table.column(from);
      return source && mappedColumn(source, (value) => read(value ?? ""));
    },
  };
}
