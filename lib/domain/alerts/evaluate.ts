import { keyOf } from "../../core/collections.js";
import type { AlertKind, AlertSettings } from "../policy/alerts.js";
import type { Alert, AlertInputs, AlertRule, Verdict } from "./alert.js";
import { budget } from "./rules/budget.js";
import { costAnomaly } from "./rules/cost-anomaly.js";
import { idleCapacity } from "./rules/idle-capacity.js";
import { idleGpu } from "./rules/idle-gpu.js";
import { longJob } from "./rules/long-job.js";
import { rateChange } from "./rules/rate-change.js";
import { staleBill } from "./rules/stale-bill.js";
import { staleExports } from "./rules/stale-exports.js";
import { stalledJob } from "./rules/stalled-job.js";
import { tieOut } from "./rules/tie-out.js";
import { unavailableGpus } from "./rules/unavailable-gpus.js";

/** Each under the name of its settings in the policy. */
const RULES = [
  ["idle-gpu", "idleGpu", idleGpu],
  ["idle-capacity", "idleCapacity", idleCapacity],
  ["cost-anomaly", "costAnomaly", costAnomaly],
  ["rate-change", "rateChange", rateChange],
  ["long-job", "longJob", longJob],
  ["stalled-job", "stalledJob", stalledJob],
  ["unavailable-gpus", "unavailableGpus", unavailableGpus],
  ["budget", "budget", budget],
  ["stale-exports", "staleExports", staleExports],
  ["stale-bill", "staleBill", staleBill],
  ["tie-out", "tieOut", tieOut],
] as const satisfies readonly [AlertKind, keyof AlertSettings, AlertRule][];

/** What all the rules that are switched on say. */
export function evaluateRules(inputs: AlertInputs): Required<Verdict> {
  const verdicts = new Map(
    RULES.filter(([, name]) => inputs.policy.alerts[name].enabled).map(([kind, , rule]) => [kind, rule(inputs)]),
  );
  const all = [...verdicts.values()].flatMap(({ firing }) => firing);
  // A stalled job's GPUs are idle too, and one alert is enough.
  const stalled = new Set(verdicts.get("stalled-job")?.firing.map(workloadKey));
  const isToldAsStalled = (alert: Alert): boolean => alert.kind === "idle-gpu" && stalled.has(workloadKey(alert));
  return {
    firing: all.filter((alert) => !isToldAsStalled(alert)),
    undecided: (open) => isToldAsStalled(open) || (verdicts.get(open.kind)?.undecided?.(open) ?? false),
  };
}

function workloadKey({ cluster, namespace, workload }: Alert): string {
  return keyOf(cluster, namespace, workload);
}
