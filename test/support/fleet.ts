import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import { onTestFinished } from "vitest";
import { stringify as toYaml } from "yaml";
import { openDuckDbBill } from "../../lib/adapters/local/duckdb-bill.js";
import { FolderStore } from "../../lib/adapters/local/folder-store.js";
import { awsSource } from "../../lib/adapters/sql/aws-source.js";
import { BUILT_IN_CATALOG } from "../../lib/core/catalog.js";
import { jsonWithAmounts } from "../../lib/core/money.js";
import { formatTime, HOUR, monthOf, startOf } from "../../lib/core/time.js";
import { parsePolicy } from "../../lib/domain/policy/parse.js";
import { reconcile } from "../../lib/pipeline/reconcile/reconcile.js";
import { unitsIn } from "../../lib/pipeline/reconcile/units.js";
import { exportKey } from "../../lib/store/export-keys.js";
import { readLedger } from "../../lib/store/parquet.js";
import { statementJson } from "../../lib/store/schemas/statement.js";

export const ACCOUNT = "123456789012";
export const P5 = "p5.48xlarge";
export const G6E = "g6e.12xlarge";
export const GPU = "nvidia.com/gpu";
export const LATER = startOf("2027-06");
const CLI = resolve(import.meta.dirname, "../../dist/bin/gpuledger.js");

/** Short names for the report's columns. Any other column can be given under its own name. */
const COLUMNS = {
  lineType: "line_item_line_item_type",
  usageType: "line_item_usage_type",
  resource: "line_item_resource_id",
  operation: "line_item_operation",
  product: "line_item_product_code",
  account: "line_item_usage_account_id",
  currency: "line_item_currency_code",
  invoice: "bill_invoice_id",
  billType: "bill_bill_type",
  amount: "line_item_usage_amount",
  cost: "line_item_unblended_cost",
  net: "line_item_net_unblended_cost",
  list: "pricing_public_on_demand_cost",
  reservationArn: "reservation_reservation_a_r_n",
  tags: "resource_tags",
};

/** The hours from `from` up to `until`; with one argument, that many from the month's start. */
export function hours(from, until?) {
  const [first, end] = until === undefined ? [0, from] : [from, until];
  return Array.from({ length: end - first }, (_, index) => first + index);
}

export function instanceId(name) {
  return `i-${Buffer.from(name).toString("hex").padStart(17, "0")}`;
}

/** A folder that is removed when the running test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "gpuledger-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** Runs the built command line. */
export function cli(...args) {
  const env = { ...process.env, TZ: "Asia/Kolkata" };
  return spawnSync(process.execPath, [CLI, ...args], { encoding: "utf8", env, maxBuffer: 2 ** 28 });
}

/** A result as `--json` prints it, with its amounts as text. */
export function asPrinted(result) {
  return JSON.parse(jsonWithAmounts(result));
}

/** `{ team: { kind: dollars } }`, for comparing a whole statement at once. */
export function charges(statement) {
  const dollars = (costs) => Object.fromEntries(Object.entries(costs).map(([kind, cost]) => [kind, Number(cost)]));
  return Object.fromEntries(statement.teams.map((team) => [team.name, dollars(team.costs)]));
}

export function finding(statement, code) {
  return statement.findings.find((each) => each.code === code);
}

/** Every line of a run's ledger, transfers included. */
export async function linesOf(store, run) {
  const lines = [];
  for (const file of [...run.days.map((day) => day.ledger), run.transfers]) {
    for await (const group of readLedger(store, file)) lines.push(...group);
  }
  return lines;
}

/** A synthetic bill, exports and policy. Hours count from the start of `month`, and may be negative or fractions. */
export class Fleet {
  rows = [];
  /** Export records by file key. */
  files = new Map();
  /** Rows of `date,product,team,metric,quantity`. */
  units = [];
  #root;

  constructor(
    public policy = {},
    public month = "2026-10",
  ) {}

  get root() {
    this.#root ??= scratchFolder();
    return this.#root;
  }

  get store() {
    return new FolderStore(join(this.root, "store"));
  }

  instant(hour) {
    return startOf(this.month) + Math.round(hour * HOUR);
  }

  time(hour) {
    return formatTime(this.instant(hour));
  }

  /** One row of the bill. */
  row({ hour = 0, span = 1, ...cells }) {
    const defaults = { lineType: "Usage", product: "AmazonEC2", account: ACCOUNT, currency: "USD", amount: 1, cost: 0 };
    const all = { ...defaults, invoice: "555000111", billType: "Anniversary", resource: "", tags: {}, ...cells };
    this.rows.push({
      bill_billing_period_start_date: formatTime(startOf(monthOf(this.instant(hour)))),
      line_item_usage_start_date: this.time(hour),
      line_item_usage_end_date: this.time(hour + span),
      ...Object.fromEntries(Object.entries(all).map(([name, cell]) => [COLUMNS[name] ?? name, cell])),
    });
    return this;
  }

  /** Bills an instance by the hour. */
  bill(name, { type = P5, hours = [0], ...cells }) {
    for (const hour of hours)
      this.row({ hour, resource: instanceId(name), usageType: `USE2-BoxUsage:${type}`, ...cells });
    return this;
  }

