import type { Money } from "../../core/money.js";
import { counted, formatPercent } from "../../core/words.js";
import { costOf } from "../../domain/costs/costs.js";
import type { Dimension } from "../../domain/costs/dimensions.js";
import type { CostRow, Key } from "../../domain/costs/table.js";
import { meansOf, sumUse, type Use } from "../../domain/ledger/use.js";
import { meanRate } from "../../domain/statement/figures.js";
import type { Phrase, Table } from "../page/page.js";
import { amountColumn, type Column, tableOf } from "../page/table.js";
import { type CostView, heldBy } from "./cost-view.js";
import { gpuRate } from "./fleet-tables.js";
import { asGpuHours } from "./words.js";

const MAX_ROWS = 15;

interface NamedCost {
  readonly name: Phrase;
  readonly cost: Money;
  readonly use: Use;
}

/** The costliest rows, and the rest as one. If only one would be left over, it keeps its own name. */
export function breakdown<D extends Dimension>(
  heading: string,
  rows: readonly CostRow<D>[],
  nameOf: (key: Key<D>) => Phrase,
  { withRate = false } = {},
): Table {
  const shown: NamedCost[] = rows.map(({ key, cost, use }) => ({ name: nameOf(key), cost, use }));
  if (shown.length > MAX_ROWS + 1) {
    const rest = shown.splice(MAX_ROWS);
    shown.push({
      name: { text: counted(rest.length, "other") },
      cost: costOf(rest),
      use: sumUse(rest.map(({ use }) => use)),
    });
  }
  return tableOf(shown, [
    { title: heading, cell: ({ name }) => name },
    withRate && { title: "Per GPU-hour", cell: ({ cost, use }) => gpuRate(meanRate(cost, use)) },
    ...utilizationColumns(shown),
    amountColumn("Cost", ({ cost }) => cost, costOf(rows)),
  ]);
}

export function workloadName({ cluster, namespace, workload }: Key<"cluster" | "namespace" | "workload">): Phrase {
  return { text: workload ?? "(not set)", note: `${cluster ?? ""}/${namespace ?? ""}` };
}

export function workloadsTable(view: CostView, team: string): Table {
  return breakdown("Workload", heldBy(view, ["cluster", "namespace", "workload"], team), workloadName);
}

/** A signal that none of the rows has gets no column. */
export function utilizationColumns(rows: readonly { readonly use: Use }[]): Column<{ readonly use: Use }>[] {
  const whole = sumUse(rows.map(({ use }) => use));
  const mean = (title: string, signal: keyof ReturnType<typeof meansOf>): Column<{ readonly use: Use }> => ({
    title,
    cell: ({ use }) => formatPercent(meansOf(use)[signal]),
    sum: formatPercent(meansOf(whole)[signal]),
  });
  return [
    { title: "GPU-hours", cell: ({ use }) => asGpuHours(use), sum: asGpuHours(whole) },
    mean("Used", "utilization"),
    ...(whole.memoryReadSeconds > 0 ? [mean("GPU memory", "memoryUtilization")] : []),
    ...(whole.smReadSeconds > 0 ? [mean("SM activity", "smActive")] : []),
  ];
}
