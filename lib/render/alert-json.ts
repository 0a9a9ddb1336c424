import { formatTime } from "../core/time.js";
import { publicId } from "../domain/alerts/alert.js";
import type { AlertChange } from "../domain/alerts/lifecycle.js";
import { alertMessage } from "./alert-text.js";

/** One entry of `watch --json`. Fields may be added, but never changed or removed. */
export function alertEntry({ state, alert }: Pick<AlertChange, "state" | "alert">) {
  const { kind, team, cluster = null, pool = null, namespace = null, workload = null, costSoFar, monthlyCost } = alert;
  return {
    id: publicId(alert),
    kind,
    state,
    team,
    cluster,
    pool,
    namespace,
    workload,
    since: formatTime(alert.since),
    /** Estimates, in dollars with two decimals. */
    costSoFar,
    monthlyCost,
    title: alert.title,
    message: alertMessage({ state, alert }),
    command: alert.command ?? null,
    stopCommand: alert.stop ?? null,
    user: alert.user ?? null,
  };
}
