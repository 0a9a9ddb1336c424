// A month with more teams than one function writes the documents of, under the synthesized state machine.

import { gzipSync } from "node:zlib";
import { beforeAll, expect, test } from "vitest";
import { exportKey } from "../../lib/store/export-keys.js";
import { keysUnder } from "../../lib/store/object-store.js";
import { type DeployedStack, useDeployments } from "./aws/deployed-stack.js";
import { deliverReport } from "./aws/reports.js";
import { BILL, collect, HOURS, POLICY } from "./aws/small-fleet.js";

const deploy = useDeployments();
let deployed: DeployedStack;
const partsWritten = () =>
  deployed.lambdas.invocations.flatMap(({ entry, event, error }) =>
    entry === "document" && !error ? `${event.task.kind} ${event.task.part}` : [],
  );

beforeAll(async () => {
  deployed = await deploy({ settings: { clusters: { prod: {} } }, policy: POLICY });
  await Promise.all([deliverReport(deployed, BILL), collect(deployed), deployed.cloud.trino()]);
  const pods = Array.from({ length: 100 }, (_, team) => ({ node: "n1", namespace: `t${team}`, pod: "p", gpus: 0.05 }));
  const lines = pods.map((pod) => JSON.stringify({ ...pod, labels: { team: pod.namespace } })).join("\n");
  await deployed.store.put(`exports/${exportKey("prod", HOURS[0], "pods")}`, gzipSync(lines));
});

test("a part that keeps failing fails the run, with the month closed and no final statement sent", async () => {
  deployed.lambdas.beforeInvoke = async (entry, { task }) => {
    if (entry === "document" && task.kind === "tables" && task.part === 1) throw new Error("Out of memory");
  };
  const execution = await deployed.execute({ asOf: "2026-10-07T06:00Z" });
  expect(execution).toMatchObject({ status: "FAILED", cause: expect.stringContaining("2026-09: Out of memory") });
  expect(partsWritten()).toEqual(expect.arrayContaining(["pages 0", "lines 0"]));
  expect(await keysUnder(deployed.store, "closes/")).toEqual([]);
  expect(await deployed.inbox("finance@example.com")).toEqual([]);
});

test("the next run writes only what is left, and sends the statements", async () => {
  deployed.lambdas.beforeInvoke = async () => undefined;
  expect(await deployed.execute({ asOf: "2026-10-08T06:00Z" })).toMatchObject({ status: "SUCCEEDED" });
  const parts = partsWritten();
  expect(parts.filter((part) => ["pages 0", "lines 0", "tables 1"].includes(part)).sort()).toEqual([
    "lines 0",
    "pages 0",
    "tables 1",
  ]);
  expect((await deployed.inbox("finance@example.com")).map(({ subject }) => subject)).toEqual([
    "GPU statement, September 2026: $1,920.00 (closed)",
  ]);
  expect(await keysUnder(deployed.store, "drafts/")).toEqual([]);
  const verified = await deployed.cli("verify", "--month", "2026-09", "--store", deployed.stack.outputs.StoreUrl);
  expect(verified.code).toBe(0);
});
