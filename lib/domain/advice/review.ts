// Decides which advice is given, and in what order.

import { groupBy, largestFirst } from "../../core/collections.js";
import { formatUsd, type Money, sumBy } from "../../core/money.js";
import { formatTime, type Month } from "../../core/time.js";
import { listedBriefly } from "../../core/words.js";
import { isRunning, type Statement } from "../statement/statement.js";
import type { Advice } from "./advice.js";
import { gapsIn, hasHistory, type TeamGaps, teamGapsIn } from "./gaps.js";
import { autoscalePool } from "./kinds/autoscale-pool.js";
import { blocksEnding } from "./kinds/block-ending.js";
import { fewerReplicas } from "./kinds/fewer-replicas.js";
import { idleNodes, idleWorkloads } from "./kinds/idle-workload.js";
import { labelWorkloads } from "./kinds/label-workloads.js";
import { lowerQuota } from "./kinds/lower-quota.js";
import { migSlice } from "./kinds/mig-slice.js";
import { notebookTimeout } from "./kinds/notebook-timeout.js";
import { groupTitle } from "./kinds/pool-facts.js";
import { prepaidIdle, unusedCommitments } from "./kinds/prepaid-idle.js";
import { savingsPlan } from "./kinds/savings-plan.js";
import { schedulePool } from "./kinds/schedule-pool.js";
import { shrinkPool } from "./kinds/shrink-pool.js";
import { smallerCard } from "./kinds/smaller-card.js";
import { timeSlice } from "./kinds/time-slice.js";
import type { Candidates } from "./kinds/workload-change.js";
import type { Lookback } from "./lookback.js";
import { type Forecast, forecastOf } from "./outlook/forecast.js";
import { type QuotaUse, quotaUses } from "./outlook/quotas.js";
import {
  type ChargebackReadiness,
  type CommitmentReadiness,
  chargebackReadiness,
  commitmentReadiness,
} from "./outlook/readiness.js";
import type { PurposeCost, TrainingRuns } from "./outlook/spending.js";
import { type PoolTrend, trendsOf } from "./outlook/trends.js";

/** Each works on what those before it have left, so no node is saved twice. The least disruptive come first. */
const POOL_ADVICE = [shrinkPool, schedulePool, autoscalePool, prepaidIdle];
const WORKLOAD_ADVICE = [idleNodes, idleWorkloads, notebookTimeout, migSlice, timeSlice, smallerCard, fewerReplicas];

/** What `advise --json` prints. Fields may be added, but never changed or removed. */
export interface Review {
  readonly format: 1;
  readonly month: Month;
  readonly currency: string;
  /** The hours that it is drawn from. Null if no cluster's node was paid for. */
  readonly period: { readonly start: string; readonly end: string } | null;
  /** Of all the advice. */
  readonly monthlySaving: Money;
  /** Only what someone should act on, the largest saving first. */
  readonly advice: readonly Advice[];
  /** What could not be judged, so that silence is not taken for health. */
  readonly gaps: readonly string[];
  /** The same for each team that has any. */
  readonly teamGaps: readonly TeamGaps[];
  /** Whether any pool was observed for long enough. */
  readonly isJudged: boolean;
  readonly forecast: Forecast | null;
  readonly trends: readonly PoolTrend[];
  readonly readiness: { readonly chargeback: ChargebackReadiness; readonly commitment: CommitmentReadiness };
  readonly quotas: readonly QuotaUse[];
  readonly purposes: readonly PurposeCost[];
  readonly trainingRuns: TrainingRuns;
}

/**
 * Each piece of advice takes the nodes that it saves out of the lookback's groups, so a lookback serves one review.
 *
 * @param earlier The statements of up to twelve months before.
 */
