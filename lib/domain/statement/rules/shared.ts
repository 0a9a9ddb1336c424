// Decides who pays for a shared service: its whole cost moves to its consumers, rule by rule. A service that is itself a
// consumer is emptied after those that it pays for, and otherwise the policy's order holds.

import { InputError } from "../../../core/errors.js";
import { ownership } from "../../policy/ownership.js";
import type { Policy } from "../../policy/schema.js";
import { type Books, evenKey, quantityKey, type SharingKey } from "../books.js";
import type { MonthFacts } from "../facts.js";
import type { Units } from "../units.js";

type SharedRule = Policy["shared"][number];

export function shareEndpoints(books: Books, { policy, units }: MonthFacts): void {
  const emptied = new Set<string>();
  for (const rule of sharingOrder(policy, units)) {
    emptied.add(rule.team);
    const key = unitsKey(rule, policy, units) ?? costKey(rule, books, emptied);
    const pot = books.chargesOf(rule.team);
    books.spread(rule.team, pot, key, { kind: "shared", rule: "shared", subject: rule.team });
    if (key.payers.length === 0 && pot !== 0n) books.unshared.push(rule);
  }
}

function costKey({ by, among }: SharedRule, books: Books, emptied: ReadonlySet<string>): SharingKey {
  if (among && by === "even") return evenKey(among);
  const how = by === "even" ? "even" : "proportional";
  return books.gpuKey(how, ({ team }) => among?.includes(team) ?? !emptied.has(team));
}

function unitsKey({ team, by, among }: SharedRule, policy: Policy, units: readonly Units[]): SharingKey | undefined {
  if (by === "even" || by === "proportional") return undefined;
  const owners = ownership(policy);
  const consumed = new Map<string, number>();
  for (const row of units) {
    if (owners.team(row.product) !== team || row.metric !== by || !row.team || among?.includes(row.team) === false)
      continue;
    consumed.set(row.team, (consumed.get(row.team) ?? 0) + row.quantity);
  }
  return quantityKey(by, consumed);
}

/** @throws InputError for a cycle. The policy alone cannot show one that runs through the units files. */
export function sharingOrder(policy: Policy, units: readonly Units[]): SharedRule[] {
  const consumers = new Map(
    policy.shared.map((rule) => {
      const teams = unitsKey(rule, policy, units)?.payers.map((payer) => payer.team) ?? rule.among ?? [];
      return [rule, teams.filter((team) => team !== rule.team)];
    }),
  );
  const ordered = new Set<SharedRule>();
  const visit = (rule: SharedRule, paidBy: readonly string[]): void => {
    if (paidBy.includes(rule.team)) {
      const cycle = [rule.team, ...paidBy.slice(0, paidBy.indexOf(rule.team) + 1)].join(" → ");
      const mend = "Limit one of these rules' consumers with `among`, or correct the units files.";
      throw new InputError("policy, shared", `the rules and the units make a cycle: ${cycle}.`, mend);
    }
    if (ordered.has(rule)) return;
    for (const [other, teams] of consumers) if (teams.includes(rule.team)) visit(other, [rule.team, ...paidBy]);
    ordered.add(rule);
  };
  for (const rule of policy.shared) visit(rule, []);
  return [...ordered];
}
