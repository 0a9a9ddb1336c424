// Turns one day's bill and exports into ledger lines, by applying the hourly rules to each hour.

import { invariant } from "../../core/errors.js";
import { formatExact, plus, sumBy } from "../../core/money.js";
import { Notes } from "../../core/notes.js";
import { formatTime, HOUR, hasHour, type Instant } from "../../core/time.js";
import { billedHoursOf, type PricedDay } from "../bill/priced-hour.js";
import { priceDay } from "../bill/providers.js";
import type { RelatedRow } from "../bill/related.js";
import { type Ownership, ownership } from "../policy/ownership.js";
import { isBeforeStart, type Policy } from "../policy/schema.js";
import type { ClusterHour } from "../usage/cluster-hour.js";
import { asksForGpus } from "../usage/holdings.js";
import type { Outcome } from "../usage/records.js";
import type { DaySlice } from "./day-slice.js";
import { HolderWriter } from "./holders.js";
import type { HourLedger, HourlyRule } from "./hour-ledger.js";
import { ledgerLine } from "./line.js";
import { addOutcomes } from "./outcomes.js";
import { Placer } from "./placement.js";
import { chargeWithoutNode } from "./rules/bill-charges.js";
import { findHoldings } from "./rules/holdings.js";
import { chargeHostShare } from "./rules/host-share.js";
import { chargeHoldings } from "./rules/node-lines.js";
import { blendPoolRates } from "./rules/pool-rate.js";
import { priceByRateCards, rateCardTotal } from "./rules/rate-cards.js";
import { chargeRelated } from "./rules/related-lines.js";
import { chargeReservations } from "./rules/reservations.js";
import { findUnavailable } from "./rules/unavailable.js";
import { setAsideUnknownResources } from "./rules/unknown-resources.js";
import { noteUnlistedHolders } from "./rules/unlisted-holders.js";
import { chargeUnobserved } from "./rules/unobserved.js";
import { addUnrequested } from "./rules/unrequested.js";
import { weighByUsage } from "./rules/usage-basis.js";
import { type DaySummary, Summarizer } from "./summary.js";

/** In order: each works on what those before it have left. */
const HOURLY_RULES: readonly HourlyRule[] = [
  priceByRateCards,
  setAsideUnknownResources,
  findHoldings,
  addUnrequested,
  findUnavailable,
  noteUnlistedHolders,
  blendPoolRates,
  chargeHostShare,
  chargeHoldings,
  weighByUsage,
  chargeReservations,
  chargeUnobserved,
  chargeRelated,
  chargeWithoutNode,
];

export class DayLedger {
  /** Those that the exports have given so far. */
  readonly outcomes = new Map<string, Outcome>();
  readonly #bill: PricedDay;
  readonly #placer: Placer;
  readonly #summarizer: Summarizer;
  readonly #owners: Ownership;
  readonly #holders: HolderWriter;
  readonly #notes = new Notes();

  constructor(
    { bills, ...slice }: DaySlice,
    private readonly related: readonly RelatedRow[],
    private readonly policy: Policy,
  ) {
    this.#bill = priceDay({ ...slice, bills }, policy.catalog);
    this.#placer = new Placer(slice, billedHoursOf(this.#bill), policy);
    this.#summarizer = new Summarizer(slice.day, policy);
    this.#owners = ownership(policy);
    this.#holders = new HolderWriter(policy.labels);
  }

  allocate(hour: Instant, clusters: readonly ClusterHour[]): HourLedger {
    const { policy } = this;
    // Nothing before the start date is worth a finding.
    const notes = isBeforeStart(policy, hour) ? new Notes() : this.#notes;
    noteExports(clusters, notes);
    addOutcomes(this.outcomes, clusters);
    const bill = this.#bill.price(hour, notes);
    const ledger: HourLedger = {
      ...{ hour, policy, owners: this.#owners, clusters, charges: bill.charges, notes },
      ...this.#placer.place(bill, clusters, notes),
      related: this.related.filter((row) => hasHour(row.hours, hour)),
      podLine: (holder, kind, costs, origin) =>
        this.#holders.write(ledgerLine(hour, holder.owner.team, kind, costs, origin), holder),
      nodes: [],
      lines: [],
      held: [],
      untaggedOutside: 0n,
    };
    for (const rule of HOURLY_RULES) rule(ledger);

    const billed = sumBy([...bill.nodes, ...bill.charges, ...ledger.related], (each) => each.costs.cost);
    const owed = plus(billed, rateCardTotal(ledger));
    const booked = sumBy(ledger.lines, (line) => line.cost);
    invariant(
      booked === owed,
      `the lines of ${formatTime(hour)} add up to ${formatExact(booked)}, not ${formatExact(owed)}`,
    );
    this.#summarizer.add(ledger, bill);
    return ledger;
  }

  finish(): DaySummary {
    return this.#summarizer.finish(this.#notes.all());
  }
}

function noteExports(clusters: readonly ClusterHour[], notes: Notes): void {
  for (const { cluster, problems, ignored, podsOnUnlistedNodes } of clusters) {
    for (const problem of problems) notes.add("bad-export", problem, 1);
    for (const field of ignored) notes.add("ignored-field", `${field} in ${cluster}`, 1);
    for (const pod of podsOnUnlistedNodes.filter(asksForGpus)) {
      notes.add("unlisted-node", `${pod.node} in ${cluster}`, (pod.end - pod.start) / HOUR);
    }
  }
}
