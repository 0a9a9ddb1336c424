import { entry, groupBy, keyOf, sortedBy } from "../../core/collections.js";
import { type Money, minus, perUnit, plus, sum, sumBy } from "../../core/money.js";
import { DAY, daysOf, HOUR, type HourMask, hoursIn, type Instant, type Month, startOf } from "../../core/time.js";
import type { DayActivity } from "../activity/day-activity.js";
import type { BoughtNodes, GroupDay, QuotaDay, UnusedDay } from "../activity/day-evidence.js";
import { groupKey } from "../activity/node-groups.js";
import { WEEK_HOURS } from "../activity/schedule.js";
import { heldIdleCost, wasteOf } from "../activity/waste.js";
import type { PricedTerm } from "../bill/aws/blocks.js";
import { isUnusedByMonth } from "../bill/priced-hour.js";
import { type Kind, poolKey } from "../ledger/line.js";
import type { DaySummary } from "../ledger/summary.js";
import { isBeforeStart, type Policy } from "../policy/schema.js";
import { NodeGroup } from "./node-group.js";
import { Spending } from "./outlook/spending.js";
import { type AtOffset, DAY_HOURS, LOOKBACK, Period } from "./period.js";
import { queueFinder, type Wait, waitsOf } from "./queues.js";
import { addWorkloadDay, dropUnneededDays, finishWorkloads, type Workload } from "./workloads.js";

const WHOLE_DAY: HourMask = 2 ** DAY_HOURS - 1;

/** What one day cost. */
export interface DayCost {
  readonly start: Instant;
  readonly blocks: Money;
  /** Without credits, Capacity Blocks and monthly fees, none of which a past day says anything about. */
  readonly recurring: Money;
  readonly unobserved: Money;
  /** Of observed nodes and unused commitments. */
  readonly known: Money;
  /** Waste, and what teams held and left idle. */
  readonly wasted: Money;
}

/** All that advice knows of the period's days. */
export interface Lookback {
  readonly period: Period;
  /** For what the bill shows by itself: the period, or the month's billed days where no cluster's node was paid for. */
  readonly billed: Period;
  readonly groups: ReadonlyMap<string, NodeGroup>;
  /** Those seen in the last week. */
  readonly workloads: readonly Workload[];
  /** Newest first, like all lists of days here. */
  readonly quotas: readonly AtOffset<QuotaDay>[];
  readonly unused: readonly AtOffset<UnusedDay>[];
  readonly costs: readonly DayCost[];
  /** Of the month itself. */
  readonly spending: Spending;
}

/** Takes in days one at a time, newest first, so that only one day's workloads are ever in memory whole. */
export class LookbackBuilder {
  readonly #origin: Instant;
  readonly #length: number;
  readonly #groups = new Map<string, NodeGroup>();
  readonly #observed = new Map<string, number[]>();
  readonly #workloads = new Map<string, Workload>();
  readonly #quotas: AtOffset<QuotaDay>[] = [];
  readonly #waits: Wait[] = [];
  readonly #unused: AtOffset<UnusedDay>[] = [];
  readonly #costs: DayCost[] = [];
  readonly #spending = new Spending();
  #billed: { first: number; end: number } | undefined;
  #paid: { first: number; end: number } | undefined;

  /** @param billedUntil The end of a bill that is not final. Later hours lack part of their cost, and are left out. */
  constructor(
    private readonly month: Month,
    private readonly policy: Policy,
    private readonly billedUntil: Instant | null,
  ) {
    this.#origin = startOf(month) - LOOKBACK;
    this.#length = LOOKBACK / HOUR + daysOf(month).length * DAY_HOURS;
  }

  /** Whether a day lies within the month, or within thirty days of the last paid hour that has been added. */
  wants(day: string): boolean {
    return startOf(day) + DAY > this.#instantOf(this.#earliest());
  }

