// Decides what a statement warns of, and which of those warnings block its close.

import { largestFirst, total } from "../../core/collections.js";
import { nearestOf } from "../../core/input/settings.js";
import { abs, formatUsd, type Money, sumBy } from "../../core/money.js";
import { type Note, type NoteCode, Notes } from "../../core/notes.js";
import { counted, formatNumber, formatPercent, listed } from "../../core/words.js";
import { type BillSummary, combinedBill } from "../bill/summary.js";
import { teamKey } from "../policy/fields.js";
import type { Policy } from "../policy/schema.js";
import type { MonthFacts } from "./facts.js";
import type { Finding, Statement } from "./statement.js";

/** What the findings are drawn from. */
interface FindingInputs {
  readonly facts: MonthFacts;
  readonly bill: BillSummary;
  readonly statement: Omit<Statement, "findings">;
  readonly unshared: Policy["shared"];
  notes(...codes: NoteCode[]): Note[];
  /** Whether an amount is more than this many thousandths of the total. */
  exceeds(amount: Money, perMille: bigint): boolean;
}

type FindingRule = (inputs: FindingInputs) => Omit<Finding, "code"> | undefined;

/** The share of held GPU-hours that must have a named owner before teams are charged. */
export const MIN_OWNER_COVERAGE = 0.95;

