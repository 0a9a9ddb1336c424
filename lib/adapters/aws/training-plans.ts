// The terms of the training plans that SageMaker shows in one account and region.

import {
  paginateDescribeTrainingPlanExtensionHistory,
  paginateListTrainingPlans,
  SageMakerClient,
  type TrainingPlanExtension,
  type TrainingPlanSummary,
} from "@aws-sdk/client-sagemaker";
import { mapLimited } from "../../core/collections.js";
import type { SeenTerm } from "../../store/host.js";
import { allOf } from "../all-of.js";
import { type Connection, instantOf } from "./connection.js";

/** A plan, a block and an extension are each `Pending` until the payment is through, and `Failed` if it never is. */
function isPaid({ Status }: { Status?: string }): boolean {
  return Status !== "Pending" && Status !== "Failed";
}

export async function readTrainingPlans(connection: Connection): Promise<SeenTerm[]> {
  const client = new SageMakerClient(connection);
  const pages = await allOf(paginateListTrainingPlans({ client }, {}));
  const plans = pages.flatMap((page) => page.TrainingPlanSummaries ?? []).filter(isPaid);
  return (await mapLimited(plans, 2, async (plan) => termsOf(plan, await extensionsOf(client, plan)))).flat();
}

async function extensionsOf(
  client: SageMakerClient,
  { TrainingPlanArn }: TrainingPlanSummary,
): Promise<TrainingPlanExtension[]> {
  try {
    const pages = await allOf(paginateDescribeTrainingPlanExtensionHistory({ client }, { TrainingPlanArn }));
    return pages.flatMap((page) => page.TrainingPlanExtensions ?? []);
  } catch (error) {
    if (error instanceof Error && error.name === "ResourceNotFound") return [];
    throw error;
  }
}

/**
 * AWS does not say whether an extension moves the end of the plan's last block or adds a block. Either way, the purchase
 * is what lies before the first extension, and each extension has the instances with which the purchase ends.
 * The fee that SageMaker shows is left for the bill to give, net of discounts.
 */
function termsOf(plan: TrainingPlanSummary, extensions: readonly TrainingPlanExtension[]): SeenTerm[] {
  const { TrainingPlanName: id, TrainingPlanArn, ReservedCapacitySummaries: blocks = [] } = plan;
  const account = TrainingPlanArn?.split(":")[4];
  const extendedFrom = Math.min(...extensions.map(({ StartDate }) => (StartDate ? instantOf(StartDate) : Infinity)));
  const bought = blocks.filter(isPaid).flatMap((block): SeenTerm[] => {
    const { ReservedCapacityArn: arn, InstanceType: instanceType, TotalInstanceCount, StartTime, EndTime } = block;
    if (!id || !instanceType || !StartTime || !EndTime) return [];
    const [start, end] = [instantOf(StartTime), Math.min(instantOf(EndTime), extendedFrom)];
    return start < end ? [{ id, instanceType, instances: TotalInstanceCount ?? 0, start, end, account, arn }] : [];
  });
  const last = bought.filter(({ end }) => bought.every((other) => other.end <= end));
  const added = extensions.filter(isPaid).flatMap(({ StartDate, EndDate }) => {
    if (!StartDate || !EndDate) return [];
    return last.map((term) => ({ ...term, start: instantOf(StartDate), end: instantOf(EndDate) }));
  });
  return [...bought, ...added];
}
