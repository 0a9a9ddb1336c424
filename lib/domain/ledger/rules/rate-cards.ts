import { type Money, times } from "../../../core/money.js";
import { HOUR, type Instant } from "../../../core/time.js";
import { inForce } from "../../policy/fields.js";
import { matcher } from "../../policy/labels.js";
import type { Policy } from "../../policy/schema.js";
import type { Hardware } from "../../usage/nodes.js";

export type RateCard = Policy["rateCards"][number];

export interface CardedNode {
  readonly cluster: string;
  readonly pool: string;
  readonly hardware: Hardware;
}

const HOURS_A_YEAR = 8760;

/** The first card in force whose conditions all hold. */
export function rateCardFor(cards: readonly RateCard[], node: CardedNode, hour: Instant): RateCard | undefined {
  return cards.find(
    (card) =>
      inForce(card, hour) &&
      matcher(card.cluster)(node.cluster) &&
      matcher(card.pool)(node.pool) &&
      matcher(card.instanceType)(node.hardware.instanceType) &&
      matcher(card.model)(node.hardware.model),
  );
}

/** What a node costs for the seconds that it is listed, having drawn `kwh`. */
export function rateCardCost(card: RateCard, cards: number, seconds: number, kwh: number): Money {
  const hours = seconds / HOUR;
  if (card.gpuHour !== undefined) return times(card.gpuHour, cards * hours);
  // Dividing first keeps the digits that a fraction as small as one hour in several years would lose.
  const depreciation = times(card.capexPerNode ?? 0n, hours / (card.years ?? 1)) / BigInt(HOURS_A_YEAR);
  return depreciation + times(card.opsPerNodeHour ?? 0n, hours) + times(card.kwh ?? 0n, kwh * card.pue);
}

/** A pool that the export does not name is the instance type. */
export function poolName(pool: string | null, instanceType: string | null | undefined): string {
  return pool ?? instanceType ?? "default";
}
