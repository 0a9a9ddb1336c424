// Decides what Capacity Blocks will cost, and whom. They are bought ahead and have an end, so no forecast repeats them.

import { max, min } from "d3-array";
import { type Catalog, listCostOf } from "../../core/catalog.js";
import { groupBy, keyOf, total } from "../../core/collections.js";
import { type Money, minus, perUnit, splitAmong, sumBy, times } from "../../core/money.js";
import { DAY, type Instant, type Interval, overlapSeconds } from "../../core/time.js";
import { type PricedTerm, termHours } from "../bill/aws/blocks.js";

export interface KnownBlocks {
  readonly terms: readonly PricedTerm[];
  readonly catalog: Catalog;
  /** What all blocks cost on the bill's latest day. It prices those whose fee or term is not known. */
  readonly latest: (Interval & { readonly cost: Money }) | undefined;
}

export interface BlockCost {
  /** Null for blocks that only the bill shows. Nothing says that those end. */
  readonly term: PricedTerm | null;
  readonly cost: Money;
}

export interface BlockShare {
  readonly team: string;
  /** Whether it is for GPUs that the team holds, and not for idle or unused ones. */
  readonly isHeld: boolean;
  readonly cost: Money;
}

/** What a team paid for blocks on a recent day. */
export interface BlockPayment extends BlockShare {
  readonly day: Instant;
  readonly instanceType: string | null;
}

export function blockCosts(blocks: KnownBlocks, window: Interval): BlockCost[] {
  const { terms, latest } = blocks;
  const known = terms.flatMap((term) => {
    const hours = termHours(term, window);
    if (hours.length === 0) return [];
    const instanceHours = total(hours, (hour) => hour.instanceHours);
    const cost =
      term.fee === null ? times(feelessRate(term, blocks), instanceHours) : sumBy(hours, (hour) => hour.cost);
    return { term, cost };
  });
  if (!latest?.cost || terms.some((term) => overlapSeconds(term, latest) > 0)) return known;
  const length = Math.max(0, window.end - window.start) / (latest.end - latest.start);
  return [...known, { term: null, cost: times(latest.cost, length) }];
}

/** An instance-hour, as AWS has amortized it, else at list price. */
function feelessRate({ instanceType }: PricedTerm, { terms, latest, catalog }: KnownBlocks): Money {
  const hours = latest ? terms.flatMap((term) => termHours(term, latest)) : [];
  const priced = sumBy(hours, (hour) => hour.cost);
  const rest = minus(latest?.cost ?? 0n, priced);
  const feeless = total(hours, ({ isFeeless, instanceHours }) => (isFeeless ? instanceHours : 0));
  return rest > 0n && feeless > 0 ? perUnit(rest, feeless) : (listCostOf(catalog, instanceType, 1) ?? 0n);
}

/**
 * Divides a block's cost as its instance type's blocks were paid for. The ledger does not tell one block from another,
 * so a block that it has yet to reach, or that ran beside others, goes to its own team if it has one.
 *
 * @param estimated Payments by the exports, for a block that the ledger has yet to reach.
 */
export function blockShares(
  { term, cost }: BlockCost,
  { terms, platform }: { readonly terms: readonly PricedTerm[]; readonly platform: string },
  paid: readonly BlockPayment[],
  estimated: readonly BlockPayment[] = [],
): BlockShare[] {
  const isOfType = ({ instanceType }: Pick<BlockPayment, "instanceType">): boolean =>
    term === null || instanceType === term.instanceType;
  const alike = groupBy(terms.filter(isOfType), ({ id }) => id === term?.id);
  const [began, others] = [min(alike.get(true) ?? [], ({ start }) => start) ?? 0, alike.get(false) ?? []];
  const sinceBegun = (payments: readonly BlockPayment[]): BlockPayment[] => {
    const running = payments.filter((each) => isOfType(each) && each.day + DAY > began);
    const last = max(running, ({ day }) => day) ?? 0;
    // Those who paid for a block that is over need not be paying for this one.
    const ended = max(others, ({ end }) => (end <= last ? end : 0)) ?? 0;
    return running.filter(({ day }) => day >= ended);
  };
  const booked = sinceBegun(paid);
  const isMixed = booked.some(({ day }) => others.some(({ start, end }) => start < day + DAY && end > day));
  const whole = [{ team: term?.team ?? platform, isHeld: term?.team !== undefined, cost }];
  if (term?.team !== undefined && (booked.length === 0 || isMixed)) return whole;
  const payers = [booked, sinceBegun(estimated), paid.filter(isOfType)].map(byPayer).find((some) => some.length > 0);
  return payers ? splitAmong(cost, payers, (each) => each.cost).map(([payer, cost]) => ({ ...payer, cost })) : whole;
}

function byPayer(payments: readonly BlockPayment[]): BlockShare[] {
  return [...groupBy(payments, ({ team, isHeld }) => keyOf(team, isHeld)).values()]
    .map((some) => ({ team: some[0].team, isHeld: some[0].isHeld, cost: sumBy(some, ({ cost }) => cost) }))
    .filter(({ cost }) => cost > 0n);
}
