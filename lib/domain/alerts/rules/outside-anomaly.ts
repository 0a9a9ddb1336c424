// Alerts when an owner's instances outside every cluster, its SageMaker use or its hosted models cost far more than is
// usual, and names the cause. No export shows these, so it goes by the bill, and the exports' rule never sees them.

import { max, min, range } from "d3-array";
import { join as shellCommand } from "shlex";
import { at, groupBy, keyOf, largestFirst, present } from "../../../core/collections.js";
import { isInstanceId } from "../../../core/machines.js";
import { fromDollars, type Money, minus, sumBy, times, toDollars } from "../../../core/money.js";
import { DAY, dayOf, dayStart, formatMinute, HOUR, hasHour, type Instant, WEEK } from "../../../core/time.js";
import { listedBriefly } from "../../../core/words.js";
import { ownership } from "../../policy/ownership.js";
import { isBeforeStart } from "../../policy/schema.js";
import type { Alert, AlertInputs, Verdict } from "../alert.js";
import { baselineOf, limitOf } from "../baseline.js";
import { BILL_DAYS } from "../bill-facts.js";
import { useOn } from "../history/cluster.js";
import type { OutsideCost, OutsideService } from "../outside-days.js";
import { costFields, HOURS_A_MONTH, roughUsd } from "../words.js";

/** One instance's days, oldest first. */
type InstanceDays = readonly [OutsideCost, ...OutsideCost[]];

/** One owner's instances, and the days that the bill tells of. */
interface OwnedOutside {
  readonly service: OutsideService;
  readonly team: string;
  readonly instances: readonly InstanceDays[];
  readonly days: readonly Instant[];
  readonly through: Instant;
}

/** A day that was an anomaly, where every whole day since has been as high. */
interface Rise {
  readonly start: Instant;
  readonly usual: Money;
}

/** `key` begins the keys of its alerts. */
const SERVICES: Readonly<Record<OutsideService, Record<"key" | "what" | "cause" | "nextStep", string>>> = {
  instances: {
    key: keyOf("outside", ""),
    what: "GPU instances outside Kubernetes",
    cause: "No cluster lists",
    nextStep: "Stop what nobody needs. If these are the nodes of a cluster, install the collector there.",
  },
  sagemaker: {
    key: keyOf("sagemaker", ""),
    what: "SageMaker jobs, endpoints and notebooks",
    cause: "The rise is in",
    nextStep:
      "Stop the jobs, and delete the endpoints and notebooks, that nobody needs. Their utilization is not known.",
  },
  hosted: {
    key: keyOf("hosted", ""),
    what: "hosted models",
    cause: "The rise is in",
    nextStep:
      "Find the caller, and check for a loop, longer prompts or a change of model. `gpuledger costs --by model,tokenKind` shows the tokens.",
  },
};
/** An older bill says nothing of what runs now, and a cluster that is silent for longer is not taken to add nodes. */
const MAX_AGE = WEEK;

export function outsideAnomaly(inputs: AlertInputs): Required<Verdict> {
  const verdicts = (["instances", "sagemaker", "hosted"] as const).map((service) => anomalyIn(service, inputs));
  return {
    firing: verdicts.flatMap(({ firing }) => firing),
    undecided: (open) => verdicts.some(({ undecided }) => undecided(open)),
  };
}

function anomalyIn(service: OutsideService, inputs: AlertInputs): Required<Verdict> {
  const needsExports = service === "instances";
  const { bill, now, policy, clusters, expectedClusters } = inputs;
  const through = bill?.through ?? 0;
  const isAwaited = (name: string): boolean => !clusters.some((cluster) => cluster.name === name);
  if (through < now - MAX_AGE || (needsExports && expectedClusters.some(isAwaited))) {
    return { firing: [], undecided: ({ key }) => key.startsWith(SERVICES[service].key) };
  }
  const recent = bill?.outside?.filter(({ start }) => start >= through - BILL_DAYS * DAY) ?? [];
  const billed = recent.filter(({ start }) => !needsExports || !isBeforeStart(policy, start));
  const byId = groupBy(
    billed.flatMap(({ costs }) => costs.filter((each) => each.service === service)),
    ({ id }) => id,
  );
  const owners = ownership(policy);
  // The latest tag stands for all of an instance's days, so that tagging an old instance is no rise.
  const byOwner = groupBy(
    [...byId.values()].filter((instance) => !needsExports || !mayBeNode(instance, inputs)),
    (instance) => owners.ofTag(latest(instance).teamTag),
  );
  const firing = [...byOwner].flatMap(([team, instances]) => {
    const owned = { service, team, instances, days: billed.map(({ start }) => start), through };
    const rise = riseOf(owned, inputs);
    return rise ? [alertFor(owned, rise)] : [];
  });
  return { firing, undecided: () => false };
}

