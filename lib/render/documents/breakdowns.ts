import { at, largestFirst, ratio } from "../../core/collections.js";
import { formatUsd, type Money, roundToward, sumBy, toDollars } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import { counted, formatPercent } from "../../core/words.js";
import type { NamedCost } from "../../domain/activity/team-months.js";
import { meansOf, sumUse, type Use } from "../../domain/ledger/use.js";
import type { Table } from "../page/page.js";
import { type Column, tableOf } from "../page/table.js";
import { gpuRate } from "./fleet-tables.js";
import { hoursOf } from "./words.js";

const MAX_ROWS = 15;

/** The costliest costs and the rest as one, in cents that add up to the team's charge for GPUs. */
export function breakdown(heading: string, all: Iterable<NamedCost>, charge: Money, { withRate = false } = {}): Table {
  const ranked = largestFirst(all, ({ cost }) => cost);
  const rest = ranked.length > MAX_ROWS + 1 ? ranked.splice(MAX_ROWS) : [];
  const others = {
    name: counted(rest.length, "other"),
    place: "",
    cost: sumBy(rest, ({ cost }) => cost),
    use: sumUse(rest.map(({ use }) => use)),
  };
  const costs = rest.length > 0 ? [...ranked, others] : ranked;
  const cents = roundToward(
    costs.map(({ cost }) => cost),
    charge,
  );
  const rate: Column<NamedCost> = {
    title: "Per GPU-hour",
    cell: ({ cost, use }) => gpuRate(ratio(toDollars(cost), use.gpuSeconds / HOUR)),
  };
  return tableOf(
    costs.map((named, index) => ({ ...named, cents: at(cents, index) })),
    [
      { title: heading, cell: ({ name, place }) => ({ text: name || "(not set)", note: place }) },
      ...(withRate ? [rate] : []),
      ...useColumns(sumUse(costs.map(({ use }) => use))),
      { title: "Cost", holds: "main", cell: (each) => formatUsd(each.cents), sum: formatUsd(charge) },
    ],
  );
}

/** A signal that none of the rows has gets no column. */
export function useColumns(whole: Use): Column<Pick<NamedCost, "use">>[] {
  const mean = (title: string, signal: keyof ReturnType<typeof meansOf>): Column<Pick<NamedCost, "use">> => ({
    title,
    cell: ({ use }) => formatPercent(meansOf(use)[signal]),
    sum: formatPercent(meansOf(whole)[signal]),
  });
  return [
    { title: "GPU-hours", cell: ({ use }) => hoursOf(use.gpuSeconds), sum: hoursOf(whole.gpuSeconds) },
    mean("Used", "utilization"),
    ...(whole.memoryReadSeconds > 0 ? [mean("GPU memory", "memoryUtilization")] : []),
    ...(whole.smReadSeconds > 0 ? [mean("SM activity", "smActive")] : []),
  ];
}
