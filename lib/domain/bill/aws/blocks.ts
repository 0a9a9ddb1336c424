// Decides which fee paid for which term of a Capacity Block or a training plan, and spreads it evenly over its hours.

import { isSageMakerType } from "../../../core/catalog.js";
import { at, groupBy, keyOf, sortedBy, total } from "../../../core/collections.js";
import { type Money, shareBy, split } from "../../../core/money.js";
import {
  addMonths,
  dayOf,
  HOUR,
  hourStart,
  type Instant,
  type Interval,
  type Month,
  monthInterval,
  monthOf,
  overlapSeconds,
  startOf,
} from "../../../core/time.js";
import type { Policy } from "../../policy/schema.js";
import type { BlockFee, RefundableFee } from "./block-fees.js";
import type { DayDiscount } from "./discounts.js";
import { blocksOf, type KnownTerm, type Purchase, purchasesOf } from "./purchases.js";

export interface PricedTerm extends Omit<KnownTerm, "fee" | "account"> {
  /** Null when neither the policy nor the bill gives it. */
  readonly fee: Money | null;
  readonly account: string | null;
  readonly region: string | null;
}

/** One hour of one term. */
export interface TermHour extends Pick<PricedTerm, "id" | "instanceType" | "instances" | "account" | "region"> {
  readonly hour: Instant;
  /** Less than `instances` in the half hours at which blocks start and end. */
  readonly instanceHours: number;
  readonly cost: Money;
  readonly team: string | null;
  /** Set where the term's fee is not known, so that `cost` is none. */
  readonly isFeeless?: true;
}

/** Blocks are bought up to eight weeks ahead, and extensions make them last up to 182 days. */
const FEE_LOOKBACK_MONTHS = 9;

export function termName({ instanceType }: Pick<KnownTerm, "instanceType">): string {
  return isSageMakerType(instanceType) ? "Training plan" : "Capacity Block";
}

/** The policy's entries for a block replace all that EC2 says of it. */
export function mergeTerms(policy: readonly KnownTerm[], host: readonly KnownTerm[]): KnownTerm[] {
  return [...policy, ...host.filter((term) => !policy.some(({ id }) => id === term.id))];
}

/** Pairs each term with its fee. `unmatched` are the fees of blocks or extensions that no term describes. */
function priceTerms(
  terms: readonly Purchase[],
  fees: readonly RefundableFee[],
): { terms: PricedTerm[]; unmatched: BlockFee[]; paidFor: Map<Purchase, RefundableFee> } {
  const paidFor = new Map<Purchase, RefundableFee>();
  const ordered = sortedBy(terms, (term) => keyOf(term.start, term.id));
  const feeless = (): Purchase[] => ordered.filter((term) => !paidFor.has(term));
  // A purchase that was refunded in full is for a term only if no other is.
  const [standing, refunded] = [fees.filter((fee) => fee.amount > 0n), fees.filter((fee) => fee.amount <= 0n)];
  for (const some of [standing, refunded]) {
    for (const [id, own] of groupBy(feeless(), (term) => term.id)) {
      const named = some.filter((fee) => fee.id === id);
      pair(own, named, paidFor);
    }
  }
  for (const some of [standing, refunded]) {
    for (const [type, own] of groupBy(feeless(), (term) => term.instanceType)) {
      const unnamed = some.filter((fee) => fee.id === null && fee.instanceType === type);
      pair(own, unnamed, paidFor);
    }
  }
  const matched = new Set(paidFor.values());
  return {
    terms: ordered.flatMap((purchase) => {
      const paid = paidFor.get(purchase);
      return blocksOf(purchase, purchase.fee ?? paid?.amount ?? null).map((term) => ({
        ...term,
        account: term.account ?? paid?.account ?? null,
        region: paid?.region ?? null,
      }));
    }),
    unmatched: standing.filter((fee) => !matched.has(fee)),
    paidFor,
  };
}

