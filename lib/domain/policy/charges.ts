import * as z from "zod";
import { isSageMakerType } from "../../core/catalog.js";
import {
  account,
  dates,
  datesInOrder,
  deploymentName,
  dollars,
  fraction,
  labels,
  month,
  team,
  text,
  time,
} from "./fields.js";

const weights = z
  .record(z.string(), z.number().nonnegative().max(1e12))
  .refine(
    (each) => Object.values(each).some((value) => value >= 1e-9),
    "needs at least one team with a weight above 0",
  );

const deployment = deploymentName.optional().describe("The one deployment that books it, where there are several.");

export const idle = z
  .strictObject({
    to: team.default("platform").describe("The platform team: it pays for idle GPUs and for what has no other owner."),
    spread: z.enum(["proportional", "even"]).optional().describe("Spread each cluster's idle cost over its teams."),
    weights: weights.optional().describe("Split idle cost among these teams."),
  })
  .refine((rule) => !(rule.spread && rule.weights), "takes `spread` or `weights`, not both");

export const host = z.union(
  [
    z.enum(["none", "aws"]),
    z
      .strictObject({ cpu: fraction.default(0), memory: fraction.default(0) })
      .refine(({ cpu, memory }) => cpu + memory < 1, "`cpu` and `memory` together must leave a share for the GPUs"),
  ],
  { error: "expected none, aws, or fractions such as { cpu: 0.03, memory: 0.02 }" },
);

export const capacityBlock = z
  .strictObject({
    id: text.describe("The reservation's id, or the training plan's name."),
    instanceType: text.describe("With `ml.` before it for a training plan."),
    instances: z.int().positive(),
    start: time,
    end: time,
    fee: dollars.optional().describe("The net fee. By default it is read from the bill."),
    team: team.optional().describe("Pays for the hours in which no instance runs."),
    account: account.optional().describe("The account that owns the block. By default, the one billed for its fee."),
  })
  .refine(({ id, instanceType }) => /^cr-\w+$/.test(id) || isSageMakerType(instanceType), {
    path: ["id"],
    error: "expected a reservation id such as cr-0123456789abcdef0",
  })
  .refine(({ start, end }) => start < end, { path: ["end"], error: "must be later than `start`" })
  .refine(({ start, end }) => end - start <= 400 * 86_400, { path: ["end"], error: "is over 400 days after `start`" });

export const rateCard = z
  .strictObject({
    cluster: text.optional().describe("A name or a pattern with *. A card with no condition matches every node."),
    pool: text.optional(),
    instanceType: text.optional(),
    model: text.optional().describe("Matches the node's `gpu_model`."),
    gpuHour: dollars.optional().describe("A flat price per card and hour."),
    capexPerNode: dollars.optional(),
    years: z.number().min(0.01).optional().describe("The time over which `capexPerNode` is written off."),
    opsPerNodeHour: dollars.optional(),
    kwh: dollars.optional().describe("The price of a kilowatt-hour of measured GPU power."),
    pue: z.number().min(1).max(10).default(1),
    compareWith: text.optional().describe("The EC2 type to compare with. By default, the cheapest of the same model."),
    ...dates,
  })
  .check(datesInOrder)
  .refine(
    (card) =>
      (card.gpuHour === undefined) === [card.capexPerNode, card.opsPerNodeHour, card.kwh].some((x) => x !== undefined),
    "takes either `gpuHour`, or some of `capexPerNode`, `opsPerNodeHour` and `kwh`",
  )
  .refine((card) => (card.capexPerNode === undefined) === (card.years === undefined), {
    error: "`capexPerNode` and `years` go together",
  });

export const reservation = z
  .strictObject({
    team,
    cluster: text,
    pool: text.optional().describe("Reserve in this pool only."),
    gpus: z.number().positive().max(1e6),
    headroom: z.boolean().default(false).describe("Pay for these GPUs on top of those held, not as a minimum."),
    ...dates,
  })
  .check(datesInOrder);

export const sharedRule = z.strictObject({
  team: team.describe("The team whose whole cost moves to its consumers."),
  by: team.describe("A metric of the units file, such as tokens or requests; or even, or proportional."),
  among: z.array(team).min(1).optional().describe("The consumers. By default, every team with units or GPU cost."),
});

export const fixedCost = z
  .strictObject({
    name: text,
    monthly: dollars.describe("A month that the dates cover in part pays that part."),
    spread: z.enum(["proportional", "even"]).optional().describe("Proportional by default."),
    weights: weights.optional(),
    deployment,
    ...dates,
  })
  .check(datesInOrder)
  .refine((rule) => !(rule.spread && rule.weights), "takes `spread` or `weights`, not both");

export const storageTag = z.strictObject({
  tag: text.describe("A cost allocation tag on buckets, file systems or volumes."),
  value: text.optional().describe("By default, any value."),
  team: team.optional().describe("Who pays when the resource has no team tag. By default, platform."),
});

export const allowance = z.strictObject({
  labels: labels.refine((each) => Object.keys(each).length > 0, "needs at least one label"),
  gpuHours: z.number().nonnegative().describe("Free GPU-hours for each team and month."),
  to: team.describe("The central budget that pays."),
  teams: z.record(z.string(), z.number().nonnegative()).default({}).describe("Other amounts for named teams."),
});

export const product = z.strictObject({
  name: text,
  team,
  metric: team,
  per: z.number().positive().default(1),
  workloads: z.array(text).min(1).optional().describe("Names or patterns, for products that share a team."),
  hostedPrice: dollars.optional().describe("What a hosted model charges for the same `per` units."),
  hostedModel: text
    .optional()
    .describe("A model on the bill, or a pattern with *, whose billed price is shown instead."),
});

export const correction = z.strictObject({
  month: month.describe("The open month that books it."),
  from: team.describe("Is credited."),
  to: team.describe("Is charged."),
  amount: dollars,
  reason: text,
  fromCostCenter: text.optional().describe("The cost center that is credited. By default, that of `from`."),
  toCostCenter: text.optional().describe("The cost center that is charged. By default, that of `to`."),
  deployment,
});

/** Whether a correction moves anything: between two teams, or between two cost centers of one. */
export function movesCost({ from, to, fromCostCenter, toCostCenter }: z.output<typeof correction>): boolean {
  return from !== to || fromCostCenter !== toCostCenter;
}
