import { describe, expect, it } from "vitest";
import { Scene } from "./cluster.js";
import { at, iso, span } from "./exports.js";
import { JOB_CASES, jobIn } from "./job-cases.js";
import { exited, node, ownedBy, pod } from "./objects.js";

const object = (kind, name, { owner, labels } = {}) => ({
  kind,
  metadata: { name, namespace: "ml", labels, ownerReferences: owner && ownedBy(...owner) },
});
const recordOf = (...objects) => new Scene([node("a"), ...objects]).records().pods[0];

describe("a pod's job", () => {
  it.each(JOB_CASES)("is named for $pod", ({ pod: name, parent, exported, ...options }) => {
    const owners = parent ? [object(...options.owner, parent)] : [];
    expect(jobIn(recordOf(pod(name, options), ...owners))).toEqual(exported);
  });

  it.each([
    [["RayService", "chat-v2"], "RayService/chat-v2"],
    [undefined, "RayCluster/chat-gpt4x"],
  ])("is its RayCluster's owner %j where that can be read, whatever the name suggests", (owner, workload) => {
    const worker = pod("w", { owner: ["RayCluster", "chat-gpt4x"] });
    expect(recordOf(worker, object("RayCluster", "chat-gpt4x", { owner })).workload).toBe(workload);
  });

  it("has the creator that Argo writes on the Workflow alone", () => {
    const step = pod("step", { owner: ["Workflow", "etl-1"], labels: { "workflows.argoproj.io/workflow": "etl-1" } });
    const labels = { "workflows.argoproj.io/creator": "user-a" };
    const record = recordOf(step, object("Workflow", "etl-1", { owner: ["CronWorkflow", "etl"], labels }));
    expect(jobIn(record)).toEqual({ workload: "Workflow/etl-1", user: "user-a" });
    expect(record.labels).toEqual({});
  });
});

describe("a pod's outcome", () => {
  const disrupted = (reason, type = "DisruptionTarget") => ({ conditions: [{ type, status: "True", reason }] });
  const running = (options) => pod("p", { uid: "u", gpus: 1, owner: ["Job", "train"], ...options });
  const ended = ({ deleting = false, stopped = "10:40", status = {}, ...options }) => {
    const last = running({ ...options, status: { containerStatuses: [exited(stopped)], ...status } });
    return { ...last, metadata: { ...last.metadata, deletionTimestamp: deleting ? iso("10:41") : undefined } };
  };
  const outcomes = (records) => records.pods.map((each) => [span(each), each.outcome]);

  it.each([
    ["succeeded", { phase: "Succeeded" }],
    ["succeeded", { phase: "Succeeded", status: disrupted("PreemptionByScheduler") }],
    ["failed", { phase: "Failed" }],
    ["failed", { phase: "Failed", status: { reason: "DeadlineExceeded" } }],
    ["preempted", { phase: "Failed", deleting: true, status: disrupted("PreemptionByScheduler") }],
    ["preempted", { phase: "Succeeded", deleting: true, status: disrupted("PreemptionByScheduler") }],
    ["preempted", { phase: "Failed", status: disrupted("WorkloadEvictedDueToPreempted", "TerminationTarget") }],
    ["evicted", { phase: "Failed", status: { reason: "Evicted" } }],
    ["evicted", { phase: "Failed", deleting: true, status: disrupted("EvictionByEvictionAPI") }],
    ["evicted", { phase: "Failed", status: disrupted("DeletionByPodGC") }],
    [undefined, { phase: "Failed", deleting: true }],
    [undefined, { phase: "Succeeded", deleting: true }],
    [undefined, { phase: "Failed", owner: ["ReplicaSet", "api-1"], status: { reason: "Evicted" } }],
  ])("is %s, given %j", (outcome, options) => {
    const scene = new Scene([node("a"), running({ owner: options.owner ?? ["Job", "train"] })]);
    expect(outcomes(scene.see("10:40:02", ended(options)).records())).toEqual([["10:00-10:40", outcome]]);
  });

  it("stays what it was when the finished pod is deleted later", () => {
    const scene = new Scene([node("a"), running()]).see("10:40:02", ended({ phase: "Failed" }));
    scene.delete("10:50", ended({ phase: "Failed", deleting: true }));
    expect(outcomes(scene.records())).toEqual([["10:00-10:40", "failed"]]);
  });

  it("is none while a disruption is only announced, and is told when the pod has gone", () => {
    const marked = running({ status: disrupted("PreemptionByScheduler") });
    const scene = new Scene([node("a"), running()]).see("10:59", marked).delete("11:01", marked);
    expect(outcomes(scene.records())).toEqual([["10:00-11:00", undefined]]);
    expect(outcomes(scene.records("11:00"))).toEqual([["11:00-11:01", "preempted"]]);
  });

  it("is told with no time in the next hour, if it came too late for its own", () => {
    const scene = new Scene([node("a"), running()]);
    scene.cluster.forgetBefore({ start: at("10:00"), end: at("11:00") });
    scene.see("11:00:40", ended({ phase: "Failed", stopped: "10:59:58" }));
    expect(outcomes(scene.records("11:00"))).toEqual([["11:00-11:00", "failed"]]);
    expect(outcomes(scene.records("12:00"))).toEqual([]);
  });

  it("is on its last record, as its wait is on its first", () => {
    const options = { bound: "10:10", labels: { team: "new" } };
    const first = running({ ...options, labels: { team: "old" } });
    const scene = new Scene([node("a")]);
    for (const [clock, version] of [
      ["10:10", first],
      ["10:20", running(options)],
      ["10:40", ended({ ...options, phase: "Failed" })],
    ]) {
      scene.see(clock, { ...version, metadata: { ...version.metadata, creationTimestamp: iso("09:30") } });
    }
    expect(scene.records().pods.map((each) => [span(each), each.waited_seconds, each.outcome])).toEqual([
      ["10:10-10:20", 2400, undefined],
      ["10:20-10:40", undefined, "failed"],
    ]);
  });
});
