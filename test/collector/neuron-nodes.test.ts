import { describe, expect, it } from "vitest";
import { Scene } from "./cluster.js";
import { CORES, DEVICES, HYPERPOD, TYPE } from "./neuron.js";
import { claim, node, pod, slice } from "./objects.js";

const TRN1 = { [TYPE]: "trn1.32xlarge" };

it.each(["trn1.32xlarge", "ml.trn1.32xlarge", "trn9.48xlarge"])("exports a %s that advertises nothing", (type) => {
  const { nodes } = new Scene([node("a", { capacity: {}, labels: { [TYPE]: type } })]).records();
  expect(nodes).toMatchObject([{ instance_type: type, unavailable_gpus: undefined }]);
});

it("exports what joins a HyperPod node to its bill", () => {
  const object = { ...node("a", { capacity: {}, labels: HYPERPOD.labels }), spec: { providerID: HYPERPOD.providerId } };
  expect(new Scene([object]).records().nodes).toMatchObject([
    { provider_id: HYPERPOD.providerId, instance_type: "ml.trn1.32xlarge", labels: HYPERPOD.labels },
  ]);
});

describe("devices and cores are one capacity", () => {
  const all = (devices) => ({ [DEVICES]: devices, "aws.amazon.com/neurondevice": devices, [CORES]: 2 * devices });

  it.each([
    ["all are sound", TRN1, 16, 16, undefined],
    ["two are unhealthy", TRN1, 16, 14, 2],
    ["the plugin finds one too few", TRN1, 15, 15, 1],
    ["the plugin is gone", TRN1, 0, 0, 16],
    ["two are unhealthy on a node of unknown type", {}, 16, 14, 2],
  ])("in what is out of service when %s", (_, labels, capacity, allocatable, out) => {
    const object = { ...node("a", { labels }), status: { capacity: all(capacity), allocatable: all(allocatable) } };
    expect(new Scene([object]).records().nodes).toMatchObject([{ capacity: all(capacity), unavailable_gpus: out }]);
  });

  it("and neither adds to a GPU quota", () => {
    const hard = { "requests.nvidia.com/gpu": 4, [`requests.${DEVICES}`]: 16, [`requests.${CORES}`]: 32 };
    const quota = { kind: "ResourceQuota", metadata: { name: "q", namespace: "ml" }, spec: { hard } };
    expect(new Scene([quota]).records().quotas).toEqual([{ namespace: "ml", gpus: 4 }]);
  });
});

it("counts a pod's claims on the Neuron driver as devices, and leaves the node's count to the catalog", () => {
  const driver = "neuron.aws.com";
  const devices = ["d0", "d1", "d2"].map((name) => ({ name }));
  const results = ["d0", "d2"].map((device) => ({ driver, device }));
  const scene = new Scene([node("a", { capacity: {}, labels: TRN1 }), slice("a", devices, { driver })]);
  const { nodes, pods } = scene.see("09:00", pod("p", { uid: "p" }), claim("c", results, ["p"])).records();
  expect([nodes[0].gpus, pods[0].gpus, scene.warnings]).toEqual([undefined, 2, []]);
});
