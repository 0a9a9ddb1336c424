import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { CreateDatabaseCommand, CreatePartitionCommand, CreateTableCommand } from "@aws-sdk/client-glue";
import { CreateBucketCommand } from "@aws-sdk/client-s3";
import { DuckDBInstance } from "@duckdb/node-api";
import { EXPORT_COLUMNS, LATER_COLUMNS, REPORT_COLUMNS } from "../../../lib/adapters/sql/projection.js";
import { groupBy, mapLimited, mapValues } from "../../../lib/core/collections.js";
import { temporaryFolder } from "../../stack/synth.js";
import type { Cloud } from "./cloud.js";
import type { DeployedStack } from "./deployed-stack.js";

/** By CUR 2.0 column name. Times are ISO text, and `resource_tags` is an object. */
export type ReportRow = Record<string, unknown>;
export type Layout = keyof typeof LAYOUTS;

/** For the `bill` key of a deployment that reads `addExistingTable`'s table. */
export const EXISTING_BILL = { database: "billing", table: "cur", location: "s3://billing/cur/" };

const TAGS = ["user_team", "aws_eks_cluster_name", "user_dataset"];
const DUCKDB_TYPES = { string: "VARCHAR", double: "DOUBLE", timestamp: "TIMESTAMP" };
const legacyPartition = (month: string) => [month.slice(0, 4), String(Number(month.slice(5)))];

const LAYOUTS = {
  /** As the stack's own export writes it. */
  export: { columns: EXPORT_COLUMNS, folder: (month) => `data/BILLING_PERIOD=${month}`, file: "1.snappy.parquet" },
  /** As an earlier version's export wrote it. */
  earlier: {
    columns: EXPORT_COLUMNS.filter(({ name }) => !LATER_COLUMNS.includes(name)),
    folder: (month) => `data/BILLING_PERIOD=${month}`,
    file: "1.snappy.parquet",
  },
  legacy: {
    columns: [
      ...REPORT_COLUMNS.filter(
        ({ name }) => !/^(capacity_res|cost_analytics|resource_tags|product_region|tags$|product$)/.test(name),
      ),
      ...["product_region", "product_product_name", ...TAGS.map((tag) => `resource_tags_${tag}`)].map((name) => ({
        name,
        type: "string",
      })),
    ],
    folder: (month) => `year=${legacyPartition(month).join("/month=")}`,
    file: "1.snappy.parquet",
  },
  /** CUR 2.0 as CSV, under a table of strings with no partitions. */
  csv: {
    columns: REPORT_COLUMNS.map(({ name }) => ({ name, type: "string" })),
    folder: (month) => month,
    file: "1.csv.gz",
  },
};

/** Writes the rows into a new folder, one file a billing month. */
export async function writeReport(rows: readonly ReportRow[], layout: Layout): Promise<string> {
  const { columns, folder, file } = LAYOUTS[layout];
  const root = temporaryFolder();
  const source = join(temporaryFolder(), "rows.json");
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const duckdb = await instance.connect();
  for (const [month, some] of groupBy(rows, (row) => String(row.bill_billing_period_start_date).slice(0, 7))) {
    // Only a report with a column for it holds split cost rows.
    const kept =
      layout === "export" || layout === "earlier"
        ? some.filter((row) => !row.split_line_item_parent_resource_id)
        : some;
    await writeFile(source, kept.map((row) => JSON.stringify(flattened(row, layout))).join("\n"));
    const path = join(root, folder(month), file);
    await mkdir(dirname(path), { recursive: true });
    const types = columns.map(({ name, type }) => `${name}: '${DUCKDB_TYPES[type] ?? "MAP(VARCHAR, VARCHAR)"}'`);
    await duckdb.run(
      `COPY (FROM read_json('${source}', format = 'newline_delimited', columns = {${types}})) TO '${path}'`,
    );
  }
  instance.closeSync();
  return root;
}

