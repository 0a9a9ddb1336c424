// A month's advice, kept beside its summary so that the portal and a hub need not work it out from the days.

import * as z from "zod";
import { PURPOSES } from "../../domain/activity/purpose.js";
import type { PageOutlook } from "../../domain/advice/page-review.js";
import type { Review } from "../../domain/advice/review.js";
import { ADVICE_KINDS } from "../../domain/policy/advice.js";
import { Format } from "../files.js";
import { teamHours } from "./activity.js";
import { centsText, day, each, exactText, listOf, number, numberOrNull, text, textOrNull } from "./fields.js";

export type MonthAdvice = Pick<Review, "period" | "advice" | "gaps"> & Partial<Pick<Review, "teamGaps" | "isJudged">>;

const sentences = z.array(text).readonly();

export const ADVICE = new Format<MonthAdvice>(
  z.object({
    period: z.object(each(text, "start", "end")).nullable(),
    advice: listOf({
      kind: z.enum(ADVICE_KINDS),
      message: text,
      ...each(centsText, "monthlySaving", "prepaid"),
      ...each(textOrNull, "team", "cluster", "pool"),
      evidence: sentences,
      workloads: listOf(each(text, "namespace", "workload")),
      snippet: z.object({ title: text, language: z.enum(["yaml", "sh"]), text }).nullable(),
    }),
    gaps: sentences,
    teamGaps: listOf({ team: text, gaps: sentences }).optional(),
    isJudged: z.boolean().optional(),
  }),
  { format: 1, layout: "gzip" },
);

const said = z.object({ message: text });
const hours = { gpuHours: number, neuronHours: number.optional() };

export const OUTLOOK = new Format<PageOutlook>(
  z.object({
    forecast: z.object({ ...each(exactText, "total", "low", "high", "soFar"), through: text }).nullable(),
    trends: listOf({
      ...{ cluster: text, pool: text, neuron: z.literal(true).optional() },
      ...{ weeklyGpus: z.array(numberOrNull).readonly(), gpusPerWeek: numberOrNull, change: numberOrNull },
    }),
    purposes: listOf({
      purpose: z.enum(PURPOSES),
      cost: exactText,
      ...hours,
      ...each(numberOrNull, "share", "labelled"),
    }),
    trainingRuns: z.object({
      ...{ count: number, cost: exactText, medianCost: exactText.nullable() },
      costliest: listOf({
        ...{ ...each(text, "team", "workload", "start", "end"), ...each(textOrNull, "cluster", "namespace") },
        ...{ ...each(exactText, "cost", "costPerRun"), ...hours, runs: number, utilization: numberOrNull },
      }),
    }),
    readiness: z.object({ chargeback: said, commitment: said.extend({ replay: said }) }),
    hours: listOf({ day, teams: z.array(teamHours).readonly() }),
  }),
  { format: 1, layout: "gzip" },
);
