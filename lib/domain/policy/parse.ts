import { parseDocument } from "yaml";
import { extendCatalog } from "../../core/catalog.js";
import { entry, groupBy, keyOf } from "../../core/collections.js";
import { keepLeadingZeros, parseSettings, type Settings, withDefaults } from "../../core/input/settings.js";
import { teamKey } from "./fields.js";
import { aliasesOf } from "./ownership.js";
import { type Policy, type PolicyFields, policySchema } from "./schema.js";
import { warningsOf } from "./warnings.js";

/** Checks a policy file. An empty text gives the defaults. */
export function parsePolicy(source: string, place = "policy"): Policy {
  const settings = parseSettings(source, place, policySchema, "docs/policy.md");
  checkTeamNames(settings);
  const values = withDefaults(policySchema, settings.written);
  const catalog = extendCatalog(settings.value.instanceTypes, settings.value.include);
  const policy = resolvePolicy(settings.value, { source, values, catalog });
  checkSharing(policy, settings);
  checkProducts(policy, settings);
  checkBlocks(policy, settings);
  return { ...policy, warnings: warningsOf(policy, settings) };
}

/** The policy with some keys set, in its text too, which a run stores beside its values. */
export function withKeys(
  policy: Policy,
  keys: Partial<Pick<Policy, "accounts" | "deployment" | "hub" | "portalUrl">>,
): Policy {
  const given = Object.entries(keys).filter(([, value]) => value !== undefined);
  if (given.length === 0) return policy;
  const document = parseDocument(policy.source, { merge: true });
  if (document.toJS() === null) document.contents = null;
  keepLeadingZeros(document);
  for (const [key, value] of given) document.set(key, value);
  return parsePolicy(document.toString());
}

export function resolvePolicy(fields: PolicyFields, madeFrom: Pick<Policy, "source" | "values" | "catalog">): Policy {
  const { close = fields.mode === "chargeback" ? "manual" : "auto" } = fields;
  return { ...withTeamsResolved(fields), close, ...madeFrom, warnings: [] };
}

function checkTeamNames({ value, mistake }: Settings<PolicyFields>): void {
  const names = new Map<string, string>();
  for (const [written, { aliases }] of Object.entries(value.teams)) {
    const team = teamKey(written);
    for (const name of new Set([team, ...aliases])) {
      const taken = names.get(name);
      if (taken !== undefined) {
        const mend = "Team names and aliases ignore case; give each to one team only.";
        throw mistake(["teams", written], `"${name}" already names the team ${taken}`, mend);
      }
      names.set(name, team);
    }
  }
}

function withTeamsResolved(value: PolicyFields): PolicyFields {
  const names = new Map(aliasesOf(value));
  const resolve = (name: string): string => teamKey(names.get(teamKey(name)) ?? name);
  const byTeam = <T>(record: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(record).map(([name, item]) => [resolve(name), item]));
  const weights = (record: Record<string, number> | undefined): Record<string, number> | undefined => {
    if (!record) return undefined;
    const summed = new Map<string, number>();
    for (const [name, each] of Object.entries(record))
      summed.set(resolve(name), (summed.get(resolve(name)) ?? 0) + each);
    return Object.fromEntries(summed);
  };
  const owned = <T extends { team?: string }>(rule: T): T => (rule.team ? { ...rule, team: resolve(rule.team) } : rule);
  const { allowance } = value;
  return {
    ...value,
    teams: byTeam(value.teams),
    owners: value.owners.map(owned),
    idle: { ...value.idle, to: resolve(value.idle.to), weights: weights(value.idle.weights) },
    capacityBlocks: value.capacityBlocks.map(owned),
    reservations: value.reservations.map(owned),
    storage: value.storage.map(owned),
    fixedCosts: value.fixedCosts.map((cost) => ({ ...cost, weights: weights(cost.weights) })),
    allowance: allowance && { ...allowance, to: resolve(allowance.to), teams: byTeam(allowance.teams) },
    shared: value.shared.map((rule) => ({ ...owned(rule), among: rule.among?.map(resolve) })),
    products: value.products.map(owned),
    corrections: value.corrections.map((each) => ({ ...each, from: resolve(each.from), to: resolve(each.to) })),
  };
}

/** Rules apply once each, so cost that came back to a team that has been emptied would stay there. */
function checkSharing({ shared }: PolicyFields, { mistake }: Settings<PolicyFields>): void {
  const consumers = new Map<string, readonly string[]>();
  const reaches = (from: string, to: string, seen = new Set<string>()): boolean =>
    from === to || (!seen.has(from) && (consumers.get(from) ?? []).some((next) => reaches(next, to, seen.add(from))));
  for (const [index, { team, among = [] }] of shared.entries()) {
    if (consumers.has(team))
      throw mistake(["shared", index], `${team} is shared twice`, "Keep one rule for each team.");
    const back = among.find((consumer) => reaches(consumer, team));
    if (back !== undefined) {
      const problem = `this makes a cycle: the cost of ${team} comes back to it through ${back}`;
      throw mistake(["shared", index, "among"], problem, "Remove one team of the cycle from `among`.");
    }
    consumers.set(team, among);
  }
}

function checkProducts({ products }: PolicyFields, { mistake }: Settings<PolicyFields>): void {
  const byTeam = groupBy(products, (product) => product.team);
  const seen = new Set<string>();
  for (const [index, { name, team, metric, workloads }] of products.entries()) {
    if (seen.has(keyOf(name, metric))) {
      throw mistake(["products", index], `${name} is listed twice by ${metric}`, "Keep one of the entries.");
    }
    seen.add(keyOf(name, metric));
    if (!workloads && byTeam.get(team)?.some((other) => other.name !== name)) {
      const mend = "List its `workloads`, so that the team's cost is not counted for each of them.";
      throw mistake(["products", index], `${name} shares the team ${team} with another product`, mend);
    }
  }
}

function checkBlocks({ capacityBlocks }: PolicyFields, { mistake }: Settings<PolicyFields>): void {
  const earlier = new Map<string, PolicyFields["capacityBlocks"]>();
  for (const [index, term] of capacityBlocks.entries()) {
    const siblings = entry(earlier, term.id, () => []);
    if (siblings.some((other) => other.start < term.end && term.start < other.end)) {
      const mend = "An extension is its own entry, and starts when the entry before it ends.";
      throw mistake(["capacityBlocks", index], `this overlaps an earlier entry for ${term.id}`, mend);
    }
    siblings.push(term);
  }
}
