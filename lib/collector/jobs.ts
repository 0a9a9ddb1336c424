// Decides which job a pod is part of, who submitted it, and through which queue.

import { type Labels, mangle } from "../domain/policy/labels.js";
import { type LabelChoice, pickLabels, renameKeys } from "./labels.js";

export interface OwnerReference {
  readonly kind: string;
  readonly name: string;
}

/** What a pod, or the object that owns it, says of where it came from. */
export interface Origin {
  readonly owner?: OwnerReference;
  /** Its labels and annotations that `markPicker` keeps. They are not exported. */
  readonly marks: Labels;
}

export interface Job {
  /** `Kind/name`. A bare pod has none. */
  readonly workload?: string;
  /** The pod's owner or, past a ReplicaSet or Job, that one's owner, if that is not the workload. */
  readonly controller?: string;
  readonly user?: string;
  readonly queue?: string;
  /** Exported with the chosen labels. Volcano's queue is one, since a job in Kueue's is stopped in another way. */
  readonly queueLabels: Labels;
}

interface KindOfJob {
  readonly kind: string;
  /** The key that holds its name or, where the pod's owner cannot be looked up, the name's place in the owner's. */
  readonly name: string | RegExp;
  readonly ownedBy?: string;
  /** One of these keys must be there too. */
  readonly beside?: readonly string[];
}

const JOBSET = "jobset.sigs.k8s.io/jobset-name";
/** KubeRay names a cluster after its job or service, with five of the characters that Kubernetes generates. */
const RAY_PARENT = /^(.+?)(?:-raycluster)?-[bcdfghj-np-tv-xz24-9]{5}$/;

/** The first that fits stands. The Training Operator's jobs need no row, since they own their pods. */
const JOBS: readonly KindOfJob[] = [
  { kind: "FlyteExecution", name: "execution-id", beside: ["workflow-name", "task-name"] },
  { kind: "FlyteExecution", name: /(.+)/, ownedBy: "flyteworkflow" },
  { kind: "FlyteRun", name: "run", beside: ["flyte.org/managed"] },
  { kind: "Workflow", name: "workflows.argoproj.io/workflow" },
  { kind: "TrainJob", name: JOBSET, beside: ["trainer.kubeflow.org/trainjob-ancestor-step"] },
  { kind: "JobSet", name: JOBSET },
  { kind: "LeaderWorkerSet", name: "leaderworkerset.sigs.k8s.io/name" },
  { kind: "Notebook", name: "notebook-name", ownedBy: "StatefulSet" },
  { kind: "VolcanoJob", name: "volcano.sh/job-name", ownedBy: "Job" },
  { kind: "RayService", name: RAY_PARENT, ownedBy: "RayCluster", beside: ["ray.io/serve"] },
  { kind: "RayJob", name: RAY_PARENT, ownedBy: "RayCluster" },
];

const ARGO_EMAIL = "workflows.argoproj.io/creator-email";

export const DEFAULT_USER_KEYS = [
  "user",
  ARGO_EMAIL,
  "workflows.argoproj.io/creator",
  "hub.jupyter.org/username",
  "workspace.jupyter.org/created-by",
  "ceems.io/created-by",
];

const KUEUE_QUEUES = ["kueue.x-k8s.io/local-queue-name", "kueue.x-k8s.io/queue-name"];
const VOLCANO_QUEUE = "volcano.sh/queue-name";
export const VOLCANO_QUEUES = [VOLCANO_QUEUE, "scheduling.volcano.sh/queue-name"];

/** Every key that is read for a pod's job, user or queue. */
export function markKeys({ userKeys }: LabelChoice): string[] {
  const ofJobs = JOBS.flatMap(({ name, beside = [] }) => (typeof name === "string" ? [name, ...beside] : beside));
  return [...new Set([...ofJobs, ...KUEUE_QUEUES, ...VOLCANO_QUEUES, ...userKeys])];
}

export type MarkPicker = (labels: Labels, annotations: Labels) => Labels;

/** Keys come out mangled, as one of the sources gives them. An annotation stands over a label, which is often cut to fit. */
export function markPicker(choice: LabelChoice): MarkPicker {
  const keys = new Set(markKeys(choice).map(mangle));
  return (labels, annotations) => pickLabels(renameKeys({ ...labels, ...annotations }, mangle), (key) => keys.has(key));
}

/** @param parent The origin of the pod's owner, if the source shows it. */
export function jobOf(pod: Origin, parent: Origin | undefined, { userKeys }: LabelChoice): Job {
  const { owner } = pod;
  const mark = (key: string): string | undefined => pod.marks[mangle(key)] ?? parent?.marks[mangle(key)];
  const [named] = JOBS.flatMap(({ kind, name, ownedBy, beside }) => {
    if ((ownedBy && ownedBy !== owner?.kind) || (beside && !beside.some(mark))) return [];
    const found = typeof name === "string" ? mark(name) : parent ? undefined : name.exec(owner?.name ?? "")?.[1];
    return found ? [{ kind, name: found }] : [];
  });
  const top = parent?.owner ?? owner;
  const workload = titleOf(named ?? top);
  const controller = titleOf(owner?.kind === "ReplicaSet" || owner?.kind === "Job" ? top : owner);
  const ofKueue = KUEUE_QUEUES.map(mark).find(Boolean);
  const ofVolcano = ofKueue ? undefined : VOLCANO_QUEUES.map(mark).find(Boolean);
  return {
    workload,
    controller: controller === workload ? undefined : controller,
    // A label cannot hold an at sign.
    user: userKeys.map((key) => (key === ARGO_EMAIL ? mark(key)?.replace(".at.", "@") : mark(key))).find(Boolean),
    queue: ofKueue ?? ofVolcano,
    queueLabels: ofVolcano ? { [VOLCANO_QUEUE]: ofVolcano } : {},
  };
}

function titleOf(object: OwnerReference | undefined): string | undefined {
  return object && `${object.kind}/${object.name}`;
}
