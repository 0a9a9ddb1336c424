import type { Instant } from "../../core/time.js";
import { matcher } from "../policy/labels.js";
import { ownership } from "../policy/ownership.js";
import type { Policy } from "../policy/schema.js";
import { workloadMatcher } from "../usage/workload.js";
import type { Alert } from "./alert.js";

/** Makes a test for the alerts that the policy mutes at an instant. */
export function muteTest(policy: Policy, now: Instant): (alert: Alert) => boolean {
  const owners = ownership(policy);
  const mutes = policy.alerts.mute.filter(({ until }) => now < until);
  return (alert) =>
    mutes.some(
      ({ kind, team, cluster, pool, namespace, workload }) =>
        (kind ?? alert.kind) === alert.kind &&
        (team === undefined || owners.team(team) === alert.team) &&
        matcher(cluster)(alert.cluster) &&
        matcher(pool)(alert.pool) &&
        matcher(namespace)(alert.namespace) &&
        workloadMatcher(workload)(alert.workload),
    );
}
