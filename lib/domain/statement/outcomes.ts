// Decides what a statement says of how work ended. Where no pod was given an outcome, that is unknown and not zero.

import { at, present } from "../../core/collections.js";
import { type Money, minus, roundOnto, sum, sumBy } from "../../core/money.js";
import { POD_KINDS } from "../ledger/line.js";
import { SETBACKS } from "../ledger/outcomes.js";
import { OUTCOMES } from "../usage/records.js";
import type { Books } from "./books.js";
import type { CostsByOutcome, TeamStatement } from "./statement.js";

/** Exact. A team and outcome may have several. */
export interface OutcomeCost {
  readonly team: string | null;
  readonly outcome: string | null;
  readonly cost: Money;
}

const NAMES = [...OUTCOMES, "unknown"] as const;

/** @param own The team's. */
export function teamOutcomes(
  { name, costs }: Pick<TeamStatement, "name" | "costs">,
  own: readonly OutcomeCost[],
  books: Books,
): CostsByOutcome | null {
  if (own.every(({ outcome }) => outcome === null)) return null;
  const known = OUTCOMES.map((outcome) => sumBy(own, (each) => (each.outcome === outcome ? each.cost : 0n)));
  const unknown = minus(
    sumBy(POD_KINDS, (kind) => books.costOf(name, kind)),
    sum(known),
  );
  const cents = roundOnto(
    [...known, unknown],
    sumBy(POD_KINDS, (kind) => costs[kind] ?? 0n),
  );
  return costsByOutcome((outcome) => at(cents, NAMES.indexOf(outcome)));
}

/** Adds up teams or months. All that the pods cost in one with no outcomes is `unknown`. */
export function sumOutcomes(parts: readonly Pick<TeamStatement, "costs" | "outcomes">[]): CostsByOutcome | null {
  const known = present(parts.map(({ outcomes }) => outcomes));
  const rest = sumBy(parts, ({ costs, outcomes }) => (outcomes ? 0n : sumBy(POD_KINDS, (kind) => costs[kind] ?? 0n)));
  if (known.length === 0) return null;
  return costsByOutcome((outcome) => sum([...known.map((each) => each[outcome]), outcome === "unknown" ? rest : 0n]));
}

/** What the work that did not finish cost. */
export function setbackCost(outcomes: CostsByOutcome): Money {
  return sumBy(SETBACKS, (outcome) => outcomes[outcome]);
}

function costsByOutcome(costOf: (outcome: keyof CostsByOutcome) => Money): CostsByOutcome {
  return {
    succeeded: costOf("succeeded"),
    failed: costOf("failed"),
    preempted: costOf("preempted"),
    evicted: costOf("evicted"),
    unknown: costOf("unknown"),
  };
}
