// Decides which blocks one fee has paid for. A Capacity Block's term has a fee of its own. A training plan may be
// several blocks with gaps between them, which share its fee by their instance-hours.

import { isSageMakerType } from "../../../core/catalog.js";
import { keyOf, sortedBy } from "../../../core/collections.js";
import { type Money, splitAmong, sum } from "../../../core/money.js";
import type { Instant } from "../../../core/time.js";

/** One purchase or extension of a Capacity Block, or one block of a training plan, from the policy or from AWS. */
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

/** It runs from its first block's start to its last one's end. */
export interface Purchase extends KnownTerm {
  readonly blocks: readonly KnownTerm[];
}

export function purchasesOf(terms: readonly KnownTerm[]): Purchase[] {
  const purchases: Purchase[] = [];
  for (const term of sortedBy(terms, ({ id, account, start }) => keyOf(id, account, start))) {
    const last = purchases.at(-1);
    // A block that starts as the one before it ends is an extension, which is paid for apart.
    if (
      last?.id === term.id &&
      last.account === term.account &&
      isSageMakerType(term.instanceType) &&
      last.end !== term.start
    ) {
      const fees = [last.fee, term.fee].filter((fee) => fee !== undefined);
      const fee = fees.length > 0 ? sum(fees) : undefined;
      purchases.splice(-1, 1, { ...last, end: Math.max(last.end, term.end), fee, blocks: [...last.blocks, term] });
    } else {
      purchases.push({ ...term, blocks: [term] });
    }
  }
  return purchases;
}

/** Each block with its part of the fee, if that is known. */
export function blocksOf({ blocks }: Purchase, fee: Money | null): (Omit<KnownTerm, "fee"> & { fee: Money | null })[] {
  const shares = splitAmong(fee ?? 0n, blocks, ({ instances, start, end }) => BigInt(instances * (end - start)));
  return shares.map(([block, share]) => ({ ...block, fee: fee === null ? null : share }));
}
