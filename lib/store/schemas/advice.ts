// A month's advice, kept beside its summary so that the portal and a hub need not work it out from the days.

import * as z from "zod";
import type { Review } from "../../domain/advice/review.js";
import { ADVICE_KINDS } from "../../domain/policy/advice.js";
import { Format } from "../files.js";
import { centsText, each, listOf, text, textOrNull } from "./fields.js";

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
