import type { Day } from "../../core/time.js";
import type { TeamHours } from "../activity/day-activity.js";
import type { Review } from "./review.js";

type Said = { readonly message: string };

/** What a month's pages show of its review, beside the advice, and of its days' activity. */
export interface PageOutlook extends Pick<Review, "forecast" | "trends" | "purposes" | "trainingRuns"> {
  readonly readiness: { readonly chargeback: Said; readonly commitment: Said & { readonly replay: Said } };
  readonly hours: readonly { readonly day: Day; readonly teams: readonly TeamHours[] }[];
}

/** All that the pages need of the days' activity. It is kept with the month's summary, so that those are read once. */
export type PageReview = PageOutlook & Pick<Review, "period" | "advice" | "gaps" | "teamGaps" | "isJudged">;
