import { describe, expect, test } from "vitest";
import { blockTerms, previewBlocks } from "../../../lib/adapters/aws/block-terms.js";
import { checkBlocks } from "../../../lib/checks/blocks.js";
import { formatTime } from "../../../lib/core/time.js";
import { BLOCKS } from "../../../lib/store/host.js";
import { BLOCKS_KEY } from "../../../lib/store/layout.js";
import { MemoryStore } from "../../support/memory-store.js";
import { failure } from "./endpoint.js";
import { capacityBlock, fakeEc2, fakeSts, type Reservations } from "./fake-ec2.js";
import { fakeSageMaker, planExtension, reservedCapacity, type TrainingPlan, trainingPlan } from "./fake-sagemaker.js";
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
  const shown: Record<string, Reservations & { plans?: TrainingPlan[] }> = {};
  const aws = await scripted({
    ec2: fakeEc2(({ accessKey, region }) => shown[`${accessKey} ${region}`] ?? {}),
    sagemaker: fakeSageMaker(({ accessKey, region }) => shown[`${accessKey} ${region}`]?.plans ?? []),
    sts: fakeSts((role) => role.split(":")[4]),
  });
  const store = new MemoryStore();
  const warnings: string[] = [];
  const read = (include) => blockTerms(store, { regions, roles }, include, (each) => warnings.push(each));
  const preview = (include) => previewBlocks(store, { regions, roles }, include);
  const checks = async () => checkBlocks(await BLOCKS.read(store, BLOCKS_KEY));
  const terms = async (...include) => {
    const all = await read(include);
    const dayOf = (instant) => formatTime(instant).slice(9, 10);
    return all.map(({ id, instances, start, end }) => `${id} x${instances} ${dayOf(start)}-${dayOf(end)}`);
  };
  return { aws, shown, read, preview, checks, terms, warnings };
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

describe("training plans", () => {
  const MEMBER = "444455556666";
  const READER = `arn:aws:iam::${MEMBER}:role/reader`;
  const block = (from: number, until: number, more = {}) => reservedCapacity(day(from), day(until), more);
  const added = (from: number, until: number, status?: string) => planExtension(day(from), day(until), status);
  const both = { reservations: [capacityBlock("cr-1", day(1), day(3))], plans: [trainingPlan("llm", [block(1, 2)])] };

  test("give each block a term with no fee, under the plan's name and account, and none if unpaid", async () => {
    const { shown, read } = await world();
    const plans = [
      trainingPlan("failed", [block(1, 2)], { Status: "Failed" }),
      trainingPlan("pending", [block(1, 2)], { Status: "Pending" }),
      trainingPlan("llm", [block(1, 2), block(4, 6), block(8, 9, { Status: "Failed" })]),
    ];
    shown["test us-east-1"] = { plans };
    const term = { id: "llm", instanceType: "ml.p5.48xlarge", instances: 2, account: "123456789012" };
    const at = (number: number) => Date.UTC(2026, 9, number, 11, 30) / 1000;
    expect(await read(["sagemaker"])).toStrictEqual([
      { ...term, start: at(1), end: at(2) },
      { ...term, start: at(4), end: at(6) },
    ]);
  });

  test.each([
    ["moves the last block's end", [block(3, 7)]],
    ["adds a block", [block(3, 4), block(4, 6), block(6, 7)]],
    ["leaves the blocks as they were", [block(3, 4)]],
  ])("give each paid extension a term, where SageMaker %s", async (_, blocks) => {
    const { shown, terms } = await world();
    const extensions = [added(6, 7), added(4, 6, "Expired"), added(7, 9, "Failed"), added(7, 8, "Pending")];
    const first = block(1, 2, { TotalInstanceCount: 1 });
    shown["test us-east-1"] = { plans: [trainingPlan("llm", [first, ...blocks], { extensions })] };
    expect(await terms("hyperpod")).toEqual(["llm x1 1-2", "llm x2 3-4", "llm x2 4-6", "llm x2 6-7"]);
  });

  test("keep the time by which a block's end has moved, and once only when its extension is listed", async () => {
    const { aws, shown, terms } = await world();
    shown["test us-east-1"] = { plans: [trainingPlan("llm", [block(1, 3)])] };
    await terms("hyperpod");
    const moved = [block(1, 5, { TotalInstanceCount: 0 })];
    shown["test us-east-1"] = { plans: [trainingPlan("llm", moved, { extensions: [added(3, 5)] })] };
    aws.once("DescribeTrainingPlanExtensionHistory", (request) => failure(request, 400, "ResourceNotFound"));
    expect(await terms("hyperpod")).toEqual(["llm x2 1-3", "llm x2 3-5"]);
    expect(await terms("hyperpod")).toEqual(["llm x2 1-3", "llm x2 3-5"]);
  });

  test("of one name in two accounts are both kept", async () => {
    const { shown, terms } = await world(["us-east-1"], [READER]);
    shown["test us-east-1"] = { plans: [trainingPlan("llm", [block(1, 4)])] };
    shown[`${MEMBER} us-east-1`] = { plans: [trainingPlan("llm", [block(2, 3)], { account: MEMBER })] };
    expect(await terms("hyperpod")).toEqual(["llm x2 1-4", "llm x2 2-3"]);
  });

  test("are neither asked for nor given while the policy leaves SageMaker out, but are remembered", async () => {
    const { aws, shown, preview, checks, terms } = await world();
    const messages = async () => (await checks()).map(({ message }) => message);
    shown["test us-east-1"] = both;
    await terms("hyperpod");
    expect(await messages()).toEqual(["Capacity Block terms known: 1.", "Training plan terms known: 1."]);
    shown["test us-east-1"] = {};
    expect(await terms("neuron", "hosted-models")).toEqual(["cr-1 x2 1-3"]);
    expect((await preview([])).terms).toMatchObject([{ id: "cr-1" }]);
    expect(await messages()).toEqual(["Capacity Block terms known: 1."]);
    expect(aws.asked("ListTrainingPlans")).toHaveLength(1);
    expect(await terms("sagemaker")).toEqual(["cr-1 x2 1-3", "llm x2 1-2"]);
  });

  test.each([
    ["ListTrainingPlans", "UnknownOperationException"],
    ["ListTrainingPlans", "AccessDeniedException"],
    ["DescribeTrainingPlanExtensionHistory", "AccessDeniedException"],
  ])("leave the region's Capacity Blocks, and a warning, when %s gives %s", async (operation, code) => {
    const { aws, shown, checks, terms, warnings } = await world();
    shown["test us-east-1"] = both;
    aws.once(operation, (request) => failure(request, 400, code));
    expect(await terms("hyperpod")).toEqual(["cr-1 x2 1-3"]);
    expect(warnings).toEqual([`Training plans could not be read in us-east-1: ${code}`]);
    expect(await checks()).toMatchObject([
      { code: "capacity-blocks", status: "ok" },
      { code: "training-plans", status: "warning", message: `Training plans cannot be read in us-east-1: ${code}` },
    ]);
  });
});
