import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { manifestKey } from "../../lib/store/layout.js";
import { dollarsBy } from "../support/costs.js";
import { Fleet, hours } from "../support/fleet.js";
import { inMemory } from "../support/memory-fleet.js";
import { useDeployments } from "./aws/deployed-stack.js";

const deploy = useDeployments();

const RELEASED = "test/fixtures/0.1.0/store";

test("Trino reads a pod's user, queue, outcome and times as they were written, and as null in older files", async () => {
  const { cloud, stack, store } = await deploy();
  const athena = async (sql: string) => (await (await cloud.trino()).query(sql, "gpuledger_main")).rows;
  const run = { workload: "TrainJob/tune", controller: "JobSet/tune", user: "zoë", queue: "batch", cards: 2, pod: "p" };
  // $10 a GPU-hour, over a midnight. One pod fails after 2.25 hours, and another of its name then runs for an hour.
  const fleet = new Fleet({}, "2026-09")
    .node("n", { cost: 80, hours: hours(22, 26), unavailable_gpus: 1 })
    .pod("ml", "n", { ...run, uid: "1", hours: [22, 23], from: 22.5 })
    .pod("ml", "n", { ...run, uid: "1", hours: [24], until: 24.75, outcome: "failed" })
    .pod("ml", "n", { ...run, uid: "2", hours: [25] });
  await inMemory(fleet).run({ store });

  const columns = `"user", queue, outcome, controller, pod_start, pod_end`;
  expect(await athena(`SELECT ${columns} FROM ledger WHERE month = '2026-09' AND pod_uid = '1' ORDER BY hour`)).toEqual(
    [
      ["zoë", "batch", null, "JobSet/tune", "2026-09-01 22:30:00.000", null],
      ["zoë", "batch", null, "JobSet/tune", null, null],
      ["zoë", "batch", "failed", "JobSet/tune", null, "2026-09-02 00:45:00.000"],
    ],
  );
  expect(await athena("SELECT sum(cost) FROM ledger WHERE month = '2026-09' AND kind = 'unavailable'")).toEqual([
    ["40.0000000000"],
  ]);
  const { QueryString } = stack.one("AWS::Athena::NamedQuery", "Outcomes").properties;
  const saved = await athena(QueryString.replace("current_date", "DATE '2026-09-15'"));
  const expected = { "ml zoë failed": 45, "ml zoë null": 20 };
  expect(Object.fromEntries(saved.map((row) => [`${row[0]} ${row[1]} ${row[2]}`, Number(row[3])]))).toEqual(expected);
  expect(await dollarsBy(store, "2026-09", "team,user,outcome", { where: ["kind=gpu"] })).toEqual(expected);

  const keys = readFileSync(`${RELEASED}/${manifestKey("2026-10")}`, "utf8").match(/runs\/.+/g);
  for (const key of keys) await store.put(key, readFileSync(`${RELEASED}/${key}`));
  await store.put(manifestKey("2026-10"), keys.map((key) => `${store.locate(key)}\n`).join(""));
  expect(await athena(`SELECT ${columns}, sum(cost) FROM ledger WHERE month = '2026-10' GROUP BY ${columns}`)).toEqual([
    [null, null, null, null, null, null, "80.0000000000"],
  ]);
});
