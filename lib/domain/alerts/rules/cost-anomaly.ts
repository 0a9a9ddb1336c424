// Alerts when a team or a pool cost far more yesterday than is usual for it, and names what changed.

import { least, range } from "d3-array";
import { groupBy, keyOf, largestFirst, present } from "../../../core/collections.js";
import {
  fromDollars,
  larger,
  type Money,
  minus,
  negated,
  shareOf,
  sum,
  sumBy,
  times,
  toDollars,
} from "../../../core/money.js";
import { DAY, dayOf, dayStart, hoursIn, type Instant } from "../../../core/time.js";
import { dateFormat, formatPercent, listed } from "../../../core/words.js";
import { LATE_SECONDS } from "../../usage/cluster-hour.js";
import type { Alert, AlertInputs, AlertSubject, Verdict } from "../alert.js";
import { type Baseline, baselineOf, limitOf } from "../baseline.js";
import { type ClusterHistory, DETAIL_DAYS, HISTORY_DAYS, useOn } from "../history/cluster.js";
import type { DayUse, WorkloadUse } from "../history/days.js";
import { profileKey, shareOfDay } from "../history/hourly-profiles.js";
import { type GpuTime, sumTime, timeOf } from "../history/node-class.js";
import { costFields, estimated, HOURS_A_MONTH, roughUsd } from "../words.js";
import { outsideAnomaly } from "./outside-anomaly.js";

/** A team's held GPUs, or all of a pool's. */
interface CostScope {
  readonly key: string;
  readonly subject: AlertSubject;
  readonly name: string;
  readonly profile: string;
  readonly clusters: readonly ClusterHistory[];
  timeOn(day: DayUse): GpuTime;
  includes(workload: WorkloadUse): boolean;
}

type DayDollars = { readonly start: Instant; readonly dollars: number | null };

/** A scope's day, beside the days before it. */
interface JudgedDay {
  readonly scope: CostScope;
  /** Dollars, scaled up where hours are missing. */
  readonly whole: number;
  readonly pastDays: readonly DayDollars[];
  readonly baseline: Baseline;
}

interface Cause {
  readonly workload: WorkloadUse;
  readonly controllers: readonly string[];
  readonly rise: Money;
  readonly isNew: boolean;
}

const NEW_CLUSTER_DAYS = 7;
/** An earlier day with fewer observed hours than this is left out of the baseline. */
const MIN_HOURS = 16;
/** A day with gaps is scaled up to a whole one, but by no more than this. */
const MAX_SCALE = 4;
/** The least shares of the rise that are named: what prints as 5% for a workload, and as 10% for all the rest. */
const WORTH_NAMING = { workload: 0.045, rest: 0.095 };
/** An open alert is told again on a day that costs this many times the highest before it. */
const FRESH_JUMP = 2;

const weekdayName = dateFormat({ weekday: "long" });

export function costAnomaly(inputs: AlertInputs): Verdict {
  const { now, policy } = inputs;
  const day = dayStart(now) - DAY;
  // A cluster that has just begun to export would look like a rise in the cost of every team on it.
  const clusters = inputs.clusters.filter(
    (cluster) => useOn(cluster, day) && (cluster.days[0]?.start ?? day) <= day - NEW_CLUSTER_DAYS * DAY,
  );
  const isArriving = now < day + DAY + LATE_SECONDS && inputs.clusters.some(({ through }) => through < day + DAY);
  const scopes = [...teamScopes(clusters, day), ...poolScopes(clusters, day, inputs)];
  const judged = scopes.flatMap((scope) => judge(scope, day, inputs) ?? []);
  // A spike that goes on is soon no new high, but it is not over until it has fallen or has become the usual.
  const stillHigh = judged.filter(({ whole, baseline }) => whole > baseline.usual * policy.alerts.costAnomaly.times);
  const outside = outsideAnomaly(inputs);
  return {
    firing: [...judged.flatMap((each) => alertFor(each, day, inputs) ?? []), ...outside.firing],
    undecided: (open) => isArriving || stillHigh.some(({ scope }) => scope.key === open.key) || outside.undecided(open),
  };
}

