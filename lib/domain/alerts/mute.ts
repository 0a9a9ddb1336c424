// Decides which alerts the policy mutes.

import type { Instant } from "../../core/time.js";
import { matcher } from "../policy/labels.js";
import { ownership } from "../policy/ownership.js";
import type { Policy } from "../policy/schema.js";
import { workloadMatcher } from "../usage/workload.js";
import type { Alert } from "./alert.js";

export function muteFinder(policy: Policy, now: Instant): (alert: Alert) => { readonly until: Instant } | undefined {
  const owners = ownership(policy);
  const mutes = policy.alerts.mute.filter(({ until }) => now < until);
  return (alert) =>
    mutes.find(
      (mute) =>
        (mute.kind ?? alert.kind) === alert.kind &&
        (mute.team === undefined || owners.team(mute.team) === alert.team) &&
        matchesPlace(mute, alert),
    );
}

type Place<Name> = Partial<Readonly<Record<"cluster" | "pool" | "namespace" | "workload", Name>>>;

/** What an alert or a piece of advice is about. */
export type Subject = Place<string | null> & { readonly controllers?: readonly string[] };

/** Whether a subject has every name that a mute, or an entry of `advice.ignore`, gives a pattern for. */
export function matchesPlace(patterns: Place<string>, subject: Subject): boolean {
  const names = ["cluster", "pool", "namespace"] as const;
  return (
    names.every((name) => matcher(patterns[name])(subject[name])) &&
    workloadMatcher(patterns.workload)(subject.workload, ...(subject.controllers ?? []))
  );
}
