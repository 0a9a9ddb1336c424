import { keyOf } from "../../core/collections.js";
import type { PodRecord } from "./records.js";

/** A counter, date or time; a hash or part of a UUID; or the five characters that Kubernetes generates. */
const RUN_SUFFIX = /[-_.](?:\d+(?:t\d+z?)?|(?=[a-f]*\d)[\da-f]{7,}|[bcdfghj-np-tv-xz2-9]{5})$/i;
const UUID_SUFFIX = /[-_.][\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** A pod with no workload stands for itself. */
export function workloadOf(pod: PodRecord): string {
  return pod.workload ?? `Pod/${pod.pod}`;
}

/** What the runs of one job have in common: `Job/train-20261017-x7k2p` is a run of `Job/train`. */
export function familyOf(workload: string): string {
  if (!isJob(workload) && !workload.startsWith("Pod/")) return workload;
  let family = workload.replace(UUID_SUFFIX, "");
  if (workload.startsWith("CronJob/")) return workload;
  for (let cuts = 0; cuts < 8; cuts++) family = family.replace(RUN_SUFFIX, "");
  return family;
}

/** Whether it is meant to finish. */
export function isJob(workload: string): boolean {
  return /^(?:\w*Job|JobSet|Workflow|SparkApplication|TaskRun|PipelineRun)\//.test(workload);
}

export function podKey({ namespace, pod, uid }: PodRecord): string {
  return keyOf(namespace, pod, uid);
}
