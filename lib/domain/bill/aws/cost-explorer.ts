import * as z from "zod";
import { includesSageMaker, isGpuType, NEURON_FAMILY } from "../../../core/catalog.js";
import { InputError } from "../../../core/errors.js";
import { type Money, parseMoney } from "../../../core/money.js";
import { DAY, type Month, monthInterval, parseTime } from "../../../core/time.js";
import type { Policy } from "../../policy/schema.js";
import { tokenKindOf } from "./bedrock.js";
import { isPrepaidFee, parseUsageType, serviceOf } from "./usage-type.js";

const metric = z.object({ Amount: z.union([z.string(), z.number()]), Unit: z.string().optional() });

const pageSchema = z.object({
  NextPageToken: z.string().nullish(),
  GroupDefinitions: z.array(z.object({ Key: z.string() })).optional(),
  ResultsByTime: z.array(
    z.object({
      TimePeriod: z.object({ Start: z.string(), End: z.string() }),
      Groups: z.array(z.object({ Keys: z.array(z.string()), Metrics: z.record(z.string(), metric) })).default([]),
    }),
  ),
});

const MEND =
  "Save it with: aws ce get-cost-and-usage --time-period Start=<first day>,End=<next month's first day> " +
  "--granularity MONTHLY --metrics NetAmortizedCost --group-by Type=DIMENSION,Key=USAGE_TYPE Type=DIMENSION,Key=RECORD_TYPE";

/** A month's groups out of the pages of a `GetCostAndUsage` response, monthly or daily. */
export function costGroupsOf(pages: readonly unknown[], month: Month, place: string): CostGroup[] {
  const refuse = (problem: string): InputError => new InputError(place, problem, MEND);
  const parsed = z.array(pageSchema).safeParse(pages);
  if (!parsed.success) throw refuse("this is not a Cost Explorer GetCostAndUsage response.");
  if (parsed.data.at(-1)?.NextPageToken) {
    const mend = "Fetch the rest with --next-page-token, and save all pages as one JSON array.";
    throw new InputError(place, "the response has a further page, so its total is short.", mend);
  }
  const keys = parsed.data[0]?.GroupDefinitions?.map(({ Key }) => Key) ?? ["USAGE_TYPE", "RECORD_TYPE"];
  if (!keys.includes("USAGE_TYPE") || !keys.includes("RECORD_TYPE")) {
    throw refuse(`the response is grouped by ${keys.join(" and ") || "nothing"}, not by USAGE_TYPE and RECORD_TYPE.`);
  }

  const { start, end } = monthInterval(month);
  const periods = parsed.data.flatMap((page) => page.ResultsByTime);
  const within = periods.filter(({ TimePeriod }) => {
    return (parseTime(TimePeriod.Start) ?? 0) >= start && (parseTime(TimePeriod.End) ?? end + DAY) <= end;
  });
  if (within.length === 0) {
    const held =
      periods.length > 0 ? `${periods[0]?.TimePeriod.Start} to ${periods.at(-1)?.TimePeriod.End}` : "no period";
    throw refuse(`the response has nothing for ${month}; it covers ${held}.`);
  }
  return within.flatMap(({ Groups }) =>
    Groups.map(({ Keys, Metrics }) => {
      const cost = Metrics.NetAmortizedCost;
      if (!cost) throw refuse(`the response has ${Object.keys(Metrics).join(", ")}, not NetAmortizedCost.`);
      const amount = parseMoney(String(cost.Amount));
      if (amount === undefined) throw refuse(`"${cost.Amount}" is not an amount.`);
      const [usageType = "", recordType = ""] = ["USAGE_TYPE", "RECORD_TYPE"].map((key) => Keys[keys.indexOf(key)]);
      return { usageType, recordType, amount };
    }),
  );
}

/** Cost Explorer's net amortized cost for one usage type and record type. */
export interface CostGroup {
  readonly usageType: string;
  readonly recordType: string;
  readonly amount: Money;
}

/** Keeps the groups of GPUs and of the included sources, which is all that the tie-out reads. */
export function gpuGroups(groups: readonly CostGroup[], { catalog, include }: Policy): CostGroup[] {
  return groups.filter(({ usageType }) => {
    const [service, { subject }] = [serviceOf(usageType), parseUsageType(usageType)];
    if (service !== "ec2") return isPrepaidFee(usageType) ? includesSageMaker(include) : include.includes(service);
    if (include.includes("neuron") && NEURON_FAMILY.test(subject)) return true;
    return isGpuType(catalog, subject) || (include.includes("hosted-models") && tokenKindOf(usageType) !== null);
  });
}

const HOURLY_METERS = new Set(["BoxUsage", "SpotUsage", "DedicatedUsage", "UnusedBox", "UnusedDed"]);

/**
 * Whether the report and Cost Explorer should agree on a usage type: hours of instances, and tokens. Cost Explorer is
 * asked by usage type alone, and Bedrock's other usage types cannot be told from other services'.
 */
export function isCompared(usageType: string): boolean {
  const { meter } = parseUsageType(usageType);
  const isSageMakerHours = serviceOf(usageType) !== "ec2" && !isPrepaidFee(usageType);
  return HOURLY_METERS.has(meter) || isSageMakerHours || tokenKindOf(usageType) !== null;
}
