// Warns of a Capacity Block or a training plan that ends soon, with what its work would then cost on demand.

import { isSageMakerType, listCostOf } from "../../../core/catalog.js";
import { ratio, total } from "../../../core/collections.js";
import { formatUsd, type Money, perUnit, times } from "../../../core/money.js";
import { formatMinute, HOUR } from "../../../core/time.js";
import { counted } from "../../../core/words.js";
import { WEEK_HOURS } from "../../activity/schedule.js";
import type { PricedTerm } from "../../bill/aws/blocks.js";
import { endingBlocks } from "../../bill/aws/ending-blocks.js";
import { type Advice, adviceOf } from "../advice.js";
import type { Lookback } from "../lookback.js";
import type { NodeGroup, PricedNodes } from "../node-group.js";
import { isOnDemand } from "../outlook/replay.js";
import type { Period } from "../period.js";
import { command, regionFlag, shell } from "../snippets.js";

/** Call before any advice is taken out of the groups: it prices the work as it runs today. */
export function blocksEnding({ groups, billed: period }: Lookback): Advice[] {
  if (period.hours === 0 || period.ignores("block-ending", { cluster: null })) return [];
  const { terms, policy, endsAt } = period;
  const running = endingBlocks(terms, policy.capacityBlocks, endsAt).filter(({ start }) => start < endsAt);
  return running.map((term) => warningOf(term, [...groups.values()], period));
}

function warningOf(term: PricedTerm, all: readonly NodeGroup[], period: Period): Advice {
  const { id, instanceType, instances, start, end, fee, region } = term;
  const isPlan = isSageMakerType(instanceType);
  const name = isPlan ? "training plan" : "Capacity Block";
  const alike = all.filter((group) => group.instanceType === instanceType && (region ?? group.region) === group.region);
  // A plan may serve training jobs, beside a HyperPod cluster of the same type that does not use it.
  const groups = isPlan ? alike.filter((group) => group.pricedNodes.flat().some(isInTerm)) : alike;
  const observed = period.recent([...new Set(groups.flatMap((group) => group.hours))], WEEK_HOURS);
  const hours = observed.filter((hour) => period.instantOf(hour) >= start);
  const nodeHours = total(hours, (hour) => nodesAtWork(term, groups, hour, period));
  const nodes = ratio(nodeHours, hours.length);
  const lately = `in the last ${counted(hours.length, "observed hour")}`;
  const offers = [
    ...["aws", "ec2", "describe-capacity-block-extension-offerings", ...regionFlag(groups[0] ?? term)],
    ...[`--capacity-reservation-id=${id}`, `--capacity-block-extension-duration-hours=${WEEK_HOURS}`],
  ];
  return adviceOf({
    kind: "block-ending",
    message:
      nodes === 0
        ? `Let the ${name} ${id} end on ${formatMinute(end)}: no pod has run on it ${lately}.`
        : `Extend the ${name} ${id}, or move its work: it ends on ${formatMinute(end)}.`,
    team: term.team,
    evidence: [
      `It has ${counted(instances, `${instanceType} instance`)}. ${isPlan ? "HyperPod begins to take nodes away an hour" : "EC2 begins to terminate them at least 30 minutes"} before the end.`,
      nodes === null
        ? "No cluster was seen to run it, so what its work would cost is not known."
        : nodes > 0 &&
          `Its work needed ${counted(nodes, "node")} on average ${lately}. ${onDemand(term, nodes, groups, period)}`,
      fee !== null &&
        `The ${isPlan ? "plan" : "block"} costs ${formatUsd(aMonthOf(perUnit(fee, (end - start) / HOUR), period))} a month.`,
    ],
    snippet: nodes === 0 || isPlan ? null : shell("See what another week would cost", [command(...offers)]),
  });
}

function onDemand({ instanceType }: PricedTerm, nodes: number, groups: readonly NodeGroup[], period: Period): string {
  const billed = groups.flatMap((group) => group.pricedNodes.flat()).findLast(isOnDemand)?.price;
  const isPlan = isSageMakerType(instanceType);
  if (isPlan && billed === undefined)
    return `No on-demand price is known for ${instanceType}, since none has been billed.`;
  const price = billed ?? listCostOf(period.policy.catalog, instanceType, 1);
  if (price === undefined)
    return `No on-demand price is known for ${instanceType}: give its listPrice under instanceTypes.`;
  return (
    `On demand, at ${formatUsd(price)} an hour (${billed === undefined ? "the list price" : "as billed"}), ` +
    `that is ${formatUsd(aMonthOf(times(price, nodes), period))} a month, if ${isPlan ? "SageMaker" : "EC2"} has the capacity.`
  );
}

/** The bill does not say which block a node is in, so blocks of one type share the work by their sizes. */
function nodesAtWork(term: PricedTerm, groups: readonly NodeGroup[], hour: number, period: Period): number {
  const instant = period.instantOf(hour);
  const running = period.terms.filter(
    ({ instanceType, start, end }) => instanceType === term.instanceType && start <= instant && instant < end,
  );
  const atWork = total(groups, (group) => {
    const inBlocks = group.nodesBought(hour, isInTerm);
    return Math.min(inBlocks, group.needed[hour] ?? 0);
  });
  return (atWork * term.instances) / total(running, ({ instances }) => instances);
}

function isInTerm({ commitment }: PricedNodes): boolean {
  return commitment === "capacity-block";
}

function aMonthOf(hourly: Money, period: Period): Money {
  return period.monthly(times(hourly, period.hours));
}
