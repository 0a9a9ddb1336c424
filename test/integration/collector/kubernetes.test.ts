import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { unitsKey } from "../../../lib/store/export-keys.js";
import { at, exported, GPU, span } from "../../collector/exports.js";
import { claim, container, device, exited, node, ownedBy, pod, slice } from "../../collector/objects.js";
import { serve, serveBucket } from "../../collector/servers.js";
import { pathOf, startApiServer } from "./api-server.js";
import { reconcile } from "./bill.js";
import { runPod, setClock } from "./kubelet.js";
import { Metrics } from "./metrics.js";
import { startPrometheus } from "./prometheus-server.js";

const ROLE = "arn:aws:iam::111122223333:role/collector-prod";
const P5 = { "node.kubernetes.io/instance-type": "p5.48xlarge" };
const WAIT = { timeout: 90_000, interval: 200 };

let api;
let bucket;
let exporter;
const started = [];

const install = (...values) =>
  api.helm([
    ...["upgrade", "--install", "gpuledger", "chart", "--namespace=gpuledger"],
    ...["cluster=prod", "exports=s3://ledger/exports", "aws.region=us-east-1", ...values].map(
      (each) => `--set=${each}`,
    ),
  ]);
const workloads = async (path) => (await api.call("GET", path.replace(":", "/namespaces/gpuledger/"))).items;

async function start(template) {
  started.push(await runPod(api, template, { AWS_ENDPOINT_URL: bucket.url }));
  return started.at(-1);
}

async function startWatcher() {
  const [deployment] = await workloads("/apis/apps/v1:deployments");
  return start(deployment.spec.template);
}

beforeAll(async () => {
  [api, bucket] = await Promise.all([startApiServer(), serveBucket("prod")]);
  // It serves TLS with a certificate of a private authority, as the CloudWatch add-on's does.
  const tls = { cert: readFileSync(api.caFile), key: readFileSync(api.caFile.replace(/crt$/, "key")) };
  exporter = await serve(
    (_, response) =>
      response.end(
        'DCGM_FI_DEV_GPU_UTIL{UUID="GPU-a0",Hostname="dcgm-exporter-x",namespace="ml",pod="ranker-7d9-x"} 60\n',
      ),
    tls,
  );
  const namespace = (name, labels = {}) =>
    api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
  await namespace("gpuledger", { "pod-security.kubernetes.io/enforce": "restricted" });
  await namespace("ads", { team: "marketing", secret: "hunter2" });
  for (const name of ["ml", "kai-resource-reservation"]) await namespace(name);
  // The frozen clock moves in leaps, which would otherwise look like silences of the API.
  await install(`aws.roleArn=${ROLE}`, "maxGap=1h");
});

afterAll(async () => {
  for (const each of started) each.kill("SIGKILL");
  bucket?.close();
  exporter?.close();
  await api?.stop();
});

