import { spawnSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { scaleCommand, stopCommand } from "../../../lib/domain/activity/stopping.js";

/** Stand-ins that print their arguments. `kubectl get` answers only the questions that have a right answer. */
const TOOLS = `
show() { printf '%s|' "$@"; echo; }
date() { echo 2026-10-17T09:30:00Z; }
vcctl() { show vcctl "$@"; }
flytectl() { show flytectl "$@"; }
kubectl() {
  case "$*" in
    *" get workloads.kueue.x-k8s.io "*"job-uid=uid-1") echo workload/one ;;
    *" get workloads.kueue.x-k8s.io "*"job-uid in (uid-2,uid-3,)") echo workload/two; echo workload/three ;;
    *" get "*"={.metadata.uid}") printf uid-1 ;;
    *" get cronjob/x "*"{.uid},{end}") printf uid-2,uid-3, ;;
    *" get cronjob/x "*"job/{.name} {end}") printf 'job/x-2 job/x-3 ' ;;
    *" get pods --selector=execution-id=x "*) printf -- '--project=p --domain=d' ;;
    *" get "*) ;;
    *) show "$@" ;;
  esac
}`;

function run(line) {
  const { stdout, stderr } = spawnSync("sh", ["-c", `${TOOLS}\n${line}`], { encoding: "utf8" });
  return (stdout + stderr).trim().split("\n");
}

const stop = (workload, more = {}) => run(stopCommand({ namespace: "ml", workload, ...more }));
const patched = (objects, spec) => `--namespace=ml|patch|${objects}|--type=merge|--patch|{"spec":${spec}}|`;
const SUSPEND = '{"suspend":true}';
const NOTEBOOK =
  "--namespace=ml|annotate|notebooks.kubeflow.org/x|--overwrite|kubeflow-resource-stopped=2026-10-17T09:30:00Z|";

describe("the command that stops", () => {
  it.each([
    ["Deployment", "--namespace=ml|scale|deployment/x|--replicas=0|"],
    ["StatefulSet", "--namespace=ml|scale|statefulset/x|--replicas=0|"],
    ["LeaderWorkerSet", "--namespace=ml|scale|leaderworkersets.leaderworkerset.x-k8s.io/x|--replicas=0|"],
    ["Job", patched("job/x", SUSPEND)],
    ["CronJob", patched("cronjob/x|job/x-2|job/x-3", SUSPEND)],
    ["JobSet", patched("jobsets.jobset.x-k8s.io/x", SUSPEND)],
    ["TrainJob", patched("trainjobs.trainer.kubeflow.org/x", SUSPEND)],
    ["PyTorchJob", patched("pytorchjobs.kubeflow.org/x", `{"runPolicy":${SUSPEND}}`)],
    ["RayJob", patched("rayjobs.ray.io/x", '{"suspend":true,"shutdownAfterJobFinishes":true}')],
    ["RayCluster", patched("rayclusters.ray.io/x", SUSPEND)],
    ["RayService", patched("rayservices.ray.io/x", SUSPEND)],
    ["Notebook", NOTEBOOK],
    ["Workflow", patched("workflows.argoproj.io/x", '{"shutdown":"Stop"}')],
    ["VolcanoJob", "vcctl|job|suspend|--namespace=ml|--name=x|"],
    ["FlyteExecution", "flytectl|delete|execution|--project=p|--domain=d|--|x|"],
    ["Pod", patched("pod/x", '{"activeDeadlineSeconds":1}')],
  ])("a %s is its controller's own", (kind, call) => {
    expect(stop(`${kind}/x`)).toEqual([call]);
  });

  it("a notebook's StatefulSet is the notebook's", () => {
    expect(stop("StatefulSet/x", { notebook: true })).toEqual([NOTEBOOK]);
  });

  it.each(["Job", "JobSet", "TrainJob", "MPIJob", "RayJob", "RayCluster", "RayService"])(
    "a queued %s makes its Workload inactive",
    (kind) => {
      expect(stop(`${kind}/x`, { queue: "batch" })).toEqual([patched("workload/one", '{"active":false}')]);
    },
  );

  it("a queued CronJob suspends the schedule, and makes each run inactive", () => {
    expect(stop("CronJob/x", { queue: "batch" })).toEqual([
      patched("cronjob/x", SUSPEND),
      patched("workload/two|workload/three", '{"active":false}'),
    ]);
  });

  it.each(["Deployment", "VolcanoJob", "Workflow"])("a %s is the same in a queue", (kind) => {
    expect(stop(`${kind}/x`, { queue: "batch" })).toEqual(stop(`${kind}/x`));
  });

  it.each(["SparkApplication/x", "constructor/x", "Job/", "train"])("%s is not guessed", (workload) => {
    expect(stopCommand({ namespace: "ml", workload })).toBeUndefined();
  });

  it.each(["Job", "CronJob", "Notebook", "VolcanoJob", "FlyteExecution"])("a %s runs nothing in its name", (kind) => {
    const name = `a'"); echo $(echo RAN >&2) \`echo RAN >&2\``;
    for (const queue of [null, "batch"]) {
      const lines = stop(`${kind}/${name}`, { namespace: name, queue });
      expect(lines.filter((line) => !line.includes(name))).toEqual([]);
    }
  });
});

it.each([
  ["Deployment/x", "batch", "kubectl --namespace=ml scale deployment/x --replicas=3"],
  ["StatefulSet/x", null, "kubectl --namespace=ml scale statefulset/x --replicas=3"],
  ["StatefulSet/x", "batch", undefined],
  ["LeaderWorkerSet/x", null, undefined],
  ["RayService/x", null, undefined],
])("%s in the queue %s is given three pods by: %s", (workload, queue, line) => {
  expect(scaleCommand({ namespace: "ml", workload, queue }, 3)).toBe(line);
});
