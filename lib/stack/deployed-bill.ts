import { Stack } from "aws-cdk-lib";
import type { IGrantable } from "aws-cdk-lib/aws-iam";
import { Construct } from "constructs";
import { splitS3Url } from "../adapters/aws/s3-url.js";
import { present } from "../core/collections.js";
import type { BillSettings } from "../store/deployment.js";
import { ATHENA_PREFIX } from "../store/layout.js";
import { allow } from "./allow.js";
import type { LedgerCatalog } from "./catalog.js";
import { ReportExport, type ReportExportProps } from "./report-export.js";
import type { ExistingBill } from "./settings.js";

const QUERYING = ["athena:StartQueryExecution", "athena:GetQueryExecution"];
const KEEPING_RESULTS = ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload", "s3:ListMultipartUploadParts"];

export interface DeployedBillProps extends ReportExportProps {
  readonly existing?: ExistingBill;
  readonly catalog: LedgerCatalog;
}

/** The bill that the deployment reads: an existing Glue table, or a new export with a table over it. */
export class DeployedBill extends Construct {
  readonly settings: BillSettings;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: DeployedBillProps,
  ) {
    super(scope, id);
    const { existing, catalog } = props;
    const { workGroup } = catalog;
    if (existing) {
      const { database, table, partitions } = existing;
      const location = existing.location.replace(/\/*$/, "/");
      this.settings = { database, table, location, partitions, workGroup, ownExport: false };
    } else {
      const { location } = new ReportExport(this, "Export", props);
      const table = catalog.addReportTable(location);
      this.settings = { database: catalog.database, table, location, partitions: {}, workGroup, ownExport: true };
    }
  }

  /** Athena reads the catalog and the files, and writes its results, with the caller's own permissions. */
  allowQueries(grantee: IGrantable): void {
    const { database, table, location, workGroup } = this.settings;
    const { account, partition, region } = Stack.of(this);
    const arn = (service: string, resource: string): string =>
      `arn:${partition}:${service}:${region}:${account}:${resource}`;
    const { bucket, existing } = this.props;
    const source = splitS3Url(location);
    const sourceArn = `arn:${partition}:s3:::${source.bucket}`;

    allow(grantee, QUERYING, [arn("athena", `workgroup/${workGroup}`)]);
    allow(
      grantee,
      ["glue:GetDatabase", "glue:GetTable", "glue:GetPartition", "glue:GetPartitions", "glue:BatchGetPartition"],
      ["catalog", `database/${database}`, `table/${database}/${table}`].map((resource) => arn("glue", resource)),
    );
    allow(grantee, ["s3:GetBucketLocation", "s3:ListBucket"], present([bucket.bucketArn, existing && sourceArn]));
    allow(grantee, ["s3:GetObject"], [`${sourceArn}/${source.key}*`]);
    allow(grantee, KEEPING_RESULTS, [bucket.arnForObjects(`${ATHENA_PREFIX}*`)]);
    if (existing?.kmsKey) allow(grantee, ["kms:Decrypt"], [existing.kmsKey]);
  }
}
