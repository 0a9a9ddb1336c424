// Decides what a workload is called, and which workloads are runs of one job.

import { keyOf } from "../../core/collections.js";
import { matcher } from "../policy/labels.js";
import type { PodRecord } from "./records.js";

/** A counter, date or time; a hash or part of a UUID; or the five characters that Kubernetes generates. */
const RUN_SUFFIX = /[-_.](?:\d+(?:t\d+z?)?|(?=[a-f]*\d)[\da-f]{7,}|[bcdfghj-np-tv-xz2-9]{5})$/i;
const UUID_SUFFIX = /[-_.][\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** A pod with no workload stands for itself. */
export function workloadOf(holder: { readonly workload: string | null; readonly pod: string | null }): string {
  return holder.workload ?? `Pod/${holder.pod}`;
}

/**
 * Makes a test for a workload's name or pattern, written with its kind or without: `Deployment/ranker` or `ranker`.
 * It takes the workload and its pods' controllers, and any of them may match.
 */
export function workloadMatcher(pattern: string | undefined): (...names: (string | null | undefined)[]) => boolean {
  const matches = matcher(pattern);
  return (...names) => names.some((name) => matches(name) || matches(name?.slice(name.indexOf("/") + 1)));
}

/** What the runs of one job have in common: `Job/train-20261017-x7k2p` is a run of `Job/train`. */
export function familyOf(workload: string): string {
  const isRun = workload.startsWith("Pod/") || (isJob(workload) && !workload.startsWith("CronJob/"));
  if (!isRun) return workload;
  let family = workload.replace(UUID_SUFFIX, "");
  for (let cuts = 0; cuts < 8; cuts++) family = family.replace(RUN_SUFFIX, "");
  return family;
}

/** Whether it is meant to finish. */
export function isJob(workload: string): boolean {
  return /^(?:\w*Job|JobSet|Workflow|FlyteExecution|FlyteRun|SparkApplication|TaskRun|PipelineRun)\//.test(workload);
}

export function podKey({ namespace, pod, uid }: PodRecord): string {
  return keyOf(namespace, pod, uid);
}
