import { type Money, withCents } from "../../core/money.js";
import { formatPercent } from "../../core/words.js";
import { costliestWithRest, type NamedCost } from "../../domain/activity/team-months.js";
import { ratePerGpuHour } from "../../domain/ledger/line.js";
import { meansOf, sumUse } from "../../domain/ledger/use.js";
import type { Table } from "../page/page.js";
import { amountColumn, type Column, tableOf } from "../page/table.js";
import { gpuRate } from "./fleet-tables.js";
import { asGpuHours } from "./words.js";

const MAX_ROWS = 15;

/** The costliest costs and the rest as one, in cents that add up to the team's charge for GPUs. */
export function breakdown(heading: string, all: Iterable<NamedCost>, charge: Money, { withRate = false } = {}): Table {
  const costs = costliestWithRest(all, MAX_ROWS);
  const rows = withCents(costs, ({ cost }) => cost, charge).map(([each, cents]) => ({ ...each, cents }));
  return tableOf(rows, [
    { title: heading, cell: ({ name, place }) => ({ text: name || "(not set)", note: place }) },
    withRate && { title: "Per GPU-hour", cell: ({ cost, use }) => gpuRate(ratePerGpuHour(cost, use.gpuSeconds)) },
    ...utilizationColumns(costs),
    amountColumn("Cost", ({ cents }) => cents, charge),
  ]);
}

/** A signal that none of the rows has gets no column. */
export function utilizationColumns(rows: readonly NamedCost[]): Column<NamedCost>[] {
  const whole = sumUse(rows.map(({ use }) => use));
  const mean = (title: string, signal: keyof ReturnType<typeof meansOf>): Column<NamedCost> => ({
    title,
    cell: ({ use }) => formatPercent(meansOf(use)[signal]),
    sum: formatPercent(meansOf(whole)[signal]),
  });
  return [
    { title: "GPU-hours", cell: ({ use }) => asGpuHours(use.gpuSeconds), sum: asGpuHours(whole.gpuSeconds) },
    mean("Used", "utilization"),
    ...(whole.memoryReadSeconds > 0 ? [mean("GPU memory", "memoryUtilization")] : []),
    ...(whole.smReadSeconds > 0 ? [mean("SM activity", "smActive")] : []),
  ];
}
