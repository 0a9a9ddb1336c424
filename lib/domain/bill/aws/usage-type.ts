/** An accelerator's type in a SageMaker usage type, as in `Studio:JupyterLab-ml.g5.xlarge`. SQL uses the same pattern. */
export const SAGEMAKER_TYPE = /\bml[.](?:u-)?(?:p|g|gr|trn|inf)[0-9][a-z0-9-]*(?:[.][a-z0-9]+)?/;

/** `USW2-BoxUsage:p5.48xlarge` is the meter `BoxUsage` and the subject `p5.48xlarge`. */
export function parseUsageType(usageType: string): { meter: string; subject: string } {
  const [, meter = "", subject = ""] = /([A-Za-z0-9]+):(.*)$/.exec(usageType) ?? [];
  return { meter, subject };
}

/** A family alone, for a Savings Plan or a Dedicated Host. Empty where it names none, as a credit for tokens does. */
export function instanceTypeOf(usageType: string): string {
  const { meter, subject } = parseUsageType(usageType);
  const named = meter === "EC2SP" ? subject.replace(/\..*/, "") : subject;
  return SAGEMAKER_TYPE.exec(usageType)?.[0] ?? (/^[a-z]/.test(named) ? named : "");
}

/** Which service bills the instances of a usage type. `sagemaker` is for its jobs, endpoints and notebooks. */
export type InstanceService = "ec2" | "hyperpod" | "sagemaker";

export function serviceOf(usageType: string): InstanceService {
  return !SAGEMAKER_TYPE.test(usageType) ? "ec2" : usageType.includes("Cluster") ? "hyperpod" : "sagemaker";
}

/** Whether it is the fee of a Capacity Block or a training plan. */
export function isPrepaidFee(usageType: string): boolean {
  return ["CapacityBlockFee", "TrainingPlanUpfrontFee"].includes(parseUsageType(usageType).meter);
}

const DIRECTIONS: Readonly<Record<string, string>> = { E: "east", W: "west", C: "central", N: "north" };
/** AWS's billing codes for these do not follow the regions' names. */
const REGIONS: Readonly<Record<string, string>> = {
  EU: "eu-west-1",
  CAN1: "ca-central-1",
  APN1: "ap-northeast-1",
  APN2: "ap-northeast-2",
  APS1: "ap-southeast-1",
  APS2: "ap-southeast-2",
  APS3: "ap-south-1",
  SAE1: "sa-east-1",
};

/** For rows with no region column. Null where the prefix is not one that is certain. */
export function regionOfUsageType(usageType: string): string | null {
  const prefix = /^([A-Z]{2,4}\d?)-/.exec(usageType)?.[1];
  if (prefix === undefined) return /^[A-Za-z0-9]+:/.test(usageType) ? "us-east-1" : null;
  const [, area = "", direction = "", number] = /^(US|EU)([EWCN])(\d)$/.exec(prefix) ?? [];
  return REGIONS[prefix] ?? (number ? `${area.toLowerCase()}-${DIRECTIONS[direction]}-${number}` : null);
}
