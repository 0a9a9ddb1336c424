// Alerts when a pool's billed rate has shifted and stayed there, and names the cause.

import { median, quantile } from "d3-array";
import { at, groupBy, keyOf, largestFirst } from "../../../core/collections.js";
import { abs, fromDollars, sumBy, times, toDollars } from "../../../core/money.js";
import { DAY, dayOf } from "../../../core/time.js";
import { formatPercent, formatRate } from "../../../core/words.js";
import type { PurchaseOption } from "../../bill/priced-hour.js";
import type { Alert, AlertInputs, Verdict } from "../alert.js";
import { type BilledRate, gpuHoursOf } from "../bill-facts.js";
import { HOURS_A_MONTH, roughUsd } from "../words.js";

type DayRates = readonly [BilledRate, ...BilledRate[]];

const MIN_EARLIER_DAYS = 3;
/** After this many days beyond those that it takes to open, the new rate is simply the rate. */
const NEWS_DAYS = 7;
/** A smaller move of the pool's hours between purchase options or instance types is not the cause. */
const MIN_MOVE = 0.1;

const OPTION_NAMES: Readonly<Record<PurchaseOption, string>> = {
  "on-demand": "on-demand",
  spot: "Spot",
  reserved: "Reserved Instances",
  "savings-plan": "a Savings Plan",
  "capacity-block": "a Capacity Block",
  mixed: "partly covered hours",
  "rate-card": "a rate card",
};

const ON_DEMAND_CAUSES: Readonly<Partial<Record<string, string>>> = {
  spot: "Spot fell back to on-demand",
  reserved: "Reserved Instances expired, or now cover other usage",
  "savings-plan": "A Savings Plan lapsed, or now covers other usage",
  "capacity-block": "A Capacity Block ended",
};

export function rateChange(inputs: AlertInputs): Verdict {
  const { bill, now, policy } = inputs;
  const through = Math.min(now, bill?.through ?? 0);
  const whole = bill?.rates.filter(({ day, pool }) => pool !== null && day + DAY <= through) ?? [];
  const pools = groupBy(whole, ({ cluster, pool }) => keyOf(cluster, pool));
  const isBehind = through < now - policy.alerts.staleBill.after;
  const firing = [...pools].flatMap(([key, rates]) => {
    const days = [...groupBy(rates, ({ day }) => day).values()];
    const isRunning = at(rates, rates.length - 1).day + 3 * DAY > through;
    return (isRunning && !isBehind && shiftOf(key, days, inputs)) || [];
  });
  return { firing, undecided: () => isBehind };
}

function rateOf(rates: readonly BilledRate[]): number {
  return toDollars(sumBy(rates, ({ cost }) => cost)) / gpuHoursOf(rates);
}

/** Finds the longest run of latest days whose rates are all above the range of the days before, or all below it. */
function shiftOf(key: string, days: readonly DayRates[], inputs: AlertInputs): Alert | undefined {
  const { by, days: least } = inputs.policy.alerts.rateChange;
  const rates = days.map(rateOf);
  for (let first = MIN_EARLIER_DAYS; first <= days.length - least; first++) {
    const [before, after] = [rates.slice(0, first), rates.slice(first)];
    const [lowest = 0, usual = 0, highest = 0] = [0.1, 0.5, 0.9].map((share) => quantile(before, share));
    const high = Math.max(usual * (1 + by), highest * (1 + by / 2));
    const low = Math.min(usual * (1 - by), lowest * (1 - by / 2));
    if (Math.min(...after) < high - 1e-9 && Math.max(...after) > low + 1e-9) continue;
    if (after.length > least + NEWS_DAYS) return undefined;
    return alertFor(key, days.slice(0, first), days.slice(first), inputs);
  }
  return undefined;
}

function alertFor(key: string, before: DayRates[], after: DayRates[], { policy }: AlertInputs): Alert | undefined {
  const [{ cluster, pool, day: since }] = at(after, 0);
  const [was, is] = [median(before, rateOf) ?? 0, rateOf(after.flat())];
  const costSoFar = times(fromDollars(is - was), gpuHoursOf(after.flat()));
  const monthlyCost = times(costSoFar, HOURS_A_MONTH / 24 / after.length);
  if (abs(monthlyCost) < policy.alerts.rateChange.minMonthlyCost) return undefined;
  const rose = is > was;
  return {
    kind: "rate-change",
    key: keyOf(key, rose ? "up" : "down"),
    team: policy.idle.to,
    cluster: cluster ?? undefined,
    pool: pool ?? undefined,
    since,
    title: `The rate of pool ${pool} in ${cluster} ${rose ? "rose" : "fell"} from ${formatRate(was)} to ${formatRate(is)} a GPU-hour`,
    detail: `It has been ${formatPercent(Math.abs(is / was - 1))} ${rose ? "higher" : "lower"} since ${dayOf(since)}. ${causeOf(before.flat(), after.flat())}`,
    costSoFar,
    monthlyCost,
    costText: `${roughUsd(abs(costSoFar))} ${rose ? "more" : "less"} so far, and ${roughUsd(abs(monthlyCost))} a month if it goes on (an estimate from the bill).`,
    nextStep: rose
      ? "Renew the commitment or restore the cheaper capacity, or tell the pool's teams that their rate has risen."
      : "Check that the saving will last before budgets count on it.",
  };
}

function causeOf(before: readonly BilledRate[], after: readonly BilledRate[]): string {
  const option = largestMove(before, after, (rate) => rate.purchaseOption);
  if (option) {
    const cause = option.to === "on-demand" ? ON_DEMAND_CAUSES[option.from] : undefined;
    const move = `${formatPercent(option.share)} of its GPU-hours moved from ${OPTION_NAMES[option.from]} to ${OPTION_NAMES[option.to]}.`;
    return cause ? `${cause}: ${move}` : move;
  }
  const type = largestMove(before, after, (rate) => rate.instanceType ?? "other types");
  if (type) return `${formatPercent(type.share)} of its GPU-hours moved from ${type.from} to ${type.to}.`;
  const byOption = groupBy(after, (rate) => rate.purchaseOption);
  const [main] = largestFirst(byOption, ([, rates]) => gpuHoursOf(rates));
  return main?.[0] === "spot"
    ? "The Spot price changed."
    : "Its instances are bought in the same way as before, so their price or discount changed.";
}

function largestMove<K>(
  before: readonly BilledRate[],
  after: readonly BilledRate[],
  kindOf: (rate: BilledRate) => K,
): { from: K; to: K; share: number } | undefined {
  const shareOfHours = (rates: readonly BilledRate[], kind: K): number =>
    gpuHoursOf(rates.filter((rate) => kindOf(rate) === kind)) / gpuHoursOf(rates);
  const gain = (kind: K): number => shareOfHours(after, kind) - shareOfHours(before, kind);
  const ranked = largestFirst(new Set([...before, ...after].map(kindOf)), gain);
  const [to, from] = [at(ranked, 0), at(ranked, ranked.length - 1)];
  const share = Math.min(gain(to), -gain(from));
  return share < MIN_MOVE ? undefined : { from, to, share };
}
