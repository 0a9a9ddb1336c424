import { addMonths, type Instant } from "../../core/time.js";
import type { DayActivity } from "../../domain/activity/day-activity.js";
import { type Lookback, LookbackBuilder } from "../../domain/advice/lookback.js";
import type { PageReview } from "../../domain/advice/page-review.js";
import { type Review, review } from "../../domain/advice/review.js";
import { combinedBill } from "../../domain/bill/summary.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import { getFile, unlessUnreadable } from "../../store/files.js";
import { readMonths } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { decodeActivity } from "../../store/schemas/activity.js";
import { ADVICE, OUTLOOK } from "../../store/schemas/advice.js";
import { SUMMARY } from "../../store/schemas/day.js";
import type { DayFiles, Run } from "../../store/schemas/run.js";
import { findSummary } from "../../store/summaries.js";

/** Days fetched at once. They wait packed, and are unpacked one at a time. */
const BATCH_DAYS = 2;

type DayReader = (activity: DayActivity) => void;

/**
 * The advice and the outlook of a run, from its stored day summaries and activity alone.
 * Until the month has thirty days of its own, the month before makes up the rest.
 *
 * @param onDay Is shown each of the run's own days, newest first, which spares the caller reading them again.
 */
export async function readReview(store: ObjectStore, run: Run, onDay?: DayReader): Promise<Review> {
  const { month, statement } = run;
  const earlier = await readMonths(store, (all) => all.filter((each) => each < month && each >= addMonths(month, -12)));
  const before = earlier.find((each) => each.month === addMonths(month, -1));
  const statements = earlier.map((each) => each.statement);
  return review(await readLookback(store, run, before, onDay), statement, statements);
}

/** The one that is stored with the run's summary, and otherwise a new one. */
export async function readPageReview(store: ObjectStore, run: Run): Promise<PageReview> {
  const stored = await storedPageReview(store, run).catch(unlessUnreadable);
  if (stored) return stored;
  const hours: PageReview["hours"][number][] = [];
  return { ...(await readReview(store, run, ({ day, teams }) => hours.unshift({ day, teams }))), hours };
}

async function storedPageReview(store: ObjectStore, { month, transfers }: Run): Promise<PageReview | undefined> {
  const summary = await findSummary(store, month);
  if (summary?.run.key !== transfers.key || !summary.advice || !summary.outlook) return undefined;
  const { teamGaps = [], isJudged = true, ...advice } = await ADVICE.read(store, summary.advice);
  return { ...advice, teamGaps, isJudged, ...(await OUTLOOK.read(store, summary.outlook)) };
}

/** How far a bill that is not final reaches. It may reach beyond its last GPU hour, if no node has run since. */
function billedUntil({ bills, statement }: Run): Instant | null {
  const { final, gpuUntil, machinesUntil } = combinedBill(bills);
  if (final) return null;
  return statement.pending ? gpuUntil : (machinesUntil ?? gpuUntil);
}

async function readLookback(
  store: ObjectStore,
  run: Run,
  before: Run | undefined,
  onDay?: DayReader,
): Promise<Lookback> {
  const builder = new LookbackBuilder(run.month, run.policy, billedUntil(run));
  const fetch = async (day: DayFiles): Promise<[DayFiles, DaySummary, Uint8Array]> =>
    Promise.all([day, SUMMARY.read(store, day.summary), getFile(store, day.activity)]);
  for (const days of [run.days, before?.days ?? []]) {
    const wanted = days.filter(({ day }) => builder.wants(day)).reverse();
    while (wanted.length > 0) {
      for (const [day, summary, bytes] of await Promise.all(wanted.splice(0, BATCH_DAYS).map(fetch))) {
        const activity = decodeActivity(bytes, store.locate(day.activity.key));
        builder.add(summary, activity);
        if (days === run.days) onDay?.(activity);
      }
    }
  }
  return builder.finish(combinedBill(run.bills).terms);
}
