// Pods as their controllers make them, and what either source must export for each.

const JOBSET = { "jobset.sigs.k8s.io/jobset-name": "pretrain" };
const LWS = { "leaderworkerset.sigs.k8s.io/name": "llama" };

/** `parent` is the batch Job that owns the pod. */
export const JOB_CASES = [
  {
    pod: "ray-job",
    owner: ["RayCluster", "tune-raycluster-7ct2d"],
    exported: { workload: "RayJob/tune", controller: "RayCluster/tune-raycluster-7ct2d" },
  },
  {
    pod: "ray-service",
    owner: ["RayCluster", "chat-fs6fl"],
    labels: { "ray.io/serve": "true" },
    exported: { workload: "RayService/chat", controller: "RayCluster/chat-fs6fl" },
  },
  { pod: "ray-cluster", owner: ["RayCluster", "shared-train"], exported: { workload: "RayCluster/shared-train" } },
  {
    pod: "jobset",
    owner: ["Job", "pretrain-workers-0"],
    labels: { ...JOBSET, "kueue.x-k8s.io/local-queue-name": "research" },
    exported: { workload: "JobSet/pretrain", controller: "Job/pretrain-workers-0", queue: "research" },
  },
  {
    pod: "trainer",
    owner: ["Job", "pretrain-node-0"],
    labels: JOBSET,
    parent: { owner: ["JobSet", "pretrain"], labels: { "trainer.kubeflow.org/trainjob-ancestor-step": "trainer" } },
    exported: { workload: "TrainJob/pretrain", controller: "JobSet/pretrain" },
  },
  {
    pod: "pytorch",
    owner: ["PyTorchJob", "bert"],
    annotations: { "scheduling.volcano.sh/queue-name": "night", "ceems.io/created-by": "user-a" },
    exported: { workload: "PyTorchJob/bert", queue: "night", user: "user-a" },
  },
  {
    pod: "lws-worker",
    owner: ["StatefulSet", "llama-0"],
    labels: LWS,
    exported: { workload: "LeaderWorkerSet/llama", controller: "StatefulSet/llama-0" },
  },
  {
    pod: "notebook",
    owner: ["StatefulSet", "scratch"],
    labels: { "notebook-name": "scratch" },
    exported: { workload: "Notebook/scratch", controller: "StatefulSet/scratch" },
  },
  {
    pod: "argo",
    owner: ["Workflow", "etl-x7k2p"],
    labels: {
      "workflows.argoproj.io/workflow": "etl-x7k2p",
      "workflows.argoproj.io/creator-email": "b.at.example.com",
    },
    exported: { workload: "Workflow/etl-x7k2p", user: "b@example.com" },
  },
  {
    pod: "volcano",
    owner: ["Job", "mpi"],
    labels: { "volcano.sh/job-name": "mpi", "volcano.sh/queue-name": "night" },
    exported: { workload: "VolcanoJob/mpi", controller: "Job/mpi", queue: "night" },
  },
  {
    pod: "flyte",
    owner: ["flyteworkflow", "f8a2"],
    exported: { workload: "FlyteExecution/f8a2", controller: "flyteworkflow/f8a2" },
  },
  {
    pod: "flyte-task",
    owner: ["PyTorchJob", "f8a2-n0-0"],
    labels: { "execution-id": "f8a2", "task-name": "train" },
    exported: { workload: "FlyteExecution/f8a2", controller: "PyTorchJob/f8a2-n0-0" },
  },
  { pod: "flyte-2", labels: { run: "r9", "flyte.org/managed": "true" }, exported: { workload: "FlyteRun/r9" } },
  { pod: "by-kubectl", labels: { run: "shell", "execution-id": "7", user: "user-c" }, exported: { user: "user-c" } },
  {
    pod: "queued-job",
    owner: ["Job", "sweep"],
    parent: { labels: { "kueue.x-k8s.io/queue-name": "batch", user: "user-d" } },
    exported: { workload: "Job/sweep", queue: "batch", user: "user-d" },
  },
];

/** The fields that say whose job a pod's record is. */
export function jobIn({ workload, controller, user, queue }) {
  return { workload, controller, user, queue };
}
