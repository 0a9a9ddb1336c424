import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import { stringify } from "csv-stringify/sync";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { REPORT_COLUMNS } from "../../../lib/adapters/sql/projection.js";
import { statementJson } from "../../../lib/store/schemas/statement.js";
import { charges, Fleet, hours, put } from "../../support/fleet.js";

const EXPECTED = { a: { gpu: 1234.5 }, lab: { outside: 2.25 } };
const ACCOUNT = "001122334455";

/** A fleet whose report the test then writes itself. */
function fleetWith(files) {
  const fleet = new Fleet({ accounts: [ACCOUNT] })
    .node("n", { cost: 1234.5, row: { account: ACCOUNT } })
    .bill("m", { cost: 2.25, account: ACCOUNT, hours: [13], tags: { user_team: "lab" } })
    .pod("a", "n", { cards: 8 })
    .write();
  rmSync(join(fleet.root, "cur/report-00001.csv"));
  for (const [name, content] of Object.entries(files(fleet))) put(join(fleet.root, "cur", name), content);
  return fleet;
}

const chargesOf = async (fleet) => charges(statementJson((await fleet.run()).statement));
const read = (files) => chargesOf(fleetWith(files));

/** The rows as a table of text, to be spoiled in one way. */
function table(fleet, cell = (_name, text) => text) {
  const names = Object.keys(fleet.rows[0]);
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  return [names, ...fleet.rows.map((row) => names.map((name) => cell(name, text(row[name]))))];
}

function legacy(fleet, rows = fleet.rows) {
  const camel = (text) => text.replace(/(^|_)(.)/g, (_, __, letter) => letter.toUpperCase());
  const header = (name) =>
    name.replace(/^(line_item|bill)_(.*)/, (_, a, b) => `${a === "bill" ? a : "lineItem"}/${camel(b)}`);
  const renamed = rows.map(({ resource_tags, ...row }) => ({
    ...Object.fromEntries(Object.entries(row).map(([name, value]) => [header(name), value])),
    ...(resource_tags.user_team && { "resourceTags/user:Team": resource_tags.user_team }),
  }));
  return stringify(renamed, { header: true, columns: [...new Set(renamed.flatMap(Object.keys))] });
}

describe("formats", () => {
  test.each([
    ["CUR 2.0 as gzipped CSV", (f) => ({ "r-00001.csv.gz": gzipSync(f.csv()) })],
    ["a legacy report", (f) => ({ "r-1.csv": legacy(f) })],
    [
      "legacy chunks whose columns differ, among empty ones",
      (f) => ({
        "r-1.csv": legacy(f, [f.rows[0]]),
        "deep/r-2.csv.gz": gzipSync(legacy(f, [f.rows[1]])),
        "r-3.csv": "",
        "r-4.csv.gz": gzipSync(""),
      }),
    ],
    ["one chunk of each format", (f) => ({ "old-1.csv": legacy(f, [f.rows[1]]), "new-00001.csv": f.csv([f.rows[0]]) })],
    ["a folder with awkward characters", (f) => ({ "it's [new] *?/r.csv": f.csv() })],
  ])("reads %s", async (_, files) => {
    expect(await read(files)).toEqual(EXPECTED);
  });

  test("reads Parquet with typed columns and a map of tags", async () => {
    const fleet = fleetWith((f) => ({ "../rows.csv": f.csv() }));
    const casts = Object.keys(fleet.rows[0]).map((name) => {
      const type = REPORT_COLUMNS.find((column) => column.name === name).type;
      return `${name}::${type.startsWith("map") ? "JSON::MAP(VARCHAR, VARCHAR)" : type} AS ${name}`;
    });
    const target = join(fleet.root, "cur/BILLING_PERIOD=2026-10/r-00001.snappy.parquet");
    mkdirSync(dirname(target), { recursive: true });
    const connection = await (await DuckDBInstance.create()).connect();
    await connection.run(
      `COPY (SELECT ${casts} FROM read_csv('${fleet.root}/rows.csv', all_varchar = true)) TO '${target}'`,
    );
    expect(await chargesOf(fleet)).toEqual(EXPECTED);
  });
});

describe("manifests", () => {
  const stale = (f) => f.csv(f.rows.map((row) => ({ ...row, line_item_unblended_cost: 1 })));
  const period = "BILLING_PERIOD=2026-10";

  test("CUR 2.0's names the current delivery, whatever is newer", async () => {
    const listing = (run) => JSON.stringify({ dataFiles: [`s3://b/p/r/data/${period}/${run}/r-00001.csv.gz`] });
    const files = (f) => ({
      [`r/data/${period}/2026-10-02T01:00:00.000Z-a/r-00001.csv`]: f.csv(),
      [`r/data/${period}/2026-10-03T01:00:00.000Z-b/r-00001.csv`]: stale(f),
      [`r/metadata/${period}/r-Manifest.json`]: listing("2026-10-02T01:00:00.000Z-a"),
      [`r/metadata/${period}/2026-10-03T01:00:00.000Z-b/r-Manifest.json`]: listing("2026-10-03T01:00:00.000Z-b"),
    });
    expect(await read(files)).toEqual(EXPECTED);
  });

  test("a legacy one names the current assembly, and leaves out a chunk of an earlier delivery", async () => {
    const files = (f) => ({
      "20261001-20261101/r-Manifest.json": JSON.stringify({ reportKeys: ["p/r/20261001-20261101/new/r-1.csv"] }),
      "20261001-20261101/new/r-1.csv": legacy(f),
      "20261001-20261101/new/r-2.csv": stale(f),
      "20261001-20261101/old/r-1.csv": stale(f),
    });
    expect(await read(files)).toEqual(EXPECTED);
  });

  test.each([
    [
      "a listed chunk is missing",
      (f) => ({ "r-Manifest.json": JSON.stringify({ reportKeys: ["x/r-1.csv", "x/r-2.csv"] }), "r-1.csv": f.csv() }),
      /lists x\/r-2.csv, which is not in the folder/,
    ],
    [
      "two versions have none",
      (f) => ({ "a/r-1.csv": f.csv(), "b/r-1.csv": stale(f) }),
      /a\/r-1.csv and .*b\/r-1.csv: both bill/,
    ],
    ["a download is there twice", (f) => ({ "r.csv": f.csv(), "r (1).csv": f.csv() }), /two copies/],
    [
      "a chunk lies beside its unpacked copy",
      (f) => ({ "r.csv": f.csv(), "r.csv.gz": gzipSync(f.csv()) }),
      /same part/,
    ],
  ])("the report is refused when %s", async (_, files, message) => {
    await expect(read(files)).rejects.toThrow(message);
  });
});

