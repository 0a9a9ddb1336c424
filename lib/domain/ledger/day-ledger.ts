import { specOf } from "../../core/catalog.js";
import { invariant } from "../../core/errors.js";
import { formatExact, type Money, sumBy } from "../../core/money.js";
import { Notes } from "../../core/notes.js";
import { DAY, formatTime, HOUR, hasHour, type Instant } from "../../core/time.js";
import type { AllocatedHour } from "../activity/day-activity.js";
import { type Charge, PricedDay } from "../bill/aws/priced-day.js";
import { type RelatedRow, relatedRowOf } from "../bill/aws/related.js";
import { type PackedRows, unpackRows } from "../bill/aws/rows.js";
import { sumCosts } from "../bill/costs.js";
import { ownership } from "../policy/ownership.js";
import type { Policy } from "../policy/schema.js";
import type { ClusterHour } from "../usage/cluster-hour.js";
import { asksForGpus } from "../usage/holdings.js";
import type { DaySlice } from "./day-slice.js";
import { holderWriter } from "./holders.js";
import { type LedgerLine, ledgerLine, NO_ORIGIN } from "./line.js";
import { capacitySeconds, type Placement, Placer } from "./placement.js";
import { type LineContext, nodeLines, ratePerGpuHour } from "./rules/node-lines.js";
import { relatedLines } from "./rules/related-lines.js";
import { withReservations } from "./rules/reservations.js";
import { blendRates, weighByUsage } from "./rules/usage-basis.js";
import { type DaySummary, Summarizer } from "./summary.js";

/** Turns one day's bill and exports into ledger lines, an hour at a time. The order of the rules is in `allocate`. */
export class DayLedger {
  readonly #bill: PricedDay;
  readonly #related: readonly RelatedRow[];
  readonly #placer: Placer;
  readonly #summarizer: Summarizer;
  readonly #context: LineContext;
  readonly #notes = new Notes();
  readonly #relatedBooked: RelatedRow[] = [];
  #rateCardCost: Money = 0n;
  #untaggedOutside: Money = 0n;

  constructor(
    private readonly slice: DaySlice,
    related: PackedRows,
    private readonly policy: Policy,
  ) {
    this.#bill = new PricedDay(slice.bill, policy.catalog);
    this.#related = unpackRows(related, relatedRowOf);
    this.#placer = new Placer(slice, this.#bill.rows, policy);
    this.#summarizer = new Summarizer(policy);
    this.#context = {
      policy,
      owners: ownership(policy),
      withHolder: holderWriter(policy.labels),
      onHolding: (line, pod) => this.#summarizer.markHolding(line, pod),
    };
  }

  allocate(hour: Instant, clusters: readonly ClusterHour[]): AllocatedHour {
    const { policy } = this;
    // Nothing before the start date is worth a finding.
    const notes = hour < (policy.startDate ?? 0) ? new Notes() : this.#notes;
    noteExports(clusters, notes);
    const bill = this.#bill.price(hour, notes);
    const placements = this.#placer.place(bill, clusters, notes);
    const related = this.#related.filter((row) => hasHour(row.hours, (hour % DAY) / HOUR));
    const byRateCard = sumBy(placements, ({ origin, costs }) =>
      origin.purchaseOption === "rate-card" ? costs.cost : 0n,
    );

    for (const placement of placements) if (isObserved(placement)) this.#summarizer.addPlacement(placement);
    if (policy.rate === "pool") blendRates(placements);
    let lines = placements.flatMap((placement) =>
      isObserved(placement)
        ? nodeLines(hour, placement, placement.usage, this.#context)
        : this.#unseen(hour, placement, notes),
    );
    weighByUsage(
      lines.filter((line) => line.kind === "gpu"),
      policy.basis,
    );
    lines = withReservations(hour, lines, policy.reservations);
    lines = lines.concat(
      relatedLines(hour, related, lines, clusters, this.#context),
      bill.charges.map((charge) => this.#chargeLine(hour, charge)),
    );

    const owed = sumBy([...bill.nodes, ...bill.charges, ...related], (each) => each.costs.cost) + byRateCard;
    const booked = sumBy(lines, (line) => line.cost);
    invariant(
      booked === owed,
      `the lines of ${formatTime(hour)} add up to ${formatExact(booked)}, not ${formatExact(owed)}`,
    );
    for (const row of related) this.#relatedBooked.push(row);
    this.#rateCardCost += byRateCard;
    this.#summarizer.addHour(lines);
    return { hour, lines, placements, clusters };
  }

  finish(): DaySummary {
    const parts = [...this.#bill.parts].map(([part, costs]) => ({ part, ...costs }));
    return {
      day: this.slice.bill.day,
      ...this.#summarizer.finish(),
      parts: [...parts, { part: "related", ...sumCosts(this.#relatedBooked.map((row) => row.costs)) }],
      blockCost: this.#bill.blockCost,
      rateCardCost: this.#rateCardCost,
      untaggedOutside: this.#untaggedOutside,
      notes: this.#notes.all(),
    };
  }

  /** A node-hour whose use is not known. It is never idle. */
  #unseen(hour: Instant, placement: Placement, notes: Notes): LedgerLine {
    const { owners } = this.#context;
    const { origin, costs, teamTag } = placement;
    const early = hour < (this.policy.startDate ?? 0);
    const outside = origin.cluster === null && !early;
    const team = outside && teamTag ? owners.team(teamTag) : owners.platform;
    const line = ledgerLine(hour, team, outside ? "outside" : "unobserved", costs, origin);
    line.gpuSeconds = capacitySeconds(placement);
    line.rate = ratePerGpuHour(costs, line.gpuSeconds);
    line.detail = early ? "before the start date" : placement.usage ? "number of GPUs unknown" : null;
    if (outside && !teamTag) this.#untaggedOutside += costs.cost;
    if (!outside && !placement.usage)
      notes.add("unobserved-hours", origin.cluster ?? "", line.gpuSeconds / HOUR, costs.cost);
    return line;
  }

  #chargeLine(hour: Instant, charge: Charge): LedgerLine {
    const { owners } = this.#context;
    const { kind, account, region, resourceId, instanceType, purchaseOption, costs, teamTag } = charge;
    const team = charge.team ?? (kind === "outside" && teamTag ? owners.team(teamTag) : owners.platform);
    const line = ledgerLine(hour, team, kind, costs, {
      ...NO_ORIGIN,
      account,
      region,
      resourceId,
      instanceType,
      purchaseOption,
    });
    line.gpuSeconds = (specOf(this.policy.catalog, instanceType)?.gpus ?? 0) * charge.billedHours * HOUR;
    line.rate = ratePerGpuHour(costs, line.gpuSeconds);
    line.detail = charge.detail;
    if (kind === "outside" && !teamTag) this.#untaggedOutside += costs.cost;
    return line;
  }
}

function isObserved(placement: Placement): placement is Placement & { readonly usage: ClusterHour } {
  return placement.usage !== undefined && placement.cards !== null;
}

function noteExports(clusters: readonly ClusterHour[], notes: Notes): void {
  for (const { cluster, problems, podsOnUnlistedNodes: unseated } of clusters) {
    for (const problem of problems) notes.add("bad-export", problem, 1);
    for (const pod of unseated.filter(asksForGpus)) {
      notes.add("unlisted-node", `${pod.node} in ${cluster}`, (pod.end - pod.start) / HOUR);
    }
  }
}
