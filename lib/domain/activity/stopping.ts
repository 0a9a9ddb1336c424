// Decides which command stops or scales each kind of workload, so that its controller does not undo it.
// None of them deletes the workload. A kind that is not in the table gets no command.

import { join, quote } from "shlex";
import { own } from "../../core/collections.js";
import { labelReader } from "../policy/labels.js";
import type { PodRecord } from "../usage/records.js";

export interface Stoppable {
  readonly namespace: string;
  /** `Kind/name` */
  readonly workload: string;
  /** Kueue's: see `kueueQueueOf`. */
  readonly queue?: string | null;
  /** Older exports name a Kubeflow notebook by its StatefulSet, which has the same name. */
  readonly notebook?: boolean;
}

interface Target {
  readonly namespace: string;
  readonly name: string;
  /** As kubectl takes it: `job/train`. */
  readonly object: string;
  readonly queued: boolean;
}

interface KindOfWorkload {
  /** With its API group, where another project may use the same word. */
  readonly resource: string;
  stop(target: Target): string;
  /** Undefined where replicas cannot be set, or are not one pod each. */
  scale?(target: Target, replicas: number): string | undefined;
}

const kueueLabel = labelReader("kueue.x-k8s.io/local-queue-name");
const volcanoLabel = labelReader("volcano.sh/queue-name");

const SUSPEND = { suspend: true };
const TRAINING_OPERATOR = ["PyTorchJob", "TFJob", "MPIJob", "XGBoostJob", "PaddleJob", "JAXJob"];

const KINDS: Readonly<Record<string, KindOfWorkload>> = {
  Deployment: { resource: "deployment", stop: scale, scale },
  ReplicaSet: { resource: "replicaset", stop: scale, scale },
  // Kueue lets a StatefulSet scale only to zero and back.
  StatefulSet: {
    resource: "statefulset",
    stop: scale,
    scale: (target, replicas) => (target.queued ? undefined : scale(target, replicas)),
  },
  LeaderWorkerSet: { resource: "leaderworkersets.leaderworkerset.x-k8s.io", stop: scale },
  Job: suspended("job"),
  CronJob: { resource: "cronjob", stop: suspendWithRuns },
  JobSet: suspended("jobsets.jobset.x-k8s.io"),
  TrainJob: suspended("trainjobs.trainer.kubeflow.org"),
  ...Object.fromEntries(
    TRAINING_OPERATOR.map((kind) => [kind, suspended(`${kind.toLowerCase()}s.kubeflow.org`, { runPolicy: SUSPEND })]),
  ),
  // KubeRay refuses to suspend a job that would keep its cluster.
  RayJob: suspended("rayjobs.ray.io", { ...SUSPEND, shutdownAfterJobFinishes: true }),
  RayCluster: suspended("rayclusters.ray.io"),
  RayService: suspended("rayservices.ray.io"),
  // Its controller undoes `scale`.
  Notebook: {
    resource: "notebooks.kubeflow.org",
    stop: (target) =>
      `${kubectl(target, "annotate", target.object, "--overwrite")} kubeflow-resource-stopped="$(date -u +%FT%TZ)"`,
  },
  // Argo's `suspend` lets running steps go on.
  Workflow: { resource: "workflows.argoproj.io", stop: (target) => patch(target, { shutdown: "Stop" }) },
  VolcanoJob: {
    resource: "jobs.batch.volcano.sh",
    stop: ({ namespace, name }) => join(["vcctl", "job", "suspend", `--namespace=${namespace}`, `--name=${name}`]),
  },
  FlyteExecution: { resource: "flyteworkflows.flyte.lyft.com", stop: abortExecution },
  // A deadline that has passed ends the pod, and keeps its spec and its logs.
  Pod: { resource: "pod", stop: (target) => patch(target, { activeDeadlineSeconds: 1 }) },
};

/** One line for a shell, which makes a workload give up all its GPUs. */
export function stopCommand(workload: Stoppable): string | undefined {
  const found = lookUp(workload);
  return found?.kind.stop(found.target);
}

/** One line for a shell, which leaves a workload with so many pods. */
export function scaleCommand(workload: Stoppable, replicas: number): string | undefined {
  const found = lookUp(workload);
  return found?.kind.scale?.(found.target, replicas);
}

/** A pod's queue is taken to be Kueue's, unless a label shows that it is Volcano's. */
export function kueueQueueOf({ queue, labels }: PodRecord): string | undefined {
  return kueueLabel(labels) ?? (queue === null || volcanoLabel(labels) ? undefined : queue);
}

function lookUp({ namespace, workload, queue, notebook }: Stoppable): { kind: KindOfWorkload; target: Target } | null {
  const [, written = "", name = ""] = /^(\w+)\/(.+)$/.exec(workload) ?? [];
  const kind = own(KINDS, notebook && written === "StatefulSet" ? "Notebook" : written);
  return kind ? { kind, target: { namespace, name, object: `${kind.resource}/${name}`, queued: !!queue } } : null;
}

function kubectl({ namespace }: Target, ...words: string[]): string {
  return join(["kubectl", `--namespace=${namespace}`, ...words]);
}

/** The shell's text for what kubectl prints of some objects. */
function printed(target: Target, template: string, objects = [target.object]): string {
  return `$(${kubectl(target, "get", ...objects, `--output=jsonpath=${template}`)})`;
}

function scale(target: Target, replicas = 0): string {
  return kubectl(target, "scale", target.object, `--replicas=${replicas}`);
}

/** @param objects Text for the shell, quoted already. */
function patch(target: Target, spec: object, objects = quote(target.object)): string {
  return `${kubectl(target, "patch")} ${objects} --type=merge --patch ${quote(JSON.stringify({ spec }))}`;
}

function suspended(resource: string, spec: object = SUSPEND): KindOfWorkload {
  const stop = (target: Target): string =>
    target.queued ? deactivate(target, `=${printed(target, "{.metadata.uid}")}`) : patch(target, spec);
  return { resource, stop };
}

/** Kueue resumes a job that anyone else suspends. It stops one whose Workload, found by the job's uid, is not active. */
function deactivate(target: Target, uidTest: string): string {
  const find = kubectl(target, "get", "workloads.kueue.x-k8s.io", "--output=name");
  return patch(target, { active: false }, `$(${find} --selector="kueue.x-k8s.io/job-uid${uidTest}")`);
}

/** Suspending a CronJob stops only the runs to come. */
function suspendWithRuns(target: Target): string {
  const ofRuns = (template: string): string => printed(target, `{range .status.active[*]}${template}{end}`);
  return target.queued
    ? `${patch(target, SUSPEND)} && ${deactivate(target, ` in (${ofRuns("{.uid},")})`)}`
    : patch(target, SUSPEND, `${quote(target.object)} ${ofRuns("job/{.name} ")}`);
}

/** Flyte knows an execution by its project and domain, which are labels of its pods. */
function abortExecution(target: Target): string {
  const flags = ["project", "domain"].map((label) => `--${label}={.items[0].metadata.labels.${label}}`).join(" ");
  const place = printed(target, flags, ["pods", `--selector=execution-id=${target.name}`]);
  return `flytectl delete execution ${place} -- ${quote(target.name)}`;
}