describe("a report that has been through a spreadsheet", () => {
  const isNumber = (name) => /cost|amount/.test(name);
  const isTime = (name) => /date/.test(name);

  test.each([
    ["a byte-order mark and CRLF", (f) => `\ufeff${f.csv().replaceAll("\n", "\r\n")}`],
    ["mixed line ends", (f) => f.csv().replace("\n", "\r\n")],
    ["UTF-16 with tabs", (f) => Buffer.from(`\ufeff${stringify(table(f), { delimiter: "\t" })}`, "utf16le")],
    ["big-endian UTF-16", (f) => Buffer.from(`\ufeff${f.csv()}`, "utf16le").swap16()],
    [
      "semicolons and decimal commas",
      (f) =>
        stringify(
          table(f, (n, t) => (isNumber(n) ? t.replace(".", ",") : t)),
          { delimiter: ";" },
        ),
    ],
    ["thousands separators", (f) => stringify(table(f, (_, t) => t.replace("1234.5", "1,234.50")))],
    ["no-break spaces in thousands", (f) => stringify(table(f, (_, t) => t.replace("1234.5", "1\u202f234,50")))],
    ["a month's name", (f) => stringify(table(f, (n, t) => (isTime(n) ? new Date(t).toUTCString().slice(5, -4) : t)))],
    [
      "a title, empty rows and padded cells",
      (f) => `AWS bill\n\n${stringify(table(f, (n, t) => (n === "resource_tags" ? t : ` ${t} `)))}\n,,,\n`,
    ],
    [
      "headers in other case and spacing",
      (f) => f.csv().replace(/.*/, (line) => line.toUpperCase().replaceAll("_", " ")),
    ],
    ["an account id without its zeros", (f) => f.csv().replaceAll(ACCOUNT, "1122334455")],
    [
      "times without seconds or zone",
      (f) => stringify(table(f, (n, t) => (isTime(n) ? t.slice(0, 16).replace("T", " ").replaceAll("-", "/") : t))),
    ],
    [
      "times with an offset",
      (f) =>
        stringify(
          table(f, (n, t) =>
            isTime(n) ? new Date(Date.parse(t) - 7 * 3600e3).toISOString().replace(".000Z", "-07:00") : t,
          ),
        ),
    ],
    [
      "a line break within quotes",
      (f) => stringify(table(f).map((row, index) => [...row, index ? "two\nlines" : "note"])),
    ],
  ])("gives the same result with %s", async (_, content) => {
    expect(await read((f) => ({ "r.csv": content(f) }))).toEqual(EXPECTED);
  });

  test("keeps the euro sign in a tag of a Windows-1252 report, which Latin-1 lacks", async () => {
    const files = (f) => ({ "r.csv": iconv.encode(f.csv().replace('""lab""', '""lab-€""'), "windows-1252") });
    expect(await read(files)).toEqual({ a: EXPECTED.a, "lab-€": EXPECTED.lab });
  });

  test.each([
    [
      "a number that could be either",
      (f) => stringify(table(f, (_, t) => t.replace("1234.5", "1,234"))),
      /row 1 .*"1,234", not a number/,
    ],
    ["text for a cost", (f) => f.csv().replace("2.25", "n/a"), /row 2 .*line_item_unblended_cost is "n\/a"/],
    ["a day-first date", (f) => f.csv().replaceAll("2026-10-01T13:00:00Z", "01/10/26 13:00"), /year-first/],
    ["a rounded account id", (f) => f.csv().replaceAll(ACCOUNT, "1.12233E+09"), /whole account id/],
    ["a last row cut short", (f) => f.csv().slice(0, -45), /cut off/],
    ["a stray comma", (f) => f.csv().replace("1234.5", "1234,5"), /more cells/],
    [
      "cut-off gzip",
      (f) => gzipSync(f.csv(hours(9000).map((n) => ({ ...f.rows[0], bill_invoice_id: n * 7919 })))).subarray(0, -300),
      /cut off/,
    ],
    ["FOCUS columns", () => "BilledCost,ChargePeriodStart\n1,2026-10-01\n", /FOCUS/],
    ["other content", () => "date,product\n", /not a Cost and Usage Report/],
  ])("is refused, naming the file, with %s", async (_, content, message) => {
    const refusal = read((f) => ({ "r.csv": content(f) }));
    await expect(refusal).rejects.toMatchObject({ name: "InputError", place: expect.stringContaining("r.csv") });
    await expect(refusal).rejects.toThrow(message);
  });
});