function latest(instance: InstanceDays): OutsideCost {
  return at(instance, instance.length - 1);
}

function hoursOf(days: readonly OutsideCost[]): Instant[] {
  return days.flatMap(({ hours }) => hours);
}

/** Whether a cluster that runs its type has no export for any of its hours, and so could not have listed it. */
function mayBeNode(instance: InstanceDays, { clusters }: AlertInputs): boolean {
  const [hours, { instanceType }] = [hoursOf(instance), latest(instance)];
  return clusters.some(
    (cluster) =>
      cluster.through > at(hours, 0) - MAX_AGE &&
      Object.values(cluster.shapes).some((shape) => shape.ec2 && shape.instanceType === instanceType) &&
      !hours.some((hour) => hasHour(useOn(cluster, dayStart(hour))?.hours ?? 0, hour)),
  );
}

function between(days: readonly OutsideCost[], start: Instant, end: Instant): OutsideCost[] {
  return days.filter(({ hours }) => start <= at(hours, 0) && at(hours, 0) < end);
}

function costOf(days: readonly OutsideCost[]): Money {
  return sumBy(days, ({ cost }) => cost);
}

/**
 * Later days are held against the baseline of the first, so that an instance which is left running does not become the
 * usual. The bill's unfinished day can open an alert by what it has cost so far, and never ends one.
 */
function riseOf({ instances, days, through }: OwnedOutside, { policy }: AlertInputs): Rise | undefined {
  const settings = policy.alerts.costAnomaly;
  const dollarsOn = new Map(days.map((day) => [day, toDollars(costOf(between(instances.flat(), day, day + DAY)))]));
  for (const start of days) {
    const baseline = baselineOf(range(at(days, 0), start, DAY).map((day) => dollarsOn.get(day) ?? null));
    if (!baseline) continue;
    const limit = Math.max(limitOf(baseline, settings), baseline.usual + toDollars(settings.minRise));
    const judged = days.filter((day) => day === start || (day > start && day + DAY <= through));
    if (judged.every((day) => (dollarsOn.get(day) ?? 0) > limit)) return { start, usual: fromDollars(baseline.usual) };
  }
  return undefined;
}

function alertFor({ service, team, instances, through }: OwnedOutside, { start, usual }: Rise): Alert {
  const { key, what, cause, nextStep } = SERVICES[service];
  const isWhole = start + DAY <= through;
  const day = isWhole ? dayStart(through) - DAY : start;
  const daysUntil = (from: Instant): number => (through - from) / DAY;
  const ranked = largestFirst(
    instances.map((instance) => {
      const days = between(instance, start, through);
      const before = costOf(between(instance, start - WEEK, start));
      return { ...latest(instance), days, rise: minus(costOf(days), times(before, daysUntil(start) / 7)) };
    }),
    ({ rise }) => rise,
  );
  const first = at(ranked, 0);
  const causes = ranked.filter((each) => each === first || each.rise * 10n > first.rise);
  const hours = hoursOf(causes.flatMap(({ days }) => days));
  const since = min(hours) ?? start;
  const extra = minus(costOf(between(instances.flat(), start, through)), times(usual, daysUntil(start)));
  const dayCost = costOf(between(instances.flat(), day, day + DAY));
  const together = causes.filter(
    ({ id, account, region }) => isInstanceId(id) && account === first.account && region === first.region,
  );
  const named = causes.map(({ name, instanceType, account, region, days }) => {
    const facts = [instanceType, account && `account ${account}`, region, roughUsd(costOf(days))];
    return `${name} (${present(facts).join(", ")})`;
  });
  const lastHour = max(hours) ?? since;
  return {
    kind: "cost-anomaly",
    key: key + team,
    team,
    since,
    // One more instance is news, even while the alert is open.
    stage: hours.filter((hour) => hour === lastHour).length,
    title: `Team ${team}'s ${what} cost ${roughUsd(dayCost)} ${isWhole ? "on" : "in the billed hours of"} ${dayOf(day)}, where ${roughUsd(usual)} a day is usual`,
    detail: [
      `${cause} ${listedBriefly(named)}, billed from ${formatMinute(since)} to ${formatMinute(lastHour + HOUR)}.`,
      `The bill reaches ${lastHour + HOUR < through ? formatMinute(through) : "no further"}.`,
      ...(first.teamTag ? [] : ["With no team tag, the cost falls to platform."]),
    ].join(" "),
    ...costFields(extra, times(extra, HOURS_A_MONTH / 24 / daysUntil(since)), "an estimate from the bill", {
      past: "more so far",
      ahead: "more a month",
    }),
    nextStep,
    ...(together.length > 0 && {
      command: shellCommand([
        ...["aws", "ec2", "describe-instances", ...(first.region ? ["--region", first.region] : [])],
        ...["--instance-ids", ...together.slice(0, 3).map(({ id }) => id)],
      ]),
    }),
  };
}
