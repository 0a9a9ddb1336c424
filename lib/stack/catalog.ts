import { Stack } from "aws-cdk-lib";
import { CfnNamedQuery, CfnWorkGroup } from "aws-cdk-lib/aws-athena";
import { CfnDatabase, CfnTable } from "aws-cdk-lib/aws-glue";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import { Construct } from "constructs";
import { LEDGER_COLUMNS } from "../domain/ledger/columns.js";
import { ATHENA_PREFIX, LEDGER_PREFIX } from "../store/layout.js";
import { EXPORT_COLUMNS } from "./report-export.js";
import { SAVED_QUERIES } from "./saved-queries.js";

const PARQUET = "org.apache.hadoop.hive.ql.io.parquet";
const FIRST_MONTH = "2023-01";

export interface LedgerCatalogProps {
  /** Names the workgroup and, with underscores, the database. */
  readonly name: string;
  readonly bucket: IBucket;
  readonly scanLimitGb: number;
}

interface MonthlyTable {
  readonly name: string;
  readonly description: string;
  readonly columns: readonly CfnTable.ColumnProperty[];
  readonly location: string;
  /** The partition key, and the folder name that stands before its value. */
  readonly key: string;
  readonly folder: string;
  readonly inputFormat: string;
  readonly outputFormat: string;
}

/** The Glue database with the ledger's table, and the Athena workgroup with saved queries over it. */
export class LedgerCatalog extends Construct {
  readonly database: string;
  readonly workGroup: string;

  constructor(scope: Construct, id: string, { name, bucket, scanLimitGb }: LedgerCatalogProps) {
    super(scope, id);
    this.database = new CfnDatabase(this, "Database", {
      catalogId: Stack.of(this).account,
      databaseInput: { name: name.replaceAll("-", "_") },
    }).ref;
    this.workGroup = new CfnWorkGroup(this, "WorkGroup", {
      name,
      recursiveDeleteOption: true,
      workGroupConfiguration: {
        enforceWorkGroupConfiguration: true,
        bytesScannedCutoffPerQuery: Math.round(scanLimitGb * 1e9),
        engineVersion: { selectedEngineVersion: "Athena engine version 3" },
        publishCloudWatchMetricsEnabled: false,
        resultConfiguration: {
          outputLocation: bucket.s3UrlForObject(ATHENA_PREFIX),
          encryptionConfiguration: { encryptionOption: "SSE_S3" },
        },
      },
    }).ref;

    // A month's manifest lists the files of its current run, so a query never sees two runs or half of one.
    this.#addTable("Ledger", {
      name: "ledger",
      description: "One line per pod, node and hour. sum(cost) by team is the statement.",
      columns: LEDGER_COLUMNS.map(({ name, type, comment }) => ({ name, type, comment })),
      location: bucket.s3UrlForObject(LEDGER_PREFIX),
      key: "month",
      folder: "month",
      inputFormat: "org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat",
      outputFormat: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
    });
    for (const [key, { name, description, sql }] of Object.entries(SAVED_QUERIES)) {
      const { database, workGroup } = this;
      new CfnNamedQuery(this, key, { name, description, queryString: sql, database, workGroup });
    }
  }

  /** Adds a table over the stack's own export, and gives its name. */
  addReportTable(exportLocation: string): string {
    return this.#addTable("Report", {
      name: "report",
      description: "The Cost and Usage Report (CUR 2.0), hourly, with resource ids.",
      columns: EXPORT_COLUMNS,
      location: `${exportLocation}data/`,
      key: "billing_period",
      folder: "BILLING_PERIOD",
      inputFormat: `${PARQUET}.MapredParquetInputFormat`,
      outputFormat: `${PARQUET}.MapredParquetOutputFormat`,
    });
  }

  /** Partition projection finds each new month with no crawler. */
  #addTable(id: string, table: MonthlyTable): string {
    const { name, description, columns, location, key, folder, inputFormat, outputFormat } = table;
    return new CfnTable(this, id, {
      catalogId: Stack.of(this).account,
      databaseName: this.database,
      tableInput: {
        name,
        description,
        tableType: "EXTERNAL_TABLE",
        partitionKeys: [{ name: key, type: "string" }],
        parameters: {
          EXTERNAL: "TRUE",
          "projection.enabled": "true",
          [`projection.${key}.type`]: "date",
          [`projection.${key}.format`]: "yyyy-MM",
          [`projection.${key}.range`]: `${FIRST_MONTH},NOW`,
          [`projection.${key}.interval`]: "1",
          [`projection.${key}.interval.unit`]: "MONTHS",
          "storage.location.template": `${location}${folder}=\${${key}}/`,
        },
        storageDescriptor: {
          columns: [...columns],
          location,
          inputFormat,
          outputFormat,
          numberOfBuckets: 0,
          serdeInfo: { serializationLibrary: `${PARQUET}.serde.ParquetHiveSerDe` },
        },
      },
    }).ref;
  }
}
