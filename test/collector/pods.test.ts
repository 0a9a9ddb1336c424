import { describe, expect, it } from "vitest";
import { Scene } from "./cluster.js";
import { at, GPU, span } from "./exports.js";
import { container, exited, node, ownedBy, pod } from "./objects.js";

const scene = (...objects) => new Scene([node("a"), ...objects]);
const held = (played: Scene, from?) => played.records(from).pods.map((each) => `${each.pod} ${span(each)}`);

describe("a pod holds its GPUs", () => {
  const job = (options = {}) => pod("job", { gpus: 1, ...options });
  const running = { ...exited("10:00", "other"), state: { running: {} } };

  it("from its binding, while it is still Pending", () => {
    expect(held(scene().see("10:15:02", job({ bound: "10:15", phase: "Pending" })))).toEqual(["job 10:15-11:00"]);
  });

  it.each(["Succeeded", "Failed"])("until its last container stopped, once it has %s", (phase) => {
    const containerStatuses = [exited("10:20"), exited("10:40", "other")];
    expect(held(scene(job()).see("10:40:03", job({ phase, status: { containerStatuses } })))).toEqual([
      "job 10:00-10:40",
    ]);
  });

  it("while one of its containers has stopped and another runs", () => {
    const containerStatuses = [exited("10:20"), running];
    expect(held(scene(job()).see("10:20", job({ status: { containerStatuses } })))).toEqual(["job 10:00-11:00"]);
  });

  it("until it was marked Failed, if its node died with a container running", () => {
    const failed = job({ phase: "Failed", status: { containerStatuses: [exited("10:20"), running] } });
    expect(held(scene(job()).see("10:50", failed))).toEqual(["job 10:00-10:50"]);
  });

  it("until it is gone, if it is deleted", () => {
    expect(held(scene(job()).delete("10:25:30", job()))).toEqual(["job 10:00-10:25:30"]);
  });

  it("for the seconds that it lived, however few", () => {
    const done = job({ bound: "10:05:02", phase: "Succeeded", status: { containerStatuses: [exited("10:05:09")] } });
    expect(held(scene().see("10:05:10", done).delete("10:05:10", done))).toEqual(["job 10:05:02-10:05:09"]);
  });

  it("never, if it is found finished and does not say when", () => {
    expect(held(scene().see("10:30", job({ phase: "Failed" })))).toEqual([]);
  });

  it("under its uid, apart from an earlier pod of its name", () => {
    const [first, second] = [job({ uid: "1" }), job({ uid: "2", bound: "10:40" })];
    expect(held(scene(first).delete("10:20", first).see("10:40", second))).toEqual([
      "job 10:00-10:20",
      "job 10:40-11:00",
    ]);
  });

  it("in the next hour too, after the last is forgotten, if it lives on", () => {
    const played = scene(job(), pod("gone")).delete("10:10", pod("gone"));
    played.cluster.forgetBefore({ start: at("10:00"), end: at("11:00") });
    expect(held(played, "11:00")).toEqual(["job 11:00-12:00"]);
    expect(played.cluster.pods.histories()).toHaveLength(1);
  });
});

describe("a pod's requests", () => {
  const gpus = (count, more?) => container("c", { [GPU]: String(count) }, more);
  const sidecar = (count) => gpus(count, { restartPolicy: "Always" });
  const requests = (spec) => scene(pod("p", { spec })).records().pods[0].requests;

  it.each([
    ["the sum of its containers'", [gpus(1), gpus(2)], [], 3],
    ["those of its largest init container, if more", [gpus(1)], [gpus(4), gpus(2)], 4],
    ["its containers' and sidecars' together", [gpus(2)], [sidecar(1)], 3],
    ["an init container's with the sidecars before it", [gpus(1)], [sidecar(1), gpus(4)], 5],
    ["an init container's without the sidecars after it", [gpus(1)], [gpus(4), sidecar(1)], 4],
  ])("are %s", (_, containers, initContainers, expected) => {
    expect(requests({ containers, initContainers })).toEqual({ [GPU]: expected });
  });

  it("are the pod's own where it has them, plus its overhead, and leave out other resources", () => {
    const containers = [container("c", { cpu: "100m", memory: "1Gi", "ephemeral-storage": "1Gi" })];
    expect(requests({ containers, resources: { requests: { cpu: "2" } }, overhead: { cpu: "250m" } })).toEqual({
      cpu: 2.25,
      memory: 2 ** 30,
    });
  });
});

describe("a pod's workload", () => {
  const owned = (kind, name, ...owner) => ({
    kind,
    metadata: { name, namespace: "ml", ownerReferences: ownedBy(...owner) },
  });
  const owners = [owned("ReplicaSet", "web-1", "Deployment", "web"), owned("Job", "nightly-1", "CronJob", "nightly")];

  it.each([
    [["ReplicaSet", "web-1"], "Deployment/web"],
    [["Job", "nightly-1"], "CronJob/nightly"],
    [["Job", "web-1"], "Job/web-1"],
    [["StatefulSet", "db"], "StatefulSet/db"],
    [undefined, undefined],
  ])("with the owner %j is %s", (owner, workload) => {
    expect(scene(...owners, pod("p", { owner })).records().pods[0].workload).toBe(workload);
  });

  it("outlasts the deletion of its Job", () => {
    const played = scene(...owners, pod("p", { owner: ["Job", "nightly-1"] }))
      .delete("10:10", owners[1])
      .see("10:10", pod("p"));
    expect(played.records().pods.map((each) => [span(each), each.workload])).toEqual([
      ["10:00-11:00", "CronJob/nightly"],
    ]);
  });
});

