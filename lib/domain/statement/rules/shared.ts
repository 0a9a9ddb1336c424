// Decides who pays for a shared service: its whole cost moves to its consumers, rule by rule in the policy's order.

import { InputError } from "../../../core/errors.js";
import { ownership } from "../../policy/ownership.js";
import type { Policy } from "../../policy/schema.js";
import { type Books, evenKey, quantityKey, type SharingKey } from "../books.js";
import type { MonthFacts } from "../facts.js";
import type { Units } from "../units.js";

type SharedRule = Policy["shared"][number];

export function shareEndpoints(books: Books, { policy, units }: MonthFacts): void {
  const emptied = new Set<string>();
  for (const rule of policy.shared) {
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

/** The policy alone cannot show a cycle that runs through the units files. */
export function requireNoCycle(policy: Policy, units: readonly Units[]): void {
  const consumers = new Map(
    policy.shared.map((rule) => {
      const teams = unitsKey(rule, policy, units)?.payers.map((payer) => payer.team) ?? rule.among ?? [];
      return [rule.team, teams.filter((team) => team !== rule.team)];
    }),
  );
  const cleared = new Set<string>();
  const visit = (path: readonly string[], team: string): void => {
    if (path.includes(team)) {
      const cycle = [...path.slice(path.indexOf(team)), team].join(" → ");
      const mend = "Limit one of these rules' consumers with `among`, or correct the units files.";
      throw new InputError("policy, shared", `the rules and the units make a cycle: ${cycle}.`, mend);
    }
    if (cleared.has(team)) return;
    for (const next of consumers.get(team) ?? []) visit([...path, team], next);
    cleared.add(team);
  };
  for (const team of consumers.keys()) visit([], team);
}
