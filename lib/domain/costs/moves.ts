// Decides on which days, and in which places, what a monthly rule moved is shown: where and when that cost arose.

import { entry, groupBy, keyOf } from "../../core/collections.js";
import { atLeastZero, type Money, plus, shareOf, splitAmong, sumBy } from "../../core/money.js";
import { type Day, dayInterval, dayOf, daysOf, monthInterval } from "../../core/time.js";
import { type LedgerLine, MONTHLY_RULES, type MonthlyRuleName, transferSubject } from "../ledger/line.js";
import { lastBookingIn } from "../policy/teams.js";
import { bookingWeights } from "../statement/bookings.js";
import type { MonthFacts } from "../statement/facts.js";
import { allowancesTaken } from "../statement/rules/allowance.js";
import { fixedCostsIn } from "../statement/rules/fixed-costs.js";
import type { Movement, Statement } from "../statement/statement.js";
import { CostSums } from "./sums.js";
import { type CostRow, FIELDS, type Field } from "./table.js";

export interface SettledMonth extends Pick<MonthFacts, "policy"> {
  readonly statement: Statement;
  /** Needed only under a policy with an allowance. */
  readonly days: MonthFacts["days"];
  /** The ledger's lines of the monthly rules. */
  readonly transfers: readonly LedgerLine[];
}

type Moved = Movement & { readonly team: string };
type Group = readonly [Moved, ...Moved[]];

const ORIGIN = ["day", "provider", "account", "cluster", "pool", "instanceType", "purchaseOption"] as const;

/** A row for each movement, day and place. @param hourly The month's cost by day, before the monthly rules. */
export function movedRows(month: SettledMonth, hourly: readonly CostRow[]): CostRow[] {
  const { statement, policy } = month;
  const all = movementsOf(month);
  const groups = [...groupBy(all, ({ rule, subject }) => keyOf(rule, subject)).values()];
  const moved = new CostSums(FIELDS);
  const done = new Set<Group>();
  const direct = new CostSums(["team", "day"]).add(hourly);
  const weights = new Map<string, ReturnType<typeof bookingWeights>>();
  // Among a team's cost centers and units, what is moved is divided as its statement divides it.
  const bookingsOf = (team: string) =>
    entry(weights, team, () =>
      bookingWeights({ policy, month: statement.month }, team, (days) =>
        sumBy(days, (day) => direct.of({ team, day }).cost),
      ),
    );

  const spread = (group: Group): void => {
    if (done.has(group)) return;
    done.add(group);
    const [{ rule, subject }] = group;
    // A shared service passes on what it was charged by other services, too.
    const feeders = groups.filter((other) => other.some((each) => each.rule === "shared" && each.team === subject));
    if (rule === "shared") feeders.forEach(spread);
    const causes = causesOf(group, month, rule === "shared" ? [...hourly, ...moved.rows] : hourly);
    const places = new CostSums<Field>(rule === "storage" ? [...ORIGIN, "namespace"] : ORIGIN).add(causes).rows;
    const pot = sumBy(places, ({ cost }) => cost);
    for (const { team, kind, amount, costCenter } of group) {
      const shares =
        pot > 0n
          ? splitAmong(amount, places, ({ cost }) => atLeastZero(cost))
          : [[lastDay(statement), amount] as const];
      const named = costCenter && { ...lastBookingIn(policy, team, statement.month), costCenter };
      const bookings = named ? [{ booking: named, weight: 1n }] : bookingsOf(team);
      for (const [{ key, use, cost: whole }, share] of shares) {
        for (const [{ booking }, cost] of splitAmong(share, bookings, ({ weight }) => weight)) {
          const row = moved.of({ ...key, team, kind, ...booking });
          row.cost = plus(row.cost, cost);
          // Idle GPU-hours go with their cost, so that a team's share of them is seen as volume.
          const part = rule === "idle" ? (shareOf(cost, whole) ?? 0) : 0;
          row.use.otherSeconds += use.otherSeconds * part;
          row.use.otherNeuronSeconds += use.otherNeuronSeconds * part;
        }
      }
    }
  };

  for (const rule of MONTHLY_RULES) groups.filter(([first]) => first.rule === rule).forEach(spread);
  return moved.rows;
}

/** A team that passed on all its cost is not on the statement, so its movements are taken from the ledger. */
function movementsOf({ statement: { teams }, transfers }: SettledMonth): Moved[] {
  const unlisted = transfers.filter(({ team }) => !teams.some(({ name }) => name === team));
  return [
    ...teams.flatMap(({ name, movements }) => movements.map((each) => ({ ...each, team: name }))),
    ...unlisted.flatMap((line) =>
      MONTHLY_RULES.flatMap((rule) => {
        const subject = transferSubject(line, rule);
        return subject === undefined ? [] : { team: line.team, kind: line.kind, rule, subject, amount: line.cost };
      }),
    ),
  ];
}

/** The cost that a rule moved or added. Adjustments have none in this month, and stand on its last day. */
function causesOf(group: Group, month: SettledMonth, rows: readonly CostRow[]): CostRow[] {
  const [{ rule, subject }] = group;
  const ofCluster = () => rows.filter(({ key }) => key.kind === rule && (key.cluster ?? "") === subject);
  const causes: Record<MonthlyRuleName, () => CostRow[]> = {
    idle: ofCluster,
    overhead: ofCluster,
    storage() {
      const relieved = group.flatMap(({ team, amount }): (string | null)[] => (amount < 0n ? [team] : []));
      return rows.filter(
        ({ key }) => key.kind === "storage" && key.namespace === subject && relieved.includes(key.team),
      );
    },
    shared: () => rows.filter(({ key }) => key.team === subject && key.kind !== "adjustment"),
    "fixed-cost": () =>
      daysOf(month.statement.month).flatMap((day) => {
        const costs = fixedCostsIn(month.policy, month.statement.month, dayInterval(day));
        return costs.flatMap(({ name, pot }) => (name === subject ? [onDay(day, pot)] : []));
      }),
    allowance: () =>
      allowancesTaken(month)
        .flatMap((taken) => (taken.subject === subject ? taken.hours : []))
        .map(({ hour, cost }) => onDay(dayOf(hour), cost)),
    restatement: () => [],
    correction: () => [],
  };
  return causes[rule]();
}

export function lastDay({ month }: Statement): CostRow {
  return onDay(dayOf(monthInterval(month).end - 1), 0n);
}

function onDay(day: Day, cost: Money): CostRow {
  return { ...new CostSums(FIELDS).of({ day }), cost };
}