describe("labels", () => {
  const namespace = (team) => ({ kind: "Namespace", metadata: { name: "ml", labels: { team, other: "x" } } });
  const labelled = pod("p", { labels: { team: "search", project: "rank", secret: "x" }, annotations: { team: "x" } });

  it("are exported only if asked for", () => {
    const [record] = scene(namespace("ads"), labelled).records().pods;
    expect([record.labels, record.namespace_labels]).toEqual([{ team: "search", project: "rank" }, { team: "ads" }]);
    expect(new Scene([node("a"), labelled], ["*"]).records().pods[0].labels).toEqual(labelled.metadata.labels);
  });

  it("apply from the moment that they change", () => {
    const played = scene(namespace("ads"), pod("p")).see("10:20", namespace("video")).see("10:45", labelled);
    expect(played.records().pods.map((each) => [span(each), each.labels.team, each.namespace_labels.team])).toEqual([
      ["10:00-10:20", undefined, "ads"],
      ["10:20-10:45", undefined, "video"],
      ["10:45-11:00", "search", "video"],
    ]);
  });
});

describe("a share of a card", () => {
  const T4 = { "nvidia.com/gpu.memory": "16000", "nvidia.com/gpu.count": "4" };
  const share = (options, host = node("a", { labels: T4 })) =>
    new Scene([host, pod("p", options)]).records().pods[0].gpus;
  const requesting = (requests) => ({ spec: { containers: [container("c", requests)] } });
  const allocated = {
    "hami.io/vgpu-devices-allocated": "GPU-0,NVIDIA,4000,0:GPU-1,NVIDIA,1000,50:;GPU-0,NVIDIA,2000,0:;",
  };

  it.each([
    [{ "gpu-fraction": "0.5" }, 0.5],
    [{ "gpu-fraction": "0.25", "gpu-fraction-num-devices": "3" }, 0.75],
    [{ "gpu-memory": "4000" }, 0.25],
    [
      { "nvidia.com/container.a.gpu-memory.request": "2000Mi", "nvidia.com/container.b.gpu-memory.request": "6000Mi" },
      0.5,
    ],
    [{ "runai-allocated-gpus": "0", "runai-allocated-mig-gpus": "0.25" }, 0.25],
    [{ "gpu-fraction": "half" }, undefined],
    [{ "gpu-fraction": "-1" }, undefined],
    [{ "gpu-fraction": "1", "gpu-fraction-num-devices": "1e12" }, 4],
  ])("that KAI or Run:ai states as %j is %s", (annotations, gpus) => {
    expect(share({ annotations })).toBe(gpus);
  });

  it.each([
    [{ "nvidia.com/gpumem": "4k" }, 0.5],
    [{ "nvidia.com/gpumem-percentage": "10", "nvidia.com/gpucores": "30" }, 0.6],
    [{ "nvidia.com/gpucores": "30" }, 2],
  ])("that HAMi is asked for on two cards as %j is %s", (requests, gpus) => {
    expect(share(requesting({ [GPU]: "2", ...requests }))).toBe(gpus);
  });

  it.each([
    "GPU-0,10,8000,100,NVIDIA-T4,0,true:GPU-1,10,8000,100,NVIDIA-T4,0,true:",
    '[{"id":"GPU-0","count":10,"devmem":8000},{"id":"GPU-1","count":10,"devmem":8000}]',
  ])("that HAMi allocated is of the cards that it registered as %s", (register) => {
    const host = node("a", { capacity: { [GPU]: "20" }, annotations: { "hami.io/node-nvidia-register": register } });
    // Half of a card's memory, half of a card's cores, and a quarter of a card's memory.
    expect(share({ gpus: 3, annotations: allocated }, host)).toBe(1.25);
    expect(new Scene([host]).records().nodes[0].gpus).toBe(2);
  });

  it("is not taken from an annotation on a pod that requests whole cards", () => {
    expect(share({ gpus: 4, annotations: { "gpu-fraction": "0.01", ...allocated } })).toBeUndefined();
  });

  it("is of the node's own fraction on g6f", () => {
    const host = node("a", { labels: { "node.kubernetes.io/instance-type": "g6f.2xlarge" } });
    expect(share({ annotations: { "gpu-fraction": "0.5" } }, host)).toBe(0.125);
  });

  it("holds for the whole run, though the scheduler writes it late and clears it at the end", () => {
    const stating = (gpus) => pod("p", { annotations: { "runai-allocated-gpus": gpus } });
    const { pods } = scene(stating("0")).see("10:01", stating("0.5")).see("10:59", stating("0")).records();
    expect(pods.map((each) => [span(each), each.gpus])).toEqual([["10:00-11:00", 0.5]]);
  });

  it("in memory gives a warning where the card's size is unknown", () => {
    const played = scene(pod("p", { annotations: { "gpu-memory": "4000" } }));
    expect([played.records().pods[0].gpus, played.warnings]).toEqual([undefined, ["unknown-card-memory"]]);
  });
});

it("a resource whose name suggests cards is exported with the node and the pod, and other resources are not", () => {
  const cards = { "nvidia.com/h100": 2, "volcano.sh/vgpu-number": 2, "aws.amazon.com/neuroncore": 2 };
  const all = Object.fromEntries([...Object.keys(cards), "vpc.amazonaws.com/efa"].map((name) => [name, "2"]));
  const { nodes, pods } = new Scene([
    node("a", { capacity: all }),
    pod("job", { spec: { containers: [container("main", all)] } }),
  ]).records();
  expect(pods.map(({ requests }) => requests)).toEqual([cards]);
  expect(nodes.map(({ capacity }) => capacity)).toEqual([{ ...cards, cpu: 192, memory: 2 ** 41 }]);
});
