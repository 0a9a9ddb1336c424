// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Athena's location templates use this syntax.
import { describe, expect, test } from "vitest";
import { AthenaBill } from "../../../lib/adapters/aws/athena-bill.js";
import { REPORT_COLUMNS } from "../../../lib/adapters/sql/projection.js";
import { failure, json } from "./endpoint.js";
import { FakeS3 } from "./fake-s3.js";
import { scripted } from "./scripted.js";

const JUNE = { from: "2026-06", through: "2026-06", include: [], extraTypes: [], teamTag: "team", storageTags: [] };
const JUNE_FILE = "cur/x/data/BILLING_PERIOD=2026-06/x-00001.snappy.parquet";
const PROJECTED = {
  "projection.enabled": "true",
  "storage.location.template": "s3://cur/x/data/BILLING_PERIOD=${billing_period}",
};
const failed = (AthenaError) => ({ State: "FAILED", AthenaError });

async function world({ keys = { billing_period: "string" }, parameters = PROJECTED, partitions = [], ...more } = {}) {
  const s3 = new FakeS3();
  s3.set(JUNE_FILE, "first");
  s3.set("results/q.csv", '"a","b"\n"1",\n"say ""hi"",\nthen","é"\n');
  const Table = {
    StorageDescriptor: {
      Location: "s3://cur/x/data",
      Columns: (more.columns ?? REPORT_COLUMNS).map(({ name, type }) => ({ Name: name, Type: type })),
    },
    PartitionKeys: Object.entries(keys).map(([Name, Type]) => ({ Name, Type })),
    Parameters: parameters,
  };
  /** Each execution's status, by the order in which they start. */
  const statuses = [];
  const tokens: string[] = [];
  const aws = await scripted({
    s3: s3.answer,
    glue: ({ operation, input: { NextToken = 0 } }) => {
      if (operation === "GetTable") return json({ Table });
      const [Values, Location] = partitions[NextToken];
      const next = Number(NextToken) + 1 < partitions.length ? String(Number(NextToken) + 1) : undefined;
      return json({ Partitions: [{ Values, StorageDescriptor: { Location } }], NextToken: next });
    },
    athena: ({ operation, input: { ClientRequestToken, QueryExecutionId } }) => {
      if (operation === "GetQueryExecution") {
        const Status = statuses[QueryExecutionId] ?? { State: "SUCCEEDED" };
        const ResultConfiguration = { OutputLocation: "s3://results/q.csv" };
        return json({ QueryExecution: { QueryExecutionId, Status, ResultConfiguration } });
      }
      if (!tokens.includes(ClientRequestToken)) tokens.push(ClientRequestToken);
      return json({ QueryExecutionId: String(tokens.indexOf(ClientRequestToken)) });
    },
  });
  const settings = { database: "billing", table: "cur", workGroup: "gpuledger-main", partitions: more.chosen ?? {} };
  const bill = (options = {}) => new AthenaBill(settings, { region: "us-east-1", identity: "run", ...options });
  const rows = async (options = {}, scope = JUNE) => {
    const all = [];
    for await (const row of bill(options).query("overview", scope)) all.push(row);
    return all;
  };
  return {
    Table,
    s3,
    aws,
    statuses,
    tokens,
    bill,
    rows,
    sql: () => aws.asked("StartQueryExecution")[0].input.QueryString,
  };
}

describe("results", () => {
  test("keep NULLs, quotes and line breaks, and lose only the header", async () => {
    expect(await (await world()).rows()).toEqual([
      { a: "1", b: null },
      { a: 'say "hi",\nthen', b: "é" },
    ]);
  });

  test("of 20 MB arrive whole, in ranges, though a connection breaks", async () => {
    const { s3, aws, rows } = await world();
    const lines = Array.from({ length: 20_000 }, (_, index) => `"${index}","${"é".repeat(500)}"\n`);
    s3.set("results/q.csv", `"a","b"\n${lines.join("")}`);
    aws.once("GET", (request, usual) => usual(request));
    aws.once("GET", async (request, usual) => ({ ...(await usual(request)), cut: "mid-body" }));
    const all = await rows();
    expect(all).toHaveLength(20_000);
    expect(all.every(({ a, b }, index) => a === String(index) && b === "é".repeat(500))).toBe(true);
    expect(aws.asked("GET").filter(({ headers }) => headers.range)).toHaveLength(4);
  });

  test("that cannot be read are an error, not an empty month", async () => {
    const { s3, rows } = await world();
    s3.objects.delete("results/q.csv");
    await expect(rows()).rejects.toThrow("NoSuchKey");
  });
});