const RULES: Readonly<Record<string, FindingRule>> = {
  "bill-not-final": ({ bill }) =>
    when(!bill.final, true, {
      message: "AWS has not issued this month's invoice, so the figures can still change.",
      action: "Nothing: reconcile again once the month has ended and the report has been finalized.",
    }),

  "unpriced-hours": ({ bill, notes }) => {
    const free = notes("unpriced-hours");
    const feeless = bill.amortized === 0n ? feelessTerms(bill) : [];
    return when(free.length + feeless.length > 0, true, {
      message: sentences(
        free.length > 0 &&
          `${hours(free)} instance-hours are billed at $0 and nothing gives their price: ${subjects(free)}.`,
        feeless.length > 0 && `The bill has no fee for the Capacity Block ${list(feeless)}.`,
      ),
      action:
        "These are most likely a Capacity Block. List its term under `capacityBlocks` in the policy, and give its " +
        "`fee` unless the report also holds the month in which it was bought.",
    });
  },

  "unknown-instance-type": ({ notes }) => {
    const types = notes("unknown-instance-type");
    return when(types.length > 0, true, {
      message: `The catalog does not know ${subjects(types)}, billed at ${formatUsd(amount(types))}. That cost is in the total.`,
      action: `Add it to the policy, as in: instanceTypes: { ${types[0]?.subject}: { gpus: <cards> } }`,
    });
  },

  "unbilled-node": ({ notes, exceeds }) => {
    const [priced, priceless] = [notes("unbilled-node"), notes("unbilled-node-no-price")];
    const all = [...priced, ...priceless];
    return when(all.length > 0, priceless.length > 0 || exceeds(amount(priced), 5n), {
      message: sentences(
        `${hours(all)} node-hours are in the exports but not on the bill, so nobody was charged for them: ${subjects(all)}.`,
        priced.length > 0 &&
          `At list price they come to ${formatUsd(amount(priced))}${priceless.length > 0 ? " or more" : ""}.`,
      ),
      action:
        "Check that the report and `accounts` cover these nodes. Price owned, hybrid or HyperPod nodes with `rateCards`.",
    });
  },

  "tie-out": ({ statement }) => {
    const { ok = true, amount = 0n, report = 0n, difference = 0n } = statement.tieOut.costExplorer ?? {};
    return when(!ok, true, {
      message: `Cost Explorer shows ${formatUsd(amount)} for GPU instance hours and the report ${formatUsd(report)}: ${formatUsd(difference)} apart.`,
      action:
        "The two refresh at different times. If the gap stays once the bill is final, check that they cover the same accounts and that no report file is missing.",
    });
  },

  "unobserved-hours": ({ notes, exceeds }) => {
    const gaps = notes("unobserved-hours");
    return when(gaps.length > 0, exceeds(amount(gaps), 50n), {
      message: `${formatUsd(amount(gaps))} (${hours(gaps)} GPU-hours) was billed in hours with no usable export from ${subjects(gaps)}. Platform pays it as unobserved.`,
      action:
        "Backfill those hours with `gpuledger collect --from … --until …`. If collecting began mid-month, set `startDate`.",
    });
  },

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

  "bad-export": ({ notes }) => {
    const files = notes("bad-export");
    const named = files.filter((file) => file.subject).map((file) => `${file.subject}.`);
    const count = total(files, (file) => file.quantity);
    return when(count > 0, false, {
      message: sentences(
        `${counted(count, "export file")} could not be read.`,
        ...named.slice(0, 5),
        count > 5 && "And more.",
      ),
      action: "Write them again. Until then, an hour with a bad nodes or pods file is unobserved.",
    });
  },

  "block-terms-unknown": ({ bill: { unmatchedFees: fees }, notes }) => {
    const amortized = notes("block-terms-unknown");

    const ids = fees.map((fee) => fee.id ?? fee.instanceType);
    return when(amortized.length + fees.length > 0, false, {
      message: sentences(
        amortized.length > 0 &&
          `Capacity Block hours of ${subjects(amortized)} stand at AWS's own amortized cost, ${formatUsd(amount(amortized))}. Without the term and its fee, unused hours may be missing.`,
        fees.length > 0 &&
          `${formatUsd(sumBy(fees, (fee) => fee.amount))} was prepaid for ${list(ids)}, whose term is not known.`,
      ),
      action: "List each purchase and extension under `capacityBlocks` in the policy.",
    });
  },

  "large-outside": ({ facts, exceeds }) => {
    const untagged = sumBy(facts.days, (day) => day.untaggedOutside);
    return when(untagged > 0n && exceeds(untagged, 50n), false, {
      message: `${formatUsd(untagged)} of GPU instances belong to no cluster and have no owner, so platform pays.`,
      action: `Check that every cluster exports, and activate the cost allocation tags \`${facts.policy.teamLabel}\` and \`aws:eks:cluster-name\`.`,
    });
  },

  "unlisted-node": ({ notes }) => {
    const nodes = notes("unlisted-node");
    return when(nodes.length > 0, false, {
      message: `Pods asked for GPUs for ${hours(nodes)} hours on nodes that the export does not list, and were not charged: ${subjects(nodes)}.`,
      action: "Make the nodes file list every node that a pod names, under the same name.",
    });
  },

  "overlapping-hours": ({ notes }) => {
    const instances = notes("overlapping-hours");
    return when(instances.length > 0, false, {
      message: `${hours(instances)} instance-hours are billed twice or more: ${subjects(instances)}. Every row was counted.`,
      action: "Check that no rows were copied within the report's files.",
    });
  },

  "missing-power": ({ notes }) => {
    const nodes = notes("missing-power");
    return when(nodes.length > 0, false, {
      message: `${hours(nodes)} GPU-hours have no power reading, so their electricity is not charged: ${subjects(nodes)}.`,
      action: "Export `power_w` from DCGM, or put an estimate in the rate card's `opsPerNodeHour`.",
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
      action: "Supply a units file with rows for this month.",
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
    const late = policy.corrections.filter(({ month, to, amount }) => {
      const statement = earlier.find((each) => each.month === month && each.status === "closed");
      const movements = statement?.teams.find(({ name }) => name === to)?.movements ?? [];
      return statement && !movements.some((each) => each.rule === "correction" && each.amount === amount);
    });
    return when(late.length > 0, false, {
      message: `A closed month cannot book these corrections: ${list(late.map(({ month, amount }) => `${formatUsd(amount)} in ${month}`))}.`,
      action: "Set their `month` to an open one.",
    });
  },
};

/** Those that block a close come first. */
export function findingsOf(
  facts: MonthFacts,
  statement: FindingInputs["statement"],
  unshared: Policy["shared"],
): Finding[] {
  const all = monthNotes(facts);
  const inputs: FindingInputs = {
    facts,
    bill: combinedBill(facts.bills),
    statement,
    unshared,
    notes: (...codes) => all.filter((note) => codes.includes(note.code)),
    exceeds: (amount, perMille) => amount * 1000n > abs(statement.total) * perMille,
  };
  const findings = Object.entries(RULES).flatMap(([code, rule]) => {
    const finding = rule(inputs);
    return finding ? [{ code, ...finding }] : [];
  });
  return largestFirst(findings, (finding) => Number(finding.blocksClose));
}

export function monthNotes({ days }: MonthFacts): Note[] {
  const notes = new Notes();
  for (const { code, subject, quantity, amount } of days.flatMap((day) => day.notes))
    notes.add(code, subject, quantity, amount);
  return notes.all();
}

function when(
  holds: boolean,
  blocksClose: boolean,
  text: Pick<Finding, "message" | "action">,
): ReturnType<FindingRule> {
  return holds ? { ...text, blocksClose } : undefined;
}

function feelessTerms({ terms }: BillSummary): string[] {
  return [...new Set(terms.flatMap((term) => (term.fee === null ? [term.id] : [])))];
}

function unowned({ days }: MonthFacts): string[] {
  const teams = days.flatMap((day) => day.teams).filter((team) => team.unownedSeconds > 0);
  return [...new Set(largestFirst(teams, (team) => team.unownedSeconds).map(({ team }) => team))];
}

function amount(notes: readonly Note[]): Money {
  return sumBy(notes, (note) => note.amount);
}

function hours(notes: readonly Note[]): string {
  const quantity = total(notes, (note) => note.quantity);
  return formatNumber(quantity, 2);
}

function subjects(notes: readonly Note[]): string {
  return list(largestFirst(notes, (note) => note.quantity).flatMap((note) => note.subject || []));
}

function list(names: readonly string[]): string {
  return listed(names, 6);
}

function sentences(...parts: (string | false)[]): string {
  return parts.filter(Boolean).join(" ");
}
