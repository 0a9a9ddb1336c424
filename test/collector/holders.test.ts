import { describe, expect, it } from "vitest";
import { Scene } from "./cluster.js";
import { GPU } from "./exports.js";
import { exited, node, pod } from "./objects.js";

const by = (pod) => ({ namespace: "ml", pod });

/** A node of four cards. Each reading is a card's utilization and, if it has any, its labels. */
function collected(objects, readings, capacity = 4) {
  const labels = { "node.kubernetes.io/instance-type": "g6e.12xlarge" };
  const scene = new Scene([node("a", { labels, capacity: { [GPU]: capacity } }), ...objects]);
  for (const [index, [util, named]] of readings.map((each) => [each].flat()).entries()) {
    scene.read({ UUID: `GPU-${index}`, ...named }, { DEV_GPU_UTIL: util }, { until: "10:30" });
  }
  return { holders: scene.records().dcgm.map((row) => row.pod ?? "-"), warnings: [...new Set(scene.warnings)] };
}

describe("where the series name no pod", () => {
  it("gives every card to the pod that asks for them all", () => {
    expect(collected([pod("p", { gpus: 4 })], [0, 0, 0, 0])).toEqual({ holders: ["p", "p", "p", "p"], warnings: [] });
  });

  it("gives a pod that is alone the busiest cards, and says so", () => {
    expect(collected([pod("p", { gpus: 2 })], [0, 90, 0, 80])).toEqual({
      holders: ["-", "p", "-", "p"],
      warnings: ["nameless-readings"],
    });
  });

  it.each([
    ["two pods share the node", [pod("p", { gpus: 2 }), pod("q", { gpus: 2 })], [90, 90, 0, 0], 4],
    ["a card has no readings", [pod("p", { gpus: 1 })], [0, 0, 0], 4],
    ["the cards are time-sliced", [pod("p", { gpus: 4 })], [90, 0, 0, 0], 16],
  ])("names nobody, and warns, if %s", (_, pods, readings, capacity) => {
    expect(collected(pods, readings, capacity)).toEqual({
      holders: readings.map(() => "-"),
      warnings: ["nameless-readings"],
    });
  });

  it("has nothing to warn of on an empty node", () => {
    expect(collected([], [0, 0, 0, 0]).warnings).toEqual([]);
  });
});

describe("a series that names a pod which is not running", () => {
  const done = pod("old", { gpus: 1, phase: "Succeeded", status: { containerStatuses: [exited("08:30")] } });

  it.each([
    ["its card works, and no such pod is listed", [], 90, ["unlisted-holder"]],
    ["its card is idle", [], 0, []],
    ["the pod is listed as finished", [done], 90, []],
  ])("when %s", (_, pods, util, warnings) => {
    expect(collected(pods, [[util, by("old")], 0, 0, 0]).warnings).toEqual(warnings);
  });

  it("is of the one pod that no series names", () => {
    const pods = [pod("named", { gpus: 1 }), pod("new", { gpus: 1 })];
    expect(collected(pods, [[95, by("named")], 0, [90, by("old")], 0])).toEqual({
      holders: ["named", "-", "new", "-"],
      warnings: [],
    });
  });
});
