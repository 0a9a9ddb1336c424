// Explains a node-hour that a rate card priced.

import { specOf } from "../../core/catalog.js";
import { type Money, toDollars } from "../../core/money.js";
import { HOUR } from "../../core/time.js";
import { groupKey } from "../activity/node-groups.js";
import type { LedgerLine } from "../ledger/line.js";
import { HOURS_A_YEAR, type RateCard, rateCardFor } from "../ledger/rules/rate-cards.js";
import { count, gpuTime, type HourFacts, perGpuHour, type Step, step, USD, usd } from "./steps.js";

const NODE_HOUR = "Node-hour";

/** How a rate card comes to `cost` for a node that had `gpuSeconds` of capacity in the hour. */
export function rateCardSteps(facts: HourFacts, line: LedgerLine, cost: Money, gpuSeconds: number): Step[] {
  const card = cardOf(facts, line);
  if (!card) return [step(NODE_HOUR, [], usd(cost), "Priced by one of the policy's rateCards.")];
  const source = `Entry ${facts.policy.rateCards.indexOf(card) + 1} of the policy's rateCards.`;
  if (card.gpuHour !== undefined) {
    return [step(NODE_HOUR, [gpuTime(gpuSeconds), ["*", perGpuHour(toDollars(card.gpuHour))]], usd(cost), source)];
  }

  const { capexPerNode = 0n, years = 1, opsPerNodeHour = 0n, kwh: price, pue } = card;
  const depreciation = count(toDollars(capexPerNode) / years / HOURS_A_YEAR, USD);
  const hourly = count(depreciation.value + toDollars(opsPerNodeHour), USD);
  const overYears = [usd(capexPerNode), ["/", count(years, "years")], ["/", count(HOURS_A_YEAR, "hours")]] as const;
  const steps = [
    step("Depreciation", overYears, depreciation, source),
    step("With operations", [depreciation, ["+", usd(opsPerNodeHour)]], hourly),
  ];
  const cards = specOf(facts.policy.catalog, line.instanceType)?.gpus;
  const hours = price
    ? hoursListed(gpuSeconds / HOUR, cards, toDollars(cost) >= hourly.value - 1e-9)
    : toDollars(cost) / (hourly.value || 1);
  if (hours === undefined) {
    return [...steps, step(NODE_HOUR, [], usd(cost), "That for the part of the hour that it was listed, plus power.")];
  }
  const listed = ["*", count(hours, "hours listed")] as const;
  if (!price) return [...steps, step(NODE_HOUR, [hourly, listed], usd(cost))];
  // The ledger keeps what the energy cost, from which the measured energy follows.
  const power = count(Math.max(0, toDollars(cost) - hourly.value * hours), USD);
  const energy = count(power.value / toDollars(price) / pue, "kWh measured");
  return [
    ...steps,
    step("Power", [energy, ["*", usd(price)], ["*", count(pue, "PUE")]], power),
    step(NODE_HOUR, [hourly, listed, ["+", power]], usd(cost)),
  ];
}

/** The ledger keeps cards × time. Where the catalog lacks the cards, only a whole hour can be told from that. */
function hoursListed(gpuHours: number, cards: number | undefined, paysForAnHour: boolean): number | undefined {
  if (cards) return gpuHours / cards;
  return paysForAnHour && Math.abs(gpuHours - Math.round(gpuHours)) < 1e-6 ? 1 : undefined;
}

function cardOf({ policy, pools }: HourFacts, line: LedgerLine): RateCard | undefined {
  const { cluster, pool, instanceType, hour } = line;
  const known = pools.find((each) => groupKey(each) === groupKey(line));
  const hardware = { instanceType, model: known?.model ?? null, cards: null };
  return rateCardFor(policy.rateCards, { cluster: cluster ?? "", pool: pool ?? "", hardware }, hour);
}
