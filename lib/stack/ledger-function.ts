import { existsSync } from "node:fs";
import { join } from "node:path";
import { Duration } from "aws-cdk-lib";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { Architecture, Code, Function as LambdaFunction, LoggingFormat, Runtime } from "aws-cdk-lib/aws-lambda";
import type { ILogGroup } from "aws-cdk-lib/aws-logs";
import { Construct } from "constructs";
import { PACKAGE_ROOT } from "../adapters/local/package-root.js";
import { InputError } from "../core/errors.js";
import { DEPLOYMENT_KEY } from "../store/layout.js";
import { acknowledge } from "./acknowledge.js";
import { allow } from "./allow.js";
import type { LedgerBucket, StoreAccess } from "./ledger-bucket.js";

const BUNDLES = join(PACKAGE_ROOT, "dist", "functions");

/** What all functions of a deployment share. */
export interface FunctionHost {
  readonly bucket: LedgerBucket;
  readonly logs: ILogGroup;
  /** For the functions that are `large`. */
  readonly memoryMb: number;
}

export interface LedgerFunctionProps {
  readonly host: FunctionHost;
  readonly description: string;
  /** It holds bill rows or exports in memory, and may need a Lambda's whole 15 minutes. */
  readonly large?: boolean;
  /** By default 15 minutes for a function that is `large`, and 5 for another. */
  readonly timeout?: Duration;
  /** With it, the function may also read the deployment's record. */
  readonly access?: StoreAccess;
  readonly rolePath?: string;
  /** For a probe, which tries another function's role in place of having its own. */
  readonly roleOf?: LedgerFunction;
}

/** A prebuilt handler with a role of its own, which starts with no more than its logs and the stated keys. */
export class LedgerFunction extends Construct {
  readonly lambda: LambdaFunction;
  readonly role: Role;

  /** @param entry Its id, and its file in `functions/` without the ending. */
  constructor(scope: Construct, entry: string, props: LedgerFunctionProps) {
    super(scope, entry);
    const { host, description, large, roleOf } = props;
    const bundle = join(BUNDLES, entry);
    if (!existsSync(bundle)) throw new InputError(bundle, "the function has not been built.", "Run: npm run build");

    this.role = roleOf?.role ?? this.#newRole(props);
    this.lambda = new LambdaFunction(this, "Lambda", {
      description,
      code: Code.fromAsset(bundle),
      handler: "index.handler",
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      memorySize: large ? host.memoryMb : 512,
      timeout: props.timeout ?? Duration.minutes(large ? 15 : 5),
      role: this.role,
      logGroup: host.logs,
      loggingFormat: LoggingFormat.JSON,
      environment: {
        GPULEDGER_STORE: host.bucket.s3UrlForObject(),
        GPULEDGER_FUNCTION: entry,
        // By default, glibc keeps freed buffers of up to 32 MB, and they go on counting toward the function's memory.
        MALLOC_MMAP_THRESHOLD_: String(2 ** 18),
      },
    });
    acknowledge(this.lambda, "L1", "The runtime moves with a release of gpuledger, not with the CDK's version.");
  }

  #newRole({ host, access, rolePath: path }: LedgerFunctionProps): Role {
    const role = new Role(this, "Role", { assumedBy: new ServicePrincipal("lambda.amazonaws.com"), path });
    host.logs.grantWrite(role);
    if (access) {
      allow(role, ["s3:GetObject"], [host.bucket.arnForObjects(DEPLOYMENT_KEY)]);
      host.bucket.allow(role, access);
    }
    const reason = "A wildcard ends a prefix that this function works under, or stands where AWS takes no resource.";
    acknowledge(role, "IAM5", reason);
    return role;
  }
}
