import { present, ratio, total } from "../../core/collections.js";
import { allHours, hoursFigure, hoursInWords } from "../../core/devices.js";
import { abs, formatUsd, minus, shareOf } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import { exactNumber, formatPercent, formatRate, UNKNOWN } from "../../core/words.js";
import { type PoolMonth, poolTitle } from "../../domain/activity/pool-months.js";
import { wasteOf } from "../../domain/activity/waste.js";
import { NODE_KINDS } from "../../domain/ledger/line.js";
import { sumUse } from "../../domain/ledger/use.js";
import { hoursOf } from "../../domain/statement/figures.js";
import { poolHours } from "../../domain/statement/pools.js";
import type { OwnedFleet, PoolPart, ProductStatement, Statement } from "../../domain/statement/statement.js";
import { meanUtilization } from "../../domain/usage/busy.js";
import { OPTION_NAMES } from "../kinds.js";
import { COLORS } from "../page/charts.js";
import { type Bar, type Headline, note, type Phrase, type Section, section, type Table } from "../page/page.js";
import { amountColumn, hoursColumn, tableOf, titledTable, usdColumn } from "../page/table.js";
import type { MonthView } from "./month-view.js";
import { growth, shortMonth } from "./words.js";

const partOf = ({ pool }: PoolMonth, part: PoolPart): number => allHours(poolHours(pool, part));

const CAPACITY: readonly { label: string; color: string; hours(pool: PoolMonth): number }[] = [
  { label: "Used", color: COLORS.used, hours: ({ held }) => held.usedSeconds / HOUR },
  { label: "Held, not used", color: COLORS.held, hours: ({ held }) => (held.readSeconds - held.usedSeconds) / HOUR },
  {
    label: "Held, no reading",
    color: COLORS.unknown,
    hours: ({ held }) => (held.gpuSeconds - held.readSeconds) / HOUR,
  },
  { label: "Reserved", color: COLORS.reserved, hours: (pool) => partOf(pool, "reserved") },
  { label: "Idle", color: COLORS.idle, hours: (pool) => partOf(pool, "idle") },
  { label: "Out of service", color: COLORS.unavailable, hours: (pool) => partOf(pool, "unavailable") },
];

export function wasteHeadline({ costs, total: whole }: Pick<Statement, "costs" | "total">): Headline {
  const waste = wasteOf((kind) => costs[kind]);
  const share = shareOf(waste, whole);
  const notes = present([
    `${formatPercent(share)} of the total`,
    !!costs.unavailable && `${formatUsd(costs.unavailable)} more was out of service`,
    !!costs.unobserved && `${formatUsd(costs.unobserved)} more has no usage data`,
  ]);
  const label = "Idle and unused";
  if ((costs.unobserved || costs.outside) && !NODE_KINDS.some((kind) => costs[kind])) {
    const text = waste === 0n ? "Unknown" : `${formatUsd(waste)} or more`;
    return { label, text, note: "No export shows whether the instances were in use" };
  }
  return { label, text: formatUsd(waste), note: share === null ? undefined : notes.join("; ") };
}

export function utilizationHeadline({ pools }: MonthView): Headline {
  const held = sumUse(pools.map((pool) => pool.held));
  const utilization = meanUtilization(held);
  const hours = `${hoursInWords(hoursOf(held))} held`;
  const basis = utilization === null ? `${hours}, with no readings` : `of ${hours}`;
  return {
    label: "Utilization",
    text: formatPercent(utilization),
    note: pools.length > 0 ? basis : "No pool was observed",
  };
}

export function poolsTable({ pools }: MonthView): Table {
  const types = (all: readonly string[]): string => all.slice(0, 4).join(", ") + (all.length > 4 ? ", …" : "");
  const has = (part: PoolPart): boolean => pools.some((pool) => partOf(pool, part) > 0);
  const column = (title: string, part: PoolPart) => hoursColumn<PoolMonth>(title, ({ pool }) => poolHours(pool, part));
  const table = tableOf(pools, [
    { title: "Pool", cell: ({ name, pool }) => ({ text: name, note: types(pool.instanceTypes) }) },
    { title: "Share of capacity", holds: "bar", cell: (pool) => capacityBar([pool]), sum: capacityBar(pools) },
    column("GPU-hours", "capacity"),
    column("Held", "held"),
    has("reserved") && column("Reserved", "reserved"),
    column("Idle", "idle"),
    has("unavailable") && column("Out of service", "unavailable"),
    usdColumn("Cost", ({ pool }) => pool.cost),
    usdColumn("Idle cost", ({ pool }) => pool.idleCost, "main"),
  ]);
  return { ...table, legend: CAPACITY.filter(({ hours }) => total(pools, hours) > 1e-6) };
}

function capacityBar(pools: readonly PoolMonth[]): Bar {
  const capacity = total(pools, (pool) => partOf(pool, "capacity"));
  const segments = CAPACITY.map(({ label, color, hours }) => {
    const share = ratio(total(pools, hours), capacity) ?? 0;
    return { label: `${label}: ${formatPercent(share)}`, color, share };
  });
  return { segments: segments.filter(({ share }) => share > 1e-6) };
}

