// Decides what a statement says of its owners, its units and the months before it.

import { largestFirst } from "../../../core/collections.js";
import { nearestOf } from "../../../core/input/settings.js";
import { formatUsd } from "../../../core/money.js";
import { formatPercent } from "../../../core/words.js";
import { teamKey } from "../../policy/fields.js";
import { ownership } from "../../policy/ownership.js";
import { exchangeRate } from "../exchange.js";
import type { MonthFacts } from "../facts.js";
import { correctionsIn } from "../rules/corrections.js";
import { type FindingRules, list, sentences, when } from "./rule.js";

/** The share of held GPU-hours that must have a named owner before teams are charged. */
export const MIN_OWNER_COVERAGE = 0.95;

export const BOOK_FINDINGS = {
  "low-owner-coverage": ({ statement: { ownerCoverage, mode }, facts }) =>
    when((ownerCoverage ?? 1) < MIN_OWNER_COVERAGE, mode === "chargeback", {
      message: `Only ${formatPercent(Math.floor((ownerCoverage ?? 0) * 1000) / 1000, 1)} of held GPU-hours have a named owner. The rest is charged to its namespace: ${list(unowned(facts))}.`,
      action: `Give those pods or namespaces the label \`${facts.policy.teamLabel}\`, or add \`owners\` rules.`,
    }),

  "unknown-team": ({ statement: { teams, mode }, facts: { policy } }) => {
    const unknown = teams.filter(({ name, total }) => total !== 0n && !Object.hasOwn(policy.teams, name));
    const expected = mode === "chargeback" || Object.keys(policy.teams).length > 0;
    return when(expected && unknown.length > 0, mode === "chargeback", {
      message: `The policy's \`teams\` lacks these payers: ${list(unknown.map(({ name }) => name))}.`,
      action: "Add each with its cost center, or list it under the `aliases` of the team that it means.",
    });
  },

  "missing-units": ({ statement, unshared }) => {
    const rules = unshared.map(({ team, by }) => `${team} (by ${by})`);
    const products = statement.products.flatMap(({ name, metric, quantity }) =>
      quantity ? [] : [`${name} (${metric})`],
    );
    return when(rules.length + products.length > 0, false, {
      message: sentences(
        rules.length > 0 && `The cost of ${list(rules)} has no consumers this month, so it stays there.`,
        products.length > 0 && `There are no units for ${list(products)}, so no unit cost.`,
      ),
      action: "Supply a units file with rows for this month, or have the collector count them with --units.",
    });
  },

  "misspelt-units": ({ facts: { policy, units } }) => {
    const known = [...policy.shared.map(({ team }) => team), ...policy.products.map(({ name }) => teamKey(name))];
    const slips = [...new Set(units.map(({ product }) => product))].flatMap((product) => {
      const meant = known.includes(product) ? undefined : nearestOf(product, known);
      return meant ? [`"${product}" (like "${meant}")`] : [];
    });
    return when(slips.length > 0, false, {
      message: `The units of ${list(slips)} are not counted, since the policy has no such product or shared team.`,
      action: "If that is a slip, correct the units file.",
    });
  },

  "late-correction": ({ facts: { policy, earlier } }) => {
    const { team: nameNow } = ownership(policy);
    const late = earlier.flatMap(({ month, status, teams }) =>
      correctionsIn(policy, month).filter(({ to, amount }) => {
        const movements = teams.flatMap((team) => (nameNow(team.name) === to ? team.movements : []));
        const isBooked = movements.some((each) => each.rule === "correction" && each.amount === amount);
        return status === "closed" && amount !== 0n && !isBooked;
      }),
    );
    return when(late.length > 0, false, {
      message: `A closed month cannot book these corrections: ${list(late.map(({ month, amount }) => `${formatUsd(amount)} in ${month}`))}.`,
      action: "Set their `month` to an open one.",
    });
  },

  "no-exchange-rate": ({ facts: { policy, month } }) =>
    when(exchangeRate(policy, month) === undefined, policy.mode === "chargeback", {
      message: `The journal is kept in ${policy.statements.currency?.code}, and the policy has no rate for ${month}, so there is no journal.`,
      action: `Add ${month} to \`statements.currency.rates\`. The close freezes it.`,
    }),

  "repeated-units": ({ facts: { units } }) => {
    const repeated = units.filter((row) => row.repeated);
    return when(repeated.length > 0, false, {
      message: `Two units files that differ have rows in common, and both were counted: ${list([...new Set(repeated.map(({ product, metric }) => `${product} (${metric})`))])}.`,
      action: "If one file is an earlier or a partial copy of the other, remove it.",
    });
  },

  "skipped-month": ({ facts: { skipped, billMonths } }) => {
    const billed = skipped.filter((month) => billMonths?.includes(month) ?? true);
    return when(skipped.length > 0, billed.length > 0, {
      message: sentences(
        `No statement covers ${list(skipped)}, between this month and the last one that was reconciled.`,
        billed.length === 0 && "The bill has no rows for that time.",
      ),
      action: `${billed.length > 0 ? "Reconcile" : "If there was GPU cost, add its report. Then reconcile"} and close ${list(billed.length > 0 ? billed : skipped)} first.`,
    });
  },

  "incomplete-restatement": ({ facts: { withheld } }) =>
    when(withheld.length > 0, false, {
      message: sentences(
        ...withheld.map(
          ({ month, lacking }) =>
            `${month} was reconciled again from less than it closed with, so its change is not carried: ${lacking.join("; ")}.`,
        ),
      ),
      action: `Reconcile it from all of its inputs. If the change is right, put \`acceptRestatements: [${withheld.map(({ month }) => month).join(", ")}]\` in the policy.`,
    }),
} satisfies FindingRules;

function unowned({ days }: MonthFacts): string[] {
  const teams = days.flatMap((day) => day.teams).filter((team) => team.unownedSeconds > 0);
  return [...new Set(largestFirst(teams, (team) => team.unownedSeconds).map(({ team }) => team))];
}