async function createMorning() {
  const schema = { openAPIV3Schema: { type: "object" } };
  await api.create({
    ...{ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" },
    metadata: { name: "rayclusters.ray.io" },
    spec: {
      ...{ group: "ray.io", scope: "Namespaced", names: { kind: "RayCluster", plural: "rayclusters" } },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  });
  await vi.waitFor(() => api.call("GET", "/apis/ray.io/v1/rayclusters"), WAIT);
  const template = { metadata: { labels: { app: "ranker" } }, spec: { containers: [container("main")] } };
  const objects = [
    node("a", { labels: P5 }),
    node("b", { labels: P5, capacity: {} }),
    node("cpu", { capacity: {} }),
    slice("b", [
      device("gpu-0", { uuid: "GPU-b0" }),
      device("gpu-1", { uuid: "GPU-b1" }),
      device("gpu-2-mig", { parentUUID: "GPU-b2", profile: "7g.80gb" }),
    ]),
    {
      ...{ apiVersion: "apps/v1", kind: "ReplicaSet" },
      metadata: { name: "ranker-7d9", namespace: "ml", ownerReferences: ownedBy("Deployment", "ranker") },
      spec: { selector: { matchLabels: { app: "ranker" } }, template },
    },
    {
      apiVersion: "v1",
      kind: "ResourceQuota",
      metadata: { name: "q", namespace: "kai-resource-reservation" },
      spec: { hard: { [`requests.${GPU}`]: "6" } },
    },
    pod("ranker-7d9-x", {
      labels: { team: "search", secret: "hunter2" },
      annotations: { note: "hunter2" },
      owner: ["ReplicaSet", "ranker-7d9"],
      spec: { containers: [container("main", { [GPU]: "2" }, { env: [{ name: "KEY", value: "hunter2" }] })] },
    }),
    {
      ...{ apiVersion: "ray.io/v1", kind: "RayCluster" },
      metadata: { name: "chat-fs6fl", namespace: "ml", ownerReferences: ownedBy("RayService", "chat") },
    },
    pod("ray-head", { owner: ["RayCluster", "chat-fs6fl"] }),
    pod("dcgm-exporter-x", {
      owner: ["DaemonSet", "dcgm-exporter"],
      spec: { containers: [container("main", {}, { ports: [{ name: "metrics", containerPort: exporter.port }] })] },
      status: { podIP: "127.0.0.1" },
    }),
    pod("web", { node: "cpu" }),
    pod("queued", { node: "", gpus: 8, phase: "Pending" }),
    pod("done", { gpus: 1, phase: "Succeeded", status: { containerStatuses: [exited("09:30")] } }),
    pod("half", { labels: { team: "notebooks" }, annotations: { "gpu-fraction": "0.5" } }),
  ];
  for (const object of objects) await api.create(object);
}

/** Takes the clock through the hour from 10:00, five minutes at a time. */
async function liveThroughHour(events) {
  for (let minute = 0; minute < 60; minute += 5) {
    const clock = `10:${String(minute).padStart(2, "0")}`;
    const scrapes = exporter.requests.length;
    setClock(clock);
    await vi.waitUntil(() => exporter.requests.length > scrapes, WAIT);
    if (!events[clock]) continue;
    await events[clock]();
    await sleep(1500);
  }
  setClock("11:00");
}

describe("the chart, with the Kubernetes API as its source", () => {
  it("runs under a service account that has the stack's role, and can only list and watch", async () => {
    const account = await api.call("GET", "/api/v1/namespaces/gpuledger/serviceaccounts/gpuledger-collector");
    expect(account.metadata.annotations["eks.amazonaws.com/role-arn"]).toBe(ROLE);
    const { rules } = await api.call(
      "GET",
      "/apis/rbac.authorization.k8s.io/v1/clusterroles/gpuledger:gpuledger-collector",
    );
    expect([...new Set(rules.flatMap(({ verbs }) => verbs))]).toEqual(["list", "watch"]);
    expect(rules.flatMap(({ resources }) => resources)).not.toContain("secrets");
  });

  it("has a pod that the restricted Pod Security Standard admits", async () => {
    const [{ spec }] = await workloads("/apis/apps/v1:deployments");
    const admit = (podSpec) =>
      api.call("POST", "/api/v1/namespaces/gpuledger/pods?dryRun=All", { metadata: { name: "p" }, spec: podSpec });
    const [{ securityContext, resources }] = (await admit(spec.template.spec)).spec.containers;
    expect([securityContext.readOnlyRootFilesystem, resources.limits.memory]).toEqual([true, "512Mi"]);
    await expect(admit({ ...spec.template.spec, securityContext: {} })).rejects.toThrow("violates PodSecurity");
  });

  it("collects an hour whose charges are those worked out by hand, and no hour that it saw in part", async () => {
    await createMorning();
    setClock("09:59:50");
    const watcher = await startWatcher();
    await vi.waitUntil(() => watcher.log.includes("Watching."), WAIT);

    const train = pod("train", { namespace: "ads", gpus: 4, bound: "10:14:15", phase: "Pending" });
    const sharers = ["vision", "speech"].map((team) => pod(team, { node: "b", labels: { team }, bound: "10:00" }));
    let late;
    await liveThroughHour({
      "10:00": async () => {
        const uids = [(await api.create(sharers[0])).metadata.uid, (await api.create(sharers[1])).metadata.uid];
        await api.create(
          claim(
            "shared",
            ["gpu-0", "gpu-2-mig"].map((device) => ({ pool: "b", device })),
            uids,
          ),
        );
      },
      "10:15": () => api.create(train),
      "10:30": () => api.call("DELETE", `${pathOf(sharers[1])}?gracePeriodSeconds=0`),
      "10:35": () => api.restart(),
      "10:45": () =>
        api.call("PATCH", `${pathOf(train)}/status`, {
          status: { phase: "Succeeded", containerStatuses: [exited("10:44:15")] },
        }),
      "10:55": async () => {
        late = await startWatcher();
        await vi.waitUntil(() => late.log.includes("Watching."), WAIT);
      },
    });
    await vi.waitUntil(() => watcher.log.includes("10:00 UTC  2 GPU nodes") && late.log.includes("10:00 UTC"), WAIT);
    for (const each of [watcher, late]) each.kill("SIGTERM");
    expect([await watcher.exit, await late.exit]).toEqual([0, 0]);
    expect(late.log).toContain("10:00 UTC  unobserved: The collector began at 2026-10-05T10:55:00Z");
    expect(
      bucket.requests.filter(({ method }) => method === "PUT").map(({ path }) => decodeURIComponent(path).slice(-22)),
    ).toEqual(
      ["quotas", "dcgm", "pods", "nodes"].map((kind) => `/date=2026-10-05/hour=10/${kind}.jsonl.gz`.slice(-22)),
    );

    const files = exported(bucket.exports, "prod", "10:00");
    expect(JSON.stringify(files)).not.toContain("hunter2");
    expect(files.pods.find((each) => each.pod === "ranker-7d9-x").workload).toBe("Deployment/ranker");
    expect(files.pods.find((each) => each.pod === "ray-head").workload).toBe("RayService/chat");
    expect(files.pods.find((each) => each.pod === "train").outcome).toBe("succeeded");
    expect(files.dcgm.map(span)).toEqual(["10:00-10:30", "10:30-11:00"]);
    expect(files.quotas).toMatchObject([{ gpus: 6 }]);
    // Two nodes for two hours cost $320, at $10 a GPU-hour.
    const { costs, utilization } = await reconcile(bucket.exports, ["i-a", "i-b"], [9, 10]);
    expect(costs).toEqual({
      search: { gpu: "20.00" }, // 2 cards
      marketing: { gpu: "20.00" }, // 4 cards from 10:14:15 to 10:44:15, Pending throughout
      notebooks: { gpu: "5.00" }, // half a card
      speech: { gpu: "5.00" }, // half of a claim on 2 cards, for half an hour
      vision: { gpu: "15.00" }, // the other half, then all of it
      platform: { idle: "95.00", unobserved: "160.00" }, // the hour from 09:00 was seen only in part
    });
    expect(utilization.search).toBeCloseTo(0.6);
  });

  it("stops at once, and says why, if its role is missing", async () => {
    await install("rbac.create=false");
    const watcher = await startWatcher();
    expect(await watcher.exit).toBe(1);
    expect(watcher.log).toMatch(/answered 403: nodes is forbidden.*\n.*ClusterRole/);
  });
});

describe("the chart, with Prometheus as its source", () => {
  let prometheus;
  let gateway;
  beforeAll(async () => {
    const history = new Metrics("prod")
      .node("a", { labels: P5 })
      .pod("p", { node: "a", gpus: 1, labels: { team: "search", owner: "user-a" } })
      .series("vllm:generation_tokens_total", { model_name: "chat" }, (time) => time);
    prometheus = await startPrometheus([...history.lines, ...new Metrics("staging").node("z").lines]);
    gateway = await serve(async ({ headers, url, body }, response) => {
      if (headers.authorization !== "Bearer s3cret" || headers["x-scope-orgid"] !== "ml")
        return response.writeHead(401).end();
      const answer = await fetch(prometheus.url + url.replace("/prometheus", ""), {
        method: "POST",
        body: new URLSearchParams(`${body}`),
      });
      return response.writeHead(answer.status).end(await answer.text());
    });
    await api.create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "mimir", namespace: "gpuledger" },
      stringData: { token: "s3cret\n" },
    });
    await install(
      ...[`prometheus.url=${gateway.url}/prometheus`, 'prometheus.selector=cluster=~"prod$"', "prometheus.tenant=ml"],
      ...[
        "prometheus.tokenSecret.name=mimir",
        "prometheus.catchUp=2h",
        "units={vllm}",
        "userKeys={owner}",
        "backfill.from=2026-10-05T09:00Z",
        "backfill.until=2026-10-05T10:00Z",
      ],
    );
  });
  afterAll(async () => {
    gateway?.close();
    await prometheus?.stop();
  });

  it("has no Deployment and no access to the API", async () => {
    expect(await workloads("/apis/apps/v1:deployments")).toEqual([]);
    await expect(
      api.call("GET", "/apis/rbac.authorization.k8s.io/v1/clusterroles/gpuledger:gpuledger-collector"),
    ).rejects.toThrow("404");
  });

  it.each([
    ["backfills a range in a Job", "jobs", "09:00", (job) => job.spec.template],
    ["catches up in its CronJob", "cronjobs", "12:00", (cronJob) => cronJob.spec.jobTemplate.spec.template],
  ])("%s", async (_, kind, hour, templateOf) => {
    setClock("13:06");
    const [workload] = await workloads(`/apis/batch/v1:${kind}`);
    const job = await start(templateOf(workload));
    expect(await job.exit, job.log).toBe(0);
    expect(exported(bucket.exports, "prod", hour).pods).toMatchObject([{ user: "user-a", requests: { [GPU]: 1 } }]);
    const units = gunzipSync(readFileSync(join(bucket.exports, unitsKey("prod", at(hour)))));
    expect(`${units}`).toMatch(/,chat,,tokens,3[56]\d\d\r\n/);
  });
});