export function ratesTable({ pools }: MonthView): Table {
  const rows = pools.flatMap(({ name, pool }) => pool.rates.map((rate) => ({ name, ...rate })));
  return titledTable("Rates by pool and purchase option", rows, [
    { title: "Pool", cell: ({ name }) => name },
    { title: "Bought as", holds: "text", cell: ({ purchaseOption }) => OPTION_NAMES[purchaseOption] },
    hoursColumn("GPU-hours", (rate) => rate),
    usdColumn("Cost", ({ cost }) => cost),
    { title: "List rate", cell: ({ listRatePerGpuHour: list }) => (list === null ? "" : gpuRate(list || null)) },
    { title: "Per GPU-hour", holds: "main", cell: ({ ratePerGpuHour }) => gpuRate(ratePerGpuHour) },
  ]);
}

/** Always four decimals, so that a column of them lines up. */
export function gpuRate(dollars: number | null): string {
  return dollars === null ? UNKNOWN : `${dollars < 0 ? "-" : ""}$${Math.abs(dollars).toFixed(4)}`;
}

export function ownedSection({ owned }: Statement): Section | undefined {
  const comparedWith = (type: string | null): string =>
    type ? `Compared with ${type}` : "No EC2 type to compare with";
  return section("Owned GPUs against the cloud", [
    tableOf(owned, [
      { title: "Pool", cell: (each) => ({ text: poolTitle(each), note: comparedWith(each.cloudType) }) },
      { title: "GPU-hours", cell: (each) => hoursFigure(each) },
      { title: "Own rate", cell: ({ ratePerGpuHour }) => gpuRate(ratePerGpuHour) },
      { title: "EC2 list rate", cell: ({ cloudRatePerGpuHour }) => gpuRate(cloudRatePerGpuHour) },
      amountColumn("Own cost", ({ cost }) => cost),
      { title: "At EC2 list price", cell: ({ cloudCost }) => (cloudCost === null ? UNKNOWN : formatUsd(cloudCost)) },
      { title: "Difference", cell: againstCloud },
    ]),
    note(
      "Both sides count every observed hour, idle ones too. In the cloud, idle nodes could be given back and discounts would apply.",
    ),
  ]);
}

function againstCloud({ cost, cloudCost }: OwnedFleet): string {
  if (cloudCost === null) return UNKNOWN;
  return `${formatUsd(abs(minus(cost, cloudCost)))} ${cost > cloudCost ? "more" : "less"}`;
}

const TREND_MONTHS = 5;

export function productsSection(products: readonly ProductStatement[], month: string): Section | undefined {
  const months = [...new Set(products.flatMap(({ trend }) => trend.map((each) => each.month)))].sort();
  const unitCostIn = (product: ProductStatement, when: string): number | null =>
    when === month ? product.unitCost : (product.trend.find((each) => each.month === when)?.unitCost ?? null);
  const product = {
    title: "Product",
    cell: ({ name, per, metric }: ProductStatement) => ({ text: name, note: `per ${exactNumber(per)} ${metric}` }),
  };
  const monthColumns = [...months.slice(-TREND_MONTHS), month].map((when) => ({
    title: shortMonth(when),
    holds: when === month ? ("main" as const) : undefined,
    cell: (each: ProductStatement) => formatRate(unitCostIn(each, when)),
  }));
  return section("Unit costs", [
    tableOf(products, [
      product,
      { title: "Team", holds: "text", cell: ({ team }) => team },
      { title: "Volume", cell: ({ quantity }) => (quantity === null ? "Not reported" : exactNumber(quantity)) },
      { title: "Cost", cell: ({ cost }) => formatUsd(cost) },
      { title: "Hosted price", cell: againstHosted },
      { title: "Unit cost", holds: "main", cell: unitCostAndTrend },
    ]),
    products.some(({ hostedModel }) => hostedModel) &&
      note("A billed price is the company's mean for that model: over all kinds of token, unless the unit names one."),
    months.length > 0 && titledTable("Unit cost by month", products, [product, ...monthColumns]),
  ]);
}

function unitCostAndTrend({ unitCost, trend }: ProductStatement): Phrase {
  const [text, last] = [formatRate(unitCost), trend.at(-1)];
  if (!last?.unitCost || unitCost === null) return { text };
  return { text, note: `${growth(unitCost, last.unitCost)} on ${shortMonth(last.month)}` };
}

function againstHosted({ unitCost, hostedPrice, hostedModel }: ProductStatement): Phrase {
  if (hostedPrice === null) return { text: "" };
  const billed = hostedModel && `as billed for ${hostedModel}`;
  if (!unitCost || hostedPrice === 0) return { text: formatRate(hostedPrice), note: billed };
  const multiple = unitCost / hostedPrice;
  const gap =
    multiple >= 2
      ? `${multiple.toFixed(1)} times that`
      : `${formatPercent(Math.abs(multiple - 1))} ${multiple > 1 ? "more" : "less"}`;
  return { text: formatRate(hostedPrice), note: present([billed, `ours is ${gap}`]).join("; ") };
}
