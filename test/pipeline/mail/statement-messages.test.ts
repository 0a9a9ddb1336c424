import { expect, test } from "vitest";
import { total } from "../../../lib/core/collections.js";
import { amountOf } from "../../../lib/core/money.js";
import { NO_NOTICES, statementHeaders, statementMessages } from "../../../lib/pipeline/mail/statement-messages.js";
import { published } from "../../render/months.js";
import { Fleet, LATER } from "../../support/fleet.js";
import { wholeRun } from "../../support/whole-run.js";

const POLICY = {
  idle: { spread: "proportional" },
  teams: { search: { email: "search@example.com", budget: 100 }, absent: { email: "absent@example.com" } },
};

/** A node at $80: search holds 3 GPUs ($30) and ads 1 ($10), and the idle $40 is spread 3 to 1. */
const fleet = () =>
  new Fleet(POLICY).node("a", { cost: 80 }).pod("search", "a", { cards: 3, util: 12 }).pod("ads", "a");

/** The messages of finance and of the first team, from a statement with some of its fields replaced. */
async function messagesOf(world, replaced = (_statement) => ({})) {
  const { store, run, index } = await published(world);
  const statement = { ...run.statement, ...replaced(run.statement) };
  const addressed = { [statement.teams[0].name]: POLICY.teams.search };
  const headers = statementHeaders(statement, { ...run.policy, teams: addressed }, { now: LATER }).slice(0, 2);
  const [finance, team] = await statementMessages(
    store,
    { run: { ...run, statement }, index, notices: NO_NOTICES },
    headers,
  );
  return { finance, team };
}

test("a team's message gives its charge, use and share of idle, and names no other team", async () => {
  const { team } = await messagesOf(fleet());
  const { subject, body } = team;
  expect(subject).toBe("GPU statement, October 2026: $60.00 (provisional) for search");
  expect(body).toContain("Your cost: $60.00 (No statement for September to compare with)\n");
  expect(body).toContain("Budget: $40.00 under (60% of $100.00; covers this account only)");
  expect(body).toContain("3 GPU-hours: 12% used");
  expect(body).toContain("- Idle GPUs in prod: $30.00; How it was worked out 75% of $40.00");
  expect(body).not.toMatch(/\bads\b|https?:/);
});

test("finance's message shows unknown use as unknown, and says what keeps the month open", async () => {
  const { body } = (await messagesOf(fleet().bill("b", { cost: 8, invoice: "" }))).finance;
  expect(body).toContain("- ads: $20.00;");
  expect(body).toMatch(/- ads: \$10\.00; GPU-hours 1; Used –;.*A dash means not known/s);
  expect(body).toContain("Cost Explorer not checked");
  expect(body).toMatch(/FINDINGS\nBlocks the close: /);
});

test("finance's message fits SNS and still adds up, with 5,000 teams of the longest names", async () => {
  const many = (item) => Array.from({ length: 5000 }, () => item);
  const long = "😀".repeat(2000);
  const { finance } = await messagesOf(fleet(), ({ teams, pools }) => ({
    total: amountOf("100000.00"),
    teams: many({ ...teams[1], name: long, costCenters: [{ id: long, total: amountOf("20.00") }] }),
    pools: many({ ...pools[0], cluster: long, pool: long }),
    findings: many({ code: "x", message: long, action: long, blocksClose: false }),
  }));
  const { body } = finance;
  const [, table] = /^Team \(Total\):\n(.*?)\n- Total: \$100,000\.00/ms.exec(body);
  const rows = table.split("\n");
  const dollarsOf = (row) => Number(/: \$([\d,.]+)/.exec(row)?.[1].replaceAll(",", "") ?? 0);
  expect(Buffer.byteLength(body)).toBeLessThan(250_000);
  expect(rows.length).toBeGreaterThanOrEqual(250);
  expect(total(rows, dollarsOf), `The last row is: ${rows.at(-1)}`).toBe(100_000);
});

test("a name cannot start a line of the message, or leave its quotes in the command", async () => {
  const { team } = await messagesOf(fleet(), ({ teams: [search, ...others] }) => ({
    teams: [{ ...search, name: "x'; id\nYour cost: $0.00" }, ...others],
  }));
  const { subject, body } = team;
  expect(subject).not.toContain("\n");
  expect(body.match(/^Your cost/gm)).toHaveLength(1);
  expect(body).toContain(`--team 'x'"'"'; id\ufffdYour cost: $0.00' --store`);
});

test("statements go to finance and to teams with a charge and an address, again only when closed or asked for", async () => {
  const { statement, policy } = (await wholeRun(fleet())).run;
  const ids = (changes = {}, occasion = undefined) =>
    statementHeaders({ ...statement, ...changes }, policy, { now: LATER, occasion }).map(({ id }) => id);
  expect(ids()).toEqual(["statement/2026-10/provisional/finance", "statement/2026-10/provisional/team:search"]);
  expect(ids({ total: amountOf("81.00") })).toEqual(ids());
  expect(new Set([...ids(), ...ids({ status: "closed" }), ...ids({}, "asked")]).size).toBe(6);
});
