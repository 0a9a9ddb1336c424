import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { groupBy, mapLimited, total } from "../../../lib/core/collections.js";
import { formatTime, HOUR, startOf } from "../../../lib/core/time.js";
import { exportKey } from "../../../lib/store/export-keys.js";
import { currentRun } from "../../../lib/store/runs.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { useDeployments } from "./deployed-stack.js";
import { deliverReport } from "./reports.js";
import { billRow, POLICY } from "./small-fleet.js";

const deploy = useDeployments();
const range = (length: number) => Array.from({ length }, (_, index) => index);
const NODES = range(125);
const HOURS = range(720).map((index) => startOf("2026-09") + index * HOUR);

function recordsOf(hour: number) {
  const pods = NODES.flatMap((node) =>
    range(4).map((index) => ({ node: `n${node}`, namespace: `team-${node % 20}`, pod: `job-${node}-${index}` })),
  );
  const reading = (holder, card: number, window: number) => ({
    ...holder,
    uuid: `GPU-${holder.pod}-${card}`,
    start: formatTime(hour + window * 900),
    end: formatTime(hour + (window + 1) * 900),
    gpu_util: Math.round(Math.random() * 1000) / 10,
    fb_used_mib: Math.round(Math.random() * 80_000),
  });
  return {
    nodes: NODES.map((node) => ({
      node: `n${node}`,
      provider_id: `i-${String(node).padStart(17, "0")}`,
      instance_type: "p5.48xlarge",
      capacity: { "nvidia.com/gpu": 8 },
    })),
    pods: pods.map((pod) => ({ ...pod, labels: { team: pod.namespace }, requests: { "nvidia.com/gpu": 2 } })),
    dcgm: pods.flatMap((pod) => range(8).map((index) => reading(pod, index % 2, index >> 1))),
  };
}

/** Prints the requests and the Lambda time that the action takes. */
async function counted({ cloud, stack, lambdas }, action) {
  cloud.endpoint.requests.length = 0;
  lambdas.invocations.length = 0;
  const result = await action();
  const requests = groupBy(cloud.endpoint.requests, ({ service, operation, input }) =>
    service === "s3" && operation === "GET" && "prefix" in input ? "s3 LIST" : `${service} ${operation}`,
  );
  console.table([...requests].map(([request, { length }]) => ({ request, count: length })));
  console.table(
    [...groupBy(lambdas.invocations, ({ entry }) => entry)].map(([entry, calls]) => {
      const seconds = total(calls, ({ milliseconds }) => milliseconds / 1000);
      const gbSeconds = (seconds * stack.lambda(entry).properties.MemorySize) / 1024;
      return { entry, calls: calls.length, seconds: Math.ceil(seconds), gbSeconds: Math.ceil(gbSeconds) };
    }),
  );
  return result;
}

test("counts what one whole month of 1,000 GPUs asks of AWS", { timeout: 1_800_000 }, async () => {
  const deployed = await deploy({ policy: POLICY });
  const { cloud, stack, store } = deployed;
  const resource = (node: number) => ({ line_item_resource_id: `i-${String(node).padStart(17, "0")}` });
  await deliverReport(
    deployed,
    HOURS.flatMap((hour) => NODES.map((node) => billRow(hour, resource(node)))),
  );
  await mapLimited(HOURS, 2, async (hour) => {
    for (const [kind, records] of Object.entries(recordsOf(hour))) {
      const body = gzipSync(records.map((record) => JSON.stringify(record)).join("\n"), { level: 1 });
      await cloud.put(`${stack.outputs.ExportsUrl}/${exportKey("prod", hour, kind)}`, body);
    }
  });
  await cloud.trino();

  const execution = await counted(deployed, () =>
    deployed.execute({ month: "2026-09", statements: true, asOf: "2026-10-05" }),
  );
  expect(execution.status).toBe("SUCCEEDED");
  await deployed.invoke("watch", { asOf: "2026-09-30T20:20:00Z" });
  const watch = await counted(deployed, () => deployed.invoke("watch", { asOf: "2026-09-30T21:20:00Z" }));
  expect(watch.result.outcome).toBe("judged");

  const megabytes = async (prefix: string) => Math.ceil(total(await store.list(prefix), ({ size }) => size) / 1e6);
  console.table({ exportsMb: await megabytes("exports/"), runsMb: await megabytes("runs/") });
  // 125 nodes × 720 hours × $40
  expect(statementJson((await currentRun(store, "2026-09")).run.statement).total).toBe("3600000.00");
});
