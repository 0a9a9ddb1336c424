// A fleet's bill as the queries would give it, with no query engine. It knows only the kinds of row that are listed
// here, and refuses any other: a test of how the SQL reads a row must run the SQL.

import type { ReportEngine } from "../../lib/adapters/sql/aws-source.js";

const INSTANCE = { role: "instance", purchase_option: "on-demand" };
const RELATED = { role: "none", purchase_option: "on-demand" };

/** By line type and usage type, less its region and instance type. */
const KINDS = {
  "Usage BoxUsage": INSTANCE,
  "Usage SpotUsage": { ...INSTANCE, purchase_option: "spot", list: 0n },
  "SavingsPlanCoveredUsage BoxUsage": { ...INSTANCE, purchase_option: "savings-plan", billed: 0n },
  "Usage Cluster": { ...INSTANCE, source: "hyperpod" },
  "Usage UnusedBox": { ...INSTANCE, role: "unused" },
  "Credit BoxUsage": { ...INSTANCE, role: "credit" },
  "EdpDiscount BoxUsage": { ...INSTANCE, role: "discount" },
  "Usage DataTransfer-Out-Bytes": { ...RELATED, kind: "transfer" },
  "Usage EBS:VolumeUsage.gp3": { ...RELATED, kind: "storage" },
  "Usage AmazonEKS-Hours:perCluster": { ...RELATED, kind: "overhead" },
};

const units = (dollars) => BigInt(Math.round(dollars * 1e10));

function pricedRow(row) {
  const {
    bill_billing_period_start_date: period,
    line_item_usage_start_date: start,
    line_item_usage_end_date: end,
    line_item_line_item_type: line_type,
    line_item_usage_type: usage_type,
    line_item_resource_id: resource,
    line_item_usage_account_id: account,
    line_item_currency_code: currency,
    line_item_usage_amount: amount,
    line_item_unblended_cost: unblended,
    savings_plan_savings_plan_effective_cost: cost = unblended,
    bill_invoice_id: invoice,
    line_item_product_code: _product,
    bill_bill_type: _billType,
    resource_tags: {
      user_team: team_tag,
      user_kubernetes_cluster,
      aws_eks_cluster_name: cluster_tag = user_kubernetes_cluster,
      user_kubernetes_io_created_for_pvc_namespace: claim_namespace,
      ...otherTags
    },
    ...otherCells
  } = row;
  const kind = KINDS[`${line_type} ${usage_type.replace(/^[A-Z]+\d-|:(ml\.)?(p|g|trn)\d.*/g, "")}`];
  const span_hours = (Date.parse(end) - Date.parse(start)) / 3_600_000;
  const isInOneDay = Number.isInteger(span_hours) && span_hours <= 24 && start.startsWith(period.slice(0, 7));
  if (!kind || !isInOneDay || Object.keys({ ...otherCells, ...otherTags }).length > 0) {
    throw new Error(`Only the SQL can read this row: ${JSON.stringify(row)}`);
  }
  return {
    ...{ account, currency, usage_type, line_type, team_tag, cluster_tag, claim_namespace, in_scope: true },
    ...{ resource: resource || null, invoice_id: invoice || null, day: start.slice(0, 10) },
    ...{ amount: units(amount), cost: units(cost), amortized: 0n },
    ...{ unblended: units(unblended), billed: units(unblended), list: units(unblended) },
    ...{ usage_hour: `${start.slice(0, 10)} ${start.slice(11, 13)}`, hours: 2 ** Number(start.slice(11, 13)) },
    ...{ span_hours, end: Date.parse(end) / 1000, hyperpod: kind.source ? resource || null : null },
    ...kind,
  };
}

const columns = (names) => names.split(" ");
const PLACE = columns("day account region resource usage_type team_tag cluster_tag cost billed list span_hours");
const GPU_ROW = [...PLACE, ...columns("role line_type purchase_option reservation amount amortized")];
const RELATED_ROW = [...PLACE, ...columns("kind invoice_id claim_namespace storage_tag")];
const GROUP = columns("in_scope account currency invoice_id role purchase_option usage_type day line_type hyperpod");

/** One row for each set of equal `keys`, with the cells that `more` makes of the set. Every cell is text or null. */
function grouped(rows, keys, more) {
  const sets = new Map();
  for (const row of rows) {
    const key = keys.map((name) => row[name]).join("\n");
    if (!sets.has(key)) sets.set(key, []);
    sets.get(key).push(row);
  }
  return [...sets.values()].map((set) => {
    const cells = [...keys.map((name) => [name, set[0][name]]), ...Object.entries(more(set))];
    return Object.fromEntries(cells.map(([name, cell]) => [name, cell?.toString() ?? null]));
  });
}

const added = (rows, name) => rows.map((row) => row[name]).reduce((a, b) => a + b);

function hoursTogether(rows) {
  if (new Set(rows.map((row) => row.hours)).size < rows.length) throw new Error("Only the SQL adds up equal rows.");
  return { hours: added(rows, "hours") };
}

const QUERIES = {
  overview: (rows) =>
    grouped(rows, GROUP, (set) => ({
      ...Object.fromEntries(columns("cost billed unblended amortized").map((name) => [name, added(set, name)])),
      ...{ row_count: set.length, net_rows: 0, last_hour: set.at(-1).usage_hour },
      coarse_rows: set.filter((row) => row.span_hours > 1).length,
      daily_until: Math.max(...set.map((row) => (row.span_hours > 1 && row.role === "instance" ? row.end : 0))),
      last_used_hour: /Usage$/.test(set[0].line_type) ? set.at(-1).usage_hour : null,
      anonymous_rows: set.filter((row) => !row.resource).length,
      open_rows: set.filter((row) => !row.invoice_id).length,
    })),
  "gpu-rows": (rows) => {
    const ofGpus = rows.filter(({ role }) => role !== "none" && role !== "discount");
    return grouped(ofGpus, GPU_ROW, hoursTogether);
  },
  "related-rows": (rows) => {
    const related = rows.filter(({ kind }) => kind);
    return grouped(related, RELATED_ROW, hoursTogether);
  },
  "edge-hours": (rows) =>
    grouped(
      rows.filter(({ role }) => role === "instance"),
      ["day", "resource"],
      (set) => ({ hours: set.reduce((mask, row) => mask | row.hours, 0) }),
    ),
  repeats: () => [],
  "block-fees": () => [],
};

export function statedBill(fleet): ReportEngine {
  const rows = fleet.rows.map(pricedRow).sort((a, b) => (a.usage_hour < b.usage_hour ? -1 : 1));
  const monthOf = (row) => row.day.slice(0, 7);
  return {
    place: "the stated bill",
    version: async () => JSON.stringify(fleet.rows),
    months: async () => [...new Set<string>(rows.map(monthOf))],
    async *query(name, { from, through, accounts, include }) {
      if (rows.some(({ source }) => source && !include.includes(source)))
        throw new Error("Only the SQL leaves rows out.");
      if (accounts) throw new Error("Only the SQL can choose accounts.");
      yield* QUERIES[name](rows.filter((row) => from <= monthOf(row) && monthOf(row) <= through));
    },
  };
}
