// The terms of the Capacity Blocks that EC2 shows in one account and region.

import {
  type CapacityBlockExtension,
  type CapacityReservation,
  EC2Client,
  paginateDescribeCapacityBlockExtensionHistory,
  paginateDescribeCapacityReservations,
} from "@aws-sdk/client-ec2";
import type { Instant } from "../../core/time.js";
import type { SeenTerm } from "../../store/host.js";
import { allOf } from "../all-of.js";
import { type Connection, instantOf } from "./connection.js";

const NEVER_PAID: readonly (string | undefined)[] = ["payment-pending", "payment-failed", "failed"];
/** A block that has not begun counts no instances, and has their number here. */
const REQUESTED_COUNT_TAG = "aws:ec2capacityreservation:incrementalRequestedQuantity";

export async function readCapacityBlocks(connection: Connection): Promise<SeenTerm[]> {
  const client = new EC2Client(connection);
  const blocks = (await allOf(paginateDescribeCapacityReservations({ client }, {})))
    .flatMap((page) => page.CapacityReservations ?? [])
    .filter(({ ReservationType, State }) => ReservationType === "capacity-block" && !NEVER_PAID.includes(State));
  // A region that sells no blocks may not know the second call.
  if (blocks.length === 0) return [];
  const history = await allOf(paginateDescribeCapacityBlockExtensionHistory({ client }, {}));
  const extensions = history.flatMap((page) => page.CapacityBlockExtensions ?? []);
  return blocks.flatMap((block) => termsOf(block, extensions));
}

/**
 * An extension keeps the block's id and moves its end, so the purchase is the part before the first extension.
 * The fee that EC2 shows is before discounts, and is left for the bill to give.
 */
function termsOf(block: CapacityReservation, extensions: readonly CapacityBlockExtension[]): SeenTerm[] {
  const { CapacityReservationId: id, InstanceType: instanceType, OwnerId: account, StartDate, EndDate } = block;
  if (!id || !instanceType || !StartDate || !EndDate) return [];
  const own = extensions.filter((each) => each.CapacityReservationId === id);
  const term = (instances: number | undefined, start: Instant, end: Instant): SeenTerm => {
    return { id, instanceType, instances: instances ?? 0, start, end, account };
  };
  const paid = own.flatMap((each) => {
    const { CapacityBlockExtensionStartDate: start, CapacityBlockExtensionEndDate: end } = each;
    if (each.CapacityBlockExtensionStatus !== "payment-succeeded" || !start || !end) return [];
    return [term(each.InstanceCount ?? block.TotalInstanceCount, instantOf(start), instantOf(end))];
  });
  const extendedFrom = own.map((each) => instantOf(each.CapacityBlockExtensionStartDate ?? EndDate));
  const requested = Number(block.Tags?.find(({ Key }) => Key === REQUESTED_COUNT_TAG)?.Value);
  const instances =
    block.TotalInstanceCount || requested || block.CommitmentInfo?.CommittedInstanceCount || paid[0]?.instances;
  return [term(instances, instantOf(StartDate), Math.min(instantOf(EndDate), ...extendedFrom)), ...paid];
}
