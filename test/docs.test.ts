import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { parse as parseCsv } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { VERSION } from "../lib/core/version.js";
import { DIMENSION_NAMES } from "../lib/domain/costs/dimensions.js";
import { LEDGER_COLUMNS } from "../lib/domain/ledger/columns.js";
import { KINDS } from "../lib/domain/ledger/line.js";
import { ADVICE_KINDS } from "../lib/domain/policy/advice.js";
import { JOURNAL_FIELDS, JOURNAL_PRESETS, journal } from "../lib/domain/policy/journal.js";
import { parsePolicy } from "../lib/domain/policy/parse.js";
import { policyJsonSchema } from "../lib/domain/policy/schema.js";
import { FINDING_CODES } from "../lib/domain/statement/findings/findings.js";
import { ACCOUNT, charges, Fleet, GPU, instanceId, P5 } from "./support/fleet.js";
import { inMemory } from "./support/memory-fleet.js";

const PAGES = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))];
const read = (path: string) => readFileSync(path, "utf8");
const blocks = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "gs"))].map(([, body]) => body);

/** The last table of a section. */
function tableOf(section: string): string[][] {
  const rows = section
    .match(/(^\|.*\|\n)+/gm)
    .at(-1)
    .trim()
    .split("\n");
  return rows.toSpliced(1, 1).map((row) =>
    row
      .slice(1, -1)
      .split("|")
      .map((cell) => cell.trim()),
  );
}

function chargesIn([[, ...kinds], ...rows]: string[][]) {
  const costs = (cells) =>
    Object.fromEntries(cells.flatMap((cell, index) => (cell ? [[kinds[index], Number(cell)]] : [])));
  return Object.fromEntries(rows.map(([team, ...cells]) => [team, costs(cells)]));
}