describe("a query", () => {
  test("that outlasts the function is joined by the retry, and by no other run", async () => {
    const { statuses, tokens, rows } = await world();
    statuses[0] = { State: "QUEUED" };
    await expect(rows({ waitUntil: 0 })).rejects.toMatchObject({ name: "QueryStillRunning" });
    statuses[0] = { State: "SUCCEEDED" };
    expect(await rows()).toHaveLength(2);
    expect(tokens).toHaveLength(1);
    await rows({ identity: "another run" });
    expect(tokens).toHaveLength(2);
  });

  test("from before a rewrite of the report is neither joined nor reused", async () => {
    const { s3, aws, tokens, rows } = await world();
    await rows();
    s3.set(JUNE_FILE, "second");
    await rows();
    expect(tokens).toHaveLength(2);
    expect(new Set(aws.asked("StartQueryExecution").map(({ input }) => input.QueryString)).size).toBe(2);
  });

  test("is not reused once the table has been mended", async () => {
    const { Table, aws, rows } = await world();
    await rows();
    Object.assign(Table, { VersionId: "2" });
    await rows();
    expect(new Set(aws.asked("StartQueryExecution").map(({ input }) => input.QueryString)).size).toBe(2);
  });

  test("is not sent for a month that has no files", async () => {
    const { s3, tokens, rows } = await world();
    s3.objects.delete(JUNE_FILE);
    expect([await rows(), tokens]).toEqual([[], []]);
  });

  test("for fees keeps its text for the earlier months while this one changes", async () => {
    const { s3, aws, bill } = await world();
    s3.set(JUNE_FILE.replace("2026-06", "2026-01"), "January");
    for (const content of ["second", "third"]) {
      s3.set(JUNE_FILE, content);
      for await (const _ of bill().query("block-fees", { ...JUNE, from: "2025-09" }));
    }
    const texts = aws.asked("StartQueryExecution").map(({ input }) => input.QueryString);
    expect(texts.map((text) => texts.indexOf(text))).toEqual([0, 1, 0, 3]);
  });

  test("runs again after a failure that Athena calls retryable, and after throttling", async () => {
    const { aws, statuses, tokens, rows } = await world();
    aws.once("StartQueryExecution", (request) => failure(request, 400, "TooManyRequestsException"));
    aws.once("GetQueryExecution", (request) => failure(request, 400, "ThrottlingException"));
    statuses[0] = failed({ ErrorCategory: 1, Retryable: true });
    expect(await rows()).toHaveLength(2);
    expect(tokens).toHaveLength(2);
  });

  test("gives up after four such failures", async () => {
    const { statuses, tokens, rows } = await world();
    statuses.push(...Array(9).fill(failed({ ErrorCategory: 1, Retryable: true, ErrorMessage: "Internal" })));
    await expect(rows()).rejects.toThrow("the Athena query 3 failed: Internal");
    expect(tokens).toHaveLength(4);
  });

  test.each([
    [{ State: "CANCELLED", StateChangeReason: "Bytes scanned limit was exceeded" }, "scanLimitGb"],
    [failed({ ErrorCategory: 2, ErrorType: 1500, ErrorMessage: "Denied" }), "bill.location"],
    [failed({ ErrorCategory: 2, ErrorMessage: "HIVE_BAD_DATA" }), "columns and format"],
    [failed({ ErrorCategory: 2, ErrorMessage: "Query exhausted resources at this scale factor" }), "`covers`"],
  ])("that ends with %j is not retried, and names its mend", async (status, mend) => {
    const { statuses, tokens, rows } = await world();
    statuses[0] = status;
    await expect(rows()).rejects.toMatchObject({ name: "InputError", mend: expect.stringContaining(mend) });
    expect(tokens).toHaveLength(1);
  });

  test.each([{ State: "SUCCEEDED" }, failed({ ErrorCategory: 2, ErrorType: 1302 })])(
    "under which the report is rewritten supersedes the run, when it ends with %j",
    async (status) => {
      const { s3, aws, statuses, rows } = await world();
      statuses[0] = status;
      aws.once("GetQueryExecution", (request, usual) => {
        s3.set(JUNE_FILE, "second");
        return usual(request);
      });
      await expect(rows()).rejects.toMatchObject({ name: "Superseded" });
    },
  );

  test("does not start between an export's first new file and its manifest", async () => {
    const { s3, tokens, rows } = await world();
    const manifest = "cur/x/metadata/BILLING_PERIOD=2026-06/x-Manifest.json";
    s3.set(manifest, "{}");
    s3.set(JUNE_FILE, "second", new Date(Date.now() - 5000));
    await expect(rows()).rejects.toMatchObject({ name: "ReportBeingWritten" });
    expect(tokens).toEqual([]);
    s3.set(manifest, "{}", new Date());
    expect(await rows()).toHaveLength(2);
  });
});

