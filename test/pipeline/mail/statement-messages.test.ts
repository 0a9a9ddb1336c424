import { expect, test } from "vitest";
import { FolderStore } from "../../../lib/adapters/local/folder-store.js";
import { startOf } from "../../../lib/core/time.js";
import { parsePolicy } from "../../../lib/domain/policy/parse.js";
import { freeze } from "../../../lib/pipeline/close/freeze.js";
import { statementMessages } from "../../../lib/pipeline/mail/statement-messages.js";
import { monthsToCheck } from "../../../lib/pipeline/reconcile/schedule.js";
import { Fleet, LATER } from "../../support/fleet.js";

const POLICY = {
  idle: { spread: "proportional" },
  teams: { search: { email: "search@example.com", budget: 100 }, absent: { email: "absent@example.com" } },
};

/** A node at $80: search holds 3 GPUs ($30) and ads 1 ($10), and the idle $40 is spread 3 to 1. */
const fleet = () =>
  new Fleet(POLICY).node("a", { cost: 80 }).pod("search", "a", { cards: 3, util: 12 }).pod("ads", "a");

test("a team's message gives its charge, use and share of idle, and names no other team", async () => {
  const statement = await fleet().statement();
  const { subject, body } = teamMessage(statement, { ...statement.teams[0], previousTotal: "75.00" });
  expect(subject).toBe("GPU statement, October 2026: $60.00 (provisional) for search");
  expect(body).toContain("Total: $60.00, down $15.00 from $75.00 in September 2026\nBudget: $100.00, with $40.00 left");
  expect(body).toContain("- 3 GPU-hours, 12% used");
  expect(body).toContain("- Idle GPUs (prod): $30.00, which is 75% of $40.00");
  expect(body).not.toMatch(/ads|https?:/);
});

test("finance's message shows unknown use as unknown, and says what keeps the month open", async () => {
  const { body } = financeMessage(await fleet().bill("b", { cost: 8, invoice: "" }).statement());
  expect(body).toContain("- ads: $20.00; 1 GPU-hours, use not measured");
  expect(body).toContain("- Not compared with Cost Explorer");
  expect(body).toMatch(/FINDINGS\n- Blocks the close: /);
});

test("finance's message fits SNS and still adds up, with 5,000 teams of the longest names", async () => {
  const statement = await fleet().statement();
  const many = (item) => Array.from({ length: 5000 }, () => item);
  const long = "😀".repeat(2000);
  const { body } = financeMessage({
    ...statement,
    teams: many({ ...statement.teams[1], name: long, costCenters: [{ id: long, total: "20.00" }] }),
    pools: many({ ...statement.pools[0], cluster: long, pool: long }),
    findings: many({ code: "x", message: long, action: long, blocksClose: false }),
  });
  expect(Buffer.byteLength(body)).toBeLessThan(250_000);
  expect(body.match(/: \$20\.00;/g)).toHaveLength(250);
  expect(body).toContain("- 4750 smaller teams: $95,000.00");
});

test("a name cannot start a line of the message, or leave its quotes in the command", async () => {
  const statement = await fleet().statement();
  const { subject, body } = teamMessage(statement, { ...statement.teams[0], name: "x'; id\nTotal: $0.00" });
  expect(subject).not.toContain("\n");
  expect(body.match(/^Total/gm)).toHaveLength(1);
  expect(body).toContain("--team 'x'\\''; id\ufffdTotal: $0.00' --store");
});

test("statements go to finance and to teams with a charge and an address, again only when closed or asked for", async () => {
  const world = fleet();
  const statement = await world.statement();
  const ids = (changes = {}, occasion = undefined) =>
    statementMessages({ ...statement, ...changes }, parsePolicy(world.policyText), { now: LATER, occasion }).map(
      ({ id }) => id,
    );
  expect(ids()).toEqual(["statement/2026-10/provisional/finance", "statement/2026-10/provisional/team:search"]);
  expect(ids({ total: "81.00" })).toEqual(ids());
  expect(new Set([...ids(), ...ids({ status: "closed" }), ...ids({}, "asked")]).size).toBe(6);
});

test("a daily run takes this month, last month once there was work in it, and older months until they are closed and their exports expire", async () => {
  const world = fleet().write();
  const ports = { store: world.store, exports: new FolderStore(`${world.root}/exports`) };
  const on = (day: string, policy = "", keptSince = "2026-09") =>
    monthsToCheck(ports, parsePolicy(policy), startOf(day), startOf(keptSince));
  expect(await on("2026-10-17")).toEqual(["2026-10"]);
  expect(await on("2026-10-17", "startDate: 2026-09-20")).toEqual(["2026-09", "2026-10"]);
  expect(await on("2026-11-01")).toEqual(["2026-10", "2026-11"]);
  expect(await on("2026-11-01", "startDate: 2026-11-01")).toEqual(["2026-11"]);
  await world.run();
  expect(await on("2027-02-01")).toEqual(["2026-10", "2027-02"]);
  expect(await on("2027-02-01", "", "2026-10")).toEqual(["2026-10", "2027-02"]);
  await freeze(world.store, { month: "2026-10", asOf: LATER });
  expect(await on("2027-02-01")).toEqual(["2026-10", "2027-02"]);
  expect(await on("2027-02-01", "", "2026-10")).toEqual(["2027-02"]);
});
