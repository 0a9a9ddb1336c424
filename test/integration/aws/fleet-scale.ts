// Measures every bundled handler on a month of a very large fleet, in which a few real days stand for all.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DAYS, fleetPolicy, MONTH, writeBill, writeExports } from "../../../bench/fleet.js";
import { repeatDay } from "../../../bench/repeat-day.js";
import { daysOf, startOf } from "../../../lib/core/time.js";
import { billScope } from "../../../lib/domain/bill/aws/scope.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { keysUnder } from "../../../lib/store/object-store.js";
import { temporaryFolder } from "../../stack/synth.js";
import { apiGatewayOf } from "./api-gateway.js";
import { type DeployedStack, useDeployments } from "./deployed-stack.js";
import { CLIENT, startIdentityProvider } from "./identity-provider.js";
import { useLargeCloud } from "./large-cloud.js";
import { upload } from "./reports.js";
import { Visitor } from "./visitor.js";

const GPUS = Number(process.env.GPUS ?? 100_000);
const REAL_DAYS = daysOf(MONTH).slice(0, 2);
const WORKLOAD = `month=${MONTH}&team=team-7&workload=model-7`;
const QUESTIONS = [
  `overview?month=${MONTH}`,
  `explore?period=${MONTH}&by=team`,
  `explore?period=${MONTH}&by=workload`,
  `trail?${WORKLOAD}`,
  `explain?${WORKLOAD}&day=${MONTH}-01`,
  `explain?${WORKLOAD}&hour=${MONTH}-01T03:00Z`,
  ...["fleet", "alerts", "savings", `statement?month=${MONTH}`, `close-preview?month=${MONTH}`],
];
const deploy = useDeployments();

/** Gives each call a process of its own, and prints what it took. The time that queries ran is left out. */
function meter({ lambdas, stack }: DeployedStack, queried: { seconds: number }) {
  return async (name: string, work) => {
    lambdas.stop();
    const before = queried.seconds;
    const outcome = await work();
    const { entry, milliseconds, peakMb, error } = lambdas.invocations.at(-1);
    const { MemorySize, Timeout } = stack.lambda(entry).properties;
    const seconds = milliseconds / 1000 - (queried.seconds - before);
    const share = (part, whole) => `${Math.round((100 * part) / whole)}%`;
    const figures = [
      `${seconds.toFixed(1)} s`,
      share(seconds, Timeout),
      `${Math.round(peakMb)} MB`,
      share(peakMb, MemorySize),
    ];
    process.stdout.write(`${[name, ...figures].join(" | ")}\n`);
    expect.soft(error, name).toBeUndefined();
    return outcome;
  };
}

/** Every other day lists the nodes of the first. */
async function repeatNodeLists({ store }: DeployedStack) {
  for (const key of await keysUnder(store, "exports/")) {
    if (!key.includes(`${REAL_DAYS[0]}/`) || !key.includes("/nodes.")) continue;
    const { body } = await store.get(key);
    for (const day of daysOf(MONTH).slice(REAL_DAYS.length)) await store.put(key.replace(REAL_DAYS[0], day), body);
  }
}

test(`measures the bundled handlers on a month of ${GPUS} GPUs`, { timeout: 7_200_000 }, async () => {
  const folder = process.env.KEEP_INPUTS ?? temporaryFolder();
  const [exports, cur] = [join(folder, "exports"), join(folder, "cur")];
  if (!existsSync(exports)) writeExports(exports, GPUS, REAL_DAYS.length);
  if (!existsSync(cur)) await writeBill(join(cur, "data", `BILLING_PERIOD=${MONTH}`), GPUS, { days: DAYS });
  const provider = await startIdentityProvider({
    accounts: { finance: { email: "finance@example.com", email_verified: true } },
  });
  onTestFinished(() => provider.stop());
  const portal = { oidc: { issuer: provider.issuer, clientId: CLIENT.id, clientSecret: "oidc" } };
  const deployed = await deploy({
    settings: { covers: "organization", costExplorer: false, portal },
    policy: fleetPolicy(),
  });
  const { cloud, stack, store } = deployed;
  const { queried, close } = await useLargeCloud(deployed, cur, billScope(parsePolicy(fleetPolicy()), MONTH));
  onTestFinished(close);
  await upload(cloud, exports, `${stack.outputs.ExportsUrl}/`);
  await upload(cloud, cur, `${stack.outputs.StoreUrl}/report/gpuledger-main/`);
  await repeatNodeLists(deployed);
  const measured = meter(deployed, queried);
  const call = async (entry: string, event, name = entry) =>
    (await measured(name, () => deployed.invoke(entry, event))).result;

  const job = { month: MONTH, asOf: startOf("2026-11-05"), requested: true };
  const { run, days } = await call("begin", { ...job, attempt: 1, execution: "scale" });
  await call("scan", { run, day: days[0] });
  for (const day of days.slice(1)) await deployed.invoke("scan", { run, day });
  await call("plan", { run });
  for (const [index, day] of days.entries()) {
    if (REAL_DAYS.includes(day)) await call("allocate", { run, day });
    else await repeatDay(store, run, REAL_DAYS[(index >> 2) % REAL_DAYS.length], day);
  }
  await call("settle", { run, asOf: job.asOf });
  await call("commit", { run });
  await call("conclude", job, "conclude, an open month");
  await call("watch", { asOf: `${MONTH}-01T06:15Z` }, "watch, six hours");
  await call("watch", { asOf: `${MONTH}-01T07:15Z` }, "watch, the next hour");

  cloud.secrets.set("oidc", CLIENT.secret);
  provider.register(stack.outputs.PortalUrl);
  const reader = new Visitor(stack.outputs.PortalUrl, apiGatewayOf(deployed));
  await reader.signIn("finance");
  for (const question of QUESTIONS) {
    const { status, text } = await measured(`portal, ${question}`, () =>
      reader.open(`/api/${question}`).catch((error) => ({ text: error.message })),
    );
    expect.soft(status, `${question}: ${text.slice(0, 300)}`).toBe(200);
  }

  const { previewed } = JSON.parse((await reader.open(`/api/close-preview?month=${MONTH}`)).text);
  const request = { id: "scale", month: MONTH, by: "the benchmark", force: "Its days are repeated.", previewed };
  for (let round = 1; ; round++) {
    const { tasks } = await call("conclude", { request }, `conclude, round ${round} of a close`);
    if (!tasks) break;
    for (const task of tasks) {
      const isRepeat = task.kind === "lines" && task.part > 0;
      const record = (await keysUnder(store, "drafts/")).find((key) => key.endsWith("/lines-0.json.gz"));
      if (isRepeat) await store.put(record.replace("lines-0", `lines-${task.part}`), (await store.get(record)).body);
      else await call("document", { task }, `document, ${task.kind} ${task.part}`);
    }
  }
  await call("publish", {});
  expect(await keysUnder(store, "closes/")).toEqual([`closes/${MONTH}.json`]);
});
