// Writes the sample month into the scratch prefix, as AWS and a collector would.

import { gzipSync } from "node:zlib";
import { parquetWriteBuffer, type SchemaElement } from "hyparquet-writer";
import { EXPORT_COLUMNS } from "../../adapters/sql/projection.js";
import { SAMPLE_CLUSTER, SAMPLE_HOLDINGS, SAMPLE_HOURS, SAMPLE_MONTH } from "../../checks/sample.js";
import { mapLimited, own } from "../../core/collections.js";
import { HOUR, type Instant, startOf } from "../../core/time.js";
import { exportKey } from "../../store/export-keys.js";
import { EXPORTS_PREFIX } from "../../store/layout.js";
import type { Session } from "./session.js";

const INSTANCE = "i-0000000000selftest";
const INSTANCE_TYPE = "p5.48xlarge";
const LIST_PRICE = 50;

const TEXT = { type: "BYTE_ARRAY", converted_type: "UTF8" } as const;
const FIELDS: Readonly<Record<string, Omit<SchemaElement, "name">>> = {
  string: TEXT,
  double: { type: "DOUBLE" },
  timestamp: { type: "INT64", converted_type: "TIMESTAMP_MILLIS" },
};

export async function writeSampleReport(session: Session, netPrice: number): Promise<void> {
  const { scratch, resources } = session;
  const rows = SAMPLE_HOURS.map((hour) => reportRow(session, hour, netPrice));
  const file = parquetWriteBuffer({
    schema: [{ name: "report", num_children: EXPORT_COLUMNS.length }, ...EXPORT_COLUMNS.flatMap(fieldsOf)],
    columnData: EXPORT_COLUMNS.map(({ name }) => ({ name, data: rows.map((row) => own(row, name) ?? null) })),
  });
  // Spelt as AWS documents it, and not taken from the table, whose projection is what is being tried.
  const url = `${resources.twinReportLocation}data/BILLING_PERIOD=${SAMPLE_MONTH}/sample-00001.snappy.parquet`;
  await scratch.put(url.slice(scratch.linkPrefix.length), new Uint8Array(file));
}

export async function writeSampleExports({ scratch }: Session): Promise<void> {
  const node = "sample-node";
  const holders = Object.entries(SAMPLE_HOLDINGS).map(([team, gpus]) => ({
    team,
    gpus,
    at: { node, namespace: team, pod: team },
  }));
  const records = {
    nodes: [{ node, provider_id: INSTANCE, instance_type: INSTANCE_TYPE, capacity: { "nvidia.com/gpu": 8 } }],
    pods: holders.map(({ at, team, gpus }) => ({ ...at, labels: { team }, requests: { "nvidia.com/gpu": gpus } })),
    dcgm: holders.flatMap(({ at, team, gpus }) =>
      Array.from({ length: gpus }, (_, card) => ({ ...at, uuid: `GPU-${team}-${card}`, gpu_util: 50 })),
    ),
  };
  await mapLimited(SAMPLE_HOURS, 4, async (hour) => {
    for (const kind of ["nodes", "pods", "dcgm"] as const) {
      const lines = records[kind].map((record) => `${JSON.stringify(record)}\n`);
      await scratch.put(EXPORTS_PREFIX + exportKey(SAMPLE_CLUSTER, hour, kind), gzipSync(lines.join("")));
    }
  });
}

function reportRow({ deployment, token }: Session, hour: Instant, netPrice: number): Record<string, unknown> {
  const date = (instant: Instant): Date => new Date(instant * 1000);
  return {
    bill_billing_period_start_date: date(startOf(SAMPLE_MONTH)),
    // It makes the file differ from every earlier self-test's, so that Athena has no result to reuse.
    bill_invoice_id: token,
    bill_bill_type: "Anniversary",
    line_item_usage_start_date: date(hour),
    line_item_usage_end_date: date(hour + HOUR),
    line_item_usage_account_id: deployment.account,
    line_item_line_item_type: "Usage",
    line_item_product_code: "AmazonEC2",
    line_item_usage_type: `BoxUsage:${INSTANCE_TYPE}`,
    line_item_resource_id: INSTANCE,
    line_item_currency_code: "USD",
    line_item_usage_amount: 1,
    line_item_unblended_cost: LIST_PRICE,
    line_item_net_unblended_cost: netPrice,
    resource_tags: { aws_eks_cluster_name: SAMPLE_CLUSTER },
  };
}

/** A column that is of none of the plain types is a map of text. */
function fieldsOf({ name, type }: { name: string; type: string }): SchemaElement[] {
  const plain = own(FIELDS, type);
  if (plain) return [{ name, repetition_type: "OPTIONAL", ...plain }];
  return [
    { name, repetition_type: "OPTIONAL", converted_type: "MAP", num_children: 1 },
    { name: "key_value", repetition_type: "REPEATED", num_children: 2 },
    { name: "key", repetition_type: "REQUIRED", ...TEXT },
    { name: "value", repetition_type: "OPTIONAL", ...TEXT },
  ];
}
