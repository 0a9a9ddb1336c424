import * as z from "zod";
import { dates, datesInOrder, dollars, duration, text } from "./fields.js";

export const ADVICE_KINDS = [
  "shrink-pool",
  "schedule-pool",
  "autoscale-pool",
  "prepaid-idle",
  "idle-node",
  "idle-workload",
  "notebook-timeout",
  "mig-slice",
  "time-slice",
  "smaller-card",
  "fewer-replicas",
  "savings-plan",
  "block-ending",
  "lower-quota",
  "label-workloads",
] as const;
export type AdviceKind = (typeof ADVICE_KINDS)[number];

const pattern = text.optional().describe("A name or a pattern with *.");

const dismissal = z
  .strictObject({
    kind: z.enum(ADVICE_KINDS).optional(),
    cluster: pattern,
    pool: pattern,
    namespace: pattern,
    workload: pattern,
    reason: text.optional().describe("For whoever reads the policy next."),
    ...dates,
  })
  .check(datesInOrder);

const A_DISCOUNT = "expected a fraction above 0 and under 1, such as 0.25 for 25%";
export const discount = z.number({ error: A_DISCOUNT }).gt(0, A_DISCOUNT).lt(1, A_DISCOUNT);

export const advice = z.strictObject({
  minimumSaving: dollars.prefault(100).describe("Dollars a month below which a change is not worth a mention."),
  minimumHistory: duration.prefault("3d").describe("How long a pool must be observed before it gets advice."),
  idleBelow: z.number().min(0).max(100).default(5).describe("An hour under this utilization, in percent, is idle."),
  idleFor: duration.prefault("1d").describe("How long pods must stay idle before they should go."),
  notebookTimeout: duration.prefault("2h").describe("The idle timeout to propose for notebooks."),
  notebooks: z
    .array(text)
    .default(["Notebook/*", "*/jupyter*", "*notebook*"])
    .describe("Patterns of workloads that are notebooks."),
  headroom: z
    .number()
    .min(0)
    .max(10)
    .default(0.25)
    .describe("Added to peaks to size a slice, a card, a service or a quota."),
  // The default leaves time for a GPU node to boot and load its driver.
  queuedAfter: duration.prefault("15m").describe("A pod that waits longer for a node has queued."),
  commitmentDiscount: discount.optional().describe("What a Savings Plan would take off your on-demand price."),
  purposeLabel: text.default("purpose").describe("The label that says training, inference or experiment."),
  ignore: z.array(dismissal).default([]).describe("Advice that has been weighed and turned down."),
});