export function review(lookback: Lookback, statement: Statement, earlier: readonly Statement[]): Review {
  const { period, spending } = lookback;
  const quotas = quotaUses(lookback);
  const purposes = spending.purposes(statement.costs.gpu ?? 0n);
  const gaps = gapsIn(lookback, statement);
  const teamGaps = teamGapsIn(lookback, statement);
  const isJudged = [...lookback.groups.values()].some((group) => hasHistory(group, period));
  const warnings = blocksEnding(lookback);
  const { savings, withheld } = savingsIn(lookback);
  const commitment = commitmentReadiness(lookback);
  const found = [
    ...savings,
    ...savingsPlan(commitment, period),
    ...warnings,
    ...unusedCommitments(lookback),
    ...labelWorkloads(lookback, statement.ownerCoverage),
    ...quotas.flatMap((quota) => lowerQuota(quota, lookback) ?? []),
  ];
  const byPrepaid = largestFirst(found, (each) => each.prepaid);
  const advice = largestFirst(byPrepaid, (each) => each.monthlySaving);
  return {
    format: 1,
    month: statement.month,
    currency: statement.currency,
    period: period.hours > 0 ? { start: formatTime(period.startsAt), end: formatTime(period.endsAt) } : null,
    monthlySaving: savingOf(advice),
    advice,
    gaps: [...gaps, ...withheld],
    teamGaps,
    isJudged,
    forecast: isRunning(statement) ? forecastOf(lookback, statement) : null,
    trends: trendsOf(lookback),
    readiness: {
      chargeback: chargebackReadiness(statement, earlier, period.policy),
      commitment,
    },
    quotas,
    purposes,
    trainingRuns: spending.trainingRuns(purposes),
  };
}

/** The part of a review that one team may be shown. */
export type TeamReview = Pick<
  Review,
  "format" | "month" | "currency" | "period" | "monthlySaving" | "advice" | "gaps" | "isJudged"
> & {
  readonly team: string;
};

export function reviewForTeam(whole: Review, team: string): TeamReview {
  const { format, month, currency, period, isJudged } = whole;
  const { advice, gaps } = adviceForTeam(whole, team);
  return { format, month, currency, team, period, monthlySaving: savingOf(advice), advice, gaps, isJudged };
}

export function adviceForTeam(
  { advice, teamGaps }: Pick<Review, "advice" | "teamGaps">,
  team: string,
): Pick<Review, "advice" | "gaps"> {
  const gaps = teamGaps.find((each) => each.team === team)?.gaps ?? [];
  return { advice: advice.filter((each) => each.team === team), gaps };
}

export function savingOf(advice: readonly Advice[]): Money {
  return sumBy(advice, (each) => each.monthlySaving);
}

/** `withheld` says why a pool is not told to give up nodes that stood empty. */
function savingsIn({ groups, workloads, period }: Lookback): { savings: Advice[]; withheld: string[] } {
  const byGroup = groupBy(workloads, (workload) => workload.group);
  const withheld: string[] = [];
  const savings = [...groups].flatMap(([key, group]) => {
    if (!hasHistory(group, period)) return [];
    // Nodes that the owner has chosen to keep must not come back under another kind of advice.
    const found = POOL_ADVICE.flatMap((kind) => kind(group, period) ?? []);
    const wanted = found.filter(({ kind }) => !period.ignores(kind, group));
    const unsafe = group.queue.reasons.length > 0 ? wanted.filter((each) => wouldLengthenQueue(each, found)) : [];
    if (unsafe.length > 0) {
      withheld.push(
        `There is no advice to take nodes out of ${groupTitle(group)}, though its empty ones cost ` +
          `${formatUsd(savingOf(unsafe))} a month: ${listedBriefly(group.queue.reasons)}.`,
      );
    }
    const own = new Set(byGroup.get(key)?.filter(({ days }) => days.length > 0));
    const candidates: Candidates = { group, period, workloads: own, scaledDown: new Map() };
    return [...wanted.filter((each) => !unsafe.includes(each)), ...WORKLOAD_ADVICE.flatMap((kind) => kind(candidates))];
  });
  return { savings, withheld };
}

/** A schedule keeps the pool whole in the hours of waiting, unless it is for a pool that was first made smaller. */
function wouldLengthenQueue({ kind }: Advice, all: readonly Advice[]): boolean {
  if (kind === "schedule-pool") return all.some((each) => each.kind === "shrink-pool");
  return kind !== "prepaid-idle";
}
