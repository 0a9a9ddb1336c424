import { expect, test } from "vitest";
import { blockTermsFromEc2 } from "../../../lib/adapters/aws/block-terms.js";
import { formatTime } from "../../../lib/core/time.js";
import { MemoryStore } from "../../support/memory-store.js";
import { failure } from "./endpoint.js";
import { capacityBlock, fakeEc2, fakeSts, type Reservations } from "./fake-ec2.js";
import { scripted } from "./scripted.js";

const day = (number: number) => `2026-10-0${number}T11:30:00Z`;
const extension = (from: number, until: number, status = "payment-succeeded") => ({
  capacityReservationId: "cr-1",
  instanceCount: 2,
  capacityBlockExtensionStatus: status,
  capacityBlockExtensionStartDate: day(from),
  capacityBlockExtensionEndDate: day(until),
});

async function world(regions = ["us-east-1"], roles = []) {
  /** By access key and region. */
  const shown: Record<string, Reservations> = {};
  const aws = await scripted({
    ec2: fakeEc2(({ accessKey, region }) => shown[`${accessKey} ${region}`] ?? {}),
    sts: fakeSts((role) => role.split(":")[4]),
  });
  const store = new MemoryStore();
  const warnings: string[] = [];
  const terms = async () => {
    const all = await blockTermsFromEc2(store, { regions, roles }, (each) => warnings.push(each));
    const dayOf = (instant) => formatTime(instant).slice(9, 10);
    return all.map(({ id, instances, start, end }) => `${id} x${instances} ${dayOf(start)}-${dayOf(end)}`);
  };
  return { aws, shown, terms, warnings };
}

test("gives a purchase and each paid extension a term, and nothing that was not paid for or is no block", async () => {
  const { shown, terms } = await world();
  shown["test us-east-1"] = {
    reservations: [
      capacityBlock("cr-0", day(1), day(9), { reservationType: "default" }),
      capacityBlock("cr-1", day(1), day(6)),
      capacityBlock("cr-2", day(1), day(2), { state: "payment-failed" }),
    ],
    extensions: [extension(5, 6), extension(3, 5), extension(6, 8, "payment-failed")],
  };
  expect(await terms()).toEqual(["cr-1 x2 1-3", "cr-1 x2 3-5", "cr-1 x2 5-6"]);
});

test("keeps a block that EC2 counts as empty once it has ended, and then forgets", async () => {
  const { shown, terms } = await world();
  shown["test us-east-1"] = { reservations: [capacityBlock("cr-1", day(1), day(3))] };
  await terms();
  shown["test us-east-1"] = {
    reservations: [capacityBlock("cr-1", day(1), day(5), { state: "expired", totalInstanceCount: 0 })],
    extensions: [extension(3, 5)],
  };
  await terms();
  shown["test us-east-1"] = {};
  expect(await terms()).toEqual(["cr-1 x2 1-3", "cr-1 x2 3-5"]);
});

test("reads every region of every account, and counts a shared block once", async () => {
  const { shown, terms } = await world(["us-east-1", "us-west-2"], ["arn:aws:iam::444455556666:role/reader"]);
  const shared = capacityBlock("cr-1", day(1), day(2));
  shown["test us-west-2"] = { reservations: [shared] };
  shown["444455556666 us-west-2"] = { reservations: [shared] };
  shown["444455556666 us-east-1"] = { reservations: [capacityBlock("cr-2", day(2), day(4))] };
  expect(await terms()).toEqual(["cr-1 x2 1-2", "cr-2 x2 2-4"]);
});

test("goes on with what it knows when EC2 refuses, and says so", async () => {
  const { aws, shown, terms, warnings } = await world();
  shown["test us-east-1"] = { reservations: [capacityBlock("cr-1", day(1), day(3))] };
  await terms();
  aws.once("DescribeCapacityReservations", (request) => failure(request, 403, "UnauthorizedOperation", "Denied"));
  expect(await terms()).toEqual(["cr-1 x2 1-3"]);
  expect(warnings).toEqual(["Capacity Blocks could not be read in us-east-1: Denied"]);
});

test("takes the size of a block that has not begun from its tag", async () => {
  const { shown, terms } = await world();
  const tagSet = { item: { key: "aws:ec2capacityreservation:incrementalRequestedQuantity", value: "4" } };
  const block = capacityBlock("cr-1", day(1), day(2), { state: "scheduled", totalInstanceCount: 0, tagSet });
  shown["test us-east-1"] = { reservations: [block] };
  expect(await terms()).toEqual(["cr-1 x4 1-2"]);
});
