import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { beforeEach, describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { sha256 } from "../../lib/core/hash.js";
import { readable } from "../render/months.js";
import { command } from "../support/command.js";
import { put } from "../support/fleet.js";
import { skipPdfLayout } from "../support/pdfs.js";
import { DEC, NOV, OCT, reconciled, twoNodes } from "../support/two-nodes.js";

beforeEach(skipPdfLayout);

const TEAMS = { search: { costCenter: "CC-1" }, ads: { costCenter: "CC-2" }, platform: { costCenter: "CC-9" } };
const CHARGEBACK = { mode: "chargeback", teams: TEAMS, finance: { email: ["a@example.com", "b@example.com"] } };

/** October is $400: ads $200, search $150 and platform $50. Each later month is a tenth of that. */
async function booksOf(policy = CHARGEBACK, months = [OCT]) {
  const fleet = twoNodes(policy);
  for (const month of months) await reconciled(fleet, month);
  const store = join(fleet.root, "store");
  const run = (name, ...flags) => command(name, "--store", store, "--as-of", "2027-06-01", ...flags);
  const read = (key) => readFileSync(join(store, key), "utf8");
  return { fleet, store, run, read, json: async (...words) => JSON.parse((await run(...words, "--json")).stdout) };
}

describe("costs", () => {
  test("prints a table or CSV, and names a missing month beside either", async () => {
    const { run } = await booksOf(CHARGEBACK, [OCT, DEC]);
    const table = await run("costs", "--period", "2026-Q4");
    expect(table.stdout).toMatch(
      /^GPU cost for 2026-Q4: \$440\.00 \(provisional\).*ads +88 +– +\$220\.00.*no statement for 2026-11/s,
    );
    const csv = await run(
      "costs",
      "--from",
      "2026-10-01",
      "--until",
      "2027-01-01",
      "--by",
      "month,cost-center",
      "--where",
      "team=search",
      "--csv",
    );
    expect(csv.stdout).toBe(
      "month,costCenter,cost,gpu_hours,other_gpu_hours,utilization\r\n2026-10,CC-1,150.00,60,0,\r\n2026-12,CC-1,15.00,6,0,\r\n",
    );
    expect([csv.status, csv.stderr]).toEqual([0, expect.stringContaining("2026-11")]);
  });

  test.each([
    [["--by", "teem"], "Did you mean team?"],
    [["--where", "search"], "DIMENSION=VALUE"],
    [["--from", "2026-10-09", "--until", "2026-10-09"], "is not after"],
    [["--by", "day", "--compare", "previous"], "no day in common"],
  ])("refuses %j", async (flags, message) => {
    const { status, stderr } = await (await booksOf()).run("costs", ...flags);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

test("a quarter's statement adds up its months, against budgets that change, and shows a team only its own", async () => {
  const budget = [{ amount: 100, until: "2026-11-16" }, { amount: 40 }];
  const policy = {
    ...CHARGEBACK,
    teams: { ...TEAMS, search: { ...TEAMS.search, budget } },
    statements: { fiscalYearStarts: 10 },
  };
  const { json, read } = await booksOf(policy, [OCT, NOV, DEC]);
  const index = await json("report", "--period", "FY2027-Q1");
  expect(index).toMatchObject({ status: "provisional", total: "480.00", journal: null });
  // $100, half a month of each, and $40.
  expect(readable(read(index.finance.page))).toMatch(
    /Total \| \| \$420\.00 \| \$60\.00 \| \$480\.00.*\$180\.00 \| \$210\.00 \| \$30\.00 under/,
  );
  const search = index.teams.find(({ team }) => team === "search");
  expect(readable(read(search.page))).not.toMatch(/\bads\b|\$480/);
  expect(parse(read(search.csv[0]), { columns: true }).map(({ cost }) => cost)).toEqual(["150.00", "15.00", "15.00"]);
  expect(JSON.parse(read(index.statement)).teams[1]).toMatchObject({
    name: "search",
    total: "180.00",
    budget: "210.00",
  });
});

describe("a close", () => {
  test("that is a dry run says what it would do, and writes nothing", async () => {
    const { run, json, store } = await booksOf();
    const before = readdirSync(store, { recursive: true });
    const { stdout } = await run("close", "--month", OCT, "--dry-run", "--by", "the controller");
    expect(stdout).toMatch(
      /at \$400\.00, by the controller\.\nIts journal would be GPU-2026-10, in USD\.\n.* a@example.com and b@example.com/,
    );
    expect(await json("close", "--month", OCT, "--dry-run")).toMatchObject({ status: "provisional", dryRun: true });
    expect((await run("close", "--month", NOV, "--dry-run")).status).toBe(1);
    expect((await run("close", "--month", OCT, "--by", "--dry-run")).status).toBe(2);
    expect(readdirSync(store, { recursive: true })).toEqual(before);
  });

  test("leaves evidence whose hashes are those of the files, and mails every address of a list", async () => {
    const { run, read, store, fleet } = await booksOf();
    await run("close", "--month", OCT, "--by", "the controller");
    const evidence = JSON.parse(read("statements/2026-10/evidence.json"));
    expect(evidence).toMatchObject({
      closed: { by: "the controller" },
      tieOut: { billed: "400.00" },
      policy: { source: fleet.policyText },
    });
    const files = [
      evidence.run,
      ...evidence.documents,
      ...evidence.ledger,
      ...evidence.inputs.days.map(({ bill }) => bill),
    ];
    expect(files.map(({ key }) => key)).toContain("statements/2026-10/journal.csv");
    for (const { key, sha256: hash } of files) expect(sha256(readFileSync(join(store, key))), key).toBe(hash);
    expect(read(`outbox/${readdirSync(join(store, "outbox"))[0]}`)).toContain("To: a@example.com, b@example.com");
    put(join(store, "statements/2026-10/evidence.json"), "{}");
    expect((await run("verify", "--month", OCT)).stdout).toContain("evidence.json has changed");
  });

  test("freezes the exchange rate, and leaves the layout open", async () => {
    const at = (rate) => ({ currency: { code: "EUR", rates: { [OCT]: rate } } });
    const { run, fleet } = await booksOf({ ...CHARGEBACK, statements: at(0.9) });
    await run("close", "--month", OCT);
    const later = put(
      join(fleet.root, "later.json"),
      JSON.stringify({ statements: { ...at(0.5), journal: { clearing: "1490" } } }),
    );
    const { stdout } = await run("journal", "--month", OCT, "--preset", "xero", "--policy", later);
    expect(stdout).toContain(",1490,Tax Exempt,-360.00,");
  });
});

test("compare prints the corrections that put a wrong close right, and none once they are in the policy", async () => {
  const { run, json, fleet } = await booksOf();
  const compare = () => command("compare", ...fleet.write().flags(), "--as-corrections");
  expect((await compare()).stderr).toContain("still open");
  await run("close", "--month", OCT);
  fleet.policy = { ...CHARGEBACK, idle: { spread: "even" }, teams: { ...TEAMS, search: { costCenter: "CC-7" } } };
  const { corrections } = parseYaml((await compare()).stdout);
  const entry = { month: NOV, reason: "Correction of October 2026" };
  expect(corrections).toEqual([
    { ...entry, from: "search", fromCostCenter: "CC-1", to: "search", amount: 150 },
    { ...entry, from: "platform", to: "search", amount: 25 },
    { ...entry, from: "platform", to: "ads", amount: 25 },
  ]);
  fleet.policy.corrections = corrections;
  expect((await compare()).stdout).toBe("# No cost of October 2026 is left to move.\n");
  await reconciled(fleet, NOV);
  const { rows } = await json("costs", "--period", "2026-Q4", "--by", "costCenter");
  // Both months as the right policy has them: $440, of which ads holds $220, search $165, and each pays half of $55 idle.
  expect(rows.map(({ costCenter, cost }) => [costCenter, cost])).toEqual([
    ["CC-2", "247.50"],
    ["CC-7", "192.50"],
    ["CC-1", "0.00"],
    ["CC-9", "0.00"],
  ]);
});

test("explain with no team shows the whole month, or one node, by team", async () => {
  const { json, run } = await booksOf({ idle: { spread: "even" }, fixedCosts: [{ name: "licence", monthly: 10 }] });
  const byTeam = ({ teams }) => teams.rows.map(({ team, amount }) => `${team} ${amount}`);
  const whole = await json("explain", "--month", OCT);
  expect([whole.team, whole.amount, ...byTeam(whole)]).toEqual([null, "410.00", "ads 230.71", "search 179.29"]);
  expect(whole.kinds.map(({ kind, amount }) => `${kind} ${amount}`)).toEqual([
    "gpu 350.00",
    "idle 50.00",
    "overhead 10.00",
  ]);
  expect(byTeam(await json("explain", "--month", OCT, "--node", "one"))).toEqual(["search 150.00", "platform 50.00"]);
  expect((await run("explain", "--month", OCT)).stdout).toMatch(/^All teams, October 2026: \$410\.00.*--team ads/s);
});

test("stores on a laptop give one statement and one journal, and a shared policy needs each one's name", async () => {
  const policy = { ...CHARGEBACK, fixedCosts: [{ name: "licence", monthly: 10, deployment: "eu" }] };
  const [us, eu] = [twoNodes(policy).write(), twoNodes(policy)];
  for (const row of eu.rows) row.line_item_usage_account_id = "222222222222";
  expect((await command("reconcile", ...us.flags())).stderr).toContain("--deployment NAME");
  await command("reconcile", ...us.flags(), "--deployment", "us");
  await command("reconcile", ...eu.write().flags(), "--deployment", "eu");
  const both = ["--month", OCT, ...[us, eu].flatMap(({ root }) => ["--store", join(root, "store")])];
  const sent = JSON.parse((await command("send", ...both, "--finance", "--json")).stdout);
  expect(readFileSync(sent.messages[0].file, "utf8")).toContain(
    "Subject: GPU statement, October 2026: $810.00 (provisional)",
  );
  expect(existsSync(join(us.root, "store/periods/2026-10/finance.html"))).toBe(true);
  await command("close", "--month", OCT, "--store", join(us.root, "store"), "--as-of", "2027-06-01");
  expect((await command("journal", ...both)).stderr).toContain("It includes us, whose own journal went out");
  const ids = parse((await command("journal", ...both)).stdout, { columns: true }).map(({ journal }) => journal);
  expect([...new Set(ids)]).toEqual([
    "GPU-us-2026-10-ACCRUAL",
    "GPU-us-2026-10-REVERSAL",
    "GPU-eu-2026-10-ACCRUAL",
    "GPU-eu-2026-10-REVERSAL",
  ]);
});
