// The faults that a sound stack on the test servers never shows.

import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import { checkAwsCost, checkBlockHours, checkInvoices } from "../../lib/checks/probes/bill-figures.js";
import { checkColumns } from "../../lib/checks/probes/parquet-columns.js";
import { probeWrites } from "../../lib/checks/probes/store.js";
import { chargesCheck } from "../../lib/checks/probes/twins.js";
import { fromDollars } from "../../lib/core/money.js";
import { startOf } from "../../lib/core/time.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { FakeS3 } from "../adapters/aws/fake-s3.js";
import { scripted } from "../adapters/aws/scripted.js";
import { MemoryStore } from "../support/memory-store.js";

const units = (amount: number) => String(amount * 1e10);

test("a store that ignores conditions is found out", async () => {
  expect(await probeWrites(new MemoryStore())).toMatchObject([{ status: "ok" }]);
  const careless = new MemoryStore();
  const put = careless.put.bind(careless);
  careless.put = (key, body) => put(key, body);
  expect(await probeWrites(careless)).toMatchObject([
    {
      status: "problem",
      message: expect.stringContaining(
        "creating it twice, replacing it under a stale ETag and replacing a deleted key",
      ),
    },
  ]);
});

test("a statement with the right total and a wrong share is no proof", () => {
  const charges = Object.entries({ alpha: 80, beta: 41, platform: 39 }).map(([team, amount]) => [
    team,
    fromDollars(amount),
  ]);
  expect(chargesCheck("statement", "It", charges, "")).toMatchObject({
    status: "problem",
    message: expect.stringContaining("beta $41.00"),
  });
});

test("the GPU hours must come within a thousandth of AWS's own figure, on the rows that have one", () => {
  const status = (theirs) =>
    checkAwsCost("2026-09", [
      { has_aws_cost: "true", cost: units(10_000), aws_cost: units(theirs) },
      { has_aws_cost: "false", cost: units(500), aws_cost: null },
    ]).status;
  expect([10_010, 10_011].map(status)).toEqual(["ok", "problem"]);
});

test("a block with no fee needs an amortized cost for each hour of its term", () => {
  const term = { id: "cr-1", instanceType: "p5.48xlarge", instanceHours: 48, isFeeless: true };
  const row = (hours, amortized) => ({
    usage_type: "USE2-BoxUsage:p5.48xlarge",
    amount: units(hours),
    amortized: units(amortized),
  });
  expect(checkBlockHours("2026-09", [term], [row(48, 900)]).status).toBe("ok");
  expect(checkBlockHours("2026-09", [term], [row(40, 750), row(8, 0)]).message).toContain("no cost for 8 hours");
  expect(checkBlockHours("2026-09", [{ ...term, isFeeless: undefined }], []).status).toBe("ok");
});

test("invoice ids are awaited for two weeks, or for as long as the policy says", () => {
  const status = (day, policy = "") =>
    checkInvoices({ month: "2026-09", asOf: startOf(day), policy: parsePolicy(policy) }, false).status;
  expect([status("2026-10-14"), status("2026-10-15"), status("2026-10-15", "billFinalAfter: 20d")]).toEqual([
    "warning",
    "problem",
    "warning",
  ]);
});

test("a column of another type is named, and a missing one only in the stack's own export", async () => {
  const s3 = new FakeS3();
  const bytes = Buffer.from(
    parquetWriteBuffer({ columnData: [{ name: "line_item_unblended_cost", data: ["1.5"], type: "STRING" }] }),
  );
  s3.set("cur/1.parquet", bytes);
  await scripted({ s3: s3.answer });
  const check = async (type, isOwn) =>
    (
      await checkColumns(
        { columns: new Map([["line_item_unblended_cost", type]]) },
        [{ url: "s3://cur/1.parquet", size: bytes.length }],
        isOwn,
      )
    )[0];
  expect((await check("string", false)).status).toBe("ok");
  expect((await check("double", false)).message).toContain("line_item_unblended_cost is BYTE_ARRAY and not double");
  expect((await check("string", true)).message).toContain("bill_billing_period_start_date is missing");
});