function teamScopes(clusters: readonly ClusterHistory[], day: Instant): CostScope[] {
  const teamsOf = (days: readonly (DayUse | undefined)[]): Set<string> =>
    new Set(days.flatMap((each) => Object.values(each?.teams ?? {}).map(({ team }) => team)));
  const known = new Map(clusters.map((cluster) => [cluster, teamsOf(cluster.days)]));
  const byTeam = new Map(
    clusters.flatMap(({ days }) => days.map((each) => [each, groupBy(Object.values(each.teams), ({ team }) => team)])),
  );
  return [...teamsOf(clusters.map((cluster) => useOn(cluster, day)))].map((team) => ({
    key: keyOf("team", team),
    subject: { team },
    name: `Team ${team}`,
    profile: profileKey("team", team),
    clusters: clusters.filter((cluster) => known.get(cluster)?.has(team)),
    timeOn: (each) => timeOf(byTeam.get(each)?.get(team) ?? []),
    includes: (workload) => workload.team === team,
  }));
}

function poolScopes(clusters: readonly ClusterHistory[], day: Instant, { policy, prices }: AlertInputs): CostScope[] {
  const poolOf = (key: string): string => prices.nodeClass(key)?.pool ?? "";
  return clusters.flatMap((cluster) =>
    [...new Set(Object.keys(useOn(cluster, day)?.capacity ?? {}).map(poolOf))].map((pool) => ({
      key: keyOf("pool", cluster.name, pool),
      subject: { team: policy.idle.to, cluster: cluster.name, pool },
      name: `Pool ${pool} in ${cluster.name}`,
      profile: profileKey("pool", pool),
      clusters: [cluster],
      timeOn: ({ capacity }) => Object.fromEntries(Object.entries(capacity).filter(([key]) => poolOf(key) === pool)),
      includes: ({ shape }) => poolOf(shape) === pool,
    })),
  );
}

/** Dollars for the whole of a day, going by its observed hours. Null if a cluster has too few of them. */
function dollarsOn(scope: CostScope, start: Instant, minHours: number, { prices }: AlertInputs): number | null {
  let dollars = 0;
  for (const cluster of scope.clusters) {
    const day = useOn(cluster, start);
    if (!day || hoursIn(day.hours).length < minHours) return null;
    const share = shareOfDay(cluster.rhythms, scope.profile, day.hours);
    dollars += toDollars(prices.cost(scope.timeOn(day))) / Math.max(share, 1 / MAX_SCALE);
  }
  return dollars;
}

/** Undefined with too little to go by. A scope's history begins on its first day with any cost. */
function judge(scope: CostScope, day: Instant, inputs: AlertInputs): JudgedDay | undefined {
  const earlier = range(day - (HISTORY_DAYS - 1) * DAY, day, DAY);
  const pastDays = earlier.map((start) => ({ start, dollars: dollarsOn(scope, start, MIN_HOURS, inputs) }));
  const first = pastDays.findIndex(({ dollars }) => dollars);
  const baseline = first < 0 ? undefined : baselineOf(pastDays.slice(first).map(({ dollars }) => dollars));
  const whole = dollarsOn(scope, day, 1, inputs);
  return baseline && whole ? { scope, whole, pastDays, baseline } : undefined;
}

