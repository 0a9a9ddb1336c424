import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { manifestKey } from "../../lib/store/layout.js";
import { command } from "../support/command.js";
import { NOV, OCT, stored, twoNodes } from "../support/two-nodes.js";
import { wholeRun } from "../support/whole-run.js";

test("the command exits with 1 and names the file, and its advice for an open month works", async () => {
  const fleet = twoNodes();
  await wholeRun(fleet, { store: fleet.store });
  const run = (...flags) => command("verify", "--month", OCT, "--store", fleet.store.locate(""), ...flags);
  const file = fleet.store.locate((await stored(fleet, OCT)).days[0].ledger.key);
  truncateSync(file, 100);
  expect(await run()).toMatchObject({ status: 1, stdout: expect.stringContaining(`${file} has changed`) });
  expect(JSON.parse((await run("--json")).stdout)).toMatchObject({
    ok: false,
    ledgerTotal: null,
    problems: [{ file }],
  });
  expect(await run("--month", NOV)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("The store holds 2026-10."),
  });
  await fleet.store.delete([manifestKey(OCT)]);
  await wholeRun(fleet, { store: fleet.store });
  expect(await run()).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("30 ledger lines add up to $400.00"),
  });
});
