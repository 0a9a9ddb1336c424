// What an alert says of the workload that it is about.

import { join as shellCommand } from "shlex";
import { keyOf, present } from "../../core/collections.js";
import { listedBriefly } from "../../core/words.js";
import { stopCommand } from "../activity/stopping.js";
import type { Alert, AlertSubject } from "./alert.js";
import type { Submission } from "./history/fleet-hour.js";
import type { JobRun } from "./history/job-runs.js";
import type { Prices } from "./prices.js";

type AboutWorkload = AlertSubject & Pick<Alert, "command" | "stop" | "user">;

interface WorkloadPod extends Submission {
  readonly team: string;
  readonly namespace: string;
  readonly workload: string;
  readonly pod: string;
}

/**
 * Names come from the exports, so a shell must take them as plain words.
 *
 * @param pods The first is the one to look at.
 */
export function aboutWorkload(
  verb: "describe" | "logs",
  pods: readonly [WorkloadPod, ...WorkloadPod[]],
): AboutWorkload {
  const [{ team, namespace, workload, pod }] = pods;
  const distinct = (field: keyof Submission): string[] => [...new Set(present(pods.map((each) => each[field])))];
  return {
    team,
    namespace,
    workload,
    controllers: distinct("controller"),
    user: listedBriefly(distinct("user")) || undefined,
    command: shellCommand(["kubectl", "-n", namespace, verb, `pod/${pod}`]),
    stop: stopCommand(pods[0]),
  };
}

export function aboutRun(cluster: string, run: JobRun, prices: Prices): AboutWorkload & Pick<Alert, "key"> {
  const pool = prices.nodeClass(Object.keys(run.hourly)[0] ?? "")?.pool;
  return { ...aboutWorkload("logs", [run]), key: runAlertKey(cluster, run), cluster, pool };
}

export function runAlertKey(cluster: string, { namespace, workload, start }: JobRun): string {
  return keyOf(cluster, namespace, workload, start);
}
