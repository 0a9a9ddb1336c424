import { describe, expect, it } from "vitest";
import { Scene } from "./cluster.js";
import { at, GPU, span } from "./exports.js";
import { device, node, pod, slice } from "./objects.js";

const P5 = { "node.kubernetes.io/instance-type": "p5.48xlarge" };
const HYPERPOD = "sagemaker.amazonaws.com/node-health-status";

function p5({ capacity = { [GPU]: 8 }, allocatable = capacity, conditions = [], labels = {} } = {}) {
  const made = node("a", { capacity, labels: { ...P5, ...labels } });
  return { ...made, status: { ...made.status, allocatable, conditions } };
}
const hardware = (status, reason) => ({ conditions: [{ type: "AcceleratedHardwareReady", status, reason }] });
const outages = ({ nodes }) => nodes.map((each) => [span(each), each.unavailable_gpus]);
const BROKEN = p5({ allocatable: { [GPU]: 5 } });

describe("cards out of service", () => {
  it.each([
    [3, "5 of 8 GPUs allocatable", { allocatable: { [GPU]: 5 } }],
    [1, "the device plugin finds 7 of 8 GPUs", { capacity: { [GPU]: 7 } }],
    [2, "6 of 8 GPUs allocatable", { capacity: { [GPU]: 7 }, allocatable: { [GPU]: 6 } }],
    [8, "the device plugin advertises no GPU", { capacity: { [GPU]: 0 } }],
    [1, "7 of 8 GPUs allocatable", { capacity: { [GPU]: 32 }, allocatable: { [GPU]: 28 } }],
    [1, "7 of 8 GPUs allocatable", { capacity: { "nvidia.com/h100": 8 }, allocatable: { "nvidia.com/h100": 7 } }],
    [2, "6 of 8 GPUs allocatable", { capacity: { "example.com/vgpu": 80 }, allocatable: { "example.com/vgpu": 60 } }],
    [
      1,
      "7 of 8 GPUs allocatable",
      { capacity: { [GPU]: 6, "nvidia.com/mig-1g.10gb": 14 }, allocatable: { [GPU]: 6, "nvidia.com/mig-1g.10gb": 7 } },
    ],
    [8, "AcceleratedHardwareReady is false: NvidiaXID79Error", hardware("False", "NvidiaXID79Error")],
    [8, "Ready is unknown", { conditions: [{ type: "Ready", status: "Unknown" }] }],
    [
      8,
      "HyperPod marks it UnschedulablePendingReplacement",
      { labels: { [HYPERPOD]: "UnschedulablePendingReplacement" } },
    ],
  ])("are %d, where %s", (cards, reason, options) => {
    expect(new Scene([p5(options)]).records().nodes).toMatchObject([
      { unavailable_gpus: cards, unavailable_reason: reason },
    ]);
  });

  it.each([
    ["a sound node", { labels: { [HYPERPOD]: "Schedulable" }, ...hardware("True") }],
    ["monitoring that is down", hardware("False", "DCGMError")],
    ["a plugin that has not come up", { capacity: {} }],
    ["slices that MIG leaves uncarved", { capacity: { [GPU]: 7, "nvidia.com/mig-3g.40gb": 1 } }],
    [
      "a MIG profile that lingers after the card was carved anew",
      {
        capacity: { [GPU]: 7, "nvidia.com/mig-1g.10gb": 5, "nvidia.com/mig-3g.40gb": 1 },
        allocatable: { [GPU]: 7, "nvidia.com/mig-1g.10gb": 5, "nvidia.com/mig-3g.40gb": 0 },
      },
    ],
    ["a part of a card", { capacity: { [GPU]: 1 }, labels: { "node.kubernetes.io/instance-type": "g6f.large" } }],
  ])("are none on %s", (_, options) => {
    expect(outages(new Scene([p5(options)]).records())).toEqual([["10:00-11:00", undefined]]);
  });

  it("are none where DRA has taken over from the device plugin", () => {
    const scene = new Scene([p5({ capacity: { [GPU]: 0 } }), slice("a", [device("gpu-0", { uuid: "GPU-0" })])]);
    expect(outages(scene.records())).toEqual([["10:00-11:00", undefined]]);
  });

  it("have a record of their own time, which leaves a pod's whole", () => {
    const records = new Scene([p5(), pod("p", { gpus: 4 })]).see("10:20", BROKEN).see("10:50", p5()).records();
    expect(outages(records)).toEqual([
      ["10:00-10:20", undefined],
      ["10:20-10:50", 3],
      ["10:50-11:00", undefined],
    ]);
    expect(records.pods.map(span)).toEqual(["10:00-11:00"]);
  });

  it("are not counted for a plugin that restarts", () => {
    const scene = new Scene([p5()]).see("10:20", p5({ allocatable: { [GPU]: 0 } })).see("10:24", p5());
    expect(outages(scene.records())).toEqual([["10:00-11:00", undefined]]);
  });

  it("are counted in an hour's first minutes, if they were out before it", () => {
    const scene = new Scene([p5()]).see("09:50", BROKEN).see("09:59", p5({ allocatable: { [GPU]: 4 } }));
    scene.cluster.forgetBefore({ start: at("09:00"), end: at("10:00") });
    expect(outages(scene.see("10:02", p5()).records())).toEqual([
      ["10:00-10:02", 4],
      ["10:02-11:00", undefined],
    ]);
  });
});

it.each([
  [{}, { "example.com/h100": 2 }],
  [{ [GPU]: 8 }, {}],
])("exports a resource of any name only from a GPU node that has no known one: %j", (known, requests) => {
  const own = { "example.com/h100": 2, "vpc.amazonaws.com/efa": 1 };
  const holder = pod("p", { spec: { containers: [{ resources: { requests: own } }] } });
  const { pods } = new Scene([p5({ capacity: { ...known, "example.com/h100": 8 } }), holder]).records();
  expect(pods[0].requests).toEqual(requests);
});
