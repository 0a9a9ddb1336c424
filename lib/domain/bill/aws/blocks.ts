// Decides which fee paid for which Capacity Block term, and spreads it evenly over the term's hours.

import { at, groupBy, keyOf, sortedBy } from "../../../core/collections.js";
import { type Money, plus, split, splitAmong, sumBy } from "../../../core/money.js";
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
} from "../../../core/time.js";
import type { Policy } from "../../policy/schema.js";
import type { BillRow } from "./queries.js";
import { hourIn, moneyIn, textIn } from "./rows.js";
import { parseUsageType, regionOfUsageType } from "./usage-type.js";

/** One purchase or extension of a Capacity Block, from the policy or from EC2. */
export interface KnownTerm {
  readonly id: string;
  readonly instanceType: string;
  readonly instances: number;
  readonly start: Instant;
  readonly end: Instant;
  /** The net fee, which overrides the bill's. */
  readonly fee?: Money;
  readonly team?: string;
  readonly account?: string;
}

/** A purchase or an extension, as the bill has it. */
export interface BlockFee {
  readonly id: string | null;
  readonly instanceType: string;
  readonly account: string | null;
  readonly region: string | null;
  readonly paidAt: Instant;
  readonly amount: Money;
}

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
}

/** Blocks are bought up to eight weeks ahead, and extensions make them last up to 182 days. */
const FEE_LOOKBACK_MONTHS = 9;

/** The net fees among the rows of `queries/block-fees.sql`, oldest first. */
export function blockFeesOf(rows: readonly BillRow[]): BlockFee[] {
  const fees: BlockFee[] = [];
  for (const usage of groupBy(rows, (row) => keyOf(row.billing_month, row.account, row.usage_type)).values()) {
    const paid = usage.filter((row) => row.role === "block-fee" && moneyIn(row, "cost") > 0n);
    if (paid.length === 0) continue;
    const hasNet = paid.some((row) => Number(row.net_rows) > 0);
    const discount = hasNet ? 0n : sumBy(usage, (row) => (row.role === "discount" ? moneyIn(row, "cost") : 0n));
    for (const [row, share] of splitAmong(discount, paid, (each) => moneyIn(each, "cost"))) {
      const usageType = row.usage_type ?? "";
      fees.push({
        id: textIn(row, "reservation"),
        instanceType: parseUsageType(usageType).subject,
        account: textIn(row, "account"),
        region: textIn(row, "region") ?? regionOfUsageType(usageType),
        paidAt: hourIn(row, "usage_hour"),
        amount: plus(moneyIn(row, "cost"), share),
      });
    }
  }
  return sortedBy(fees, (fee) => keyOf(fee.paidAt, fee.id, fee.account));
}

/** The policy's entries for a block replace all that EC2 says of it. */
export function mergeTerms(policy: readonly KnownTerm[], host: readonly KnownTerm[]): KnownTerm[] {
  return [...policy, ...host.filter((term) => !policy.some(({ id }) => id === term.id))];
}

/** Pairs each term with its fee. `unmatched` are the fees of blocks or extensions that no term describes. */
function priceTerms(
  terms: readonly KnownTerm[],
  fees: readonly BlockFee[],
): { terms: PricedTerm[]; unmatched: BlockFee[] } {
  const paidFor = new Map<KnownTerm, BlockFee>();
  const ordered = sortedBy(terms, (term) => keyOf(term.start, term.id));
  for (const [id, own] of groupBy(ordered, (term) => term.id)) {
    const named = fees.filter((fee) => fee.id === id);
    pair(own, named, paidFor);
  }
  const feeless = ordered.filter((term) => !paidFor.has(term));
  for (const [type, own] of groupBy(feeless, (term) => term.instanceType)) {
    const unnamed = fees.filter((fee) => fee.id === null && fee.instanceType === type);
    pair(own, unnamed, paidFor);
  }
  const matched = new Set(paidFor.values());
  return {
    terms: ordered.map((term) => {
      const paid = paidFor.get(term);
      return {
        ...term,
        fee: term.fee ?? paid?.amount ?? null,
        account: term.account ?? paid?.account ?? null,
        region: paid?.region ?? null,
      };
    }),
    unmatched: fees.filter((fee) => !matched.has(fee)),
  };
}

/** Sources differ on whether a fee is dated at its purchase or at its term's start; it is never later than that day. */
function pair(terms: readonly KnownTerm[], fees: readonly BlockFee[], paidFor: Map<KnownTerm, BlockFee>): void {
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
  if (term.fee === null || overlapSeconds(term, window) === 0) return [];
  const first = hourStart(term.start);
  const hours = Array.from({ length: Math.ceil((term.end - first) / HOUR) }, (_, index) => first + index * HOUR);
  const seconds = hours.map((start) => overlapSeconds(term, { start, end: start + HOUR }));
  const costs = split(term.fee, seconds.map(BigInt));
  const { id, instanceType, instances, account, region, team = null } = term;
  return hours.flatMap((hour, index) => {
    if (hour < window.start || hour >= window.end) return [];
    const instanceHours = (instances * at(seconds, index)) / HOUR;
    return [{ hour, id, instanceType, instances, instanceHours, cost: at(costs, index), team, account, region }];
  });
}

/** The month's terms with their fees, and the fees paid in it that no term explains. */
export async function termsOfMonth(
  { month, policy, blockFees }: { month: Month; policy: Policy; blockFees: Money },
  known: readonly KnownTerm[],
  feesSince: (from: Month) => Promise<BlockFee[]>,
): Promise<{ terms: PricedTerm[]; unmatchedFees: BlockFee[] }> {
  const runsNow = (term: Interval): boolean => overlapSeconds(term, monthInterval(month)) > 0;
  const isOurs = ({ account }: { account: string | null }): boolean =>
    !account || (policy.accounts?.includes(account) ?? true);
  const isAnyRunning = known.some(runsNow);
  if (!isAnyRunning && blockFees === 0n) return { terms: [], unmatchedFees: [] };
  const from = addMonths(month, isAnyRunning ? -FEE_LOOKBACK_MONTHS : 0);
  // A term that ended before any of these fees was paid would take one of them for its own.
  const candidates = known.filter((term) => term.end > monthInterval(from).start);
  const { terms, unmatched } = priceTerms(candidates, await feesSince(from));
  return {
    terms: terms.filter((term) => runsNow(term) && isOurs(term)),
    unmatchedFees: unmatched.filter((fee) => monthOf(fee.paidAt) === month && isOurs(fee)),
  };
}
