import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { groupBy } from "../../lib/core/collections.js";
import { amountOf, sumBy } from "../../lib/core/money.js";
import { startOf } from "../../lib/core/time.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { freeze } from "../../lib/pipeline/close/freeze.js";
import { journalFiles, journalFor } from "../../lib/render/tables/journal.js";
import { Fleet, hours, LATER } from "../support/fleet.js";
import { settle } from "../support/rules.js";
import { CHARGEBACK, published, twoTeams } from "./months.js";

const ACCOUNTS = { expense: "6400", clearing: "1490" };

/** The files of a closed month, as rows. Alpha pays $533.33 and bravo $266.67. */
async function filesOf(journal, { statements = {}, policy = {}, fleet = twoTeams, isAccrual = false } = {}) {
  const world = fleet({
    ...CHARGEBACK,
    ...policy,
    statements: { ...statements, journal: { ...ACCOUNTS, ...journal } },
  });
  const { statement } = await settle(world);
  const source = { statement, policy: parsePolicy(world.policyText), deployment: statement.deployment, toCome: null };
  return journalFiles(journalFor([source], isAccrual));
}
const linesOf = async (...args) => (await filesOf(...args))[0].trimEnd().split("\r\n");
const rowsOf = async (...args) => parse((await filesOf(...args))[0], { columns: true, bom: true });

describe("a preset", () => {
  test("for Xero has signed amounts, and tracks only lines with a cost center", async () => {
    expect(await linesOf({ preset: "xero", taxRate: "No VAT" })).toEqual([
      "*Narration,*Date,Description,*AccountCode,*TaxRate,*Amount,TrackingName1,TrackingOption1",
      "GPU cost for October 2026 (GPU-2026-10),31/10/2026,GPU cost of alpha for October 2026,6400,No VAT,533.33,Cost Center,CC-1",
      "GPU cost for October 2026 (GPU-2026-10),31/10/2026,GPU cost of bravo for October 2026,6400,No VAT,266.67,Cost Center,CC-2",
      'GPU cost for October 2026 (GPU-2026-10),31/10/2026,"AWS GPU cost for October 2026, net and amortized",1490,No VAT,-800.00,,',
    ]);
  });

  test("for QuickBooks names accounts, and leaves the unused side blank", async () => {
    const [header, first] = await linesOf({ preset: "quickbooks", accountNames: { 6400: "Cloud:GPU" } });
    expect(header).toBe("Journal No.,Journal Date,Account Name,Description,Debits,Credits,Class");
    expect(first).toBe("GPU-2026-10,10/31/2026,Cloud:GPU,GPU cost of alpha for October 2026,533.33,,CC-1");
  });

  test("for NetSuite has the external id, and each deployment's subsidiary", async () => {
    const rows = await rowsOf(
      { preset: "netsuite", entity: { eu: "Example GmbH" }, dateFormat: "dd-mmm-yy" },
      { policy: { deployment: "eu" } },
    );
    expect(rows.at(-1)).toMatchObject({
      "External ID": "GPU-eu-2026-10",
      Date: "31-Oct-26",
      Subsidiary: "Example GmbH",
      Debit: "",
      Credit: "800.00",
    });
  });

  test("for Intacct has the head on the first line only, within its limits", async () => {
    const policy = { deployment: "a-very-long-deployment-name" };
    const rows = await rowsOf({ preset: "intacct", entity: "100" }, { policy, isAccrual: true });
    expect(rows.map((row) => [row.JOURNAL, row.DATE, row.LINE_NO, row.LOCATION_ID].join())).toEqual([
      ...["GJ,10/31/2026,1,100", ",,2,100", ",,3,100"],
      ...["GJ,11/01/2026,1,100", ",,2,100", ",,3,100"],
    ]);
    expect([rows[0], rows[3]].map((row) => [row.DESCRIPTION.length, row.REFERENCE_NO.length])).toEqual([
      [30, 20],
      [30, 20],
    ]);
    expect(rows[0].REFERENCE_NO).not.toBe(rows[3].REFERENCE_NO);
  });
});

test("a column map gives any other layout, in which users' text stays text", async () => {
  const columns = {
    "=Belegart": { text: "SA" },
    Betrag: "amount",
    Text: { field: "team", maxLength: 4 },
    Summe: "total",
  };
  const fleet = (policy) => twoTeams(policy, { bravo: "=cmd()" });
  expect(await linesOf({ columns }, { fleet })).toEqual([
    "'=Belegart,Betrag,Text,Summe",
    "SA,533.33,alph,800.00",
    "SA,266.67,'=cm,800.00",
    "SA,-800.00,,800.00",
  ]);
});

test.each([
  ["columns: { A: amout }", "expected one of"],
  ["columns: { A: { maxLength: 3 } }", "takes `field` or `text`"],
  ["dateFormat: DD/MM", "expected a format"],
])("%s is refused", (setting, message) => {
  expect(() => parsePolicy(`statements: { journal: { ${setting} } }`)).toThrow(message);
});

