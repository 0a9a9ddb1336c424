import { DuckDBInstance } from "@duckdb/node-api";
import { beforeEach, expect, test } from "vitest";
import { SAVED_QUERIES } from "../../lib/stack/saved-queries.js";
import { AlertedFleet } from "../support/alerting.js";
import { cli, hours } from "../support/fleet.js";
import { BOTH_KINDS, mixedFleet, onNeuron, trainium } from "../support/neuron-fleet.js";
import { skipPdfLayout } from "../support/pdfs.js";
import { WatchedFleet } from "../support/watching.js";
import { published } from "./months.js";

beforeEach(skipPdfLayout);

test("pages and tables keep Neuron hours apart", async () => {
  const { index, page, rows, team } = await published(mixedFleet(), { all: true });
  expect(await page(team("bravo"))).toContain("12 Neuron device-hours 50% used");
  const platform = await page(index.platform);
  expect(platform).toContain("10 + 12 Neuron of 16 GPU-hours and 32 Neuron device-hours observed");
  expect(platform).toContain("16 + 32 Neuron | 6 + 20 Neuron | 10 + 12 Neuron");

  const alpha = (await rows(index.finance.csv[0])).find((row) => row.team === "alpha");
  expect([alpha.gpu_hours, Object.entries(alpha).at(-1)]).toEqual(["6", ["neuron_hours", "8"]]);
  expect((await rows(index.platform.csv[0])).find((row) => row.pool === "trn")).toMatchObject({
    ...{ capacity_gpu_hours: "0", capacity_neuron_hours: "32", idle_neuron_hours: "12" },
  });
  expect((await rows(...index.focus)).find((row) => row.x_Team === "bravo")).toMatchObject({
    ...{ x_GpuHours: "", ConsumedQuantity: "6", ConsumedUnit: "Device-Hours", PricingUnit: "Device-Hours" },
  });
});

test("costs and a quarter's statement keep them apart, also where idle is spread", async () => {
  const fleet = mixedFleet({ idle: { weights: { alpha: 1, bravo: 1 } } });
  await fleet.statement();
  const store = ["--store", `${fleet.root}/store`];
  const answer = JSON.parse(cli("costs", ...store, "--json").stdout);
  expect(answer).toMatchObject({ gpuHours: 6, neuronHours: 20, otherGpuHours: 10, otherNeuronHours: 12 });
  expect(answer.rows[1]).toMatchObject({
    team: "bravo",
    gpuHours: 0,
    neuronHours: 12,
    otherGpuHours: 5,
    otherNeuronHours: 6,
  });
  expect(cli("costs", ...store).stdout).toMatch(/bravo +12 Neuron +50% +5 \+ 6 Neuron/);
  // $24 held, and half of $124 idle.
  expect(cli("costs", ...store, "--csv").stdout).toContain("bravo,86.00,0,5,0.5,12,6\r\n");
  expect(cli("report", ...store, "--period", "2026-Q4").status).toBe(0);
  const quarter = JSON.parse(String(Buffer.from((await fleet.store.get("periods/2026-Q4/statement.json")).body)));
  expect(quarter.teams[0]).toMatchObject({ name: "alpha", gpuHours: 6, neuronHours: 8 });
});

test("a saved query keeps them apart", async () => {
  const connection = await (await DuckDBInstance.create()).connect();
  const ledger = `WITH ledger(instance_type, gpu_seconds) AS (VALUES ('p5.48xlarge', 3600), (NULL, 3600), ('trn1.2xlarge', 7200), ('ml.inf2.xlarge', 3600))`;
  const sums = SAVED_QUERIES.IdleByPool.sql.match(/round.* AS \w+_hours/g).join();
  const result = await connection.runAndReadAll(`${ledger} SELECT ${sums} FROM ledger`);
  expect(result.getRowObjects()).toEqual([{ gpu_hours: 2, neuron_hours: 3 }]);
});

test("the weekly summaries keep them apart", async () => {
  // 5 October is a Monday, so the week has 96 hours.
  const span = { hours: hours(103) };
  const fleet = trainium(new WatchedFleet(BOTH_KINDS), "t", span).owned("g", span);
  fleet.pod("search", "t", onNeuron(4, { ...span, util: 0 })).pod("search", "g", { ...span, util: 90 });
  for (const hour of [2, 103]) await fleet.at(hour);
  const mail = fleet.sent.map(({ body }) => body).join("\n");
  expect(mail).toMatch(/GPU-hours: +96 \+ 384 Neuron, of which \d+ Neuron idle/);
  expect(mail).toMatch(/prod\/trn +1,536 Neuron +25%/);
});

test("alerts count Neuron devices", async () => {
  const span = { hours: hours(30) };
  const fleet = trainium(new AlertedFleet(BOTH_KINDS), "t", span).pod("ml", "t", onNeuron(4, { ...span, util: 0 }));
  const alerts = await fleet.at(30);
  const [pool, workload] = ["idle-capacity", "idle-gpu"].map((kind) => alerts.find((each) => each.kind === kind));
  expect(pool.title).toBe("Pool trn in prod has 12 Neuron devices that nobody holds");
  expect(workload.title).toContain("has left 4 Neuron devices idle");
  expect(JSON.stringify(pool)).toContain("$720 so far for 360 Neuron device-hours");
});