function alertFor(
  { scope, whole, pastDays, baseline }: JudgedDay,
  day: Instant,
  inputs: AlertInputs,
): Alert | undefined {
  const settings = inputs.policy.alerts.costAnomaly;
  const seen = scope.clusters.flatMap((cluster) => useOn(cluster, day) ?? []);
  const cost = inputs.prices.estimate(sumTime(seen.map(scope.timeOn)));
  if (!cost || whole <= limitOf(baseline, settings)) return undefined;
  // The figures that people see are those of the observed hours alone.
  const usual = fromDollars((baseline.usual * toDollars(cost.amount)) / whole);
  const rise = minus(cost.amount, usual);
  if (rise < settings.minRise) return undefined;
  const hours = seen.some((each) => hoursIn(each.hours).length < 24) ? "the exported hours of " : "";

  const causes = causesOf(scope, day, usualDay(pastDays, day, baseline.usual), inputs);

  const monthlyCost = times(rise, HOURS_A_MONTH / 24);
  const main = causes.find((cause) => cause.rise * 5n >= rise * 4n);
  const place = main && inputs.prices.nodeClass(main.workload.shape);
  return {
    kind: "cost-anomaly",
    key: scope.key,
    ...(main && {
      ...{ cluster: place?.cluster, pool: place?.pool, namespace: main.workload.namespace },
      ...{ workload: main.workload.name, controllers: main.controllers },
    }),
    ...scope.subject,
    since: day,
    stage: whole >= FRESH_JUMP * baseline.highest ? day : 0,
    title: `${scope.name} cost ${roughUsd(cost.amount)} on ${dayOf(day)}, where ${roughUsd(usual)} is usual for ${hours}a ${weekdayName(day * 1000)}`,
    detail: `${whatChanged(scope, causes, rise)} Its costliest recent day until then came to ${roughUsd(fromDollars(baseline.highest))}.`,
    ...costFields(rise, monthlyCost, estimated(cost), { past: "more that day", ahead: "more a month" }),
    nextStep: "Check that this was meant. If it was, do nothing: a level that lasts becomes the usual one.",
  };
}

/** The recent day that came closest to the usual figure, of the same weekday if there is one. */
function usualDay(pastDays: readonly DayDollars[], day: Instant, usual: number): Instant {
  const recent = pastDays.filter(({ start, dollars }) => dollars !== null && start > day - (DETAIL_DAYS - 1) * DAY);
  const alike = recent.filter(({ start }) => (day - start) % (7 * DAY) === 0);
  const latestFirst = (alike.length > 0 ? alike : recent).toReversed();
  return least(latestFirst, ({ dollars }) => Math.abs((dollars ?? 0) - usual))?.start ?? day - DAY;
}

/** The workloads that cost more than on a usual day, by how much more. */
function causesOf(scope: CostScope, day: Instant, usual: Instant, { prices }: AlertInputs): Cause[] {
  const causes = scope.clusters.flatMap(({ days }) => {
    const workloadsOn = (test: (start: Instant) => boolean): Map<string, [WorkloadUse, ...WorkloadUse[]]> =>
      groupBy(
        days.flatMap((each) => (test(each.start) ? Object.values(each.workloads).filter(scope.includes) : [])),
        ({ team, namespace, family }) => keyOf(team, namespace, family),
      );
    const [then, ever] = [workloadsOn((start) => start === usual), workloadsOn((start) => start < day)];
    return [...workloadsOn((start) => start === day)].map(([key, uses]) => ({
      workload: uses[0],
      controllers: [...new Set(present(uses.map(({ controller }) => controller)))],
      rise: minus(prices.cost(timeOf(uses)), prices.cost(timeOf(then.get(key) ?? []))),
      isNew: !ever.has(key),
    }));
  });
  return largestFirst(causes, ({ rise }) => rise).filter(({ rise }) => rise > 0n);
}

function whatChanged({ subject }: CostScope, causes: readonly Cause[], rise: Money): string {
  const grown = sumBy(causes, (cause) => cause.rise);
  const share = (part: Money): number => shareOf(part, larger(grown, rise)) ?? 0;
  const largest = causes.slice(0, 3).filter((cause) => share(cause.rise) >= WORTH_NAMING.workload);
  const parts = largest.map(({ workload: { name, namespace, team }, rise, isNew }) => {
    const owner = subject.pool === undefined ? "" : `team ${team}, `;
    return `${name} in ${namespace} (${owner}${isNew ? "new" : "grown"}, +${roughUsd(rise)}, ${formatPercent(share(rise))} of the rise)`;
  });
  const rest = share(sum([rise, ...largest.map((cause) => negated(cause.rise))]));
  const remainder = subject.pool === undefined ? "smaller workloads" : "smaller workloads or GPUs that nobody held";
  if (rest >= WORTH_NAMING.rest) parts.push(`${remainder} (${formatPercent(rest)})`);
  return `What changed: ${listed(parts)}.`;
}