test("past the limit of lines, it comes in files of journals that each balance", async () => {
  const weights = Object.fromEntries(hours(25).map((index) => [`team-${index}`, index + 1]));
  const files = await filesOf({ maxLines: 10 }, { policy: { idle: { weights } } });
  const parts = files.map((file) => parse(file, { columns: true }));
  const net = (rows) => sumBy(rows, ({ debit, credit }) => amountOf(debit) - amountOf(credit));
  expect(parts.map((rows) => [rows[0].journal, rows.length, net(rows)])).toEqual([
    ["GPU-2026-10-1", 10, 0n],
    ["GPU-2026-10-2", 10, 0n],
    ["GPU-2026-10-3", 10, 0n],
  ]);
  expect(net(groupBy(parts.flat(), (row) => row.account).get("1490"))).toBe(amountOf("-800"));
});

describe("a reporting currency", () => {
  test.each([
    ["EUR", 0.91237, ["486.60", "243.30", "-729.90"]],
    ["JPY", 151.337, ["80713.00", "40357.00", "-121070.00"]],
  ])("%s at %d balances, in its own smallest unit", async (code, rate, amounts) => {
    const rows = await rowsOf(
      { columns: { amount: "amount", in: "currency" } },
      { statements: { currency: { code, rates: { "2026-10": rate } } } },
    );
    expect(rows).toEqual(amounts.map((amount) => ({ amount, in: code })));
  });

  test("with no rate gives no journal, and no close even by force", async () => {
    const { store, index } = await published(twoTeams({ ...CHARGEBACK, statements: { currency: { code: "EUR" } } }));
    expect(index.journal).toBeNull();
    await expect(freeze(store, { month: "2026-10", asOf: LATER, force: "now" })).rejects.toThrow("no-exchange-rate");
  });
});

describe("adjustments", () => {
  const correction = { month: "2026-10", from: "alpha", to: "bravo", amount: 33.33, reason: "node fault" };
  const shown = (rows) =>
    rows.slice(0, -1).map((row) => [row.account, row.cost_center, row.debit - row.credit].join(" "));

  test("can have lines and an account of their own", async () => {
    const rows = await rowsOf({ priorPeriod: "6499" }, { policy: { corrections: [correction] } });
    expect(shown(rows)).toEqual(["6400 CC-1 533.33", "6499 CC-1 -33.33", "6400 CC-2 266.67", "6499 CC-2 33.33"]);
    expect(rows[1].description).toBe("Correction for alpha: node fault");
  });

  test("can move cost between the cost centers of one team", async () => {
    const corrections = [{ ...correction, to: "alpha", toCostCenter: "CC-7" }];
    expect(shown(await rowsOf({}, { policy: { corrections } }))).toEqual([
      "6400 CC-1 500",
      "6400 CC-7 33.33",
      "6400 CC-2 266.67",
    ]);
  });

  test("that name another deployment are left to it, as are its fixed costs", async () => {
    const policy = {
      deployment: "us",
      corrections: [{ ...correction, deployment: "eu" }],
      fixedCosts: [{ name: "x", monthly: 9, deployment: "eu" }],
    };
    expect(shown(await rowsOf({}, { policy }))).toEqual(["6400 CC-1 533.33", "6400 CC-2 266.67"]);
  });
});

test("a unit that changes within the month has each part on its own account", async () => {
  const teams = { search: { unit: [{ id: "Ads", until: "2026-10-02" }, { id: "Growth" }] } };
  const fleet = (policy) =>
    new Fleet(policy).node("a", { cost: 80, hours: [0, 24, 25] }).pod("search", "a", { cards: 8, hours: [0, 24, 25] });
  const rows = await rowsOf({ expenseByUnit: { Growth: "7100" } }, { policy: { teams }, fleet });
  expect(rows.map((row) => `${row.account} ${row.debit}`)).toEqual(["6400 80.00", "7100 160.00", "1490 0.00"]);
});

test.each([
  [false, ["1200.00", "720.00"], "so far, with no forecast"],
  [true, ["1200.00", "720.00", "17400.00", "10440.00"], "with a forecast to the month's end"],
])("with forecast: %s, the accrual of two days debits %j, and says so", async (forecast, debits, basis) => {
  const held = hours(48);
  const fleet = new Fleet({ mode: "chargeback", statements: { journal: { forecast } } })
    .node("a", { cost: 40, hours: held, row: { invoice: "" } })
    .pod("search", "a", { cards: 5, hours: held });
  const { rows, index } = await published(fleet, { asOf: startOf("2026-10-03") });
  const accrual = (await rows(index.journal)).filter((row) => row.journal.endsWith("ACCRUAL"));
  expect(accrual.flatMap((row) => (row.team ? row.debit : []))).toEqual(debits);
  for (const { description } of accrual) expect(description).toContain(basis);
});
