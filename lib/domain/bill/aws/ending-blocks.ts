// Decides which Capacity Blocks their owners are warned of: those that end soon, with nothing to take over.

import { DAY, type Instant, WEEK } from "../../../core/time.js";
import type { PricedTerm } from "./blocks.js";
import type { KnownTerm } from "./purchases.js";

type Term = Pick<KnownTerm, "id" | "instanceType" | "instances" | "start" | "end">;

/** Two weekly digests name a block before it ends. */
const NOTICE = 2 * WEEK;

/** @param planned The policy's terms, which include those of later months. */
export function endingBlocks(terms: readonly PricedTerm[], planned: readonly Term[], now: Instant): PricedTerm[] {
  const all = [...terms, ...planned];
  return terms.filter((term) => now < term.end && term.end <= now + NOTICE && !all.some((next) => follows(next, term)));
}

/** An extension, or a block as large that takes over within a day. */
function follows({ id, instanceType, instances, start, end }: Term, term: Term): boolean {
  const takesOver =
    instanceType === term.instanceType && instances >= term.instances && Math.abs(start - term.end) <= DAY;
  return start > term.start && end > term.end && (id === term.id || takesOver);
}
