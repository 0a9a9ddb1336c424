import { describe, expect, test } from "vitest";
import { startOf } from "../../../lib/core/time.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { freeze } from "../../../lib/pipeline/close/freeze.js";
import { verify } from "../../../lib/pipeline/inspect/verify.js";
import { manifestKey } from "../../../lib/store/layout.js";
import { restatedRun } from "../../../lib/store/runs.js";
import { RUN } from "../../../lib/store/schemas/run.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { Fleet, LATER } from "../../support/fleet.js";
import { inMemory } from "../../support/memory-fleet.js";
import {
  beforeWriting,
  closedStatement,
  DEC,
  frozen,
  intercepted,
  NOV,
  OCT,
  reconciled,
  reprice,
  stored,
  twoNodes,
} from "../../support/two-nodes.js";

const request = { month: OCT, asOf: LATER };

async function obstaclesTo(fleet, options = {}) {
  const refusal = await freeze(fleet.store, { ...request, ...options }).catch((error) => error);
  return refusal.obstacles?.map(({ code }) => code);
}

/** A freeze leaves the documents to the close, and nothing else undone. */
async function expectSound(fleet) {
  expect((await verify(fleet.store, OCT)).problems.map(({ code }) => code)).toEqual(["close-unfinished"]);
}

describe("what stops a close", () => {
  test("a month that was never reconciled names those that were", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, NOV);
    await expect(freeze(fleet.store, request)).rejects.toThrow(/not-reconciled.*The store holds 2026-11/);
  });

  test("a month closes from its very end, and no force brings that forward", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, OCT);
    expect(await obstaclesTo(fleet, { asOf: startOf(NOV) - 1, force: "hurry" })).toEqual(["month-not-ended"]);
    expect((await freeze(fleet.store, { month: OCT, asOf: startOf(NOV) })).wasOpen).toBe(true);
  });

  test("months close in order, even by force", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, OCT);
    await reconciled(fleet, NOV);
    expect(await obstaclesTo(fleet, { month: NOV, force: "hurry" })).toEqual(["earlier-month-open"]);
  });

  test("force overrules a finding, which stays on the statement beside the reason", async () => {
    const fleet = inMemory(twoNodes());
    fleet.rows[0].bill_invoice_id = "";
    await reconciled(fleet, OCT);
    expect(await obstaclesTo(fleet)).toEqual(["bill-not-final"]);
    expect((await stored(fleet, OCT)).statement.status).toBe("provisional");
    const { run } = await freeze(fleet.store, { ...request, force: "Audit is on Monday" });
    const statement = statementJson(run.statement);
    expect(statement.closed).toEqual({ at: "2027-06-01T00:00:00Z", forcedBecause: "Audit is on Monday" });
    expect(statement.findings.map(({ code }) => code)).toContain("bill-not-final");
  });

  test("a fleet with no bill does not close on a reconcile from the middle of the month", async () => {
    const fleet = inMemory(new Fleet({ rateCards: [{ gpuHour: 1 }] })).list("lab", { provider_id: undefined });
    for (const kind of ["nodes", "pods"]) fleet.export("prod", 1, kind);
    await fleet.statement({ asOf: startOf("2026-10-20") });
    expect(await obstaclesTo(fleet)).toEqual(["reconciled-early"]);
    expect((await closedStatement(fleet, OCT)).total).toBe("8.00");
  });

  test("a reason for force is not stamped on a month that nothing blocked", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, OCT);
    const { run } = await freeze(fleet.store, { ...request, force: "Just in case" });
    expect(run.statement.closed.forcedBecause).toBeNull();
  });

  test("a month in the bill that was never reconciled blocks the next, until it is closed", async () => {
    const fleet = inMemory(twoNodes());
    await frozen(fleet, OCT);
    await reconciled(fleet, DEC);
    expect(await obstaclesTo(fleet, { month: DEC })).toEqual(["skipped-month"]);
    await frozen(fleet, NOV);
    expect(await obstaclesTo(fleet, { month: DEC })).toBeUndefined();
  });

  test("a skipped month blocks even if the one before it is closed only after this one was reconciled", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, DEC);
    await frozen(fleet, OCT);
    expect(await obstaclesTo(fleet, { month: DEC })).toEqual(["skipped-month"]);
  });

  test("a skipped month that the bill lacks is named, and blocks nothing", async () => {
    const fleet = inMemory(twoNodes());
    fleet.rows = fleet.rows.filter((row) => !row.line_item_usage_start_date.startsWith(NOV));
    await frozen(fleet, OCT);
    expect((await closedStatement(fleet, DEC)).findings).toMatchObject([
      { code: "skipped-month", blocksClose: false, message: expect.stringContaining(NOV) },
    ]);
  });

  test("a bill with no invoice ids closes from the time that the policy gives", async () => {
    const fleet = inMemory(twoNodes());
    for (const row of fleet.rows) row.bill_invoice_id = "";
    const actionOn = async (day) => (await reconciled(fleet, OCT, { asOf: startOf(day) })).findings[0]?.action;
    expect(await actionOn("2026-11-14")).toMatch(/^Nothing/);
    expect(await actionOn("2026-11-15")).toContain("billFinalAfter: 10d");
    fleet.policy = { billFinalAfter: "10d" };
    expect(await actionOn("2026-11-10")).toContain("2026-11-11 00:00 UTC");
    expect(await actionOn("2026-11-11")).toBeUndefined();
    expect(await obstaclesTo(fleet)).toBeUndefined();
  });

  test("a policy that the month was not reconciled under is not passed over", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, OCT);
    expect(await obstaclesTo(fleet, { policy: parsePolicy("idle: { spread: even }") })).toEqual(["policy-changed"]);
    expect(await obstaclesTo(fleet, { policy: parsePolicy(fleet.policyText) })).toBeUndefined();
  });

  test("a ledger that has lost a file stays open", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, OCT);
    await fleet.store.delete([(await stored(fleet, OCT)).days[0].ledger.key]);
    await expect(freeze(fleet.store, request)).rejects.toThrow(/ledger\.parquet is missing/);
    expect((await stored(fleet, OCT)).statement.status).toBe("provisional");
  });
});