  /** Lists a node in a cluster's exports, which makes those hours observed. */
  list(name, { type = P5, hours = [0], cluster = "prod", from = undefined, until = undefined, ...fields } = {}) {
    const capacity = { [GPU]: Math.ceil(BUILT_IN_CATALOG[type]?.gpus ?? 1) };
    const record = {
      node: name,
      provider_id: `aws:///us-east-2a/${instanceId(name)}`,
      instance_type: type,
      pool: "main",
    };
    for (const hour of hours) {
      this.export(cluster, hour, "nodes").push({ ...record, capacity, ...this.#span(from, until), ...fields });
      this.export(cluster, hour, "pods");
    }
    return this;
  }

  /** A node that is both billed, at `cost` an hour, and listed. `row` holds further cells of its bill rows. */
  node(name, { cost, row = {}, ...fields }) {
    return this.bill(name, { type: fields.type, hours: fields.hours, cost, ...row }).list(name, fields);
  }

  /**
   * A pod of `team` on a node, asking for `cards`. `util` (0 to 100, or a function of the hour) adds a DCGM row for
   * each card, with any further fields from `dcgm`.
   */
  pod(team, node, options = {}) {
    const { cards = 1, hours = [0], cluster = "prod", from, until, util, dcgm, ...fields } = options;
    const pod = fields.pod ?? `${team}-on-${node}`;
    const identity = { namespace: `${team}-ns`, pod, uid: `uid-${pod}`, node, labels: { team } };
    const record = { ...identity, requests: { [GPU]: cards }, ...this.#span(from, until), ...fields };
    for (const hour of hours) {
      this.export(cluster, hour, "pods").push(record);
      for (let card = 0; util !== undefined && card < cards; card++) {
        const gpu_util = typeof util === "function" ? util(hour) : util;
        const row = { node, uuid: `GPU-${pod}-${card}`, namespace: record.namespace, pod, gpu_util, ...dcgm };
        this.export(cluster, hour, "dcgm").push(row);
      }
    }
    return this;
  }

  /** The records of one export file, which this creates. */
  export(cluster, hour, kind) {
    const key = exportKey(cluster, this.instant(hour), kind);
    if (!this.files.has(key)) this.files.set(key, []);
    return this.files.get(key);
  }

  exportPath(cluster, hour, kind) {
    return join(this.root, "exports", exportKey(cluster, this.instant(hour), kind));
  }

  /** The bill as CUR 2.0 CSV. */
  csv(rows = this.rows) {
    const columns = [...new Set([...this.rows, ...rows].flatMap(Object.keys))];
    return stringify(rows, { header: true, columns });
  }

  /** The bytes of each export, by key. */
  exportFiles() {
    const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
    return new Map([...this.files].map(([key, records]) => [key, gzipSync(lines(records))]));
  }

  unitsCsv() {
    return stringify([["date", "product", "team", "metric", "quantity"], ...this.units]);
  }

  get policyText() {
    return typeof this.policy === "string" ? this.policy : toYaml(this.policy);
  }

  /** Writes `cur/`, `exports/`, `units/` and `policy.yaml` afresh. */
  write(root = this.root) {
    this.#root = root;
    for (const folder of ["cur", "exports", "units"]) {
      rmSync(join(root, folder), { recursive: true, force: true });
      mkdirSync(join(root, folder), { recursive: true });
    }
    this.writeBill();
    for (const [key, bytes] of this.exportFiles()) put(join(root, "exports", key), bytes);
    put(join(root, "units/units.csv"), this.unitsCsv());
    put(join(root, "policy.yaml"), this.policyText);
    return this;
  }

  writeBill() {
    if (this.rows.length > 0) put(join(this.root, "cur/report-00001.csv"), this.csv());
    return this;
  }

  /** Reconciles what is on disk, in this process, and returns the run. */
  async run({ month = this.month, asOf = LATER, termsFromEc2 = undefined, ...ports } = {}) {
    const bill = this.rows.length > 0 ? await openDuckDbBill(join(this.root, "cur")) : undefined;
    const exports = new FolderStore(join(this.root, "exports"));
    const units = unitsIn(new FolderStore(this.root), "units/");
    const policy = parsePolicy(this.policyText);
    try {
      return await reconcile(
        { store: this.store, exports, bills: bill ? [awsSource(bill, termsFromEc2)] : [], units, ...ports },
        { month, asOf, policy },
      );
    } finally {
      await bill?.close();
    }
  }

  /** Writes the inputs, reconciles them and returns the statement as JSON. */
  async statement(options = {}) {
    return statementJson((await this.write().run(options)).statement);
  }

  /** The flags of `gpuledger reconcile` for what is on disk. */
  flags(month = this.month) {
    const paths = { cur: "cur", exports: "exports", store: "store", policy: "policy.yaml", units: "units" };
    const wanted = Object.entries(paths).filter(([flag]) => flag !== "cur" || this.rows.length > 0);
    return ["--month", month, ...wanted.flatMap(([flag, path]) => [`--${flag}`, join(this.root, path)])];
  }

  #span(from, until) {
    return {
      ...(from !== undefined && { start: this.time(from) }),
      ...(until !== undefined && { end: this.time(until) }),
    };
  }
}