function flattened({ resource_tags: tags = {}, tags: allTags = {}, product = {}, ...row }: ReportRow, layout: Layout) {
  const maps = { resource_tags: tags, tags: allTags, product };
  if (layout !== "legacy")
    return { ...row, ...(layout === "csv" ? mapValues(maps, (map) => JSON.stringify(map)) : maps) };
  const tagColumns = TAGS.map((tag) => [`resource_tags_${tag}`, tags[tag] ?? ""]);
  return {
    ...row,
    product_region: row.product_region_code,
    product_product_name: product.product_name,
    ...Object.fromEntries(tagColumns),
  };
}

/** Copies a folder's files to under an `s3://` prefix. */
export async function upload(cloud: Cloud, folder: string, prefix: string, accessKey?: string) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  await mapLimited(paths, 4, async (path) =>
    cloud.put(prefix + relative(folder, path), await readFile(path), accessKey),
  );
}

/** Does what Data Exports would with the stack's export, and gives a local copy of the report. */
export async function deliverReport(
  { cloud, stack }: DeployedStack,
  rows: readonly ReportRow[],
  layout: Layout = "export",
): Promise<string> {
  const { Name, DestinationConfigurations } = stack.one("AWS::BCMDataExports::Export").properties.Export;
  const { S3Bucket, S3Prefix } = DestinationConfigurations.S3Destination;
  const folder = await writeReport(rows, layout);
  await upload(cloud, folder, `s3://${S3Bucket}/${S3Prefix}/${Name}/`);
  return folder;
}

/** Sets up the table of `EXISTING_BILL` as a crawler would, and gives a local copy of the report. */
export async function addExistingTable(cloud: Cloud, rows: readonly ReportRow[], layout: "legacy" | "csv") {
  const { s3, glue } = cloud.clients();
  const { database, table, location } = EXISTING_BILL;
  const folder = await writeReport(rows, layout);
  await s3.send(new CreateBucketCommand({ Bucket: "billing" }));
  await upload(cloud, folder, location);
  const hive = "org.apache.hadoop.hive";
  const format =
    layout === "csv"
      ? {
          InputFormat: "org.apache.hadoop.mapred.TextInputFormat",
          OutputFormat: `${hive}.ql.io.HiveIgnoreKeyTextOutputFormat`,
          // By default the reader takes the backslashes out of the JSON in a cell.
          SerdeInfo: { SerializationLibrary: `${hive}.serde2.OpenCSVSerde`, Parameters: { escapeChar: "^" } },
        }
      : {
          InputFormat: `${hive}.ql.io.parquet.MapredParquetInputFormat`,
          OutputFormat: `${hive}.ql.io.parquet.MapredParquetOutputFormat`,
          SerdeInfo: { SerializationLibrary: `${hive}.ql.io.parquet.serde.ParquetHiveSerDe` },
        };
  const Columns = LAYOUTS[layout].columns.map(({ name, type }) => ({ Name: name, Type: type }));
  const storedAt = (Location: string) => ({ ...format, Columns, Location, NumberOfBuckets: 0 });
  const TableInput = {
    Name: table,
    TableType: "EXTERNAL_TABLE",
    StorageDescriptor: storedAt(location),
    PartitionKeys: (layout === "legacy" ? ["year", "month"] : []).map((Name) => ({ Name, Type: "string" })),
    Parameters: layout === "csv" ? { "skip.header.line.count": "1" } : {},
  };
  await glue.send(new CreateDatabaseCommand({ DatabaseInput: { Name: database } }));
  await glue.send(new CreateTableCommand({ DatabaseName: database, TableInput }));
  const months = new Set(rows.map((row) => String(row.bill_billing_period_start_date).slice(0, 7)));
  for (const month of layout === "legacy" ? months : []) {
    const StorageDescriptor = storedAt(location + LAYOUTS.legacy.folder(month));
    const PartitionInput = { Values: legacyPartition(month), StorageDescriptor };
    await glue.send(new CreatePartitionCommand({ DatabaseName: database, TableName: table, PartitionInput }));
  }
  return folder;
}
