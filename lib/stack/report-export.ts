import { CustomResource, Stack } from "aws-cdk-lib";
import { CfnExport } from "aws-cdk-lib/aws-bcmdataexports";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { Construct } from "constructs";
import { BILLING_REGION } from "../adapters/aws/regions.js";
import { EXPORT_COLUMNS } from "../adapters/sql/projection.js";
import { isRecord } from "../core/collections.js";
import { capitalized } from "../core/words.js";
import { REPORT_PREFIX } from "../store/layout.js";
import { type ExportDefinition, exportDefinition } from "../store/schemas/export-definition.js";
import { acknowledge } from "./acknowledge.js";
import { allow } from "./allow.js";
import { type FunctionHost, LedgerFunction } from "./ledger-function.js";
import { SdkCall, SERVICE_TIMEOUT } from "./sdk-call.js";
import { underlying } from "./underlying.js";

/** Data Exports can change these, but CloudFormation may do so by replacing the export, and a new one has no history. */
const TABLE_SETTINGS = {
  TIME_GRANULARITY: "HOURLY",
  INCLUDE_RESOURCES: "TRUE",
  INCLUDE_CAPACITY_RESERVATION_DATA: "TRUE",
  INCLUDE_STANDARDIZED_COST_AND_RATE: "TRUE",
  INCLUDE_SPLIT_COST_ALLOCATION_DATA: "FALSE",
  INCLUDE_MANUAL_DISCOUNT_COMPATIBILITY: "FALSE",
};

export interface ReportExportProps {
  readonly name: string;
  readonly host: FunctionHost;
}

/** An hourly CUR 2.0 export into the bucket, with only the columns that are read. */
export class ReportExport extends Construct {
  /** The `s3://` prefix under which AWS writes `data/` and `metadata/`. */
  readonly location: string;
  readonly definition: ExportDefinition;
  /** Those that make and remove it. */
  readonly resources: readonly Construct[];

  constructor(scope: Construct, id: string, props: ReportExportProps) {
    super(scope, id);
    const { name, host } = props;
    const { bucket } = host;
    const { account, region } = Stack.of(this);
    this.location = `s3://${bucket.bucketName}/${REPORT_PREFIX}${name}/`;

    const { policyDependable } = bucket.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal("bcm-data-exports.amazonaws.com")],
        actions: ["s3:PutObject"],
        // The whole bucket, as Data Exports documents it: it proves its access with a test object of its own naming.
        resources: [bucket.arnForObjects("*")],
        conditions: {
          StringEquals: { "aws:SourceAccount": account },
          ArnLike: { "aws:SourceArn": this.#arn("export/*") },
        },
      }),
    );
    const definition = definitionOf(props, region);
    this.definition = exportDefinition.parse(inApiSpelling(definition));
    this.resources =
      region === BILLING_REGION ? [new CfnExport(this, "Export", { export: definition })] : this.#makeThroughApi(host);
    if (policyDependable) for (const { node } of this.resources.map(underlying)) node.addDependency(policyDependable);
  }

  /**
   * CloudFormation has the resource in one region only, but the API there can deliver to a bucket anywhere. One
   * resource makes the export and another removes it, so a creation that is refused leaves nothing to roll back.
   */
  #makeThroughApi(host: FunctionHost): Construct[] {
    const { lambda, role } = new LedgerFunction(this, "export", { host, description: "Creates or updates the export" });
    const resources = [this.#arn("export/*"), this.#arn("table/COST_AND_USAGE_REPORT")];
    allow(
      role,
      ["bcm-data-exports:CreateExport", "bcm-data-exports:UpdateExport", "bcm-data-exports:GetExport"],
      resources,
    );
    allow(role, ["bcm-data-exports:ListExports", "cur:PutReportDefinition"], ["*"]);
    const maker = new CustomResource(this, "Maker", {
      resourceType: "Custom::GpuLedgerExportMaker",
      serviceToken: lambda.functionArn,
      serviceTimeout: SERVICE_TIMEOUT,
      properties: { Export: this.definition },
    });
    // Deployed stacks have this id, type and provider. Under any other, an upgrade would delete their export.
    const remover = new SdkCall(this, "RemoteExport", {
      resourceType: "Custom::GpuLedgerExport",
      logs: host.logs,
      onDelete: {
        service: "@aws-sdk/client-bcm-data-exports",
        region: BILLING_REGION,
        action: "DeleteExport",
        parameters: { ExportArn: maker.getAttString("ExportArn") },
        ignoreErrorCodesMatching: "ResourceNotFoundException",
      },
      permissions: [new PolicyStatement({ actions: ["bcm-data-exports:DeleteExport"], resources })],
    });
    acknowledge(remover, "IAM5", "AWS chooses the export's ARN.");
    return [maker, remover];
  }

  #arn(resource: string): string {
    return Stack.of(this).formatArn({ service: "bcm-data-exports", region: BILLING_REGION, resource });
  }
}

function definitionOf({ name, host: { bucket } }: ReportExportProps, region: string): CfnExport.ExportProperty {
  return {
    name,
    dataQuery: {
      queryStatement: `SELECT ${EXPORT_COLUMNS.map((column) => column.name).join(", ")} FROM COST_AND_USAGE_REPORT`,
      tableConfigurations: { COST_AND_USAGE_REPORT: TABLE_SETTINGS },
    },
    destinationConfigurations: {
      s3Destination: {
        s3Bucket: bucket.bucketName,
        s3Prefix: REPORT_PREFIX.slice(0, -1),
        s3Region: region,
        s3OutputConfigurations: {
          format: "PARQUET",
          compression: "PARQUET",
          outputType: "CUSTOM",
          overwrite: "OVERWRITE_REPORT",
        },
      },
    },
    refreshCadence: { frequency: "SYNCHRONOUS" },
  };
}

/** The API has the CDK's keys, each with a capital. */
function inApiSpelling(value: object): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [capitalized(key), isRecord(each) ? inApiSpelling(each) : each]),
  );
}
