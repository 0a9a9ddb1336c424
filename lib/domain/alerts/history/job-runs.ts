// Decides where one run of a job ends and the next begins.

import { keyOf, largestFirst } from "../../../core/collections.js";
import { HOUR, type Instant, MINUTE } from "../../../core/time.js";
import type { PodRecord } from "../../usage/records.js";
import { familyOf, isJob, podKey } from "../../usage/workload.js";
import { type FleetHour, type Submission, submissionOf } from "./fleet-hour.js";
import type { MeasuredUse } from "./idle-devices.js";
import { addTime, type GpuTime } from "./node-class.js";

export interface JobRun extends Submission {
  readonly namespace: string;
  readonly workload: string;
  readonly start: Instant;
  end: Instant;
  team: string;
  /** Its latest pod. */
  pod: string;
  readonly time: GpuTime;
  /** An hour's worth of what it held at the end of the latest hour. */
  hourly: GpuTime;
  /** The pods that held that, by `podKey`. */
  holders: string[];
  /** Whether a reading has shown it at work. */
  hasWorked: boolean;
  /** The gaps in the exports that it has run through. */
  unseenSeconds: number;
}

export interface JobRuns {
  running: Record<string, JobRun>;
  /** By `familyKey`: how long the latest finished runs took. */
  finished: Record<string, { seconds: number[]; last: Instant }>;
}

/** A pod that starts within this of the one before is a retry in the same run. */
const RETRY_SECONDS = 10 * MINUTE;
const KEPT_RUNS = 10;
const KEPT_FAMILIES = 5000;

export function familyKey({ namespace, workload }: Pick<JobRun, "namespace" | "workload">): string {
  return keyOf(namespace, familyOf(workload));
}

/** @param through The end of the hour that was read before this one. */
export function followJobs(jobs: JobRuns, fleet: FleetHour, use: MeasuredUse, through: Instant): void {
  const end = fleet.hour + HOUR;
  const heldBefore = new Set(Object.values(jobs.running).flatMap(({ holders }) => holders));
  for (const run of Object.values(jobs.running)) [run.hourly, run.holders] = [{}, []];
  for (const held of fleet.held.toSorted((a, b) => a.pod.start - b.pod.start)) {
    const { pod, team, shape, gpuSeconds } = held;
    const { namespace, workload } = pod;
    if (workload === null || !isJob(workload)) continue;
    const key = runKey(pod, workload);
    let run = jobs.running[key];
    // Across a gap in the exports, only a pod from before it shows that it is the same run.
    const bridged =
      run?.end === through && pod.start === fleet.hour && (run.pod === pod.pod || heldBefore.has(podKey(pod)));
    if (!run || (pod.start > run.end + RETRY_SECONDS && !bridged)) {
      if (run) finish(jobs, run);
      const nothingYet = { time: {}, hourly: {}, holders: [], hasWorked: false, unseenSeconds: 0 };
      run = {
        namespace,
        workload,
        ...submissionOf(pod),
        start: pod.start,
        end: pod.end,
        team,
        pod: pod.pod,
        ...nothingYet,
      };
      jobs.running[key] = run;
    } else if (bridged) run.unseenSeconds += fleet.hour - through;
    if (pod.end >= run.end) Object.assign(run, { end: pod.end, team, pod: pod.pod });
    addTime(run.time, shape, gpuSeconds);
    run.hasWorked ||= (use.get(held)?.busy ?? 0) > 0;
    if (pod.end < end) continue;
    addTime(run.hourly, shape, (gpuSeconds * HOUR) / (pod.end - pod.start));
    run.holders.push(podKey(pod));
  }
  const runs = Object.entries(jobs.running);
  const isOver = (run: JobRun): boolean => run.end + RETRY_SECONDS < end;
  for (const [, run] of runs) if (isOver(run)) finish(jobs, run);
  jobs.running = Object.fromEntries(runs.filter(([, run]) => !isOver(run)));
}

export function forgetJobs(jobs: JobRuns, before: Instant): void {
  const recent = Object.entries(jobs.finished).filter(([, { last }]) => last >= before);
  jobs.finished = Object.fromEntries(largestFirst(recent, ([, { last }]) => last).slice(0, KEPT_FAMILIES));
}

/** A CronJob's runs may overlap or touch. Its pods are named `<name>-<scheduled minute>-…`, which tells them apart. */
function runKey({ namespace, pod, uid }: PodRecord, workload: string): string {
  if (!workload.startsWith("CronJob/")) return keyOf(namespace, workload);
  return keyOf(namespace, workload, /-(\d{8,})-[\w-]+$/.exec(pod)?.[1] ?? uid ?? pod);
}

function finish(jobs: JobRuns, run: JobRun): void {
  const key = familyKey(run);
  const seconds = [...(jobs.finished[key]?.seconds ?? []), run.end - run.start];
  jobs.finished[key] = { seconds: seconds.slice(-KEPT_RUNS), last: run.end };
}