test("the method's worked example", async () => {
  const row = {
    lineType: "SavingsPlanCoveredUsage",
    savings_plan_savings_plan_effective_cost: 44,
    savings_plan_net_savings_plan_effective_cost: 40,
  };
  const slice = "nvidia.com/mig-3g.40gb";
  const fleet = inMemory(new Fleet())
    .bill("n", { hours: [0, 1, 2], cost: 55.04, ...row })
    .list("n")
    .list("n", { hours: [1], capacity: { [GPU]: 7, [slice]: 2 } })
    .pod("search", "n", { cards: 4, hours: [0, 1] })
    .pod("ads", "n", { cards: 2, until: 0.5 })
    .pod("ads", "n", { hours: [1], requests: { [slice]: 1 } });
  const section = read("docs/method.md")
    .split(/^## /m)
    .find((each) => each.startsWith("Worked example"));
  expect(charges(await fleet.statement())).toEqual(chargesIn(tableOf(section)));
});

describe("the charges' examples", () => {
  const capacity = { [GPU]: 8, cpu: "192", memory: "2048Gi" };
  const search = { cards: 4, util: 90, requests: { [GPU]: 4, cpu: "96", memory: "512Gi" } };
  const ads = { cards: 4, util: 30, requests: { [GPU]: 4, cpu: "48", memory: "1024Gi" } };

  /** What a section's text adds to the two nodes. */
  const ADDED = {
    "Cards out of service": (fleet) => fleet.list("n1", { capacity, unavailable_gpus: 3 }),
    "The max basis": (fleet) => fleet.pod("ads", "n2", { ...ads, cards: 5 }),
    "Storage, transfer and overhead": (fleet) => {
      const claim = { user_kubernetes_io_created_for_pvc_namespace: "search-ns", user_kubernetes_cluster: "prod" };
      const bucket = { product: "AmazonS3", resource: "models", tags: { user_purpose: "model-weights" } };
      const cluster = { product: "AmazonEKS", resource: `arn:aws:eks:us-east-2:${ACCOUNT}:cluster/prod` };
      fleet
        .row({ usageType: "USE2-EBS:VolumeUsage.gp3", resource: "vol-1", tags: claim, cost: 6 })
        .row({ usageType: "USE2-TimedStorage-ByteHrs", ...bucket, cost: 9 })
        .row({ usageType: "USE2-DataTransfer-Out-Bytes", resource: instanceId("n1"), cost: 2 })
        .row({ usageType: "USE2-AmazonEKS-Hours:perCluster", ...cluster, cost: 3 });
    },
    "Owned GPUs": (fleet) =>
      fleet
        .list("rack", { cluster: "dc1", provider_id: null, instance_type: null, gpus: 8 })
        .pod("research", "rack", { cluster: "dc1", cards: 8, util: 80, dcgm: { power_w: 500 } }),
    "Cost centers with dates": (fleet) =>
      fleet.node("n1", { cost: 80, hours: [456, 457] }).pod("search", "n1", { ...search, hours: [456, 457] }),
  };
  const sections = read("docs/charges.md").split(/^## /m).slice(1);

  test.each(sections.map((section) => [section.split("\n")[0], section]))("%s", async (heading, section) => {
    const fleet = inMemory(new Fleet(blocks(section, "yaml")[0] ?? ""))
      .node("n1", { cost: 80, capacity })
      .node("n2", { cost: 40, capacity, row: { usageType: `USE2-SpotUsage:${P5}` } })
      .pod("search", "n1", search)
      .pod("ads", "n2", { ...ads, labels: { team: "ads", purpose: "experiment" } });
    fleet.units = parseCsv(blocks(section, "csv")[0] ?? "").slice(1);
    ADDED[heading]?.(fleet);
    const statement = await fleet.statement();
    const table = tableOf(section);
    const [[subject], ...rows] = table;
    if (subject === "Team") expect(charges(statement)).toEqual(chargesIn(table));
    else if (subject === "Product")
      expect(statement.products.map(({ name, unitCost }) => [name, String(unitCost)])).toEqual(rows);
    else expect(statement.teams.find(({ name }) => name === "search").costCenters.map(Object.values)).toEqual(rows);
  });
});

test("the export format's examples give a charge, which the store's query finds in the ledger", async () => {
  const fleet = new Fleet().bill("", { resource: "i-0abc", cost: 80 });
  for (const [index, line] of blocks(read("docs/exports.md"), "jsonl").entries()) {
    fleet.export("prod", 0, ["nodes", "pods", "dcgm"][index]).push(JSON.parse(line));
  }
  expect((await fleet.statement()).teams[1]).toMatchObject({ name: "search", total: "10.00", utilization: 0.62 });
  const duckdb = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await duckdb.connect();
  await connection.run(`SET file_search_path = '${join(fleet.root, "store")}'`);
  const rows = (await connection.runAndReadAll(blocks(read("docs/store.md"), "sql")[0])).getRows();
  expect(rows.map(([team, cost]) => `${team} ${cost}`)).toEqual(["platform 70.0000000000", "search 10.0000000000"]);
  connection.closeSync();
});

test("every example of a policy loads", () => {
  const pages = ["policy", "statements", "journal", "alerts", "advice"].flatMap((page) =>
    blocks(read(`docs/${page}.md`), "yaml"),
  );
  expect(pages.length).toBeGreaterThan(15);
  for (const text of [...pages, read("examples/policy.yaml"), read("config/policy.yaml")]) {
    expect(() => parsePolicy(text), text).not.toThrow();
  }
});

test("the alert settings shown as defaults are the defaults", () => {
  expect(parsePolicy(blocks(read("docs/alerts.md"), "yaml")[0]).alerts).toEqual(parsePolicy("").alerts);
});

test("the journal manual's policy is valid", () => {
  const { statements } = parsePolicy(blocks(read("docs/journal.md"), "yaml")[0]);
  expect(statements.journal.expenseByUnit).toEqual({ Research: "7100" });
});

test("the manual names every kind of advice, and its settings are the defaults", () => {
  const manual = read("docs/advice.md");
  expect(ADVICE_KINDS.filter((kind) => !manual.includes(`| \`${kind}\``))).toEqual([]);
  const { advice } = parsePolicy(blocks(manual, "yaml")[0]);
  expect({ ...advice, ignore: [] }).toEqual(parsePolicy("").advice);
});

test.each([
  ["docs/policy.md", Object.keys(JSON.parse(read("policy.schema.json")).properties)],
  ["docs/findings.md", FINDING_CODES],
  ["docs/journal.md", [...JOURNAL_FIELDS, ...JOURNAL_PRESETS, ...Object.keys(journal.shape)]],
  ["docs/costs.md", DIMENSION_NAMES.split(/, | or /)],
  ["docs/store.md", [...LEDGER_COLUMNS.map(({ name }) => name), ...KINDS]],
])("%s leaves out no name", (page, names) => {
  expect(names.filter((name) => !read(page).includes(`\`${name}\``))).toEqual([]);
});

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const anchorOf = (heading) =>
    heading
      .replace(/^#+ /, "")
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return (
      !existsSync(target) ||
      (anchor &&
        !read(target)
          .match(/^#+ .*/gm)
          .map(anchorOf)
          .includes(anchor))
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("policy.schema.json is what `npm run schema` writes", () => {
  expect(JSON.parse(read("policy.schema.json"))).toEqual(policyJsonSchema());
});

test("the package, the chart and the code have one version", () => {
  expect(JSON.parse(read("package.json")).version).toBe(VERSION);
  expect(read("chart/Chart.yaml")).toContain(`\nversion: ${VERSION}\n`);
});
