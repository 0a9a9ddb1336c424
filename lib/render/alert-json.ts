import { sha256 } from "../core/hash.js";
import { formatTime } from "../core/time.js";
import { type AlertChange, alertId } from "../domain/alerts/lifecycle.js";
import { alertMessage } from "./alert-text.js";

/** One entry of `watch --json`. Fields may be added, but never changed or removed. */
export function alertEntry({ state, alert }: Pick<AlertChange, "state" | "alert">) {
  const { kind, team, cluster = null, pool = null, namespace = null, workload = null, costSoFar, monthlyCost } = alert;
  return {
    /** The same from opening to resolution. */
    id: sha256(alertId(alert)).slice(0, 16),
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
  };
}
