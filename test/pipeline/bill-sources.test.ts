import { expect, test } from "vitest";
import { awsSource } from "../../lib/adapters/sql/aws-source.js";
import { jsonWithAmounts } from "../../lib/core/money.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { explain } from "../../lib/pipeline/inspect/explain.js";
import { verify } from "../../lib/pipeline/inspect/verify.js";
import { reconcile } from "../../lib/pipeline/reconcile/reconcile.js";
import { openMonth } from "../../lib/store/months.js";
import { statementJson } from "../../lib/store/schemas/statement.js";
import { charges, Fleet, finding, instanceId, LATER } from "../support/fleet.js";
import { MemoryStore } from "../support/memory-store.js";
import { recordedBill } from "../support/recorded-bill.js";

test("the bills of two sources make one statement, which is stored, verified and explained", async () => {
  const first = new Fleet().bill("one", { cost: 80 });
  const second = new Fleet().bill("two", { cost: 40, account: "210987654321", invoice: "" }).row({
    usageType: "USE2-DataTransfer-Out-Bytes",
    resource: instanceId("two"),
    cost: 3,
    account: "210987654321",
    invoice: "",
  });
  const cluster = new Fleet()
    .list("one")
    .list("two")
    .pod("search", "one", { cards: 6 })
    .pod("ads", "two", { cards: 8 });
  const files = [...cluster.files].map(([key, records]) => [
    key,
    Buffer.from(records.map((each) => JSON.stringify(each)).join("\n")),
  ]);
  const store = new MemoryStore();
  const bills = [first, second].map((fleet) => awsSource(recordedBill(fleet.csv())));

  await reconcile(
    { store, exports: new MemoryStore(new Map(files)), bills },
    { month: "2026-10", asOf: LATER, policy: parsePolicy("") },
  );

  const run = await openMonth(store, "2026-10");
  const statement = statementJson(run.statement);
  expect(charges(statement)).toEqual({ search: { gpu: 60 }, ads: { gpu: 40, transfer: 3 }, platform: { idle: 20 } });
  expect(statement.bridge.invoices).toEqual([
    { id: "555000111", amount: "80.00" },
    { id: null, amount: "43.00" },
  ]);
  expect(finding(statement, "bill-not-final")).toMatchObject({ blocksClose: true });
  expect(run.bills.map((bill) => bill.final)).toEqual([true, false]);
  expect(await verify(store, "2026-10")).toMatchObject({ ok: true });
  const explained = JSON.parse(jsonWithAmounts(await explain(store, run, { team: "ads", selection: {}, limit: 1 })));
  expect(explained.lines[0].billRows).toMatchObject([{ resource: instanceId("two"), cost: "40.0000000000" }]);
});
