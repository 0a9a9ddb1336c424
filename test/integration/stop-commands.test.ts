// Runs the commands that stop workloads with a real kubectl and kube-apiserver. No controller runs, and the custom
// kinds are stand-ins with the projects' names, so this shows what is changed, and not what a controller makes of it.

import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { stopCommand } from "../../lib/domain/activity/stopping.js";
import { pathOf, startApiServer } from "./collector/api-server.js";
import { condaEnvironment, run } from "./programs.js";

const GROUPS = {
  Workload: "kueue.x-k8s.io",
  JobSet: "jobset.x-k8s.io",
  LeaderWorkerSet: "leaderworkerset.x-k8s.io",
  Notebook: "kubeflow.org",
  PyTorchJob: "kubeflow.org",
  RayJob: "ray.io",
  Workflow: "argoproj.io",
};
const POD_SPEC = { containers: [{ name: "main", image: "none" }], restartPolicy: "Never" };
const JOB_SPEC = { template: { spec: POD_SPEC } };

let api;
let env;

beforeAll(async () => {
  api = await startApiServer();
  const bin = join(await condaEnvironment("kubectl", ["kubernetes-client=1.34.3"]), "bin");
  const home = dirname(dirname(api.caFile));
  env = { PATH: `${bin}:${process.env.PATH}`, HOME: home, KUBECONFIG: join(home, "kubeconfig") };
  await api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "ml" } });
  for (const [kind, group] of Object.entries(GROUPS)) {
    const plural = `${kind.toLowerCase()}s`;
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const subresources = { scale: { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" } };
    const versions = [{ name: "v1", served: true, storage: true, schema, subresources }];
    await api.create({
      ...{ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" },
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: "Namespaced", names: { kind, plural }, versions },
    });
    await vi.waitFor(() => api.call("GET", `/apis/${group}/v1/${plural}`), { timeout: 30_000 });
  }
});

afterAll(() => api?.stop());

function make(kind, name, spec = {}, { labels = {}, status = undefined } = {}) {
  const apiVersion = kind === "Pod" ? "v1" : `${GROUPS[kind] ?? "batch"}/v1`;
  return api.create({ apiVersion, kind, metadata: { name, namespace: "ml", labels }, spec, status });
}

const now = (object) => api.call("GET", pathOf(object));
const stop = (workload, queue = null, before = "") =>
  run("sh", ["-c", before + stopCommand({ namespace: "ml", workload, queue })], { env });
const queued = ({ metadata: { name, uid } }) =>
  make("Workload", `of-${name}`, { active: true }, { labels: { "kueue.x-k8s.io/job-uid": uid } });

async function cronJob(name) {
  const runs = [await make("Job", `${name}-1`, JOB_SPEC), await make("Job", `${name}-2`, JOB_SPEC)];
  const status = { active: runs.map(({ metadata: { name, uid } }) => ({ name, uid })) };
  const spec = { schedule: "0 0 * * *", jobTemplate: { spec: JOB_SPEC } };
  return { runs, schedule: await make("CronJob", name, spec, { status }) };
}

it.each([
  ["Job", JOB_SPEC, { spec: { suspend: true } }],
  ["Pod", POD_SPEC, { spec: { activeDeadlineSeconds: 1 } }],
  ["LeaderWorkerSet", { replicas: 2 }, { spec: { replicas: 0 } }],
  ["PyTorchJob", { runPolicy: { backoffLimit: 3 } }, { spec: { runPolicy: { backoffLimit: 3, suspend: true } } }],
  ["RayJob", {}, { spec: { suspend: true, shutdownAfterJobFinishes: true } }],
  ["Workflow", {}, { spec: { shutdown: "Stop" } }],
  [
    "Notebook",
    {},
    { metadata: { annotations: { "kubeflow-resource-stopped": expect.stringMatching(/^\d{4}-.*Z$/) } } },
  ],
])("changes a %s", async (kind, spec, changed) => {
  const object = await make(kind, "plain", spec);
  await stop(`${kind}/plain`);
  expect(await now(object)).toMatchObject(changed);
});

it("makes a queued job's Workload inactive, and no other", async () => {
  const [own, other] = [await queued(await make("JobSet", "own")), await queued(await make("JobSet", "other"))];
  await stop("JobSet/own", "batch");
  await expect(stop("JobSet/gone", "batch")).rejects.toThrow("not found");
  expect([(await now(own)).spec, (await now(other)).spec]).toEqual([{ active: false }, { active: true }]);
});

it("suspends a CronJob and its runs", async () => {
  const { schedule, runs } = await cronJob("nightly");
  await stop("CronJob/nightly");
  for (const object of [schedule, ...runs]) expect((await now(object)).spec.suspend).toBe(true);
});

it("makes the runs of a queued CronJob inactive", async () => {
  const workloads = await Promise.all((await cronJob("weekly")).runs.map(queued));
  await stop("CronJob/weekly", "batch");
  for (const object of workloads) expect((await now(object)).spec.active).toBe(false);
});

it("finds a Flyte execution's project and domain on its pods", async () => {
  await make("Pod", "f1-n0-0", POD_SPEC, { labels: { "execution-id": "f1", project: "vision", domain: "staging" } });
  const { stdout } = await stop("FlyteExecution/f1", null, 'flytectl() { echo "$@"; }; ');
  expect(stdout).toBe("delete execution --project=vision --domain=staging -- f1\n");
});
