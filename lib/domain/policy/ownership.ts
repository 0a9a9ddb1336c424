// Decides which team owns a pod: the first rule that matches, else the pod's label, else its namespace's.

import { entry } from "../../core/collections.js";
import type { Instant } from "../../core/time.js";
import { inForce, teamKey } from "./fields.js";
import { type Labels, labelReader, labelsMatcher, matcher } from "./labels.js";
import type { Policy } from "./schema.js";

/** What decided a pod's owner. `namespace` means that nothing did, so the namespace's name stands in. */
export const OWNER_SOURCES = ["rule", "pod-label", "namespace-label", "namespace"] as const;
export type OwnerSource = (typeof OWNER_SOURCES)[number];

export interface Owner {
  readonly team: string;
  readonly source: OwnerSource;
}

export interface Ownable {
  readonly namespace: string;
  readonly labels: Labels;
  readonly namespaceLabels: Labels;
  readonly user?: string | null;
  readonly queue?: string | null;
}

export interface Whereabouts {
  readonly cluster: string;
  readonly account: string | null;
  readonly hour: Instant;
}

export interface Ownership {
  /** Pays for what has no other owner. */
  readonly platform: string;
  /** A name from a label, tag or file as the ledger has it: lower-cased, with aliases resolved. */
  team(name: string): string;
  /** Who pays for a resource by its team tag alone. */
  ofTag(tag: string | null): string;
  ownerOf(pod: Ownable, where: Whereabouts): Owner;
}

export function aliasesOf({ teams }: Pick<Policy, "teams">): [alias: string, team: string][] {
  return Object.entries(teams).flatMap(([team, { aliases }]) =>
    aliases.map((alias): [string, string] => [alias, team]),
  );
}

export function ownership(policy: Policy): Ownership {
  const aliases = new Map(aliasesOf(policy));
  const resolved = new Map<string, string>();
  const team = (name: string): string => entry(resolved, name, () => aliases.get(teamKey(name)) ?? teamKey(name));
  const teamLabel = labelReader(policy.teamLabel);
  const rules = policy.owners.map((rule) => ({
    rule,
    namespace: matcher(rule.namespace),
    cluster: matcher(rule.cluster),
    user: matcher(rule.user),
    queue: matcher(rule.queue),
    labels: labelsMatcher(rule.labels ?? {}),
  }));

  function ownerOf(pod: Ownable, where: Whereabouts): Owner {
    for (const { rule, namespace, cluster, user, queue, labels } of rules) {
      const account = rule.account === undefined || rule.account === where.account;
      if (account && inForce(rule, where.hour) && namespace(pod.namespace) && cluster(where.cluster)) {
        if (user(pod.user) && queue(pod.queue) && labels(pod.labels)) return { team: rule.team, source: "rule" };
      }
    }
    const onPod = teamLabel(pod.labels);
    if (onPod) return { team: team(onPod), source: "pod-label" };
    const onNamespace = teamLabel(pod.namespaceLabels);
    if (onNamespace) return { team: team(onNamespace), source: "namespace-label" };
    return { team: team(pod.namespace), source: "namespace" };
  }

  const platform = policy.idle.to;
  return { platform, team, ofTag: (tag) => (tag ? team(tag) : platform), ownerOf };
}
