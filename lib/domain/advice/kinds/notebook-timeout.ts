// Advises on notebooks that keep their GPUs through hours of idleness.

import { HOUR, MINUTE } from "../../../core/time.js";
import { counted, roughNumber } from "../../../core/words.js";
import { stopCommand } from "../../activity/stopping.js";
import type { Advice, Snippet } from "../advice.js";
import { command, shell, yaml } from "../snippets.js";
import { hoursOrDays, workloadTitle } from "../words.js";
import { countsOf, RUNNING_WITHIN } from "../workloads.js";
import { adviseTeams, type Candidates, freeGpus, gpuHoursFreed, type Move, unignored } from "./workload-change.js";

export function notebookTimeout(candidates: Candidates): Advice[] {
  const { group, period } = candidates;
  const { notebookTimeout: timeout, idleBelow } = period.policy.advice;
  const grace = Math.ceil(timeout / HOUR);
  const moves = unignored(candidates, "notebook-timeout").flatMap((workload) => {
    if (!workload.notebook) return [];
    const idle = countsOf(workload, (day) => day.idle, group.length);
    const pods = idle.map((_, hour) => (hour < grace ? 0 : Math.min(...idle.subarray(hour - grace, hour + 1))));
    const lastIdle = pods.findLastIndex((count) => count > 0);
    return period.isRecent(lastIdle, RUNNING_WITHIN) ? { workload, pods } : [];
  });
  const change = freeGpus(candidates, moves);
  if (!change) return [];
  return adviseTeams(candidates, {
    ...change,
    kind: "notebook-timeout",
    message: (own) =>
      `Stop notebooks after ${hoursOrDays(timeout / HOUR)} idle: ${counted(own.length, "notebook")} would have given back ` +
      `${counted(gpuHoursFreed(own), `${group.device}-hour`)}.`,
    finding: ({ workload, gpuHours }) =>
      `${workloadTitle(workload)} stayed under ${roughNumber(idleBelow)}% beyond the timeout for ${roughNumber(gpuHours)} of its ` +
      `${counted(workload.use.gpuSeconds / HOUR, `${group.device}-hour`)}.`,
    notes: (own) => [
      "A culler goes by kernel activity, so a notebook that is busy on its CPU alone would stay.",
      own.some(isOfHub) &&
        !own.every(isOfHub) &&
        `For JupyterHub's, set cull.enabled, and cull.timeout to ${timeout}, in the chart's values.`,
    ],
    snippet: (own) => culler(own, timeout),
  });
}

function isOfHub({ workload }: Move): boolean {
  return workload.workload.startsWith("Pod/");
}

/** Older exports name a Kubeflow notebook by its StatefulSet. */
function isOfKubeflow({ workload }: Move): boolean {
  return /^(Notebook|StatefulSet)\//.test(workload.workload);
}

function culler(moves: readonly Move[], timeout: number): Snippet | null {
  if (moves.every(isOfHub)) {
    return yaml("For JupyterHub, in the chart's values", { cull: { enabled: true, timeout, every: 5 * MINUTE } });
  }
  if (!moves.some(isOfKubeflow)) {
    const lines = moves.flatMap((move) => (!isOfHub(move) && stopCommand(move.workload)) || []);
    return lines.length > 0 ? shell("No culler manages these, so run this at the end of the day", lines) : null;
  }
  const settings = ["ENABLE_CULLING=true", `CULL_IDLE_TIME=${Math.ceil(timeout / MINUTE)}`];
  return shell("For Kubeflow, on the notebook controller (it applies to every notebook in the cluster)", [
    command("kubectl", "--namespace=kubeflow", "set", "env", "deployment/notebook-controller-deployment", ...settings),
  ]);
}
