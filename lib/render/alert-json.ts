import { sha256 } from "../core/hash.js";
import type { Money } from "../core/money.js";
import { formatTime } from "../core/time.js";
import { type AlertChange, alertId } from "../domain/alerts/lifecycle.js";
import type { AlertKind } from "../domain/policy/alerts.js";
import { alertMessage } from "./alert-text.js";

/** One entry of `watch --json`. Fields may be added, but never changed or removed. */
export interface AlertEntry {
  /** The same from opening to resolution. */
  readonly id: string;
  readonly kind: AlertKind;
  readonly state: AlertChange["state"];
  readonly team: string;
  readonly cluster: string | null;
  readonly pool: string | null;
  readonly namespace: string | null;
  readonly workload: string | null;
  readonly since: string;
  /** Estimates, in dollars with two decimals. */
  readonly costSoFar: Money | null;
  readonly monthlyCost: Money | null;
  readonly title: string;
  readonly message: string;
  readonly command: string | null;
}

export function alertEntry({ state, alert }: Pick<AlertChange, "state" | "alert">): AlertEntry {
  const { kind, team, cluster = null, pool = null, namespace = null, workload = null, costSoFar, monthlyCost } = alert;
  return {
    id: sha256(alertId(alert)).slice(0, 16),
    kind,
    state,
    team,
    cluster,
    pool,
    namespace,
    workload,
    since: formatTime(alert.since),
    costSoFar,
    monthlyCost,
    title: alert.title,
    message: alertMessage({ state, alert }),
    command: alert.command ?? null,
  };
}
