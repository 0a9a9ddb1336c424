import { largestFirst } from "../../core/collections.js";
import { isUrgent } from "../../domain/advice/advice.js";
import { savingOf } from "../../domain/advice/review.js";
import { name, pageNumber, pageOf, parsed } from "../parameters.js";
import type { Visit } from "../visit.js";

const ROWS_A_PAGE = 25;

/** The advice of each deployment's latest month. */
export async function savings(whole: Visit, query: unknown) {
  const { team, page } = parsed({ team: name, page: pageNumber }, query);
  const visit = whole.narrowedTo(team);
  const latest = visit.summaries.flatMap(({ months, store, isRetired }) => {
    return isRetired ? [] : months.slice(-1).map((month) => ({ month, deployment: visit.deploymentAt(store) }));
  });
  const reviews = await Promise.all(
    latest.map(async ({ month, deployment }) => {
      const review = await visit.snapshot.adviceOf(month);
      const own = (review?.advice ?? []).filter(({ team }) => visit.seesAll || (team !== null && visit.mayRead(team)));
      const where = deployment === null ? "" : `${deployment}: `;
      // The fleet's gaps name pools and teams of all.
      const ofTeams = (review?.teamGaps ?? []).flatMap(({ team, gaps }) => (visit.mayRead(team) ? gaps : []));
      const gaps = review
        ? visit.seesAll
          ? review.gaps
          : [...new Set(ofTeams)]
        : ["Its advice cannot be read from here."];
      return {
        advice: own.map((each) => ({ deployment, month: month.statement.month, ...each })),
        gaps: gaps.map((gap) => where + gap),
        periods: review?.period && review.isJudged !== false ? [review.period] : [],
      };
    }),
  );
  const all = largestFirst(
    reviews.flatMap(({ advice }) => advice),
    ({ monthlySaving }) => monthlySaving,
  );
  const ranked = largestFirst(all, (each) => Number(isUrgent(each)));
  return {
    ...pageOf(ranked, page, ROWS_A_PAGE),
    monthlySaving: savingOf(all),
    notes: reviews.flatMap(({ gaps }) => gaps),
    /** The end of the hours that were judged. Null if there are none. */
    through: reviews.flatMap(({ periods }) => periods.map(({ end }) => end)).sort()[0] ?? null,
  };
}
