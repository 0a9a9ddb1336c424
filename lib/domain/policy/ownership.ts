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

export function aliasesOf({ teams }: Pick<Policy, "teams">): [alias: string, team: string][] {
  return Object.entries(teams).flatMap(([team, { aliases }]) =>
    aliases.map((alias): [string, string] => [alias, team]),
  );
}

export function ownership(policy: Policy): Ownership {
  return new Ownership(policy);
}

export class Ownership {
  /** Pays for what has no other owner. */
  readonly platform: string;
  readonly #aliases: ReadonlyMap<string, string>;
  readonly #resolved = new Map<string, string>();
  readonly #teamLabel;
  readonly #rules;

  constructor(policy: Policy) {
    this.platform = policy.idle.to;
    this.#aliases = new Map(aliasesOf(policy));
    this.#teamLabel = labelReader(policy.teamLabel);
    this.#rules = policy.owners.map((rule) => ({
      rule,
      namespace: matcher(rule.namespace),
      cluster: matcher(rule.cluster),
      user: matcher(rule.user),
      queue: matcher(rule.queue),
      labels: labelsMatcher(rule.labels ?? {}),
    }));
  }

  /** A name from a label, tag or file as the ledger has it: lower-cased, with aliases resolved. */
  readonly team = (name: string): string => this.#teamOf(name);

  /** Who pays for a resource by its team tag alone. */
  ofTag(tag: string | null): string {
    return tag ? this.#teamOf(tag) : this.platform;
  }

  ownerOf(pod: Ownable, where: Whereabouts): Owner {
    for (const { rule, namespace, cluster, user, queue, labels } of this.#rules) {
      const account = rule.account === undefined || rule.account === where.account;
      if (account && inForce(rule, where.hour) && namespace(pod.namespace) && cluster(where.cluster)) {
        if (user(pod.user) && queue(pod.queue) && labels(pod.labels)) return { team: rule.team, source: "rule" };
      }
    }
    const onPod = this.#teamLabel(pod.labels);
    if (onPod) return { team: this.#teamOf(onPod), source: "pod-label" };
    const onNamespace = this.#teamLabel(pod.namespaceLabels);
    if (onNamespace) return { team: this.#teamOf(onNamespace), source: "namespace-label" };
    return { team: this.#teamOf(pod.namespace), source: "namespace" };
  }

  #teamOf(name: string): string {
    return entry(this.#resolved, name, () => this.#aliases.get(teamKey(name)) ?? teamKey(name));
  }
}
