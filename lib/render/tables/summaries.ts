import { formatCents, type Money } from "../../core/money.js";
import type { PoolMonth, PoolOnDay } from "../../domain/activity/pool-months.js";
import { costCenterIds } from "../../domain/activity/roll-ups.js";
import type { PeriodStatement, PeriodTeam } from "../../domain/costs/period-statement.js";
import { KINDS, type Kind } from "../../domain/ledger/line.js";
import { tidy } from "../../domain/statement/figures.js";
import {
  type BookedAmount,
  bookingsOf,
  POOL_PARTS,
  type Statement,
  type TeamStatement,
} from "../../domain/statement/statement.js";
import { meanUtilization } from "../../domain/usage/busy.js";
import { csvOf, neuronColumns, numberCell, textCell } from "./csv.js";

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
    ...neuronColumns(teams, { neuron_hours: (team) => team.neuronHours }),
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
    ...neuronColumns(teams, { neuron_hours: (team) => team.neuronHours }),
  });
}

/** A row for each pool and day on which it was observed. */
export function idleCsv(pools: readonly PoolMonth[]): string {
  const rows = pools.flatMap(({ pool, days }) => days.map((day) => ({ ...day, pool })));
  const neuronHours = POOL_PARTS.map(
    (part) => [`${part}_neuron_hours`, ({ hours }: PoolOnDay) => hours[part].neuronHours] as const,
  );
  return csvOf(rows, {
    day: ({ day }) => day,
    cluster: ({ pool }) => textCell(pool.cluster),
    pool: ({ pool }) => textCell(pool.pool),
    capacity_gpu_hours: ({ hours }) => numberCell(hours.capacity.gpuHours),
    held_gpu_hours: ({ hours }) => numberCell(hours.held.gpuHours),
    reserved_gpu_hours: ({ hours }) => numberCell(hours.reserved.gpuHours),
    idle_gpu_hours: ({ hours }) => numberCell(hours.idle.gpuHours),
    idle_share: ({ idleShare }) => numberCell(tidy(idleShare)),
    idle_cost: ({ idleCost }) => formatCents(idleCost),
    utilization: ({ held }) => numberCell(tidy(meanUtilization(held))),
    unavailable_gpu_hours: ({ hours }) => numberCell(hours.unavailable.gpuHours),
    ...neuronColumns(rows, Object.fromEntries(neuronHours)),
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