/** Sources differ on whether a fee is dated at its purchase or at its term's start; it is never later than that day. */
function pair<F extends BlockFee>(terms: readonly Purchase[], fees: readonly F[], paidFor: Map<Purchase, F>): void {
  if (fees.length === terms.length) {
    for (const [index, term] of terms.entries()) paidFor.set(term, at(fees, index));
    return;
  }
  const waiting = new Set(fees);
  for (const term of terms) {
    const paid = [...waiting].find((fee) => dayOf(fee.paidAt) <= dayOf(term.start));
    if (!paid) continue;
    paidFor.set(term, paid);
    waiting.delete(paid);
  }
}

/** The hours of a term that start within `window`. Over all months they add up to its fee exactly. */
export function termHours(term: PricedTerm, window: Interval): TermHour[] {
  if (overlapSeconds(term, window) === 0) return [];
  const first = hourStart(term.start);
  const hours = Array.from({ length: Math.ceil((term.end - first) / HOUR) }, (_, index) => first + index * HOUR);
  const seconds = hours.map((start) => overlapSeconds(term, { start, end: start + HOUR }));
  const costs = split(term.fee ?? 0n, seconds.map(BigInt));
  const feeless = term.fee === null && { isFeeless: true as const };
  const { id, instanceType, instances, account, region, team = null } = term;
  return hours.flatMap((hour, index) => {
    if (hour < window.start || hour >= window.end) return [];
    const instanceHours = (instances * at(seconds, index)) / HOUR;
    return [
      { hour, id, instanceType, instances, instanceHours, cost: at(costs, index), team, account, region, ...feeless },
    ];
  });
}

/**
 * The month's terms with their fees, and the fees paid in it that no term explains. `credits` are the parts of its
 * refunds that repay hours which earlier months have counted.
 */
export async function termsOfMonth(
  { month, policy, blockFees, refunds }: { month: Month; policy: Policy; blockFees: Money; refunds: Money },
  known: readonly KnownTerm[],
  feesSince: (from: Month) => Promise<RefundableFee[]>,
): Promise<{ terms: PricedTerm[]; unmatchedFees: BlockFee[]; credits: DayDiscount[] }> {
  const runsNow = (term: Interval): boolean => overlapSeconds(term, monthInterval(month)) > 0;
  const isOurs = ({ account }: { account: string | null }): boolean =>
    !account || (policy.accounts?.includes(account) ?? true);
  const needsEarlierFees = known.some(runsNow) || (refunds !== 0n && known.length > 0);
  if (!needsEarlierFees && blockFees === 0n) return { terms: [], unmatchedFees: [], credits: [] };
  const from = addMonths(month, needsEarlierFees ? -FEE_LOOKBACK_MONTHS : 0);
  // A term that ended before any of these fees was paid would take one of them for its own.
  const candidates = purchasesOf(known).filter((term) => term.end > monthInterval(from).start);
  const { terms, unmatched, paidFor } = priceTerms(candidates, await feesSince(from));
  return {
    terms: terms.filter((term) => runsNow(term) && isOurs(term)),
    unmatchedFees: unmatched.filter((fee) => monthOf(fee.paidAt) === month && isOurs(fee)),
    credits: [...paidFor].flatMap(([term, fee]) => (isOurs(fee) ? refundsOfCountedHours(term, fee, month) : [])),
  };
}

function refundsOfCountedHours(term: Purchase, { refunds, account }: RefundableFee, month: Month): DayDiscount[] {
  const secondsBefore = (end: Instant): number =>
    total(term.blocks, (block) => block.instances * overlapSeconds(block, { start: 0, end }));
  const counted = secondsBefore(startOf(month));
  if (counted === 0) return [];
  return refunds
    .filter(({ paidAt }) => monthOf(paidAt) === month)
    .map(({ paidAt, usageType, amount }) => ({
      ...{ day: dayOf(paidAt), account, usageType, cause: "refund" },
      amount: shareBy(amount, BigInt(counted), BigInt(secondsBefore(term.end))),
    }));
}

/** The month's hours of all terms. A block is not known to be unused in hours that the bill has yet to reach. */
export function billedTermHours(
  month: Month,
  bill: { readonly terms: readonly PricedTerm[]; readonly final: boolean; readonly machinesUntil: Instant | null },
): TermHour[] {
  const { start, end } = monthInterval(month);
  const window = { start, end: bill.final ? end : (bill.machinesUntil ?? start) };
  return bill.terms.flatMap((term) => termHours(term, window));
}
