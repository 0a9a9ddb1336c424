import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAYS, MONTH, writeBill, writeExports } from "../../../bench/fleet.js";
import { groupBy } from "../../../lib/core/collections.js";
import { temporaryFolder } from "../../stack/synth.js";
import { useDeployments } from "./deployed-stack.js";
import { upload } from "./reports.js";
import { POLICY } from "./small-fleet.js";

const GPUS = Number(process.env.GPUS ?? 25_000);
const deploy = useDeployments();

test(`measures the bundled handlers on a month of ${GPUS} GPUs`, { timeout: 7_200_000 }, async () => {
  const [exports, cur] = [process.env.KEEP_EXPORTS ?? join(temporaryFolder(), "exports"), temporaryFolder()];
  if (!existsSync(exports)) writeExports(exports, GPUS, DAYS);
  await writeBill(join(cur, "data", `BILLING_PERIOD=${MONTH}`), GPUS, { days: DAYS });
  const deployed = await deploy({ settings: { covers: "organization", costExplorer: false }, policy: POLICY });
  const { cloud, stack, lambdas } = deployed;
  cloud.endpoint.requests.push = () => 0;
  await upload(cloud, exports, `${stack.outputs.ExportsUrl}/`);
  await upload(cloud, cur, `${stack.outputs.StoreUrl}/report/gpuledger-main/`);
  await cloud.trino();

  const execution = await deployed.execute({ month: MONTH, asOf: "2026-11-05" });
  const closing = await deployed.invoke("conclude", {
    month: MONTH,
    asOf: Date.parse("2026-11-05") / 1000,
    requested: false,
  });
  const bytes = (value) => JSON.stringify(value ?? null).length;
  const rows = [...groupBy(lambdas.invocations, (call) => (call === closing ? "close" : call.entry))].map(
    ([name, calls]) => {
      const { MemorySize, Timeout } = stack.lambda(calls[0].entry).properties;
      const most = (of) => Math.ceil(Math.max(...calls.map(of)));
      return {
        name,
        calls: calls.length,
        seconds: most(({ milliseconds }) => milliseconds / 1000),
        Timeout,
        peakMb: most(({ peakMb }) => peakMb),
        MemorySize,
        payloadBytes: most(({ event, result }) => Math.max(bytes(event), bytes(result))),
      };
    },
  );
  console.table(rows);
  expect([execution.status, execution.cause, closing.error]).toEqual(["SUCCEEDED", undefined, undefined]);
});