describe("the table", () => {
  const [TEXT, INT] = [
    { year: "string", month: "string" },
    { year: "int", month: "int" },
  ];
  test.each([
    [{ billing_period: "string" }, ["billing_period=2026-06"], `("billing_period" = '2026-06')`],
    [{ billing_period: "string" }, ["billing_period=202606"], `("billing_period" = '202606')`],
    [{ BILLING_PERIOD: "date" }, ["billing_period=2026-06-01"], `("billing_period" = DATE '2026-06-01')`],
    [TEXT, ["year=2026/month=6", "year=2026/month=7"], `("year" = '2026' AND "month" = '6')`],
    [TEXT, ["year=2026/month=06"], `("year" = '2026' AND "month" = '06')`],
    [INT, ["year=2026/month=06"], `("year" = 2026 AND "month" = 6)`],
    [
      TEXT,
      ["year=2026/month=6", "year=2026/month=06"],
      `("year" = '2026' AND "month" = '06' OR "year" = '2026' AND "month" = '6')`,
    ],
  ])("with the keys %j and the folders %j is pruned in its own spelling, and no other", async (keys, folders, only) => {
    const { s3, rows, sql } = await world({ keys, parameters: { "projection.enabled": "true" } });
    for (const folder of folders) for (const file of [1, 2]) s3.set(`cur/x/data/${folder}/${file}.parquet`, "rows");
    await rows();
    expect(sql()).toContain(`WHERE (${only} AND '`);
  });

  test.each([
    ["yyyy-MM", "2026-06"],
    ["yyyy/MM", "2026/06"],
  ])("projected as %s is never asked for a folder in another format", async (format, period) => {
    const { s3, rows, sql } = await world({ parameters: { ...PROJECTED, "projection.billing_period.format": format } });
    for (const other of ["2026/06", "2026-06-01", "2026-06-copy"]) s3.set(JUNE_FILE.replace("2026-06", other), "rows");
    await rows();
    expect(sql()).toContain(`WHERE (("billing_period" = '${period}') AND '`);
  });

  test("with no partitions is asked for none", async () => {
    const { rows, sql } = await world({ keys: {}, parameters: {} });
    await rows();
    expect(sql()).not.toMatch(/"(billing_period|year|month)"/);
  });

  test("gives the months and versions of the chosen report, from the catalog's partitions", async () => {
    const { s3, bill, rows, sql } = await world({
      keys: { report: "string", year: "string", month: "string" },
      parameters: {},
      chosen: { report: "it's" },
      partitions: [
        [["it's", "2026", "5"], "s3://cur/a/5"],
        [["it's", "2026", "06"], "s3://cur/a/6/"],
        [["it's", "2026", "7"], "s3://cur/empty"],
        [["other", "2026", "8"], "s3://cur/b/8"],
      ],
    });
    for (const folder of ["a/5", "a/6", "b/8"]) s3.set(`cur/${folder}/1.parquet`, "first");
    expect(await bill().months()).toEqual(["2026-05", "2026-06"]);
    const [may, june] = [await bill().version("2026-05"), await bill().version("2026-06")];
    s3.set("cur/a/6/2.parquet", "more");
    expect(await bill().version("2026-05")).toBe(may);
    expect(await bill().version("2026-06")).not.toBe(june);
    await rows();
    expect(sql()).toContain(`"report" = 'it''s' AND ("year" = '2026' AND "month" = '06')`);
  });

  test("under projection lists only the chosen report's folder", async () => {
    const parameters = {
      ...PROJECTED,
      "storage.location.template": "s3://cur/${name}/data/BILLING_PERIOD=${billing_period}",
    };
    const { s3, aws, bill } = await world({
      keys: { name: "string", billing_period: "string" },
      parameters,
      chosen: { name: "x" },
    });
    s3.set("cur/y/data/BILLING_PERIOD=2026-07/1.parquet", "other");
    expect(await bill().months()).toEqual(["2026-06"]);
    expect(aws.asked("GET").map(({ input }) => input.prefix)).toEqual(["x/data/BILLING_PERIOD="]);
  });

  test("holds no month when its template misses the folders' case", async () => {
    const { bill } = await world({ parameters: { "projection.enabled": "true" } });
    expect(await bill().months()).toEqual([]);
  });

  test("that is missing or refused, is no report or lacks a chosen key is named, with the mend", async () => {
    const { aws, rows } = await world({ columns: REPORT_COLUMNS.filter(({ name }) => !name.endsWith("_usage_type")) });
    await expect(rows()).rejects.toThrow(/billing\.cur: this is not a Cost and Usage Report/);
    aws.once("GetTable", (request) => failure(request, 400, "EntityNotFoundException"));
    await expect(rows()).rejects.toThrow(/there is no such table.\nCheck `bill.database`/);
    aws.once("GetTable", (request) => failure(request, 400, "AccessDeniedException", "Insufficient permission(s)"));
    await expect(rows()).rejects.toThrow(/Insufficient permission\(s\)\nIf Lake Formation governs/);
    await expect((await world({ chosen: { name: "x" } })).rows()).rejects.toThrow("keys are: billing_period");
  });
});
