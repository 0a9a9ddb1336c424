import { at, groupBy, keyOf, largestFirst, sortedBy, total, zip } from "../../core/collections.js";
import type { Hours } from "../../core/devices.js";
import { abs, type Money, minus, roundOnto, roundTogether, sum, sumBy } from "../../core/money.js";
import { DAY, dayOf, formatTime, type Month } from "../../core/time.js";
import { KINDS, type Kind, type LedgerLine, POD_KINDS } from "../ledger/line.js";
import type { PodOutcomes } from "../ledger/outcomes.js";
import { hoursOf, meanRate, tidy } from "../statement/figures.js";
import type { Movement, Statement, TeamStatement } from "../statement/statement.js";
import { CostliestGroups, type LineTotals } from "./costliest-groups.js";
import type { LineTrace } from "./line.js";
import { movementStep, type RuleFacts } from "./movements.js";
import { type Receipt, ReceiptWriter } from "./receipt.js";
import { coversWholeKinds, coversWholeRuns, type Selection } from "./selection.js";
import type { Step } from "./steps.js";

export interface Subtotal extends Hours {
  /** The mean: amount ÷ hours. Null over a mix of GPUs and Neuron devices. */
  readonly ratePerGpuHour: number | null;
  readonly amount: Money;
}

/** The rows and `others` add up to `total`. */
export interface Breakdown<Name> {
  readonly rows: readonly (Name & Subtotal)[];
  /** What the limit leaves out. Its count is null where there were too many to keep apart. */
  readonly others: (Subtotal & { readonly count: number | null }) | null;
  readonly total: Subtotal;
}

type Place = Pick<LedgerLine, "cluster" | "pool" | "instanceType" | "detail">;

/** The places' total and the rules add up to `amount`. */
export interface KindExplanation {
  readonly kind: Kind;
  readonly amount: Money;
  /** The hourly ledger lines. */
  readonly places: Breakdown<Place>;
  /** What the month-level rules added or took away. */
  readonly rules: readonly (Pick<Movement, "rule" | "subject"> & { readonly amount: Money; readonly step: Step })[];
}

/** A team's charge, or a part of it, from the total down to the bill. */
export interface Explanation {
  readonly format: 1;
  readonly month: Month;
  readonly status: Statement["status"];
  /** Null for all teams together. */
  readonly team: string | null;
  /** The team that idle GPUs and overhead are booked to before they are spread. */
  readonly platform: string;
  /** The team's total on the statement, or the whole statement's. */
  readonly total: Money;
  readonly selection: Omit<Selection, "hour"> & { readonly hour?: string };
  /** What the selection comes to, and its kinds add up to. */
  readonly amount: Money;
  /** How many hourly ledger lines it holds. */
  readonly lineCount: number;
  /** Null unless the selection is one workload, with all its hours in the month. */
  readonly receipt: Receipt | null;
  readonly kinds: readonly KindExplanation[];
  /** With no team: the selection by team. What a monthly rule moved counts only if whole kinds are selected. */
  readonly teams: Breakdown<{ readonly team: string }> | null;
  /** These two cover the kinds that pods incur: `gpu` and `host`. */
  readonly workloads: Breakdown<Pick<LedgerLine, "namespace" | "workload">>;
  readonly pods: Breakdown<Pick<LedgerLine, "namespace" | "pod">> | null;
  /** The hourly lines by day, or by hour within one day. Null until the selection names more than a kind. */
  readonly periods: Breakdown<{ readonly period: string }> | null;
  /** One line as an example; where the selection names an hour, its costliest lines. */
  readonly lines: readonly LineTrace[];
}

/** Adds up the lines of a selection as they stream by. */
export class Explainer {
  /** The lines to trace, which are all of one hour. */
  examples: readonly LedgerLine[] = [];
  readonly #places = new Map(KINDS.map((kind) => [kind, new CostliestGroups(placeKey)]));
  readonly #teams = new CostliestGroups((line) => line.team);
  readonly #workloads = podLinesBy("workload");
  readonly #pods: CostliestGroups | null = null;
  readonly #periods: CostliestGroups | null = null;
  readonly #receipt: ReceiptWriter | null;
  #lineCount = 0;
  #recounting = false;

