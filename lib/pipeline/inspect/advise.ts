import { addMonths, type Instant } from "../../core/time.js";
import type { DayActivity } from "../../domain/activity/day-activity.js";
import { type Lookback, LookbackBuilder } from "../../domain/advice/lookback.js";
import type { PageReview } from "../../domain/advice/page-review.js";
import { type Review, review } from "../../domain/advice/review.js";
import { combinedBill } from "../../domain/bill/summary.js";
import type { DaySummary } from "../../domain/ledger/summary.js";
import { getFile, unlessUnreadable } from "../../store/files.js";
import { yearBefore } from "../../store/months.js";
import type { ObjectStore } from "../../store/object-store.js";
import { decodeActivity } from "../../store/schemas/activity.js";
import { ADVICE, OUTLOOK } from "../../store/schemas/advice.js";
import { SUMMARY } from "../../store/schemas/day.js";
import type { DayFiles, Run } from "../../store/schemas/run.js";
import { findSummary, type StoredSummary } from "../../store/summaries.js";
import { reviewKeyOf } from "../reconcile/cache-keys.js";

/** Days fetched at once. They wait packed, and are unpacked one at a time. */
const BATCH_DAYS = 2;

type DayReader = (activity: DayActivity) => void;

/** With the `reviewKeyOf` what it was worked out from. An earlier version stored none. */
export type KeyedReview = PageReview & { readonly key?: string };

/**
 * The advice and the outlook of a run, from its stored day summaries and activity alone.
 * Until the month has thirty days of its own, the month before makes up the rest.
 */
export async function readReview(store: ObjectStore, run: Run): Promise<Review> {
  return newReview(store, run, await yearBefore(store, run.month));
}

/** The one in the month's summary, if that is this run's or had the same inputs, and otherwise a new one. */
export async function readPageReview(store: ObjectStore, run: Run, earlier?: readonly Run[]): Promise<KeyedReview> {
  const before = earlier ?? (await yearBefore(store, run.month));
  const summary = await findSummary(store, run.month);
  const keyOfInputs = (): string => reviewKeyOf([run, ...before]);
  const isSame = summary && (summary.run.key === run.transfers.key || summary.reviewKey === keyOfInputs());
  const stored = isSame && (await reviewIn(store, summary).catch(unlessUnreadable));
  if (stored) return stored;
  const hours: PageReview["hours"][number][] = [];
  const fresh = await newReview(store, run, before, ({ day, teams }) => hours.unshift({ day, teams }));
  return { ...fresh, hours, key: keyOfInputs() };
}

async function reviewIn(store: ObjectStore, summary: StoredSummary): Promise<KeyedReview | undefined> {
  if (!summary.advice || !summary.outlook) return undefined;
  const { teamGaps = [], isJudged = true, ...advice } = await ADVICE.read(store, summary.advice);
  return { ...advice, teamGaps, isJudged, ...(await OUTLOOK.read(store, summary.outlook)), key: summary.reviewKey };
}

/** @param onDay Is shown each of the run's own days, newest first, which spares the caller reading them again. */
async function newReview(store: ObjectStore, run: Run, earlier: readonly Run[], onDay?: DayReader): Promise<Review> {
  const before = earlier.find((each) => each.month === addMonths(run.month, -1));
  const statements = earlier.map((each) => each.statement);
  return review(await readLookback(store, run, before, onDay), run.statement, statements);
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
