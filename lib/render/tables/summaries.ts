import { total } from "../../core/collections.js";
import { formatCents, type Money } from "../../core/money.js";
import type { PoolMonth } from "../../domain/activity/pool-months.js";
import { costCenterIds } from "../../domain/activity/roll-ups.js";
import type { PeriodStatement, PeriodTeam } from "../../domain/costs/period-statement.js";
import { KINDS, type Kind, poolKey } from "../../domain/ledger/line.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import { gpuHours, tidy } from "../../domain/statement/figures.js";
import { type BookedAmount, bookingsOf, type Statement, type TeamStatement } from "../../domain/statement/statement.js";
import { meanUtilization } from "../../domain/usage/busy.js";
import { csvOf, numberCell, textCell } from "./csv.js";

/** Their columns follow all others, for programs that read columns by their place. */
const LATER_KINDS: readonly Kind[] = ["unavailable", "hosted"];

const CHARGES: Readonly<Record<string, (team: TeamStatement | PeriodTeam) => string>> = {
  cost_center: (team) => textCell(costCenterIds(team).join(" / ")),
  total: ({ total }) => formatCents(total),
  ...kindColumns(KINDS.filter((kind) => !LATER_KINDS.includes(kind))),
  gpu_hours: (team) => numberCell(team.gpuHours),
  utilization: ({ utilization }) => numberCell(utilization),
};

export function periodChargesCsv({ period, status, teams }: PeriodStatement): string {
  return csvOf<PeriodTeam>(teams, {
    period: () => period.name,
    status: () => status,
    team: ({ name }) => textCell(name),
    business_unit: ({ bookings }) => unitsCell(bookings),
    ...CHARGES,
    budget: ({ budget }) => amountCell(budget),
    ...kindColumns(LATER_KINDS),
  });
}

/** A row for each team. Every kind has its column every month, so that a spreadsheet built on it keeps working. */
export function chargesCsv({ month, status, teams }: Statement): string {
  return csvOf<TeamStatement>(teams, {
    month: () => month,
    status: () => status,
    team: ({ name }) => textCell(name),
    business_unit: (team) => unitsCell(bookingsOf(team)),
    ...CHARGES,
    usage_based_cost: ({ usageBasedCost }) => formatCents(usageBasedCost),
    budget: ({ budget }) => amountCell(budget),
    previous_total: ({ previousTotal }) => amountCell(previousTotal),
    ...kindColumns(LATER_KINDS),
  });
}

/** A row for each pool and day on which it was observed. */
export function idleCsv(pools: readonly PoolMonth[], days: readonly DaySummary[]): string {
  const rows = pools.flatMap(({ pool, days }) => days.map((day) => ({ ...day, pool })));
  const hours = (seconds: number): string => numberCell(gpuHours(seconds));
  return csvOf(rows, {
    day: ({ day }) => day,
    cluster: ({ pool }) => textCell(pool.cluster),
    pool: ({ pool }) => textCell(pool.pool),
    capacity_gpu_hours: ({ capacitySeconds }) => hours(capacitySeconds),
    held_gpu_hours: ({ held }) => hours(held.gpuSeconds),
    reserved_gpu_hours: ({ reservedSeconds }) => hours(reservedSeconds),
    idle_gpu_hours: ({ idleSeconds }) => hours(idleSeconds),
    idle_share: ({ idleShare }) => numberCell(tidy(idleShare)),
    idle_cost: ({ idleCost }) => formatCents(idleCost),
    utilization: ({ held }) => numberCell(tidy(meanUtilization(held))),
    unavailable_gpu_hours: ({ day, pool }) => {
      const parts = days.find((each) => each.day === day)?.pools.filter((each) => poolKey(each) === poolKey(pool));
      return hours(total(parts ?? [], (part) => part.unavailableSeconds));
    },
  });
}

function kindColumns(kinds: readonly Kind[]): Record<string, (team: Pick<PeriodTeam, "costs">) => string> {
  return Object.fromEntries(kinds.map((kind) => [kind, ({ costs }) => formatCents(costs[kind] ?? 0n)]));
}

function amountCell(amount: Money | null): string {
  return amount === null ? "" : formatCents(amount);
}

function unitsCell(bookings: readonly BookedAmount[]): string {
  return textCell([...new Set(bookings.flatMap(({ unit }) => unit ?? []))].join(" / "));
}