  /** @param limit The most rows that a table shows. */
  constructor(
    private readonly selection: Selection,
    private readonly limit: number,
    outcomes: PodOutcomes,
  ) {
    this.#receipt = coversWholeRuns(selection) ? new ReceiptWriter(outcomes) : null;
    const { workload, namespace, node, pod, day, hour } = selection;
    if ((workload ?? namespace ?? node ?? hour) !== undefined && pod === undefined) this.#pods = podLinesBy("pod");
    if (!coversWholeKinds(selection) && hour === undefined) {
      this.#periods = new CostliestGroups((line) => String(day ? line.hour : Math.floor(line.hour / DAY)));
    }
  }

  add(line: LedgerLine): void {
    for (const grouping of [this.#places.get(line.kind), this.#teams, this.#workloads, this.#pods, this.#periods])
      grouping?.add(line);
    if (this.#recounting) return;
    this.#lineCount++;
    this.#receipt?.add(line);
    const wanted = this.selection.hour === undefined ? 1 : this.limit;
    const last = this.examples[wanted - 1];
    if (!last || bestExampleFirst(line, last) < 0)
      this.examples = [...this.examples, line].sort(bestExampleFirst).slice(0, wanted);
  }

  /** True if the lines must be added a second time. */
  startRecount(): boolean {
    this.#recounting = true;
    const groupings = [...this.#places.values(), this.#teams, this.#workloads, this.#pods, this.#periods];
    return groupings.map((grouping) => grouping?.startRecount()).includes(true);
  }

  finish(statement: Statement, facts: RuleFacts, lines: readonly LineTrace[]): Explanation {
    const { hour, ...selection } = this.selection;
    const team = facts.team === null ? allTeams(statement) : statement.teams.find(({ name }) => name === facts.team);
    const kinds = this.#kinds(team, facts);
    const placed = (some: readonly Kind[]): Money =>
      sumBy(kinds, ({ kind, places }) => (some.includes(kind) ? places.total.amount : 0n));
    const ofPods = <Name>(grouping: CostliestGroups, nameOf: (line: LedgerLine) => Name): Breakdown<Name> =>
      breakdown(grouping, placed(POD_KINDS), this.limit, nameOf);
    return {
      format: 1,
      month: statement.month,
      status: statement.status,
      team: facts.team,
      platform: statement.platform,
      total: team?.total ?? 0n,
      selection: { ...selection, ...(hour !== undefined && { hour: formatTime(hour) }) },
      amount: sumBy(kinds, (each) => each.amount),
      lineCount: this.#lineCount,
      receipt: this.#receipt?.finish(placed(POD_KINDS)) ?? null,
      kinds,
      teams: facts.team === null ? this.#byTeam(statement, placed(KINDS)) : null,
      workloads: ofPods(this.#workloads, ({ namespace, workload }) => ({ namespace, workload })),
      pods: this.#pods && ofPods(this.#pods, ({ namespace, pod }) => ({ namespace, pod })),
      periods: this.#periods && this.#byPeriod(this.#periods, placed(KINDS)),
      lines,
    };
  }

  /** Whole kinds take the statement's own cents, so that the two never differ by a rounding. */
  #kinds(team: Charged | undefined, facts: RuleFacts): KindExplanation[] {
    const whole = coversWholeKinds(this.selection);
    const parts = [...this.#places].flatMap(([kind, grouping]) => {
      const chosen = whole && (this.selection.kind ?? kind) === kind;
      const movements = chosen ? (team?.movements.filter((each) => each.kind === kind) ?? []) : [];
      return movements.length > 0 || grouping.groups().length > 0 ? [{ kind, grouping, movements }] : [];
    });
    const amounts = whole
      ? parts.map(({ kind }) => team?.costs[kind] ?? 0n)
      : roundTogether(parts.map(({ grouping }) => grouping.all.cost));
    return zip(parts, amounts).map(([{ kind, grouping, movements }, amount]) => {
      const cents = roundOnto([grouping.all.cost, ...movements.map((each) => each.amount)], amount);
      const rules = movements.map((movement, position) => ({
        rule: movement.rule,
        subject: movement.subject,
        amount: at(cents, position + 1),
        step: movementStep(movement, facts),
      }));
      return { kind, amount, places: breakdown(grouping, at(cents, 0), this.limit, placeOf), rules };
    });
  }

  #byTeam({ teams }: Statement, placed: Money): Breakdown<{ team: string }> {
    const { kind } = this.selection;
    if (!coversWholeKinds(this.selection)) return breakdown(this.#teams, placed, this.limit, ({ team }) => ({ team }));
    const amountOnly = (amount: Money): Subtotal => ({ gpuHours: 0, ratePerGpuHour: null, amount });
    const rows = teams.flatMap(({ name, total, costs }) => {
      const amount = kind ? costs[kind] : total;
      return amount === undefined ? [] : { team: name, ...amountOnly(amount) };
    });
    const all = amountOnly(sumBy(rows, ({ amount }) => amount));
    return { rows: largestFirst(rows, ({ amount }) => amount), others: null, total: all };
  }

  #byPeriod(grouping: CostliestGroups, amount: Money): Breakdown<{ period: string }> {
    const nameOf = ({ hour }: LedgerLine) => ({ period: this.selection.day ? formatTime(hour) : dayOf(hour) });
    const periods = breakdown(grouping, amount, Infinity, nameOf);
    return { ...periods, rows: sortedBy(periods.rows, (row) => row.period) };
  }
}

type Charged = Pick<TeamStatement, "total" | "costs" | "movements">;

/** Only what adds to the month is left of the monthly rules: all else moves between teams, and cancels out. */
function allTeams({ total, costs, teams }: Statement): Charged {
  const adding = teams
    .flatMap(({ movements }) => movements)
    .filter(({ rule }) => rule === "fixed-cost" || rule === "restatement");
  const movements = [...groupBy(adding, ({ rule, subject }) => keyOf(rule, subject)).values()].map((some) => {
    const [{ kind, rule, subject }] = some;
    return { kind, rule, subject, amount: sumBy(some, ({ amount }) => amount) };
  });
  return { total, costs, movements };
}

function podLinesBy(name: "workload" | "pod"): CostliestGroups {
  return new CostliestGroups((line) => (line.pod === null ? undefined : keyOf(line.namespace, line[name])));
}

/** A pod's GPUs make the most telling example; then, the larger the better. */
function bestExampleFirst(a: LedgerLine, b: LedgerLine): number {
  return Number(b.kind === "gpu") - Number(a.kind === "gpu") || Number(minus(abs(b.cost), abs(a.cost)));
}

function placeOf({ kind, cluster, pool, instanceType, detail }: LedgerLine): Place {
  return { cluster, pool, instanceType, detail: kind === "gpu" ? null : detail };
}

function placeKey(line: LedgerLine): string {
  return keyOf(line.cluster, line.pool, line.instanceType, line.kind === "gpu" ? null : line.detail);
}

function breakdown<Name>(
  grouping: CostliestGroups,
  amount: Money,
  limit: number,
  nameOf: (line: LedgerLine) => Name,
): Breakdown<Name> {
  const groups = grouping.groups();
  const shown = groups.slice(0, limit);
  const costs = shown.map((group) => group.cost);
  const rest: LineTotals = {
    cost: minus(grouping.all.cost, sum(costs)),
    gpuSeconds: Math.max(0, grouping.all.gpuSeconds - total(shown, (group) => group.gpuSeconds)),
    neuronSeconds: Math.max(0, grouping.all.neuronSeconds - total(shown, (group) => group.neuronSeconds)),
  };
  const cents = roundOnto([...costs, rest.cost], amount);
  const count = grouping.isComplete ? groups.length - shown.length : null;
  return {
    rows: shown.map((group, index) => ({ ...nameOf(group.first), ...subtotal(group, at(cents, index)) })),
    others: count === 0 ? null : { count, ...subtotal(rest, at(cents, shown.length)) },
    total: subtotal(grouping.all, amount),
  };
}

function subtotal(totals: LineTotals, amount: Money): Subtotal {
  const rate = totals.gpuSeconds < 1e-6 ? null : meanRate(totals.cost, totals);
  return { ...hoursOf(totals), ratePerGpuHour: tidy(rate), amount };
}