describe("races", () => {
  test("of several closers at once one closes, and all get its statement", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, OCT);
    const results = await Promise.all(
      [0, 1, 2, 3].map((late) => freeze(fleet.store, { month: OCT, asOf: LATER + late })),
    );
    expect(results.filter(({ wasOpen }) => wasOpen)).toHaveLength(1);
    for (const { run } of results) expect(run.statement).toEqual((await stored(fleet, OCT)).statement);
    await expectSound(fleet);
  });

  test("a closer that loses at the last moment leaves the winner's reason in place", async () => {
    const fleet = inMemory(twoNodes());
    fleet.rows[0].bill_invoice_id = "";
    await reconciled(fleet, OCT);
    const rival = () => freeze(fleet.store, { ...request, force: "first" });
    const store = intercepted(fleet.store, beforeWriting(manifestKey(OCT), rival));
    const { run, wasOpen } = await freeze(store, { ...request, force: "second" });
    expect([wasOpen, run.statement.closed.forcedBecause]).toEqual([false, "first"]);
    await expectSound(fleet);
  });

  test("a reconcile that commits during a close is what closes", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, OCT);
    const rival = () => reconciled(reprice(fleet, 18), OCT);
    const { run } = await freeze(intercepted(fleet.store, beforeWriting(manifestKey(OCT), rival)), request);
    expect([run.statement.status, statementJson(run.statement).total]).toEqual(["closed", "380.00"]);
    await expectSound(fleet);
  });

  test("a finding that a racing reconcile brings stops the close", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, OCT);
    fleet.rows[0].bill_invoice_id = "";
    const store = intercepted(
      fleet.store,
      beforeWriting(manifestKey(OCT), () => reconciled(fleet, OCT)),
    );
    await expect(freeze(store, request)).rejects.toThrow("bill-not-final");
  });

  test("a reconcile that a close overtakes becomes a restatement", async () => {
    const fleet = inMemory(twoNodes());
    await reconciled(fleet, OCT);
    const store = intercepted(
      fleet.store,
      beforeWriting(manifestKey(OCT), () => freeze(fleet.store, request)),
    );
    await reconciled(reprice(fleet, 18), OCT, { store });
    expect(statementJson((await stored(fleet, OCT)).statement)).toMatchObject({ status: "closed", total: "400.00" });
    expect(statementJson((await restatedRun(fleet.store, OCT)).run.statement).total).toBe("380.00");
    await expectSound(fleet);
  });

  test("any number of restatements leave every file of the closed month in place", async () => {
    const fleet = inMemory(twoNodes());
    const closed = await frozen(fleet, OCT);
    for (const cost of [18, 17, 16, 20]) await reconciled(reprice(fleet, cost), OCT);
    expect(RUN.toJson(await stored(fleet, OCT))).toEqual({ ...RUN.toJson(closed), format: 1 });
    await expectSound(fleet);
  });
});