  add(summary: DaySummary, { day, workloads, evidence }: DayActivity): void {
    const offset = (startOf(day) - this.#origin) / HOUR;
    const ofMonth = day.startsWith(this.month);
    // An observed hour with no nodes counts too: a fleet that has gone needs no advice.
    const paidOrObserved = evidence.observed.reduce((mask, { hours }) => mask | hours, evidence.paidHours);
    const paid = this.#hoursOf(paidOrObserved, offset);
    if (paid[0] !== undefined && (ofMonth || this.#paid)) {
      this.#paid = { first: paid[0], end: this.#paid?.end ?? Math.max(...paid) + 1 };
    }
    const whole = ofMonth && summary.cells.length > 0 ? this.#hoursOf(WHOLE_DAY, offset) : [];
    const billed = whole.filter((hour) => !isBeforeStart(this.policy, this.#instantOf(hour)));
    if (billed[0] !== undefined) this.#billed = { first: billed[0], end: this.#billed?.end ?? Math.max(...billed) + 1 };
    for (const { cluster, hours } of evidence.observed) {
      entry(this.#observed, cluster, () => []).push(...this.#hoursOf(hours, offset));
    }
    for (const group of evidence.groups) {
      const known = entry(this.#groups, groupKey(group), () => new NodeGroup(group, this.#length));
      known.addDay(group, offset, (bought) => nodeHourPrice(group, bought, summary));
      this.#waits.push(...waitsOf(group, offset));
    }
    const recent = offset + 24 > (this.#paid?.end ?? 0) - WEEK_HOURS;
    for (const workload of workloads) {
      addWorkloadDay(this.#workloads, workload, offset, recent);
      if (ofMonth) this.#spending.add(workload, startOf(day));
    }
    for (const workload of this.#workloads.values()) dropUnneededDays(workload, this.#paid?.end ?? 0);
    for (const quota of evidence.quotas) this.#quotas.push({ ...quota, offset });
    for (const unused of evidence.unused) this.#unused.push({ ...unused, offset });
    this.#costs.push(dayCostOf(summary, { workloads, evidence }));
  }

  finish(terms: readonly PricedTerm[]): Lookback {
    const monthStart = LOOKBACK / HOUR;
    const { first, end } = this.#paid ?? { first: monthStart, end: monthStart };
    const period = new Period(this.month, this.policy, terms, this.#origin, Math.max(first, this.#earliest()), end);
    const workloads = finishWorkloads(this.#workloads);
    const queueOf = queueFinder(period, this.#waits, this.#quotas, workloads);
    for (const [pool, types] of groupBy(this.#groups.values(), poolKey)) {
      const queue = queueOf(pool);
      for (const group of types) {
        const observed = this.#observed.get(group.cluster) ?? [];
        group.hours = observed.filter((hour) => hour >= period.first && hour < end).sort((a, b) => a - b);
        group.queue = queue;
        group.mixed = types.length > 1;
      }
    }
    const days = period.hours === 0 && this.#billed;
    return {
      period,
      billed: days ? new Period(this.month, this.policy, terms, this.#origin, days.first, days.end) : period,
      groups: new Map(sortedBy(this.#groups, ([key]) => key)),
      workloads,
      quotas: this.#quotas,
      unused: this.#unused,
      costs: this.#costs,
      spending: this.#spending,
    };
  }

  /** The month's first hour, or thirty days before the period's end if that is earlier. */
  #earliest(): number {
    const lookback = LOOKBACK / HOUR;
    return this.#paid ? Math.min(lookback, this.#paid.end - lookback) : lookback;
  }

  #instantOf(hour: number): Instant {
    return this.#origin + hour * HOUR;
  }

  #hoursOf(mask: HourMask, offset: number): number[] {
    const until = this.billedUntil ?? Number.POSITIVE_INFINITY;
    return hoursIn(mask).flatMap((hour) => (this.#instantOf(offset + hour) < until ? [offset + hour] : []));
  }
}

/** The day's mean for a node-hour as AWS billed it, which a pool rate in the policy does not move. */
function nodeHourPrice(group: GroupDay, { option }: BoughtNodes, { pools }: DaySummary): Money {
  const key = keyOf(groupKey(group), option);
  const billed = pools.find((pool) => pool.pool === group.pool && keyOf(groupKey(pool), pool.purchaseOption) === key);
  return billed && billed.capacitySeconds > 0 ? perUnit(billed.cost, billed.capacitySeconds / HOUR / group.cards) : 0n;
}

function dayCostOf(summary: DaySummary, { workloads, evidence }: Pick<DayActivity, "workloads" | "evidence">): DayCost {
  const ofKind = (wanted: Kind): Money => sumBy(summary.cells, ({ kind, cost }) => (kind === wanted ? cost : 0n));
  const total = sumBy(summary.cells, (cell) => cell.cost);
  const nodes = sumBy(summary.pools, (pool) => pool.cost);
  const monthlyFees = sumBy(evidence.unused.filter(isUnusedByMonth), ({ cost }) => cost);
  return {
    start: startOf(summary.day),
    blocks: summary.blockCost,
    recurring: minus(total, sum([ofKind("credit"), summary.blockCost, monthlyFees])),
    unobserved: ofKind("unobserved"),
    known: plus(nodes, ofKind("unused")),
    wasted: plus(wasteOf(ofKind), sumBy(workloads, heldIdleCost)),
  };
}
